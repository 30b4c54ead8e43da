#!/usr/bin/env bats
# Flags, linkers and build systems.
# shellcheck disable=SC2016 # Quoted dollars are for jq, awk or another shell.

load support/helpers

TAGS="-/-=128 Q1/-=1 Q1/Join=4 Q1/Scan=2 Q1/Sort=8 Q2/-=64 Q2/Left=16 Q2/Right=32"

profiles_nesting() {
    record_faults -- "${1:-./nesting}"
    equals "$(faults_by query,operator) $(report '"\(.rows[0].count) \(.counts)"' \
        --by function --where function=twins)" "$TAGS 3 exact"
}

# works_with FLAG...
works_with() {
    echo "with $*"
    build nesting nesting.c -O2 "$@"
    profiles_nesting
}

has_linker() {
    $CC -fuse-ld="$1" -Wl,--version >/dev/null 2>&1
}

@test "code models, position independence and hardening" {
    works_with -no-pie -fno-pie
    works_with -fPIC -fno-plt
    works_with -fstack-protector-all -fno-omit-frame-pointer -fpatchable-function-entry=4
    if is_machine x86_64; then
        works_with -fcf-protection
        works_with -mcmodel=large
        works_with -mcmodel=medium
        works_with -mindirect-branch=thunk -mfunction-return=thunk -fcf-protection=none
    else
        works_with -mbranch-protection=standard
    fi
}

@test "sanitizers" {
    local sanitizer
    for sanitizer in undefined thread leak; do
        build_plain plain processes.c -O2 -fsanitize=$sanitizer && ./plain seven || continue
        build sanitized processes.c -O2 -fsanitize=$sanitizer
        record -- ./sanitized two_threads
        equals "$sanitizer $(calls_of step) $(report .counts)" "$sanitizer 100000000 exact"
    done
    [[ -e sanitized ]] || skip "the sanitizers do not run here"
}

@test "bfd with --gc-sections, LTO partitions and archives" {
    works_with -ffunction-sections -fdata-sections -Wl,--gc-sections
    works_with -flto -flto-partition=max
    build nesting.o nesting.c -O2 -c
    ar rc libnesting.a nesting.o
    $CC -L. -lnesting -o nesting
    profiles_nesting
}

@test "gold, lld and mold, with identical code folding and -ltagprof" {
    local linker sections
    for linker in gold lld mold; do
        has_linker $linker || continue
        sections=-Wl,--gc-sections
        [[ $linker != gold ]] || sections=-Wl,--no-gc-sections
        works_with -fuse-ld=$linker -ffunction-sections $sections -L"$(dirname "$TAGPROF")" -ltagprof
        cat >twins.c <<'END'
__attribute__((noipa)) int one(int x) { return x > 3 ? x * 3 : x + 1; }
__attribute__((noipa)) int two(int x) { return x > 3 ? x * 3 : x + 1; }
int main(void) { return one(1) + two(1) + two(5) != 19; }
END
        build twins twins.c -O2 -fuse-ld=$linker -ffunction-sections -Wl,--icf=all
        record -- ./twins
        equals "$(report '"\(.counts) \([.rows[] | select(.key.symbol | IN("one", "two")).count] | add)"')" \
            "exact 3"
    done
    [[ -e twins ]] || skip "needs gold, lld or mold"
}

@test "gold's --gc-sections, and -flto linked without the plugin, get a message" {
    build nesting.o nesting.c -O2 -flto -c
    run -0 sh -c "$CC -O2 nesting.o -o nesting"
    equals "$(grep -c 'give -fplugin when linking too' <<<"$output")" 1
    ./nesting
    build nesting.o nesting.c -O2 -flto -ffat-lto-objects -c
    run -0 sh -c "$CC -fno-lto nesting.o -o nesting"
    equals "$output" ""
    profiles_nesting
    has_linker gold || skip "needs gold"
    echo 'void unused(void) {} int main(void) {}' >unused.c
    fails_with "(.tagprof+" build unused unused.c -fuse-ld=gold -ffunction-sections -Wl,--gc-sections
}

@test "names and lines are found in stripped programs, debug files and split DWARF" {
    works_with -s
    works_with -g -gsplit-dwarf -ffile-prefix-map="$INPUTS=/elsewhere"
    equals "$(report '.rows[0].key.line' --by line --where function=touch_page)" /elsewhere/faults.h:13

    build_plain plain nesting.c -O2 -g
    objcopy --only-keep-debug plain plain.debug
    objcopy --strip-all --add-gnu-debuglink=plain.debug plain
    record_faults -- ./plain
    equals "$(report '.rows[0].key | "\(.symbol) \(.line)"' --by symbol,line)" "faults $(realpath -s "$INPUTS")/faults.h:13"
}

@test "a program that is partly built with the plugin has samples for all of it" {
    echo '#include "faults.h"
void outside(void) { faults(5); }' >outside.c
    echo 'void outside(void); int main(void) { outside(); }' >main.c
    build_plain outside.o outside.c -I"$INPUTS" -c
    build program main.c outside.o
    record_faults -- ./program
    equals "$(calls_of main) $(report '.rows[0] | "\(.count) \(.self.samples)"' --where symbol=faults)" \
        "1 null 5"
}

