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

# Without stacks: distant_faults cuts some, and with those of the start they may be enough for a notice.
has_the_tags_of_the_rules() {
    record_faults --no-stacks -- ./machine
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

# calls_by LEVELS FUNCTION: prints the calls of FUNCTION under each tag.
calls_by() {
    report "[.rows[] | select(.count > 0) | \"\\([.key[\"${1//,/\",\"}\"] | . // \"-\"] | join(\"/\"))=\\(.count)\"] + .notices
        | sort | join(\" \")" --by "$1,symbol" --where "symbol=$2"
}

@test "labels name the arms of a computed goto, and several files have levels and \$function" {
    local flags
    cat >threaded.c <<'END'
__attribute__((noipa)) void step(void) {}
#define NEXT goto *arms[*code++]
#define ARM(name) L_##name:
__attribute__((noipa)) void run(const char *code) {
    static void *const arms[] = {&&L_END, &&L_ONE, &&L_TWO};
    step();
    for (;;) {
        NEXT;
        ARM(ONE) { step(); NEXT; }
        ARM(TWO) { step(); again: step(); NEXT; }
        ARM(END) { step(); goto done; }
    }
done:
    step();
}
void getCommand(void) { run("\1\2\1"); }
void setCommand(void) { run("\2\2\2"); }
int main(void) { getCommand(); setCommand(); }
END
    echo 'label run:L_* opcode' >first
    printf '%s\n' 'levels opcode, command' 'function *Command command <$function>' 'function get* command other' \
        'function absent command x' >second
    for flags in -O0 -O2; do
        build threaded threaded.c $flags -fplugin-arg-tagprof-tags={first,second,./first}
        record --no-samples -- ./threaded
        equals "$(calls_by command,opcode step)" "<getCommand>/-=2 <getCommand>/L_END=1 <getCommand>/L_ONE=2 <getCommand>/L_TWO=2 \
<setCommand>/-=2 <setCommand>/L_END=1 <setCommand>/L_TWO=6 the rule 'function absent' (second:4) matched nothing in the program"
        equals "$(report '(.levels | join(" ")), ([.rows[] | select(.key.opcode).count] | sort | join(" "))' --by opcode)" \
            $'opcode command\n2 2 4'
    done
    equals "$("$TAGPROF" inspect --summary threaded | sed -n '/^rule/,$p')" "rule 'label run:L_*' (first:1) matched
  run: opcode=L_END
  run: opcode=L_ONE
  run: opcode=L_TWO
rule 'function *Command' (second:2) matched
  getCommand: command=<getCommand>
  setCommand: command=<setCommand>
rule 'function get*' (second:3) matched
  getCommand: an earlier rule wins
rule 'function absent' (second:4) matched nothing"
}

@test "an argument names a tag by its text, number or enumerator, or by a member's" {
    local flags
    cat >named.cc <<'END'
#include <string>
#include <string_view>
__attribute__((noipa)) void step() {}
enum class kind : signed char { scan = -1, join = 5 };
struct base { long unused; kind type; };
struct node : base { node *child; union { char label[4]; int other; }; };
namespace db {
struct engine { static void text(const char *sql) { step(); } };
void number(short count) { step(); }
void big(unsigned long count) { step(); }
void choice(kind which) { step(); }
void deep(const node &plan) { step(); }
void label(node plan) { step(); }
void string(std::string name) { step(); }
void view(std::string_view name) { step(); }
void real(double ratio) { step(); }
}
int main() {
    node leaf{{0, kind::scan}, nullptr, {{'a', 'b', 'c', 'd'}}}, root{{0, kind::join}, &leaf, {}};
    db::engine::text("select \037a=1"); db::engine::text(nullptr); db::engine::text("");
    db::number(-7); db::big(-1UL);
    db::choice(kind::join); db::choice(kind::join); db::choice(kind(9));
    db::deep(root); db::deep(leaf); db::label(leaf);
    db::string("a string that is long"); db::view(std::string_view("viewed", 4));
    db::real(0);
}
END
    printf 'argument %s op\n' engine::text:sql number:count big:count choice:which 'deep:plan.child->type' \
        label:plan.label db::string:name view:name >rules
    for flags in -O0 -O2 "-O2 -flto"; do
        # shellcheck disable=SC2086 # Several flags.
        build named named.cc -std=c++17 $flags -Werror -fplugin-arg-tagprof-tags=rules
        record --no-samples -- ./named
        equals "$(calls_by op step)" \
            "-7=1 -=4 18446744073709551615=1 9=1 a string that is long=1 abcd=1 join=2 scan=1 select  a=1=1 view=1"
    done
    printf 'argument %s op\n' real:ratio number:total 'deep:plan->kind' >rules
    run -0 build named named.cc -std=c++17 -fplugin-arg-tagprof-tags=rules
    contains "$output" "since 'ratio' is no string, integer or enumeration"
    contains "$output" "since it has no parameter 'total'"
    contains "$output" "since 'plan' has no member 'kind'"
}

@test "statements that differ only in their constants share a tag" {
    cat >queries.c <<'END'
__attribute__((noipa)) void step(void) {}
__attribute__((noipa)) void run(const char *sql) { step(); __asm__(""); }
int main(void)
{
    run("add t1 -25 to 'it''s'");
    run("add t1 3.5e3 to ''");
    run("get $1 x-1");
    run("cut 'short");
}
END
    echo 'statement run:sql op' >rules
    build queries queries.c -O2 -fplugin-arg-tagprof-tags=rules
    record --no-samples -- ./queries
    # shellcheck disable=SC2016 # It is the query's.
    equals "$(calls_by op step)" 'add t1 ? to ?=2 cut ?=1 get $1 x-?=1'
}

@test "a rule may leave out a C++ function's outer scopes, unless another function fits better" {
    cat >scopes.cc <<'END'
#include <algorithm>
__attribute__((noipa)) void step() {}
namespace db { template <class T> struct list { __attribute__((noipa)) void insert(T) { step(); step(); } }; 
__attribute__((noipa)) void run() { step(); asm(""); } }
__attribute__((noipa)) void run() { step(); asm(""); }
int main() { db::list<int>().insert(1); db::run(); run(); int a[1]; std::for_each(a, a + 1, [](int) { step(); }); }
END
    printf '%s\n' 'function list::insert op $function' 'function run op global' >rules
    build scopes scopes.cc -O2 -fplugin-arg-tagprof-tags=rules
    record --no-samples -- ./scopes
    equals "$(calls_by op step)" "-=2 db::list::insert=2 global=1"
}

@test "the examples' rules for real programs are short, and are read" {
    local file
    echo 'int main(void) { return 0; }' >empty.c
    for file in "$SOURCE"/examples/rules/*.tags; do
        build empty empty.c -fplugin-arg-tagprof-tags="$file"
        equals "$("$TAGPROF" inspect empty | grep -c 'matched nothing')" "$(grep -cv '^#\|^levels' "$file")"
        (($(wc -l <"$file") <= 10))
    done
}
