#!/usr/bin/env bats
# Every view takes every input that has the data, and inputs of different kinds add up.
# shellcheck disable=SC2016 # Quoted dollars are for jq.
# bats file_tags=quick
# shellcheck disable=SC2153 # The helpers set SOURCE and INPUTS.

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

@test "inputs that number their threads alike keep their hosts apart" {
    printf 'name,host,self (ms)\nf,h1,11\nf,h2,35\n' >one.csv
    printf 'name,host,self (ms)\nf,h3,100\nf,h1,1\n' >other.csv
    "$TAGPROF" db load one.csv
    "$TAGPROF" db load other.csv
    "$TAGPROF" db load one.csv other.csv
    local inputs
    for inputs in "one.csv other.csv" "db:1 db:2" "db:1 other.csv" db:3; do
        # shellcheck disable=SC2086 # Several inputs.
        equals "$(report '[.rows[] | "\(.key.host)=\(.self.time)"] | join(" ")' --by host $inputs)" "h3=100 h2=35 h1=12"
    done
    equals "$(report '[.rows[] | select(.self.time) | "\(.key.host)=\(.self.time)"] | join(" ")' \
        --by host other.csv "$IMPORTS/tau" --metric time)" "h3=100 h1=1"

    "$TAGPROF" db load one.csv one.csv
    equals "$("$TAGPROF" db show 4 --format json | jq -r .metadata.threads)" 2
}

@test "a recording and other inputs make one TAU folder" {
    "$TAGPROF" report --format tau -o folder "$RELEASED/nesting.data" "$IMPORTS/callgrind.out"
    equals "$(report '"\(.totals.Ir) \(.totals.INSTRUCTIONS)"' folder)" \
        "10 $(report .totals.instructions "$RELEASED/nesting.data")"
}

@test "no inclusive cost counts a recursion twice, by any key" {
    # main (1) calls even, which with odd (10 each) calls down three levels, and then leaf (100).
    printf '%s\n' 'events: Ir' fl=a.c fn=main '1 1' cfn=even 'calls=1 2' '1 130' \
        fn=even '2 20' cfn=odd 'calls=1 3' '2 120' cfn=leaf 'calls=1 4' '2 100' \
        fn=odd '3 10' cfn=even 'calls=1 2' '3 110' fn=leaf '4 100' >cycle
    equals "$(rows Ir caller,function cycle)" \
        "-/main:1/131/- even/leaf:-/100/1 even/odd:-/-/1 main/even:-/130/1 odd/even:-/-/1"
    equals "$(rows Ir block cycle)" "-:131/-/-"
    equals "$(rows Ir caller cycle)" "-:1/131/- even:-/-/- main:-/130/- odd:-/-/-"
}

@test "timers that overlap others are in no row of what lacks their tags" {
    local keys
    "$TAGPROF" report --format tau -o folder "$RELEASED/nesting.data"
    for keys in block line "query --where query="; do
        # shellcheck disable=SC2086 # Keys and options.
        equals "$(report '[.rows[].self.INSTRUCTIONS] | add' --by $keys folder)" "$(report .totals.instructions "$RELEASED/nesting.data")"
    done
}

@test "--time refuses an input without times, stored or not" {
    "$TAGPROF" db load "$IMPORTS/callgrind.out"
    local input
    for input in "$IMPORTS/callgrind.out" db:1; do
        fails_with "no times of samples, which --time needs" "$TAGPROF" report --format csv --time 0..1 "$input"
    done
}

@test "time is divided by calls only if both are of the same runs" {
    contains "$("$TAGPROF" report --by symbol "$IMPORTS/perf.txt" "$RELEASED/views.data")" calls
    [[ $("$TAGPROF" report --by symbol "$IMPORTS/perf.txt" "$RELEASED/views.data") != *time/call* ]]
}
