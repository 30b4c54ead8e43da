#!/usr/bin/env bats
# System calls that are blocked when the recorder stops their threads return what they would have.

load support/helpers

setup_file() {
    build "$BATS_FILE_TMPDIR/blocking" blocking.c -O2
}

# start COMMAND...: runs the program, with INPUT as its input, until all its calls are blocked.
start() {
    needs_machine x86_64
    mkfifo input
    "$@" <input >results 3>&- &
    STRAYS=($!)
    exec {INPUT}>input
    eventually grep -q ready results
}

# A wait that started again after 2 of its 4 seconds would take 15 tenths of them.
has_whole_results() {
    exec {INPUT}>&-
    wait "${STRAYS[0]}"
    equals "$(sed -E 's/=1[0-2]$/=on-time/' results | xargs)" "ready write=3145728 writev=3145728 send=3145728 \
sendmsg=3145728 recv=3145728 recvmsg=3145728 epoll_wait=on-time read=on-time sigtimedwait=on-time"
}

@test "attaching again and again cuts no transfer short, and stretches no timeout" {
    local round
    needs_file /proc/self/sched "a kernel that tells when a thread last ran"
    start "$BATS_FILE_TMPDIR/blocking"
    sleep 2
    for ((round = 0; round < 5; round++)); do
        record -p "${STRAYS[0]}" --duration 0.05
        equals "$(report .counts)" exact
    done
    has_whole_results
}

@test "nor do snapshots in another thread" {
    start "$TAGPROF" record -- "$BATS_FILE_TMPDIR/blocking"
    sleep 2
    seq 5 >&"$INPUT"
    has_whole_results
    equals "$(calls_of make_call) $(report .counts)" "9 exact"
}
