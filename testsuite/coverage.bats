#!/usr/bin/env bats
# --format lcov as a coverage report. genhtml 2 is where scripts/fetch-lcov puts it, or in GENHTML2.
# shellcheck disable=SC2086 # Several flags in one word.

load support/helpers

GENHTML2=${GENHTML2:-$(dirname "$TAGPROF")/lcov/genhtml}

# cover SOURCE [FLAG]...: builds it, runs it and writes coverage.info.
cover() {
    build program "$@"
    record --no-samples -- ./program >/dev/null
    "$TAGPROF" report --format lcov -o coverage.info
}

# records PATTERN [FILE]: prints the matching records of a tracefile, without the kind, on one line.
records() {
    grep -E "^$1" "${2:-coverage.info}" | cut -d: -f2- | paste -sd ' '
}

# is_accepted [OPTION]...: by the system's genhtml and by genhtml 2.
is_accepted() {
    needs genhtml "$GENHTML2"
    genhtml "$@" -q --branch-coverage --no-source -o pages coverage.info
    "$GENHTML2" "$@" -q --branch-coverage --no-sourceview -o pages coverage.info
}

write_awkward() {
    cat >awkward.cc <<'END'
#include <cstdlib>
#include <string>
#define CHECK(name) struct name { name() {} virtual ~name() {} int body(); }; int name::body()
int unused(int x) { return x; }
static auto twice = [](int x) {
    return 2 * x;
};
CHECK(first)
{
    auto never = [](int x) {
        return x + 1;
    };
    struct local {
        static int idle() { return 7; }
    };
    std::string text(twice(1), 'x');
    return text.size() == 2 ? 0 : never(local::idle());
}
int main(int count, char **)
{
    std::exit(first().body()); if (count) return 1;
}
END
}

@test "genhtml accepts lambdas, local classes and branches that a line never reaches" {
    local flags
    write_awkward
    for flags in "-O2" "-O0" "-O2 $IN_SOURCE" "-O0 $IN_SOURCE"; do
        cover awkward.cc $flags
        is_accepted
        is_accepted --demangle-cpp
    done
    equals "$(records 'FNDA:.*(unused|idle|Ul|body)' | xargs -n 1 | c++filt | sort | paste -sd '|')" \
        "0,first::body()::local::idle()|0,first::body()::{lambda(int)#1}::operator()(int) const|0,unused(int)|1,first::body()|1,twice::{lambda(int)#1}::operator()(int) const"
}

@test "genhtml accepts two functions of one name in a file, and lines that a file does not have" {
    printf '%s\n' '#ifdef FIRST' 'static int pick(void) { return 1; }' 'int first(void) { return pick(); }' '#else' \
        'static int pick(void) { return 2; }' 'int first(void);' '#line 900' 'int other(void) { return 0; }' '#line 10' \
        'int main(void) { return first() + pick() + pick() - 5; }' '#endif' >both.c
    build first.o both.c -c -DFIRST "$IN_SOURCE"
    cover both.c first.o "$IN_SOURCE"
    equals "$(records 'FNDA:.*pick') $(records DA)" "1,pick 2,pick.5 2,1 3,1 5,2 10,1"
    needs "$GENHTML2"
    "$GENHTML2" -q --branch-coverage -o pages coverage.info
}

@test "genhtml accepts the tests' own programs" {
    local source flags
    for source in coverage.c coverage.cc; do
        for flags in -O2 "-O2 $IN_SOURCE"; do
            cover $source $flags
            is_accepted
        done
    done
}

