#!/usr/bin/env bats
# The database. Under its other name, db-postgresql.bats, this file runs on PostgreSQL.
# shellcheck disable=SC2016 # Quoted dollars are for jq, SQL or another shell.
# shellcheck disable=SC2030,SC2031 # Each test has a database of its own.
# bats file_tags=quick

load support/helpers
load support/postgresql

ENGINE=$([[ $BATS_TEST_FILENAME == *postgresql.bats ]] && echo postgresql || echo sqlite)
RELEASED=$SOURCE/testsuite/released/0.1

setup_file() {
    [[ $ENGINE == sqlite ]] || ! postgresql_programs || start_postgresql fsync=off max_connections=12
}

teardown_file() {
    stop_postgresql
}

setup() {
    needs jq sqlite3
    [[ $ENGINE == sqlite || -n ${POSTGRESQL_FOLDER-} ]] || skip "needs postgresql"
    cd "$BATS_TEST_TMPDIR" || return
    TAGPROF_DB=$(new_database "$ENGINE" "test$BATS_TEST_NUMBER")
    export TAGPROF_DB HOME=$PWD/home XDG_DATA_HOME=
}

only_on() {
    [[ $ENGINE == "$1" ]] || skip "is for $1"
}

db() {
    "$TAGPROF" db "$@"
}

# json FILTER COMMAND [ARGUMENT]...
json() {
    db "${@:2}" --format json | jq -cr "$1"
}

# ids [OPTION]...: prints those that `db list` finds.
ids() {
    json '[.[].id] | join(" ")' list "$@"
}

# tau FOLDER JOIN...: writes TAU profiles. Each rank spends its JOIN microseconds in join, and 100 in main.
tau() {
    local rank=0 join
    mkdir -p "$1"
    for join in "${@:2}"; do
        cat >"$1/profile.$rank.0.0" <<END
3 templated_functions_MULTI_TIME
# Name Calls Subrs Excl Incl ProfileCalls #
"main [{m.c} {3,1}-{9,2}]" 1 5 100 $((100 + join)) 0 GROUP="TAU_DEFAULT|APP"
"join" 5000000000 0 $join $join 0 GROUP="TAU_USER"
"main [{m.c} {3,1}-{9,2}] => join" 5000000000 0 $join $join 0 GROUP="TAU_CALLPATH"
0 aggregates
1 userevents
# eventname numevents max min mean sumsqr
"bytes" 2 30 10 20 1000
END
        rank=$((rank + 1))
    done
}

# trial JOIN [OPTION]...: loads one of one rank.
trial() {
    tau one "$1"
    db load "${@:2}" one >/dev/null
}

# same_reports INPUT TRIAL [OPTION]...
same_reports() {
    "$TAGPROF" report "${@:3}" -o expected "$1"
    "$TAGPROF" report "${@:3}" -o actual "db:$2"
    cmp expected actual || { echo "$1 differs with ${*:3}" >&2 && false; }
}

# same_by_every_key INPUT
same_by_every_key() {
    local id key levels
    id=$(db load "$1")
    mapfile -t levels < <(report '.levels[] | "level:" + .' "$1")
    for key in "${levels[@]}" symbol function line physical-line block caller path module thread \
        process rank host cpu phase function,thread,phase; do
        same_reports "$1" "$id" --format json --by "$key"
    done
    same_reports "$1" "$id"
}

every_table() {
    sed -n 's/^CREATE TABLE \([a-z_]*\) ($/\1/p' "$SOURCE/lib/db/engine/schema.sql" | grep -v 'view\|version'
}

# Prints how many rows the trials have in all.
all_rows() {
    sql "SELECT 0 $(every_table | sed 's/.*/+ (SELECT count(*) FROM &)/')"
}

@test "a stored recording reports as its file does, by every key and in every format" {
    local format
    same_by_every_key "$RELEASED/nesting.data"
    same_by_every_key "$RELEASED/views.data"
    for format in csv folded pprof callgrind lcov trace timeline html; do
        same_reports "$RELEASED/nesting.data" 1 --format $format
        same_reports "$RELEASED/views.data" 2 --format $format
    done
    same_reports "$RELEASED/nesting.data" 1 --time 0..0.001 --format json
    equals "$("$TAGPROF" annotate --asm quarters db:2)" "$("$TAGPROF" annotate --asm quarters "$RELEASED/views.data")"
    equals "$("$TAGPROF" annotate quarters db:2)" "$("$TAGPROF" annotate quarters "$RELEASED/views.data")"
    [[ $ENGINE != sqlite ]] || equals "$(sql 'PRAGMA foreign_key_check')" ""
}

