#!/usr/bin/env bats
# What needs perf events or ptrace on another machine, under a real kernel. That is AArch64, with a PMU
# and signed return addresses; the links to this file run it for the machines in their names. One boot
# makes all the recordings, and they are read here. The expected times are the program's own clock's,
# and the counts follow from the programs' text.
# shellcheck disable=SC2016 # Quoted dollars are for jq.

load support/helpers
load support/blocking
load support/booted
load support/views

# Each is a case of processes.c, with its calls of step.
CASES=(two_threads=100000000 many_threads=30000 waiting_thread=5 spinning_thread=5 children=40000121 deep_exit=11 long_jump=12 coroutines=9)

build_scenes() {
    local -x CC=$TRIPLET-gcc CXX=$TRIPLET-g++ PLUGIN=$CROSS/plugin/tagprof.so
    local flags=(-O2 -pthread) name

    has_pmu && flags+=(-mbranch-protection=standard '-Wl,-z,now')
    build root/bin/booted booted.c "${flags[@]}"
    [[ -n ${ALL_SCENES-} ]] || return 0
    for name in processes allocating stacks windows; do
        build "root/bin/$name" "$name.c" "${flags[@]}"
    done
    for name in blocking timeouts streaming signalled hung-up pausing; do
        build "root/bin/$name" "$name.c" "${flags[@]}" -D_GNU_SOURCE -DSECONDS=15
    done
    # On POWER, its system calls are made by another instruction.
    build root/bin/static-timeouts timeouts.c "${flags[@]}" -D_GNU_SOURCE -DSECONDS=15 -static
    build_plain root/bin/deny deny.c
    build root/bin/cancelled cancelled.cc "${flags[@]}"
    build root/bin/static-cancelled cancelled.cc "${flags[@]}" -static
    build root/bin/static allocating.c -O0 -pthread -static
    build root/bin/new allocating.cc -std=c++17 -O2
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    can_boot || return 0
    make_root
    build_scenes
    cat >root/work/script <<END
tagprof record -o threads $CLOCK -- booted threads
END
    ! has_pmu || cat >>root/work/script <<'END'
tagprof record -o window --paused -- booted window >window.ns
echo 2 >/proc/sys/kernel/perf_event_paranoid
su user -c 'tagprof record -o user --paused -e cycles:u:period=1000003 -- booted window' >user.ns
END
    ! has_pmu || [[ -z ${ALL_SCENES-} ]] || cat >>root/work/script <<'END'
tagprof record -o instructions -e instructions:period=5000011 -e cycles:period=1000003 -- booted
tagprof record -o memory --memory -e instructions:period=5000011 -- booted
tagprof record -o guarded --paused -- booted guarded >guarded.out
tagprof record -o orphan -e cycles:u:period=1000003 -- sh -c 'booted orphan | cat' >orphan.ns
tagprof record -o many $(seq 1000003 2 1000019 | sed "s/^/-e instructions:period=/") -- booted
END
    [[ -z ${ALL_SCENES-} ]] || cat >>root/work/script <<END
tagprof record -o waits $CLOCK --waits --heap -- booted serve
booted serve forever &
sleep 0.3
for round in 1 2 3; do tagprof record -o attached $CLOCK --heap -p \$! --duration 0.5; done
kill \$! && echo alive >attached.out
for case in ${CASES[*]%=*}; do tagprof record -o \$case --no-samples -- /bin/processes \$case; done
for round in \$(seq 20); do tagprof record -o spinning\$round --no-samples -- /bin/processes spinning_thread; done
for name in allocating static new; do tagprof record -o \$name --no-samples --heap -- \$name >\$name.out; done
for case in signal large; do tagprof record -o \$case -e page-faults:period=1 -- stacks faults \$case; done
tagprof record -o switches --no-samples -- windows many_switches 100 >switches.out
END
    [[ -z ${ALL_SCENES-} ]] || cat >>root/work/script <<'END'
attach() { for round in 1 2; do tagprof record -o stopped --no-samples -p $! --duration 0.01 && echo $1 >>attaches; done; }
mkfifo /tmp/input
stop_twice() { $1 $2 </tmp/input >${2-$1}.out & { sleep 6 && attach $1; } 3>/tmp/input; wait; }
stop_twice blocking
stop_twice timeouts
stop_twice static-timeouts
stop_twice timeouts nanosleep
for name in hung-up cancelled static-cancelled; do stop_twice $name; done
tagprof record -o streaming --no-samples -- streaming >streaming.out
seq 100 | deny perf tagprof record -o pausing -- pausing >pausing.out
signalled >signalled.out &
for call in 1 2 3; do sleep 1 && attach signalled && kill -USR1 $!; done
wait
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

needs_pmu() {
    has_pmu || skip "is for the emulated PMU of AArch64"
}

# has_clock_time RECORDING: its samples' time is within 5% of the clock's.
has_clock_time() {
    equals "$(report "(.totals.samples * .events[0].sample_ns) / $(<"$1.ns") - 1 | fabs < 0.05" "$1")" true
}

@test "booted $MACHINE: cycles are the default, and a window of them has the clock's time" {
    needs_pmu
    equals "$(report '"\(.events[0].name) \(.counts)"' window)" "cycles exact"
    has_clock_time window
    "$TAGPROF" db load --db trials.db window
    equals "$(report '.events[0].sample_ns | round' --db trials.db db:1)" "$(report '.events[0].sample_ns | round' window)"
}

@test "booted $MACHINE: an ordinary user's cycles, with modifiers, have times and are explained" {
    needs_pmu
    has_clock_time user
    contains "$("$TAGPROF" explain user)" "spin, loop at"
}

@test "booted $MACHINE: with signed return addresses, stacks are whole, and libc's time has its tag" {
    needs_pmu
    equals "$(report '"\(.counts) \(.cut_stacks) \(.unattributed_samples)"' threads)" "exact 0 0"
    equals "$(report '[.rows[] | select(.self.samples > 0).key.work] | unique | join(" ")' threads \
        --by work --where 'path~* => format => *')" format
    equals "$(report '.totals.samples > 10' threads --where 'path~*main => threads => tagged => format => *')" true
    equals "$(report '[.rows[] | select(.count > 0) | "\(.key.work) \(.count)"] | join(" ")' threads --by work,symbol --where symbol=spin)" "spin 2"
}

@test "booted $MACHINE: the PMU's instructions are the counted ones, and its cycles sample the kernel" {
    needs_pmu
    needs_all_scenes
    # The loop has no site inside it.
    equals "$(report '.totals | .samples * 5000011 / .instructions - 1 | fabs < 0.1' instructions --where symbol=spin)" true
    equals "$(report '.totals["event:cycles:period=1000003"] > 0' instructions --where 'function=[kernel]')" true
}

@test "booted $MACHINE: a PMU's samples get their data's addresses" {
    needs_pmu
    needs_all_scenes
    needs node
    "$TAGPROF" report --format html --where symbol=spin -o memory.html memory
    equals "$(node "$SOURCE/testsuite/page/data.js" memory.html |
        jq '[.accesses | range(2; length; 4) as $at | select(.[$at] > 2)[$at + 1]]
            | length > 3 and max - min < 8 * 131072')" true
}

@test "booted $MACHINE: waits and allocations go to their tags" {
    needs_all_scenes
    # Without a PMU, time is this machine's own, and a sleep may end late.
    equals "$(report ".totals.blocked_ns / 2e8 | . > 0.9 and (. < 1.1 or $(has_pmu && echo false || echo true))" waits \
        --where work=sleep --where wait=sleep)" true
    equals "$(report '.totals | "\(.allocations) \(.allocated_bytes)"' waits --where work=allocate)" "20 10050"
}

@test "booted $MACHINE: patched code stays guarded" {
    needs_pmu
    needs_all_scenes
    contains "$(<guarded.out)" guarded
}

@test "booted $MACHINE: a process is attached to, counted, and left running" {
    needs_all_scenes
    equals "$(<attached.out) $(report .counts attached)" "alive exact"
    equals "$(report ".rows[0] | .key.work == \"spin\" and .count > $(has_pmu && echo 5 || echo 0)" attached --by work,symbol --where symbol=spin)" true
}

