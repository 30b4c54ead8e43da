#!/usr/bin/env bats
# Split annotations.  The expected output is that of the same source built without the plugin.
# shellcheck disable=SC2016 # Quoted dollars are for jq or awk.

load support/helpers

HERE=$SOURCE/testsuite/split
LIBRARY=(-L"$(dirname "$TAGPROF")" -ltagprof-split -pthread -ldl -lm)
export TAGPROF_MACHINE=/nonexistent TAGPROF_SPLIT_THREADS=3 OPENBLAS_NUM_THREADS=1

setup_file() {
    $CC -O1 -fPIC -c "$HERE/library.c" -o "$BATS_FILE_TMPDIR/library.o"
}

# build_split OUTPUT SOURCE [FLAG]...
build_split() {
    build "$1" "$2" -I"$HERE" "${@:3}" "$BATS_FILE_TMPDIR/library.o" "${LIBRARY[@]}"
}

build_unsplit() {
    build_plain "$1" "$2" -I"$HERE" "${@:3}" "$BATS_FILE_TMPDIR/library.o" -lm
}

machine_with_l2() {
    echo '{"caches": [{"name": "L1", "capacity": 32768}, {"name": "L2", "capacity": '"$1"'}]}' >machine.json
}

needs_libraries() {
    echo 'int main(void) { return 0; }' >empty.c
    $CC -include volk/volk.h -include cblas.h empty.c -lvolk -lopenblas -o empty 2>/dev/null ||
        skip "needs libvolk2-dev and libopenblas-dev"
}

