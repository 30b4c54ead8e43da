# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # The parts that `run` sources share their variables.
# One interface to all that the benchmark runs: ../programs, the query engine example, and the whole
# programs that scripts/fetch-programs puts in the folder SOURCES.
# These functions work on the build that use_build chose last.
#
# The query engine compiles its queries with the same compiler, flags and padding as it runs. They
# count towards its time and instructions, but not towards its size or compile time.

# shellcheck source=testsuite/programs/programs.sh
source "$BENCH_DIR/../programs/programs.sh"

WHOLE_PROGRAMS=(sqlite lua leveldb)
WORKLOADS=("${WHOLE_PROGRAMS[@]}" "${PROGRAMS[@]}" query-engine)
ENGINE_DIR=$(cd "$BENCH_DIR/../../examples/query-engine" && pwd)
ENGINE_ROWS=50000

# workload_sources PROGRAM: prints the contents of the project's files that it may depend on.
workload_sources() {
    if [[ $1 == query-engine ]]; then
        cat "$ENGINE_DIR"/*.{c,h,plan}
    else
        cat "$PROGRAMS_DIR"/*.{c,cc,h,js,lua,sh,tags}
    fi
}

# workload_amount PROGRAM: prints the work in a full-length run.
workload_amount() {
    case $1 in
    query-engine) echo 130 ;;
    sqlite) echo 20 ;;
    lua) echo 120 ;;
    leveldb) echo 30 ;;
    *) program_work "$1" ;;
    esac
}

# compile_whole PROGRAM FOLDER
compile_whole() {
    local compiler sources settings source
    read -ra compiler <<<"$cc"
    case $1 in
    sqlite)
        sources=("$PROGRAMS_DIR/sqlite-driver.c" "$SOURCES"/sqlite3/{sqlite3.c,test/speedtest1.c})
        settings=(-I"$SOURCES/sqlite3" -DSQLITE_OMIT_LOAD_EXTENSION)
        ;;
    lua)
        program_embed lua_workload "$PROGRAMS_DIR/lua-workload.lua" >"$2/script.c"
        sources=("$PROGRAMS_DIR/lua-driver.c" "$2/script.c" "$SOURCES"/lua5.4/src/*.c)
        settings=(-I"$SOURCES/lua5.4/src" -DLUA_USE_POSIX '-Dluai_makeseed(L)=0' '-Dl_randomizePivot()=0')
        ;;
    leveldb)
        read -ra compiler <<<"$cxx"
        sources=("$PROGRAMS_DIR/leveldb-driver.cc" "$SOURCES"/leveldb/{db,table,util,helpers/memenv}/*.cc)
        settings=(-I"$SOURCES"/leveldb{,/include} -DLEVELDB_PLATFORM_POSIX -DNDEBUG)
        ;;
    esac
    for source in "${sources[@]}"; do
        local renaming=()
        case ${source##*/} in
        lua.c | luac.c | leveldbutil.cc | testutil.cc | *_test.cc | *windows*) continue ;;
        speedtest1.c) renaming=(-Dmain=speedtest) ;;
        esac
        "${compiler[@]}" -O2 -w "${settings[@]}" "${renaming[@]}" "${flags[@]}" -c "$source" \
            -o "$2/$(basename "${source%.*}").o" || return
    done
}

# workload_compile PROGRAM FOLDER
workload_compile() {
    local compiler source
    if contains "$1" "${WHOLE_PROGRAMS[@]}"; then
        compile_whole "$1" "$2"
        return
    elif [[ $1 != query-engine ]]; then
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
