#!/usr/bin/env bats
# counters=source. The counts of lines and branches come from gcov at -O0, and the rest from arithmetic.
# shellcheck disable=SC2016,SC2086,SC2153 # Dollars for jq; several flags in one word; SOURCE is set.
# bats file_tags=quick

load support/helpers
# shellcheck source=testsuite/programs/programs.sh
source "$SOURCE/testsuite/programs/programs.sh"

# matches_gcov_with SOURCE FLAGS...
matches_gcov_with() {
    local flags
    build_plain covered "$1" -O0 --coverage -w
    ./covered >expected
    for flags in "${@:2}"; do
        build program "$1" "$IN_SOURCE" $flags
        record --no-samples -- ./program | cmp expected
        equals "$flags $(report .counts)" "$flags exact"
        matches_gcov tagprof.data ./*.gcda
    done
}

entries() {
    report '[.rows[] | select(.count) | "\(.key | map(. // "-") | join("/"))=\(.count)"] | sort | join(" ")' "$@"
}

# With -O, a condition that a const variable decides has no branch: see doc/source-counts.md.
random_program() {
    csmith --seed "$1" | sed -E 's/\bconst ((u?int[0-9]+_t )?[gl]_)/\1/'
}

vectorised() {
    awk -F: '/loop vectorized/ { print $2 }' "$1" | sort -u
}

@test "C's lines and branches are gcov's at every level" {
    matches_gcov_with coverage.c -O0 -O1 -Og "-O2 -g" -O3 -Os "-O2 -flto" "-O2 $LEAN $VALUES" "-O2 -save-temps"
}

@test "so are those of C++, with its exceptions" {
    matches_gcov_with coverage.cc -O0 "-O2 -g" -O3 "-O2 -flto"
}

@test "a fault that becomes an exception is counted at its handler" {
    local flags
    for flags in -O0 -O2 "-O3 $VALUES"; do
        build program trapping.cc "$IN_SOURCE" -fnon-call-exceptions -fchecking $flags
        equals "$(record --no-samples -- ./program) $(report .counts)" "20 10 exact"
        equals "$(report '[.rows[] | select(.key.line // "" | test("trapping.cc:(8|27)$")) | .count] | sort' --by line | xargs)" "[ 10, 30 ]"
    done
}

# gcov counts an always_inline function as part of its caller's lines.
# bats test_tags=slow
@test "so are those of the benchmark's C programs" {
    needs_file "$DUKTAPE_DIR/duktape.c" duktape-dev
    needs_file /usr/include/stb/stb_image.h libstb-dev
    local name flags=(-Dalways_inline=unused -DSTBI_NO_SIMD)
    for name in duktape stb-image kernels threads; do
        program_build $name $name "$CC" "$CXX" -O0 --coverage -fprofile-update=atomic "${flags[@]}"
        program_build $name program "$CC" "$CXX" "$(program_level $name)" -fplugin="$PLUGIN" "$IN_SOURCE" "${flags[@]}"
        equals "$(record --no-samples -- ./program 1)" "$(./$name 1)"
        matches_gcov tagprof.data $name.objects/*.gcda
    done
}

# bats test_tags=slow
@test "so are those of random programs" {
    needs csmith
    local seed
    for ((seed = 1; seed <= ${CSMITH_SEEDS:-6}; seed++)); do
        rm -f ./*.gcda
        random_program $seed >random.c
        build_plain plain random.c -w -I/usr/include/csmith -O1
        timeout 1 ./plain >/dev/null || continue
        CPATH=/usr/include/csmith matches_gcov_with random.c "-O$((2 + seed % 2)) -w"
    done
}

# bats test_tags=slow
@test "a random program's lines have the same counts under each tag, however it is optimised" {
    needs csmith
    local seed level
    for ((seed = 2; seed <= ${CSMITH_SEEDS:-4}; seed++)); do
        random_program $seed | awk -v seed=$seed -v levels=3 -f "$SOURCE/testsuite/support/add-pragmas.awk" >random.c
        build_plain plain random.c -w -I/usr/include/csmith -O1
        timeout 1 ./plain >/dev/null || continue
        for level in O0 O3; do
            build random random.c -w -I/usr/include/csmith -$level "$IN_SOURCE"
            record --no-samples -- ./random >/dev/null
            equals "$(report .counts)" exact
            report '.rows[] | select(.count > 0) | [(.key | to_entries[] | select(.value) | "\(.key)=\(.value)"), .count]
                | sort | join(" ")' --by "$(report '.levels + ["line"] | join(",")')" | sort >$level
        done
        diff O0 O3
    done
    [[ -s O0 ]]
}

@test "the machine code is still counted, to the instruction" {
    build vectors vectors.c -O3 "$IN_SOURCE"
    matches_callgrind ./vectors
}

@test "loops stay vectorised, and the dump lists the one that cannot" {
    needs_machine x86_64
    matches_gcov_with vectors.c -O2 -O3
    build_plain plain vectors.c -O3 -fopt-info-vec-optimized=before
    build program vectors.c -O3 "$IN_SOURCE" -fopt-info-vec-optimized=after -fplugin-arg-tagprof-dump
    local line=$(($(grep -n 'KEPT int largest' "$INPUTS/vectors.c" | cut -d: -f1) + 3))
    (($(vectorised before | wc -l) >= 11))
    equals "$(comm -23 <(vectorised before) <(vectorised after))" $line
    contains "$(cat ./*.tagprof_loops)" "vectors.c:$line: loop not vectorised; its branches are summed inside it"
}

@test "tags have their entries, and inlined functions their calls" {
    local flags
    for flags in -O0 -O2 "-O3 -flto" "-O2 -fplugin-arg-tagprof-timers=none"; do
        build operators operators.c -pthread "$IN_SOURCE" $flags
        record -- ./operators 3000
        equals "$(entries --by operator)" "Filter=6000 Join=2000 Scan=2 Sort=400"
        equals "$(entries --by function)" "hash=2000 main=1 run=2 sort=400"
        equals "$(entries --by query) $(report .counts)" "Q1=2 exact"
    done
    equals "$(entries --by phase,operator --where phase=first)" "first/Filter=3000 first/Join=1000 first/Scan=1 first/Sort=200"
    equals "$(entries --by thread,operator --where operator=Join | sed 's/[0-9]*\///g')" "Join=1000 Join=1000"
}

@test "entries are under the tags of a caller that they are inlined into" {
    build operators operators.c -pthread "$IN_SOURCE" -O2
    record -- ./operators 3000
    equals "$(entries --by query,operator)" "-/Sort=0 Q1/Filter=6000 Q1/Join=2000 Q1/Scan=2 Q1/Sort=400"
}

# A recursion into the same tag is one entry to --latency.
@test "entries agree with --latency" {
    build entries entries.c -O2 "$IN_SOURCE" -fplugin-arg-tagprof-timers=all
    record --no-samples --latency r -o timed.data -- ./entries
    record --no-samples -- ./entries
    local counted tag
    counted=$(report '.rows[] | select(.count > 0 and .key.r != "recursive 2") | "\(.key.r)=\(.count)"' --by r)
    (($(wc -l <<<"$counted") >= 10))
    while read -r tag; do
        contains " $(entries --by r timed.data) " " $tag "
    done <<<"$counted"
}

@test "the report shows rows in, and time per row" {
    build operators operators.c -pthread "$IN_SOURCE" -O2
    record -- ./operators 30000000
    run -0 "$TAGPROF" report
    [[ $output =~ entries\ +instructions\ +time/entry ]]
    [[ $output =~ 60,000,000\ .*\ Filter ]]
    contains "$("$TAGPROF" annotate hash)" "20,000,000"
}

@test "lcov gets functions and branches, and what never ran" {
    build program coverage.c -O2 "$IN_SOURCE"
    record --no-samples -- ./program
    "$TAGPROF" report --format lcov -o coverage.info
    contains "$(<coverage.info)" "FNDA:0,never_called"
    contains "$(<coverage.info)" "FNDA:200,kind_of"
    needs genhtml
    contains "$(genhtml --branch-coverage -o pages coverage.info)" "branches"
}

@test "functions that are left out have no counts, nor those inlined in them" {
    build operators operators.c -pthread "$IN_SOURCE" -O2
    record --except run -- ./operators 3000
    equals "$(entries --by function) $(entries --by operator)" "main=1 "
}

@test "tail calls stay jumps" {
    cat >cycle.c <<'END'
long odd(long), steps;
long even(long n) {
    if (n == 0)
        return 1;
    steps++;
    return odd(n - 1);
}
int main(void) { return !even(100000000); }
END
    echo 'long even(long); long odd(long n) { return n ? even(n - 1) : 0; }' >odd.c
    build cycle cycle.c odd.c -O2 "$IN_SOURCE"
    record --no-samples -- ./cycle
    equals "$(entries --by function)" "even=50000001 main=1 odd=50000000"
}

@test "a line after a last call that never returns has not run, and a cycle of such calls stays flat" {
    local flags
    printf 'void %s(long);\nvoid %s(long n)\n{\n    %s(n);\n    return;\n}\n' b a b >a.c
    printf 'void %s(long);\nvoid %s(long n)\n{\n    %s(n);\n    return;\n}\n' c b c >b.c
    cat >c.c <<'END'
#include <stdlib.h>
void a(long);
void c(long n) { if (n < 0) exit(0); if (n) a(n - 1); }
int main(int count, char **arguments) { a(0); a(atol(arguments[count - 1])); }
END
    for flags in -O2 "-O2 -fPIC -fcf-protection=full" -Os; do
        # shellcheck disable=SC2086 # Several flags.
        build program a.c b.c c.c "$IN_SOURCE" $flags
        record --no-samples -- ./program -1
        equals "$("$TAGPROF" report --format lcov | sed -n '/^SF.*[ab].c$/,/^end/p' | grep '^DA:[45],' | xargs) $(report .counts)" \
            "DA:4,2 DA:5,1 DA:4,2 DA:5,1 exact"
        record --no-samples -- ./program 10000000
        equals "$("$TAGPROF" report --format lcov --where file=a.c | grep '^DA:5,')" DA:5,10000002
    done
}

@test "__builtin_constant_p and const variables work as they do with -O" {
    cat >known.c <<'END'
extern int missing(void);
static inline int sized(int n) { return n > 0 && __builtin_constant_p(n) && n < 9 ? n : missing(); }
int main(int count, char **arguments) {
    const int one = 1;
    if (count > 0 && arguments)
        switch (count) {
        case one: return sized(3) - 3;
        }
    return 1;
}
END
    build known known.c -O2 "$IN_SOURCE"
    ./known
    cp known.c known.cc
    build known known.cc -O2 "$IN_SOURCE"
    ./known
}

@test "a thread that is running at the end makes the counts approximate" {
    cat >spin.c <<'END'
#include <pthread.h>
volatile long rounds;
void *spin(void *unused) { for (;;) rounds++; return unused; }
int main(void) {
    pthread_t other;
    pthread_create(&other, 0, spin, 0);
    while (rounds < 1000) {}
}
END
    build spin spin.c -O2 -pthread "$IN_SOURCE"
    record --no-samples -- ./spin
    equals "$(report .counts)" approximate
}

@test "units with source and machine counters mix" {
    echo 'static inline int twice(int n) { return 2 * n; } int other(int n) { return twice(n); }' >other.c
    echo 'int other(int); int main(void) { return other(1) + other(2) - 6; }' >main.c
    build other.o other.c -c -O2 "$IN_SOURCE"
    build mixed main.c other.o -O2
    record --no-samples -- ./mixed
    equals "$(entries --by function)" "main=1 other=2 twice=2"
}

@test "a function with options of its own leaves the next one's alone" {
    cat >levels.cc <<'END'
extern int missing();
__attribute__((optimize("O0"))) int slow(int n) { return n > 0 && n < 9; }
static inline int known(int n) { return __builtin_constant_p(n) ? n : missing(); }
int main() { return known(1) - slow(3); }
END
    build levels levels.cc -O2 "$IN_SOURCE"
    ./levels
}

@test "inspect names the sites that add a sum" {
    build vectors vectors.c -O3 "$IN_SOURCE"
    contains "$("$TAGPROF" inspect vectors filter)" "+= a register, for counters of the source"
}

@test "released programs and recordings keep their counts of the source, and their values" {
    local program recording
    needs_machine x86_64
    for program in "$SOURCE"/testsuite/released/*/values.elf; do
        install "$program" values
        record --no-samples -- ./values
        for recording in tagprof.data "${program%.elf}.data"; do
            equals "$(entries --by function --where function=weigh "$recording")" weigh=200000
            equals "$(report '.values[] | select(.kind == "target") | .values[0].count' "$recording")" 150000
        done
    done
}

