#!/usr/bin/env bats
# `tagprof explain`, on loops whose bottleneck is plain from their design. Samples are of CPU time,
# and each verdict holds by a factor of several, so other work on the machine does not change it.

load support/helpers
load support/views

# run_loop NAME [OPTION]...
run_loop() {
    needs_perf
    [[ -e loops ]] || build loops bottlenecks.c -O2 -fno-tree-vectorize -fno-if-conversion
    record "${@:2}" -- ./loops "$1"
}

explained() {
    "$TAGPROF" explain --format json "${@:2}" | jq -r "$1"
}

# loop_in FUNCTION FILTER [OPTION]...
loop_in() {
    explained "first(.loops[] | select(.function == \"$1\")) | $2" "${@:3}"
}

VERDICT='[.bottleneck, (.accesses | map(.pattern) | sort[])] | join(" ")'

@test "a random branch is blamed, and the same branch on sorted data is not" {
    run_loop choose
    equals "$(loop_in choose '"\(.bottleneck) \(.branches[0] | "\(.regular) \(.taken * 10 | round)")"')" "mispredictions false 5"
    equals "$(explained '.tags[] | "\(.level) \(.name) \(.bottleneck)"')" "operator Select mispredictions"
    contains "$("$TAGPROF" explain)" "is unpredictable: make it branch-free"
    run_loop sorted
    equals "$(loop_in choose '"\(.estimated_ns.mispredictions) \(.branches[0].regular)"')" "0 true"
}

@test "a short loop of a fixed length is not blamed" {
    run_loop short
    equals "$(explained '[.loops[] | select(.function == "short_loops").estimated_ns.mispredictions] | add')" 0
}

@test "estimates add up to the time measured, whatever is selected" {
    run_loop both
    equals "$(explained '[.total, .tags[], .loops[] | (.estimated_ns | add) - .measured_ns | fabs < 5] | all')" true
    equals "$(explained '.total.samples' --where data=random)" "$(report .totals.samples --where data=random)"
    equals "$(loop_in choose .bottleneck --where data=random)" mispredictions
}

@test "the code alone shows how a loop walks through memory" {
    run_loop gather
    equals "$(loop_in gather "$VERDICT")" "memory random sequential"
    contains "$(explained '.hints[]')" "tagprof record --memory"
    run_loop chase
    equals "$(loop_in chase "$VERDICT")" "memory chase"
    run_loop scatter
    equals "$(loop_in scatter '.accesses | map(.pattern) | sort | join(" ")')" "cursors random sequential"
    run_loop stride
    equals "$(loop_in stride '"\(.bottleneck) \(.accesses[0] | "\(.pattern) \(.stride) \(.footprint)")"')" "memory strided 256 $((1 << 27))"
}

# bats test_tags=quick
@test "code that is not optimised keeps its variables on the stack, and is followed there" {
    build loops bottlenecks.c -O0
    run_loop stride
    equals "$(loop_in stride '.accesses | map("\(.pattern) \(.stride)") | join(" ")')" "strided 256"
    run_loop chase
    equals "$(loop_in chase "$VERDICT")" "memory chase"
}

@test "sampled addresses give footprints, and strides that the code does not have" {
    run_loop gather --memory
    equals "$(loop_in gather '.accesses[] | select(.pattern == "random").footprint / 1048576 | . > 100 and . < 150')" true
    run_loop column --memory
    equals "$(loop_in column '.accesses[0].stride')" 320
}

@test "passes down the columns of a matrix get its row for a stride, and miss each line" {
    run_loop columns --memory
    equals "$(loop_in columns '"\(.bottleneck) \(.accesses[0].stride)"')" "memory $((8 * 4096))"
    equals "$(loop_in columns '.estimated_misses.L2 >= .rounds / 8 and .estimated_misses.L1 <= .rounds')" true
}

@test "a list that lies in order misses the TLB once for each page" {
    run_loop walk --memory
    equals "$(loop_in walk '.accesses[0] | "\(.pattern) \(.stride)"')" "chase 64"
    equals "$(loop_in walk '.estimated_misses.TLB <= .rounds / 60')" true
    # The order of the addresses tells, where a random list would take only twice as long.
    run_loop walk --memory -F 10000
    jq --argjson ns "$(loop_in walk '.measured_ns / .rounds')" \
        '(.caches[], .tlb).miss_ns.dependent = $ns / 2' "$SOURCE/testsuite/released/0.1/machine.json" >quick.json
    equals "$(loop_in walk '.accesses[0].stride' --machine quick.json)" 64
}

