#!/usr/bin/env bats
# `record --waits`. The expected times are those that the programs measure by their own clocks.
# shellcheck disable=SC2016 # Quoted dollars are for jq.
# shellcheck disable=SC2030,SC2031 # Each test has its own STRAYS.

load support/helpers

setup_file() {
    build "$BATS_FILE_TMPDIR/waiting" waiting.c -O2 -pthread
    # Where a request's time is compared, it must last for many looks even if the recorder is late.
    build "$BATS_FILE_TMPDIR/waiting-long" waiting.c -O2 -pthread -DPAUSE=500000
}

WALL='.running_ns + .runnable_ns + .blocked_ns'

# kinds_of_requests [OPTION]...: prints REQUEST=KIND for the kind that each is blocked in the longest.
kinds_of_requests() {
    report '[.rows[] | select(.key.request and .key.wait and .key.request != "compute")]
        | group_by(.key.request) | map(max_by(.self.blocked_ns).key | "\(.request)=\(.wait)") | join(" ")' \
        --by request,wait "$@"
}

# first_thread: prints its number.
first_thread() {
    report '.rows[0].key.thread' --by thread --where request=compute --metric running_ns
}

# has_wall_times TOLERANCE: each request's time in the first thread is what the file "truth" says.
has_wall_times() {
    local name expected
    while read -r name expected; do
        equals "$name $(report "(.totals | $WALL) / $expected - 1 | fabs < $1" \
            --where "request=$name" --where "thread=$(first_thread)")" "$name true"
    done <truth
}

ALL_KINDS="child=child lock=lock network=network pipe=pipe sleep=sleep"

# bats test_tags=quick
@test "each wait has its kind, its tags and its stack, and the parts add up to the wall time" {
    needs_perf
    record --waits -- "$BATS_FILE_TMPDIR/waiting-long" >truth
    equals "$(kinds_of_requests --where "thread=$(first_thread)")" "$ALL_KINDS"
    has_wall_times 0.2
    equals "$(report '.rows[0].key["user-line"] | sub(".*:"; "")' --by user-line --where wait=lock --metric blocked_ns)" \
        "$(grep -n contended "$INPUTS/waiting.c" | cut -d: -f1)"
    equals "$(report '.rows[] | select(.key.symbol == "wait_for_pipe") | [.self.blocked_ns, .total.blocked_ns > 5e7, .quality["total.blocked_ns"]] | join(" ")')" "0 true estimated"
    equals "$(report "(.totals | $WALL) / (.time | .user_ns + .system_ns + .blocked_ns + .runnable_ns) - 1 | fabs < 0.02")" true
}

@test "frame pointers, which the kernel does not tell, are found again" {
    local level
    needs_perf
    for level in -O0 -O2; do
        build waiting waiting.c $level -fno-omit-frame-pointer -pthread
        record --waits -- ./waiting >truth
        equals "$(kinds_of_requests --where "thread=$(first_thread)")" "$ALL_KINDS"
        contains "$("$TAGPROF" report --format folded --metric blocked_ns --where wait=network)" "main;serve;wait_for_network;"
    done
}

@test "a wait in vfork has its tag and its stack" {
    needs_perf
    cat >spawn.c <<'END'
#include <unistd.h>
__attribute__((noipa)) void spawn(void) { if (!vfork()) usleep(500000), _exit(0); }
int main(void)
{
#pragma tagprof tag(request, "spawn")
    spawn();
}
END
    build spawn spawn.c -O2
    record --waits -- ./spawn
    "$TAGPROF" report --format folded --metric blocked_ns | tee /dev/stderr |
        grep -E '^request=spawn;_start[^;]*;.*;main;spawn;_*vfork [0-9]{9}$'
}

@test "a pool that has no work is idle, and is kept out of the tables of waits" {
    needs_perf
    record --waits -- "$BATS_FILE_TMPDIR/waiting" >truth
    equals "$(report '[.rows[] | select(.total.blocked_ns > 1e8).key.wait] | join(" ")' --by wait,symbol --where symbol=await_work)" idle
    run -0 "$TAGPROF" report
    [[ $output =~ "of wall"\ +wall\ +CPU\ +runnable\ +blocked\ +lock ]]
    contains "$output" "Threads were also idle for"
    # The tables of CPU time may have a sample of the pool's way to sleep.
    local waits
    waits=$(sed -n '/^  of blocked/,/^$/p' <<<"$output")
    contains "$waits" "pthread_mutex_lock(&lock);"
    [[ $waits != *pthread_cond_wait* ]]
}

