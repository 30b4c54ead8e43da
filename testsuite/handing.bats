#!/usr/bin/env bats
# Guards, thread pools, coroutines, classes and precompiled headers.
# shellcheck disable=SC2153 # The helpers set SOURCE and INPUTS.

load support/helpers
load support/following

follows_handing() {
    build_following handing.cc -Wall -Wextra -Werror "$@"
    follows guards "-/-=2 -/a=11 -/b=17 -/region=13 q/a=12 q/b=3"
    follows wrapped "-/-=5 -/a=3 q/-=2 r/-=2"
    follows pool "-/-=1102 -/pool=4 q/-=3 q/a=5 set/-=7"
    follows carried "-/b=1 q/a=14"
    follows classes "-/-=3 -/class=111 -/lambda=1 -/member=2 inner/lambda=5"
}

follows_awaits() {
    build_following awaits.cc -Wall -Wextra -Werror "$@"
    follows guards "-/-=5 -/b=1 q/-=3 q/a=6 r/-=3 r/a=6"
    follows regions "whole/a=10 whole/b=16"
    follows adopted "q/-=6"
    follows transfers "-/-=1 q/-=100 r/-=100"
}

# bats test_tags=quick
@test "guards tag their scopes, pools and carried calls have their givers' tags, and classes their members" {
    follows_handing -O2
}

@test "the same without optimisation, with counters=source and at link time" {
    follows_handing -O0
    follows_handing -Os "$IN_SOURCE" -fPIC
    follows_handing -O3 -flto
}

@test "without the plugin, and in every standard, the header's guards build cleanly" {
    local standard
    build_plain foreign.o "$FOLLOWING/foreign.c" -c
    build_plain shared.o "$FOLLOWING/shared.c" -c
    build_plain p "$FOLLOWING/handing.cc" shared.o foreign.o -std=c++17 -Wall -Wextra -Werror -Wno-unknown-pragmas -pthread
    ./p carried
    equals "$(nm -u p | grep -c tagprof)" 0
    printf 'extern "C" {\n#include <tagprof.h>\n}\nint main() { return tagprof_adopt(tagprof_current()) != 0; }\n' >old.cc
    for standard in c++98 c++11 c++20; do
        build old old.cc -std=$standard -Wall -Wextra -Wshadow -Werror
        ./old
    done
}

@test "a region around nothing but prototypes is named" {
    printf '#pragma tagprof %s\n%s\n' 'begin(api, "net")' 'int net_send(int);' 'end(api)' '' \
        'begin(api, "disk")' 'int disk_read(int); int disk_write(int n) { return n; }' 'end(api)' '' >api.c
    run -0 build api.o api.c -c
    equals "$(grep -c warning <<<"$output")" 1
    contains "${output//[‘’]/\'}" "the tag 'net' covers no code"
}

@test "a guard that cannot take effect is named" {
    cat >apart.cc <<'END'
#include <tagprof.h>
struct zone { zone(); ~zone(); tagprof_tag tag; };
zone::zone() : tag(tagprof_intern("a", "b")) { tagprof_enter(tag); }
zone::~zone() { tagprof_leave(tag); }
__attribute__((noinline)) static void begin(tagprof_tag tag) { tagprof_enter(tag); }
void user() { begin(0); }
END
    run -0 build apart.o apart.cc -c -O2
    output=${output//[‘’]/\'}
    contains "$output" "the tag that 'zone::zone()' enters ends when it returns, since its callers in other files"
    contains "$output" "'zone::~zone()' cannot leave a tag of its caller"
    contains "$output" "begin(tagprof_tag)' enters ends when it returns, since it is marked noinline"
}

# bats test_tags=quick
@test "a coroutine's tags last through co_await, on any thread, and go to no other" {
    follows_awaits -O2
    ./p transfers many
}

@test "the same for coroutines without optimisation, with counters=source and with a sanitizer" {
    follows_awaits -O0
    follows_awaits -O2 "$IN_SOURCE" -flto
    follows_awaits -O1 -fsanitize=address -g
}

@test "being resumed is no entry" {
    local flags options
    for flags in -O0 -O2 "-O2 $IN_SOURCE"; do
        # shellcheck disable=SC2086 # Several flags.
        build_following awaits.cc $flags
        for options in "" "--latency op" "--latency query"; do
            # shellcheck disable=SC2086
            record --no-samples $options -- ./p regions
            equals "$flags $options: $(entries query) $(entries op)" "$flags $options: whole=2 a=2 b=8"
            # shellcheck disable=SC2086
            record --no-samples $options -- ./p guards
            equals "$flags $options: $(entries query) $(entries op)" "$flags $options: left=1 q=1 r=1 a=7 b=1"
        done
    done
    # Q starts a requires-clause, which GCC 14 mangles and an older libiberty cannot read.
    equals "$(report '[.rows[].key.function | select(startswith("_Z") and (contains("Q") | not))] | length' --by function)" 0
}

@test "a guard's entry is timed across suspensions, and a region's has no percentiles" {
    cat >naps.cc <<'END'
#include <coroutine>
#include <tagprof.h>
#include <thread>
#include <unistd.h>
struct task { struct promise_type {
    task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {} void unhandled_exception() {} }; std::coroutine_handle<> handle; };
task serve() {
    { const tagprof::scope request("request", "guard"); co_await std::suspend_always(); }
#pragma tagprof tag(request, "region")
    co_await std::suspend_always();
}
int main() { const task one = serve(); usleep(500000); std::thread(one.handle).join(); one.handle(); }
END
    build naps naps.cc -std=c++20 -O2 -pthread
    record --latency request -- ./naps
    equals "$(report '[.rows[] | select(.key.request)
        | "\(.key.request) \(.count) \(.latency.max_ns | if . then . >= 5e8 else . end) \(.self.wall_ns < 4e8)"]
        | sort | join(", ")' --by request)" "guard 1 true true, region 1 null true"
}

