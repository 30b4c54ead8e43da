#!/usr/bin/env bats
# Pragmas and run-time tags: what they cover, and who gets the samples.
# shellcheck disable=SC2016 # Quoted dollars are for jq, awk or another shell.
# bats file_tags=quick

load support/helpers

# Compares the tag of each line of statements.c with the comment on that line.
statements_have_their_tags() {
    cp "$INPUTS/statements.c" "$1"
    build statements "$1" "${@:2}"
    record --no-samples -- ./statements
    report '.rows[] | select(.count > 0) | "\(.key.line) \(.key.t)"' --by line,t | sort >actual
    awk '/expect [a-z]* \*/ { print FILENAME ":" FNR, $(NF - 1) }' "$1" | sort >expected
    (($(wc -l <expected) > 25))
    awk 'NR == FNR { wanted[$1]; next } $1 in wanted' expected actual | diff expected -
}

refuses() {
    local language
    for language in c cc; do
        printf '%b\n' "$2" >"bad.$language"
        fails_with "bad.$language:$1" build bad.o "bad.$language" -c
        fails_with "$3" build bad.o "bad.$language" -c
    done
}

@test "tag covers the next statement, arm or function, in C, C90 and C++" {
    statements_have_their_tags statements.c
    statements_have_their_tags statements.c -std=gnu90 -g
    statements_have_their_tags statements.cc
    statements_have_their_tags statements.cc -g -save-temps
}

@test "callees get their callers' tags at every level, however the code is optimised" {
    local flags
    for flags in -O0 -O1 "-O2 -g" -O3 -Os "-O2 -flto" "-O2 -static $LEAN" "-O2 -masm=intel"; do
        # shellcheck disable=SC2086 # Several flags.
        build nesting nesting.c $flags
        record_faults -- ./nesting
        equals "$(faults_by query,operator)" \
            "-/-=128 Q1/-=1 Q1/Join=4 Q1/Scan=2 Q1/Sort=8 Q2/-=64 Q2/Left=16 Q2/Right=32"
        equals "$(report '.levels | join(" ")')" "query operator"
    done
}

@test "members, templates, lambdas, objects and exceptions get their tags" {
    local flags
    for flags in -O0 "-O2 -g" "-O3 -flto"; do
        # shellcheck disable=SC2086 # Several flags.
        build classes classes.cc $flags
        record_faults -- ./classes
        equals "$(faults_by query,operator)" "-/-=62 -/constructor=1 -/lambda=64 \
-/loop in template=80 -/member=4 -/object=16 -/template=8 failing/thrower=32"
    done
}

@test "run-time tags nest, mix with pragmas, end with their function and stay in their thread" {
    local flags
    for flags in -O0 -O2 "-O2 -flto"; do
        # shellcheck disable=SC2086 # Several flags.
        build tags run-time-tags.c $flags
        record_faults -- ./tags
        equals "$(faults_by request)" \
            "-=129 GET /1=20 GET /2=40 default=200 outer=64 static=32 unpaired=4 worker=2"
    done
    ./tags
}

@test "tagprof.h needs no flag with the plugin, and vanishes without it" {
    echo '#include <tagprof.h>' >found.c
    $CC -fplugin="$PLUGIN" -c found.c
    build_plain tags run-time-tags.c -Wall -Wextra -Werror
    ./tags
    run -1 grep tagprof <(nm tags)
}

@test "libraries share tags by name with their host and with each other" {
    build host host.c -O2
    build first.so library.c -O2 -shared -fPIC -DNAME=first
    build second.so library.c -O2 -shared -fPIC -DNAME=second
    record_faults -- ./host ./first.so ./second.so
    equals "$(faults_by query,operator)" "first/-=1 first/Shared=21 second/-=1 second/Shared=21"
}

# bats test_tags=slow
@test "99% of samples get the right tag in inlined code, a helper, malloc and qsort" {
    needs_perf
    build split known-split.c -O2
    record -e cpu-clock -F 4000 -- ./split threads >truth.json
    "$TAGPROF" report --by thread,work --format json | jq -e --slurpfile truth truth.json '
        .totals.samples as $all
        | [.rows[] | select(.key.work and $truth[0][.key.thread] == .key.work) | .self.samples]
        | add / $all | ., ($all > 1000 and . >= 0.99)'
}