@test "calls through a pointer are blamed only if they go at random, and their table is not" {
    run_loop dispatch
    equals "$(explained 'first(.loops[] | select(.is_loop | not)) | "\(.bottleneck) \(.advice[:23])"')" "mispredictions Calls through a pointer"
    equals "$(loop_in dispatch '.accesses | map(.pattern) | join(" ")' --limit 20)" sequential
    # On a core that takes far longer over each than its machine file says.
    jq --argjson ns "$(explained 'first(.loops[] | select(.is_loop | not)) | .measured_ns / .rounds')" \
        '.branch.penalty_ns = 0.4 * $ns' "$SOURCE/testsuite/released/0.1/machine.json" >quick.json
    equals "$(explained 'first(.loops[] | select(.is_loop | not)) | "\(.bottleneck) \(.estimated_mispredictions <= .rounds)"' \
        --machine quick.json)" "mispredictions true"
    run_loop dispatch-sorted
    equals "$(explained '.total | .estimated_ns.mispredictions < .measured_ns / 5')" true
}

@test "computed gotos are blamed only if they go at random" {
    run_loop interpret
    equals "$(explained .total.bottleneck)" mispredictions
    run_loop interpret-sorted
    equals "$(explained '.total | .estimated_ns.mispredictions < .measured_ns / 5')" true
}

@test "the rows of a stencil are one array" {
    run_loop smooth --memory
    [[ $(loop_in smooth '.accesses | all(.sampled)') == true ]] || skip "an access got too few samples on this processor"
    # Of each line of eight words, one is read and one written.
    equals "$(loop_in smooth '.estimated_misses.L2 / .rounds * 8 | round')" 2
}

@test "misses in a function without a loop are blamed, but not counted" {
    run_loop fetch --memory
    equals "$(loop_in fetch '"\(.bottleneck) \(.estimated_misses)"')" "memory null"
}

@test "the end of a loop of random length is blamed, though a counter follows it" {
    run_loop quicksort
    equals "$(explained '[.loops[] | select(.function == "quicksort" and (.accesses | length) == 1
        and .accesses[0].pattern == "sequential").branches[0].regular] | unique | join(" ")')" false
}

@test "an atomic operation is named" {
    [[ $(uname -m) == x86_64 ]] || skip "atomic operations are library calls here"
    run_loop bump
    equals "$(loop_in bump '"\(.accesses[0].pattern) \(.estimated_misses)"')" "fixed null"
    contains "$(loop_in bump '.accesses[0].text')" "atomically updates 8 B"
}

@test "without counts, a loop that branches is not put down to its instructions" {
    run_loop choose --memory
    equals "$(loop_in choose .bottleneck --time 0..100)" unexplained
    contains "$(explained '.hints[]' --time 0..100)" "--time leaves them out"
}

@test "a constant mask bounds the data of an index" {
    run_loop ring
    equals "$(loop_in ring '"\(.bottleneck) \(.accesses[0].footprint)"')" "instructions $((128 * 8))"
    run_loop tally
    equals "$(loop_in tally '.accesses[] | select(.writes).footprint')" $((256 * 8))
}

@test "slow instructions are not taken for memory" {
    run_loop divide
    equals "$(loop_in divide '"\(.bottleneck) \(.advice[:9])"')" "instructions Divisions"
    run_loop hash
    equals "$(loop_in hash .bottleneck)" instructions
}

@test "a stated pattern gives the misses that the samples cannot" {
    build loops bottlenecks.c -O2 -DPATTERN='"rr_acc(n=1e12,w=64,u=8,r=trips,dependent=1)"'
    run_loop chase
    # In so large a region, every step misses.
    equals "$(loop_in chase '"\(.bottleneck) \(.stated_pattern[:6]) \(.estimated_misses.L2 / .rounds * 100 | round)"')" "memory rr_acc 100"
    equals "$(explained '[.loops[] | select(.stated_pattern)] | length')" 1
    build loops bottlenecks.c -O2 -DPATTERN='"chase(n=trips-1e6)"'
    run_loop chase
    contains "$(explained '.hints[]')" "is ignored, since with trips = 65536, n must be"
}

@test "a stated pattern is found when the compiler was given a relative path" {
    mkdir source
    cp "$INPUTS/bottlenecks.c" source
    build loops source/../source/bottlenecks.c -O2 -DPATTERN='"chase(n=trips)"'
    run_loop chase
    equals "$(loop_in chase .stated_pattern)" "chase(n=trips)"
}

@test "a pattern changes no code, and a bad one is a compile error" {
    build with.o bottlenecks.c -c -O2 -DPATTERN='"chase(n=1e6)"'
    build without.o bottlenecks.c -c -O2
    equals "$(objdump -d with.o | tail -n +3)" "$(objdump -d without.o | tail -n +3)"
    fails_with "at character 7: chase has no parameter 'm'" build bad.o bottlenecks.c -c -DPATTERN='"chase(m=1)"'
    printf '#pragma tagprof pattern("s_trav(n=1)")\nint x;\n' >outside.cc
    fails_with "outside.cc:1:" build outside.o outside.cc -c
    printf 'void f() {\n#pragma tagprof pattern("s_trav(n=1)")\n}\n' >last.c
    fails_with "must be followed by a statement" build last.o last.c -c
}

