#!/usr/bin/env bats
# Call stacks. inputs/stacks.c takes 20 page faults, or runs for a while, below a stack of a known shape.
# bats file_tags=quick

load support/helpers

# Prints "STACK=SAMPLES" for the stacks that pass through work(), with the program's own functions
# alone. A function that calls itself is written once, as NAME*TIMES.
stacks_of_work() {
    "$TAGPROF" report --format folded "$@" | awk '/(^|;)work[; ]/ {
        count = $NF
        sub(/ [0-9]+$/, "")
        frames = split($0, names, ";")
        stack = ""
        for (i = 1; i <= frames; i++) {
            if (names[i] !~ /^(stage=.*|\[cut\]|main|run|large|huge|descend|handler|endless|work)$/)
                continue
            for (times = 1; names[i + 1] == names[i]; i++)
                times++
            stack = stack (stack ? ";" : "") names[i] (times > 1 ? "*" times : "")
        }
        samples[stack] += count
    } END { for (stack in samples) print stack "=" samples[stack] }' | sort
}

# faults_have STACK CASE: all 20 faults of CASE have STACK.
faults_have() {
    record_faults -g -- ./stacks faults "${@:2}"
    equals "$(stacks_of_work --where function=touch_page)" "$1=20"
}

# mostly_have STACK: three quarters of the samples in work() have STACK, and they are not few.
mostly_have() {
    stacks_of_work | tee /dev/stderr |
        awk -F= -v wanted="$1" '{ all += $NF } $0 == wanted "=" $NF { found = $NF }
            END { exit !(found >= 10 && found >= all * 0.75) }'
}

# Whole stacks at every page fault take rings of 32 MB.
needs_large_rings() {
    ((EUID == 0 && $(getconf _NPROCESSORS_CONF) <= 8)) || skip "needs root, and at most 8 CPUs"
}

@test "stacks are whole through a large frame, 1,000 calls and a signal, by each kind of unwind information" {
    needs_large_rings
    for flags in -O2 -O0 "-O2 -g -fno-asynchronous-unwind-tables -fno-unwind-tables" \
        "-O2 -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables"; do
        # shellcheck disable=SC2086 # Several words.
        build stacks stacks.c -pthread $flags
        faults_have "stage=outer;main;run;large;work" large
        faults_have "stage=outer;main;run;descend*1000;work" deep
        faults_have "stage=outer;main;run;handler;large;work" signal
        faults_have "stage=outer;main;run;endless;work" endless
    done
}

@test "frame pointers lead past a frame that is larger than any copy" {
    needs_machine x86_64
    build stacks stacks.c -pthread -O2 -fno-omit-frame-pointer
    faults_have "stage=outer;main;run;huge;work" huge
}

@test "a thread's stack is whole, though it has not touched all of it" {
    needs_perf
    build stacks stacks.c -pthread -O2
    record -g -- ./stacks time large thread
    mostly_have "stage=outer;run;large;work"
}

@test "copies that start small, for want of room, grow when a stack needs more" {
    needs_perf
    build stacks stacks.c -pthread -O2
    enter_public_folder stacks "$TAGPROF"
    ulimit -l $((1024 * $(getconf _NPROCESSORS_CONF))) || skip "needs more locked memory"
    unprivileged ./tagprof record -g -- ./stacks time large
    mostly_have "stage=outer;main;run;large;work"
}

@test "stacks are whole where perf_event_open is denied" {
    build_plain deny deny.c
    build stacks stacks.c -pthread -O2
    ./deny perf "$TAGPROF" record -g -- ./stacks time large
    mostly_have "stage=outer;main;run;large;work"
    ./deny perf "$TAGPROF" record -g -- ./stacks time deep thread
    mostly_have "stage=outer;run;descend*1000;work"
}

@test "a stack that is cut all the same is marked, counted and reported, and keeps its tags" {
    needs_large_rings
    build stacks stacks.c -pthread -O2
    record_faults -g -- ./stacks faults both
    equals "$(stacks_of_work --where function=touch_page | xargs)" \
        "stage=outer;[cut];huge;work=20 stage=outer;main;run;descend*1000;work=20"

    # A fault on a new page of the stack leaves nothing to copy, so a few others are cut.
    cut=$(report .cut_stacks)
    ((cut >= 20 && cut < 40))
    equals "$(report '.rows[0].total.samples' --by function --where 'function=[cut]')" "$cut"
    contains "$(report '.notices[]')" "some stacks are cut"
    contains "$("$TAGPROF" report)" "$cut with a cut stack"
    contains "$("$TAGPROF" report --callees '[cut]')" huge

    "$TAGPROF" db load tagprof.data
    equals "$(report '[.cut_stacks, .notices]' db:1)" "$(report '[.cut_stacks, .notices]')"
    equals "$(report .cut_stacks --time 0..1000 db:1)" "$cut"
    equals "$(report .cut_stacks tagprof.data db:1)" $((2 * cut))
}

@test "the kernel's time has whole stacks in fork, and on the way back from a signal's handler" {
    needs_perf
    record -e cpu-clock:k -o /dev/null -- true || skip "the kernel cannot be sampled"
    cat >kernel.c <<'END'
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
static void handler(int signal) {}
__attribute__((noipa)) void spawn(void) { if (!fork()) _exit(0); wait(0); }
__attribute__((noipa)) void notify(void) { raise(SIGUSR1); __asm__(""); }
char *volatile memory;
int main(void)
{
    signal(SIGUSR1, handler);
    for (int i = 0; i < 100000; i++) notify();
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    memset(memory = malloc(300 << 20), 1, 300 << 20);
    for (int i = 0; i < 50; i++) spawn();
}
END
    build kernel kernel.c -O2
    # Each fork must outlast a period, since a child on the same CPU takes over what is left of one.
    record -e cpu-clock:k -F 4000 -- ./kernel
    "$TAGPROF" report --format folded | awk '
        /;main;spawn;(.*;)?_*[Ff]ork;\[kernel\] / { forks += $NF }
        /;main;notify;.*;__restore_rt;\[kernel\] / { returns += $NF }
        /^\[cut\]/ { cut += $NF }
        END { print forks, returns, cut; exit !(forks >= 10 && returns >= 5 && cut * 10 < forks + returns) }'
}

@test "the stack of a coroutine is whole at its own start" {
    build stacks stacks.c -pthread -O2
    faults_have "stage=outer;work" coroutine
}

@test "a recording from before cuts were marked does not claim to have none" {
    equals "$(report 'has("cut_stacks")' "$SOURCE/testsuite/released/0.1/views.data")" false
}