# bats test_tags=slow
@test "each tag's share is within 2 points of its CPU time" {
    needs_perf
    build split known-split.c -O2
    record -e cpu-clock -F 4000 -- ./split >truth.json
    "$TAGPROF" report --by work --format json | jq -e --slurpfile truth truth.json '
        .totals.samples as $all | ($truth[0] | add) as $seconds
        | [.rows[] | .self.samples / $all - ($truth[0][.key.work // ""] // 0) / $seconds | fabs]
        | ., (length >= 5 and max <= 0.02)'
}

# bats test_tags=slow
@test "4 levels and 10,000 tags are fully attributed, across separately compiled files" {
    local part
    for part in 0 1 2 3; do
        awk -v part="$part" 'BEGIN {
            print "#include \"faults.h\""
            for (i = part * 625; i < (part + 1) * 625; i++) {
                for (level = 0; level < 4; level++)
                    printf "#pragma tagprof tag(l%d, \"%d\")\n", level, i
                printf "__attribute__((constructor)) void f%d(void) { distant_faults(1); }\n", i
            }
        }' >"part$part.c"
        build "part$part.o" "part$part.c" -O1 -I"$INPUTS" -c
    done
    echo 'int main(void) {}' >main.c
    build many main.c part?.o
    record_faults --no-stacks -- ./many
    equals "$(report '.lost_samples as $lost | [.rows[] | select(.self.samples > 0) | [.key[]] | unique]
        | all(length == 1 and .[0] != null) and length + $lost >= 2500' \
        --by l0,l1,l2,l3 --where function=touch_page)" true
    equals "$(report '.notices | length')" 0
}

# bats test_tags=slow
@test "past the limits there is a warning, and never a wrong tag" {
    cat >limits.c <<'END'
#include "faults.h"
#include <stdio.h>
#include <tagprof.h>
static void under(const char *level, int number, int count)
{
    char name[16];
    sprintf(name, "%d", number);
    tagprof_tag tag = tagprof_intern(level, name);
    tagprof_enter(tag);
    distant_faults(count);
    tagprof_leave(tag);
}
int main(void)
{
    for (int i = 1; i <= 20000; i++)
        under("a", i, i % 5000 == 0);
    under("a", 1, 2), under("b", 1, 0), under("c", 1, 0), under("d", 1, 0), under("e", 1, 4);
}
END
    build limits limits.c -O2 -I"$INPUTS"
    run -0 record_faults -- ./limits
    contains "$output" "level 'a' has more tags than the tag register holds"
    contains "$output" "'e' came after them"
    equals "$(faults_by a)" "(other)=1 -=4 10000=1 15000=1 1=2 5000=1"
}

@test "generated code is attributed to the generator's input" {
    cat >generated.c <<'END'
static volatile int sink;
int main(void)
{
#pragma tagprof begin(rule, "sum")
#line 40 "grammar.y"
    for (int i = 0; i < 5; i++)
#line 7 "grammar.y"
        sink += i;
#pragma tagprof end(rule)
#line 7 "other.y"
    return 0;
}
END
    build generated generated.c
    record -- ./generated
    equals "$(report '.rows[0] | "\(.key.rule) \(.count)"' --by rule,line --where line=grammar.y:7)" "sum 5"
    equals "$(report '.rows[0] | "\(.key.rule) \(.count)"' --by rule,line --where line=other.y:7)" "null 1"
}

@test "the dictionary has the inline chain and the tags of each range" {
    build nesting nesting.c -O2
    "$TAGPROF" inspect --ranges nesting main |
        grep -P 'faults.h:\d+\ttouch_page <= inlined_faults <= main\toperator=Scan, query=Q1$'
}

@test "an uninstrumented caller keeps its r15 through a return, a throw and pthread_exit" {
    local level
    build_plain caller.o callee-saved.cc -O2 -DCALLER -c
    for level in -O0 -O2 -Os; do
        build program callee-saved.cc "$level" caller.o
        equals "$(./program)" "1234 1234 1234 "
    done
}

@test "tail calls keep their tags, and cycles of them do not run out of stack" {
    build tail tail-calls.c -O2
    record_faults -- ./tail
    equals "$(faults_by query,operator)" "Q1/Scan=3"
    equals "$(report '.totals.samples' --where query=Clear)" 5
}

@test "tag covers C++ declarations, local classes' members and coroutines' statements" {
    local level
    for level in -O0 -O2; do
        build declarations declarations.cc -std=gnu++20 "$level"
        record_faults -- ./declarations
        equals "$(faults_by t)" "-=210 aggregate=2 array=4 awaiting=64 binding=8 member=32 static=16"
    done
    printf 'constexpr int f() {\n#pragma tagprof tag(t, "A")\nreturn 1; }\n' >constant.cc
    build constant.o constant.cc -std=c++11 -c
}

@test "the plugin works with -g3, with preprocessing apart, and through ld -r" {
    local flags
    for flags in -g3 -save-temps -no-integrated-cpp "-r -ffunction-sections"; do
        # shellcheck disable=SC2086 # Several flags.
        build tags run-time-tags.c -O2 $flags
        if [[ $flags == -r* ]]; then mv tags tags.o && $CC tags.o -o tags; fi
        record_faults -- ./tags
        equals "$(report .counts) $(faults_by request | cut -d ' ' -f 1-3)" "exact -=129 GET /1=20"
    done
}

@test "tags leave no trace in warnings" {
    cat >warns.c <<'END'
static inline void set(char *p) { __builtin_memset(p, 0, 9); }
void use(char *);
void f(void)
{
    char small[4];
#pragma tagprof tag(operator, "Scan")
    set(small);
    use(small);
}
END
    build_plain warns.o warns.c -O2 -c -Warray-bounds 2>plain
    build warns.o warns.c -O2 -c -Warray-bounds 2>tagged
    grep -q 'inlined from' plain
    cmp plain tagged
}

@test "a pragma before the body of an if is refused, or leaves that its body" {
    printf '%s\n' 'int main(int count) { if (count > 9)' '#pragma tagprof begin(a, "A")' 'return 1;' \
        '#pragma tagprof end(a)' 'return 0; }' >body.c
    if [[ $($CC -dumpversion) == 11* ]]; then
        fails_with "in braces" build body body.c -w
    else
        build body body.c -w && ./body
    fi
}

@test "a malformed pragma is an error at its position" {
    refuses 2: 'int x;\n#pragma tagprof begin(operator)' "expected ','"
    refuses 1: '#pragma tagprof begin operator' "expected '('"
    refuses 1: '#pragma tagprof tag("a", "b")' "expected a level's name"
    refuses 1: '#pragma tagprof tag(a, b)' "expected a string"
    refuses 1: '#pragma tagprof tag(a, "")' "not empty"
    refuses 1: '#pragma tagprof end(a) more' "the end of the line"
    refuses 1: '#pragma tagprof levels(a, a)' "named twice"
    refuses 2: '#pragma tagprof levels(a, b)\n#pragma tagprof levels(b, a)' "another order"
    refuses 1: '#pragma tagprof begn(a, "b")' "unknown pragma"
}

@test "unbalanced, crossed and stray pragmas are errors at their positions" {
    refuses 1: '#pragma tagprof begin(a, "A")' "no matching 'end'"
    refuses 2: 'void f(void) {\n#pragma tagprof end(a)\n}' "no matching 'begin'"
    refuses 3: '#pragma tagprof begin(a, "A")\n#pragma tagprof begin(b, "B")
#pragma tagprof end(a)\n#pragma tagprof end(b)' "crosses a region of level 'b'"
    refuses 4: 'void f(void) {\n#pragma tagprof begin(a, "A")\n}\n#pragma tagprof end(a)' "same function"
    refuses 2: 'void f(void) { f();\n#pragma tagprof tag(a, "A")\n}' "must be followed by"
    refuses 1: '#pragma tagprof tag(a, "A")\nvoid g(void);\nvoid f(void) {}' "must be followed by"
}

@test "the plugin names a wrong argument and an unsupported target" {
    echo 'int x;' >empty.c
    fails_with "unknown argument 'colour'" build empty.o empty.c -c -fplugin-arg-tagprof-colour
    fails_with "not 'all'" build empty.o empty.c -c -fplugin-arg-tagprof-counters=all
    fails_with "leave out -m32" build empty.o empty.c -c -m32
}

@test "counters=none keeps the tags and has no counts" {
    $CC -O2 -fplugin="$PLUGIN" -fplugin-arg-tagprof-counters=none "$INPUTS/nesting.c" -o nesting
    contains "$("$TAGPROF" inspect --summary nesting)" "0 counters, 0 sites"
    record_faults -- ./nesting
    equals "$(report .counts) $(faults_by query)" "none -=128 Q1=15 Q2=112"
}

@test "a tagged statement may share its line with the function's closing brace" {
    printf '%s\n' 'int puts(const char *);' 'int main(void) {' '#pragma tagprof tag(step, "last")' 'puts("");}' >brace.c
    build brace brace.c "$IN_SOURCE"
    record --no-samples -- ./brace
    equals "$(report '.rows[] | select(.key.step) | "\(.key.step)=\(.count)"' --by step)" last=1
}
