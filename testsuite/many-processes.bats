#!/usr/bin/env bats
# Reports on more threads and functions than are kept apart by default; see lib/profile/fold.h.
# shellcheck disable=SC2016 # Quoted dollars are for jq.
# bats file_tags=quick

load support/helpers
load support/views

# 300 children each call 400 functions; the Nth child calls f1 N times more.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    {
        printf '#include <%s.h>\n' unistd sys/wait
        echo 'volatile int sink;'
        printf 'void f%d(void) {\nsink++; }\n' {1..400}
        echo 'int main(void) { for (int n = 1; n <= 300; n++) { if (!fork()) {'
        printf 'f%d();\n' {1..400}
        echo 'while (n--) f1();'
        echo '_exit(0); } wait(0); } }'
    } >server.c
    build server server.c -O0
    record --no-samples -- ./server
}

setup() {
    needs jq
    export XDG_DATA_HOME=$BATS_TEST_TMPDIR/data
    cd "$BATS_FILE_TMPDIR" || return
}

@test "counts are exact by every key, and add up to the same instructions" {
    local all=$((300 + 300 * 301 / 2)) keys
    equals "$(calls_of f1) $(calls_of f400) $(report .counts)" "$all 300 exact"
    equals "$(report '.rows[0].count' --by line --where line=server.c:5)" $all
    equals "$(report '[.rows[].count | select(. > 0)] | sort == [range(2; 302)]' \
        --by process,function --where function=f1)" true
    for keys in function line file block module process thread-name rank; do
        equals "$keys $(report '[.rows[].self.instructions] | add' --by $keys)" "$keys $(report .totals.instructions)"
    done
}

@test "one process can be selected, also from a trial" {
    local process input
    process=$(report '.rows[] | select(.count == 101) | .key.process' --by process,symbol --where symbol=f1)
    "$TAGPROF" db load tagprof.data
    for input in tagprof.data db:1; do
        equals "$(calls_of f1 --where "process=$process" $input) $(calls_of f2 --where "process!=$process" $input)" "101 299"
    done
}

@test "an imbalance is right, or is not given" {
    equals "$(report '.rows[0].threads.instructions' --by symbol --where symbol=f400)" null
    equals "$(report '[.rows[].self.instructions | select(. > 0)] | [length, (unique | length)] | join(" ")' \
        --by thread --where symbol=f400)" "300 1"
}

@test "the page and pprof give no thread the instructions of others" {
    write_as html
    browse folded report.html
    run -0 write_as pprof
    contains "$output" "too many threads"
    equals "$(gzip -dc report.pprof | grep -ac thread)" 0
    equals "$(report .totals.counted_instructions report.pprof)" "$(report .totals.instructions)"
}
