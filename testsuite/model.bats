#!/usr/bin/env bats
# `tagprof calibrate`, `tagprof model` and libtagprof-model. unit/model-test.c has the formulas.

load support/helpers

# Its caches have 48 KiB, 1 MiB and 24 MiB, in lines of 64 bytes, and its pages 4 KiB.
MACHINE=$SOURCE/testsuite/released/0.1/machine.json

# predict FILTER ARGUMENT...
predict() {
    "$TAGPROF" model --machine "$MACHINE" --format json "${@:2}" | jq -r "$1"
}

@test "a calibration is found by default, and holds points and equations" {
    fails_with "'tagprof calibrate' makes" "$TAGPROF" calibrate --show
    run --separate-stderr "$TAGPROF" model 's_trav(n=8)'
    # shellcheck disable=SC2154 # From run.
    contains "$stderr" "there is no machine file yet"

    export XDG_DATA_HOME=$PWD/data
    "$TAGPROF" calibrate --svg plots.svg >figures 2>progress
    contains "$(<progress)" "calibrating, 0%"
    contains "$(<figures)" "hwloc"
    contains "$(<figures)" "Dependent reads, by size"
    equals "$(grep -c '<polyline' plots.svg)" 14
    equals "$(jq -r '[.version, (.caches | map(.capacity) | . == unique), .branch.penalty_ns > 0 and .overlap.skipping_room >= 1,
        (.points.dependent | .[0][1] < .[-1][1])] | join(" ")' data/tagprof/machine.json)" "1 true true true"
    equals "$("$TAGPROF" model --format json 's_trav(n=8)' | jq -r '"\(.calibrated) \(.method)"')" "true numerical"

    # With a rival for its processor, a calibration is noisy, and must not replace a quiet one.
    local file=data/tagprof/machine.json processor rival
    processor=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    jq '.noisy = false' "$file" >quiet.json
    cp quiet.json "$file"
    taskset -c "$processor" timeout 120 sha256sum /dev/zero 3>&- &
    rival=$!
    run taskset -c "$processor" "$TAGPROF" calibrate
    kill "$rival"
    contains "$output" "too noisy to trust"
    cmp quiet.json "$file"
    equals "$status $(jq .noisy "$file.noisy")" "0 true"
}

@test "calibrate says at once that it cannot write" {
    fails_with "cannot write missing/machine.json" "$TAGPROF" calibrate -o missing/machine.json
    fails_with "it is a folder" "$TAGPROF" calibrate -o .
    cp "$SOURCE/testsuite/released/0.1/views.data" .
    fails_with "is a recording" "$TAGPROF" calibrate -o views.data
}

# bats test_tags=quick
@test "the machine file of 0.1 opens whole" {
    run -0 "$TAGPROF" calibrate --show "$MACHINE"
    contains "$output" "2048 entries"
    equals "$(predict .method 's_trav(n=8)')" numerical
    # With so many accesses the first ones do not count, and the model gives the point itself.
    equals "$(predict '.ns / 1e10 | round' 'rr_acc(n=512K,w=8,r=1e12)')" \
        "$(jq '.points.random[] | select(.[0] == 4194304)[1] * 100 | round' "$MACHINE")"
}

# bats test_tags=quick
@test "misses follow from the sizes" {
    local all='[.misses["L1", "L2", "L3", "TLB"] | round] | join(" ")'
    equals "$(predict "$all" 's_trav(n=1M,w=8,u=8)')" "131072 131072 131072 2048"
    equals "$(predict "$all" 'rs_trav(n=64K,w=8,r=10)')" "81920 8192 8192 128"
    equals "$(predict "$all" 's_trav(A,n=64K) ⊕ r_trav(A)' | cut -d ' ' -f 2-)" "8192 8192 128"
    # Items 4 KiB apart all want the same set, of 12 ways.
    equals "$(predict '.misses.L1' 'rs_trav(n=12,w=4K,u=8,r=10)') $(predict '.misses.L1' 'rs_trav(n=13,w=4K,u=8,r=10)')" "12 130"
}

@test "dependent accesses cost more than independent ones, and those more than a sweep" {
    local method times
    for method in "" --analytical; do
        times=$(for pattern in 's_trav(n=4M,w=64,u=8)' 'r_trav(n=4M,w=64,u=8)' 'r_trav(n=4M,w=64,u=8,dependent=1)'; do
            predict '.ns | round' $method "$pattern"
        done)
        sort -cun <<<"$times"
    done
}

@test "an edited machine file is another machine" {
    jq '.caches[1].capacity = 262144 | .caches[].miss_ns[] *= 2 | .tlb.miss_ns[] *= 2 | .hit_ns[] *= 2' "$MACHINE" >other.json
    equals "$(predict '.misses.L2' --machine other.json 'rs_trav(n=64K,w=8,r=10)')" 81920
    equals "$(predict '.ns / 2 | round' --machine other.json 'chase(n=1M,w=64,u=8)')" \
        "$(predict '.ns | round' --analytical 'chase(n=1M,w=64,u=8)')"
    jq '.bandwidth_gb_s = 2' "$MACHINE" >other.json
    equals "$(predict '.ns | round' --machine other.json 's_trav(n=1e8,w=8)')" 400000000
}

