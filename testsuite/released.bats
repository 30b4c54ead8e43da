#!/usr/bin/env bats
# Files of each released format still open whole. Each folder of released/ has inputs/nesting.c
# as that version compiled it with -O2, and its recording with `-g -e page-faults:period=1`.
# views.data is of inputs/views.c at -O1, with `--no-samples --latency operator --embed-source views.c`.
# values.elf and values.data are of inputs/values.c at -O2, with `counters=source` and `values`.
# bats file_tags=quick

load support/helpers

has_the_tags_and_counts_of_nesting() {
    equals "$(faults_by query,operator)" \
        "-/-=128 Q1/-=1 Q1/Join=4 Q1/Scan=2 Q1/Sort=8 Q2/-=64 Q2/Left=16 Q2/Right=32"
    equals "$(calls_of twins) $(calls_of distant_faults) $(report .counts)" "3 7 exact"
}

@test "released recordings are reported as before" {
    local recording
    for recording in "$SOURCE"/testsuite/released/*/nesting.data; do
        cp -f "$recording" tagprof.data
        has_the_tags_and_counts_of_nesting
    done
}

@test "programs built by released plugins can still be recorded" {
    local program
    for program in "$SOURCE"/testsuite/released/*/nesting.elf; do
        install "$program" nesting
        record_faults -- ./nesting
        contains "$(report '.notices[]')" "a tag's counts leave out the functions that it calls"
        has_the_tags_and_counts_of_nesting
    done
}

@test "released recordings keep their flows, timed entries, sources and machine code" {
    local recording
    for recording in "$SOURCE"/testsuite/released/*/views.data; do
        cp -f "$recording" tagprof.data
        equals "$(report '.flows | length') $(calls_of quarters)" "2 10"
        equals "$(report '.rows[0].count' --by operator --where operator=Join)" 2
        contains "$("$TAGPROF" annotate quarters | tr -s ' ')" " 250 22 sink = i;"
        ! is_machine x86_64 || contains "$("$TAGPROF" annotate --asm quarters)" "taken 75.0%"
    done
}