@test "a chain of library calls is pointed out, if its arrays are large" {
    needs_perf
    build_plain libarray.so array-library.c -O3 -shared -fPIC
    build calls array-calls.c -O2 -fno-optimize-sibling-calls ./libarray.so
    record --no-stacks -- ./calls 8000000
    equals "$(explained '.chains[].calls | sort | join(" ")')" "add multiply"
    contains "$("$TAGPROF" explain)" "pragma tagprof pipeline"
    record -g -- ./calls 8000000
    equals "$(explained '.chains[].caller')" compute
    record -g -- ./calls 512
    equals "$(explained '.chains | length')" 0
}

@test "measured events stand beside the estimates" {
    run_loop stride -e cpu-clock -e page-faults:period=1
    equals "$(explained '.total.measured_events[0] | "\(.name) \(.count)"')" \
        "page-faults:period=1 $(report '.totals["event:page-faults:period=1"]')"
    contains "$("$TAGPROF" explain)" "  measured   "
}

@test "a PMU's mispredictions agree with the estimate" {
    record -e cycles -o /dev/null -- true 2>/dev/null || skip "needs a PMU"
    run_loop choose -e cycles -e branch-misses
    equals "$(loop_in choose '.estimated_mispredictions / .measured_events[0].count | . > 0.4 and . < 2.5')" true
}

# bats test_tags=quick
@test "a recording that cannot be explained says why" {
    run_loop hash --no-samples
    fails_with "has no samples" "$TAGPROF" explain
    run_loop hash -e page-faults:period=1
    fails_with "first event is not time" "$TAGPROF" explain
    run_loop chase --no-counters
    equals "$(loop_in chase '"\(.bottleneck) \(.rounds)"')" "memory null"
    contains "$(explained '.hints[]')" "record with counters"
}

@test "the page has the explanation" {
    run_loop gather
    write_as html
    browse explanation report.html
}

@test "a loop is named by its own line, and not by an unrolled one inside it" {
    needs_perf
    local flags
    cat >unrolled.c <<'END'
static inline void helper(double *out, double s) { for (int j = 0; j < 8; j++) out[j] += s * j; }
__attribute__((noipa)) void work(double *out, double *in, int n) {
#pragma omp parallel for num_threads(1)
    for (int k = 0; k < n; k++)
        helper(out + 8 * k, in[k] / (in[k] + 3));
}
double out[32000], in[4000];
int main(void) { for (int r = 0; r < 4000; r++) work(out, in, 4000); }
END
    for flags in -O2 -O3 "-O3 -flto" "-O2 -fopenmp" "-O3 -g -fopenmp"; do
        # shellcheck disable=SC2086 # There may be several.
        build unrolled unrolled.c -fpeel-loops $flags && record -- ./unrolled
        equals "$flags $(explained '.loops[0] | "\(.function[:4]) \(.line | sub(".*/"; ""))"')" "$flags work unrolled.c:4"
    done
}

@test "the kernel's time is a cause of its own, in the loop that entered it" {
    needs_perf
    cat >fresh.c <<'END'
#include <sys/mman.h>
#pragma tagprof tag(stage, "fresh")
__attribute__((noipa)) void touch(char *bytes, long size) { for (long i = 0; i < size; i += 4096) bytes[i] = 1; }
int main(void) {
    for (int r = 0; r < 300; r++) {
        char *bytes = mmap(0, 1 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        touch(bytes, 1 << 20);
        munmap(bytes, 1 << 20);
    }
}
END
    build fresh fresh.c -O2
    record -e cpu-clock:u -- ./fresh
    "$TAGPROF" explain >text 2>&1 || true
    grep -q "has no samples" text || contains "$(<text)" "the kernel's, which was not sampled"

    record -- ./fresh
    [[ $(report '.rows[].key.module' --by module) == *'[kernel]'* ]] || skip "may not sample the kernel"
    equals "$(explained '.tags[0] | "\(.name) \(.bottleneck)"')" "fresh kernel"
    equals "$(loop_in touch '"\(.is_loop) \(.bottleneck) \(.advice | test("page faults"))"')" "true kernel true"
    equals "$(explained '.total | .estimated_ns.kernel / .measured_ns * .samples | round')" \
        "$(report .totals.samples --where 'module=[kernel]')"
    equals "$(explained '[.total, .tags[], .loops[] | (.estimated_ns | add) - .measured_ns | fabs < 5] | all')" true
    contains "$("$TAGPROF" explain)" "of it in the kernel, bottleneck: kernel"
    write_as html
    contains "$(<report.html)" '"bottleneck":"kernel"'
}
