#!/usr/bin/env bats
# record --latency. Times are compared with those that the program takes by its own clocks.
# shellcheck disable=SC2016 # Quoted dollars are for jq, awk or another shell.
# bats file_tags=quick

load support/helpers

setup_file() {
    build "$BATS_FILE_TMPDIR/waits" waits.cc -O2 -pthread
}

WAITS=$BATS_FILE_TMPDIR/waits

@test "entries are exact for regions of every shape, however the code is built" {
    local flags
    for flags in -O0 -O1 "-O2 -g" "-O3 -flto" "-Os -static $LEAN" "-O2 -fplugin-arg-tagprof-counters=none"; do
        # shellcheck disable=SC2086 # Several flags.
        build entries entries.c -pthread $flags
        record --latency r -- ./entries
        has_entries_as_named
    done
    record --latency r --no-counters --no-samples -- ./entries
    has_entries_as_named
}

# bats test_tags=slow
@test "timing changes no count, and csmith's programs compute the same" {
    needs csmith
    needs_file /usr/include/csmith/csmith.h libcsmith-dev
    local seed expected levels=(-O1 -O2 -O3 -Os) timed=0
    for ((seed = 1; seed <= ${CSMITH_SEEDS:-8}; seed++)); do
        csmith --seed $seed | awk -v seed=$seed -f "$SOURCE/testsuite/support/add-pragmas.awk" >random.c
        build random random.c -w -I/usr/include/csmith "${levels[seed % 4]}"
        timeout 0.2 ./random >expected || continue
        record --no-samples -- ./random >/dev/null
        expected=$(report '.totals.instructions')
        record --no-samples --latency "$(report '.levels[0] // "none"')" -- ./random | cmp - expected
        equals "$(report '"\(.counts) \(.totals.instructions)"')" "exact $expected"
        equals "$(report '.notices[] | select(test("left by"))')" ""
        timed=$((timed + $(report '[.rows[].count] | add // 0' --by "$(report '.levels[0] // "module"')")))
    done
    ((timed > 0))
}

@test "wall time, CPU time and percentiles agree with the program's own clocks" {
    record --latency r -- "$WAITS" >truth.json
    "$TAGPROF" report --by r --format json >timed.json
    run jq -rn --slurpfile truth truth.json 'input.rows as $rows | $truth[] | . as $true
        | ($rows[] | select(.key.r == $true.name) | .self + if $true.name == "varied" then .latency else {} end)
        | to_entries[] | select(.key | endswith("_ns"))
        | if (.value - $true[.key] | fabs) <= 0.04 * $true[.key] + 0.01 * $true.wall_ns * (if .key | test("^[wc]") then 1 else 0 end)
          then "ok" else "\($true.name) \(.key): \(.value), not \($true[.key])" end' timed.json
    equals "$(sort <<<"$output" | uniq -c | xargs)" "11 ok"
    equals "$(jq '.rows | (.[] | select(.key.r == "outer").total.wall_ns)
        - ([.[] | select(.key.r | IN("outer", "thrown from")).self.wall_ns] | add)' timed.json)" 0
    contains "$("$TAGPROF" report)" "entries"
    contains "$("$TAGPROF" report --by r --format csv)" "wall_ns,cpu_ns,p50_ns,p99_ns,max_ns"
    equals "$(report '[.rows[].self.wall_ns] | unique | tojson' --by r,symbol)" "[null]"
}

@test "entries follow tagprof_start, tagprof_stop and phases" {
    record --latency r --paused -- "$WAITS" windows
    equals "$(report '[.counts, (.rows[] | "\(.key.phase)=\(.count)")] | sort | join(" ")' \
        --by r,phase --where r=request)" "exact first=10 second=16"
}

@test "a running process is timed, and runs on as it was" {
    "$WAITS" serve 3>&- &
    STRAYS+=($!)
    sleep 0.2
    run record --latency r -p $! --duration 0.3
    [[ $output != *"cannot attach"* ]] || skip "ptrace is denied"
    equals "$(report '.rows[0] | .count > 10 and .latency.p50_ns > 100000' --by r)" true
    equals "$(grep -c 'r-xp.*memfd:tagprof' "/proc/$!/maps")" 0
    sleep 0.1
    kill -0 $!
}

@test "timers cost no vectorised loop and no tail call, unless they are asked for" {
    cat >costly.c <<'END'
int numbers[4096];
__attribute__((noipa)) void scale(void) {
    for (int i = 0; i < 4096; i++) {
#pragma tagprof tag(r, "element")
        numbers[i] = 3 * numbers[i] + 1;
    }
}
int main(void) {
#pragma tagprof tag(r, "whole")
    scale();
}
END
    run -0 build costly costly.c -O3 -fopt-info-vec-optimized
    contains "$output" "loop vectorized"
    run -0 record --latency r -- ./costly
    contains "$output" "'element' is not timed, since that would cost scale a vectorised loop"
    equals "$(report '[.rows[] | select(.key.r).count] | tojson' --by r)" "[1,null]"

    build costly costly.c -O3 -fplugin-arg-tagprof-timers=all
    record --latency r -- ./costly
    equals "$(report '.rows[].count' --by r --where r=element)" 4096

    build costly costly.c -O3 -fplugin-arg-tagprof-timers=none
    run -0 record --latency r -- ./costly
    contains "$output" "no tag of level 'r' was entered"
}

@test "an entry that is left without a word is counted, and its time is not made up" {
    cat >catcher.c <<'END'
#include <setjmp.h>
#include <unistd.h>
jmp_buf back;
void jump(void);
int main(void) {
    for (volatile int i = 0; i < 3; i++) {
        if (!setjmp(back)) jump();
        if (i < 2) usleep(300000);
    }
}
END
    printf '%s\n' '#include <setjmp.h>' 'extern jmp_buf back;' '#pragma tagprof tag(r, "jump")' \
        'void jump(void) { longjmp(back, 1); }' >jump.c
    build program catcher.c jump.c -O2
    run -0 record --latency r -- ./program
    contains "$output" "they are counted, and their time is left out"
    equals "$(report '.rows[] | "\(.count) \(.self.wall_ns < 300000000)"' --by r --where r=jump)" "3 true"
}

@test "a notice names the tags that are as short as the timers" {
    echo 'int main(void) {
    for (volatile long i = 0; i < 2000000; i++) {
#pragma tagprof tag(op, "tiny")
        __asm__ volatile("");
    }
}' >tiny.c
    build tiny tiny.c -O2
    record --latency op -- ./tiny
    contains "$(report '.notices[]')" "inflates the times of 1 short tag with 100% of the CPU time, chiefly 'tiny'"
}

@test "a tagged function that faults is inlined into a try block, with -fnon-call-exceptions" {
    cat >fault.cc <<'END'
#include <csignal>
static void leave(int) { throw 5; }
#pragma tagprof tag(part, "fault")
char *fault() { *static_cast<volatile int *>(nullptr) = 1; return nullptr; }
int main()
{
    signal(SIGSEGV, leave);
    try { fault(); } catch (int thrown) { return thrown; }
}
END
    build fault fault.cc -O3 -fnon-call-exceptions -fno-delete-null-pointer-checks "$IN_SOURCE"
    run -5 record -- ./fault
}
