#!/usr/bin/env bats
# The HTML report, in a browser. page/ has what is expected of each page.

load support/helpers
load support/views

@test "selecting in any view filters the others" {
    record_views
    write_as html
    browse selecting report.html
}

@test "a drag, a thread and a phase each select their samples" {
    record_views
    write_as html "${KNOWN[@]}"
    browse timeline report.html
}

@test "the table sorts and searches, and the keyboard reaches an instruction" {
    record_views
    write_as html "${KNOWN[@]}"
    browse keyboard report.html
}

@test "code has its runs, branches, loops and flow graph" {
    build views views.c -O0 -pthread
    record --no-samples -- ./views
    write_as html
    browse code report.html
}

@test "calls, runs, branches and loops follow the selected tag" {
    build trips following/trips.c -O0
    record --no-samples -- ./trips
    write_as html
    browse following report.html
}

@test "names and source stay text, in light and dark" {
    record_names
    write_as html
    browse names report.html
}

@test "a page says what is absent" {
    record --no-samples -- true
    write_as html
    browse empty report.html
    cp "$INPUTS"/{views.c,faults.h} .
    record_views --no-counters
    rm views.c faults.h
    write_as html "${KNOWN[@]}"
    browse sampled report.html
}

page_data() {
    needs node
    node "$SOURCE/testsuite/page/data.js" report.html
}

# accesses_of TAG: prints the slice, kind and address of each of its samples in the page's data.
accesses_of() {
    page_data |
        jq -r --arg tag "$1" '. as $data | [foreach .cells[0][] as $step (0; . + $step)] as $tags
            | range(0; .accesses | length; 4) as $at | $data.accesses[$at:$at + 4]
            | select($data.dimensions[0].values[$tags[.[0]]].name == $tag)
            | .[1:] | @tsv'
}

@test "decoded addresses lie in each tag's own data, and a pointer chase is known as one" {
    local tag start size
    needs_perf
    build memory "$SOURCE/examples/memory.c" -O2
    record --memory -e cpu-clock:u -F 4000 -- ./memory >arrays
    write_as html
    while read -r tag start size; do
        accesses_of "$tag" | awk -v start=$((start)) -v size="$size" -v tag="$tag" '
            $2 == 2 { chased++ }
            $2 > 2 { known++; strays += $3 < start || $3 >= start + size; falls += $3 < last; last = $3 }
            END {
                print tag, NR, known, chased, strays, falls
                if (strays || NR < 50) exit 1
                if (tag == "chase") exit chased + known < 0.8 * NR || !chased
                if (tag == "scan") exit known < 10 || falls > 3
                exit known < 0.5 * NR || falls < 0.3 * known
            }'
    done <arrays
    browse memory report.html
}

@test "an event that supplies addresses gives those" {
    local start size
    build memory "$SOURCE/examples/memory.c" -O2
    record_faults --memory -- ./memory >arrays
    write_as html --where function=main
    read -r _ start size <arrays
    page_data | jq '.accesses[]' | paste - - - - |
        awk -v start=$((start)) -v size="$size" '
            $3 != 4 { exit 1 }
            $4 >= start && $4 < start + size { inside++; if ($4 % 4096 && inside > 1) exit 1 }
            END { if (!inside) exit 1 }'
}

@test "the page shows values" {
    build values values.c -O2 -pthread "$VALUES"
    record -- ./values
    write_as html
    browse values report.html
}

@test "the page shows ranks and their imbalance" {
    printf '%s\n' 'name,rank,self (s)' solve,0,2 solve,1,6 read,0,1 read,1,1 >timers.csv
    write_as html timers.csv
    browse ranks report.html
}

record_paths() {
    build paths paths.c -O0
    record_faults -- ./paths
    write_as html
    write_as json --by caller,function --limit 1000
    "$TAGPROF" report --format html -o known.html "${KNOWN[@]}"
}

@test "the flame graph has tags outside stacks, and inverts, focuses, hides and collapses" {
    record_paths
    browse flames known.html
}

@test "a search leads to callers and callees, with their calls" {
    record_paths
    browse callers report.html
}

@test "imports keep their stacks, and have the figures of the text report" {
    write_as html "$INPUTS/import/stacks.folded"
    browse imported report.html
    printf '%s\n' 'name,inclusive (s)' main,10 solve,7 >timers.csv
    write_as html timers.csv
    browse overlapping report.html
    printf '%s\n' 'name,self (s)' main,-1 solve,6 >timers.csv
    write_as html timers.csv
    browse negative report.html
}

@test "waits and the heap size the views, and timed tags have their distribution" {
    needs_perf
    build server "$SOURCE/examples/server.c" -O2 -pthread
    record --waits --heap --latency request -- ./server
    write_as html
    write_as json --by request
    browse resources report.html
}

@test "a page of differences has a flame graph, a table and the source" {
    mkdir old new
    cp "$INPUTS"/{views.c,faults.h} old
    cp old/faults.h new
    { echo && cat old/views.c; } >new/views.c
    build views "$PWD/old/views.c" -O0 -pthread
    record_faults -o before -- ./views
    build longer "$PWD/new/views.c" -O0 -pthread -DROUNDS=300
    record_faults -o after -- ./longer
    "$TAGPROF" diff --format html -o report.html before after
    "$TAGPROF" diff --format json --by function -o report.json before after
    browse differences report.html
}

@test "the address keeps the selection, and ranges, bands and levels select as they should" {
    record_views
    write_as html "${KNOWN[@]}"
    browse address report.html
    browse ranges report.html
}

@test "nothing moves under the pointer, Code stays, and uncounted code has no count" {
    record_views
    write_as html --where 'function!~^_dl_'
    browse staying report.html
    write_as html
    browse uncounted report.html
    browse narrow report.html
    { echo 'name,self (s)' && seq 100 | sed 's/.*/step_&,&/'; } >timers.csv
    write_as html timers.csv
    browse scrolling report.html
}

@test "a large page is compressed, and reads the same" {
    { echo 'name,self (s)' && seq 100 | sed 's/.*/step_&,&/' && seq -f 'idle_%040g,0.001' 20000; } >timers.csv
    write_as html timers.csv
    (($(stat -c %s report.html) < $(stat -c %s timers.csv)))
    browse scrolling report.html
}

@test "the page works in Firefox" {
    local scenario
    record_paths
    browse flames known.html firefox-esr
    browse callers report.html firefox-esr
    record_views
    write_as html "${KNOWN[@]}"
    for scenario in selecting address ranges narrow; do
        browse $scenario report.html firefox-esr
    done
}