# Prints "FUNCTION: CALLS..." for each "Stages:" comment in a source file, or from a trace.
expected_stages() {
    awk 'match($0, /Stages: [0-9 ]*[0-9]/) { calls = substr($0, RSTART + 7, RLENGTH - 7); next }
         calls && match($0, /[a-z_]+\(/) { print substr($0, RSTART, RLENGTH - 1) ":" calls; calls = "" }' "$1"
}

traced_stages() {
    sed -nE 's/^tagprof-split: stage (.*::)?([a-z_]+)(<.*>)?:[0-9-]+: calls=([0-9]+) .*/\2 \4/p' "$1" |
        awk '$1 != last { printf "%s%s:", last ? "\n" : "", $1; last = $1 } { printf " %s", $2 } END { print "" }'
}

# runs_as_written SOURCE [FLAG]...: gives the plain output, in the stages that its comments name.
runs_as_written() {
    build_unsplit plain "$1"
    build_split piped "$1" -Wall -Wextra -Werror "${@:2}"
    TAGPROF_SPLIT_BATCH=64 TAGPROF_SPLIT_TRACE=1 ./piped >actual 2>trace
    equals "$(cat actual)" "$(./plain)"
    equals "$(traced_stages trace)" "$(expected_stages "$1")"
}

@test "calls wait until plain code could tell, at every level of optimisation" {
    local flags
    for flags in -O0 -Og -O1 "-O2 -g -fcompare-debug" -O3 -Os "-O2 -flto" "-O2 -fexceptions -fPIC" \
        "-O2 -fplugin-arg-tagprof-counters=source"; do
        # shellcheck disable=SC2086 # Several flags.
        runs_as_written "$HERE/laziness.c" $flags
    done
}

@test "the same holds in C++, with containers, exceptions and templates" {
    local flags
    cp "$HERE/laziness.c" laziness.cc
    for flags in -O0 "-O2 -flto" "-O2 -fplugin-arg-tagprof-counters=source"; do
        # shellcheck disable=SC2086
        runs_as_written laziness.cc $flags && runs_as_written "$HERE/classes.cc" $flags
    done
    runs_as_written "$HERE/classes.cc" -O2 -std=c++20 -D_GLIBCXX_ASSERTIONS -g
}

# bats test_tags=quick
@test "a program's own split type, with generics and results of unknown sizes" {
    runs_as_written "$HERE/types.c" -O0
    runs_as_written "$HERE/types.c" -O2 -flto --param ggc-min-expand=0 --param ggc-min-heapsize=0
    cp "$HERE/types.c" types.cc
    runs_as_written types.cc -O2
    equals "$(TAGPROF_SPLIT_CHECK=1 ./piped 2>&1 | grep -v 'lists are left')" "$(./plain | grep -v 'lists are left')"
}

@test "random chains give the plain calls' results" {
    build_split property "$HERE/property.c" -O2
    equals "$(./property 1 "${SPLIT_SEEDS:-5000}")" "${SPLIT_SEEDS:-5000} chains agree"
    equals "$(TAGPROF_SPLIT_CHECK=1 ./property 1 500 2>&1)" "500 chains agree"
    build_split property "$HERE/property.c" -O0
    equals "$(./property 1000000 1000)" "1000 chains agree"
}

# sanitized SANITIZER OUTPUT SOURCE: with the library's own code instrumented too.
sanitized() {
    local flags=(-O1 -g -fsanitize="$1" -fno-sanitize-recover=all)
    echo 'int main(void) { return 0; }' >empty.c
    { $CC "${flags[@]}" empty.c -o empty && ./empty; } 2>/dev/null || skip "needs -fsanitize=$1"
    [[ -e capture.o ]] || $CC "${flags[@]}" -D_GNU_SOURCE -I"$SOURCE" -idirafter /usr/include \
        -idirafter "/usr/include/$(uname -m)-linux-gnu" -fexceptions -ffixed-"$TAG_REGISTER" \
        -I"$SOURCE/lib/abi/arch/$(uname -m)" -c "$SOURCE"/runtime/split/*.c "$HERE/library.c"
    build "$2" "$3" "${flags[@]}" ./*.o -pthread -ldl -lm
}

@test "ThreadSanitizer finds no race, in the library or through it" {
    sanitized thread property "$HERE/property.c"
    equals "$(./property 1 400 2>&1)" "400 chains agree"
    sanitized thread workers "$HERE/workers.c"
    equals "$(./workers several 2>&1)" "all agree"
    machine_with_l2 65536
    equals "$(TAGPROF_MACHINE=machine.json ./workers racing 2>&1)" "all agree"
    contains "$(TAGPROF_MACHINE=machine.json TAGPROF_SPLIT_TRACE=1 ./workers racing 2>&1)" "by timing"
    # As users have it, the library is not instrumented.
    build property "$HERE/property.c" -O1 -fsanitize=thread library.o "${LIBRARY[@]}"
    equals "$(./property 1 400 2>&1)" "400 chains agree"
}

@test "AddressSanitizer and UBSan find nothing" {
    sanitized address,undefined property "$HERE/property.c"
    equals "$(./property 1 400 2>&1)" "400 chains agree"
    equals "$(ASAN_OPTIONS=detect_leaks=0 TAGPROF_SPLIT_CHECK=1 ./property 1 100 2>&1)" "100 chains agree"
    sanitized address,undefined types "$HERE/types.c"
    contains "$(TAGPROF_SPLIT_BATCH=64 ./types 2>&1)" "0 lists are left"
}

@test "pieces cover the input, start at multiples of 64, and fit the calibrated cache" {
    local capacity
    build_split workers "$HERE/workers.c" -O2
    for capacity in 131072 4194304; do
        machine_with_l2 "$capacity"
        TAGPROF_MACHINE=machine.json ./workers pieces | sort -n >list
        equals "$(awk -v whole=$((capacity / 8)) '
            $1 != end || $1 % 64 || $2 > whole / 2 + 64 || $2 < whole / 10 { print } { end += $2 } END { print end }' list)" 1000003
    done
    equals "$(./workers short_pieces | awk '$2 > 1000 + 64 || $2 < 800 { print } { sum += $2 } END { print sum }')" 1000003
    TAGPROF_SPLIT_TRACE=1 ./workers pieces 2>trace >/dev/null
    contains "$(cat trace)" "by hwloc"
}

@test "small inputs run directly, and start no thread" {
    build_split piped "$HERE/laziness.c" -O2
    # What is small depends on the cache, and the largest input has 320 KB.
    machine_with_l2 1048576
    TAGPROF_MACHINE=machine.json TAGPROF_SPLIT_TRACE=1 ./piped 2>trace >/dev/null
    equals "$(grep -v 'is called directly: its input is small' trace | grep -v 'L2 cache\|weigh')" ""
}

@test "the workers persist, share uneven work, and serve several threads and forked children" {
    build_split workers "$HERE/workers.c" -O2
    equals "$(timeout 60 ./workers persistent)" "the same worker"
    equals "$(timeout 60 ./workers uneven)" 1000003
    equals "$(timeout 60 ./workers several)" "all agree"
    equals "$(timeout 60 ./workers forks)" "0 failures"
    timeout 60 ./workers last_thread
}

# whole_runs PLAIN CUT...: see race.c.
whole_runs() {
    machine_with_l2 262144
    TAGPROF_MACHINE=machine.json TAGPROF_SPLIT_THREADS=2 timeout 60 ./race "$@" | paste -sd ' '
}

@test "a stage that runs often goes the way that is faster, and a reduction keeps its batches" {
    build_split race "$HERE/race.c" -O2
    # A race that a long run loses by far ends with that run.  This one loses 9 runs' time, which
    # the next 1000 do not make up for 128 times.
    equals "$(whole_runs 1000 100)" 1
    # 32 runs and a heat of 3 come first.  The upset has a rematch, which the cut loses in one run.
    equals "$(whole_runs 100 1000)" $((1000 - 32 - 3 - 1))
    # A cut that is 2% faster is not worth its risk.
    (($(whole_runs 102 100) > 800))
    equals "$(TAGPROF_SPLIT_BATCH=4096 whole_runs 100 1000)" 0
    contains "$(TAGPROF_SPLIT_TRACE=1 whole_runs 100 1000 2>&1)" "batches=1 threads=1, by timing"
}

@test "a lone reduction is cut only beyond four times the L2 size" {
    local capacity
    build_split race "$HERE/race.c" -O2
    # It has 1536 KiB.
    for capacity in 393216:1 262144:6; do
        machine_with_l2 "${capacity%:*}"
        contains "$(TAGPROF_MACHINE=machine.json TAGPROF_SPLIT_TRACE=1 ./race 2>&1)" "batches=${capacity#*:} "
    done
}

@test "a stage changes its way when the machine does" {
    local before during after
    build_split race "$HERE/race.c" -O2
    read -r before during _ after <<<"$(whole_runs 200 100 200 400 200 100 200 100)"
    ((before < 20 && during > 950 && after < 20))
}

@test "each thread starts on the same part of the data in every stage" {
    build_split workers "$HERE/workers.c" -O2
    equals "$(timeout 60 ./workers seats)" "0 0 0 0 / 1 1 1 1 / 2 2 2 2 / 3 3 3 3"
}

@test "errno, the rounding mode and floating-point exceptions are as with plain calls" {
    build_split workers "$HERE/workers.c" -O2
    equals "$(timeout 60 ./workers environment)" $'errno kept\n1 1 1'
}

@test "a library with pipelines can be unloaded, and a static program can have them" {
    build_split module.so "$HERE/property.c" -O2 -fPIC -shared -Dmain=run
    cat >host.c <<'END'
#include <dlfcn.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    for (int i = 0; i < 3; i++, usleep(10000)) {
        void *module = dlopen("./module.so", RTLD_NOW);
        if (((int (*)(int, char **))dlsym(module, "run"))(argc, argv) || dlclose(module))
            return 1;
    }
}
END
    $CC host.c -ldl -pthread -o host
    equals "$(./host 1 30 | uniq -c | xargs)" "3 30 chains agree"
    $CC -static host.c -ldl -o /dev/null 2>/dev/null || skip "needs a static C library"
    build_split workers "$HERE/workers.c" -O2 -static 2>/dev/null
    equals "$(timeout 60 ./workers uneven)" 1000003
}

@test "OpenMP regions may be inside a pipeline or around it" {
    cat >openmp.c <<'END'
#include "library.h"
#include <stdio.h>
static double a[4][1000];
int main(void)
{
    double total = 0, last = 0;
#pragma tagprof pipeline begin
    add_ends(4000, (const double[]){3, 6}, 1, a[0]);
    last = sum(4000, a[0]);
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < 4; i++) {
        scale(1000, a[i], i + last, a[i]);
        double part = sum(1000, a[i]);
        total += part;
    }
#pragma tagprof pipeline end
    printf("%.0f\n", total);
}
END
    build_split openmp openmp.c -O2 -fopenmp
    equals "$(TAGPROF_SPLIT_BATCH=64 ./openmp)" $((3000 * (4 * 12000 + 6)))
}

@test "the check names the call whose annotation is untrue, and keeps the plain results" {
    local name said
    build_unsplit plain "$HERE/untrue.c" -O2
    build_split untrue "$HERE/untrue.c" -O2
    while IFS='|' read -r name said; do
        equals "$(TAGPROF_SPLIT_CHECK=1 ./untrue "$name" 2>errors)" "$(./plain "$name")"
        equals "$(sed -E 's/^tagprof-split: .*untrue.c:[0-9]+: the annotation of //' errors)" "$said"
    done <<'END'
none|
running_sum|running_sum is untrue: in pieces it gives another `a`
look_ahead|look_ahead is untrue: in pieces it gives another `to`
overtaken|look_ahead is untrue: in pieces it gives another `to`
double_unseen|double_unseen is untrue: `mut` is missing, for it writes `a`
mean|mean is untrue: in pieces it gives another result
END
    TAGPROF_SPLIT_CHECK=abort fails_with "untrue.c:$(grep -n 'average = mean' "$HERE/untrue.c" | cut -d: -f1): " ./untrue mean
}

@test "a bad setting is named, and ignored" {
    build_split property "$HERE/property.c" -O0
    equals "$(TAGPROF_SPLIT_THREADS=many ./property 1 5 2>&1)" \
        $'tagprof-split: TAGPROF_SPLIT_THREADS=many is ignored; it takes a whole number up to 1024\n5 chains agree'
}

@test "an annotated function that throws in a piece is named" {
    cat >throws.cc <<'END'
static double a[1000];
#pragma tagprof splittable(n: SizeSplit(n), mut a: ArraySplit(n))
void refuse(int n, double *a) { if (*a < n) throw 1; }
int main()
{
    try {
#pragma tagprof pipeline begin
        refuse(1000, a);
#pragma tagprof pipeline end
    } catch (int) {
        return 0;
    }
    return 2;
}
END
    build_split throws throws.cc -O2
    ./throws
    TAGPROF_SPLIT_BATCH=64 fails_with "throws.cc:8: refuse threw an exception" ./throws
}

# refuses MESSAGE LINE...: in C and C++, with the error on the second line.
refuses() {
    local file
    for file in bad.c bad.cc; do
        printf '%s\n' '' "${@:2}" >$file
        fails_with "$1" build bad.o $file -c
        fails_with "$file:2:" build bad.o $file -c
    done
}

# bats test_tags=quick
@test "an annotation that does not fit its prototype is an error at its position" {
    local s='#pragma tagprof splittable' f='void f(long n, const double *a);'
    refuses "that has 2 parameters, and the annotation has 1" "$s(n: SizeSplit(n))" "$f"
    refuses "its parameter 1 is 'n', not 'a'" "$s(a: ArraySplit(n), n: SizeSplit(n))" "$f"
    refuses "'n' is named twice" "$s(n: _, n: _)" 'void (*f)(int, int);'
    refuses "'m' is neither a parameter nor a constant" "$s(n: SizeSplit(n), a: ArraySplit(m))" "$f"
    refuses "'n' must point to data" "$s(n: ArraySplit(n), a: _)" "$f"
    refuses "'a' must be an integer" "$s(n: _, a: SizeSplit(n))" "$f"
    refuses "parameters must be integers" "$s(n: _, a: ArraySplit(a))" "$f"
    refuses "needs the form 'StridedSplit(COUNT, STRIDE" "$s(n: _, a: StridedSplit(n))" "$f"
    refuses "its count along that axis" "$s(n: _, a: ArraySplit(n))" "$f"
    refuses "its count along that axis" "$s(n: SizeSplit(n), a: MatrixSplit(n, n, 0))" "$f"
    refuses "needs the axis 0" "$s(n: _, a: MatrixSplit(n, n, 2))" "$f"
    refuses "'a' cannot be written" "$s(n: SizeSplit(n), mut a: ArraySplit(n))" "$f"
    refuses "'n' cannot be written" "$s(mut n: SizeSplit(n), a: ArraySplit(n))" "$f"
    refuses "'ArraySplt', which is neither built in" "$s(n: _, a: ArraySplt(n))" "$f"
    refuses "it has no result" "$s(n: _, a: _) -> ReduceSplit(sum)" "$f"
    refuses "its result needs a split type" "$s(n: SizeSplit(n))" 'int f(int n);'
    refuses "which no parameter has" "$s(n: _) -> S" 'int *f(int n);'
    refuses "does not hold numbers" "$s(n: _) -> ReduceSplit(bit_or)" 'double f(int n);'
    refuses "must be a 'mut' pointer" "$s(n: _, a: ReduceSplit(sum))" "$f"
    refuses "elements of unknown size" "$s(n: _, a: ArraySplit(n))" 'void f(int n, void *a);'
    refuses "not all declared" "$s(n: _)" 'void f(int n, ...);'
    refuses "is for a function or a pointer to one" "$s(n: _)" 'int n;' 'void f(int n);'
    refuses "must be followed by a declaration" "$s(n: _)"
    refuses "'g' has not been declared" "$s(n: _) for g"
    refuses "expected ':'" "$s(n SizeSplit(n))" "$f"
    printf '%s\n' "$s(n: _)" 'template <class T> void f(T n) {}' >bad.cc
    fails_with "a template cannot be annotated" build bad.o bad.cc -c
}

# bats test_tags=quick
@test "unbalanced pipelines are errors at their position" {
    local p='_Pragma("tagprof pipeline'
    refuses "has no 'end' in its function" 'void f(void) { '"$p"' begin") }'
    refuses "has no 'begin' in its function" 'void f(void) { '"$p"' end") }'
    refuses "must be inside a function" '#pragma tagprof pipeline begin'
    refuses "expected 'begin' or 'end'" 'void f(void) { '"$p"' start") }'
}

@test "annotations alone change no code, and need no library" {
    grep -v '^#pragma tagprof pipeline' "$HERE/types.c" >program.c
    build annotated.s program.c -O2 -S
    sed -i 's/^#pragma tagprof.*//' program.c
    build bare.s program.c -O2 -S
    cmp annotated.s bare.s
}

@test "preprocessing apart gives the same pipelines" {
    build_split piped "$HERE/types.c" -O1 -save-temps
    TAGPROF_SPLIT_BATCH=64 TAGPROF_SPLIT_TRACE=1 ./piped 2>trace
    equals "$(traced_stages trace)" "$(expected_stages "$HERE/types.c")"
}

@test "samples in the workers have their stage, their call and the caller's tags; flows join calls" {
    cat >profiled.c <<'END'
#include "faults.h"
static char a[1000], b[1000], c[1000], d[500];

#pragma tagprof splittable(n: SizeSplit(n), from: ArraySplit(n), mut to: ArraySplit(n))
void work(int n, const char *from, char *to)
{
    *to = *from;
    distant_faults(n);
}

int main(void) {
#pragma tagprof begin(query, "Q1")
#pragma tagprof pipeline begin
    work(1000, a, b);
    work(1000, b, c);
    work(500, c, d);
#pragma tagprof pipeline end
#pragma tagprof end(query)
}
END
    local flags
    for flags in -O0 "-O2 -flto"; do
        # shellcheck disable=SC2086
        build_split profiled profiled.c -I"$INPUTS" $flags
        TAGPROF_SPLIT_BATCH=64 record_faults -- ./profiled
        equals "$(report '.levels - ["query"] | join(" ")')" "stage call"
        equals "$(faults_by query,stage,call,call.at)" \
            "Q1/main:14-15/work/profiled.c:14=1000 Q1/main:14-15/work/profiled.c:15=1000 Q1/main:16/work/profiled.c:16=500"
        equals "$(report '[.flows[] | [.from, .to] | map(.parameters.at // .name) | join(">")] | sort | join(" ")')" \
            "main:14-15>main:16 profiled.c:14>profiled.c:15 profiled.c:15>profiled.c:16"
    done
    contains "$(report '.rows[].key.call' --by call)" "(split)"
}

@test "every annotation of VOLK and CBLAS is true" {
    needs_libraries
    cat "$SOURCE"/include/tagprof-split-{volk,cblas}.h | awk -f "$HERE/kernels.awk" >cases.h
    build_split kernels "$HERE/kernels.c" -O0 -I. -DCASES='"cases.h"' -w -lvolk -lopenblas
    TAGPROF_SPLIT_BATCH=128 TAGPROF_SPLIT_TRACE=1 ./kernels 2>trace
    equals "$(grep -c 'calls=1 elements=1003 batches=8' trace)" $((2 * $(wc -l <cases.h)))
    equals "$(TAGPROF_SPLIT_CHECK=1 ./kernels 2>&1)" ""
    # OpenBLAS has other kernels for other processors: try those that this one can run.
    for family in Nehalem:sse4_2 Sandybridge:avx Haswell:avx2 SkylakeX:avx512vl Cooperlake:avx512_bf16; do
        grep -qw "${family#*:}" /proc/cpuinfo || continue
        equals "$family$(OPENBLAS_CORETYPE=${family%:*} TAGPROF_SPLIT_CHECK=1 ./kernels 2>&1)" "$family"
    done
    printf '#include <tagprof-split-%s.h>\n' volk cblas >both.cc
    build both.o both.cc -c -Wall -Wextra -Werror
    build_plain both.o both.cc -c -Wall -Wextra -Werror
}

@test "OpenBLAS has one thread while it gets pieces, and then its own again" {
    needs_libraries
    cat >threads.c <<'END'
#include <stdio.h>
#include <tagprof-split-cblas.h>
static double x[1000];
#pragma tagprof splittable(n: SizeSplit(n)) -> ReduceSplit(max)
static int threads(int n) { return openblas_get_num_threads(); }
int main(void)
{
    openblas_set_num_threads(2);
#pragma tagprof pipeline begin
    cblas_dscal(1000, 2, x, 1);
    int during = threads(1000);
#pragma tagprof pipeline end
    printf("%d %d %d\n", openblas_get_parallel(), during, openblas_get_num_threads());
}
END
    build_split threads threads.c -O2 -lopenblas
    [[ $(./threads) == 1* ]] || skip "needs OpenBLAS with pthreads"
    equals "$(TAGPROF_SPLIT_BATCH=64 ./threads)" "1 1 2"
}

# example NAME SIZE STAGE PART: its output is the plain build's, and has PART.
example() {
    build_plain plain "$SOURCE/examples/split/$1.c" -O2 -lvolk -lopenblas -lm
    build piped "$SOURCE/examples/split/$1.c" -O2 -Wall -Wextra -Werror "${LIBRARY[@]}" -lvolk -lopenblas
    TAGPROF_SPLIT_TRACE=1 ./piped "$2" >actual 2>trace
    equals "$(cat actual)" "$(./plain "$2" 2>/dev/null)"
    equals "$(sed -nE 's/.* (calls=[0-9]+) .*/\1/p' trace | sort -u)" "$3"
    contains "$(cat actual)" "$4"
}

# The prices are from the closed form, and the distance from the law of cosines.
@test "the examples run as one stage each, and print what plain builds do" {
    needs_libraries
    example black-scholes 1000000 calls=18 "call 8.92, put 6.94"
    example haversine 1000000 calls=16 "to New York 5837 km"
    example sinkhorn 5000 calls=4 "the first column sums to 10.000000"
    example image 1000 calls=7 "values clipped"
}

@test "an annotation names a function in a namespace, and the trace names what ends a stage" {
    cat >named.cc <<'END'
#include <cstdio>
#include <tagprof-split.h>
namespace lib { namespace inner { void twice(long n, double *a) { while (n--) a[n] *= 2; } } }
#pragma tagprof splittable(n: SizeSplit(n), mut a: ArraySplit(n)) for lib::inner::twice
static double values[1000] = {1};
int main() {
#pragma tagprof pipeline begin
    lib::inner::twice(1000, values);
    lib::inner::twice(1000, values);
    getchar();
    lib::inner::twice(1000, values);
#pragma tagprof pipeline end
    return values[0] != 8;
}
END
    build_split named named.cc -O0
    TAGPROF_SPLIT_BATCH=64 TAGPROF_SPLIT_TRACE=1 ./named </dev/null 2>trace
    equals "$(traced_stages trace)" "main: 2 1"
    contains "$(cat trace)" "named.cc:10: getchar ends the stage: it has no annotation"
}
