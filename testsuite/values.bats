#!/usr/bin/env bats
# Value profiles. The expected counts follow from inputs/values.c by arithmetic.
# shellcheck disable=SC2016,SC2086 # Dollars for jq; several flags in one word.
# bats file_tags=quick

load support/helpers

# values_in KIND FUNCTION [OPTION]...
values_in() {
    report ".values[] | select(.kind == \"$1\" and .function == \"$2\")"'
        | "\(.count)+\(.error): \(.values | map("\(.value)=\(.count)") | join(" "))"' "${@:3}"
}

has_the_known_values() {
    equals "$(values_in target run)" "200000+0: twice=150000 negated=50000"
    equals "$(values_in divisor run)" "200000+0: 7=120000 -3=40000 10=40000"
    equals "$(values_in size run)" "200000+0: 24=180000 100=20000"
    equals "$(values_in switch weigh)" "200000+0: -1=40000 0=40000 1=40000 2=40000 3=40000"
}

@test "targets, divisors, sizes and switch values are exact while there are few" {
    local flags
    build_plain plain values.c -O2 -pthread
    for flags in -O0 -O2 "-O3 -flto" "-O2 $IN_SOURCE" "-O2 $LEAN -static"; do
        build values values.c -pthread "$VALUES" $flags
        equals "$(./values) $(record -- ./values)" "$(./plain) $(./plain)"
        has_the_known_values
    done
}

@test "among many values, the true counts lie within the stated error" {
    build values values.c -O2 -pthread "$VALUES"
    record -- ./values
    equals "$(report '.values[] | select(.function == "scatter") | .error as $error
        | [.count, .values[0].value, .values[0].count <= 100000, .values[0].count + $error >= 100000,
           $error > 0, $error <= .count / 16, (.values[1:] | all(.count <= 2))] | join(" ")')" \
        "200000 1000 true true true true true"
    contains "$("$TAGPROF" report)" "at most its statement's error more"
}

@test "each thread has its own" {
    build values values.c -O2 -pthread "$VALUES"
    record -- ./values
    equals "$(values_in target run --where "thread=$(report '.rows[0].key.thread' --by thread)")" \
        "100000+0: twice=75000 negated=25000"
}

@test "the text report and annotate show them" {
    build values values.c -O2 -pthread "$VALUES"
    record -- ./values
    local shown
    for shown in "$("$TAGPROF" report)" "$("$TAGPROF" annotate run)"; do
        [[ $shown =~ target\ at\ [^$'\n']*values.c:[0-9]+,\ in\ run$'\n'\ *150,000\ +75.0%\ +twice ]]
    done
}

@test "targets in other modules and virtual functions have their names" {
    cat >calls.cc <<'END'
#include <stdlib.h>
struct shape { virtual int sides() const = 0; };
struct square : shape { int sides() const override { return 4; } } tile;
shape *volatile any = &tile;
long (*volatile absolute)(long) = labs;
int main() { return any->sides() - absolute(-4); }
END
    build calls calls.cc -O0 "$VALUES" -fPIE -pie
    record -- ./calls
    [[ $(report '[.values[].values[].value] | sort | join(",")') =~ ^(labs|imaxabs),square::sides\(\)\ const$ ]]
}

@test "phases divide them, and a pause leaves them out" {
    cat >phases.c <<'END'
#include <tagprof.h>
__attribute__((noipa)) int divide(int n) { return 1000 / n; }
void run(int n, int times) { while (times--) divide(n); }
int main(void) {
    run(2, 5);
    tagprof_snapshot("first");
    run(2, 3);
    tagprof_stop();
    run(9, 50);
    tagprof_start();
    run(4, 7);
    tagprof_snapshot("second");
}
END
    build phases phases.c -O2 "$VALUES"
    record -- ./phases
    equals "$(values_in divisor divide --where phase=first)" "5+0: 2=5"
    equals "$(values_in divisor divide --where phase=second)" "10+0: 4=7 2=3"
}

@test "probes are not among the program's instructions" {
    build values values.c -O2 -pthread "$VALUES"
    matches_callgrind ./values
}

@test "values without counters are refused" {
    fails_with "'values' needs counters" build values values.c "$VALUES" -fplugin-arg-tagprof-counters=none
}

@test "a busy program can be attached to and left, again and again" {
    cat >busy.c <<'END'
#include <pthread.h>
#include <stdio.h>
volatile int seven = 7, sink;
void *divide(void *unused) { for (;;) sink = 100 / seven; return unused; }
int main(void) {
    pthread_t other;
    pthread_create(&other, 0, divide, 0);
    fclose(fopen("ready", "w"));
    divide(0);
}
END
    build busy busy.c -O2 -pthread "$VALUES"
    ./busy 3>&- &
    STRAYS=($!)
    disown
    eventually test -e ready
    for _ in 1 2 3 4 5; do
        record -p "${STRAYS[0]}" --duration 0.1
        equals "$(report '.values[0] | "\(.values[0].value) \(.values[0].count == .count)"')" "7 true"
    done
    kill -0 "${STRAYS[0]}"
}
