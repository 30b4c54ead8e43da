#!/usr/bin/env bats
# Files of each released format still open whole. Each folder of released/ has inputs/nesting.c
# as that version compiled it with -O2, and its recording with `-g -e page-faults:period=1`.
# views.data is of inputs/views.c at -O1, with `--no-samples --latency operator --embed-source views.c`.
# values.elf and values.data are of inputs/values.c at -O2, with `counters=source` and `values`.
# allocating.data and waiting.data are of those inputs at -O2, with `--heap` and with `--waits`.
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
        if [[ $program == */0.1/* ]]; then
            contains "$(report '.notices[]')" "a tag's counts leave out the functions that it calls"
        else
            equals "$(calls_of distant_faults --where operator=Right)" 2
        fi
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

@test "released recordings keep their allocations and waits" {
    local recording
    for recording in "$SOURCE"/testsuite/released/*/allocating.data; do
        equals "$(report '.totals | [.allocations, .allocated_bytes, .peak_bytes, .leaked_bytes] | join(" ")' \
            --where use=producer "$recording")" "1000 100000 1000 1000"
    done
    for recording in "$SOURCE"/testsuite/released/*/waiting.data; do
        # The program holds its lock for a tenth of a second.
        equals "$(report '.totals.blocked_ns / 1e7 | round' --where request=lock --where wait=lock "$recording")" 10
    done
}
