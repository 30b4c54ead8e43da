#!/usr/bin/env bats
# What the commands make of counts for each tag. The numbers can be read off inputs/following/trips.c.
# bats file_tags=quick

load support/helpers

# record_trips FLAGS [ARGUMENT]...: each argument adds 3 calls under the tag "long".
record_trips() {
    # shellcheck disable=SC2086 # Several flags.
    build trips following/trips.c $1
    record --no-samples -- ./trips "${@:2}"
}

counts() {
    report '[.rows[] | select(.key.query) | "\(.key.query)=\(.count)"] | sort | join(" ")' "$@"
}

@test "calls, lines and entries are counted for each tag" {
    local flags
    for flags in -O0 -O2 "-O2 $IN_SOURCE"; do
        record_trips "$flags"
        equals "$(counts --by query,symbol --where symbol=scan)" "long=3 short=50"
        equals "$(counts --by query,line --where 'line~*trips.c:8')" "long=30 short=100"
        equals "$(counts --by query)" "long=3 short=50"
    done
}

@test "a line's runs under different callers add up, and under the tags written in it they do not" {
    local flags input
    for flags in -O0 -O2 "-O2 $IN_SOURCE"; do
        record_trips "$flags"
        equals "$(report '.rows[0].count' --by line --where 'line~*trips.c:8')" 130
        contains "$("$TAGPROF" report --format lcov)" "DA:8,130"
    done
    cat >twice.c <<'END'
#define UNDER(name) _Pragma(#name)
volatile int sink;
__attribute__((noipa)) void both(void) { UNDER(tagprof tag(side, "a")) sink++; UNDER(tagprof tag(side, "b")) sink--; }
int main(void)
{
    both();
#pragma tagprof tag(query, "more")
    for (volatile int i = 0; i < 6; i++) both();
}
END
    build twice twice.c -O2 -fplugin-arg-tagprof-timers=none
    record -- ./twice
    "$TAGPROF" db load tagprof.data
    for input in tagprof.data db:1; do
        equals "$(report '.rows[0].count' --by line --where line=twice.c:3 "$input")" 7
        equals "$(report '[.rows[] | select(.key.side).count] | tostring' --by side,line "$input")" "[7,7]"
    done
}

@test "annotate shows a tag's own trips and branches" {
    record_trips -O0
    contains "$("$TAGPROF" annotate --where query=long scan | tr -s ' ')" " 30 8 sink = i;"
    contains "$("$TAGPROF" annotate --where query=short scan | tr -s ' ')" " 100 8 sink = i;"
    needs_machine x86_64
    contains "$("$TAGPROF" annotate --asm --where query=long scan)" "taken 90.0%"
    contains "$("$TAGPROF" annotate --asm --where query=short scan)" "taken 50.0%"
}

@test "diff and db check fail for the tag whose callees do more, and pass for the other" {
    record_trips -O2
    mv tagprof.data before
    record_trips -O2 twice
    run -1 "$TAGPROF" diff --where query=long --fail-above 2% before tagprof.data
    run -0 "$TAGPROF" diff --where query=short --fail-above 0% before tagprof.data

    "$TAGPROF" db load before
    "$TAGPROF" db load tagprof.data
    run -1 "$TAGPROF" db check 2 --tag query=long
    run -0 "$TAGPROF" db check 2 --tag query=short
    run -2 "$TAGPROF" db check 2 --tag query=shrot
    equals "$("$TAGPROF" db history query=long --metric instructions --format json | jq -r '[.[].value] | join(" ")')" \
        "$(report .totals.instructions --where query=long before) $(report .totals.instructions --where query=long)"
    equals "$(counts --by query,symbol --where symbol=scan db:2)" "long=6 short=50"
}

@test "a gate on a tag refuses to compare counts with callees and counts without" {
    record_trips -O2
    record --no-samples --no-tag-counts -o own -- ./trips
    run -2 "$TAGPROF" diff --where query=long --fail-above 2% own tagprof.data
    run -0 "$TAGPROF" diff --fail-above 0% own tagprof.data
}

@test "explain judges shared code by each tag's own branches" {
    needs_perf
    needs_machine x86_64
    sed 's/3 \* count/300000 * count/; s/i < 50;/i < 5000000;/; s/scan(100, 10)/scan(100, 4)/' \
        "$INPUTS/following/trips.c" >trips.c
    build trips trips.c -O0 -g
    record -- ./trips
    local query taken=()
    # The loop's own branch may be listed too, and the samples decide which comes first.
    for query in long short; do
        taken+=("$("$TAGPROF" explain --format json --where query=$query |
            jq '[.loops[].branches[] | select(.line | endswith("trips.c:7")) | .taken * 100 | round] | unique[]')")
    done
    equals "${taken[*]}" "75 50"
}
