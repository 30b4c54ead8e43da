# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # The parts that `run` sources share their variables.
# Runs the built programs: for their times, and under callgrind for their instructions.

SHORT_DIVISOR=10

# The output of each program for each amount of work. A baseline is always the first to run.
declare -A expected_output

# run_program PROGRAM BUILD LAYOUT AMOUNT [LAUNCHER]...: leaves the streams in the scratch folder,
# and the whole command's time in wall_microseconds.
run_program() {
    local program=$1 build=$2 layout=$3 amount=$4 cc cxx flags arguments start
    use_build "$build"
    workload_arguments "$program" "$amount" "padding-$layout.o"
    rm -rf "${SCRATCH:?}"/* "$program/$build"/objects/*.gcda

    start=${EPOCHREALTIME/[.,]/}
    "${@:5}" "$program/$build/layout-$layout" "${arguments[@]}" \
        >"$SCRATCH/stdout" 2>"$SCRATCH/stderr" </dev/null ||
        fail "'${*:5} $program/$build/layout-$layout' failed: $(<"$SCRATCH/stderr")"
    wall_microseconds=$((${EPOCHREALTIME/[.,]/} - start))
}

# time_variant PROGRAM VARIANT LAYOUT
time_variant() {
    local program=$1 variant=$2 layout=$3 amount launcher wall_microseconds output elapsed
    amount=$(($(workload_amount "$program") * PERCENT / 100))
    [[ ${variant_length[$variant]} == full ]] || amount=$(((amount + SHORT_DIVISOR - 1) / SHORT_DIVISOR))
    use_variant "$variant"
    run_program "$program" "${variant_build[$variant]}" "$layout" "$amount" "${launcher[@]}"

    output=$(<"$SCRATCH/stdout")
    [[ $output == "${expected_output[$program $amount]:=$output}" ]] ||
        fail "$program prints something else as $variant than as the plain build: $output"
    elapsed=$(awk '$1 == "elapsed" { print $2 }' "$SCRATCH/stderr")
    [[ -n $elapsed ]] || fail "$program reported no time as $variant"
    record time "$program" "$variant" "$layout" "$elapsed" "$wall_microseconds"
}

# time_pass PASS: runs every variant of every program once, in one layout. A program's variants run
# back to back, so that a slow spell of the machine hits them alike, and take turns to go first.
time_pass() {
    local pass=$1 program index variant
    for program in "${programs[@]}"; do
        for index in "${!variants[@]}"; do
            variant=${variants[(index + pass) % ${#variants[@]}]}
            if applies "$variant" "$program" &&
                [[ ${variant_length[$variant]} != once || $pass == 0 ]]; then
                time_variant "$program" "$variant" $((pass % LAYOUTS))
            fi
        done
    done
}

# callgrind_total PROGRAM BUILD AMOUNT: prints the instructions that the whole process executes.
callgrind_total() {
    local wall_microseconds
    run_program "$1" "$2" 0 "$3" \
        valgrind --quiet --tool=callgrind --callgrind-out-file="$SCRATCH/output"
    awk '$1 == "summary:" { print $2 }' "$SCRATCH/output"
}

# count_instructions PROGRAM VARIANT: records the instructions in one unit of work. Taking the
# difference of two runs leaves out start-up, set-up and the writing of profiles.
count_instructions() {
    local build=${variant_build[$2]} one two
    local file=$1/$build/instructions

    if [[ ! -s $file ]]; then
        progress "counting instructions of $1: $build"
        one=$(callgrind_total "$1" "$build" 1)
        two=$(callgrind_total "$1" "$build" 2)
        echo $((two - one)) >"$file"
    fi
    record instructions "$1" "$2" "$(<"$file")"
}

# count_increments PROGRAM BUILD: records the increments for each 100 of the program's instructions.
# The counter of a counted loop gets its rounds all at once.
count_increments() {
    local wall_microseconds
    run_program "$1" "$2" 0 $(($(workload_amount "$1") / 4)) \
        "$TAGPROF" record --no-samples --no-tag-counts -o "$SCRATCH/output" --
    record increments "$1" "$2" "$("$TAGPROF" inspect "$SCRATCH/output" | awk -v instructions="$(
        "$TAGPROF" report --format json "$SCRATCH/output" | jq .totals.instructions
    )" '
        { for (i = 2; i < NF - 1; i++) if ($i == "counter") counts[$(i + 1)] = $(i + 2) }
        $1 == "site" && $6 + 0 == 1 { sum += counts[$4] }
        END { print 100 * sum / instructions }')"
}
