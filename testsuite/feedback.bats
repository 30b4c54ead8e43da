#!/usr/bin/env bats
# use=FILE. The expected counts follow from inputs/trained.c by arithmetic, and are read from GCC's
# own dumps.
# shellcheck disable=SC2016,SC2086,SC2153 # Dollars for awk; several flags in one word; SOURCE is set.
# bats file_tags=quick

load support/helpers
# shellcheck source=testsuite/programs/programs.sh
source "$SOURCE/testsuite/programs/programs.sh"

USE=-fplugin-arg-tagprof-use=feedback

# train [FLAG]...
train() {
    cp "$INPUTS/trained.c" .
    build trained trained.c -O2 "$@"
    record --no-samples -- ./trained >expected
    "$TAGPROF" report --format feedback -o feedback
}

# use [FLAG]...
use() {
    rm -f ./*.tagprof_use
    build used trained.c -O2 "$USE" -fplugin-arg-tagprof-dump -fdump-tree-optimized=optimized "$@" &&
        ./used | cmp expected
}

# In thousands, the counts of the blocks that call FUNCTION.
thousands_at() {
    awk -v call="$1 (" '/<bb [0-9]+>.*count: / { count = $0; sub(/.*\[count: /, "", count) }
        /^  / && index($1 " " $2, call) == 1 { printf "%s%.0f", n++ ? " " : "", count / 1000 }' optimized |
        tr ' ' '\n' | sort -n | paste -sd ' '
}

@test "each inlined body gets the counts of its own chain" {
    local flags
    for flags in "" -O3 "$LEAN" "$IN_SOURCE" -flto; do
        train $flags
        use -fno-tracer
        equals "$flags: $(thousands_at left), $(thousands_at right)" "$flags: 10 90, 10 90"
    done
    contains "$(cat ./*.tagprof_use)" "route in mostly_left:"
    equals "$(grep -h '^;; route' ./*.tagprof_use | sed 's/.*: //' | sort -u)" "the counts of this chain"
}

@test "failing that, those of its longest suffix" {
    train '-DOUTER=static KEPT'
    use -fno-tracer
    [[ $(cat ./*.tagprof_use) =~ route\ in\ mostly_left:[0-9]+\ in\ step:[0-9]+:\ the\ counts\ of\ a\ suffix ]]
    equals "$(thousands_at left)" "10 90"
}

@test "and then the function's own" {
    train '-DINLINE=static KEPT'
    use -fno-tracer
    equals "$(grep -h '^;; route' ./*.tagprof_use | sed 's/.*: //' | sort -u)" "the function's own counts"
    equals "$(thousands_at left)" "50 50"
}

@test "chains that only the late inliner makes are used too" {
    train '-DINLINE=static inline' -fno-early-inlining
    use '-DINLINE=static inline' -fno-early-inlining -fno-tracer -fno-ipa-cp
    equals "$(thousands_at left)" "10 90"
}

@test "hot and cold functions get their sections" {
    train
    build used.s trained.c -S -O2 "$USE" -ffunction-sections
    contains "$(<used.s)" .text.unlikely.unused
    contains "$(<used.s)" .text.hot.step
}

@test "a hot call is inlined, and a cold one is not" {
    {
        echo 'volatile int v; void big(int n) {'
        for i in {1..12}; do echo "v += n * $i;"; done
        echo '} void hot(int n) { big(n); v++; } void cold(int n) { big(n); v++; }'
        echo 'void (*volatile f[])(int) = {hot, cold};'
        echo 'int main(void) { for (int i = 0; i < 100000; i++) f[0](i); }'
    } >calls.c
    sed -i 's/void big/inline void big/; $a extern void big(int);' calls.c
    build calls calls.c -O2 -fno-inline
    record --no-samples -- ./calls
    "$TAGPROF" report --format feedback -o feedback
    build calls calls.c -O2 "$USE" -fopt-info-inline-optimized=inlined
    equals "$(grep -o 'big/[0-9]* into [a-z]*' inlined | sed 's/.* //')" hot
}

@test "a frequent target is called directly where values were recorded" {
    train
    use
    run -1 grep -q directly ./*.tagprof_use
    train "$VALUES"
    use
    contains "$(cat ./*.tagprof_use)" "calls triple directly, for 95000 of 100000 calls"
    contains "$(<optimized)" "triple)"
}

@test "a function that changed is left to GCC with one warning, and comments are no change" {
    train
    sed -i '1i /* More. */\n' trained.c
    sed -i 's/^    route(number, 1);/    \/* Rarely. *\/\n  &/' trained.c
    equals "$(use 2>&1)" ""
    sed -i 's/number < 0/number < -5/' trained.c
    run -0 use
    equals "$(grep -c warning <<<"$output")" 1
    [[ $output =~ step.*has\ changed\ since\ .*feedback ]]
    contains "$(cat ./*.tagprof_use)" "step: GCC's estimate, since it has changed"
    equals "$(use -Wno-missing-profile 2>&1)" ""
}

