# shellcheck shell=bash
# Builds each program once per build, links it once per layout, and measures what came out.
# Paths are relative to the work folder: PROGRAM/BUILD/ holds objects/, layout-N and the figures.

# Each layout moves the code by this many bytes more than the one before. An odd multiple of 16
# takes four layouts through every position that a function can have in a cache line.
PADDING_STEP=1232

# make_padding LAYOUT: makes padding-LAYOUT.o. The linker puts .text.unlikely before all other code.
make_padding() {
    local compiler
    read -ra compiler <<<"$CC"
    "${compiler[@]}" -c -x assembler - -o "padding-$1.o" <<END
    .section .text.unlikely, "ax", %progbits
    .fill $(($1 * PADDING_STEP))
    .section .note.GNU-stack, "", %progbits
END
}

# fingerprint PROGRAM: prints a hash of all that the current build of PROGRAM depends on.
fingerprint() {
    local compiler
    read -ra compiler <<<"$cc"
    {
        echo "$cc" "$cxx" "${flags[@]}" "$COMPILES"
        "${compiler[@]}" --version
        workload_sources "$1"
        cat "$BENCH_DIR"/{build,workloads}.sh
        [[ ${flags[*]} != *-fplugin=* ]] || cat "$PLUGIN"
    } | sha256sum
}

# compile_timed PROGRAM FOLDER: compiles, and appends the user and system time to FOLDER/times.
compile_timed() {
    local TIMEFORMAT='%U %S'
    { time workload_compile "$1" "$2/objects" 2>&3; } 3>&2 2>>"$2/times"
}

# train PROGRAM BUILD: makes what @training stands for. gcov's files are named for the objects, so
# those must be where the build's own will be.
train() {
    local folder=$1/$2 cc cxx flags arguments
    use_build "$2" "${build_training[$2]}"
    rm -rf "${SCRATCH:?}"/*
    workload_compile "$1" "$folder/objects" &&
        workload_link "$1" "$folder/trainee" "$folder/objects" padding-0.o || return
    workload_arguments "$1" $(($(workload_amount "$1") / 10)) padding-0.o
    if [[ ${flags[*]} != *-fplugin=* ]]; then
        "$folder/trainee" "${arguments[@]}" &>/dev/null
        return
    fi
    "$TAGPROF" record --no-samples -o "$SCRATCH/output" -- "$folder/trainee" "${arguments[@]}" &>/dev/null &&
        "$TAGPROF" report --format feedback -o "$SCRATCH/training" "$SCRATCH/output"
}

# section_size FILE SECTION: prints 0 if there is no such section.
section_size() {
    size -A "$1" | awk -v name="$2" '$1 == name { size += $2 } END { print size + 0 }'
}

# stub_size FILE: the code that each module gets, however small it is.
stub_size() {
    nm -S -t d "$1" | awk '$3 ~ /[tTW]/ && $4 ~ /^__tagprof_[0-9]/ { size += $2 } END { print size + 0 }'
}

# build_program PROGRAM BUILD: brings the build up to date, and records its figures.
build_program() {
    local program=$1 build=$2 folder=$1/$2 cc cxx flags stamp turn layout
    use_build "$build"
    stamp=$(fingerprint "$program")

    if [[ ! -f $folder/stamp || $(<"$folder/stamp") != "$stamp" ]]; then
        progress "compiling $program: $build"
        rm -rf "$folder"
        mkdir -p "$folder/objects"
        [[ -z ${build_training[$build]-} ]] || train "$program" "$build" ||
            fail "cannot train $program for $build"
        for ((turn = 0; turn < COMPILES; turn++)); do
            compile_timed "$program" "$folder" || fail "cannot compile $program as $build"
        done
        echo "$stamp" >"$folder/stamp"
    fi
    for ((layout = 0; layout < LAYOUTS; layout++)); do
        [[ -x $folder/layout-$layout ]] ||
            workload_link "$program" "$folder/layout-$layout" "$folder/objects" "padding-$layout.o" ||
            fail "cannot link $program as $build"
    done

    record text "$program" "$build" "$(section_size "$folder/layout-0" .text)"
    record dictionary "$program" "$build" "$("$TAGPROF" inspect --summary "$folder/layout-0" 2>/dev/null |
        awk 'NR == 1 { print $(NF - 9) - $(NF - 5) }')"
    record own-text "$program" "$build" \
        $(($(section_size "$folder/layout-0" .text) - $(stub_size "$folder/layout-0")))
    record compile "$program" "$build" \
        "$(awk '{ print $1 + $2 }' "$folder/times" | sort -g | awk 'NR == 1')"
}
