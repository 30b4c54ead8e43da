# shellcheck shell=bash
# What the .bats files share. `make check` sets TAGPROF, CC, CXX and SOURCE; each test runs in an
# empty folder of its own.

bats_require_minimum_version 1.5.0

INPUTS=$SOURCE/testsuite/inputs
PLUGIN=$("$TAGPROF" --print-plugin)
# shellcheck disable=SC2034 # For the tests.
LEAN=-fplugin-arg-tagprof-sites=lean
# shellcheck disable=SC2034
IN_SOURCE=-fplugin-arg-tagprof-counters=source
# shellcheck disable=SC2034
VALUES=-fplugin-arg-tagprof-values
# shellcheck disable=SC2034
TAG_REGISTER=$(sed -n 's/^#define MACHINE_TAG_REGISTER "\(.*\)"/\1/p' "$SOURCE/lib/abi/arch/${MACHINE-$(uname -m)}/machine.h")

setup() {
    needs jq
    export XDG_DATA_HOME=$BATS_TEST_TMPDIR/data
    cd "$BATS_TEST_TMPDIR" || return
}

# STRAYS has the processes that a test may have left running.
teardown() {
    [[ -z ${STRAYS-} ]] || kill -KILL "${STRAYS[@]}" 2>/dev/null || true
    [[ -z ${PUBLIC_FOLDER-} ]] || rm -rf "$PUBLIC_FOLDER"
}

needs() {
    local tool
    for tool; do
        command -v "$tool" >/dev/null || skip "needs $tool"
    done
}

needs_file() {
    [[ -e $1 ]] || skip "needs $2"
}

is_machine() {
    [[ $(uname -m) == "$1" ]]
}

needs_machine() {
    is_machine "$1" || skip "is for $1"
}

needs_perf() {
    "$TAGPROF" record -e cpu-clock -o /dev/null -- true 2>/dev/null || skip "perf_event_open is denied"
}

# enter_public_folder FILE...: moves the test, with copies of these, to where any user can follow.
enter_public_folder() {
    PUBLIC_FOLDER=$(mktemp -d /tmp/tagprof-test.XXXXXX)
    chmod 1777 "$PUBLIC_FOLDER"
    cp "$@" "$PUBLIC_FOLDER"
    cd "$PUBLIC_FOLDER" || return
}

# unprivileged COMMAND...: if the tests run as root, runs it as a user that nothing else uses.
unprivileged() {
    local user=$((60600 + $$ % 500))
    if ((EUID == 0)); then setpriv --reuid=$user --regid=$user --clear-groups "$@"; else "$@"; fi
}

# compiler_for SOURCE: prints the compiler for a C or C++ file.
compiler_for() {
    if [[ $1 == *.cc ]]; then echo "$CXX"; else echo "$CC"; fi
}

# build_plain OUTPUT SOURCE [FLAG]...: SOURCE is in the test's folder or in inputs/.
build_plain() {
    local file=$2 compiler
    [[ -e $file ]] || file=$INPUTS/$2
    read -ra compiler <<<"$(compiler_for "$file")"
    "${compiler[@]}" -D_GNU_SOURCE -I"$SOURCE/include" "$file" "${@:3}" -o "$1"
}

# build OUTPUT SOURCE [FLAG]...: the same, with the plugin and GCC's own consistency checks.
build() {
    build_plain "$1" "$2" -fplugin="$PLUGIN" -fchecking "${@:3}"
}

record() {
    "$TAGPROF" record "$@"
}

# Samples every page fault, which gives the programs that use faults.h a known number of samples.
record_faults() {
    needs_perf
    record -e page-faults:period=1 "$@"
}

# report FILTER [OPTION]...: prints what a jq filter makes of the JSON report.
report() {
    "$TAGPROF" report --format json "${@:2}" | jq -r "$1"
}

# calls_of SYMBOL [OPTION]...
calls_of() {
    report '.rows[0].count' --by symbol --where "symbol=$1" "${@:2}"
}

# faults_by KEYS [OPTION]...: prints "VALUE/VALUE=FAULTS" for the faults that faults.h made, sorted.
faults_by() {
    report '[.rows[] | select(.self.samples > 0)
            | "\(.key | map(. // "-") | join("/"))=\(.self.samples)"] | sort | join(" ")' \
        --by "$1" --where function=touch_page "${@:2}"
}

# equals ACTUAL EXPECTED
equals() {
    [[ $1 == "$2" ]] && return
    printf 'expected: %s\n  actual: %s\n' "$2" "$1" >&2
    return 1
}

# contains TEXT PART
contains() {
    [[ $1 == *"$2"* ]] && return
    printf 'expected to find: %s\n              in: %s\n' "$2" "$1" >&2
    return 1
}

# eventually COMMAND...: waits up to 20 seconds for it to succeed.
eventually() {
    local tries
    for ((tries = 0; tries < 2000; tries++)); do
        "$@" && return
        sleep 0.01
    done
    return 1
}

# fails_with MESSAGE COMMAND...
fails_with() {
    local said
    if said=$(LC_ALL=C "${@:2}" 2>&1); then
        echo "succeeded: ${*:2}" >&2
        return 1
    fi
    contains "$said" "$1"
}

matches_callgrind() {
    needs valgrind objdump
    "$SOURCE/testsuite/support/compare-with-callgrind" "$@"
}

# csmith_matches_callgrind SEED [FLAG]...: status 77 if the program runs too long to be of use.
csmith_matches_callgrind() {
    csmith --seed "$1" | awk -v seed="$1" -f "$SOURCE/testsuite/support/add-pragmas.awk" >random.c
    build random random.c -w -I/usr/include/csmith "${@:2}" || return
    build_plain plain random.c -w -I/usr/include/csmith -O1 || return
    timeout 1 ./plain >expected || return 77
    matches_callgrind ./random && cmp expected random.compare/recorded.out
}

# After entries.c was recorded with --latency r.
has_entries_as_named() {
    equals "$(report '[.rows[] | select(.key.r)] | [length, (.[] | "\(.key.r): \(.count)"
        | select(test(" (\\d+): \\1$") | not))] | join(", ")' --by r) $(report '.notices | join(" ")')" "14 "
}

# matches_gcov RECORDING GCDA...: with the gcov that belongs to the compiler.
matches_gcov() {
    local gcov=${CC/%gcc/gcov}
    [[ $gcov != "$CC" ]] || gcov=${CC/gcc/gcov}
    needs "$gcov"
    GCOV=$gcov "$SOURCE/testsuite/support/compare-with-gcov" "$@"
}

# share_of LEVEL TAG: among the samples that have a tag of that level.
share_of() {
    report "[.rows[] | select(.key.$1)] | (.[] | select(.key.$1 == \"$2\").self.samples)
        / (map(.self.samples) | add)" --by "$1"
}

# is_near VALUE EXPECTED TOLERANCE
is_near() {
    jq -en "($1 - $2 | fabs) <= $3" >/dev/null || equals "$1" "$2 ± $3"
}
