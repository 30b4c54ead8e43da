#!/usr/bin/env bats
# The calls along each edge of the call graph.
# shellcheck disable=SC2016 # Quoted dollars are for jq and awk.
# bats file_tags=quick

load support/helpers

# edges OPTION...: prints "NAME=CALLS" for each row, sorted.
edges() {
    report '[.rows[] | "\(.key | join(">"))=\(.count)"] | sort | join(" ")' "$@"
}

# Writes a program of two files. Each has a static function called step.
write_program() {
    cat >main.c <<'END'
#include <stdlib.h>
#define APART __attribute__((noipa))
void leaf(void), other_name(void), relay(void);
void *volatile kept;
void (*volatile pointer)(void) = leaf;
static APART void step(void) { leaf(); kept = 0; }
APART void tail(void) { leaf(); }
static APART int compare(const void *a, const void *b) { return *(char *)a - *(char *)b; }
int main(void)
{
    for (volatile int i = 0; i < 3; i++) step();
    for (volatile int i = 0; i < 20; i++) tail();
    for (volatile int i = 0; i < 100; i++) pointer();
    for (volatile int i = 0; i < 4000; i++) other_name();
    for (volatile int i = 0; i < 7; i++) free(kept = malloc(1));
    relay();
    qsort((char[]){2, 1}, 2, 1, compare);
    return 0;
}
END
    cat >library.c <<'END'
__attribute__((noipa)) void leaf(void) { __asm__(""); }
void other_name(void) __attribute__((alias("leaf")));
static __attribute__((noipa)) void step(void) { leaf(); __asm__(""); }
__attribute__((noipa)) void relay(void) { for (volatile int i = 0; i < 50000; i++) step(); }
END
}

has_the_edges_of_the_program() {
    equals "$(edges --callers leaf "$@")" \
        "[pointer or outside]=100 main=4000 step (library.c)=50000 step (main.c)=3 tail=20"
    equals "$(calls_of leaf "$@")" 54123
    equals "$(edges --callees main "$@")" \
        "[pointer]=100 free=7 leaf=4000 malloc=7 qsort=1 relay=1 step (main.c)=3 tail=20"
    equals "$(edges --callers compare "$@")" "[pointer or outside]=1"
}

@test "direct calls, tail calls and calls into libraries are exact, and callers add up" {
    local flags
    write_program
    for flags in -O0 -O2 "-O2 -fno-plt -fPIC" "-O2 -flto" "-O2 $LEAN"; do
        # shellcheck disable=SC2086 # Several flags.
        build program main.c library.c $flags
        record --no-samples -- ./program
        has_the_edges_of_the_program
    done
    "$TAGPROF" db load tagprof.data
    has_the_edges_of_the_program db:1
}

@test "calls reach into an instrumented shared library, and within it" {
    write_program
    build libleaf.so library.c -O2 -shared -fPIC
    build program main.c -O2 "$PWD/libleaf.so"
    record --no-samples -- ./program
    equals "$(edges --callers leaf)" \
        "[pointer or outside]=100 main=4000 step (libleaf.so)=50000 step (program)=3 tail=20"
}

@test "an edge that has inlined calls has no count, and the calls that those make have one" {
    echo 'volatile int sink;
__attribute__((noipa)) void leaf(void) { sink++; }
static inline __attribute__((always_inline)) void helper(void) { leaf(); sink++; }
int main(void) { for (volatile int i = 0; i < 9; i++) helper(); return 0; }' >inlined.c
    build inlined inlined.c -O2
    record --no-samples -- ./inlined
    equals "$(edges --callers leaf); $(edges --callers helper)" "helper=9; main=null"
}

@test "a program of release 0.1 makes the edges unknown, with a notice" {
    write_program
    build program main.c library.c -O2
    record --no-samples -- ./program
    local inputs old=$SOURCE/testsuite/released/0.1/nesting.data
    "$TAGPROF" db load tagprof.data "$old"
    "$TAGPROF" db load "$old"
    for inputs in "tagprof.data $old" "$old tagprof.data" db:1 "tagprof.data db:2"; do
        # shellcheck disable=SC2086 # Several inputs.
        equals "$(report '[.rows[].count | values] | length' --callees main $inputs)" 0
        # shellcheck disable=SC2086
        contains "$(report '.notices[]' --callees main $inputs)" "build it again"
    done
}

@test "shares with callees are of the selected functions' whole cost, the costliest first" {
    echo '#include "faults.h"
__attribute__((noipa)) void wrapper(int count) { faults(count); __asm__(""); }
__attribute__((noipa)) void few(void) { wrapper(10); __asm__(""); }
__attribute__((noipa)) void many(void) { for (volatile int i = 0; i < 3; i++) wrapper(10); }
int main(void) { faults(1); few(); many(); return 0; }' >shares.c
    build shares shares.c -O2 -I"$INPUTS"
    record_faults -g -- ./shares
    [[ $("$TAGPROF" report --callers wrapper | tr -s ' ') == *" 75.0% 0 3 many"*" 25.0% 0 1 few"* ]]
    equals "$(report '[.rows[:2][].key.function] | join(" ")' --callees main)" "many few"
}

# Prints "CALLER CALLEE CALLS" for the calls in a callgrind file that the functions of PROGRAM made to each other.
callgrind_edges() {
    nm "$1" | awk '
        function named(text, id) {
            id = text; sub(/ .*/, "", id)
            if (sub(/^[^ ]* /, "", text)) names[id] = text
            text = names[id]; sub(/['"'"'.].*/, "", text)
            return text
        }
        NR == FNR { if ($2 ~ /^[tT]$/ && $3 ~ /^(func_|main$|safe_|transparent_)/) { sub(/\..*/, "", $3); own[$3] } next }
        /^fn=/ { caller = named(substr($0, 4)) }
        /^cfn=/ { callee = named(substr($0, 5)) }
        /^calls=/ && caller in own && callee in own { calls[caller " " callee] += substr($1, 7) }
        END { for (edge in calls) print edge, calls[edge] }' - "$2" | sort
}

# bats test_tags=slow
@test "every direct edge of random programs has callgrind's calls" {
    needs csmith valgrind
    local seed level
    for seed in 2 3 5; do
        csmith --seed $seed >random.c
        for level in -O0 -O2; do
            build random random.c -w -I/usr/include/csmith $level -fno-inline -fno-partial-inlining -fno-ipa-icf
            valgrind -q --tool=callgrind --callgrind-out-file=callgrind.out ./random
            record --no-samples -- ./random
            callgrind_edges random callgrind.out >expected
            [[ -s expected ]]
            report '.rows[] | select(all(.key[]; test("^(func_|main$|safe_|transparent_)")))
                | "\(.key.caller) \(.key.function) \(.count)"' --by caller,function | sort | diff expected -
        done
    done
}
