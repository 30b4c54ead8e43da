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

# texts [OPTION]...: prints what the report has for line 3 of the two files, the busier one first.
texts() {
    report '[.rows[] | select(.key.line // "" | endswith("util.c:3"))] | sort_by(-.count)
        | map("\(.count) \(.source // "" | sub(".*/. "; "") | sub(" .*"; ""))") | join(", ")' --by line "$@"
}

# covered_files: prints the files of the lcov export, relative to the test's folder.
covered_files() {
    "$TAGPROF" report --format lcov | sed -n "s|^SF:\($(realpath "$BATS_TEST_TMPDIR")/\)\?||p" | sort | xargs
}

@test "files of one name stay apart, with link-time optimisation too" {
    local flags
    write_project
    mkdir elsewhere
    for flags in "" -flto "$IN_SOURCE" "-flto $IN_SOURCE"; do
        # shellcheck disable=SC2086 # Several flags.
        build_project -O2 $flags
        # shellcheck disable=SC2086
        (cd elsewhere && build program ../main.c ../net/util.o ../disk/util.o -O2 $flags &&
            record --no-samples -o ../tagprof.data -- ./program)
        equals "$flags: $(texts); $(covered_files)" "$flags: 1000 net, 7 disk; disk/util.c main.c net/util.c"
    done
}

@test "static functions of one name have a row each, and may be chosen together or alone" {
    write_project
    build_project -O2
    record --no-samples -- ./program
    local key calls='[.rows[] | "\(.key[]): \(.count)"] | sort | join(", ")'
    for key in symbol function; do
        equals "$(report "$calls" --by $key --where $key=step)" "step (disk/util.c): 7, step (net/util.c): 1000"
        equals "$(report "$calls" --by $key --where "$key=step (disk/util.c)")" "step (disk/util.c): 7"
    done
    equals "$(report "$calls" --by symbol --where symbol=step --where file=net/util.c)" "step (net/util.c): 1000"
}

@test "a function is the same in a comparison when a namesake appears" {
    write_project
    echo 'int net(int); int main(void) { return net(1000) != 1000; }' >main.c
    build before main.c net/util.c -O2
    build after main.c net/util.c disk/util.c -O2
    local program gate
    for program in before after; do
        record --no-samples -o $program.data -- ./$program
        "$TAGPROF" db load $program.data
    done
    equals "$("$TAGPROF" diff --format json before.data after.data | jq -c '[.rows[].instructions.change] | unique')" "[0]"
    for gate in function=step "function=step (net/util.c)" line=net/util.c:3; do
        "$TAGPROF" diff --fail-above 0% --where "$gate" before.data after.data
    done
    "$TAGPROF" db check 2
    "$TAGPROF" db check 2 --by symbol
    equals "$("$TAGPROF" db history step --metric instructions --format json | jq -c 'map(.value) | unique')" \
        "[$(report .totals.instructions --where function=step before.data)]"
}

@test "lines and blocks can be selected without what tells namesakes apart" {
    write_project
    build_project -O2
    record --no-samples -- ./program
    local calls='[.rows[].count] | sort | join(" ")'
    equals "$(report "$calls" --by line --where line=util.c:3)" "7 1000"
    equals "$(report "$calls" --by line --where "line=$(realpath disk/util.c):3")" 7
    equals "$(report "$calls" --by block --where 'block=step#1')" "7 1000"
}

@test "static functions of one name are apart without the plugin too" {
    local flags part
    for part in a:3 b:40; do
        printf '%s\n' "#include \"$INPUTS/faults.h\"" \
            "static __attribute__((noipa)) void step(void) { inlined_faults(${part#*:}); }" \
            "void ${part%:*}(void) { step(); }" >"${part%:*}.c"
    done
    echo 'void a(void), b(void); int main(void) { a(); b(); }' >main.c
    for flags in -O1 "-O2 -g" "-O2 -g -flto"; do
        # shellcheck disable=SC2086 # Several flags.
        build_plain program main.c a.c b.c $flags
        record_faults -- ./program
        equals "$(report '[.rows[] | select(.key.function | startswith("step")) | "\(.key[]): \(.self.samples)"]
            | join(", ")' --by function)" "step (b.c): 40, step (a.c): 3"
    done
}