@test "an object is the same however it is made, and there are no side files" {
    mkdir work && cd work
    cp "$INPUTS"/{nesting.c,faults.h} .
    make_object() {
        "${@:2}" -D_GNU_SOURCE -O2 -fplugin="$PLUGIN" -c nesting.c -o "../$1.o"
    }
    read -ra compiler <<<"$CC"
    make_object first "${compiler[@]}"
    equals "$(echo *)" "faults.h nesting.c"
    make_object second "${compiler[@]}" -pipe & make_object third "${compiler[@]}" -save-temps
    wait $!
    cmp ../first.o ../second.o
    cmp ../first.o ../third.o

    $CC -D_GNU_SOURCE -O2 -fplugin="$PLUGIN" -E nesting.c -o nesting.i
    $CC -O2 -fplugin="$PLUGIN" -c nesting.i -o ../preprocessed.o
    cmp ../first.o ../preprocessed.o

    $CC -D_GNU_SOURCE -O2 -fplugin="$PLUGIN" -x c-header faults.h
    run -0 make_object precompiled "${compiler[@]}" -H
    contains "$output" "! faults.h.gch"
    $CC ../precompiled.o -o nesting
    profiles_nesting
    rm faults.h.gch

    needs ccache
    export CCACHE_DIR=$BATS_TEST_TMPDIR/cache
    make_object missed ccache "${compiler[@]}"
    make_object cached ccache "${compiler[@]}"
    cmp ../first.o ../cached.o
    ccache --print-stats | grep -qP '^direct_cache_hit\t1'
}

@test "the plugin's flags may be repeated, but name one file of feedback" {
    local flags=(-fplugin="$PLUGIN" "$LEAN" "$VALUES" -fplugin-arg-tagprof-{tags=rules,use=feedback})
    echo 'int main(void) { return 0; }' >empty.c
    echo 'function main part all' >rules
    cp "$SOURCE/testsuite/released/0.1/trained.feedback" feedback
    build_plain twice empty.c -O2 "${flags[@]}" "${flags[@]}" -fplugin-arg-tagprof-tags=./rules
    record --no-samples -- ./twice
    equals "$(report '[.rows[].key.part // empty] | join(" ")' --by part) $(calls_of main)" "all 1"
    build_plain linked empty.c -O2 -flto "${flags[@]}" "${flags[@]}"
    cp feedback other
    fails_with "not both 'feedback' and 'other'" \
        build_plain two.o empty.c -c "${flags[@]}" -fplugin-arg-tagprof-use=other
}

@test "ccache notices an edited file of rules or of feedback" {
    needs ccache
    local flags=(-c -O2 -fplugin-arg-tagprof-{tags=rules,use=feedback}) edit
    cp "$INPUTS/trained.c" .
    build trained trained.c -O2
    record --no-samples -- ./trained
    edit_nothing() { true; }
    edit_rules() { echo "function main part $1" >rules; }
    edit_feedback() { "$TAGPROF" report --format feedback -o feedback "$@"; }
    edit_rules old
    edit_feedback tagprof.data
    for edit in nothing "rules new" "feedback tagprof.data tagprof.data" nothing; do
        # shellcheck disable=SC2086 # With its arguments.
        edit_$edit
        touch -d 2020-01-01 trained.c rules feedback # ccache distrusts new files.
        CCACHE_DIR=$PWD/cache CC="ccache $CC" build cached.o trained.c "${flags[@]}"
        build direct.o trained.c "${flags[@]}"
        cmp cached.o direct.o
    done
    equals "$(CCACHE_DIR=$PWD/cache ccache --print-stats | grep -E '^(cache_miss|direct_cache_hit)' |
        sort | xargs)" "cache_miss 3 direct_cache_hit 1"
    build kept.o trained.c "${flags[@]}" -save-temps
    build preprocessed.o kept.i "${flags[@]}"
    cmp direct.o kept.o
    cmp direct.o preprocessed.o
}

@test "Autotools, CMake and Meson need only CFLAGS, and pass with -Werror" {
    needs autoconf cmake meson ninja
    export CFLAGS="-O2 -Wall -Wextra -Werror -D_GNU_SOURCE -fplugin=$PLUGIN" CC
    cp "$INPUTS"/{nesting.c,faults.h} .

    printf '%s\n' 'AC_INIT([nesting], [1])' AC_PROG_CC 'AC_CHECK_SIZEOF([long])' \
        'AC_CHECK_HEADER([stdio.h], [], [exit 1])' 'AC_OUTPUT' >configure.ac
    autoconf && ./configure --quiet
    grep -q '^#define SIZEOF_LONG 8' config.log

    printf '%s\n' 'cmake_minimum_required(VERSION 3.13)' 'project(nesting C)' \
        'add_executable(nesting nesting.c)' >CMakeLists.txt
    cmake -B cmake -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=OFF . >/dev/null && cmake --build cmake -j 2
    profiles_nesting cmake/nesting

    printf '%s\n' "project('nesting', 'c')" "executable('nesting', 'nesting.c')" >meson.build
    meson setup meson >/dev/null && ninja -C meson
    profiles_nesting meson/nesting
}

@test "Fortran is counted" {
    needs "${FC%% *}"
    local level
    for level in -O0 -O2; do
        $FC $level -fno-inline -fchecking -fplugin="$PLUGIN" "$INPUTS/sums.f90" -o sums
        matches_callgrind ./sums
        equals "$(calls_of __sums_MOD_triangle sums.compare/recording)" 1000
    done
}
