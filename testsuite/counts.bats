#!/usr/bin/env bats
# Counts of loops, lines and calls, and what becomes of them as threads and processes come and go.
# shellcheck disable=SC2016 # Quoted dollars are for jq, awk or another shell.
# bats file_tags=quick

load support/helpers

setup_file() {
    build "$BATS_FILE_TMPDIR/processes" processes.c -O2
}

# counts_case CASE CALLS EXACTNESS [STATUS]: records a case of processes.c.
counts_case() {
    run "-${4:-0}" record -- "${PROGRAM:-$BATS_FILE_TMPDIR/processes}" "$1"
    equals "$(calls_of step) $(report .counts)" "$2 $3"
}

@test "loops of every shape match callgrind" {
    local flags
    for flags in -O0 -O1 -O2 -O3 -Os "-O2 -funroll-loops" "-O2 -mno-red-zone -masm=intel" \
        "-O2 $LEAN -masm=intel" "-O0 $LEAN -g" "-O2 $LEAN -fno-omit-frame-pointer -no-pie -fno-pie" \
        "-O2 -fPIC -fno-plt -mcmodel=large"; do
        # shellcheck disable=SC2086 # Several flags.
        build loops loops.c $flags
        matches_callgrind ./loops
    done
}

@test "counted loops have their sites outside them" {
    build loops loops.c -O2
    local function
    for function in upward downward two_exits nested strided wraps; do
        contains "$("$TAGPROF" inspect loops "$function")" "on leaving a counted loop"
    done
}

# bats test_tags=slow
@test "a 32-bit loop that comes full circle ran 2^32 times" {
    build loops loops.c -O2
    record -- ./loops once
    equals "$(report '[.rows[].count] | max' --by block --where symbol=full_circle)" 4294967296
}

@test "a kill in a counted loop loses that stay in it, and invents nothing" {
    build loops loops.c -O2
    run -137 record -- timeout --foreground -s KILL 0.4 ./loops forever
    equals "$(report .counts)" approximate
    equals "$(report '[.rows[].count | values] | min >= 0 and max <= 1' --by block)" true
}