@test "exclusion markers leave out what they do for lcov" {
    cat >marked.c <<'END'
#include <stdlib.h>
/* LCOV_EXCL_START */
void debug(void)
{
    abort();
}
/* LCOV_EXCL_STOP */
int main(int count, char **arguments)
{
    if (count > 9)
        abort(); /* LCOV_EXCL_LINE */
    if (count > 8) /* LCOV_EXCL_BR_LINE */
        debug();
    if (count > 7) /* LCOV_EXCL_BR_START */
        count++;
    if (count > 6)
        count++;
    if (count > 5) /* LCOV_EXCL_BR_STOP */
        count++;
    if (count > 4) /* LCOV_EXCL_EXCEPTION_BR_LINE */
        count++;
    count += 2; /* LCOV_EXCL_START */
    count += 3;
    return count - 6; /* LCOV_EXCL_STOP */
}
END
    cover marked.c -O2 "$IN_SOURCE"
    equals "$(records FN:) $(records BRDA | sed -E 's/,[^ ]*//g')" "8,main 10 10 18 18 20 20"

    needs lcov
    build_plain plain marked.c --coverage
    ./plain
    lcov -q --capture --directory . --gcov-tool "${CC/gcc/gcov}" -o expected.info
    equals "$(records DA)" "$(records DA expected.info)"
}

write_library() {
    printf '%s\n' 'int used(int x)' '{' '    return x;' '}' >used.c
    printf '%s\n' '#include <stdlib.h>' 'static int half(int x)' '{' '    return x > 0 ? x / 2 : rand();' '}' \
        'int untested(int x)' '{' '    return half(x);' '}' >untested.c
    echo 'int used(int); int main(void) { return used(0); }' >main.c
    build used.o used.c -c "$@"
    build untested.o untested.c -c -fPIC "$@"
    build_plain plain.o used.c -c -Dused=plain
    ar rc library.a used.o untested.o plain.o
}

# record_of FILE [TRACEFILE]: prints its sorted entries.
record_of() {
    sed -n "\|^SF:.*/$1|,/^end/p" "${2:-coverage.info}" | grep -E '^(FN|FNDA|DA|BRDA):' | sort | paste -sd ' '
}

@test "code that was never linked or run has the zeros of code that was never called" {
    local flags extra
    for flags in "-O2 $IN_SOURCE" "-O2 -ffunction-sections"; do
        write_library $flags
        cover main.c used.o untested.o $flags
        mv coverage.info linked.info
        mv program unrun
        build untested.so untested.o -shared
        cover main.c library.a $flags
        equals "$(record_of untested.c)" ""
        for extra in library.a untested.o untested.so unrun "untested.o library.a program"; do
            "$TAGPROF" report --format lcov -o coverage.info $extra tagprof.data
            equals "$extra: $(record_of untested.c)" "$extra: $(record_of untested.c linked.info)"
            equals "$extra: $(record_of used.c)" "$extra: $(record_of used.c linked.info)"
        done
        contains "$(record_of untested.c)" FNDA:0,untested
        equals "$(report '"\(.counts) \([.rows[] | "\(.key.symbol)=\(.count)"] | sort | join(" "))"' tagprof.data library.a)" \
            "exact main=1 untested=0 used=1"
        [[ $("$TAGPROF" report tagprof.data library.a) != *summed* ]]
    done
    is_accepted
}

@test "code that ran without being counted is not shown as never run" {
    write_library "$IN_SOURCE"
    build program main.c library.a "$IN_SOURCE"
    record --no-samples --except used -- ./program
    "$TAGPROF" report --format lcov -o coverage.info library.a program tagprof.data
    equals "$(records FNDA | xargs -n 1 | sort | xargs)" "0,half 0,untested 1,main"
}

@test "built files that cannot be shown are named, with the cause" {
    write_library
    cover main.c library.a
    contains "$("$TAGPROF" report --format lcov tagprof.data plain.o 2>&1)" "plain.o adds nothing"
    build slim.o untested.c -c -flto
    contains "$("$TAGPROF" report tagprof.data slim.o 2>&1)" "or with -flto and not linked"
    ar rcT thin.a untested.o
    fails_with "thin.a is a thin archive" "$TAGPROF" report tagprof.data thin.a
    head -c 900 untested.o >cut.o
    fails_with "cut.o: it is cut short" "$TAGPROF" report tagprof.data cut.o
    fails_with "untested.o: not a tagprof recording, but compiled code" "$TAGPROF" report untested.o
    fails_with "is an input" "$TAGPROF" report -o untested.o tagprof.data untested.o
}
