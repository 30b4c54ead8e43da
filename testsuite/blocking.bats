#!/usr/bin/env bats
# System calls that are blocked when the recorder stops their threads return what they would have.

load support/helpers
load support/blocking

setup_file() {
    local name
    for name in blocking timeouts streaming signalled pausing hung-up; do
        build "$BATS_FILE_TMPDIR/$name" "$name.c" -O2 -D_GNU_SOURCE
    done
}

# start COMMAND...: runs the program, with INPUT as its input, until all its calls are blocked.
start() {
    needs_file /proc/sys/fs/aio-max-nr "a kernel with asynchronous input and output"
    mkfifo input
    "$@" <input >results 3>&- &
    STRAYS=($!)
    exec {INPUT}>input
    eventually grep -q ready results
}

finish() {
    exec {INPUT}>&-
    wait "${STRAYS[0]}"
}

# attach TIMES
attach() {
    local round
    needs_file /proc/self/sched "a kernel that tells when a thread last ran"
    for ((round = 0; round < $1; round++)); do
        record -p "${STRAYS[0]}" --duration 0.05
        equals "$(report .counts)" exact
    done
}

@test "attaching again and again cuts no transfer short" {
    start "$BATS_FILE_TMPDIR/blocking"
    attach 5
    finish
    has_whole_transfers results
}

@test "snapshots in another thread cut no transfer short" {
    start "$TAGPROF" record -- "$BATS_FILE_TMPDIR/blocking"
    sleep 1
    seq 5 >&"$INPUT"
    finish
    has_whole_transfers results
    equals "$(calls_of make_call) $(report .counts)" "18 exact"
}

@test "snapshots cut no transfer short that is under way, between files either" {
    equals "$(record -- "$BATS_FILE_TMPDIR/streaming" | xargs)" "0 0 0 0"
}

@test "attaching again and again neither stretches a timeout nor ends it" {
    start "$BATS_FILE_TMPDIR/timeouts"
    sleep 2
    attach 5
    finish
    is_on_time results
}

@test "snapshots all through a wait neither stretch its timeout nor end it" {
    needs_file /proc/self/sched "a kernel that tells when a thread last ran"
    start "$TAGPROF" record -- "$BATS_FILE_TMPDIR/timeouts"
    for _ in {1..200}; do
        sleep 0.02
        echo >&"$INPUT"
    done
    finish
    is_on_time results
    equals "$(calls_of make_call) $(report .counts)" "14 exact"
}

# From 3.7 to 4.4 seconds the program gets no CPU, so its threads wake at 4 and stay in their calls.
@test "a wait that is stopped when its time has just run out does not start again" {
    local cpu
    chrt --fifo 1 true || skip "real-time priority is denied"
    cpu=$(taskset -cp $$ | grep -oE '[0-9]+$')
    start taskset -c "$cpu" "$BATS_FILE_TMPDIR/timeouts"
    sleep 3.7
    chrt --fifo 2 timeout 0.7 chrt --fifo 1 taskset -c "$cpu" yes >/dev/null 3>&- &
    sleep 0.35
    attach 1
    finish
    is_on_time results
}

@test "the thread that works for the recorder keeps its timeout too" {
    start "$BATS_FILE_TMPDIR/timeouts" nanosleep
    sleep 2
    attach 3
    finish
    is_on_time results nanosleep
}

@test "a signal still ends a call that was stopped" {
    local line
    start "$BATS_FILE_TMPDIR/signalled"
    for line in write epoll_wait epoll_pwait; do
        attach 2
        kill -USR1 "${STRAYS[0]}"
        eventually grep -q "$line" results
    done
    finish
    equals "$(xargs <results)" "ready write=1 epoll_wait=1 epoll_pwait=1"
}

@test "a half-done transfer ends as it would have when its connection does" {
    start "$BATS_FILE_TMPDIR/hung-up"
    attach 2
    finish
    has_same_endings results
}

@test "the timer that samples without perf events ends no call that was stopped" {
    build_plain deny deny.c
    ./deny perf true || skip "seccomp filters are not available"
    start "$BATS_FILE_TMPDIR/pausing"
    for _ in {1..40}; do
        ./deny perf "$TAGPROF" record -p "${STRAYS[0]}" --duration 0.01 2>/dev/null
    done
    finish
    equals "$(xargs <results)" "ready 0"
    equals "$(seq 500 | ./deny perf "$TAGPROF" record -- "$BATS_FILE_TMPDIR/pausing" | xargs)" "ready 0"
}

@test "nor does it end a sleep that job control has stopped" {
    build_plain deny deny.c
    ./deny perf true || skip "seccomp filters are not available"
    start ./deny perf "$TAGPROF" record -- "$BATS_FILE_TMPDIR/pausing"
    local program
    program=$(pgrep -x -P "${STRAYS[0]}" pausing)
    for _ in {1..1500}; do
        kill -STOP "$program"
        sleep 0.001
        kill -CONT "$program"
        sleep 0.001
    done
    finish
    equals "$(xargs <results) $(report '.events[0].name')" "ready 0 cpu-timer"
}

@test "a sample at the call that resumes a sleep leaves the thread as it was" {
    [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
    build resuming resuming.c -O2 -lm
    equals "$(./resuming)" "kept"
    equals "$(record -e cpu-timer -- ./resuming)" "kept"
}

@test "a thread that is cancelled in a call that was stopped runs its destructors" {
    build cancelled cancelled.cc -O2
    start ./cancelled
    attach 2
    finish
    has_run_destructors results
}

# The first wait ends with ETIME, and the others with the number of requests that they submitted.
has_whole_uring_results() {
    finish
    equals "$(sed -E 's/,1[0-2]$/,on-time/' results | xargs)" \
        "ready idle=-62,0,on-time half=1,1,on-time read=1,1,0 polled=1,1,0"
}

build_uring() {
    build uring uring.c -O2
    ./uring check || skip "needs io_uring, as of Linux 5.11"
}

@test "attaching ends no wait for io_uring early or late, and passes over the kernel's threads" {
    build_uring
    start ./uring
    sleep 2
    attach 3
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