@test "phases, parameters and the metadata of threads and phases come back" {
    cat >linked.c <<'END'
#include "faults.h"
#include <tagprof.h>
int main(void)
{
    for (int i = 0; i < 3; i++) {
        tagprof_tag tag = tagprof_intern_with("request", i ? "GET" : "PUT", "size", i % 2);
        tagprof_enter(tag);
        faults(5 + i);
        tagprof_leave(tag);
        tagprof_phase_metadata("round", i ? "next" : "first");
        tagprof_snapshot(i ? "later" : "first");
    }
    tagprof_thread_metadata("role", "leader");
    tagprof_metadata("input", "small");
}
END
    build linked linked.c -O2 -I"$INPUTS"
    record_faults -g --latency request -- ./linked
    same_by_every_key tagprof.data
    same_reports tagprof.data 1 --format json --by size,round,role
    equals "$(ids --where 'input = small' --where 'role = leader' --where 'round = next')" 1
}

@test "code with several parents is shared among them as before" {
    build lowered lowered.c -O2
    record_faults -- ./lowered
    same_by_every_key tagprof.data
    (($(sql 'SELECT count(share) FROM context_member') > 0))
}

@test "source counts, branches and value profiles come back" {
    cat >divide.c <<'END'
volatile int sink = 1000;
int main(int count, char **words)
{
    for (int i = 0; i < 100; i++)
        if (i % 4)
            sink = sink / (count + i % 3);
}
END
    build divide divide.c -O2 -fplugin-arg-tagprof-counters=source -fplugin-arg-tagprof-values
    record --no-samples -- ./divide
    same_by_every_key tagprof.data
    equals "$(report '[.values[].values[].count] | add' db:1)" 75
    same_reports tagprof.data 1 --format lcov
    same_reports tagprof.data 1 --format feedback
}

@test "a folder of ranks is one trial, with their imbalance" {
    local rank
    echo 'void step(void) {} int main(int count, char **words) { while (count--) step(); }' >ranks.c
    build ranks ranks.c -O0
    mkdir run
    PMI_RANK=0 record -o run/run.%r.data -- ./ranks
    for rank in 1 2; do PMI_RANK=$rank record -o run/run.%r.data -- ./ranks a b c; done
    same_by_every_key run
    same_reports run 1 --format trace
    equals "$(report .time.wall_ns --time ..100 db:1)" "$(for rank in run/*; do report .time.wall_ns "$rank"; done | sort -n | tail -1)"
    db load run/run.0.data && db load run/run.[12].data
    equals "$(report . --by rank db:2 db:3)" "$(report . --by rank run)"
    equals "$(json '.[0].summary.exclusive | [.total, .minimum, .maximum]' history step --metric calls)" "[9,1,4]"
    equals "$(ids --where 'ranks = 3' --where 'nodes = 1' --where 'name = run')" 1
}

@test "samples of another profiler keep their times" {
    printf 'prog 7 %s: 1000 cycles:\n\t401000 %s+0x1 (/bin/prog)\n\n' 1.0 early 1.5 early 3.0 late >perf.txt
    same_by_every_key perf.txt
    same_reports perf.txt 1 --format trace
    equals "$(report '[.rows[] | .key.symbol, .self.samples] | join(" ")' --time 0.2..1 db:1)" "early 1"
}

@test "a report's CSV by any keys is stored whole" {
    local keys id
    for keys in symbol query,operator path caller,function line thread,cpu; do
        "$TAGPROF" report --format csv --by $keys -o rows.csv "$RELEASED/nesting.data"
        id=$(db load rows.csv)
        same_reports rows.csv "$id"
        same_reports rows.csv "$id" --format json --by $keys
    done
}

