#!/usr/bin/env bats
# `record --heap`. The expected amounts follow from the programs' text, or are memcheck's.
# shellcheck disable=SC2119,SC2120,SC2153 # Options are optional, and SOURCE is set.
# shellcheck disable=SC2016 # Quoted dollars are for jq.

load support/helpers

setup_file() {
    build "$BATS_FILE_TMPDIR/allocating" allocating.c -O2 -pthread
}

# uses [OPTION]...: prints each tag's allocations, bytes, bytes at the peak and bytes never freed.
uses() {
    report '[.rows[] | select(.key.use and .self.allocations > 0)
        | "\(.key.use):\(.self | [.allocations, .allocated_bytes, .peak_bytes, .leaked_bytes] | join(","))"]
        | sort | join(" ")' --by use "$@"
}

USES="callback:1,8,0,0 child:1,5000,5000,5000 churn:800000,57600000,0,0 each:7,1280,0,0"
USES+=" library:1,12,12,12 peak:1,3000000,3000000,0 producer:1000,100000,1000,1000"

# has_known_uses COMMAND...
has_known_uses() {
    run -3 "$@"
    equals "$output" "done"
    equals "$(uses)" "$USES"
    equals "$(report '[.rows[].quality | values | keys[] | select(test("alloc|bytes"))] | length' --by use)" 0
}

# bats test_tags=quick
@test "each tag's allocations, peak and leaks are exact, through threads, forks and libraries" {
    has_known_uses record --heap -- "$BATS_FILE_TMPDIR/allocating"
    equals "$(report '"\(.counts) \(.notices)"') $(calls_of allocate)" "exact [] 801003"
}

@test "the same without counters, stacks or optimisation, in a static program, and under ulimit -v" {
    has_known_uses record --heap --no-counters --no-stacks -- "$BATS_FILE_TMPDIR/allocating"
    has_known_uses record --heap -- prlimit --as=$((250 << 20)) "$BATS_FILE_TMPDIR/allocating"
    build unoptimised allocating.c -O0 -fcf-protection -pthread
    has_known_uses record --heap --waits -- ./unoptimised
    build static allocating.c -O2 -static -pthread
    has_known_uses record --heap -- ./static
}

@test "call paths are estimates, marked so, that add up to their tags" {
    run -3 record --heap -- "$BATS_FILE_TMPDIR/allocating"
    equals "$(report '[.rows[] | select(.key.function | test("churn_")) | {(.key.function): .total}] | add
        | [.churn_small.allocations + .churn_large.allocations, (.churn_small.allocations / 6e5 - 1 | fabs < 0.1),
           (.churn_large.allocated_bytes / 432e5 - 1 | fabs < 0.2)] | join(" ")' --by function)" "800000 true true"
    equals "$(report '.rows[0].quality["total.allocations"]' --by function --where function=churn_small)" estimated
    contains "$("$TAGPROF" report --format folded --metric leaked_bytes --where use=library)" "main;strdup 12"
    [[ $("$TAGPROF" report) =~ 800,000\ +54.9\ MiB\ +-\ +-\ +churn.*~801,003 ]]
}

@test "every form of new is its caller's allocation, and bad_alloc is still caught" {
    build new allocating.cc -std=c++17 -O2
    run -0 record --heap -- ./new
    equals "$output $(uses)" "caught new:5,388,20,20"
    equals "$(report '.rows[0].key.symbol' --by symbol --where use=new --metric allocations)" main
}

@test "tcmalloc" {
    local library
    library=$("$CC" -print-file-name=libtcmalloc_minimal.so)
    needs_file "$library" "the package libgoogle-perftools-dev"
    LD_PRELOAD=$library has_known_uses record --heap -- "$BATS_FILE_TMPDIR/allocating"
}

@test "jemalloc, linked dynamically or statically, or preloaded" {
    local library
    library=$("$CC" -print-file-name=libjemalloc.so)
    needs_file "$library" "the package libjemalloc-dev"
    LD_PRELOAD=$library has_known_uses record --heap -- "$BATS_FILE_TMPDIR/allocating"
    build allocating allocating.c -O2 -pthread "${library%.so}_pic.a" -lstdc++ -lm
    has_known_uses record --heap -- ./allocating
    for library in "$library" "${library%.so}_pic.a"; do
        build new allocating.cc -std=c++17 -O2 "$library"
        run -0 record --heap -- ./new
        equals "$output $(uses)" "caught new:5,388,20,20"
    done
}

# total_of COMMAND...: prints the allocations and bytes that memcheck counts.
total_of() {
    valgrind --run-libc-freeres=no --run-cxx-freeres=no --undef-value-errors=no "$@" 2>&1 >/dev/null |
        awk '/total heap usage/ { gsub(",", ""); print $5, $9 }'
}