@test "a function's way out is counted with the rest of it, though GCC would inline only the rest" {
    cat >checked.c <<'END'
#include <setjmp.h>
#include <stdio.h>
static jmp_buf back;
static inline void check(int n)
{
    if (n % 10 == 0) {
        printf("%d is refused\n", n);
        printf("and so is %d\n", n + 10);
        printf("and so is %d\n", n + 20);
        longjmp(back, 1);
    }
}
__attribute__((noipa)) static void serve(int n)
{
#pragma tagprof tag(stage, "first")
    check(n);
#pragma tagprof tag(stage, "second")
    check(n + 5);
}
int main(void)
{
    for (volatile int i = 0; i < 100; i++)
        if (!setjmp(back))
            serve(i);
}
END
    build_plain plain checked.c -O2
    contains "$(nm plain)" check.part
    build checked checked.c -O2 "$IN_SOURCE"
    record --no-samples -- ./checked >/dev/null
    equals "$(report .counts) $(entries --by stage,line --where line=checked.c:6 --where stage!=) $(entries --by stage,line --where line=checked.c:7 --where stage!=)" \
        "exact first/checked.c:6=100 second/checked.c:6=90 first/checked.c:7=10 second/checked.c:7=10"
}

@test "inlined functions have the tags of their callers, as they do when they are called" {
    cat >inner.c <<'END'
volatile int sink;
void leaf(int n)
{
    if (n % 4 == 0)
        sink++;
}
#pragma tagprof tag(op, "Scan")
void scan(int rows)
{
    for (int i = 0; i < rows; i++)
        leaf(i);
}
END
    cat >outer.c <<'END'
void leaf(int), scan(int);
int main(int count, char **arguments)
{
#pragma tagprof tag(query, "100% {a|b}")
    scan(40 * count);
#pragma tagprof tag(query, "Q2")
    {
        scan(8 * count);
        leaf(count - 1);
    }
    leaf(!arguments);
}
END
    cat inner.c outer.c >both.c
    local flags
    for flags in "both.c -O0" "both.c -O1" "both.c -O2 -g" "both.c -O3" "inner.c outer.c -O2 -flto"; do
        build program $flags "$IN_SOURCE"
        record --no-samples -- ./program
        equals "$flags $(report .counts) $(entries --by query,op,function --where function=leaf)" \
            "$flags exact -/-/leaf=1 100% {a|b}/Scan/leaf=40 Q2/-/leaf=1 Q2/Scan/leaf=8"
        equals "$flags $(entries --by query,line --where "line=${flags%% *}:5" | sed 's/[a-z]*\.c://g')" \
            "$flags -/5=1 100% {a|b}/5=10 Q2/5=3"
        equals "$flags $(entries --by query,op --where op=Scan --where query!=)" "$flags 100% {a|b}/Scan=1 Q2/Scan=1"
    done
}

@test "lines next to a change of tags keep their own" {
    cat >beside.c <<'END'
#include <stdarg.h>
volatile int sink;
__attribute__((noipa)) void use(int n) { sink = n; }
void whole(void)
{
#pragma tagprof tag(stage, "inner")
    use(1);
}
#pragma tagprof tag(stage, "choosing")
__attribute__((noipa)) void choose(int first, ...)
{
    va_list rest;
    va_start(rest, first);
    use(va_arg(rest, int) == 0 ? 7 : first);
    va_end(rest);
}
int main(void)
{
    whole();
    choose(3, 1, 0.5);
}
END
    local level
    for level in -O0 -O2; do
        build beside beside.c $level "$IN_SOURCE"
        record --no-samples -- ./beside
        equals "$level $(report .counts) $(entries --by stage,function --where function=whole)" "$level exact -/whole=1"
        equals "$level $(entries --by stage,line --where line=beside.c:14)" "$level choosing/beside.c:14=1"
    done
}
