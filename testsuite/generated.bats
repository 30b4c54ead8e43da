#!/usr/bin/env bats
# Generated code: links and parameters, code made at run time, and sources that vanish.
# shellcheck disable=SC2016 # Quoted dollars are for jq, awk or another shell.
# bats file_tags=quick

load support/helpers

# samples_by KEYS [OPTION]...: like faults_by, for any code.
samples_by() {
    report '[.rows[] | select(.self.samples > 0)
            | "\(.key | map(. // "-") | join("/"))=\(.self.samples)"] | sort | join(" ")' --by "$@"
}

@test "links give a tag its ancestors, and several parents share its cost" {
    local build
    cp "$INPUTS/lowered.c" lowered.cc
    for build in "lowered.c -O0" "lowered.c -O2 -flto" "lowered.cc -O2"; do
        # shellcheck disable=SC2086 # A file and flags.
        build lowered $build -I"$INPUTS"
        record_faults -- ./lowered
        equals "$(faults_by query,operator)" \
            "-/Scan left=8 -/Scan right=16 Q1/Filter=100 Q1/Join=7 Q1/Project=50 Q2/Project=50"
        equals "$(faults_by task) $(report '.levels | join(" ")')" \
            "build=1 fused=200 probe=6 scan=24 query operator task"
    done
    # Costs are divided, and calls are not.
    equals "$(report '[.rows[].count] | join(" ")' --by query,symbol --where 'symbol=fused()')" "200 200"
    equals "$(report '[.rows[].self.instructions] | add' --by operator)" "$(report .totals.instructions)"
    contains "$("$TAGPROF" report --by operator)" "divided equally"
}

@test "ids and positions are shown, and any parameter can be grouped by" {
    build lowered lowered.c -O2
    record_faults -- ./lowered
    equals "$(report '.rows[] | [.id, .at] | tojson' --by operator --where operator=Join)" \
        '[{"operator":"7"},{"operator":"query.sql:3"}]'
    contains "$("$TAGPROF" report)" "Join #7 at query.sql:3"
    equals "$(faults_by task,rows --where operator=Join)" "build/-=1 probe/-1=4 probe/4096=2"
    equals "$(faults_by task.id --where task=scan)" "1=8 2=16"
    equals "$(report '.rows[].id' --by task --where task=scan)" null
    fails_with "operator.id" "$TAGPROF" report --by id
}

@test "a malformed link or parameter is an error" {
    local pragma message
    while IFS='|' read -r pragma message; do
        echo "#pragma tagprof $pragma" >bad.c
        fails_with "$message" build bad.o bad.c -c
    done <<'END'
link(a, "A")|expected the parent's level and name
link(a, "A", a, "B")|another of its own level
link(a, "A", b, "B", size)|expected KEY=VALUE
link(a, "A", size=1.5, b, "B")|expected a whole number or a string
END
}

@test "tagprof_map_code follows addresses that are used again, a fork, and calls from that code" {
    build jit jit.c -O2
    record_faults -- ./jit
    equals "$(samples_by script,symbol --where 'module=[generated]')" \
        "beside/beside=10 first/first=1 in its place/in its place=20"
    equals "$(faults_by script)" caller=64
    equals "$(samples_by script --where 'module=/dev/zero (deleted)')" -=32
}

@test "perf-PID.map names generated code, with or without the plugin" {
    build_plain jit jit.c -O2
    record_faults -- ./jit map >path
    rm "$(cat path)"
    equals "$(samples_by symbol --where 'module=/dev/zero (deleted)')" "JS:*first one=3 [zero (deleted)]=7 second=5"
}

@test "the maps of processes that have ended hold no descriptors" {
    local limit=$((48 + 4 * $(getconf _NPROCESSORS_CONF)))
    build_plain jit jit.c -O2
    needs_perf
    # The pause lets the recorder find each map while its process lives.
    (ulimit -n "$limit" &&
        record_faults -- bash -c 'for ((i = 0; i < $0; i++)); do ./jit map stay; done' "$limit" >paths)
    xargs rm <paths
    equals "$(report '[.rows[].self.samples] | add' --where symbol=second)" $((limit * 5))
}

@test "a recorder that attaches finds the code and the thread's tag from before" {
    needs_perf
    build jit jit.c -O2
    mkfifo input output
    ./jit wait <input >output 3>&- &
    STRAYS=($!)
    exec 7>input 8<output
    read -r <&8
    "$TAGPROF" record -e page-faults:period=1 -p "${STRAYS[0]}" 3>&- 7>&- &
    STRAYS+=($!)
    eventually grep -q memfd:tagprof-1 "/proc/${STRAYS[0]}/maps" || skip "ptrace is denied"
    echo >&7
    read -r <&8
    exec 7>&-
    wait "${STRAYS[1]}"
    equals "$(samples_by session,script --where 'module=[generated]')" "from before/from before=9"
}

# Lines 3 and 7 of generated.c and line 2 of part.h each run a different number of times.
write_generated() {
    printf '%s\n' '#line 40 "plan.txt"' 'static void thrice(void) { sink++; }' >part.h
    printf '%s\n' 'static volatile int sink;' '#line 7 "plan.txt"' 'static void once(void) { sink++; }' \
        '#include "part.h"' '/* After the include. */' '# 7 "plan.txt"' 'static void twice(void) { sink--; }' \
        '#line 9 "generated.c"' 'int main(void) { once(); twice(); twice(); thrice(); thrice(); thrice(); }' \
        >generated.c
}

sources() {
    report '[.rows[] | "\(.key[]) \(.source)"] | sort | .[]' --by physical-line --where function=twice "$@"
}

@test "physical-line ignores #line" {
    write_generated
    build generated generated.c
    record --no-samples -- ./generated
    equals "$(report '[.rows[] | "\(.key.line)=\(.key."physical-line")*\(.count)"] | sort | join(" ")' \
        --by line,physical-line)" \
        "generated.c:9=generated.c:9*1 plan.txt:40=part.h:2*3 plan.txt:7=generated.c:3*1 plan.txt:7=generated.c:7*2"

    build generated generated.c -flto
    record --no-samples -- ./generated
    contains "$(report '.notices[]' --by physical-line)" "-flto loses physical lines"
}

@test "sources are found where they were, where they were moved to, or in the recording" {
    local text='generated.c:7 static void twice(void) { sink--; }'
    write_generated
    build generated generated.c
    record --no-samples -- ./generated
    equals "$(sources)" "$text"
    touch -d tomorrow generated.c
    equals "$(sources)" "generated.c:7 null"
    contains "$("$TAGPROF" report)" "generated.c has changed since the recording"

    mkdir moved
    mv generated.c moved
    equals "$(sources --source-map =moved)" "$text"
    record --embed-source 'gen*.c' --source-map =moved -- ./generated
    rm -r moved
    equals "$(sources) $(report .notices)" "$text []"
    run -0 record --embed-source '*.y' -- ./generated
    contains "$output" "--embed-source '*.y' matched no file"
}

@test "a source is embedded though it is gone before its code is loaded" {
    write_generated
    mkdir scratch
    record --embed-source "$PWD/scratch/*.c" -- sh -c "cp generated.c part.h scratch && sleep 0.3 &&
        $CC -fplugin='$PLUGIN' '$PWD/scratch/generated.c' -o generated && rm -r scratch && ./generated"
    equals "$(sources)" "$PWD/scratch/generated.c:7 static void twice(void) { sink--; }"
}
