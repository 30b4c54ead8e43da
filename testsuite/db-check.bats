#!/usr/bin/env bats
# `tagprof db check` as a gate, and what the database says of names and dates that match nothing.
# shellcheck disable=SC2154 # bats sets stderr.
# bats file_tags=quick

load support/helpers

setup() {
    needs jq
    cd "$BATS_TEST_TMPDIR" || return
    export TAGPROF_DB=$PWD/profiles.db
}

db() {
    "$TAGPROF" db "$@"
}

# trial MILLISECONDS [OPTION]...: loads one in which join takes so long.
trial() {
    printf 'name,ms\njoin,%s\n' "$1" >run.csv
    db load "${@:2}" run.csv >/dev/null
}

trials() {
    local time
    for time; do trial "$time"; done
}

# failing FIRST LAST [OPTION]...: prints the trials whose check fails.
failing() {
    local id
    for id in $(seq "$1" "$2"); do
        db check "$id" "${@:3}" >/dev/null || echo "$id:$?"
    done | xargs
}

@test "a regression fails on a retry and on later commits, until it is fixed or accepted" {
    trials 100 101 99 100 101 100 120 121 119 100 130 131
    equals "$(failing 2 12)" "7:1 8:1 9:1 11:1 12:1"
    equals "$(db check 9 --format json | jq -c '.rows[0] | [.baseline, .since, .trials]')" "[1,7,6]"
    contains "$(db check 12)" "tagprof db accept 12"

    db accept 11 --reason 'a safer hash'
    trials 129 150
    equals "$(failing 2 14)" "7:1 8:1 9:1 14:1"
    equals "$(db check 11 --format json | jq -c '[.passed, .rows[0].verdict]')" '[true,"accepted"]'
    db edit 11 --derive 'twice=time * 2'
    equals "$(db list --where 'check.accepted contains hash' --format json | jq -c 'map(.id)')" "[11]"
    db edit 11 --unset check.accepted
    equals "$(failing 11 13)" "11:1 12:1 13:1"
    fails_with "there is no trial 99" db accept 99
}

@test "a regression outlasts any window, and acceptance stays within its view" {
    local i
    for i in 1 2 3; do trial 100 --meta branch=main; done
    for i in {4..64}; do trial $((120 + i % 2)) --meta branch=main; done
    trial 120 --meta branch=topic
    trial 120 --meta branch=main
    db accept 65
    run -1 db check 66 --where 'branch = main'
    db check 66
}

@test "exact counts are judged by the best of them, whatever steps came before" {
    local rounds
    echo 'int atoi(const char *); int main(int count, char **words) { for (volatile int i = atoi(words[1]) * 1000; i--;); }' >loop.c
    build loop loop.c -O1
    for rounds in 100 112 112 100 90 70 72 74 119 70; do
        record --no-samples -- ./loop $rounds && db load
    done
    equals "$(failing 1 10 --metric instructions)" "1:2 2:1 3:1 8:1 9:1"
}

@test "what selects nothing is named with its nearest, and fails the gate" {
    trial 100 --meta branch=main && trial 100 --meta branch=main
    db view stable --where 'branch = mian'
    run -2 db check 2 --where 'branch = mian'
    contains "$output" "no trial meets 'branch = mian'; the nearest is 'main'"
    run -2 db check 2 --any --where 'branch = main' --where 'brnach = main'
    contains "$output" "no trial has the metadata 'brnach'; the nearest are 'branch'"
    run -2 db check 2 --view stable
    contains "$output" "the view 'stable' is empty: no trial meets 'branch = mian'"
    run -2 db check 2 --view stabel
    contains "$output" "the nearest is 'stable'"
    run -2 db check 2 --where 'id = 1' --where 'id = 2'
    contains "$output" "all the conditions at once"
    run -0 --separate-stderr db list --where 'branch = mian' --format json
    equals "$output" "[]"
    contains "$stderr" "the nearest is 'main'"
    fails_with "the nearest is 'join'" db history jion
    fails_with "no trial has tmie for join; the nearest is 'time'" db history join --metric tmie
}

@test "a level that the earlier trials lack cannot pass the gate" {
    printf '#pragma tagprof tag(stage, "all")\nint main(void) {}\n' >tagged.c
    tail -n 1 tagged.c >plain.c
    for name in plain tagged; do
        build $name $name.c && record --no-samples -- ./$name && db load
    done
    db check 2
    run -2 db check 2 --by stage
    contains "$output" "nothing to judge by 'stage'"
}

@test "history takes a C++ function by its short names" {
    cat >names.cc <<'END'
namespace ns {
template <class K> struct List { __attribute__((noipa)) void insert(K) {} };
__attribute__((noipa)) void both(int) {}
__attribute__((noipa)) void both(long) {}
}
int main() { for (int i = 0; i < 3; i++) ns::List<int>().insert(i); ns::both(1); ns::both(1L); }
END
    build names names.cc && record --no-samples -- ./names && db load
    for name in 'ns::List<int>::insert(int)' ns::List::insert insert _ZN2ns4ListIiE6insertEi; do
        equals "$(db history "$name" --metric calls --format json | jq '.[0].value')" 3
    done
    fails_with "ns::both(long)" db history ns::both
    db history 'both(long)'
}

@test "a date that no condition can match gets a warning when it is stored" {
    equals "$(trial 1 --meta 'date=4 Mar 2026' --meta update=weekly 2>&1)" ""
    equals "$(db list --where 'date = 2026-03-04' --format json | jq length)" 1
    contains "$(trial 1 --meta date=03/04/2026 2>&1)" "no condition on dates can match date '03/04/2026'"
    contains "$(db edit 1 --meta built=2026-02-30 2>&1)" "can match built '2026-02-30'"
}