@test "booted $MACHINE: stops cut no transfer short, keep timeouts, and leave signals their effect" {
    needs_all_scenes
    equals "$(wc -l <attaches)" 20
    has_whole_transfers blocking.out
    is_on_time timeouts.out
    is_on_time static-timeouts.out
    is_on_time nanosleep.out nanosleep
    equals "$(cat streaming.out signalled.out | xargs)" "0 0 0 0 ready write=1 epoll_wait=1 epoll_pwait=1"
}

@test "booted $MACHINE: a call that was stopped ends as it would have with its connection, or its thread" {
    needs_all_scenes
    has_same_endings hung-up.out
    has_run_destructors cancelled.out
    has_run_destructors static-cancelled.out
}

@test "booted $MACHINE: without perf events, no sample's signal ends a sleep" {
    needs_all_scenes
    equals "$(xargs <pausing.out) $(report .counts pausing)" "ready 0 exact"
    equals "$(report '.events[0].name == "cpu-timer" or any(.notices[]; contains("there are no samples"))' pausing)" true
}

@test "booted $MACHINE: time in the C library has its tag and its whole stack" {
    equals "$(report '[.rows[] | select(.self.samples > 0).key.work] | unique | join(" ")' threads \
        --by work --where 'path~* => format => *')" format
    equals "$(report '.totals.samples > 10' threads --where 'path~*main => threads => tagged => format => *') $(report .counts threads)" "true exact"
}