@test "a file of each format reports as it does unstored" {
    local input id
    "$SOURCE/testsuite/support/make-profiles" made
    for input in made/*; do
        "$TAGPROF" report -o expected "$input" || continue # Some only go with another.
        id=$(db load "$input")
        same_reports "$input" "$id"
        same_reports "$input" "$id" --format json --by path,line,thread,phase
    done
    ((id >= 20))
}

# bats test_tags=slow
@test "other profilers' real files report as they do unstored" {
    needs_file "$SOURCE/../shared/profiles" "the shared profiles"
    local input id key
    while read -r input; do
        input=$SOURCE/../shared/profiles/$input
        id=$(db load "$input")
        for key in function path,thread,phase; do
            same_reports "$input" "$id" --format json --by $key
        done
    done < <(awk -F '\t' 'NR > 1 && !seen[$1]++ { print $1 }' "$SOURCE/../shared/profiles/EXPECTED.tsv")
}

@test "trials merge with each other and with files, and diff reads them" {
    tau run 10 30
    db load "$RELEASED/nesting.data" && db load "$RELEASED/views.data" && db load run
    equals "$(report . --by line,operator db:1 "$RELEASED/views.data" db:2 db:3 db:1)" \
        "$(report . --by line,operator "$RELEASED"/{nesting,views,views}.data run "$RELEASED/nesting.data")"
    equals "$("$TAGPROF" diff db:1 db:2)" "$("$TAGPROF" diff "$RELEASED"/{nesting,views}.data)"
    local location=$TAGPROF_DB
    equals "$(TAGPROF_DB=absent.db report .counts --db "$location" db:1)" exact
    fails_with "there is no trial 9" "$TAGPROF" report db:9
    fails_with "a trial is db:ID" "$TAGPROF" report db:one
}

@test "a trial without its recordings keeps its numbers, and says what it lacks" {
    db load --no-recordings "$RELEASED/nesting.data"
    same_reports "$RELEASED/nesting.data" 1 --format json --by path
    fails_with "no times of samples" "$TAGPROF" report --time 0..1 db:1
    contains "$("$TAGPROF" report --format html db:1)" "stored without its recordings"
}

@test "the summary has the total, mean, deviation, minimum and maximum over threads" {
    local statistics='.exclusive | [.total, .mean, .deviation, .minimum, .maximum]'
    tau run 2 4 4 4 5 5 7 9
    equals "$(db load --derive 'each=TIME / calls' run)" 1
    equals "$(json ".rows[] | select(.name == \"join\") | $statistics" show 1 --metric TIME)" "[40,5,2,2,9]"
    equals "$(json ".whole[0] | $statistics" show 1)" "[840,105,2,102,109]"
    equals "$(json '.rows[0].exclusive.total' show 1 --by rank)" 109
    equals "$(json '.rows[] | select(.name == "join") | .exclusive.total' show 1 --metric calls)" 40000000000
    equals "$(json '.rows[] | select(.name == "join") | .exclusive.total * 1e9 | round' show 1 --metric each)" 1
    contains "$(db show 1 | tr -s ' ')" "40.0 us 5.00 us 2.00 us 2.00 us 9.00 us 8 join"
    fails_with "no metric 'heat'" db show 1 --metric heat
    fails_with "no metric 'tine'; the nearest are 'TIME', " db show 1 --metric tine
    fails_with "neither a key nor a level" db show 1 --by stage
}

@test "the tables are as the schema says" {
    tau run 10 30
    db load run
    equals "$(sql "SELECT short_name, path, line, last_line, first_column, last_column, g.name
        FROM timer t JOIN file f ON f.id = t.file JOIN timer_group g ON g.timer = t.id WHERE g.id = 1")" \
        "main|m.c|3|9|1|2|APP"
    equals "$(sql "SELECT rank, calls, CAST(exclusive_value AS integer) FROM timer_value v
        JOIN call_data d ON d.id = v.call_data JOIN place p ON p.thread = d.thread
        WHERE extent = 2 ORDER BY rank" | xargs)" "0|5000000000|10 1|5000000000|30"
    equals "$(sql 'SELECT DISTINCT sample_count, CAST(deviation AS integer) FROM counter_value')" "2|10"
    equals "$(sql "SELECT value FROM primary_metadata WHERE key = 'processes' AND number = 2")" 2
}

@test "conditions compare numbers and dates as such" {
    trial 1 --meta ranks=8 --meta date=2024-01-31T23:30:00-02:00 --meta 'CPU type=Xeon Gold' --meta v=1.9.2
    trial 1 --meta ranks=1e2 --meta date=2024-01-31T12:00:00Z --meta 'CPU type=EPYC 50%' --meta v=1.10.0
    trial 1 --meta ranks=64 --meta date="$(date -u -d '29 days ago' +%FT%T)" --name third
    trial 1 --meta ranks=many --meta date="$(date -R -d '31 days ago')"
    while IFS='|' read -r condition expected; do
        equals "$condition: $(ids --where "$condition")" "$condition: $expected"
    done <<'END'
ranks=100|2
ranks is 100|
ranks < 64|1
ranks >= 64|2 3
ranks != 64|1 2 4
ranks between 8..64|1 3
ranks range 9 and 1000|2 3
date = 2024-02-01|1
date before 2024-02-01|2
date after 2024-01-31|1 3 4
date between 2024-01-01..2024-01-31|2
date within 30 days|3
date < 30 days ago|1 2 4
loaded within 1 hour|1 2 3 4
CPU type prefix Xeon|1
CPU type prefix xeon|
"CPU type" contains %|2
CPU type lacks Gold|2
CPU type suffix _old|
v > 1.9.9|2
name = third|3
id > 2|3 4
END
    equals "$(ids --where 'ranks > 8' --where 'ranks < 100')" 3
    equals "$(ids --any --where 'ranks = 8' --where 'name = third') $(ids --last 1)" "1 3 4"
    fails_with "is not KEY TEST VALUE" db list --where ranks
    fails_with "takes a date" db list --where 'date before lunch'
    fails_with "no such day as 2023-02-29" db list --where 'date between 2023-01-01..2023-02-29'
    fails_with "takes LOW..HIGH" db list --where 'ranks between 8'
}

@test "views nest to any depth, and follow their parents" {
    local depth
    trial 1 --meta application=ABC --meta processes=4096 --meta machine=X
    trial 1 --meta application=ABC --meta processes=4096 --meta machine=Y
    trial 1 --meta application=ABC --meta processes=4096 --meta machine=X --meta date=2001-01-01
    trial 1 --meta application=DEF --meta processes=4096 --meta machine=Z
    db view 0 --where 'application = ABC' --where 'processes = 4096'
    for depth in {1..40}; do
        db view "$depth" --parent $((depth - 1))
    done
    db view 'X or Z' --parent 40 --any --where 'machine = X' --where 'machine = Z'
    equals "$(ids --view 'X or Z'), $(ids --view 'X or Z' --where 'date within 30 days')" "1 3, 1"
    db view 0 --replace --where 'application = DEF'
    db view 0 --rename top
    equals "$(ids --view 'X or Z') $(json '.[0].parent' view 1)" "4 top"
    contains "$(db view)" "machine = X, or machine = Z"
    fails_with "already" db view top --where 'a = b'
    fails_with "inside itself" db view top --replace --parent 40
    fails_with "delete that one first" db view top --delete
    db view 'X or Z' --delete
    fails_with "there is no view 'X or Z'" db list --view 'X or Z'
    equals "$(ids)" "1 2 3 4"
}

@test "nested metadata comes from JSON and XML, and can belong to a thread or a timer" {
    local nested='{"build":{"cc":"gcc","opt":2.5,"lto":true,"flags":["-g",{"x":null}]},"@timer":{"join":{"kind":"hash"}}}'
    echo "$nested" | iconv -t UTF-16 >meta.json
    cat >meta.xml <<'END'
<metadata>
  <build cc="clang"><flags>-O1</flags><flags>-O2</flags></build>
  <attribute><name>CPU Cores</name><value>16</value></attribute>
  <metadata thread="0.0.0"><socket>1</socket></metadata>
</metadata>
END
    trial 1 --metadata meta.json
    trial 1 --meta build.cc=icc --metadata meta.json --metadata meta.xml
    equals "$(json '.metadata | {build, "@timer"}' show 1)" "$nested"
    equals "$(json '.metadata | [.build, ."build.cc", ."@thread"]' show 2)" \
        '[{"opt":2.5,"lto":true,"flags":["-O1","-O2"]},"icc",{"0.0.0":{"socket":"1"}}]'
    equals "$(ids --where 'build.flags = -O2' --where 'CPU Cores > 9' --where 'socket = 1')" 2
    equals "$(ids --where 'build.opt < 10' --where 'kind = hash')" "1 2"
    equals "$(sql 'SELECT count(*) FROM secondary_metadata WHERE trial = 2 AND scope IS NOT NULL')" 2

    printf '{"a": 1,\n"b": }' >bad.json
    echo '<!DOCTYPE m [<!ENTITY e SYSTEM "meta.json">]><m><a>&e;</a></m>' >bad.xml
    echo '{"@phase": {"none": {"a": 1}}}' >orphan.json
    fails_with "bad.json: line 2" trial 1 --metadata bad.json
    fails_with "bad.xml" trial 1 --metadata bad.xml
    fails_with "no phase 'none'" trial 1 --metadata orphan.json
    equals "$(ids)" "1 2"
}

@test "edit changes names and metadata, and derives metrics" {
    db load --meta host=renamed --meta old=1 "$RELEASED/nesting.data"
    db edit 1 --name second --unset old --meta new=2
    db edit 1 --timer twins --meta note=hot --derive 'each=instructions / calls'
    equals "$(json '[.name, .metadata.host, .metadata.old, .metadata.new, .metadata."@timer".twins.note]' show 1)" \
        '["second","renamed",null,"2","hot"]'
    equals "$(report .metadata.host db:1) $(json '.[0].value * 3 | round' history twins --metric each)" \
        "renamed $(report '.rows[0].self.instructions' --by function --where function=twins db:1)"
    contains "$("$TAGPROF" report --format trace db:1)" touch_page
    fails_with "no such metric" db edit 1 --name third --derive 'bad=heat'
    equals "$(json '.[0].name' list)" second
}

@test "users' text stays text" {
    local text="x'); DROP TABLE trial; -- \$1 \\ \"é\" <script>" long
    long=$(head -c 9000 /dev/urandom | base64 -w 0 | tr -d =)
    tau odd 7
    sed -i "s|join|$long\\xff|" odd/*
    db load --name "$text" --meta "$long=$text" odd
    db view "$text" --where "$long = $text"
    equals "$(json '.[0].name' list --view "$text")" "$text"
    equals "$(json '.[0].value' history --function "$long"$'\xff')" 7
    equals "$(report .rows --by path db:1)" "$(report .rows --by path odd)"
    contains "$(db history --format svg)" "&#60;script&#62;"
    db edit 1 --name $'a\e[2Jb' --meta $'k\xff=v'
    equals "$(json '.[0].metadata' list --show $'k\xff')" '{"k\\xff":"v"}'
    contains "$(db list)" 'a\x1b[2Jb'
}

@test "history follows a function or a tag, and makes a scaling study" {
    tau two 40 40 && tau eight 20 20 20 20 20 20 20 10 && tau sixteen {1..16}
    db load sixteen && db load two && db load eight && db load "$RELEASED/views.data"
    equals "$(json '[.[].value]' history join)" "[136,80,150,null]"
    equals "$(json '[.[].value]' history --inclusive --statistic min 'main [{m.c} {3,1}-{9,2}]')" "[101,140,110,null]"
    equals "$(json '[.[].value]' history 'path=main [{m.c} {3,1}-{9,2}] => join' --last 3)" "[80,150,null]"
    equals "$(json 'map([.metadata.ranks, .value, .speedup, .efficiency])[:3]' history join --against ranks --statistic max)" \
        '[["2",40,1,1],["8",20,2,0.5],["16",16,2.5,0.3125]]'
    equals "$(json '.[3].value' history operator=Join) $(json '.[3].value' history Join)" \
        "$(report '.rows[0].self.instructions | "\(.) \(.)"' --by operator --where operator=Join db:4)"
    equals "$(json '.[3].value' history quarters --metric calls)" 10
    contains "$(db history join | tr -s ' ')" " 80.0 us 40.0 us 0 40.0 us 40.0 us 2 -41.2% two"
    equals "$(db history join --against ranks --statistic max --plot | awk 'NR > 1 { print $1, length($4) }' | xargs)" \
        "2 50 8 25 16 20"
    equals "$(db history join --against ranks --format svg | grep -c '<circle')" 3
    fails_with "no trial has a value for a function or tag 'jion'" db history jion
    fails_with "the metadata 'size'" db history join --against size
}

@test "check fails for what is worse than a view's noise, and for nothing else" {
    local join
    for join in 1000 1010 990 1005 995; do trial $join --meta machine=calm; done
    for join in 1000 1400 600 1200 800; do trial $join --meta machine=noisy; done
    db view calm --where 'machine = calm' && db view noisy --where 'machine = noisy'
    trial 1300 && trial 1030 && trial 500 && trial 1300 --meta machine=calm

    run -1 db check 14 --view calm
    contains "$(tr -s ' ' <<<"$output")" "worse +30.0% 1.30 ms 1.00 ms 7.91 us 1.05 ms 14 TIME function join"
    db delete 14
    db check 11 --view noisy
    db check 12 --view calm
    db check 11 --view calm --tolerance 40%
    contains "$(db check 13 --view calm)" better
    # Of 3 verdicts at 94%, each has half of 2%: t is 3.747 for 4 degrees; 3.747 x 316.2 x sqrt(1.2) = 1298.
    equals "$(json '[.passed, (.rows[0].allowance | round)]' check 11 --view noisy --confidence 94)" "[true,1298]"
    run -2 db check 11 --where 'machine = none'
    run -2 db check 11 --where 'machnie = calm'
    contains "$output" "the nearest are 'machine'"
    run -2 db check 99
    db load "$RELEASED/nesting.data"
    run -2 db check 15 --view calm
}

@test "check allows for the chance in few samples" {
    local samples
    for samples in 100 100 100 100 100 125; do
        echo "main;join $samples" >run.folded
        db load run.folded
    done
    db check 6 --last 4
    run -1 db check 6
    equals "$(json '.[5] | [.value, .unit]' history join --metric samples)" '[125,"samples"]'
}

@test "check finds more instructions, whatever the time does" {
    local rounds
    echo 'int main(int count, char **words) { for (volatile int i = __builtin_strlen(words[1]) * 1000; i--;); }' >loop.c
    build loop loop.c -O1
    for rounds in x x x xx; do
        record --no-samples -- ./loop $rounds && db load
    done
    db check 3 --where 'id < 4'
    run -1 db check 4 --format json
    equals "$(jq -c '[.rows[] | select(.verdict == "worse") | [.metric, .name]]' <<<"$output")" \
        '[["instructions",null],["instructions","main"]]'
}

@test "deleting leaves no row behind, takes all or nothing, and frees no id" {
    tau run 1 2
    db load "$RELEASED/nesting.data"
    local rows
    rows=$(all_rows)
    db load run "$RELEASED/views.data" && db load "$RELEASED/views.data"
    fails_with "there is no trial 7" db delete 2 7
    equals "$(ids)" "1 2 3"
    db delete db:3
    sql 'DELETE FROM trial WHERE id = 2'
    equals "$(all_rows) $(db load run)" "$rows 4"
}

@test "a damaged input stores nothing" {
    tau run 1 2
    head -c 300 "$RELEASED/nesting.data" >cut.data
    fails_with cut.data db load run cut.data
    fails_with absent db load absent
    equals "$(all_rows)" 0
}

@test "a load that is killed leaves the whole trial or none" {
    local whole delay start micros
    awk 'BEGIN { for (i = 0; i < 40000; i++) print "main;f" i % 200 ";g" int(i / 200), i + 1 }' >big.folded
    start=${EPOCHREALTIME/./}
    db load big.folded
    micros=$((${EPOCHREALTIME/./} - start))
    whole=$(all_rows)
    for delay in 2 4 5 6 7 8 9 10; do
        timeout -s KILL "$((micros * delay / 10))e-6" "$TAGPROF" db load big.folded || true
    done
    # One more waits for whatever the server is still doing for those.
    db load big.folded
    equals "$(all_rows)" $((whole * $(json length list)))
}

@test "concurrent loaders all succeed, even as the first users" {
    local i loaders=()
    tau run 1 2 3
    for i in {1..24}; do
        db load --name "$i" run "$RELEASED/nesting.data" >"id.$i" &
        loaders+=($!)
    done
    for i in "${loaders[@]}"; do wait "$i"; done
    equals "$(cat id.* | sort -u | wc -l) $(json '[.[].name] | unique | length' list)" "24 24"
    equals "$(json '[.[].value] | unique' history join)" "[6]"
}

@test "a newer schema is refused by name, and another program's database is left alone" {
    sql 'CREATE TABLE trial (precious integer)'
    fails_with "$([[ $ENGINE == sqlite ]] && echo "another program's" || echo "already exists")" trial 1
    sql 'DROP TABLE trial'
    trial 1
    sql "UPDATE schema_version SET version = 7, written_by = 'tagprof 3.0'"
    fails_with "version 7, made by tagprof 3.0" trial 1
    fails_with "upgrade tagprof" "$TAGPROF" report db:1
    equals "$(sql 'SELECT count(*) FROM trial')" 1
}

@test "rows that were tampered with give a message" {
    db load "$RELEASED/nesting.data"
    sql 'DELETE FROM call_path WHERE id = 3'
    fails_with "trial 1 is damaged" "$TAGPROF" report db:1
}

# restore_released FOLDER: makes TAGPROF_DB a copy of that release's database.
restore_released() {
    TAGPROF_DB=$(new_database "$ENGINE" "released$BATS_TEST_NUMBER")
    if [[ $ENGINE == sqlite ]]; then
        gzip -dc "$1/profiles.db.gz" >"$TAGPROF_DB"
    else
        gzip -dc "$1/profiles.sql.gz" | psql -X -q -v ON_ERROR_STOP=1 "$TAGPROF_DB"
    fi
}

# has_released_trials FOLDER
has_released_trials() {
    same_reports "$1/nesting.data" 1 --format json --by line,operator
    same_reports "$1/nesting.data" 1 --format json --by path
    same_reports "$1/nesting.data" 1 --format trace
    same_reports "$1/views.data" 2 --format json --by operator
    equals "$("$TAGPROF" annotate --asm quarters db:2)" "$("$TAGPROF" annotate --asm quarters "$1/views.data")"
    equals "$(ids --view inner) $(json '.[0].value' history join --view inner)" "3 40"
    equals "$(json .metadata.build show 3)" '{"flags":["-O2","-g"]}'
}

@test "released databases open whole, and only a load upgrades them" {
    local folder version before
    for folder in "$SOURCE"/testsuite/released/*/; do
        restore_released "$folder"
        version=$(sql 'SELECT max(version) FROM schema_version')
        has_released_trials "$folder"
        before=$(report .rows --by path db:3)
        equals "$(sql 'SELECT max(version) FROM schema_version')" "$version"

        equals "$(db load "$INPUTS/import/perf.txt") $(sql 'SELECT max(version) FROM schema_version')" "4 2"
        same_reports "$INPUTS/import/perf.txt" 4 --format json --by path
        has_released_trials "$folder"
        equals "$(db load db:3)" 5
        equals "$(report .rows --by path db:3)" "$before"
        equals "$(report .rows --by path db:5)" "$before"
    done
}

