# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # The parts that `run` sources share their variables.
# One interface to all that the benchmark runs: ../programs, and the query engine example.
# These functions work on the build that use_build chose last.
#
# The query engine compiles its queries with the same compiler, flags and padding as it runs. They
# count towards its time and instructions, but not towards its size or compile time.

# shellcheck source=testsuite/programs/programs.sh
source "$BENCH_DIR/../programs/programs.sh"

WORKLOADS=("${PROGRAMS[@]}" query-engine)
ENGINE_DIR=$(cd "$BENCH_DIR/../../examples/query-engine" && pwd)
ENGINE_ROWS=50000

# workload_sources PROGRAM: prints the contents of the project's files that it may depend on.
workload_sources() {
    if [[ $1 == query-engine ]]; then
        cat "$ENGINE_DIR"/*.{c,h,plan}
    else
        cat "$PROGRAMS_DIR"/*.{c,cc,h,js,sh,tags}
    fi
}

# workload_amount PROGRAM: prints the work in a full-length run.
workload_amount() {
    if [[ $1 == query-engine ]]; then
        echo 130
    else
        program_work "$1"
    fi
}

# workload_compile PROGRAM FOLDER
workload_compile() {
    local compiler source
    if [[ $1 != query-engine ]]; then
        program_compile "$1" "$2" "$cc" "$cxx" "$(program_level "$1")" "${flags[@]}"
        return
    fi
    read -ra compiler <<<"$cc"
    for source in "$ENGINE_DIR"/*.c; do
        "${compiler[@]}" -O2 "${flags[@]}" -c "$source" -o "$2/$(basename "$source" .c).o" || return
    done
}

# workload_link PROGRAM OUTPUT FOLDER PADDING-OBJECT
workload_link() {
    if [[ $1 == query-engine ]]; then
        program_link "$1" "$2" "$3" "$cc $4" "$cxx" -O2 -rdynamic "${flags[@]}"
    else
        program_link "$1" "$2" "$3" "$cc $4" "$cxx $4" "$(program_level "$1")" "${flags[@]}"
    fi
}

# workload_arguments PROGRAM AMOUNT PADDING-OBJECT: sets the array arguments.
workload_arguments() {
    local compiler
    if [[ $1 == query-engine ]]; then
        read -ra compiler <<<"$cc"
        arguments=(--time --rows "$ENGINE_ROWS" --repeat "$2" "$ENGINE_DIR/sales.plan"
            -- "${compiler[@]}" -O2 "${flags[@]}" "$3")
    else
        arguments=("$2")
    fi
}
