#!/usr/bin/env bats
# The views in a terminal: annotated code, the timeline, callers, ranges of time, and diff.
# bats file_tags=quick

load support/helpers
load support/views

squeezed() {
    "$TAGPROF" "$@" | tr -s ' '
}

@test "annotate gives each source line its runs, for a function or a tag" {
    record_views
    run -0 squeezed annotate quarters
    contains "$output" " 1,000 21 if (i % 4 == 0)"
    contains "$output" " 250 22 sink = i;"
    run -0 squeezed annotate operator=Sort
    [[ $output =~ " 45 "[^$'\n']*"*page = 1;" ]]
    fails_with "no function or tag is called 'halves'" "$TAGPROF" annotate halves
}

@test "annotate --asm has objdump's instructions, trip counts and branch probabilities" {
    needs objdump
    build views views.c -O0 -pthread
    record --no-samples -- ./views
    objdump -d --no-show-raw-insn --disassemble=quarters views | sed -nE 's/^ +([0-9a-f]+):.*/\1/p' >expected
    rm views
    run -0 squeezed annotate --asm quarters
    equals "$(grep -v ' ; .*:[0-9]' <<<"$output" | sed -nE 's/^( [0-9,]+)? ([0-9a-f]{3,}) [a-z].*/\2/p')" "$(<expected)"
    # The test runs once more than the body.
    contains "$output" "a loop of 101.0 rounds"
    contains "$output" "taken 75.0%"
}

@test "annotate says that a source is missing, and still has its counts" {
    cp "$INPUTS"/{views.c,faults.h} .
    record_views
    mkdir moved
    mv views.c moved
    run -0 squeezed annotate quarters
    contains "$output" " 250 22"
    contains "$output" "views.c is missing"
    contains "$(squeezed annotate quarters --source-map =moved)" "sink = i;"
}

@test "the timeline has each tag when it ran, and the ends of phases" {
    record_views
    run -0 "$TAGPROF" report --format timeline "${KNOWN[@]}"
    [[ $output =~ 40.0%\ +\|[^|]*[^\ |]\ {40,}\|\ +Q1 ]]
    [[ $output =~ 60.0%\ +\|\ {40,}[^\ |][^|]*\|\ +Q2 ]]
    contains "$output" "end of load"
}

@test "--time keeps the samples of a range, and leaves out the counts" {
    record_views
    equals "$(faults_by query --time ..900ms)" "Q1=40"
    equals "$(faults_by query --time 0.9..)" "Q2=60"
    equals "$(report .counts --time 0.9..)" none
    fails_with "--time takes FROM..TO" "$TAGPROF" report --time 2..1
}

@test "callers and callees share a function's samples" {
    local totals='[.rows[] | select(.total.samples >= 40) | "\(.key[])=\(.total.samples)"] | join(" ")'
    record_views -g
    # A first call of mmap may fault too.
    [[ $(report "$totals" --callers faults) =~ ^second=6[0-3]\ first=4[0-3]$ ]]
    equals "$(report "$totals" --callees inlined_faults)" "touch_page=100"
    fails_with "no function is called 'nobody'" "$TAGPROF" report --callers nobody
}

@test "flows are in the JSON report, and a wrong one is a compile error" {
    record_views
    equals "$(report '[.flows[] | "\(.level):\(.from.name)>\(.to.name)"] | join(" ")')" \
        "operator:Scan>Join operator:Join>Sort"
    printf '#pragma tagprof flow(operator, "Scan")\nint main(void) { return 0; }\n' >wrong.c
    fails_with "wrong.c:1" build wrong wrong.c
}

record_before_and_after() {
    build views views.c -O1 -pthread
    record --no-samples -o before -- ./views
    build views views.c -O1 -pthread -DROUNDS=200 -falign-functions=256
    record --no-samples -o after -- ./views
}

# bats test_tags=slow
@test "diff matches by name across a rebuild, and its change is callgrind's" {
    local rounds counted=()
    needs valgrind callgrind_annotate
    record_before_and_after
    for rounds in 100 200; do
        build_plain plain views.c -O1 -pthread -DROUNDS=$rounds
        valgrind -q --tool=callgrind --toggle-collect=quarters --callgrind-out-file=counted ./plain
        counted+=("$(sed -n 's/^totals: //p' counted)")
    done
    equals "$("$TAGPROF" diff --format json before after |
        jq -r '.rows[] | select(.instructions.change != 0) | "\(.key.function) \(.instructions.change)"')" \
        "quarters $((counted[1] - counted[0]))"
    contains "$(squeezed diff before after)" "% quarters"
}

# bats test_tags=slow
@test "diff --fail-above gates on exact counts alone" {
    record_before_and_after
    run -0 "$TAGPROF" diff --fail-above 0% before before
    run -0 "$TAGPROF" diff --fail-above 2% after before
    run -1 "$TAGPROF" diff --fail-above 2% before after
    contains "$output" "which is more than 2%"
    run -0 "$TAGPROF" diff --fail-above 100% before after
    run -0 "$TAGPROF" diff --fail-above 2% --where function=main before after
    record --no-counters -o sampled -- ./views
    run -2 "$TAGPROF" diff --fail-above 2% before sampled
    contains "$output" "needs exact counts"
    run -2 "$TAGPROF" diff before missing
}

@test "diff tells a change in samples from noise" {
    local count
    for count in 100 120 200; do
        printf '#include "faults.h"\nint main(void) { faults(%d); }\n' $count >main.c
        build main main.c -I"$INPUTS"
        record_faults -o $count -- ./main
    done
    # Three deviations are 3 * sqrt(220) = 44, and 3 * sqrt(300) = 52.
    equals "$("$TAGPROF" diff --format json "${KNOWN[@]}" 100 120 | jq -c .totals.samples)" \
        '{"before":100,"after":120,"beyond_noise":false}'
    equals "$("$TAGPROF" diff --format json "${KNOWN[@]}" 100 200 | jq .totals.samples.beyond_noise)" true
}

@test "every view says what a recording lacks" {
    local format
    record --no-samples -o empty -- true
    for format in folded pprof callgrind lcov trace; do
        run -0 "$TAGPROF" report --format $format -o out empty
        contains "$output" "note: the recording has n"
    done
    contains "$("$TAGPROF" report --format timeline empty)" "there are no samples"
    contains "$("$TAGPROF" diff empty empty)" "nothing to compare"
    mv empty tagprof.data
    fails_with "there is nothing to annotate" "$TAGPROF" annotate
}
