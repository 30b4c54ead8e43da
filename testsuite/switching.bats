#!/usr/bin/env bats
# Choosing when and what to count: start, stop, phases, --only and --except.
# shellcheck disable=SC2016 # Quoted dollars are for jq, awk or another shell.

load support/helpers

@test "only what runs between tagprof_start and tagprof_stop is counted and sampled" {
    local flags
    for flags in -O0 -O2 "-O2 $LEAN" "-O2 -static"; do
        # shellcheck disable=SC2086 # Several flags.
        build windows windows.c $flags
        record_faults --paused -- ./windows window
        equals "$(calls_of step) $(faults_by symbol) $(report .counts)" "18 faults=18 exact"
        record_faults -- ./windows window
        equals "$(calls_of step) $(faults_by symbol) $(report .counts)" "19 faults=19 exact"
    done
}

@test "snapshots divide counts and samples into phases" {
    build windows windows.c -O2
    record_faults -- ./windows phases
    equals "$(faults_by phase) $(report '"\(.counts) \(.metadata.rows)"')" "-=4 load=1 run=2 exact 4096"
    equals "$(report '[.rows[] | "\(.key.phase)=\(.count)"] | sort | join(" ")' \
        --by phase,symbol --where symbol=step)" "load=1001 null=4 run=1002"
}

@test "without a recorder or without the plugin, the calls do nothing" {
    build windows windows.c -O2
    ./windows phases
    build_plain plain windows.c -O2 -Wall -Wextra -Werror
    ./plain window
}

@test "a switch from a signal handler is marked approximate" {
    build windows windows.c -O2
    record -- ./windows from_handler
    equals "$(report .counts)" approximate
}

@test "10,000 switches under four busy threads change no result and leave no writable code" {
    local sites
    for sites in inline lean; do
        build windows windows.c -O2 -fplugin-arg-tagprof-sites=$sites
        run -0 --separate-stderr record -- ./windows many_switches
        equals "$output $(report .counts)" "0 0 0 0 0 approximate"
        # No block can have run more often than once a cycle.
        equals "$(report '.time.wall_ns as $wall | [.rows[].count | values]
            | min >= 0 and max > 0 and max < 4 * 6 * $wall' --by block)" true
    done
}

@test "--only and --except choose by function, file or tag, and the rest have no count" {
    build nesting nesting.c -O1
    counted() {
        record --no-samples "$@" -- ./nesting 2>/dev/null
        report '[.rows[] | select(.count).key.symbol] | sort | join(" ")'
    }
    equals "$(counted --only 'tw*' --only give_up)" "give_up twins"
    equals "$(counted --only operator=Sort --only Join)" "compare join"
    equals "$(counted --except inputs/nesting.c)" "distant_faults faults"
    equals "$(counted --only '*faults' --except main --except distant_faults)" faults
    equals "$(calls_of faults) $(report .counts)" "8 exact"
    run -0 record --only nothing -- ./nesting
    contains "$output" "the pattern 'nothing' matched no function"
}
