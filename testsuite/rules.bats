#!/usr/bin/env bats
# Tags from a rules file, when compiling and after the fact. The numbers are those in machine.c.
# shellcheck disable=SC2016 # Quoted dollars are for jq, awk or another shell.
# bats file_tags=quick

load support/helpers

RULES=-fplugin-arg-tagprof-tags=rules

write_rules() {
    cat >rules <<'END'
# Every kind of rule.
function collect_y*  part  "young # generation"   # The first that matches wins.
function collect_*   part  old
file     *.idl       part  stubs
switch   run:op      opcode
line     *.y         rule
line     *.idl       rule
END
}

has_the_tags_of_the_rules() {
    record_faults -- ./machine
    equals "$(faults_by part)" "-=234 old=2 stubs=3 young # generation=1"
    equals "$(faults_by opcode)" \
        "-=138 ADD, SUBTRACT=24 JUMP, ..., ':'=13 NEGATE=34 OP_PUSH=5 by pragma=9 default=17"
    equals "$(faults_by rule)" \
        "-=102 grammar.y:10=45 grammar.y:20=50 one-each.idl:5=3 reduce (table-driven)=40"
    equals "$(report '"\(.counts) \(.notices)"')" "exact []"
}

@test "function, file, switch and line rules tag code and its callees, in C and C++" {
    local flags
    write_rules
    cp "$INPUTS/machine.c" machine.cc
    for flags in -O0 "-O2 -g" "-O2 -flto"; do
        # shellcheck disable=SC2086 # Several flags.
        build machine machine.c $RULES $flags
        has_the_tags_of_the_rules
    done
    build machine machine.cc $RULES -O2 -I"$INPUTS"
    has_the_tags_of_the_rules
    matches_callgrind ./machine
}

@test "a rules file reads the same with CRLF or CR, a byte-order mark and tabs" {
    write_rules
    { printf '\xef\xbb\xbf' && sed -E '1d; s/  +/\t/g; s/$/\r/' rules | head -c -2; } >windows
    build machine machine.c -O2 -fplugin-arg-tagprof-tags=windows -MD
    has_the_tags_of_the_rules
    contains "$(cat machine*.d)" " windows"
    sed 's/^function /function\xc2\xa0/' rules | tr '\n' '\r' >mac
    build machine machine.c -O2 -fplugin-arg-tagprof-tags=mac
    has_the_tags_of_the_rules
    printf '# One\r\r\nfile\r' >mac
    fails_with "mac:3: expected 'file PATTERN" build machine machine.c -fplugin-arg-tagprof-tags=mac
}

@test "C++ functions match by their qualified names, and arms are named by enumerators" {
    cat >shapes.cc <<'END'
#include "faults.h"
#define BOTH(a, b) case Kind::a: faults(1); break; case Kind::b: faults(2); break;
namespace geometry {
enum class Kind { Square, Circle, Line };
struct Shape { Kind kind; template <int N> void draw() const; };
template <int N> void Shape::draw() const {
    switch (kind) { BOTH(Square, Circle) case Kind::Line: faults(N); }
}
}
int main() {
    using namespace geometry;
    for (int i = 0; i < 3; i++) Shape{Kind(i)}.draw<4>();
    Shape{Kind::Line}.draw<8>();
}
END
    printf '%s\n' 'switch geometry::Shape::draw*:kind shape' 'function *::draw<8> size large' >rules
    build shapes shapes.cc -O2 -I"$INPUTS" $RULES
    record_faults -- ./shapes
    equals "$(faults_by shape,size)" "Circle/-=2 Kind::Line/-=4 Kind::Line/large=8 Square/-=1"
}

@test "a rule is reported only if it matched nothing in the whole program" {
    local flags
    printf '%s\n' 'function one part one' 'function main part main' 'function tow part two' \
        'switch main:op opcode' >rules
    echo 'int one(void) { return 0; }' >one.c
    echo 'int one(void); int main(void) { return one(); }' >main.c
    for flags in -O2 -flto; do
        build program main.c one.c $RULES $flags
        record -- ./program
        equals "$(report '.notices[]')" "the rule 'function tow' (rules:3) matched nothing in the program
the rule 'switch main:op' (rules:4) matched nothing in the program"
    done
}

@test "a mistake in a rules file is named with its line" {
    local mistake
    touch empty.c
    record -- true
    while IFS='|' read -r mistake message; do
        printf '# Fine.\n\n%b\n' "$mistake" >rules
        fails_with "rules:3: $message" build empty.o empty.c -c $RULES
        fails_with "rules:3: $message" "$TAGPROF" report --tags rules
    done <<'END'
functoin f a b|'functoin' is no kind of rule; there are: function, file, switch, line
function f a|expected 'function PATTERN LEVEL NAME'
file f a two words|expected 'file PATTERN LEVEL NAME'; put a name that has spaces in double quotes
switch a::f level|expected 'switch FUNCTION:VARIABLE LEVEL'
function f a "b|a closing quote is missing
line f a,b|the level 'a,b' has a ',' or '='
l\0i\0n\0e|this is not text in UTF-8
END
    fails_with "absent: No such file" build empty.o empty.c -c -fplugin-arg-tagprof-tags=absent
}

@test "report --tags applies function and file rules to a recording, and says what it cannot do" {
    write_rules
    echo 'function run part interpreter' >>rules
    echo 'function nothing part none' >>rules
    sed 's/distant_faults/faults/' "$INPUTS/machine.c" >machine.c
    build machine machine.c -O2 -I"$INPUTS" -fno-optimize-sibling-calls
    record_faults -g -- ./machine
    equals "$(faults_by part --tags rules)" "-=135 interpreter=99 old=2 stubs=3 young # generation=1"
    run report '.notices[]' --tags rules
    contains "$output" "'switch run:op' (rules:5) works only when compiling"
    contains "$output" "'function nothing' (rules:9) matched nothing"

    record_faults --no-stacks -- ./machine
    equals "$(faults_by part --tags rules)" "-=230 interpreter=8 old=2"
    contains "$(report '.notices[]' --tags rules)" "without --no-stacks"
}
