#!/usr/bin/env bats
# The HTML report, in a browser. page/scenarios.js has what is expected of each page.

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

# accesses_of TAG: prints the slice, kind and address of each of its samples in the page's data.
accesses_of() {
    sed -n '/id="data">/,/<\/script>/p' report.html | sed 's/.*id="data">//; s/<\/script>.*//' |
        jq -r --arg tag "$1" '. as $data | (.dimensions | length + 4) as $columns
            | range(0; .accesses | length; 4) as $at | $data.accesses[$at:$at + 4]
            | select($data.dimensions[0].values[$data.cells[.[0] * $columns]].name == $tag)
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
    sed -n 's/.*"accesses":\[\([0-9,]*\)\].*/\1/p' report.html | tr , '\n' | paste - - - - |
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