@test "missing and damaged files are errors that name them" {
    train
    mv feedback whole
    fails_with "cannot read the feedback 'feedback': No such file" use
    head -n -3 whole >feedback
    fails_with "'feedback': it is cut short" use
    sed 's/ 90000$/ 90001/' whole >feedback
    fails_with "'feedback': it is damaged" use
    sed '1s/1$/99/' whole >feedback
    fails_with "format version 99" use
    cp tagprof.data feedback
    fails_with "'feedback': it is not feedback; write that with tagprof-report --format feedback" use
    : >feedback
    fails_with "'feedback': it is empty" use
    sed 's/$/\r/' whole >feedback
    use
    { printf '\xef\xbb\xbf' && tr '\n' '\r' <whole; } >feedback
    use
    fails_with "leave out '-fprofile-use'" use -fprofile-use
}

@test "recordings add up, and the optimised build can train the next" {
    train
    "$TAGPROF" report --format feedback -o feedback tagprof.data tagprof.data
    use -fno-tracer
    equals "$(thousands_at left)" "20 180"
    record --no-samples -- ./used
    "$TAGPROF" report --format feedback -o feedback
    use -fno-tracer
    equals "$(thousands_at left)" "10 90"
}

@test "the file is a dependency" {
    train
    build used.o trained.c -c -O2 "$USE" -MD
    contains "$(<used.d)" feedback
}

@test "counts reach a link-time compiler" {
    train -flto
    build used trained.c -O2 -flto "$USE" -ffunction-sections -Wl,-Map=map
    ./used | cmp expected
    contains "$(<map)" .text.unlikely.unused
}

@test "released feedback is still used" {
    local released
    train
    for released in "$SOURCE"/testsuite/released/*/trained.feedback; do
        cp -f "$released" feedback
        run -0 use -fno-tracer
        # The checksums are those of the compiler that it was made with.
        [[ $("$CC" -dumpversion) != 12* ]] || equals "$(thousands_at left)" "10 90"
    done
}

# bats test_tags=slow
@test "real programs give the same results, and pass GCC's checks" {
    needs_file /usr/include/stb/stb_image.h libstb-dev
    needs_file /usr/include/nlohmann/json.hpp nlohmann-json3-dev
    local name
    for name in stb-image json; do
        program_build $name before "$CC" "$CXX" -O2 -fplugin="$PLUGIN" "$VALUES"
        record --no-samples -- ./before 2 >expected
        "$TAGPROF" report --format feedback -o feedback
        equals "$(program_build $name after "$CC" "$CXX" -O2 -fchecking -Wsystem-headers -fplugin="$PLUGIN" "$USE" 2>&1 | grep tagprof)" ""
        ./after 2 | cmp expected
    done
}

WEIGHTS=-fplugin-arg-tagprof-weights=feedback

# increments FUNCTION: the sum of its counters in the recording.
increments() {
    "$TAGPROF" inspect tagprof.data "$1" |
        awk '{ for (i = 2; i < NF - 1; i++) if ($i == "counter") sum += $(i + 2) } END { print sum }'
}

write_misleading() {
    cat >misleading.c <<'END'
volatile int sink;
__attribute__((noipa)) void step(int i)
{
    if (i % 100 == 0)
        sink = 1;
    sink = 2;
    if (__builtin_expect(i % 50 == 0, 1))
        sink = 3;
    else
        sink = 4, sink = 5;
    sink = 6;
}
int main(void) { for (int i = 0; i < 1000; i++) step(i); }
END
}

@test "weights= moves the counters to what is rare, and changes no count" {
    local flags before
    write_misleading
    for flags in -O1 "-O2 -flto"; do
        build misleading misleading.c $flags
        record --no-samples -- ./misleading
        before=$(report '[.rows[] | [.key.line, .count]] | sort | tostring' --by line)
        "$TAGPROF" report --format feedback -o feedback
        build misleading misleading.c $flags -Werror $WEIGHTS
        record --no-samples -- ./misleading
        equals "$(report '[.rows[] | [.key.line, .count]] | sort | tostring' --by line)" "$before"
        # No tree can do with less than the calls and the rarer way of each branch.
        (($(increments step) <= 1000 + 10 + 20))
    done
}

@test "weights= leaves a changed function to the estimates, and names a file that it cannot use" {
    write_misleading
    build misleading misleading.c -O1
    record --no-samples -- ./misleading
    "$TAGPROF" report --format feedback -o feedback
    sed -i 's/sink = 6;/if (i == 7) sink = 6;/' misleading.c
    build misleading misleading.c -O1 -Werror -MD $WEIGHTS
    contains "$(<misleading.d)" feedback
    record --no-samples -- ./misleading
    equals "$(report '"\(.counts) \(.rows[0].count)"' --by symbol --where symbol=step)" "exact 1000"
    echo nonsense >feedback
    fails_with "it is not feedback" build misleading misleading.c $WEIGHTS
}
