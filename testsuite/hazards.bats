#!/usr/bin/env bats
# What programs do that breaks profilers. Each behaves as its plain build does.
# shellcheck disable=SC2016 # Quoted dollars are for jq, awk or another shell.

load support/helpers

setup_file() {
    build "$BATS_FILE_TMPDIR/hazards" hazards.c -O2 -fopenmp
    build_plain "$BATS_FILE_TMPDIR/plain" hazards.c -O2 -fopenmp
}

# survives CASE CALLS EXACTNESS [RECORDER]...
survives() {
    local recorder=("${@:4}") expected
    (($# > 3)) || recorder=(record)
    ulimit -c 0
    run --separate-stderr "$BATS_FILE_TMPDIR/plain" "$1"
    expected="$status $output"
    run --separate-stderr "${recorder[@]}" -- "$BATS_FILE_TMPDIR/hazards" "$1"
    equals "$status $output" "$expected"
    equals "$(calls_of step) $(report .counts)" "$2 $3"
    equals "$(report '[.rows[].count | values] | min >= 0 and max < 1e10' --by block)" true
}

# bats test_tags=quick
@test "_exit and system are exact; a fatal signal keeps the recording, marked approximate" {
    survives leaves_at_once 3 exact
    survives by_system 4 exact
    survives aborts 3 approximate
    survives crashes 3 approximate
    survives terminated 3 approximate
    survives interrupted 3 approximate
}

@test "all of that holds with --waits and --heap" {
    local both=(record --waits --heap)
    survives leaves_at_once 3 exact "${both[@]}"
    survives by_system 4 exact "${both[@]}"
    survives crashes 3 approximate "${both[@]}"
    survives alternate_stack 1000 exact "${both[@]}"
    survives in_parallel 4000000 exact "${both[@]}"
    survives around_main 1115 exact "${both[@]}"
    survives passing_threads 0 exact "${both[@]}"
    build exceptions exceptions.cc -std=gnu++20 -O2 -pthread
    "${both[@]}" -F 10000 -- ./exceptions
    equals "$(calls_of step) $(report .counts)" "20008 exact"
}

@test "signal handlers on an alternate stack, and OpenMP, are exact" {
    survives alternate_stack 1000 exact
    survives in_parallel 4000000 exact
}

# bats test_tags=quick
@test "exceptions, cancellation and C++20 coroutines are exact, while samples land in them" {
    local level
    for level in -O0 -O2; do
        build exceptions exceptions.cc -std=gnu++20 $level -pthread
        record -F 10000 -- ./exceptions
        equals "$(calls_of step) $(report .counts)" "20008 exact"
    done
}

@test "constructors, destructors and atexit handlers are counted, and IFUNC resolvers run" {
    survives around_main 1115 exact
    build static hazards.c -O2 -w -static -Wl,--unresolved-symbols=ignore-all 2>/dev/null
    record -- ./static around_main
    equals "$(calls_of step) $(report .counts)" "1115 exact"
}

@test "memory follows the live threads, even if the recorder is held up" {
    survives passing_threads 0 exact
    equals "$(record -- "$BATS_FILE_TMPDIR/hazards" late_recorder) $(report .counts)" "bounded exact"
    equals "$(record --heap -- "$BATS_FILE_TMPDIR/hazards" late_recorder) $(report .counts)" "bounded exact"
}

@test "samples in malloc, dlopen and backtrace, and beside waits and SIGPROF, disturb nothing" {
    survives in_the_library 2 exact record -g -F 10000
    survives waits 50 exact record -F 10000
    build_plain deny deny.c
    ./deny perf true || skip "seccomp filters are not available"
    survives in_the_library 2 exact ./deny perf "$TAGPROF" record -g
    survives waits 50 exact ./deny perf "$TAGPROF" record
}

@test "code without the plugin may take the gs base: counting ends there, with a notice" {
    needs_machine x86_64
    local call
    for call in 'syscall(SYS_arch_prctl, ARCH_SET_GS, mine)' 'arch_prctl(ARCH_SET_GS, mine)'; do
        cat >taker.c <<END
#include <asm/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int arch_prctl(int, void *);
static char mine[64];
void take(void) { $call; }
END
        echo 'void take(void); void f(void) {} int main(void) { f(); take(); f(); }' >main.c
        build_plain taker.o taker.c -c
        build base main.c taker.o
        run -0 record -- ./base
        contains "$output" "uses the gs base itself"
        equals "$(calls_of f) $(report .counts)" "1 approximate"
    done
}

@test "the tag register may be named in inline assembly, or be a global register variable" {
    cat >register.c <<END
#include "faults.h"
#ifdef GLOBAL
register long mine __asm__("$TAG_REGISTER");
#else
long mine;
#endif
int main(void)
{
    mine = 42;
#pragma tagprof tag(t, "A")
    faults(3);
#ifndef GLOBAL
    __asm__ volatile("" ::: "$TAG_REGISTER");
#endif
    return mine != 42;
}
END
    local flag
    for flag in -DCLOBBER -DGLOBAL "-ffixed-$TAG_REGISTER"; do
        build register register.c -O2 -I"$INPUTS" "$flag"
        record_faults -- ./register
        equals "$(faults_by t) $(report .counts)" "A=3 exact"
    done
}

@test "a recording holds no stack contents and no environment values" {
    needs zstd
    cat >secret.c <<'END'
#include <stdlib.h>
#include <string.h>
#include "faults.h"
int main(void)
{
    char copy[64];
    strcpy(copy, getenv("PASSWORD"));
    __asm__ volatile("" : : "r"(copy) : "memory");
    faults(20);
}
END
    build secret secret.c -O2 -I"$INPUTS"
    PASSWORD=xyzzy-plugh record_faults -g -- ./secret
    tail -c +25 tagprof.data | zstd -dc >records
    grep -q touch_page records
    run -1 grep -c xyzzy records
}

@test "the shared memory is its owner's alone, and a set-uid program ignores TAGPROF_*" {
    equals "$(record -- sh -c 'stat -L -c %a "${TAGPROF_SESSION#*:}"')" 600
    ((EUID == 0)) || skip "needs root"
    build program processes.c -O2 -L"$(dirname "$TAGPROF")" -ltagprof
    enter_public_folder program "$TAGPROF"
    chmod u+s program
    [[ $(findmnt -no OPTIONS -T .) != *nosuid* ]] || skip "set-uid programs do not work here"
    PATH=$PWD:$PATH TAGPROF_OUTPUT=self.data unprivileged ./program seven
    [[ ! -e self.data ]]
    unprivileged ./tagprof record -- ./program seven
    equals "$(report .counts)" none
}
