#!/usr/bin/env bats
# `tagprof record -p` and `tagprof top`.
# shellcheck disable=SC2016 # Quoted dollars are for jq, awk or another shell.
# bats file_tags=quick

load support/helpers

setup_file() {
    build "$BATS_FILE_TMPDIR/server" server.c -O2 -fno-unroll-loops
}

# start_server [COMMAND]...: sets SERVER to its pid.
start_server() {
    (($#)) || set -- "$BATS_FILE_TMPDIR/server"
    rm -f commands answers
    mkfifo commands answers
    "$@" <commands >answers 3>&- &
    SERVER=$!
    STRAYS+=("$SERVER")
    exec {COMMANDS}>commands {ANSWERS}<answers
    tell ping
}

# tell COMMAND: sets ANSWER.
tell() {
    echo "$1" >&"$COMMANDS"
    read -r -t 20 ANSWER <&"$ANSWERS"
}

# It fails if any of its results or system calls went wrong.
stop_server() {
    exec {COMMANDS}>&- {ANSWERS}<&-
    wait "$SERVER"
}

# state_of PID: its descriptors, its signal masks, and each byte of its code, with where it is from.
state_of() {
    local start end rest
    ls "/proc/$1/fd"
    grep -h -E '^Sig(Blk|Cgt|Ign)' "/proc/$1"/task/*/status
    # Patching splits a mapping, and the kernel does not join the parts again.
    tr - ' ' <"/proc/$1/maps" | awk '/^[^ ]* [^ ]* ..x/ && !/\[v/ {
            what = substr($0, length($1 $2) + 3, 4) " " substr($0, match($0, /[\/]/) ? RSTART : 999)
            if ($1 != end || what != last) { if (end) print start, end, last; start = $1 }
            end = $2; last = what
        } END { print start, end, last }' |
        while read -r start end rest; do
            echo "$start $end $rest"
            dd if="/proc/$1/mem" iflag=skip_bytes,count_bytes skip=$((0x$start)) status=none \
                bs=64K count=$((0x$end - 0x$start)) | cksum
        done
}

# attach [OPTION]...: returns once the counters are on, with RECORDER set.
attach() {
    "$TAGPROF" record -p "$SERVER" "$@" {COMMANDS}>&- 3>&- &
    RECORDER=$!
    STRAYS+=("$RECORDER")
    eventually grep -q 'memfd:tagprof-1' "/proc/$SERVER/maps"
    eventually is_untraced
}

is_untraced() {
    ! grep -q '^TracerPid:.[1-9]' "/proc/$SERVER"/task/*/status
}

detach() {
    kill -INT "$RECORDER"
    wait "$RECORDER"
}

attach_and_be_killed() {
    timeout --foreground -s KILL "0.0$((RANDOM % 5))$((RANDOM % 100))1" \
        "$TAGPROF" record -p "$SERVER" --duration 0.001 -o killed.data || (($? == 137 || $? == 124))
}

@test "attaching counts all threads exactly, and Ctrl-C leaves the code as it was" {
    local flags
    for flags in -O2 "-O2 $LEAN" "-O0 -static"; do
        # shellcheck disable=SC2086 # Several flags.
        build server server.c $flags
        start_server ./server
        tell serve
        state_of "$SERVER" >before
        attach
        tell serve
        tell serve
        state_of "$SERVER" >during
        detach
        tell serve
        state_of "$SERVER" | diff before -
        run ! cmp -s before during
        run ! grep rwx during
        equals "$(calls_of request) $(report .counts)" "240 exact"
        stop_server
    done
}

@test "a loop that runs through the whole window is counted, and has its run-time tag" {
    local first second third
    start_server
    first=$ANSWER
    attach
    tell ping && second=$ANSWER
    sleep 0.3
    tell ping && third=$ANSWER
    detach
    tell ping
    equals "$(report "[.rows[].count] | max | . >= $third - $second and . <= $ANSWER - $first" \
        --by block --where symbol=one_loop) $(calls_of one_loop)" "true 0"
    equals "$(report '[.rows[] | select(.self.samples > 0).key.stage] | join(" ")' \
        --by stage --where symbol=one_loop)" "made before attaching"
    equals "$(report '.rows[0].key.stage' --by stage --where symbol=step)" busy
    stop_server
}

@test "--duration ends the recording, which describes the process" {
    start_server
    record -p "$SERVER" --duration 0.3
    equals "$(report '"\(.metadata.command) \(.metadata.status) \(.time.wall_ns >= 3e8)"')" \
        "$BATS_FILE_TMPDIR/server null true"
    # Each call of steps makes 1,000 of step, and at most one is cut at each edge.
    equals "$(jq -n "$(calls_of step) / 1000 - $(calls_of steps) | fabs < 1")" true
    stop_server
}

# bats test_tags=slow
@test "a recorder that is killed at any moment does no harm, and the next one clears up" {
    local round rounds=${KILLS:-150}
    KILLS=$rounds start_server
    state_of "$SERVER" >before
    for ((round = 0; round < rounds; round++)); do
        attach_and_be_killed
        tell serve
    done
    record -p "$SERVER" --duration 0.05
    equals "$(report .counts)" exact
    state_of "$SERVER" | diff before -
    stop_server
}

# bats test_tags=slow
@test "nor does the next one do harm if it comes before the process has run" {
    local round rounds=${KILLS:-150}
    KILLS=$rounds start_server
    state_of "$SERVER" >before
    for ((round = 0; round < rounds / 2; round++)); do
        kill -STOP "$SERVER"
        attach_and_be_killed
        run record -p "$SERVER" --duration 0.001
        ((status == 0)) || [[ $output == *"if the process is suspended, continue it" ]]
        kill -CONT "$SERVER"
        tell serve
        record -p "$SERVER" --duration 0.001
    done
    state_of "$SERVER" | diff before -
    stop_server
}

@test "a thread that one recorder has left in the middle of a site is safe from the next" {
    local options
    needs_machine x86_64
    build midway midway.c -O2
    for options in --no-tag-counts --no-samples; do
        start_server ./midway
        attach
        kill -KILL "$RECORDER"
        wait "$RECORDER" || true
        kill -USR1 "$SERVER"
        tell ping
        equals "$ANSWER" midway
        record -p "$SERVER" --duration 0.05 "$options"
        equals "$(report .counts)" exact
        stop_server
    done
}

@test "a child that is forked meanwhile is counted, and is left as its parent was" {
    start_server
    state_of "$SERVER" | grep -v ^Sig >before
    attach
    tell fork
    STRAYS+=("$ANSWER")
    detach
    state_of "$ANSWER" | grep -v ^Sig | diff before -
    equals "$(calls_of request) $(report .counts)" "3 exact"
    stop_server
}

@test "the program's own calls reach a recorder that attached, and so does its end" {
    start_server
    attach --paused
    tell serve
    tell start
    tell serve
    tell snapshot
    tell serve
    tell serve
    stop_server
    wait "$RECORDER"
    equals "$(report '[.counts, (.rows[] | "\(.key.phase)=\(.count)")] | join(" ")' \
        --by phase,symbol --where symbol=request)" "exact null=240 first=120"
}

@test "a process whose program was replaced on disk, or that is suspended, is counted" {
    cp "$BATS_FILE_TMPDIR/server" .
    start_server ./server
    build server server.c -O0
    state_of "$SERVER" >before
    attach
    tell serve
    detach
    equals "$(calls_of request) $(report .counts)" "120 exact"
    kill -STOP "$SERVER"
    record -p "$SERVER" --duration 0.05
    eventually grep -q '^State:.T' "/proc/$SERVER/status"
    state_of "$SERVER" | diff before -
    kill -CONT "$SERVER"
    tell serve
}

@test "where perf_event_open is denied, the timer samples, and goes with the recorder" {
    build_plain deny deny.c
    ./deny perf true || skip "seccomp filters are not available"
    start_server
    state_of "$SERVER" >before
    ./deny perf "$TAGPROF" record -p "$SERVER" --duration 0.3
    equals "$(report '"\(.events[0].name) \(.counts) \(.totals.samples > 0)"')" "cpu-timer exact true"
    state_of "$SERVER" | diff before -
    [[ ! -e /proc/$SERVER/timers || -z $(<"/proc/$SERVER/timers") ]]
    stop_server
}

@test "a process without the plugin, or with a seccomp filter, is only sampled" {
    needs_perf
    build_plain plain server.c -O2
    start_server ./plain
    record -p "$SERVER" --duration 0.2
    equals "$(report '"\(.counts) \(.rows[0].self.samples > 0)"' --where symbol=one_loop)" "none true"
    stop_server
    build_plain deny deny.c
    ./deny perf true || skip "seccomp filters are not available"
    start_server ./deny perf "$BATS_FILE_TMPDIR/server"
    run -0 record -p "$SERVER" --duration 0.1
    contains "$output" "it has a seccomp filter"
    equals "$(report .counts)" none
    stop_server
}

# bats test_tags=slow
@test "a process that takes a deadly filter while it is attached to outlives the recorder" {
    local call
    build sleepers sleepers.c -O2
    ./sleepers munmap <<<forbid || skip "seccomp filters are not available"
    for call in restart_syscall rt_sigprocmask munmap; do
        start_server ./sleepers "$call"
        attach
        tell forbid
        detach
        contains "$(report '.notices[]')" "it has taken a seccomp filter"
        equals "$(calls_of answer)" 1
        tell snapshot
        equals "$ANSWER" alive
        stop_server
    done
}

@test "each refusal names its cause" {
    start_server
    fails_with "there is no process 4194305" record -p 4194305
    fails_with "is a thread of process $SERVER" \
        record -p "$(find "/proc/$SERVER/task" -mindepth 1 -maxdepth 1 ! -name "$SERVER" -printf %f -quit)"
    fails_with "not both" record -p "$SERVER" -- true
    fails_with "--duration goes with -p" record --duration 1 -- true
    fails_with "not 'soon'" record -p "$SERVER" --duration soon
    attach
    fails_with "another tagprof is recording it" record -p "$SERVER" -o second.data
    detach
    [[ ! -e second.data ]]
    build_plain deny deny.c
    if ./deny ptrace true; then
        fails_with "as root" ./deny ptrace "$TAGPROF" record -p "$SERVER"
    fi
    if ((EUID == 0)); then
        enter_public_folder "$TAGPROF"
        fails_with "it is another user's" unprivileged ./tagprof record -p "$SERVER"
    fi
    stop_server
}

@test "counts follow the tags that threads had before the attach" {
    start_server
    attach
    sleep 0.2
    tell serve
    detach
    equals "$(report '[.counts, ([.rows[] | select(.count > 0) | "\(.key.symbol)=\(.key.stage)"] | sort[])] | join(" ")' \
        --by stage,symbol --where symbol=step --where symbol=request)" "exact request=null step=busy"
    stop_server
}

@test "top shows time and calls per second, by level and by symbol" {
    start_server
    state_of "$SERVER" >before
    "$TAGPROF" top -p "$SERVER" -n 3 -d 0.2 >screens
    equals "$(grep -c 'counts exact' screens) $(grep -c ' busy$' screens)" "3 6"
    # The rates of step and of steps, which calls it 1,000 times.
    tr -d , <screens | awk '$NF == "step" { step = $(NF - 2) } $NF == "steps" { steps = $(NF - 2) }
        END { exit !(steps > 100 && step > 990 * steps && step < 1010 * steps) }'
    fails_with "'stgae' is neither a key nor a level" "$TAGPROF" top -p "$SERVER" -d 0.05 --by stgae
    state_of "$SERVER" | diff before -
    stop_server
}
