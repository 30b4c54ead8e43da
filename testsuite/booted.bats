#!/usr/bin/env bats
# What needs a PMU, perf events or ptrace on AArch64, under a real kernel whose processor signs return
# addresses. One boot makes all the recordings, and they are read here. The expected times are the
# program's own clock's, and the counts follow from inputs/booted.c.
# shellcheck disable=SC2016 # Quoted dollars are for jq.

load support/helpers
load support/booted

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    can_boot || return 0
    make_root
    CC=aarch64-linux-gnu-gcc PLUGIN=$CROSS/plugin/tagprof.so \
        build root/bin/booted booted.c -O2 -pthread -mbranch-protection=standard -Wl,-z,now
    cat >root/work/script <<'END'
tagprof record -o window --paused -- booted window >window.ns
tagprof record -o threads -- booted threads
echo 2 >/proc/sys/kernel/perf_event_paranoid
su user -c 'tagprof record -o user --paused -e cycles:u:period=1000003 -- booted window' >user.ns
END
    [[ -z ${ALL_SCENES-} ]] || cat >>root/work/script <<'END'
tagprof record -o instructions -e instructions:period=5000011 -e cycles:period=1000003 -- booted
tagprof record -o memory --memory -e instructions:period=5000011 -- booted
tagprof record -o waits --waits --heap -- booted serve
tagprof record -o guarded --paused -- booted guarded >guarded.out
booted serve forever &
sleep 0.1
tagprof record -o attached -p $! --duration 0.5
kill -0 $! && echo alive >attached.out
END
    boot
}

setup() {
    needs jq
    can_boot || skip "needs what scripts/check-machines installs"
    cd "$BATS_FILE_TMPDIR" || return
    cat log
}

needs_all_scenes() {
    [[ -n ${ALL_SCENES-} ]] || skip "is for scripts/check-machines"
}

# has_clock_time RECORDING: its samples' time is within 5% of the clock's.
has_clock_time() {
    equals "$(report "(.totals.samples * .events[0].sample_ns) / $(<"$1.ns") - 1 | fabs < 0.05" "$1")" true
}

@test "booted: cycles are the default, and a window of them has the clock's time" {
    equals "$(report '"\(.events[0].name) \(.counts)"' window)" "cycles exact"
    has_clock_time window
    "$TAGPROF" db load --db trials.db window
    equals "$(report '.events[0].sample_ns | round' --db trials.db db:1)" "$(report '.events[0].sample_ns | round' window)"
}

@test "booted: an ordinary user's cycles, with modifiers, have times and are explained" {
    has_clock_time user
    contains "$("$TAGPROF" explain user)" "spin, loop at"
}

@test "booted: with signed return addresses, stacks are whole, and libc's time has its tag" {
    equals "$(report '"\(.counts) \(.cut_stacks) \(.unattributed_samples)"' threads)" "exact 0 0"
    equals "$(report '[.rows[] | select(.self.samples > 0).key.work] | unique | join(" ")' threads \
        --by work --where 'path~* => format => *')" format
    equals "$(report '.totals.samples > 10' threads --where 'path~*main => threads => tagged => format => *')" true
    equals "$(report '[.rows[] | select(.count > 0) | "\(.key.work) \(.count)"] | join(" ")' threads --by work,symbol --where symbol=spin)" "spin 2"
}

@test "booted: the PMU's instructions are the counted ones, and its cycles sample the kernel" {
    needs_all_scenes
    # The loop has no site inside it.
    equals "$(report '.totals | .samples * 5000011 / .instructions - 1 | fabs < 0.1' instructions --where symbol=spin)" true
    equals "$(report '.totals["event:cycles:period=1000003"] > 0' instructions --where 'function=[kernel]')" true
}

@test "booted: a PMU's samples get their data's addresses" {
    needs_all_scenes
    needs node
    "$TAGPROF" report --format html --where symbol=spin -o memory.html memory
    equals "$(node "$SOURCE/testsuite/page/data.js" memory.html |
        jq '[.accesses | range(2; length; 4) as $at | select(.[$at] > 2)[$at + 1]]
            | length > 3 and max - min < 8 * 131072')" true
}

@test "booted: waits and allocations go to their tags" {
    needs_all_scenes
    equals "$(report '.totals.blocked_ns / 2e8 - 1 | fabs < 0.1' waits --where work=sleep --where wait=sleep)" true
    equals "$(report '.totals | "\(.allocations) \(.allocated_bytes)"' waits --where work=allocate)" "20 10050"
}

@test "booted: patched code stays guarded" {
    needs_all_scenes
    contains "$(<guarded.out)" guarded
}

@test "booted: a process is attached to, counted, and left running" {
    needs_all_scenes
    equals "$(<attached.out) $(report .counts attached)" "alive exact"
    equals "$(report '.rows[0] | .key.work == "spin" and .count > 5' attached --by work,symbol --where symbol=spin)" true
}