@test "another file of the source's name, where the program runs, is not taken for it" {
    write_project
    build_project -O2
    (cd disk && record --no-samples -o ../tagprof.data -- ../program)
    equals "$(cd disk && texts ../tagprof.data)" "1000 net, 7 disk"
}

@test "sources are found from a build folder that is a symbolic link, or under a relative prefix map" {
    write_project
    mkdir -p far/build
    ln -s far/build build
    ln -s ../net far/headers
    (cd build && build program ../../main.c ../headers/../net/util.c ../../disk/util.c -O2)
    record --no-samples -- build/program
    equals "$(texts); $(covered_files)" "1000 net, 7 disk; disk/util.c main.c net/util.c"

    local top main
    top=$(pwd -P)
    for main in "$top/main.c" ../../main.c; do
        (cd -P build && build program "$main" "$top/net/util.c" ../../disk/util.c -O2 -ffile-prefix-map="$top=.")
        record --no-samples -- build/program
        equals "$(texts); $(covered_files)" "1000 net, 7 disk; disk/util.c main.c net/util.c"
    done
}

@test "sources are embedded from where they were compiled" {
    write_project
    build_project -O2
    mkdir elsewhere
    echo unrelated >elsewhere/util.c
    (cd elsewhere && record --no-samples --embed-source '*/util.c' -o ../tagprof.data -- ../program)
    rm -r net disk
    equals "$(texts) $(report .notices)" "1000 net, 7 disk []"
}

@test "large sources are read and embedded, and one beyond the limit is called that" {
    { echo 'int main(void) { return 0; }' && yes '// The same line over and over packs very well.' | head -n 250000; } >big.c
    build big big.c
    record --no-samples -- ./big
    contains "$("$TAGPROF" annotate main)" "return 0;"
    record --no-samples --embed-source big.c -o embedded.data -- ./big

    truncate --size 257M big.c
    contains "$("$TAGPROF" annotate main embedded.data)" "return 0;"
    run -0 record --no-samples --embed-source big.c -- ./big
    contains "$output" "big.c is not embedded: it is larger than 256 MB"
    contains "$("$TAGPROF" annotate main)" "big.c is larger than 256 MB"
}

@test "code without the plugin has the files of its debugging information" {
    mkdir -p lib/sub build
    cp "$INPUTS/faults.h" lib/sub
    echo '#include "sub/faults.h"
int main(void) { faults(5); }' >lib/main.c
    (cd build && build_plain plain ../lib/main.c -g)
    record_faults -- build/plain
    equals "$(report '.rows[0] | "\(.key.line) \(.self.samples) \(.source != null)"' --by line --where symbol=faults)" \
        "$PWD/lib/sub/faults.h:13 5 true"
}

steps_by_name() {
    report '[.rows[] | select(.count > 0) | "\(.key["thread-name"])=\(.count)"] | sort | join(",")' \
        --by thread-name,symbol --where symbol=step
}

# records_thread_names [WRAPPER]...
records_thread_names() {
    build threads thread-names.c -O2 -pthread
    "$@" "$TAGPROF" record -- ./threads
    equals "$(steps_by_name)" ' a\b: c=4,by main=3,first=1,last=2,threads=5'

    ./threads ready 3>&- &
    # shellcheck disable=SC2034 # For teardown.
    STRAYS=($!)
    disown
    eventually test -e ready
    "$@" "$TAGPROF" record -p $! --duration 0.2 || skip "cannot attach"
    [[ $(steps_by_name) =~ ^\ a\\b:\ c=[0-9]+$ ]]
}

@test "threads have their last names, whoever gave them and when" {
    needs_perf
    records_thread_names
}

@test "and without perf events" {
    build_plain deny deny.c
    ./deny perf true || skip "seccomp filters are not available"
    records_thread_names ./deny perf
}
