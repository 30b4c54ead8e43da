#!/usr/bin/env bats
# Choosing when and what to count: start, stop, phases, --only and --except.
# shellcheck disable=SC2016 # Quoted dollars are for jq, awk or another shell.
# bats file_tags=quick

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

@test "a phase that ends inside a loop has the rounds that were begun in it" {
    local flags function
    for flags in -O1 -O2 "-O2 $LEAN" "-O2 -fno-omit-frame-pointer -static"; do
        # shellcheck disable=SC2086 # Several flags.
        build flight flight.c $flags -fno-unroll-loops
        record -- ./flight guarded
        equals "$(report .counts)" exact
        for function in wide rising falling nested strided calling store; do
            equals "$function $(report '[.rows[] | select(.key.phase)] | group_by(.key.phase)
                | map(map(.count) | max) | join(" ")' --by phase,block --where symbol=$function)" \
                "$function 5903 4097"
        done
        run -11 record -- ./flight exit_in_handler
        equals "$(report '"\(.counts) \([.rows[].count] | max)"' --by block --where symbol=wide)" \
            "exact 4097"
    done
}

@test "a thread that is in a counted loop when its process ends has all its rounds counted" {
    build flight flight.c -O2 -fno-unroll-loops
    contains "$("$TAGPROF" inspect flight endless)" "on leaving a counted loop"
    record -- ./flight cut_off progress
    # It may have begun one more round than it has stored.
    equals "$(report "\"\(.counts) \([.rows[].count] | max - $(od -An -tu8 progress) | IN(0, 1))\"" \
        --by block --where symbol=endless)" "exact true"
}

@test "a thread in a short loop that counts by a detour has all its rounds counted" {
    build flight flight.c -O0 "$LEAN"
    record -- ./flight cut_off progress
    equals "$(report "\"\(.counts) \([.rows[].count] | max - $(od -An -tu8 progress) | IN(0, 1))\"" \
        --by block --where symbol=endless)" "exact true"
    build processes processes.c -O2 "$LEAN"
    record -- ./processes spinning_thread
    equals "$(calls_of step) $(report .counts)" "5 exact"
}

@test "where threads cannot be stopped, their work in flight makes the counts approximate" {
    build_plain deny deny.c
    ./deny ptrace true || skip "seccomp filters are not available"
    build flight flight.c -O2
    ./deny ptrace "$TAGPROF" record -- ./flight cut_off progress
    equals "$(report '"\(.counts) \([.rows[].count | values] | min)"' --by block)" "approximate 0"
    build windows windows.c -O2
    ./deny ptrace "$TAGPROF" record -- ./windows phases
    equals "$(report .counts)" exact
}

# bats test_tags=slow
@test "10,000 switches under four busy threads change no result and leave no writable code" {
    local sites
    for sites in inline lean; do
        build windows windows.c -O2 -fplugin-arg-tagprof-sites=$sites
        run -0 --separate-stderr record -- ./windows many_switches
        equals "$output $(report .counts)" "0 0 0 0 0 exact"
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
