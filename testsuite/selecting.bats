#!/usr/bin/env bats
# Choosing, grouping and ordering a report's rows. The expected numbers are those in inputs/crew.c.
# shellcheck disable=SC2016 # Quoted dollars are for jq.
# bats file_tags=quick

load support/helpers

record_crew() {
    build crew crew.c -O1 -pthread
    record_faults -g -- ./crew
}

# symbols [OPTION]...: prints the symbols that were called, in the report's order.
symbols() {
    report '[.rows[] | select(.count > 0) | .key.symbol] | join(" ")' --by symbol "$@"
}

@test "--where has patterns and negation, and = stays literal" {
    record_crew
    equals "$(symbols --sort count --where 'symbol~parse_*')" "parse_number parse_list"
    equals "$(symbols --where 'symbol~parse_*' --where 'symbol!=parse_list')" parse_number
    equals "$(symbols --where 'symbol!~parse_*' --where 'symbol!~[mw]*')" emit
    equals "$(symbols --sort count --where 'symbol~*_list' --where symbol=emit)" "parse_list emit"
    equals "$(symbols --where 'symbol=parse_*' 2>/dev/null)" ""
}

@test "a --where that selects nothing says so in every view, with the nearest names" {
    record_crew
    local view
    for view in report "report --format "{json,csv,html,folded,pprof,callgrind,lcov,timeline} annotate; do
        # shellcheck disable=SC2086 # A command and its options.
        "$TAGPROF" $view --where function=parse_lits -o out 2>said || true
        contains "$view: $(<said)" "parse_list"
    done
    "$TAGPROF" report --where symbol=emit --where thread-name=crew -o out 2>said
    contains "$(<said)" nothing
}

@test "a gate does not pass on nothing" {
    record_crew
    "$TAGPROF" diff --fail-above 1% --where symbol=emit tagprof.data tagprof.data
    run -2 "$TAGPROF" diff --fail-above 1% --where symbol=emti tagprof.data tagprof.data
    contains "$output" emit
    run -2 "$TAGPROF" diff --fail-above 1% --where symbol=emit --where thread-name=crew tagprof.data tagprof.data
}

@test "--where narrows --callers and --callees" {
    record_crew
    equals "$(report '[.rows[].key.caller] | join(" ")' --callers 'parse_*' --where function=parse_list)" main
    equals "$(report '.rows | length' --callees parse_list --where caller=main)" 0
}

@test "--sort and --metric order the rows" {
    record_crew
    local ours=(--where 'symbol~parse_*' --where symbol=emit --where symbol=work)
    [[ $(symbols "${ours[@]}") == "emit parse_list "* ]]
    [[ $(symbols "${ours[@]}" --sort count) == "parse_number parse_list "* ]]
    [[ $(symbols "${ours[@]}" --sort total) == *" parse_list parse_number" ]]
    [[ $(symbols "${ours[@]}" --metric instructions) == parse_*" emit work" ]]
    fails_with "self, total or count" "$TAGPROF" report --sort name
    fails_with instructions "$TAGPROF" report --metric instrucions
}

@test "--metric weighs the exports" {
    record_crew
    local instructions
    instructions=$(report .totals.instructions --where symbol=parse_number)
    # Each of its 5,000 calls runs the same few instructions.
    equals $((instructions % 5000)) 0
    equals "$("$TAGPROF" report --format folded --metric instructions --where symbol=parse_number |
        awk '{ sum += $NF } END { print sum }')" "$instructions"
    equals "$("$TAGPROF" report --format folded --where function=touch_page |
        awk '{ sum += $NF } END { print sum }')" 95
}

@test "rows may be files, and threads' names" {
    record_crew
    equals "$(faults_by thread-name)" "crew=5 heavy=60 light=30"
    equals "$(faults_by file | sed 's|.*/||')" "faults.h=95"
    equals "$(calls_of emit --where thread-name=light)" 2
}

@test "threads have the imbalance that ranks have" {
    record_crew
    # 0, 10, 20 and 60 have the mean 22.5.
    equals "$(report '.rows[0].threads.samples | "\(.min) \(.mean) \(.max) \(.imbalance * 1000 | round)"' \
        --where symbol=emit --where function=touch_page) $(report .thread_count)" "0 22.5 60 1667 4"
    contains "$("$TAGPROF" report --by symbol --where symbol=emit --where function=touch_page)" " 167% "
}

@test "a C++ function has the same short names everywhere, and long names are cut only in text" {
    cat >names.cc <<'END'
#include <map>
#include <string>
namespace ns {
template <class Key> struct List { __attribute__((noipa)) void insert(const Key &) { asm(""); } };
}
int main() { for (int i = 0; i < 7; i++) ns::List<std::map<std::string, std::string>>().insert({}); }
END
    build names names.cc -O1
    record --no-samples -- ./names
    local name full
    for name in ns::List::insert List::insert insert; do
        equals "$(report '.rows | map(.count) | join(" ")' --by symbol --where "function=$name")" 7
        contains "$("$TAGPROF" annotate "$name")" 'void insert(const Key &)'
    done
    full=$(report '.rows[0].key.symbol' --where symbol=ns::List::insert)
    contains "$full" "std::allocator<char>"
    contains "$("$TAGPROF" report --by symbol --full-names)" "$full"
    contains "$("$TAGPROF" report --format csv)" "$full"
    [[ $("$TAGPROF" report --by symbol) != *"$full"* ]]
}
