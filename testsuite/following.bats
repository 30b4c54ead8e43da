#!/usr/bin/env bats
# Counts for each tag.
# bats file_tags=quick
# shellcheck disable=SC2153 # The helpers set SOURCE and INPUTS.

load support/helpers
load support/views
load support/following

WIDE=-fplugin-arg-tagprof-sites=wide

@test "shared code is counted under its callers' tags, however control comes and goes" {
    follows_all_ways -O2
}

@test "the same with wide sites throughout" {
    follows_all_ways -O2 "$WIDE"
}

# bats test_tags=slow
@test "the same without optimisation, with lean sites, with counters=source and at link time" {
    follows_all_ways -O0
    follows_all_ways -O2 "$LEAN"
    follows_all_ways -O2 "$IN_SOURCE" "$VALUES"
    follows_all_ways -O3 -flto -fcf-protection=none -fPIC -fno-plt
}

@test "sites spoil no register that the callers of a recursive function keep values in" {
    needs_machine x86_64
    echo '#include <stdio.h>
struct node { struct node *next; long a, b, seen; };
static __attribute__((noinline)) void mark(struct node *node) {
    long a = node->a, b = node->b;
    if (a < b) { *(volatile long *)&node->seen = a; __asm__ volatile("" : "+a"(a), "+d"(b)); }
    else *(volatile long *)&node->seen = b;
    __asm__ volatile("" : : "a"(a), "d"(b));
    if (node->next) mark(node->next);
    __asm__ volatile("" : : : "memory");
}
__attribute__((noipa)) long mark_all(struct node *nodes, long count, long a, long b, long c, long d) {
    for (long i = 0; i < count; i++) { mark(nodes + i); a += b ^ i; b += c; c += d; d += a; }
    return a + b + c + d;
}
int main(void) {
    static struct node nodes[3] = {{nodes + 1, 1, 2}};
#pragma tagprof tag(op, "mark")
    printf("%ld", mark_all(nodes, 3, 1, 2, 3, 4));
}' >marks.c
    build_plain plain marks.c -O2
    build marks marks.c -O2
    equals "$(./marks) $(record -- ./marks)" "$(./plain) $(./plain)"
}

@test "a thread's tags hold across a start, a snapshot and a library that is loaded later" {
    echo 'void work(int); void late(void) {
#pragma tagprof tag(op, "late")
    work(5);
    work(1); }' >late.c
    echo '#include <dlfcn.h>
#include <tagprof.h>
void work(int);
int main(void) {
#pragma tagprof begin(query, "q")
    work(1000);
    tagprof_start();
    work(20);
    tagprof_snapshot("first");
    work(300);
    ((void (*)(void))dlsym(dlopen("./late.so", RTLD_NOW), "late"))();
#pragma tagprof end(query)
    work(7);
    return 0; }' >host.c
    build late.so late.c -O2 -fPIC -shared
    build p host.c "$FOLLOWING/shared.c" -O2 -rdynamic
    record --no-samples --paused -- ./p
    equals "$(leaves)" "exact -/-=7 q/-=321 q/late=5"
    equals "$(leaves --where phase=first)" "exact q/-=20"
}

@test "tags that first come with a late library are followed into the program" {
    echo 'void work(int); void late(void) {
#pragma tagprof tag(op, "late")
    work(5);
#pragma tagprof tag(query, "q")
    work(1); }' >late.c
    echo '#include <dlfcn.h>
void work(int);
int main(void) { work(30); ((void (*)(void))dlsym(dlopen("./late.so", RTLD_NOW), "late"))(); work(7); return 0; }' >host.c
    build late.so late.c -O2 -fPIC -shared
    build p host.c "$FOLLOWING/shared.c" -O2 -rdynamic
    record --no-samples -- ./p
    equals "$(leaves)" "exact -/-=37 -/late=5 q/-=1"
}

@test "with --no-tag-counts, shared code has no tag, and the report says so" {
    build_following ways.c -O2
    record --no-samples --no-tag-counts -- ./p regions
    equals "$(leaves)" "exact -/-=392"
    contains "$("$TAGPROF" report --by op)" "its instructions do not"
}

# bats test_tags=slow
@test "10,000 tags on 64 threads are all kept apart" {
    build_following crowd.c -O2
    record --no-samples -- ./p 64 10000
    equals "$(report '[.counts, (.rows | map(select(.count > 0)) | length, all(.count == 64 * (1 + (.key.query | tonumber) % 2)))]
        | join(" ")' --by query,symbol --where symbol=leaf)" "exact 10000 true"
}