@test "booted $MACHINE: an instruction takes a cycle, whatever time its tag spends in the C library" {
    needs_pmu
    equals "$(report '.rows[0].per_instruction.cycles | (.value - 1 | fabs) < 3 * .error and .error < 0.25' window --where symbol=spin)" true
    equals "$(report '[.rows[] | select(.key.work == "format").per_instruction.cycles.value // 0 | . < 20] | all' threads --by work)" true
    contains "$("$TAGPROF" report window)" cycles/instruction
    write_as json --by function threads
    write_as html threads
    browse ratios report.html
}

@test "booted $MACHINE: a child that outlives its parent has its own time" {
    needs_pmu
    needs_all_scenes
    equals "$(report "(.totals.samples * .events[0].sample_ns) / $(<orphan.ns) - 1 | fabs < 0.05" orphan --where symbol=spin)" true
}

@test "booted $MACHINE: more events than counters take turns, and the report says so" {
    needs_pmu
    needs_all_scenes
    equals "$(report '[.totals | to_entries[] | select(.key | startswith("event:")).value > 0] | "\(length) \(all)"' many)" "9 true"
    contains "$(report '.notices | join(" ")' many)" "of the time"
}

@test "booted $MACHINE: threads, children and jumps have exact counts, and switching disturbs nothing" {
    needs_all_scenes
    local case
    for case in "${CASES[@]}"; do
        equals "${case%=*}=$(calls_of step "${case%=*}") $(report .counts "${case%=*}")" "$case exact"
    done
    equals "$(<switches.out)" "0 0 0 0 0"
}

@test "booted $MACHINE: a thread that spins at the exit is exact wherever in its loop it stops" {
    needs_all_scenes
    local round
    for round in {1..20}; do
        equals "$(calls_of step "spinning$round") $(report .counts "spinning$round")" "5 exact"
    done
}

@test "booted $MACHINE: allocations are exact, in a static program too, and bad_alloc is still caught" {
    needs_all_scenes
    local name
    for name in allocating static; do
        equals "$(<$name.out) $(report '.totals | "\(.allocations) \(.allocated_bytes)"' $name --where use=churn)" "done 800000 57600000"
        equals "$(report .totals.leaked_bytes $name --where use=library)" 12
    done
    equals "$(<new.out) $(report '.totals | "\(.allocations) \(.allocated_bytes)"' new --where use=new)" "caught 5 388"
}

@test "booted $MACHINE: stacks are whole through a signal's handler and a large frame" {
    needs_all_scenes
    equals "$(report .totals.samples signal --where function=touch_page --where 'path~*main => run => * => handler => large => work*')" 20
    equals "$(report .totals.samples large --where function=touch_page --where 'path~*main => run => large => *')" 20
}