@test "a file's window decides how many random misses overlap" {
    local window times
    times=$(for window in 69 207; do
        jq --argjson kind "{\"window\": $window, \"further_word_ns\": 0}" '.instruction_ns = 0
            | .overlap = {read: $kind, write: $kind, distraction_ns: 0, skipping_room: 1}' "$MACHINE" >other.json
        predict .ns --machine other.json --analytical 'rr_acc(n=1T,w=8,r=1e6) & work(n=69e6)'
    done)
    # Two are in flight, and then four.
    equals "$(jq -s '100 * .[0] / .[1] | round' <<<"$times")" 200
    jq '.overlap.skipping_room = 0' other.json >wrong.json
    fails_with '"skipping_room" is missing or out of range' "$TAGPROF" model --machine wrong.json 's_trav(n=8)'
}

@test "a bad machine file is named, with its fault" {
    head -c 300 "$MACHINE" >cut.json
    fails_with "cut.json:1: this is not a machine file" "$TAGPROF" model --machine cut.json 's_trav(n=8)'
    jq '.version = 2' "$MACHINE" >new.json
    TAGPROF_MACHINE=new.json fails_with "needs a newer tagprof" "$TAGPROF" model 's_trav(n=8)'
    jq '.caches[0].capacity = -1' "$MACHINE" >wrong.json
    fails_with '"capacity" is missing or out of range' "$TAGPROF" model --machine wrong.json 's_trav(n=8)'
    fails_with "cannot read absent.json" "$TAGPROF" model --machine absent.json --branch 0.5
}

# bats test_tags=quick
@test "a branch misses as the closed forms say" {
    # 2pq for two states, and pq / (1 - 2pq) for four.
    equals "$(predict '.miss_rate * 1e4 | round' --branch 0.1 --states 2)" 1800
    equals "$(predict '.miss_rate * 1e4 | round' --branch 0.8 --states 4)" 2353
    equals "$(predict '.distribution | map(. * 40 | round) | join(" ")' --branch 0.25 --states 4)" "27 9 3 1"
    equals "$(predict '.ns * 200 | round' --branch 0.5)" "$(jq '.branch.penalty_ns * 100 | round' "$MACHINE")"
    equals "$(predict .miss_rate --branch 1)" 0
    fails_with "probability from 0 to 1" "$TAGPROF" model --branch 1.5
    fails_with "from 2 to 64" "$TAGPROF" model --branch 0.5 --states 1
}

@test "a sweep gives a table or a plot" {
    equals "$(predict '[.rows[].misses.L1] | join(" ")' --sweep n=1K..8K:2 's_trav(n=1)')" "128 1024"
    equals "$(predict '[.rows[].misses.L1] | join(" ")' --sweep bytes=64,6400 's_trav(n=bytes/8)')" "1 100"
    equals "$(predict '[.rows[].miss_rate] | join(" ")' --sweep p=0..1:3 --branch 0)" "0 0.5 0"
    export TAGPROF_MACHINE=$MACHINE
    equals "$("$TAGPROF" model --format csv --sweep N=1K..1M 's_trav(n=N)' | cut -d , -f 1,3 | sed -n '1p;$p' | xargs)" "N,L1 1048576,131072"
    contains "$("$TAGPROF" model --plot --sweep N=1K..1M 's_trav(n=N)')" "Estimated ns, by N"
    contains "$("$TAGPROF" model --format svg --sweep N=1K..1M 's_trav(n=N)')" "</svg>"
    equals "$(predict '[.rows[].misses.L1] | join(" ")' --sweep w=8,32 's_trav(n=1K)')" "128 512"
    fails_with "no variable or parameter 'q'" "$TAGPROF" model --sweep q=1..2 's_trav(n=1)'
    fails_with "--sweep takes" "$TAGPROF" model --sweep n=2..1 's_trav(n=1)'
}

# points_at PATTERN REST: the caret must stand under the start of REST.
points_at() {
    local before=${1%"$2"}
    equals "$("$TAGPROF" model --machine "$MACHINE" "$1" 2>&1 | tail -n 1)" "  $(sed 's/⊙/ /; s/./ /g' <<<"$before")^"
}

@test "a bad expression gets a caret under the mistake" {
    points_at 's_trav(n=1) ⊙ r_trave(n=2)' 'r_trave(n=2)'
    points_at 's_trav(n=1,q=2)' 'q=2)'
    points_at 's_trav(n=1,w=8,u=16)' '16)'
    points_at 's_trav(n=-1)' '-1)'
    points_at 's_trav(n=1e999)' '1e999)'
    points_at 's_trav(n=1,n=2)' 'n=2)'
    points_at 'rr_acc(n=1)' ')'
    points_at 's_trav(n=1) s_trav(n=2)' 's_trav(n=2)'
    points_at 's_trav(A,n=8) ; s_trav(A,n=80)' 'A,n=80)'
    points_at '(s_trav(n=1)' ''
}

# bats test_tags=quick
@test "the library gives what the command does" {
    local folder
    folder=$(dirname "$TAGPROF")
    build_plain optimiser optimiser.c -L"$folder" -Wl,-rpath,"$folder" -ltagprof-model
    local ns
    ns=$(predict '.ns | round' 'r_trav(H,n=8000) ; s_trav(n=16000) & rr_acc(H,r=16000)')
    equals "$(./optimiser "$MACHINE" | xargs)" "3000 $ns 3000 $ns 11 180"
    fails_with "cannot read" ./optimiser
    equals "$(nm -D --defined-only "$folder/libtagprof-model.so.0" | grep -vc ' tagprof_')" 0
}
