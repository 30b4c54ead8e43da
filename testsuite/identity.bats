#!/usr/bin/env bats
# What the plugin and the recorder call files, functions and threads.
# shellcheck disable=SC2016 # Quoted dollars are for jq, awk or another shell.
# bats file_tags=quick

load support/helpers

# Writes net/util.c, disk/util.c and main.c. Each util.c has a static function called step.
write_project() {
    mkdir net disk
    local part
    for part in net disk; do
        printf '%s\n' 'static __attribute__((noipa)) int step(int x)' '{' "    return x + 1; /* $part */" '}' \
            "int $part(int n) { int sum = 0; while (n--) sum = step(sum); return sum; }" >$part/util.c
    done
    echo 'int net(int), disk(int); int main(void) { return net(1000) + disk(7) != 1007; }' >main.c
}

# build_project [FLAG]...: as a recursive make does, with each file compiled in its own folder.
build_project() {
    (cd net && build util.o util.c -c "$@")
    (cd disk && build util.o util.c -c "$@")
    build program main.c net/util.o disk/util.o "$@"
}

# directories FILE: prints the folders of its units.
directories() {
    "$TAGPROF" inspect "$1" | sed -n 's/^  directory //p' | sort | xargs
}

@test "a unit has the folder where it was compiled, after prefix maps" {
    write_project
    build_project
    equals "$(directories program)" "$(realpath . disk net | xargs)"
    build_project -ffile-prefix-map="$PWD=/src"
    equals "$(directories program)" "/src /src/disk /src/net"
    build_project -fdebug-prefix-map="$PWD=."
    equals "$(directories program)" ". disk net"
}

@test "with a prefix map, the folder of a build makes no difference to it" {
    local copy
    for copy in one other; do
        mkdir $copy
        (cd $copy && write_project && build_project -O2 -ffile-prefix-map="$PWD=.")
    done
    cmp one/program other/program
}

@test "a function that is cloned but never inlined has its calls" {
    echo 'volatile int sink;
static __attribute__((noinline)) void scale(int by) { for (int i = 0; i < by; i++) sink += i; }
int main(void) { for (int i = 0; i < 100; i++) scale(50); }' >clone.c
    build clone clone.c -O2
    contains "$(nm clone)" scale.constprop
    record --no-samples -- ./clone
    equals "$(report '.rows[0].count' --by function --where function=scale)" 100
}

@test "labels in assembly have their names, code, callers and tags" {
    local level
    for level in -O0 -O2; do
        build labels labels.c "$INPUTS/labels.S" $level
        record_faults -g -- ./labels
        equals "$(report '[.rows[] | select(.self.samples > 1) | "\(.key | join("/"))=\(.self.samples)"] | join(" ")' \
            --by request,part --where symbol=touch)" "first/direct=30 first/relayed=12"
        contains "$("$TAGPROF" report --format folded)" "main;relay;"
        contains "$("$TAGPROF" annotate --asm touch)" ret
    done
}

# used_calls FOLDER [FLAG]...: prints the calls that use=FILE gives to step in FOLDER/util.c.
used_calls() {
    (cd "$1" && build util.o util.c -c -O2 -Werror -fplugin-arg-tagprof-use="$BATS_TEST_TMPDIR/feedback" \
        -fdump-tree-optimized=optimized "${@:2}" &&
        sed -n '/^;; Function step/,/^}/s/.*<bb 2> \[count: \([0-9]*\).*/\1/p' optimized)
}

@test "functions of one name get their own feedback, also in a build that has moved" {
    local flags
    mkdir recorded
    (cd recorded && write_project)
    cp -r recorded moved
    for flags in "" -flto "-ffile-prefix-map=$PWD/recorded=."; do
        (cd recorded && build_project -O2 ${flags:+"$flags"} && record --no-samples -- ./program &&
            "$TAGPROF" report --format feedback -o ../feedback)
        equals "$flags: $(used_calls recorded/net) $(used_calls recorded/disk)" "$flags: 1000 7"
        equals "$flags: $(used_calls moved/net) $(used_calls moved/disk)" "$flags: 1000 7"
    done
}

@test "feedback finds its functions if only the compiler had a prefix map, and not the linker" {
    write_project
    build_project -O2 -flto -ffile-prefix-map="$PWD=/src"
    build program main.c net/util.o disk/util.o -O2 -flto
    record --no-samples -- ./program
    "$TAGPROF" report --format feedback -o feedback
    equals "$(used_calls net) $(used_calls disk)" "1000 7"
}
