# Files that other profilers wrote, against values that other readers found in them. They are not
# part of the project: PROFILES names their folder, which has the values in EXPECTED.tsv.

load support/helpers

PROFILES=${PROFILES:-$SOURCE/../shared/profiles}

# thread_for FILE THREAD: what tagprof calls it.
thread_for() {
    case $1:$2 in
    paraver/*) echo 0.0.0 ;;
    *:*.*.*) echo "$2" ;;
    *:[0-9]*) echo "$2.0.0" ;;
    *) echo 0.0.0 ;;
    esac
}

# row_for FILE TIMER: the key, and on a second line its value.
row_for() {
    local context='^(.*) \((PF i=|ctxId )([0-9]+)\)$'
    case $1:$2 in
    *:'(total)') printf 'rank\n0\n' ;;
    hpctoolkit*) [[ $2 =~ $context ]] && printf 'block\n%s#%s\n' "${BASH_REMATCH[1]}" "${BASH_REMATCH[3]}" ;;
    paraver/*) printf 'function\n%s\n' "${2% (*}" ;;
    mpip/*site*) printf 'function\nMPI_%s\n' "$2" ;;
    cube* | caliper* | *' => '*) printf 'path\n%s\n' "$2" ;;
    *) printf 'function\n%s\n' "$2" ;;
    esac
}

# check_timer FILE THREAD METRIC UNIT TIMER EXCLUSIVE INCLUSIVE CALLS
check_timer() {
    local row
    mapfile -t row < <(row_for "$1" "$5")
    "$TAGPROF" report --format json --by "${row[0]}" --where "thread=$2" "$PROFILES/$1" |
        jq -e --arg name "${row[1]}" --arg metric "$3" --arg unit "$4" --args '
            def is_near($wanted): $wanted == "" or (. != null and (. - ($wanted | tonumber) | fabs) <= 1e-8 * fabs);
            (if $unit == "ms" then 1000 else 1 end) as $scale
            | [.rows[] | select(.key[] == $name) | (.self[$metric], .total[$metric] | if . then . * $scale else . end), .count]
            | . as $found | length == 3 and ([range(3) as $i | $found[$i] | is_near($ARGS.positional[$i])] | all)
            | if . then . else error("found \($found)") end' -- "${@:6}" >/dev/null
}

# check_counter FILE THREAD NAME COUNT NOTE
check_counter() {
    equals "$("$TAGPROF" report --format json --where "thread=$2" "$PROFILES/$1" |
        jq -r --arg name "$3" '.counters[] | select(.name == $name)
            | "\(.count) max=\(.max) min=\(.min) mean=\(.mean) sumsqr=\(.sum_of_squares)"' | uniq)" "$4 ${5%;*}"
}

@test "every expected value of the real files is reproduced" {
    needs_file "$PROFILES/EXPECTED.tsv" "the real profiles"
    local file threads thread metric unit timer exclusive inclusive calls note checked=0 wrong=0
    while IFS=$'\037' read -r file threads thread metric unit timer exclusive inclusive calls _ note; do
        thread=$(thread_for "$file" "$thread")
        if [[ $metric == '(counter)' ]]; then
            check_counter "$file" "$thread" "$timer" "$calls" "$note"
        else
            check_timer "$file" "$thread" "$metric" "$unit" "$timer" "$exclusive" "$inclusive" "$calls"
        fi || { echo "wrong: $file $timer" && wrong=$((wrong + 1)); }
        equals "$file $(report '.rows | length' --by thread "$PROFILES/$file")" "$file $threads" || wrong=$((wrong + 1))
        checked=$((checked + 1))
    done < <(tail -n +2 "$PROFILES/EXPECTED.tsv" | tr '\t' '\037')
    equals "$wrong wrong" "0 wrong"
    ((checked > 0))
}

@test "every value of a Cube 4 profile agrees with Cube's own dump" {
    needs_file "$PROFILES/cube4/time-p4/incl.csv" "the real profiles"
    local side
    for side in self:excl total:incl; do
        report ".rows[] | \"\(.key.block | sub(\".*#\"; \"\")),\(.key.rank),\(.${side%:*}.time)\"" \
            --by block,rank "$PROFILES/cube4/time-p4" >found
        awk -F', *' 'NR == FNR { found[$1, $2] = $3; next }
            FNR == 1 { for (i = 1; i <= NF; i++) if ($i == "time") column = i; next }
            NF > 2 { rows++; if ((found[$1, $2] - $column) ^ 2 > (1e-5 * $column) ^ 2 + 1e-24) { print; bad = 1 } }
            END { exit bad || rows != 184 }' found "$PROFILES/cube4/time-p4/${side#*:}.csv"
    done
}

@test "each real profile can be shown in every format, and compared with itself" {
    needs_file "$PROFILES/EXPECTED.tsv" "the real profiles"
    local file format
    while read -r file; do
        for format in text csv html timeline folded pprof callgrind lcov trace; do
            "$TAGPROF" report --format "$format" -o shown "$PROFILES/$file"
        done
        contains "$("$TAGPROF" diff "$PROFILES/$file" "$PROFILES/$file")" "(in all)"
    done < <(tail -n +2 "$PROFILES/EXPECTED.tsv" | cut -f1 | uniq)
}

@test "TAU's files come back whole from an export" {
    needs_file "$PROFILES/EXPECTED.tsv" "the real profiles"
    local file keys
    for file in tau/cpi-mpi tau/xmain tau-xml/tauprofile.xml ppk/4.ppk ppk/matmult.ppk; do
        rm -rf exported
        "$TAGPROF" report --format tau -o exported "$PROFILES/$file"
        for keys in thread,function,group thread,path; do
            equals "$(report '[.rows, .counters] | map(sort) | tojson' --by "$keys" exported)" \
                "$(report '[.rows, .counters] | map(sort) | tojson' --by "$keys" "$PROFILES/$file")" 2>&1 | cut -c1-300 >differs
            [[ ! -s differs ]] || { echo "$file by $keys" && cat differs && false; }
        done
    done
}
