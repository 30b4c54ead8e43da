#!/usr/bin/env bats
# Threads' tags, scoped metadata, the kernel's time and periodic work. The numbers are in hooks.c.
# shellcheck disable=SC2016 # Quoted dollars are for jq, awk or another shell.

load support/helpers

HOOKS=$BATS_FILE_TMPDIR/hooks

setup_file() {
    build "$HOOKS" hooks.c -O2 -pthread
}

@test "tagprof_set outlasts its caller, yields to regions, and is not inherited by a thread" {
    "$HOOKS" hooks
    record_faults -- "$HOOKS" hooks
    equals "$(faults_by request)" "-=76 by pragma=4 first=9 in a thread=32 read=90 second=2"
    equals "$(faults_by size --where request=read)" "0=50 4096=40"
    build_plain plain hooks.c -Wall -Wextra -Werror -Wno-unknown-pragmas -pthread
}

@test "tagprof_set reaches the timer's samples too" {
    build_plain deny deny.c
    ./deny perf "$TAGPROF" record -- "$HOOKS" alternate
    is_near "$(share_of request odd)" 0.75 0.05
}

@test "metadata of a thread or a phase is listed, and can be grouped by" {
    record_faults -- "$HOOKS" hooks
    equals "$(faults_by phase,load,thread.role)" "round/heavy/-=158 round/heavy/helper=48 round/light/-=7"
    equals "$(report '.scoped_metadata | map("\(.phase // (.thread | test("^\\d+$"))) \(.key)=\(.value)") | join(", ")')" \
        "round load=light, true role=helper, round load=heavy"
}

@test "a million names take a few megabytes, and the later ones are other" {
    run -0 --separate-stderr record_faults --no-tag-counts -- "$HOOKS" names
    ((output < 8))
    # Each of the 15,000 that are told apart then has less than a kilobyte of counters.
    run -0 --separate-stderr record_faults -- "$HOOKS" names
    ((output < 8 + 15))
    equals "$(faults_by request)" "(other)=3 GET /customers/0/orders=1"
    contains "$(report '.notices[]')" "level 'request' has more tags than"
}

@test "the timer samples the kernel's time when it is asked for by name, and the report says so" {
    build_plain deny deny.c
    ./deny perf true || skip "seccomp filters are not available"
    ./deny perf "$TAGPROF" record -- "$HOOKS" kernel
    contains "$("$TAGPROF" report | head -n 12)" "(that needs perf events, or 'record -e cpu-timer')"
    ./deny perf "$TAGPROF" record -e cpu-timer -- "$HOOKS" kernel
    equals "$("$TAGPROF" report | grep -c -e 'is not sampled' -e 'in user mode')" 0
}

@test "the kernel's time goes to the tag where that is permitted, and otherwise the report says so" {
    needs_perf
    record -e cpu-clock:u -- "$HOOKS" kernel
    contains "$("$TAGPROF" report | head -n 8)" "is not sampled (that needs kernel.perf_event_paranoid 1); 'record --latency"

    record -e cpu-clock:k -o /dev/null -- true || skip "the kernel cannot be sampled"
    record -- "$HOOKS" kernel
    equals "$(report '.rows[0] | .key | join(" ")' --by request,symbol) $(report '.advice[] | select(test("kernel"))')" "reading [kernel] "
    equals "$(report '.rows[0].self.samples / .totals.samples > 0.9' --by request)" true
}

@test "a run that is mostly blocked says so at the top" {
    record -- sleep 0.3
    contains "$("$TAGPROF" report | head -n 9)" "of their time, which no sample shows; 'record --waits' shows where"
}

@test "work with the sampling period is attributed within 2 points" {
    needs_perf
    record -e cpu-clock -F 1000 -- "$HOOKS" periodic >truth
    equals "$(report '.events[0].period')" 1000000
    is_near "$(share_of part first)" "$(cat truth)" 0.02
    is_near "$(report .totals.samples)" 6000 300
}