@test "duktape's and the JSON program's allocations equal memcheck's" {
    local program early
    needs valgrind
    needs_file /usr/share/duktape/duktape.c "the package duktape-dev"
    needs_file /usr/include/nlohmann/json.hpp "the package nlohmann-json3-dev"
    # shellcheck source=testsuite/programs/programs.sh
    source "$SOURCE/testsuite/programs/programs.sh"
    # The C++ library allocates its reserve for exceptions before the program's code starts.
    echo 'int main() {}' >empty.cc
    build_plain empty empty.cc -Wl,--no-as-needed
    for program in duktape json; do
        
        mkdir $program.o
        program_compile $program $program.o "$CC" "$CXX" -O0 -fplugin="$PLUGIN"
        program_link $program $program $program.o "$CC" "$CXX" -O0
        record --heap -- ./$program 1 >/dev/null 2>&1
        read -ra early <<<"$([[ $program == json ]] && total_of ./empty || echo 0 0)"
        equals "$(report ".totals | \"\(.allocations + ${early[0]}) \(.allocated_bytes + ${early[1]})\"")" "$(total_of ./$program 1)"
    done
}

@test "attached, it follows later allocations, says so, and leaves the allocator as it was" {
    local round
    "$BATS_FILE_TMPDIR/allocating" round >rounds 3>&- &
    STRAYS=($!)
    eventually grep -q round rounds
    for round in 1 2 3 4 5; do
        record --heap --waits -p "${STRAYS[0]}" --duration 0.1
        contains "$round $(report '.notices[]')" "allocations from before the recording are unknown"
        equals "$(report '.totals | .allocations > 100 and (.allocated_bytes - 72 * .allocations | fabs) < 200 and .peak_bytes == 216' --where use=churn) $(report .counts)" "true exact"
    done
    run ! grep -q tagprof-1 "/proc/${STRAYS[0]}/maps"
    kill -0 "${STRAYS[0]}"
}

@test "no allocation is missed because the recorder leaves before it has answered" {
    local round
    # Each of these calls is new to the recorder.
    printf 'free(kept = malloc(%d));\n' {1..3000} >calls.h
    cat >places.c <<'END'
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>
void *volatile kept;
int main(void)
{
    if (fork() && fork() && fork()) return write(1, "ready\n", 6), pause();
    for (prctl(PR_SET_PDEATHSIG, SIGKILL);;) {
#include "calls.h"
    }
}
END
    build places places.c
    ./places >said 3>&- &
    STRAYS=($!)
    eventually grep -q ready said
    for round in 1 2 3; do
        record --heap --no-samples -p "${STRAYS[0]}" --duration 0.001
        equals "$round $(report '[.notices[] | select(test("from before the recording") | not)]')" "$round []"
    done
}

@test "pprof reads a heap profile, diff gates a tag, and the timeline and the database have the heap" {
    run -3 record --heap -o before.data -- "$BATS_FILE_TMPDIR/allocating"
    sed 's/allocate(100)/allocate(110)/' "$INPUTS/allocating.c" >more.c
    build more more.c -O2 -pthread
    run -3 record --heap -- ./more
    "$TAGPROF" diff --metric allocations --where use=producer --fail-above 0% before.data tagprof.data
    "$TAGPROF" diff --metric allocated_bytes --where use=churn --fail-above 0% before.data tagprof.data
    fails_with "allocated_bytes" "$TAGPROF" diff --metric allocated_bytes --where use=producer --fail-above 5% before.data tagprof.data
    fails_with "needs exact sums" "$TAGPROF" diff --metric allocations --where function=allocate --fail-above 5% before.data tagprof.data

    [[ $("$TAGPROF" report --format timeline) =~ "most live".*"KiB  |".*"|  producer" ]]
    "$TAGPROF" db --db trials.db load tagprof.data
    equals "$(TAGPROF_DB=trials.db report '.rows | del(.[].threads)' --by use,function db:1)" "$(report '.rows | del(.[].threads)' --by use,function)"

    needs go
    "$TAGPROF" report --format pprof -o heap.pprof before.data
    contains "$(GOCACHE=$PWD/go go tool pprof -symbolize=none -top -alloc_objects -tagfocus=use=churn heap.pprof)" "accounting for 800000,"
    contains "$(GOCACHE=$PWD/go go tool pprof -symbolize=none -top -inuse_space -unit=B -tagfocus=use=child heap.pprof)" "accounting for 5000B,"
}

@test "a program without the plugin, or with a malloc of its own, gets a notice and no amounts" {
    record --heap -- true
    contains "$(report '.notices[], .totals.allocations')" "--heap found no allocator to follow"
    fails_with "allocations" "$TAGPROF" report --metric allocations
    build sanitized allocating.cc -std=c++17 -O1 -fsanitize=address
    ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 record --heap -- ./sanitized || true
    contains "$(report '.notices[]')" "has a malloc of its own"
    equals "$(report '.rows[0].quality["self.allocations"]' --by use)" estimated
}
