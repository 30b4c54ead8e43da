# shellcheck shell=bash
# What the tests of counts for each tag share. The programs call one function a number of times under each
# tag that can be read off their source.

FOLLOWING=$INPUTS/following

# build_following SOURCE [FLAG]...: makes the program p.
build_following() {
    local standard=()
    [[ $1 != *.cc ]] || standard=(-std=c++20)
    build_plain foreign.o "$FOLLOWING/foreign.c" -O2 -c
    build shared.o "$FOLLOWING/shared.c" -c -fexceptions "${@:2}"
    build p "$FOLLOWING/$1" shared.o foreign.o -pthread "${standard[@]}" "${@:2}"
}

# leaves [OPTION]...: prints the verdict, and "QUERY/OP=CALLS" of leaf.
# shellcheck disable=SC2120 # The tests give it options.
leaves() {
    report '[.counts, ([.rows[] | select(.count != 0) | "\(.key.query // "-")/\(.key.op // "-")=\(.count)"]
            | sort[])] + .notices | join(" ")' --by query,op,symbol --where symbol=leaf "$@"
}

# entries LEVEL: prints "TAG=ENTRIES" for those that have any.
entries() {
    report '[.rows[] | select(.key[] and .count != 0) | "\(.key[])=\(.count)"] | sort | join(" ")' --by "$1"
}

# follows WAY EXPECTED
follows() {
    record --no-samples -- ./p "$1"
    equals "$1: $(leaves)" "$1: exact $2"
}

follows_all_ways() {
    build_following ways.c "$@"
    follows regions "-/-=1 -/a=7 -/whole=4 q/-=110 q/a=200 q/b=50 q/whole=20"
    follows run-time "-/-=11 -/a=5 -/b=10 q/-=4 r/-=7 r/a=6 region/-=8"
    follows callbacks "-/-=8 -/a=2 q/-=40 q/a=10 r/-=8"
    follows jumps "-/-=9 -/a=6 q/-=12 q/a=8 r/-=3 r/a=2"
    follows foreign-jumps "-/-=6 -/a=15 q/-=12 q/a=30"
    follows fibres "-/-=30 -/a=20 q/-=10"
    follows stacks "-/-=30 -/a=20 q/-=10"
    follows tasks "-/-=8 -/a=80 q/-=8 q/a=10"
    follows signals "-/-=2 -/a=2 q/-=5 q/a=4"
    follows hasty "-/-=1 -/a=200007 -/b=400000 -/whole=4 q/-=110 q/a=200 q/b=50 q/whole=20"
    build_following throws.cc "$@"
    follows throws "-/-=15 -/inner=6 -/outer=3 q/-=50 q/inner=20 q/outer=10"
}
