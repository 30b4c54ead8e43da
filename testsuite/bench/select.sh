# shellcheck shell=bash
# shellcheck disable=SC2034 # The parts that `run` sources share their variables.
# Reads the tables in variants.sh, and chooses the rows that were asked for and can run here.

declare -a all_builds all_variants builds variants skipped
declare -A build_compiler build_baseline build_flags build_training
declare -A variant_build variant_baseline variant_length variant_programs variant_command

build() {
    all_builds+=("$1")
    build_compiler[$1]=$2
    build_baseline[$1]=$3
    build_flags[$1]=${*:4}
}

training() {
    build_training[$1]=${*:2}
}

variant() {
    all_variants+=("$1")
    variant_build[$1]=$2
    variant_baseline[$1]=$3
    variant_length[$1]=$4
    variant_programs[$1]=$5
    variant_command[$1]=${*:6}
}

# shellcheck source=testsuite/bench/variants.sh
source "$BENCH_DIR/variants.sh"

# contains WORD [ITEM]...
contains() {
    local item
    for item in "${@:2}"; do
        [[ $item != "$1" ]] || return 0
    done
    return 1
}

# use_build BUILD [FLAGS]: sets cc, cxx and the array flags.
use_build() {
    if [[ ${build_compiler[$1]} == clang ]]; then
        cc=$CLANG cxx=$CLANGXX
    else
        cc=$CC cxx=$CXX
    fi
    read -ra flags <<<"${2-${build_flags[$1]}}"
    flags=("${flags[@]/@plugin/"$PLUGIN"}")
    flags=("${flags[@]/@programs/"$PROGRAMS_DIR"}")
    flags=("${flags[@]/@training/"$SCRATCH/training"}")
}

# use_variant VARIANT: sets the array launcher to what goes before the program's command line.
use_variant() {
    read -ra launcher <<<"${variant_command[$1]}"
    launcher=("${launcher[@]/@tagprof/"$TAGPROF"}")
    launcher=("${launcher[@]/@bench/"$BENCH_DIR"}")
    launcher=("${launcher[@]/@output/"$SCRATCH/output"}")
}

# applies VARIANT PROGRAM
applies() {
    # shellcheck disable=SC2053 # The table holds a pattern.
    [[ $2 == ${variant_programs[$1]} ]] ||
        { [[ ${variant_programs[$1]} == small ]] && ! contains "$2" "${WHOLE_PROGRAMS[@]}"; }
}

# try_variant VARIANT: builds and runs an empty program, and prints why if that fails.
try_variant() {
    local build=${variant_build[$1]} cc cxx flags launcher compiler
    if [[ ${build_flags[$build]} == *@plugin* && ! -f $PLUGIN ]]; then
        echo "'$TAGPROF --print-plugin' names no file; set TAGPROF"
        return 1
    fi
    use_build "$build" "${build_training[$build]-${build_flags[$build]}}"
    use_variant "$1"
    read -ra compiler <<<"$cc"
    rm -rf "${SCRATCH:?}"/*
    echo 'int main(void) { return 0; }' >"$SCRATCH/empty.c"
    "${compiler[@]}" "${flags[@]}" "$SCRATCH/empty.c" -o "$SCRATCH/empty" 2>&1 &&
        "${launcher[@]}" "$SCRATCH/empty" 2>&1
}

# select_variants [VARIANT]...: fills the arrays variants and builds, in the tables' order and with
# the baselines that they need, and the array skipped with a line for each variant that cannot run.
select_variants() {
    local name reason wanted=() needed=()
    for name in "$@"; do
        contains "$name" "${all_variants[@]}" ||
            fail "no variant is called '$name'; there are: ${all_variants[*]}"
        if reason=$(try_variant "$name"); then
            wanted+=("$name" "${variant_baseline[$name]}" "${variant_baseline[${variant_baseline[$name]}]}")
        elif [[ ${build_flags[${variant_build[$name]}]} == *@plugin* && -f $PLUGIN ]]; then
            fail "$name fails on an empty program: $reason"
        else
            skipped+=("$name: ${reason%%$'\n'*}")
        fi
    done

    for name in "${all_variants[@]}"; do
        contains "$name" "${wanted[@]}" || continue
        variants+=("$name")
        needed+=("${variant_build[$name]}" "${build_baseline[${variant_build[$name]}]}")
    done
    for name in "${all_builds[@]}"; do
        if contains "$name" "${needed[@]}"; then
            builds+=("$name")
        fi
    done
}

# is_needed BUILD PROGRAM
is_needed() {
    local name
    for name in "${variants[@]}"; do
        if applies "$name" "$2" &&
            contains "$1" "${variant_build[$name]}" "${build_baseline[${variant_build[$name]}]}"; then
            return 0
        fi
    done
    return 1
}
