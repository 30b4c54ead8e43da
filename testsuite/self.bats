#!/usr/bin/env bats
# Programs that are linked with -ltagprof, and record themselves.
# bats file_tags=quick

load support/helpers

build_self() {
    PATH=$(dirname "$TAGPROF"):$PATH
    build "$@" -L"$(dirname "$TAGPROF")" -Wl,--as-needed -ltagprof
}

@test "the program ends as it would, though its filter forbids resuming its threads' sleep" {
    build_self sleepers sleepers.c -O2
    ./sleepers restart_syscall <<<forbid || skip "seccomp filters are not available"
    TAGPROF_OUTPUT=tagprof.data ./sleepers restart_syscall <<<$'forbid\nsnapshot'
    equals "$(calls_of answer) $(report .counts)" "2 exact"
}

@test "the recording is whole when the program has ended, with its threads and children" {
    local flag
    for flag in -pie -static; do
        build_self processes processes.c -O2 $flag
        TAGPROF_OUTPUT=tagprof.data ./processes two_threads
        equals "$(calls_of step) $(report '"\(.counts) \(.totals.samples > 0)"')" "100000000 exact true"
        TAGPROF_OUTPUT=tagprof.data ./processes children
        equals "$(calls_of step) $(report .counts)" "40000121 exact"
        run -3 env TAGPROF_OUTPUT=tagprof.data ./processes deep_exit
        equals "$output/$(calls_of step) $(report .counts) $(stat -c %a tagprof.data)" "/11 exact 600"
        TAGPROF_OUTPUT=tagprof.data ./processes spinning_thread
        equals "$(calls_of step) $(report .counts)" "5 exact"
    done
}

@test "tags, libraries and tagprof.h work as under record" {
    build first.so library.c -O2 -shared -fPIC -DNAME=first
    build_self host host.c -O2
    TAGPROF_OUTPUT=tagprof.data ./host ./first.so
    equals "$(calls_of first) $(report .counts)" "10000000 exact"
    build_self windows windows.c -O2
    TAGPROF_OUTPUT=tagprof.data ./windows phases
    equals "$(calls_of step --where phase=load)" 1001
    build_self hello "$SOURCE/examples/hello.c" -O2
    TAGPROF_OUTPUT=tagprof.data ./hello
    equals "$(report '[.rows[] | select(.self.samples > 10).key.style] | join(" ")' --by style)" \
        "fixed hexadecimal"
}

@test "a killed program leaves its recording" {
    build_self processes processes.c -O2
    run -137 env TAGPROF_OUTPUT=tagprof.data ./processes killed
    eventually test -e tagprof.data
    equals "$(calls_of step) $(report .counts)" "4 approximate"
}

@test "without the variable nothing is written, and under record there is one recording" {
    build_self processes processes.c -O2
    ./processes seven
    TAGPROF_OUTPUT=self.data record -- ./processes seven
    equals "$(echo *.data) $(calls_of step)" "tagprof.data 7"
}

@test "the program runs on when it cannot be recorded, and says why" {
    build_self processes processes.c -O2
    run -0 env TAGPROF_OUTPUT=none/self.data ./processes seven
    contains "$output" "cannot create none/self.data"
}
