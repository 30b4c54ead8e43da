#!/usr/bin/env bats
# Hardware events, real and simulated, and samples that the kernel has no room for.
# shellcheck disable=SC2016 # Quoted dollars are for jq or another shell.

load support/helpers
load support/views

EVENTS=$BATS_FILE_TMPDIR/events

setup_file() {
    build "$EVENTS" events.c -O2
    CC=cc build_plain "$BATS_FILE_TMPDIR/hybrid-pmu.so" hybrid-pmu.c -shared -fPIC
}

needs_event() {
    record -e "$1" -o /dev/null -- true 2>/dev/null || skip "this machine cannot sample $1"
}

needs_two_cpus() {
    needs_perf
    { taskset -c 0 true && taskset -c 1 true; } 2>/dev/null || skip "needs CPUs 0 and 1"
}

record_on_hybrid() {
    LD_PRELOAD=$BATS_FILE_TMPDIR/hybrid-pmu.so LIBPFM_ENCODE_INACTIVE=1 record --no-stacks "$@" -- "$EVENTS" two_cores
}

# with_locked_memory KB COMMAND...: runs it unprivileged, while another recorder holds the memory
# that the kernel grants each user besides.
with_locked_memory() {
    needs_perf
    local paranoid
    paranoid=$(</proc/sys/kernel/perf_event_paranoid)
    ((paranoid >= 0 && paranoid <= 2)) || skip "perf_event_paranoid is not 0, 1 or 2"
    (($(</proc/sys/kernel/perf_event_mlock_kb) == 516)) || skip "perf_event_mlock_kb is not the default"
    (($(getconf _NPROCESSORS_CONF) == $(getconf _NPROCESSORS_ONLN))) || skip "some CPUs are offline"
    prlimit --memlock=$(($1 * 1024)): true || skip "needs $1 KB of locked memory"
    enter_public_folder "$TAGPROF" "$EVENTS"
    run -0 unprivileged prlimit --memlock=0: ./tagprof record --no-counters --no-samples -o /dev/null -- \
        prlimit --memlock=$(($1 * 1024)): "${@:2}"
}

@test "a PMU's instructions agree with the counted ones" {
    needs_event instructions
    record -e instructions:period=100003 -- "$EVENTS" branches
    # The PMU also counts the sites: at most one for each instruction here. On AArch64 a site
    # is ten instructions, and there is one for every four or more.
    equals "$(report ".totals | .samples * 100003 / .instructions | . > 0.9 and . < $(is_machine x86_64 && echo 2.1 || echo 3.6)")" true
}

@test "a PMU's branch misses go to the tag that has them, beside its cycles" {
    needs_event branch-misses
    record -e branch-misses:period=20011 -e cycles -- "$EVENTS" branches
    equals "$(report '.totals.samples * 20011 | . > 8e6 and . < 12e6' --where branches=random)" true
    equals "$(report '.totals | .samples < 10 and .["event:cycles"] > 0' --where branches=steady)" true
}

@test "where cycles can be sampled, they are the default" {
    needs_two_cpus
    record_on_hybrid
    equals "$(report '.events[0] | "\(.name) \(.period) \(.unit)"')" "cycles 3000017 events"
}

@test "both kinds of core of a hybrid processor are sampled, each by its own encoding" {
    needs_two_cpus
    record_on_hybrid -e instructions:period=1
    equals "$(faults_by cpu) $(report .notices)" "0=30 1=50 []"
    LIBPFM_FORCE_PMU=skl record_on_hybrid -e MACHINE_CLEARS:SMC:period=1
    equals "$(faults_by cpu) $(report .notices)" "0=30 1=50 []"
}

@test "an event that one kind of core lacks is sampled on the other, with a notice" {
    needs_two_cpus
    LIBPFM_FORCE_PMU=skl record_on_hybrid -e MEM_LOAD_RETIRED:L3_MISS:period=1
    equals "$(faults_by cpu)" "0=30"
    contains "$(report '.notices[]')" "some cores do not have it"
}

@test "every sample is either kept or reported as lost" {
    needs_two_cpus
    printf '6.0\n%s\n' "$(uname -r)" | sort -CV || skip "needs Linux 6.0"
    record_faults --no-counters -- "$EVENTS" overflow
    # Starting up takes some faults too.
    equals "$(report '.lost_samples > 4000 and (.lost_samples + .totals.samples | . > 5000 and . < 5400)')" true
    # One call has 5000 faults. Those that were lost are missing from its ratio, and are in the error.
    record_faults -- "$EVENTS" overflow
    equals "$(report '.rows[0].per_count[] | .value < 1000 and .value + 3 * .error > 5000' --where symbol=faults)" true
}

@test "with little locked memory there is one notice, and the samples are kept" {
    with_locked_memory $((140 * $(getconf _NPROCESSORS_CONF))) ./tagprof record -- ./events branches
    equals "$(grep -c "raise 'ulimit -l'" <<<"$output") $(wc -l <<<"$output")" "1 1"
    equals "$(report '"\(.counts) \(.totals.samples > 0) \(.events[0].name != "cpu-timer")"')" \
        "exact true true"
}

@test "with no locked memory there is one notice, and a timer samples" {
    with_locked_memory 0 ./tagprof record -- ./events branches
    equals "$(grep -c "raise 'ulimit -l'" <<<"$output") $(wc -l <<<"$output")" "1 1"
    equals "$(report '"\(.counts) \(.totals.samples > 0) \(.events[0].name)"')" "exact true cpu-timer"
}

@test "events are given for each call, with the error of sampling them" {
    needs_perf
    cat >pages.c <<'END'
#include <sys/mman.h>
__attribute__((noipa)) static void touch(char *pages)
{
    for (int i = 0; i < 40; i++)
        pages[i << 16] = 1;
}
int main(int count, char **arguments)
{
    for (int i = 0; i < (count > 1 ? 25 : 2); i++) {
        char *pages = mmap(0, 40 << 16, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(pages, 40 << 16, MADV_NOHUGEPAGE);
        touch(pages);
    }
}
END
    build pages pages.c -O2
    # Few enough samples for the buffer to hold, however late the recorder is.
    record -e page-faults:period=1 -- ./pages
    equals "$(report '.rows[0].per_count[] | "\(.value) \(.error)"' --where symbol=touch)" "40 0"
    contains "$("$TAGPROF" report --by symbol --where symbol=touch)" "40 ±0%"
    # The agent's first faults are tagprof's own.
    equals "$(report '[.rows[].key.symbol | select(test("tagprof[]-]"))] | join(" ")' --by symbol)" "[tagprof]"
    equals "$("$TAGPROF" report --where symbol=touch --format csv | rev | cut -d, -f1,2 | rev | xargs)" \
        "per_count:page-faults:period=1,per_count_error:page-faults:period=1 40,0"
    # A hundred samples, each of one fault in ten: the root of 100 * 10 * 9, over 25 calls.
    record -e page-faults:period=10 -- ./pages many
    equals "$(report '.rows[0].per_count[] | (.value - 40 | fabs) < 2 and (.error - 3.8 | fabs) < 0.1' --where symbol=touch)" true
    write_as json --by function
    write_as html
    browse ratios report.html
}
