#!/usr/bin/env bats
# `tagprof report`: keys, formats, and inputs that are odd or damaged.
# bats file_tags=quick

load support/helpers

record_branches() {
    cp "$INPUTS/branches.c" .
    build counted branches.c
    record "$@" -- ./counted >/dev/null
}

@test "the overview has the run, the tree of levels, and the hottest functions and lines" {
    build nesting nesting.c -O2
    record_faults -- ./nesting
    run -0 "$(dirname "$TAGPROF")/tagprof-report"
    local part
    for part in "Command  ./nesting" " wall, " " user, " " system, " " blocked" " unattributed, " \
        " lost" "Counts   exact" "query > operator" calls faults.h:; do
        contains "$output" "$part"
    done
    # Each row of the tree ends in its name, which is indented by two for each level.
    equals "$(awk '/[^ ]  Q[12]$/ { query = $NF } /[^ ]    (Right|Sort)$/ { print query, $NF }' <<<"$output" | sort | xargs)" \
        "Q1 Sort Q2 Right"
    [[ $output != *$'\e'* ]]
}

@test "colour appears on a terminal, unless NO_COLOR is set" {
    needs script
    record_branches
    contains "$(TERM=xterm NO_COLOR='' script -qec "'$TAGPROF' report" /dev/null </dev/null)" $'\e[1m'
    [[ $(TERM=xterm NO_COLOR=1 script -qec "'$TAGPROF' report" /dev/null </dev/null) != *$'\e'* ]]
}

@test "by every key the rows add up to the same totals" {
    build nesting nesting.c -O2
    PMI_RANK=3 record_faults -g -- ./nesting
    local key samples instructions
    samples=$(report .totals.samples)
    instructions=$(report .totals.instructions)
    for key in query level:operator symbol function line block path module thread process rank host \
        cpu phase query,operator,line; do
        equals "$(report '[.rows[].self.samples] | add' --by "$key")" "$samples"
        [[ $key == path || $key == cpu ]] ||
            equals "$(report '[.rows[].self.instructions] | add' --by "$key")" "$instructions"
    done
    equals "$(report '.rows[0].key | "\(.rank) \(.host)"' --by rank,host)" "3 $(uname -n)"
}

@test "--where joins values of one key by or, and keys by and" {
    build nesting nesting.c -O2
    record_faults -- ./nesting
    equals "$(report .totals.samples --where function=touch_page --where operator=Left \
        --where operator=Join)" 20
    equals "$(report .totals.samples --where function=touch_page --where query=Q2 --where operator=)" 64
}

@test "a level may have the name of a key" {
    printf '#pragma tagprof tag(thread, "pool")\nint main(void) {}\n' >clash.c
    build clash clash.c
    record --no-samples -- ./clash
    equals "$(report '.rows[0].key["level:thread"]' --by level:thread)" pool
}

@test "C++ names are demangled, and a cold part goes with its function" {
    build classes classes.cc -O2
    record --no-samples -- ./classes
    contains "$(nm classes)" main.cold
    run -0 report '.rows[].key.symbol'
    contains "$output" "(anonymous namespace)::fail()"
    [[ $output != *cold* && $output != *_Z* ]]
}

@test "several recordings are summed, and one without counts makes the sum approximate" {
    record_branches -o one
    record -o two -- ./counted
    record -o three --no-counters -- ./counted
    equals "$(calls_of collatz one two) $(report .counts one two)" "2000 exact"
    equals "$(report .counts one three)" approximate
}

@test "CSV has a header and one line for each row" {
    record_branches --no-samples
    "$TAGPROF" report --format csv --by symbol -o table.csv
    equals "$(head -n 1 table.csv)" "symbol,count,samples,instructions,total_samples,counts"
    grep -Eq '^collatz,1000,0,[0-9]+,0,exact$' table.csv
    equals "$(wc -l <table.csv)" 4
}

@test "any name stays text, in every format and locale" {
    local name number=0
    for name in '=1+1' '\"x\",y' '</script>' 'a;b' 'größe' 'bell\a\033[2J' 'line\nbreak' 'bad\377'; do
        printf '#pragma tagprof tag(t, "%s")\n' "$name"
        printf '__attribute__((constructor)) void f%d(void) {}\n' $((number++))
    done >names.c
    echo 'int main(void) {}' >>names.c
    build names names.c
    record --no-samples -- ./names
    equals "$(LC_ALL=C report '[.rows[].key.t | values] | sort | tojson' --by t)" \
        '["\"x\",y","</script>","=1+1","a;b","bad\\xff","bell\u0007\u001b[2J","größe","line\nbreak"]'
    run -0 "$TAGPROF" report --by t --format csv
    contains "$output" $'\n"\'=1+1",'
    contains "$output" $'\n"""x"",y",'
    contains "$output" $'\nbell\\x07\\x1b[2J,'
    contains "$output" $'\n"line\nbreak",'
    echo "$output" >names.csv
    equals "$(report '[.rows[] | select(.key.t == "a;b").self.instructions]' --by t names.csv)" \
        "$(report '[.rows[] | select(.key.t == "a;b").self.instructions]' --by t)"
    run -0 "$TAGPROF" report --by t
    contains "$output" 'bell\x07\x1b[2J'
    contains "$output" 'größe'
}

@test "a damaged recording is named, and the whole ones are still shown" {
    record_branches -o good
    head -c -9 good >truncated
    cp good flipped
    printf '\xff\x00' | dd of=flipped bs=1 seek=60 conv=notrunc status=none
    cp good newer
    printf '\x63' | dd of=newer bs=1 seek=8 conv=notrunc status=none
    : >empty
    fails_with "truncated: the recording is truncated" "$TAGPROF" report truncated
    fails_with "flipped: the recording is damaged" "$TAGPROF" report flipped
    fails_with "newer: the recording has format version 99" "$TAGPROF" report newer
    fails_with "empty: the file is empty" "$TAGPROF" report empty
    fails_with "counted: not a tagprof recording" "$TAGPROF" report counted
    fails_with "absent: No such file" "$TAGPROF" report absent
    fails_with "there is no tagprof.data" "$TAGPROF" report
    run -1 "$TAGPROF" report --format json -o report.json good flipped
    equals "$(jq '.rows[] | select(.key.symbol == "collatz").count' report.json)" 1000
}

@test "mistakes in options are named" {
    record_branches
    fails_with "'operater' is neither a key nor a level" "$TAGPROF" report --by symbol,operater
    fails_with "unknown format 'xml'" "$TAGPROF" report --format xml
    fails_with "--where takes KEY=VALUE" "$TAGPROF" report --where symbol
    fails_with "-o would overwrite it" "$TAGPROF" report -o tagprof.data
    fails_with "cannot write /dev/full" "$TAGPROF" report -o /dev/full
    fails_with "no function matches 'nothing'" "$TAGPROF" inspect counted nothing
    fails_with "has no dictionary" "$TAGPROF" inspect /bin/true
    fails_with "not an ELF" "$TAGPROF" inspect branches.c
}
