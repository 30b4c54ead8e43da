#!/usr/bin/env bats
# A recorded command gets the signals that it would get alone. Real-time signals queue, so none of
# a repeat can go unseen.
# bats file_tags=quick

load support/helpers

setup_file() {
    build "$BATS_FILE_TMPDIR/signals" signals.c -O2
}

# start_leader [ARGUMENT]: records inputs/signals.c, with the recorder as LEADER of a new group.
start_leader() {
    setsid "$TAGPROF" record -- "$BATS_FILE_TMPDIR/signals" "$@" >got 3>&- &
    LEADER=$!
    STRAYS=(-"$LEADER")
    eventually grep -q ready got
}

has_lines() {
    (($(wc -l <got) >= $1))
}

# send TARGET SIGNAL...: sends each, and waits for it to arrive.
send() {
    local signal lines
    for signal in "${@:2}"; do
        lines=$(wc -l <got)
        kill -s "$signal" -- "$1"
        eventually has_lines $((lines + 1))
    done
}

# has_got SIGNAL...: ends the program, after all that the recorder has yet to pass on.
has_got() {
    kill -s RTMAX "$LEADER"
    wait "$LEADER"
    equals "$(xargs <got)" "ready $(kill -l "$@" | xargs)"
    equals "$(report .metadata.status)" 0
}

@test "a signal for the process group arrives once" {
    start_leader
    send -"$LEADER" TERM HUP USR1 ALRM RTMIN RTMIN
    has_got TERM HUP USR1 ALRM RTMIN RTMIN
}

@test "a signal for the recorder alone arrives once, even after one for the group" {
    start_leader
    send -"$LEADER" RTMIN
    send "$LEADER" RTMIN TERM ALRM WINCH ABRT
    has_got RTMIN RTMIN TERM ALRM WINCH ABRT
}

@test "a signal for the group reaches a command that has made its own" {
    needs pgrep
    start_leader own-group
    STRAYS+=("$(pgrep -P "$LEADER" -x signals)")
    send -"$LEADER" TERM RTMIN
    has_got TERM RTMIN
}

@test "a queued signal keeps its value" {
    needs_file /bin/kill "the program kill"
    start_leader
    /bin/kill -s "$(kill -l RTMIN)" -q 7 "$LEADER"
    kill -s RTMAX "$LEADER"
    wait "$LEADER"
    equals "$(xargs <got)" "ready $(kill -l RTMIN)=7"
}

@test "a signal for all that are called tagprof arrives" {
    needs pkill
    start_leader
    pkill -USR1 -g "$LEADER" tagprof
    eventually has_lines 2
    pkill -USR2 -g "$LEADER" -f "tagprof record"
    eventually has_lines 3
    has_got USR1 USR2
}

@test "a terminal's interrupt and hang-up reach the command of a session's leader" {
    needs python3
    python3 - "$TAGPROF" record -- sh -c "exec '$BATS_FILE_TMPDIR/signals' >got" <<'END'
import os, pty, signal, sys, time

def await_lines(count):
    for _ in range(2000):
        if os.path.exists("got") and len(open("got").readlines()) >= count:
            return
        time.sleep(0.01)

leader, terminal = pty.fork()
if not leader:
    os.execv(sys.argv[1], sys.argv[1:])
await_lines(1)
os.write(terminal, b"\3")
await_lines(2)
os.close(terminal)
await_lines(4)
os.kill(leader, signal.SIGRTMAX)
os.waitpid(leader, 0)
END
    equals "$(xargs <got)" "ready $(kill -l INT HUP CONT | xargs)"
}
