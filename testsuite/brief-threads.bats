#!/usr/bin/env bats
# Samples of threads and processes that end within a period. The numbers are in brief.c.

load support/helpers

BRIEF=$BATS_FILE_TMPDIR/brief
MISSED='[.advice[] | capture("^(?<share>[0-9]+)% of the samples that were due").share | tonumber] | add // 0'

setup_file() {
    build "$BRIEF" brief.c -O2 -pthread
}

needs_whole_cpus() {
    needs_perf
    ((EUID == 0 || $(</proc/sys/kernel/perf_event_paranoid) <= 0)) || skip "may not sample whole CPUs"
}

# record_own_threads ARGUMENT...: as a user who may sample nothing else.
record_own_threads() {
    local paranoia
    needs_perf
    paranoia=$(</proc/sys/kernel/perf_event_paranoid)
    ((paranoia == 1 || paranoia == 2)) || skip "needs kernel.perf_event_paranoid 1 or 2"
    enter_public_folder "$TAGPROF" "$BRIEF"
    unprivileged ./tagprof record "$@"
}

@test "brief threads and processes get their share where whole CPUs can be sampled" {
    needs_whole_cpus
    for kind in threads processes; do
        record -- "$BRIEF" $kind 500 >truth
        is_near "$(share_of thread_kind brief)" "$(<truth)" 0.05
        equals "$(report "$MISSED")" 0
    done
}

@test "no sample of another program is kept" {
    needs_whole_cpus
    build_plain stranger brief.c -O2 -pthread
    ./stranger threads 1000000 >/dev/null 3>&- &
    record -- "$BRIEF" threads 500 >truth
    wait $!
    is_near "$(share_of thread_kind brief)" "$(<truth)" 0.05
    equals "$(report '[.rows[].key["thread-name"]] | unique | join(" ")' --by thread-name)" brief
    equals "$(grep -c stranger tagprof.data)" 0
}

@test "brief threads get their share without that right" {
    record_own_threads -- ./brief threads 800 >"$BATS_TEST_TMPDIR/truth"
    is_near "$(share_of thread_kind brief)" "$(<"$BATS_TEST_TMPDIR/truth")" 0.1
}

@test "the report says how many samples are missing even so" {
    record_own_threads -F 40 -- ./brief processes 1000
    is_near "$(report "$MISSED")" 50 15
}

@test "the timer samples threads that end before its period does" {
    build_plain deny deny.c
    ./deny perf "$TAGPROF" record -- "$BRIEF" threads 1000 >truth
    is_near "$(share_of thread_kind brief)" "$(<truth)" 0.15
}
