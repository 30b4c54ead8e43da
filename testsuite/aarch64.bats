#!/usr/bin/env bats
# Another machine's back end under qemu-user, from scripts/cross-build. The links to this file run it
# for the machines that they are named after. The emulator has no ptrace and no perf events.
# shellcheck disable=SC2016 # Quoted dollars are for jq, awk or another shell.

load support/emulated
emulate "$(basename "$BATS_TEST_FILENAME" .bats)"

load support/helpers
load support/following
# shellcheck source=testsuite/programs/programs.sh
source "${SOURCE:?}/testsuite/programs/programs.sh"

setup() {
    needs jq "$EMULATOR" "$CC" "$CXX"
    needs_file "$CROSS/recorder/tagprof" "scripts/cross-build $MACHINE $CROSS"
    cd "$BATS_TEST_TMPDIR" || return
}

@test "$MACHINE: loops of every shape match the emulator's trace" {
    local flags
    for flags in -O0 -O2 "-O3 $NEWEST" "-Os $LEAN -no-pie -fno-pie"; do
        # shellcheck disable=SC2086 # Several flags.
        build loops loops.c $flags
        matches_callgrind ./loops
    done
    QEMU_CPU=$OLDEST matches_callgrind ./loops
}

@test "$MACHINE: counted loops have their sites outside them" {
    build loops loops.c -O2
    local function
    for function in upward two_exits nested $COUNTED; do
        contains "$("$TAGPROF" inspect loops "$function")" "on leaving a counted loop"
    done
}

@test "$MACHINE: csmith's programs, with pragmas, match the emulator's trace" {
    needs csmith
    needs_file /usr/include/csmith/csmith.h libcsmith-dev
    local levels=(-O1 -O2 -O3 -Os) seed compared=0
    for ((seed = 1; seed <= ${CSMITH_SEEDS:-4}; seed++)); do
        csmith --seed $seed | awk -v seed=$seed -f "$SOURCE/testsuite/support/add-pragmas.awk" >random.c
        build random random.c -w -I/usr/include/csmith "${levels[seed % 4]}"
        timeout 0.2 "$EMULATOR" ./random >/dev/null || continue
        matches_callgrind ./random
        compared=$((compared + 1))
    done
    ((compared > 0))
}

@test "$MACHINE: threads, exceptions and long jumps have the same counts" {
    local flag case
    for flag in -pie -static; do
        build processes processes.c -O2 $flag
        for case in two_threads=100000000 deep_exit=11 coroutines=9; do
            record -- ./processes "${case%=*}" || (($? == 3))
            equals "$(calls_of step) $(report .counts)" "${case#*=} exact"
        done
        # The emulator handles every signal, so this is taken for a jump out of a handler.
        record -- ./processes long_jump
        equals "$(calls_of step)" 12
    done
    build exceptions exceptions.cc -std=gnu++20 -O2 -pthread
    run -0 --separate-stderr record -- ./exceptions tell
    # On POWER, not even a plain build can unwind through the emulator's signal frames.
    [[ $MACHINE == ppc64le ]] || equals "$output" 1
    equals "$(calls_of step) $(report .counts)" "$((20007 + output)) exact"
}

@test "$MACHINE: windows and phases have the same counts" {
    build windows windows.c -O2
    record --paused -- ./windows window
    equals "$(calls_of step) $(report .counts)" "18 exact"
    run -0 --separate-stderr record --no-samples -- ./windows many_switches 100
    equals "$output" "0 0 0 0 0"
}

@test "$MACHINE: the tag register reaches shared code, and its caller's value survives" {
    build split known-split.c -O2
    record -- ./split threads >truth.json
    contains "$(report '.notices[]')" "emulator has no perf_event_open"
    "$TAGPROF" report --by work --format json | jq -e '.totals.samples as $all
        | [.rows[] | select(.key.work).self.samples] | length == 5 and min > 0 and add / $all > 0.97'

    build_plain caller.o callee-saved.cc -O2 -DCALLER -c
    build program callee-saved.cc -O2 caller.o
    equals "$("$EMULATOR" ./program)" "1234 1234 1234 "
}

@test "$MACHINE: shared code is counted under its callers' tags" {
    follows_all_ways -O2
}

@test "$MACHINE: entries to tags are timed" {
    local flags
    for flags in -O0 "-O2 $NEWEST"; do
        # shellcheck disable=SC2086 # Several flags.
        build entries entries.c -pthread $flags
        record --no-counters --no-samples --latency r -- ./entries
        has_entries_as_named
    done
}

@test "$MACHINE: annotate has the instructions, trip counts and branch probabilities, on any machine" {
    build views views.c -O0 -pthread
    record --no-samples -- ./views
    run -0 "$EMULATOR" "$CROSS/recorder/tagprof" annotate --asm quarters
    contains "$output" "a loop of 101.0 rounds"
    [[ $output =~ $BRANCH\ [^$'\n']*"taken 75.0%" ]]
    equals "$("$NATIVE_TAGPROF" annotate --asm quarters)" "$output"
}

