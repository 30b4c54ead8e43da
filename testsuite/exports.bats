#!/usr/bin/env bats
# Each format for another tool, as that tool reads it.
# bats file_tags=quick

load support/helpers
load support/views

FLAME_GRAPH=/usr/share/perl5/Devel/NYTProf/flamegraph.pl

pprof() {
    GOCACHE=$BATS_TEST_TMPDIR/go go tool pprof -symbolize=none "$@" report.pprof | tr -s ' '
}

@test "folded stacks have the tags as outer frames, and make a flame graph" {
    needs_file $FLAME_GRAPH "the package libdevel-nytprof-perl"
    record_views -g
    write_as folded "${KNOWN[@]}"
    grep -qx 'query=Q1;operator=Scan;.*main;first;faults;inlined_faults;touch_page 10' report.folded
    perl $FLAME_GRAPH report.folded >graph.svg 2>complaints
    [[ ! -s complaints ]]
    grep -q 'query=Q2 (60 samples, 60.00%)' graph.svg
    grep -q 'operator=Sort (45 samples, 45.00%)' graph.svg

    record_names
    write_as folded "${KNOWN[@]}"
    perl $FLAME_GRAPH report.folded >graph.svg
    grep -qF 'name=a\x3bb (2 samples' graph.svg
    grep -qF 'name=two\x0alines (5 samples' graph.svg
}

# bats test_tags=slow
@test "pprof has the stacks, the tags as labels, and the instructions" {
    needs go
    record_views -g
    write_as pprof "${KNOWN[@]}"
    run -0 pprof -tags
    contains "$output" "45.0 (45.00%): Sort"
    contains "$output" "40.0 (40.00%): Q1"
    [[ $(pprof -top -tagfocus=operator=Join) =~ " 0 0% "[0-9.%]+" 30 "[0-9.%]+" first" ]]
    write_as pprof
    contains "$(pprof -top -sample_index=counted_instructions)" " of $(report .totals.instructions) total"

    record_names
    write_as pprof "${KNOWN[@]}"
    contains "$(pprof -tags)" '3.0 (20.00%): "x",y'
}

@test "callgrind_annotate finds the report's totals, and each function's share" {
    local expected
    needs callgrind_annotate
    record_views
    write_as callgrind
    run -0 --separate-stderr callgrind_annotate --show-percs=no --threshold=100 --auto=no report.callgrind
    equals "${stderr-}" ""
    output=$(tr -d , <<<"$output" | sed -E 's/ +/ /g; s/^ //')
    contains "$output" "$(report '.totals | "\(.instructions) \(.samples)"') PROGRAM TOTALS"
    expected=$(report '.totals.instructions' --where symbol=quarters)
    grep -qE "^$expected [0-9.]+ .*views.c:quarters" <<<"$output"
}

@test "genhtml reads the lcov export, whose counts at -O0 are those of the source" {
    needs genhtml
    build views views.c -O0 -pthread
    record --no-samples -- ./views
    write_as lcov
    grep -qx 'DA:22,250' report.lcov
    grep -qx 'FNDA:10,quarters' report.lcov
    run -0 genhtml -o pages report.lcov
    [[ $output != *WARNING* ]]
    sed 's/<[^>]*>//g' pages/*/views.c.gcov.html | grep -qE '22 +250 : +sink = i;'
}

# bats test_tags=slow
@test "speedscope reads the trace" {
    record_views
    write_as trace "${KNOWN[@]}"
    equals "$(jq -r '[.traceEvents[] | select(.ph == "B" and (.name | test("^query"))) | .name] | unique | join(" ")' report.trace)" \
        "query=Q1 query=Q2"
    equals "$(jq -r '.traceEvents[] | select(.ph == "i") | .name' report.trace)" load
    record_names
    write_as trace "${KNOWN[@]}"
    browse speedscope report.trace
}