@test "thousands of tags are folded where a view does not need them, and change no figure" {
    local by
    build_following crowd.c -O2
    record --no-samples -- ./p 64 1000
    "$TAGPROF" report --format json --by query,symbol >whole.json
    for by in query symbol; do
        equals "$(report "[.rows[] | [.key.$by, .self.instructions] | select(.[1] > 0)] | sort | tostring" --by $by)" \
            "$(jq -r "[.rows | group_by(.key.$by)[] | [.[0].key.$by, (map(.self.instructions) | add)]
                | select(.[1] > 0)] | sort | tostring" whole.json)"
    done
    equals "$(report '.rows[] | select(.key.symbol == "leaf").count' --by symbol)" $((64 * 1500))
    equals "$(report '.rows[] | select(.key.symbol == "leaf").count' --by symbol --where query=7)" 128
    equals "$(report '.rows[] | select(.key.symbol == "leaf").count' --by symbol --where query!=7)" $((64 * 1498))
    write_as html
    write_as json --by query
    browse parted report.html
}

@test "with thousands of tags, the views of code have all their calls, and those of a tag its own" {
    build_following crowd.c -O2
    record --no-samples -- ./p 64 1000
    equals "$(report '[.rows[].count] | add' --callers leaf)" $((64 * 1500))
    contains "$("$TAGPROF" report --format lcov)" "FNDA:$((64 * 1500)),leaf"
    contains "$("$TAGPROF" report --format callgrind)" "calls=$((64 * 1500)) "
    contains "$("$TAGPROF" annotate leaf)" " 96,000 "
    "$TAGPROF" annotate query=7 | grep -E ' 128 .* leaf'
    equals "$("$TAGPROF" report --format folded | grep -c '^query=[0-9]*;leaf ')" 1000
    equals "$("$TAGPROF" diff --format json --by query tagprof.data tagprof.data | jq '.rows | map(select(.key.query)) | length')" 1000
}

@test "where counts cannot follow a level's tags, they are unknown, and pass no gate" {
    {
        echo 'void work(int); int main(void) {'
        printf '#pragma tagprof begin(%s, "t")\n' a b c d e
        echo 'work(10);'
        printf '#pragma tagprof end(%s)\n' e d c b a
        echo 'work(1); return 0; }'
    } >deep.c
    build p deep.c "$FOLLOWING/shared.c" -O2 2>/dev/null
    record --no-samples -- ./p
    equals "$(report '[.rows[] | "\(.key.a)=\(.count)"] | join(" ")' --by a,symbol --where symbol=leaf)" "t=10 null=1"
    equals "$(report '[.rows[] | .count, .self.instructions | values] | length' --by e,symbol)" 0
    contains "$(report '.notices[]' --by e)" "could not follow some tags at level 'e'"
    run "$TAGPROF" diff --where e=t --fail-above 2% tagprof.data tagprof.data
    equals "$status" 2
}

# matches_callgrind_under FUNCTION CONDITION [ARGUMENT]...: after ./p was recorded with them.
matches_callgrind_under() {
    local theirs
    theirs=$("$SOURCE/testsuite/support/callgrind-under" tagprof.data "$1" ./p "${@:3}")
    ((theirs > 0))
    equals "$2 $(report '"\(.counts) \(.totals.instructions)"' --where "$2")" "$2 exact $theirs"
}

# bats test_tags=slow
@test "a tag in duktape has the instructions that callgrind collects under its function" {
    needs valgrind objdump
    needs_machine x86_64
    # shellcheck source=testsuite/programs/programs.sh
    source "$SOURCE/testsuite/programs/programs.sh"
    needs_file "$DUKTAPE_DIR/duktape.c" duktape-dev
    printf 'function %s\n' 'duk_js_compile stage compile' 'duk_bi_json_parse_helper stage parse' \
        'duk_bi_array_prototype_sort builtin sort' 'duk_bi_string_prototype_replace builtin replace' \
        'duk_hobject_getprop access get' >rules
    # callgrind counts each round of a string instruction, and needs the functions under their own names.
    program_build duktape p "$CC" "$CXX" -O1 -fno-inline -mstringop-strategy=libcall \
        -fplugin="$PLUGIN" -fplugin-arg-tagprof-tags=rules
    record --no-samples -- ./p 1
    matches_callgrind_under duk_js_compile stage=compile 1
    matches_callgrind_under duk_bi_json_parse_helper stage=parse 1
    matches_callgrind_under duk_bi_array_prototype_sort builtin=sort 1
    matches_callgrind_under duk_bi_string_prototype_replace builtin=replace 1
    matches_callgrind_under duk_hobject_getprop access=get 1
}