@test "a change that fails upgrades nothing, and loaders that come at once all succeed" {
    local loader loaders=()
    restore_released "$RELEASED"
    fails_with absent.data db load absent.data
    fails_with nothing db load --derive 'x=nothing' "$RELEASED/views.data"
    fails_with "no trial 9" db edit 9 --derive 'x=calls'
    equals "$(sql 'SELECT max(version) FROM schema_version')" 1
    for loader in 1 2 3 4; do
        db load "$RELEASED/views.data" >/dev/null &
        loaders+=($!)
    done
    for loader in "${loaders[@]}"; do
        wait "$loader"
    done
    equals "$(json length list) $(sql 'SELECT version FROM schema_version')" "7 2"
}

@test "a released database that cannot be written is read" {
    only_on sqlite
    restore_released "$RELEASED"
    enter_public_folder "$TAGPROF_DB" "$TAGPROF"
    chmod 444 "${TAGPROF_DB##*/}"
    equals "$(unprivileged ./tagprof report --db "${TAGPROF_DB##*/}" --format json --where symbol=twins db:1 |
        jq '.rows[0].count')" 3
}

@test "passwords are never printed" {
    only_on postgresql
    local url host="?host=$POSTGRESQL_FOLDER"
    for url in "postgresql://tester:secret@/postgres$host" "postgres://tester@/postgres$host&password=secret" \
        "postgresql://tester:secret%zz@/postgres$host" "postgresql://tester:a@secret@/postgres$host" \
        "postgresql://tester:a/secret@/postgres$host" "postgresql://tester:secret@/postgres$host/none" \
        "postgresq://tester:secret@/postgres$host" "host=$POSTGRESQL_FOLDER password=secret"; do
        run -1 db --db "$url" list
        [[ $output == tagprof:* && $output != *secret* ]]
        run -1 env TAGPROF_DB="$url" "$TAGPROF" report db:1
        [[ $output == tagprof:* && $output != *secret* ]]
    done
    for url in "$TAGPROF_DB" "--bd=$TAGPROF_DB"; do
        run ! db "$url" list
        [[ $output != *$POSTGRESQL_PASSWORD* ]]
        run ! db load "$url"
        [[ $output != *$POSTGRESQL_PASSWORD* ]]
    done
    run -1 db show 1
    equals "$output" "tagprof: postgresql://$POSTGRESQL_FOLDER/test$BATS_TEST_NUMBER: there is no trial 1; 'tagprof db list' shows those there are"
}

