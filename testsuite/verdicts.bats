#!/usr/bin/env bats
# "Exact" is true, and is the usual verdict.
# shellcheck disable=SC2016 # Quoted dollars are for jq, awk or another shell.

load support/helpers

@test "in random programs that count for themselves, exact counts are theirs" {
    local seed steps rounds handlers line levels=(-O2 -O0 "-O3 $LEAN") approximate=0
    line=$(grep -n 'The round' "$INPUTS/mixture.c" | cut -d: -f1)
    for seed in 0 1 2; do
        # shellcheck disable=SC2086 # Several flags.
        build "mixture$seed" mixture.c -g -fno-unroll-loops -fno-peel-loops ${levels[seed]}
    done
    for ((seed = 1; seed <= ${MIXTURE_SEEDS:-48}; seed++)); do
        echo "seed $seed"
        read -r steps rounds handlers <<<"$(record -- "./mixture$((seed % 3))" "$seed")"
        if [[ $(report .counts) == exact ]]; then
            equals "$(calls_of step)" "$steps"
            equals "$(report "[.rows[] | select(.key.line | endswith(\":$line\")).count] | add" --by line \
                --where symbol=rounds)" "$rounds"
        else
            approximate=$((approximate + 1))
            ! is_machine x86_64 || equals "$handlers" left
        fi
    done
    ((approximate > 0))
}

# bats test_tags=quick
@test "a handler that leaves a running loop, by a jump, a throw or a switch, is not called exact" {
    local way
    cat >leave.cc <<'END'
#include <csetjmp>
#include <csignal>
#include <ucontext.h>
#include <unistd.h>
static sigjmp_buf before;
static ucontext_t outside;
static char way;
static volatile bool is_back;
void spin();
static void leave(int)
{
    is_back = true;
    if (way == 'j') siglongjmp(before, 1);
    if (way == 's') setcontext(&outside);
    throw 0;
}
int main(int, char **arguments)
{
    way = *arguments[1];
    signal(SIGALRM, leave);
    sigsetjmp(before, 1);
    getcontext(&outside);
    try {
        if (!is_back) ualarm(100000, 0), spin();
    } catch (int) {
    }
    signal(SIGALRM, SIG_DFL);
}
END
    echo 'volatile long turns; void spin() { for (long i = 0; i < 1L << 60; i++) turns = i; }' >spin.cc
    build program leave.cc spin.cc -O2
    for way in jump switch throw; do
        record -- ./program "$way"
        equals "$(report .counts)" approximate
        contains "$(report '.notices[]')" "a signal interrupted running code"
    done
}

# bats test_tags=quick
@test "a program with a handler and an ordinary long jump is exact" {
    needs_machine x86_64
    cat >server.c <<'END'
#include <setjmp.h>
#include <signal.h>
static sigjmp_buf recovery;
static void ignore(int signal) {}
__attribute__((noipa)) void fail(void) { raise(SIGHUP); siglongjmp(recovery, 1); }
int main(void)
{
    signal(SIGHUP, ignore);
    for (volatile int i = 0; i < 3; i++)
        if (!sigsetjmp(recovery, 1)) fail();
}
END
    build program server.c -O2
    record -- ./program
    equals "$(calls_of fail) $(calls_of ignore) $(report .counts)" "3 3 exact"
}

@test "signals that keep coming while a process ends leave it exact" {
    needs_machine x86_64
    cat >ticking.c <<'END'
#include <signal.h>
#include <unistd.h>
static volatile int ticks;
static void tick(int signal) { ticks++; }
int main(void) { signal(SIGALRM, tick); ualarm(50, 50); pause(); }
END
    build program ticking.c -O2
    record -- ./program
    equals "$(report .counts)" exact
}

@test "snapshots are exact beside a thread that has a signal each time that it is stopped" {
    needs_machine x86_64
    build program pelted.c -O2
    local ticks
    ticks=$(record -- ./program)
    equals "$(report .counts) $(calls_of tick)" "exact $ticks"
}

@test "a process that ends while another thread is loading a library is exact" {
    cat >loading.c <<'END'
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
static void *load(void *unused)
{
    char path[20];
    for (int i = 0;; i++) dlopen((sprintf(path, "./%d.so", i % 100), path), RTLD_NOW);
}
int main(void) { pthread_t thread; pthread_create(&thread, 0, load, 0); usleep(10000); _exit(0); }
END
    local number options
    echo 'int twice(int n) { return 2 * n; }' >library.c
    build 0.so library.c -shared -fPIC
    for number in {1..99}; do cp 0.so "$number.so"; done
    build loading loading.c -O2 -pthread
    needs_perf
    for options in --no-samples --paused; do
        for _ in {1..10}; do
            record --no-stacks $options -- ./loading
            equals "$options $(report '[.counts, .notices[]] | join("; ")')" "$options exact"
        done
    done
}

@test "an exit whose call's number comes through another register, as in glibc 2.17 to 2.28, is seen" {
    needs_machine x86_64
    cat >leave.S <<'END'
	.globl _exit
	.type _exit, @function
_exit:
	.cfi_startproc
	movslq %edi, %rdx
	mov $231, %r9d
	mov $60, %r8d
	jmp 2f
1:	mov %rdx, %rdi
	mov %r8d, %eax
	syscall
	hlt
2:	mov %rdx, %rdi
	mov %r9d, %eax
	syscall
	cmp $-4096, %rax
	jmp 1b
	.cfi_endproc
	.size _exit, . - _exit
	.section .note.GNU-stack, "", @progbits
END
    echo 'void _exit(int); int main(void) { _exit(0); }' >main.c
    build program main.c leave.S -O2
    record -- ./program
    equals "$(calls_of main) $(report .counts)" "1 exact"
}

@test "calls from an IFUNC resolver are counted" {
    cat >resolver.c <<'END'
__attribute__((noipa)) void shared(void) { __asm__(""); }
static int zero(void) { return 0; }
static void *choose(void) { shared(); return zero; }
int chosen(void) __attribute__((ifunc("choose")));
int main(void) { shared(); return chosen(); }
END
    build program resolver.c -O2
    record -- ./program
    equals "$(calls_of shared) $(report .counts)" "2 exact"
}
