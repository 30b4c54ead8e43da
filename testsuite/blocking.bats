#!/usr/bin/env bats
# System calls that are blocked when the recorder stops their threads return what they would have.

load support/helpers

setup_file() {
    build "$BATS_FILE_TMPDIR/blocking" blocking.c -O2 -D_GNU_SOURCE
}

# start COMMAND...: runs the program, with INPUT as its input, until all its calls are blocked.
start() {
    needs_machine x86_64
    needs_file /proc/sys/fs/aio-max-nr "a kernel with asynchronous input and output"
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
sendmsg=3145728 recv=3145728 recvmsg=3145728 pwritev2=3145728 sendmmsg=3145728 low-water=3145728 \
recvmmsg=2 io_getevents=2 terminal=2 connect=on-time epoll_wait=on-time read=on-time sigtimedwait=on-time"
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
    equals "$(calls_of make_call) $(report .counts)" "16 exact"
}

# The first wait ends with ETIME, and the others with the number of requests that they submitted.
has_whole_uring_results() {
    exec {INPUT}>&-
    wait "${STRAYS[0]}"
    equals "$(sed -E 's/,1[0-2]$/,on-time/' results | xargs)" \
        "ready idle=-62,0,on-time half=1,1,on-time read=1,1,0 polled=1,1,0"
}

build_uring() {
    build uring uring.c -O2
    ./uring check || skip "needs io_uring, as of Linux 5.11"
}

@test "attaching ends no wait for io_uring early or late, and passes over the kernel's threads" {
    local round
    needs_file /proc/self/sched "a kernel that tells when a thread last ran"
    build_uring
    start ./uring
    sleep 2
    for ((round = 0; round < 3; round++)); do
        record -p "${STRAYS[0]}" --duration 0.05
        equals "$(report .counts)" exact
    done
    run -1 grep -c memfd:tagprof-1 "/proc/${STRAYS[0]}/maps"
    has_whole_uring_results
}

@test "a recording is exact beside the threads of io_uring" {
    build_uring
    start "$TAGPROF" record -- ./uring
    sleep 1
    seq 3 >&"$INPUT"
    has_whole_uring_results
    equals "$(calls_of make_wait) $(report .counts)" "4 exact"
}