@test "samples have the tags that a thread has adopted, and not those that it gave up" {
    cat >helper.c <<'END'
#include "faults.h"
#include <tagprof.h>
__attribute__((noipa)) void help(tagprof_context context) {
    const tagprof_context own = tagprof_adopt(context);
    faults(5);
    tagprof_adopt(own);
    faults(3);
}
int main(void) {
    tagprof_context context;
#pragma tagprof tag(query, "q")
    context = tagprof_current();
#pragma tagprof tag(op, "waiting")
    help(context);
}
END
    build helper helper.c -O2 -I"$INPUTS"
    record_faults -- ./helper
    equals "$(report '[.rows[] | "\(.key.query)/\(.key.op)=\(.self.samples)"] | join(" ")' --by query,op \
        --where function=touch_page)" "q/null=5 null/waiting=3"
}

@test "the report says what to do when threads without tags have much of the work" {
    cat >lost.cc <<'END'
#include "faults.h"
#include <tagprof.h>
#include <thread>
int main(int count, char **) {
    const tagprof::scope request("query", "q");
    const auto job = [] { faults(1000); };
    faults(10);
    (count > 1 ? std::thread(tagprof::carry(job)) : std::thread(job)).join();
}
END
    build lost lost.cc -O2 -I"$INPUTS" -pthread
    record_faults -- ./lost
    contains "$("$TAGPROF" report)" "threads that never had a tag"
    record_faults -- ./lost carried
    equals "$("$TAGPROF" report | grep -c 'never had a tag')" 0
}

@test "tags that nest in one level have totals and a tree" {
    local flags
    cat >plan.cc <<'END'
#include "faults.h"
#include <tagprof.h>
#pragma tagprof tag(node, "scan")
static void scan(int count) { faults(count); }
__attribute__((noipa)) void join() {
    const tagprof::scope outer("node", "join");
    scan(1);
    faults(2);
    {
        const tagprof::scope inner("node", "hash");
        faults(4);
        scan(8);
    }
}
int main() {
#pragma tagprof begin(node, "sort", id=1)
#pragma tagprof tag(node, "limit")
    join();
    faults(16);
#pragma tagprof end(node)
    scan(32);
}
END
    for flags in -O0 -O2; do
        build plan plan.cc $flags -I"$INPUTS"
        record_faults -- ./plan
        equals "$(report '[.rows[] | "\(.key.node)=\(.self.samples)/\(.total.samples)"] | sort | join(" ")' \
            --by node --where function=touch_page)" "hash=4/12 join=2/15 limit=0/15 scan=41/41 sort=16/31"
        equals "$("$TAGPROF" report --tree --by node --where function=touch_page |
            sed -nE 's/^ .*%.* ([0-9]+)  ( *[a-z]+)$/\1\2/p' | paste -sd,)" \
            "32scan,31sort,15 limit,15  join,12   hash,8    scan,1   scan"
    done
    equals "$(report '[.rows[] | select(.key.node and .total.instructions).key.node] | join(" ")' --by node)" scan
    contains "$("$TAGPROF" report --by node)" "with nested"
}

@test "a precompiled header keeps its pragmas, and the arms that rules find in it" {
    local suffix
    cat >body.h <<'END'
#include "shared.h"
#pragma tagprof levels(op, query)
#pragma tagprof link(op, "b", query, "linked")
#pragma tagprof tag(query, "q")
static inline void header(int choice) {
#pragma tagprof begin(op, "a")
    work(2);
#pragma tagprof end(op)
    switch (choice) {
    case 1: work(3); break;
    default: leaf();
    }
}
static inline void statement(void) {
#pragma tagprof tag(op, "b")
    work(5);
    leaf();
}
END
    echo 'switch header:choice op' >rules
    local flags=(-O2 -Wall -Werror -Winvalid-pch -I"$FOLLOWING" -fplugin-arg-tagprof-tags=rules)
    build shared.o "$FOLLOWING/shared.c" -c
    for suffix in c cc; do
        printf '#pragma GCC system_header\n#include "body.h"\n' >wrapper.h
        echo '#include "wrapper.h"' >all.h
        "$(compiler_for "a.$suffix")" -fplugin="$PLUGIN" -D_GNU_SOURCE "${flags[@]}" all.h -o all.h.gch
        echo '#error not precompiled' >all.h
        printf '#include "all.h"\nint main(void) {\n#pragma tagprof tag(op, "own")\nleaf();\nheader(1); statement(); }\n' >"a.$suffix"
        build p "a.$suffix" shared.o "${flags[@]}"
        follows "" "-/-=1 -/own=1 linked/b=5 q/1=3 q/a=2"
        equals "$(report '.levels | join(" ")')" "op query"
    done
}