@test "at -O0 the counts of lines and calls are gcov's" {
    local gcov=${CC%gcc*}gcov${CC##*gcc}
    needs "$gcov"
    cp "$INPUTS/branches.c" .
    build_plain covered branches.c --coverage
    ./covered
    $gcov --json-format --stdout covered-branches.gcda >gcov.json
    build counted branches.c
    record -- ./counted
    "$TAGPROF" report --by line --format json >lines.json
    # gcov puts a function's entry on the line of its name, and the code has it at the brace.
    equals "$(jq -r --slurpfile ours lines.json '
        ($ours[0].rows | map(select(.key.line) | {(.key.line): .count}) | add) as $counts
        | [.files[0].functions[].start_line] as $headers
        | [.files[0].lines[] | select([.line_number] | inside($headers) | not)
           | $counts["branches.c:\(.line_number)"] == .count] | length == 15 and all
        ' gcov.json)" true
    equals "$(calls_of collatz) $(calls_of never_called)" "1000 0"
}

@test "a function's calls are unknown once it is inlined" {
    build counted branches.c -O2
    record -- ./counted
    equals "$(report '.rows[0] | "\(.count) \(.self.instructions > 0)"' \
        --by function --where function=collatz)" "null true"
    equals "$(report '.rows[0].count' --by function --where function=main)" 1
}

@test "inspect gives each block as counters that are each used once" {
    build counted branches.c -O2
    record -- ./counted
    # Evaluates the two bit vectors with the counters' values, and compares that with the count.
    "$TAGPROF" inspect tagprof.data main | awk '
        / (tree|counter c[0-9]+) / {
            for (at = 1; $at != "tree" && $at != "counter"; at++) continue
            if ($at == "counter" && ++at) value[++counters] = $(at + 1)
            count[++edges] = $(at + 1); added[edges] = $(at + 2); subtracted[edges] = $(at + 3)
        }
        END {
            for (e = 1; e <= edges; e++) {
                for (sum = i = 0; i++ < length(added[e]);) {
                    plus = substr(added[e], i, 1); minus = substr(subtracted[e], i, 1)
                    wrong += plus * minus
                    sum += (plus - minus) * value[i]
                }
                wrong += sum != count[e]
            }
            exit wrong || edges < 10
        }'
}

@test "two threads in one loop lose no counts" {
    counts_case two_threads 100000000 exact
    equals "$(report '[.rows[].count] | join(" ")' --by thread,symbol --where symbol=step)" \
        "50000000 50000000"
}

@test "10,000 short C11 threads lose no counts" {
    counts_case many_threads 30000 exact
}

@test "fork, vfork, exec and posix_spawn: children count, and earlier work counts once" {
    counts_case children 40000121 exact
    equals "$(report '.rows | length' --by process --where symbol=step)" 5
}

@test "exit deep in the stack, longjmp and swapcontext stay exact" {
    counts_case deep_exit 11 exact 3
    counts_case long_jump 12 exact
    counts_case coroutines 9 exact
}

@test "threads that wait or run while their process ends are exact" {
    counts_case waiting_thread 5 exact
    counts_case spinning_thread 5 exact
}

@test "so are threads that have yet to run" {
    for _ in {1..10}; do
        counts_case newborn_threads 2 exact
    done
}

@test "a kill, a raw fork and leaving a signal handler are marked approximate" {
    counts_case killed 4 approximate 137
    counts_case raw_fork 1 approximate
    counts_case jump_from_handler 2 approximate
    counts_case thread_exit_in_handler 1 approximate
    counts_case cancelled 1 approximate
}

@test "a daemon that closes its descriptors and drops its privileges is counted" {
    counts_case daemon_like 100000000 exact
}

@test "a program with a clean environment is counted, and one that hides the session is not called exact" {
    cp "$BATS_FILE_TMPDIR/processes" .
    record -- sh -c './processes seven; env -i ./processes seven'
    equals "$(calls_of step) $(report .counts)" "14 exact"
    needs_perf
    record -- sh -c './processes seven; prlimit --locks=10 env -i ./processes seven'
    equals "$(calls_of step) $(report .counts)" "7 approximate"
    contains "$(report '.notices[]')" "was loaded but not counted"
}

@test "static programs are counted, stripped too" {
    local flag PROGRAM=./static
    for flag in -static -static-pie; do
        # Some toolchains cannot make a static PIE that runs.
        build_plain plain processes.c "$flag" && ./plain seven || [[ $flag == -static ]] || continue
        build static processes.c -O2 "$flag" -s
        counts_case two_threads 100000000 exact
        counts_case children 40000121 exact
    done
}

@test "programs built with AddressSanitizer are counted" {
    local flag PROGRAM=./sanitized
    for flag in -shared-libgcc -static-libasan; do
        build sanitized processes.c -O2 -fsanitize=address "$flag"
        counts_case two_threads 100000000 exact
        counts_case deep_exit 11 exact 3
    done
}

@test "libraries loaded in turn are counted under their own names, in older threads too" {
    build_plain host host.c -O2
    build first.so library.c -O2 -shared -fPIC -DNAME=first
    build second.so library.c -O2 -shared -fPIC -DNAME=second
    record -- ./host ./first.so ./second.so ./first.so
    equals "$(calls_of first) $(calls_of second) $(report .counts)" "20000000 10000000 exact"
}

@test "a program that sets the gs base itself runs unharmed, and is told why it has no counts" {
    cat >base.c <<'END'
#include <asm/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
static char mine[64];
int main(void) { syscall(SYS_arch_prctl, ARCH_SET_GS, mine); return getpid() < 0; }
END
    build base base.c -O2
    run -0 record -- ./base
    contains "$output" "uses the gs base itself"
    equals "$(report .counts)" none
}

@test "inline assembly with a loop of its own is not called exact" {
    echo 'int main(void) { asm volatile("mov $9, %%ecx; 1: dec %%ecx; jnz 1b" ::: "ecx"); }' >asm.c
    build asm asm.c -O2
    record -- ./asm
    equals "$(report .counts)" approximate
}

@test "a tail call through the GOT that the linker makes direct matches callgrind" {
    echo 'int far(int); int near(int n) { return far(n + 1); }' >near.c
    echo 'int near(int); int far(int n) { return n - 2; } int main(int n) { return near(n); }' >far.c
    build near.o near.c -c -O2 -fPIC -fno-plt
    build direct far.c near.o -O2
    matches_callgrind ./direct
}
