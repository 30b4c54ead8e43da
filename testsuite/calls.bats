#!/usr/bin/env bats
# The calls along each edge of the call graph.
# shellcheck disable=SC2016 # Quoted dollars are for jq and awk.
# bats file_tags=quick
# shellcheck disable=SC2153 # The helpers set SOURCE and INPUTS.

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
    [[ $("$TAGPROF" report --callers wrapper | tr -s ' ') == *" 75.0% 0 3 ~"*" many"*" 25.0% 0 1 ~"*" few"* ]]
    equals "$(report '[.rows[:2][].key.function] | join(" ")' --callees main)" "many few"
}

# Writes a program in which `shared` has two callers, and `ping` and `pong` call each other.
write_graph() {
    echo '#define APART __attribute__((noipa))
volatile int sink;
APART void own(void) { for (int i = 0; i < 100; i++) sink++; }
APART void shared(void) { for (int i = 0; i < 1000; i++) sink++; }
APART void once(void) { own(); own(); sink++; }
APART void left(void) { shared(); sink++; }
APART void right(void) { shared(); shared(); shared(); sink++; }
APART void both(void) { left(); right(); sink++; }
void ping(int n);
APART void pong(int n) { sink++; if (n) ping(n - 1); sink++; }
APART void ping(int n) { for (int i = 0; i < 50; i++) sink++; pong(n); sink++; }
int main(void) { once(); both(); ping(99); return 0; }' >graph.c
    build graph graph.c -O1
    record --no-samples -- ./graph
}

# total_of FUNCTION [OPTION]...: prints its instructions with callees, after ~ if they are estimated.
total_of() {
    report '.rows[] | select(any(.key[]; . == "'"$1"'"))
        | "\(if .quality["total.instructions"] == "estimated" then "~" else "" end)\(.total.instructions)"' "${@:2}"
}

@test "instructions with callees are callgrind's, and are marked where they are estimates" {
    needs valgrind objdump
    write_graph
    local function
    declare -A theirs
    for function in main own shared once both ping left right pong; do
        theirs[$function]=$("$SOURCE/testsuite/support/callgrind-under" tagprof.data $function ./graph)
    done
    for function in main own shared once both ping; do
        equals "$function $(total_of $function --by symbol)" "$function ${theirs[$function]}"
    done
    # All calls of shared cost the same.
    equals "$(total_of left --by symbol) $(total_of right --by symbol)" "~${theirs[left]} ~${theirs[right]}"
    equals "$(total_of once --callees main) $(total_of both --callees main)" "${theirs[once]} ${theirs[both]}"
    equals "$(total_of right --callers shared)" "~$((theirs[shared] * 3 / 4))"

    local pong
    pong=$(total_of pong --by symbol)
    [[ $pong == "~"* ]]
    ((100 * ${pong#"~"} > 98 * theirs[pong] && ${pong#"~"} <= theirs[ping]))
}

# tree [OPTION]...: prints "CALLS:NAME" for each line, with a dot for each step of its indent.
tree() {
    "$TAGPROF" report "$@" | awk '/function, and its/ { at = index($0, "function, and"); next }
        at && /%/ { name = substr($0, at); gsub(/ /, ".", name); print $(NF - 1) ":" name }' | xargs
}

@test "the tree goes down from main, or up from the hottest function" {
    write_graph
    equals "$(tree --tree)" "-:main 1:.ping 100:..pong 1:.both 1:..right 3:...shared 1:..left 1:...shared 1:.once 2:..own"
    contains "$(tree --tree=up)" "-:shared 3:.right 1:..both 1:...main 1:.left 1:..both 1:...main"
}

@test "callgrind_annotate finds the calls and the inclusive costs in the export" {
    needs callgrind_annotate
    write_graph
    "$TAGPROF" report --format callgrind -o export
    local function shown
    shown=$(callgrind_annotate --inclusive=yes --auto=no --threshold=100 export | tr -d ,)
    for function in main once both ping shared; do
        equals "$(awk -v name=":$function " 'index($0, name) { print $1 }' <<<"$shown")" "$(total_of $function --by symbol)"
    done
    contains "$(callgrind_annotate --tree=caller --auto=no --threshold=100 export)" ":right (3x)"
}

# callgrind_edges PROGRAM FILE: prints "CALLER CALLEE CALLS" for the calls between the program's functions.
callgrind_edges() {
    nm "$1" | awk '
        function named(text, id) {
            id = text; sub(/ .*/, "", id)
            if (sub(/^[^ ]* /, "", text)) names[id] = text
            text = names[id]; sub(/['"'"'.].*/, "", text)
            return text
        }
        NR == FNR { if ($2 ~ /^[tT]$/ && $3 ~ /^(func_|main$|safe_|transparent_|duk_)/) { sub(/\..*/, "", $3); own[$3] } next }
        /^fn=/ { caller = named(substr($0, 4)) }
        /^cfn=/ { callee = named(substr($0, 5)) }
        /^calls=/ && caller in own && callee in own { calls[caller " " callee] += substr($1, 7) }
        END { for (edge in calls) print edge, calls[edge] }' - "$2" | sort
}

# has_callgrinds_edges PROGRAM [ARGUMENT]...: callgrind knows too where calls through pointers went, so
# those that it has more must be the ones that tagprof gives to pointers.
has_callgrinds_edges() {
    valgrind -q --tool=callgrind --callgrind-out-file=callgrind.out "$@" >/dev/null
    record --no-samples -- "$@" >/dev/null
    callgrind_edges "$1" callgrind.out >expected
    [[ -s expected ]]
    report '.rows[] | select(.key.function | test("^(func_|safe_|transparent_|duk_)"))
        | select(.key.caller | test("^(func_|main$|safe_|transparent_|duk_|\\[pointer)"))
        | "\(.key.caller | sub(" .*"; "")) \(.key.function) \(.count)"' --by caller,function |
        awk 'NR == FNR { theirs[$1, $2] = $3; left[$2] += $3; next }
            { left[$2] -= $3 }
            $1 != "[pointer" && theirs[$1, $2] != $3 { print "callgrind has " theirs[$1, $2] ": " $0; failed = 1 }
            END { for (callee in left) if (left[callee]) { print callee " lacks " left[callee]; failed = 1 }
                  exit failed }' expected -
}

UNCHANGED_CALLS=(-fno-inline -fno-partial-inlining -fno-ipa-icf)

# bats test_tags=slow
@test "every direct edge of random programs has callgrind's calls" {
    needs csmith valgrind
    local seed level
    for seed in 2 3 5; do
        csmith --seed $seed >random.c
        for level in -O0 -O2; do
            build random random.c -w -I/usr/include/csmith $level "${UNCHANGED_CALLS[@]}"
            has_callgrinds_edges ./random
        done
    done
}

# bats test_tags=slow
@test "every direct edge of duktape has callgrind's calls" {
    needs valgrind
    # shellcheck source=testsuite/programs/programs.sh
    source "$SOURCE/testsuite/programs/programs.sh"
    needs_file "$DUKTAPE_DIR/duktape.c" duktape-dev
    program_build duktape program "$CC" "$CXX" -O1 "${UNCHANGED_CALLS[@]}" -fplugin="$PLUGIN" -Dalways_inline=noinline -w
    has_callgrinds_edges ./program 1
}