@test "without set-up the database is in the user's data folder, and reading makes none" {
    only_on sqlite
    unset TAGPROF_DB
    equals "$(json . list)" "[]"
    fails_with "(no such file): there is no trial 1" db --db mistyped.db show 1
    fails_with "nothing to change" db --db mistyped.db delete 1
    [[ ! -e $HOME && ! -e mistyped.db ]]
    trial 1
    XDG_DATA_HOME=$PWD/data trial 1
    [[ -s $HOME/.local/share/tagprof/profiles.db && -s data/tagprof/profiles.db ]]
    cp "$RELEASED/nesting.data" .
    fails_with "nesting.data: file is not a database" db load --db nesting.data one
    cmp nesting.data "$RELEASED/nesting.data"
}

@test "a full disk loses nothing" {
    only_on sqlite
    trial 1
    fails_with "$TAGPROF_DB" bash -c 'trap "" XFSZ; ulimit -f "$1"; "${@:2}"' - \
        $(($(stat -c %s "$TAGPROF_DB") / 1024)) "$TAGPROF" db load "$RELEASED/nesting.data"
    equals "$(ids) $(sql 'PRAGMA integrity_check')" "1 ok"
}

# with_library OUTPUT SOURCE [FLAG]...
with_library() {
    build_plain "$1" "$2" -Wall -Wextra -Werror "${@:3}" -L"$(dirname "$TAGPROF")" \
        -Wl,-rpath,"$(dirname "$TAGPROF")" -ltagprof-db
}

@test "the C API inserts, queries, updates and deletes, and leaks nothing" {
    with_library api db-api.c -fsanitize=address
    ./api
}

@test "the example prints its scaling study" {
    with_library example "$SOURCE/examples/database.c"
    equals "$(./example "$TAGPROF_DB")" "trial 1: the slowest of 2 ranks solves in 32.25 s
trial 3: the slowest of 4 ranks solves in 16.75 s
trial 2: the slowest of 16 ranks solves in 7.75 s"
}

@test "the library exports just its header's functions, and the command uses no others" {
    only_on sqlite
    equals "$(nm -D --defined-only -j "$(dirname "$TAGPROF")/libtagprof-db.so.0" | sort)" \
        "$(grep -o 'tagprof_db_[a-z_]*(' "$SOURCE/include/tagprof-db.h" | tr -d '(' | sort -u)"
    run ! grep lib/db/ "$SOURCE"/tools/db*.[ch]
    run ! grep libpq <(ldd "$TAGPROF")
    $CXX -fsyntax-only -Wall -Wextra -Wshadow -pedantic -Werror -x c++ "$SOURCE/include/tagprof-db.h"
}
