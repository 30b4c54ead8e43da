# shellcheck shell=bash
# How to build and run the workloads that the tests and the benchmark share. Source this file.
# workload.h describes what a workload takes and prints.

# shellcheck disable=SC2034 # For the scripts that source this one.
PROGRAMS=(duktape stb-image json kernels threads)

PROGRAMS_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
DUKTAPE_DIR=${DUKTAPE_DIR:-/usr/share/duktape}

# program_level NAME: prints the optimisation level that the program is usually built at.
program_level() {
    case $1 in
    kernels) echo -O3 ;;
    *) echo -O2 ;;
    esac
}

# program_work NAME: prints an amount of work that takes about 0.4 s at that level.
program_work() {
    case $1 in
    duktape) echo 160 ;;
    stb-image) echo 140 ;;
    json) echo 320 ;;
    kernels) echo 1400 ;;
    threads) echo 400 ;;
    *) program_unknown "$1" ;;
    esac
}

# program_build NAME OUTPUT CC CXX [FLAG]...: compiles and links with the flags, and adds no
# optimisation level. The objects, and gcov's files with them, stay in the folder OUTPUT.objects.
program_build() {
    local name=$1 output=$2
    shift 2
    program_compile "$name" "$output.objects" "$@" &&
        program_link "$name" "$output" "$output.objects" "$@"
}

# program_compile NAME FOLDER CC CXX [FLAG]...: compiles the program into objects in FOLDER.
# CC and CXX may be several words, as in make.
program_compile() {
    local name=$1 folder=$2 compiler source file
    local sources=("$PROGRAMS_DIR/$name-driver.c") flags=()
    read -ra compiler <<<"$3"
    mkdir -p "$folder" && rm -f "$folder"/*.{o,gcda,gcno} || return

    case $name in
    duktape)
        program_embed duktape_workload "$PROGRAMS_DIR/duktape-workload.js" >"$folder/script.c"
        sources+=("$PROGRAMS_DIR/arena.c" "$DUKTAPE_DIR/duktape.c" "$folder/script.c")
        flags=(-I"$DUKTAPE_DIR")
        ;;
    stb-image)
        sources+=("$PROGRAMS_DIR"/{arena,stb-read,stb-write}.c)
        ;;
    json)
        sources=("$PROGRAMS_DIR/json-driver.cc")
        flags=(-std=gnu++17)
        read -ra compiler <<<"$4"
        ;;
    kernels) ;;
    threads)
        sources+=("$PROGRAMS_DIR"/{arena,stb-read,stb-write}.c)
        flags=(-pthread -DSTBI_ONLY_ZLIB -DSTBI_SUPPORT_ZLIB)
        ;;
    *) program_unknown "$name" || return ;;
    esac

    for source in "${sources[@]}"; do
        local settings=()
        file=${source##*/}
        [[ $file != duktape.c ]] || settings=(-include "$PROGRAMS_DIR/duktape-config.h")
        "${compiler[@]}" -idirafter /usr/include "${flags[@]}" "${settings[@]}" "${@:5}" -c "$source" \
            -o "$folder/${file%.*}.o" || return
    done
}

# program_link NAME OUTPUT FOLDER CC CXX [FLAG]...: links the objects in FOLDER.
program_link() {
    local name=$1 output=$2 folder=$3 linker libraries=(-lm)
    read -ra linker <<<"$4"

    case $name in
    json | leveldb) read -ra linker <<<"$5" ;;
    threads) libraries+=(-pthread) ;;
    esac
    "${linker[@]}" "$folder"/*.o "${@:6}" "${libraries[@]}" -o "$output"
}

# program_embed VARIABLE FILE: prints C that defines VARIABLE as the text of FILE.
program_embed() {
    echo "const char $1[] = {"
    od -An -v -td1 "$2" | awk -v OFS=, '{ $1 = $1; print $0 "," }'
    echo "0};"
}

program_unknown() {
    echo "programs.sh: no program is called '$1'; there are: ${PROGRAMS[*]}" >&2
    return 1
}