@test "the example server's waits are within 3 points of its own clock's, for an ordinary user" {
    build server "$SOURCE/examples/server.c" -O2 -pthread
    enter_public_folder server "$TAGPROF"
    unprivileged ./tagprof record -e cpu-clock -o /dev/null -- true || skip "perf_event_open is denied"
    unprivileged ./tagprof record --waits -- bash -c 'for run in {1..8}; do ./server; done' |
        awk '{ sum[$1] += $2 / 8 } END { for (name in sum) print name, sum[name] }' >truth
    # The program cannot tell when it was woken, so its waits include those for a CPU.
    report "[.rows[] | select(.key.request)] | (map(.self | $WALL) | add) as \$all | .[]
        | \"\\(.key.request) \\(.source // \"\" | sub(\"[(].*\"; \"\")) \\(100 * (.self | $WALL) / \$all)\"" --by request,user-line |
        awk '{ sum[$1] += $NF } /mutex_lock/ { sum["lock"] += $NF } /usleep/ { sum["sleep"] += $NF }
            END { for (name in sum) print name, sum[name] }' | sort | join <(sort -b truth) - >both
    awk '($2 - $3) ^ 2 < 9 { near++ } END { exit near != 5 }' both || { cat both && false; }
    equals "$(kinds_of_requests --where request=transfer)" transfer=lock
    contains "$("$TAGPROF" explain | tr -s ' \n' ' ')" "waits for a lock at $SOURCE/examples/server.c:"
    contains "$("$TAGPROF" explain --format json | jq -r '.tags[], .waiting[] | select(.name == "transfer").advice')" "It waits for a lock at"
}

@test "a process that is attached to has its waits, and runs on" {
    needs_perf
    "$BATS_FILE_TMPDIR/waiting" forever >truth 3>&- &
    STRAYS+=($!)
    eventually grep -q lock truth
    record --waits -p "${STRAYS[0]}" --duration 1.5
    equals "$(kinds_of_requests --where "thread=${STRAYS[0]}")" "$ALL_KINDS"
    equals "$(report "(.totals | $WALL) as \$all | \$all > 1.49e9 and \$all <= .time.wall_ns" --where "thread=${STRAYS[0]}")" true
    equals "$(awk '$2 < 1e8' truth)" ""
}

@test "where perf_event_open is denied, looks alone show the waits" {
    build_plain deny deny.c
    ./deny perf true || skip "seccomp filters are not available"
    ./deny perf "$TAGPROF" record --waits -- "$BATS_FILE_TMPDIR/waiting-long" >truth
    equals "$(kinds_of_requests --where "thread=$(first_thread)")" "$ALL_KINDS"
    has_wall_times 0.3
}

@test "without perf events, the work between short waits is not taken for them, nor they for old work" {
    build_plain deny deny.c
    ./deny perf true || skip "seccomp filters are not available"
    cat >turns.c <<'END'
#include <time.h>
#include <unistd.h>
__attribute__((noipa)) static void work(clock_t length)
{
    for (const clock_t end = clock() + length; clock() < end;)
        for (volatile int i = 0; i < 10000; i++)
            continue;
}
int main(void)
{
#pragma tagprof tag(step, "turns")
    for (int i = 0; i < 700; i++)
        work(1000), usleep(1000);
#pragma tagprof tag(step, "naps")
    for (int i = 0; i < 5000; i++)
        usleep(100);
}
END
    build turns turns.c -O2
    ./deny perf "$TAGPROF" record --waits -- ./turns
    equals "$(report '(.rows[] | select(.key.symbol == "work").total.running_ns) / .totals.running_ns > 0.8' \
        --by symbol --where step=turns)" true
    equals "$(report ".totals | $WALL > 4.5e8" --where step=naps)" true
}

@test "a recorder that is often kept from running looks again as soon as it can" {
    local recorder
    build_plain deny deny.c
    ./deny perf true || skip "seccomp filters are not available"
    ./deny perf "$TAGPROF" record --waits -F 10000 -- "$BATS_FILE_TMPDIR/waiting-long" >truth 3>&- &
    recorder=$!
    STRAYS+=("$recorder")
    until grep -q compute truth || ! kill -STOP "$recorder"; do
        sleep 0.03
        kill -CONT "$recorder" || break
        sleep 0.01
    done
    wait "$recorder"
    has_wall_times 0.3
}

@test "a program without the plugin, and a stopped or paused one" {
    needs_perf
    record --waits -- sh -c 'sleep 0.2; true'
    equals "$(report '[.rows[] | select(.self.blocked_ns > 1.5e8).key.wait] | sort | join(" ")' --by wait)" "child sleep"
    record --waits --paused -- "$BATS_FILE_TMPDIR/waiting" >truth
    equals "$(report ".totals | $WALL")" 0
}

@test "the timeline, --time, the exports and the database have the waits" {
    needs_perf
    record --waits -- "$BATS_FILE_TMPDIR/waiting" >truth
    [[ $("$TAGPROF" report --format timeline) =~ LLL.*NNN.*PPP.*SSS.*CCC ]]
    contains "$("$TAGPROF" report --format timeline --metric blocked_ns)" "blocked_ns."
    equals "$(report ".totals | $WALL - 1e8 | fabs < 3e6" --time 0.2..0.3 --where "thread=$(first_thread)")" true
    equals "$("$TAGPROF" report --format trace | jq '[.traceEvents[] | select(.ph == "b").name] | contains(["lock", "network"])')" true
    equals "$("$TAGPROF" report --format folded --metric blocked_ns | awk '{ sum += $NF } END { printf "%.0f", sum }')" "$(report .totals.blocked_ns)"
    "$TAGPROF" db --db trials.db load tagprof.data
    equals "$(TAGPROF_DB=trials.db report '.rows | del(.[].threads)' --by request,wait db:1)" "$(report '.rows | del(.[].threads)' --by request,wait)"
}
