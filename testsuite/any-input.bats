#!/usr/bin/env bats
# Every view takes every input that has the data, and inputs of different kinds add up.
# shellcheck disable=SC2016 # Quoted dollars are for jq.
# bats file_tags=quick

load support/helpers
load support/imports

RELEASED=$SOURCE/testsuite/released/0.1
IMPORTS=$INPUTS/import

run_callgrind() {
    needs valgrind callgrind_annotate
    build_plain crew crew.c -O1 -g -pthread
    valgrind -q --tool=callgrind --callgrind-out-file=original ./crew
}

# inclusive FILE: prints what callgrind_annotate gives the parsers, with their callees.
inclusive() {
    callgrind_annotate --inclusive=yes --threshold=100 --auto=no "$1" |
        sed -n 's/^ *\([0-9,]*\) .*crew\.c:\(parse_[a-z]*\).*/\2=\1/p' | tr -d , | sort -t= -k1,1 -k2nr | sort -su -t= -k1,1 | xargs
}

@test "a callgrind file keeps its calls and inclusive costs when exported or stored" {
    run_callgrind
    "$TAGPROF" report --format callgrind -o exported original
    "$TAGPROF" db load original
    "$TAGPROF" report --format callgrind -o stored db:1

    local expected input
    expected=$(inclusive original)
    [[ $expected == parse_list=[1-9]*" "parse_number=[1-9]* ]]
    equals "$(inclusive exported)" "$expected"
    equals "$(inclusive stored)" "$expected"
    for input in original exported db:1 stored; do
        equals "$(report '[.rows[] | "\(.key.function)=\(.total.Ir)"] | sort | join(" ")' \
            --by function --where 'function~parse_[ln][iu][sm]*' "$input")" "$expected"
        equals "$(report '.rows[] | "\(.key.caller) \(.count)"' --callers parse_number "$input")" "parse_list 5000"
    done
}

@test "annotate shows a callgrind file's lines" {
    run_callgrind
    local cost
    cost=$(callgrind_annotate --show-percs=no --threshold=100 original | awk '/sink\+\+;/ { print $1 }')
    [[ $("$TAGPROF" annotate parse_number original | grep -F 'sink++;') == *" $cost "* ]]
}

@test "a recording beside a TAU folder loses neither's metrics" {
    local totals='.totals | to_entries | map("\(.key)=\(.value)") | sort | join("\n")' input
    "$TAGPROF" db load "$RELEASED/nesting.data" "$IMPORTS/tau"
    for input in "$RELEASED/nesting.data $IMPORTS/tau" "$IMPORTS/tau $RELEASED/nesting.data" db:1; do
        # shellcheck disable=SC2086 # Several inputs.
        equals "$(report "$totals" $input)" \
            "$( (report "$totals" "$RELEASED/nesting.data" && report "$totals" "$IMPORTS/tau") | grep -v =0$ | LC_ALL=C sort)"
    done
    equals "$(calls_of twins db:1)" 3
}

@test "counts that one input has only approximately make the sum so, in any order" {
    "$TAGPROF" report --format csv "$RELEASED/nesting.data" | sed 's/,exact/,approximate/' >rows.csv
    equals "$(report .counts rows.csv "$RELEASED/nesting.data") $(report .counts "$RELEASED/nesting.data" rows.csv)" \
        "approximate approximate"
}

@test "annotate takes a trial" {
    "$TAGPROF" db load "$RELEASED/views.data"
    equals "$("$TAGPROF" annotate quarters db:1)" "$("$TAGPROF" annotate quarters "$RELEASED/views.data")"
    contains "$("$TAGPROF" annotate --asm quarters db:1)" "taken 75.0%"
    "$TAGPROF" db load "$IMPORTS/tau" "$RELEASED/views.data"
    contains "$("$TAGPROF" annotate --asm --metric instructions quarters db:2)" "taken 75.0%"
}

@test "a build that several ranks ran is shown once" {
    build crew crew.c -O1 -pthread
    local rank
    for rank in 0 1 2; do
        mkdir $rank
        cp crew $rank
        (cd $rank && OMPI_COMM_WORLD_RANK=$rank record --no-samples -o ../$rank.data -- ./crew)
    done
    run -0 "$TAGPROF" annotate --asm parse_number ./?.data
    equals "$(grep -c ' ret' <<<"$output")" 1
    contains "$(grep ' ret' <<<"$output")" " 15,000 "
    equals "$(report '.rows | map(.count) | join(" ")' --by module,symbol --where symbol=parse_number ./?.data)" 15000
}

@test "unnamed code is kept apart by its module" {
    printf 'app 7 10.00000%d: 1000 cpu-clock:\n\t401000 %s (%s)\n\t401100 main+0x20 (/opt/app)\n\n' \
        1 '[unknown]' /usr/lib/libz.so.1 2 '[unknown]' /usr/lib/libz.so.1 3 '[unknown]' /usr/lib/libm.so.6 \
        4 parse /opt/app 5 parse /usr/lib/libz.so.1 >printed
    equals "$(rows samples function printed)" \
        "[libm.so.6]:1/1/- [libz.so.1]:2/2/- main:0/5/- parse (app):1/1/- parse (libz.so.1):1/1/-"
}