@test "$MACHINE: counts of the source, and values" {
    build operators operators.c -O3 -pthread "$IN_SOURCE"
    record --no-samples -- ./operators 3000
    equals "$(report '[.rows[] | select(.count) | .count] | sort | join(" ")' --by operator)" "2 400 2000 6000"
    build vectors vectors.c -O3 "$IN_SOURCE"
    record --no-samples -- ./vectors
    # 7i mod 1000 is above 150 for 849 of the first thousand, and for 2 of the rest.
    equals "$(report '.rows[0].count' --by line --where "line=$INPUTS/vectors.c:$(grep -n 'sum += a' "$INPUTS/vectors.c" | cut -d: -f1)")" 851
    build values values.c -O2 -pthread "$VALUES"
    record --no-samples -- ./values
    equals "$(report '.values[] | select(.kind == "target") | .values | map("\(.value)=\(.count)") | join(" ")')" \
        "twice=150000 negated=50000"
}

@test "$MACHINE: this machine's recordings and databases read the same there, and it disassembles them" {
    local there=("$EMULATOR" "$CROSS/recorder/tagprof") format
    CC=$NATIVE_CC PLUGIN=$("$NATIVE_TAGPROF" --print-plugin) build views views.c -O0 -pthread "$VALUES"
    "$NATIVE_TAGPROF" record -- ./views
    for format in json pprof callgrind feedback; do
        cmp <("$NATIVE_TAGPROF" report --format $format) <("${there[@]}" report --format $format)
    done
    "${there[@]}" db load --db there.db tagprof.data
    equals "$(calls_of quarters --db there.db db:1)" "$(calls_of quarters)"
    # On s390x the mnemonics are spelt by another library.
    cmp <("$NATIVE_TAGPROF" annotate --asm quarters | grep -oE '^ +[0-9,]+ +[0-9a-f]+ +[a-z]{2}|taken .*') \
        <("${there[@]}" annotate --asm quarters | grep -oE '^ +[0-9,]+ +[0-9a-f]+ +[a-z]{2}|taken .*')
    contains "$("${there[@]}" annotate --asm quarters)" "taken 75.0%"
}

@test "$MACHINE: a static program's resolver runs before its thread pointer is set, and is counted" {
    cat >resolved.c <<'END'
static int one(void) { return 1; }
static void *choose(void) { return one; }
int chosen(void) __attribute__((ifunc("choose")));
int main(void) { return chosen() - 1; }
END
    local flag
    for flag in -pie -static; do
        build resolved resolved.c -O2 $flag
        record --no-samples -- ./resolved
        equals "$(calls_of choose) $(calls_of one)" "1 1"
    done
}

@test "$MACHINE: branches that reach far, and tables of jumps, match the emulator's trace" {
    awk 'BEGIN {
        print "volatile int sink; int main(void) { for (int i = 0; i < 9; i++) { switch (sink = i) {"
        for (c = 0; c < 8; c++) print "case " c ": sink = " c * c "; break;"
        print "} if (i % 3) {"
        for (n = 0; n < 5000; n++) print "sink += " n ";"
        print "} } }"
    }' >far.c
    build far far.c -O1
    matches_callgrind ./far
}

@test "$MACHINE: a program's own operator new is counted from its first call" {
    printf '%s\n' '#include <cstdlib>' 'void *operator new(std::size_t size) { return malloc(size); }' \
        'int main() { return !new int; }' >own.cc
    build own own.cc
    record --no-samples -- ./own
    equals "$(report '[.rows[] | select(.key.symbol | startswith("operator new")).count] | add')" 1
}

@test "$MACHINE: pipelines of split calls give the plain build's output" {
    local here=$SOURCE/testsuite/split name
    build_plain library.o "$here/library.c" -O1 -c
    for name in laziness types; do
        build_plain plain "$here/$name.c" -O2 library.o -lm
        build piped "$here/$name.c" -O2 library.o "$CROSS/recorder/libtagprof-split.a" -pthread -lm
        TAGPROF_MACHINE=/nonexistent TAGPROF_SPLIT_THREADS=3 TAGPROF_SPLIT_BATCH=64 TAGPROF_SPLIT_TRACE=1 \
            "$EMULATOR" ./piped >actual 2>trace
        equals "$(<actual)" "$("$EMULATOR" ./plain)"
        grep -qE 'stage .*calls=[2-9]' trace
    done
}

@test "$MACHINE: loops are counted from outside in a function that uses every register" {
    build kernels "$PROGRAMS_DIR/kernels-driver.c" -O3
    matches_callgrind ./kernels 1
    contains "$("$TAGPROF" inspect kernels | sed -n '/^function multiply_matrices/,/^$/p')" "on leaving a counted loop"
}
