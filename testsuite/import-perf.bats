# What perf writes and prints. Where perf can record, `perf report` gives the expected values.
# bats file_tags=quick

load support/helpers
load support/imports

# perf_record OPTION...: records odd-threads.c in the file "data".
perf_record() {
    needs perf
    export HOME=$PWD
    build_plain odd odd-threads.c -O0 -g -fno-omit-frame-pointer -pthread
    perf record -q -N -o data "$@" ./odd || skip "perf cannot record"
}

# perf_sums FIELD KEY: prints "VALUE:SUM" for each value of perf's sort KEY, as own_sums does.
perf_sums() {
    perf report -i data --stdio --no-children -g none -t '|' -F "$1,$2" |
        sed -nE 's/^ *([0-9]+) *\|(\[.\] )?(.*[^ ]) *$/\3:\1/p' | grep -v ^0x | LC_ALL=C sort | paste -sd' '
}

# own_sums METRIC KEY [OPTION]...: both leave out code without a name, and modules.
own_sums() {
    "$TAGPROF" report --format json --by "${@:2}" | jq -r --arg metric "$1" '
        [.rows[] | select(.self[$metric] > 0) | "\(.key[] // empty):\(.self[$metric])"]
        | map(sub(" \\([^ ]*\\):(?<sum>[0-9]+)$"; ":\(.sum)") | select(test("^\\[[a-z]") | not)) | sort | join(" ")'
}

# sample EVENT PERIOD FUNCTION: prints one, with its stack.
sample() {
    printf 'app  4100 [001] 10.000001: %10d %s: \n\t%16x %s+0x10 (/opt/app)\n\n' "$2" "$1" 4096 "$3"
}

@test "samples are counted, and weighed by their periods" {
    local printed=$INPUTS/import/perf.txt
    equals "$(rows cycles function "$printed")" "main:4/10/- work(int (*)()):6/6/-"
    equals "$(rows samples host,process,module "$printed")" "node0/7//opt/my app:2/2/-"
    equals "$(rows samples line --where line=app.c:12 --time 0.4.. "$printed")" "app.c:12:1/1/-"
}

# Each of 12 threads takes 40 faults in add.
@test "any choice of fields gives the same samples, with stacks and without" {
    local stacks fields
    for stacks in --call-graph=fp --no-buildid; do
        perf_record "$stacks" -e page-faults:u -c 1 -d -W --sample-cpu --phys-data --data-page-size -k mono
        for fields in "" comm tid period comm,tid comm,period comm,cpu pid,tid,period time,period,event comm,event,dso \
            comm,misc,tod,srcline comm,tid,addr,symoff tid,data_src,weight,phys_addr,data_page_size \
            comm,time,insnlen,insn,srccode; do
            perf script -i data -F "ip,sym${fields:+,$fields}" >printed
            equals "$fields $(own_sums samples function --where function=add printed)" "$fields add:480"
            equals "$fields $(report '[.notices[] | select(test("neither"))] | length' printed) $(report .totals.samples printed)" \
                "$fields 0 $(perf script -i data -F tid | wc -l)"
        done
    done
}

@test "perf.data has the sums of periods that perf report gives" {
    perf_record -g -e page-faults:u -F 20000
    equals "$(own_sums page-faults function data)" "$(perf_sums period symbol)"
    equals "$(own_sums samples function data)" "$(perf_sums sample symbol)"
    fails_with "reading perf.data takes perf" env PATH=/nowhere "$TAGPROF" report data
}

@test "threads have the names that perf report gives them, whatever follows the name" {
    local stacks fields wanted
    for stacks in --call-graph=fp --no-buildid; do
        perf_record "$stacks" -e page-faults:u -c 1 --sample-cpu
        wanted=$(perf_sums sample comm)
        for fields in "" tid pid,tid,period cpu misc period time event tid,event tid,cpu,time,period,event; do
            perf script -i data -F "comm,ip,sym${fields:+,$fields}" >printed
            equals "$fields $(own_sums samples thread-name printed)" "$fields $wanted"
        done
    done
}

@test "an address of decimal digits is no period, whatever the thread's name" {
    printf '%16s  %16s work\n' app 555512341189 "GC U" 555512341189 "part 1/2" 555512341189 42 401000 >printed
    equals "$(rows samples thread-name,function printed)" "42/work:1/-/- GC U/work:1/-/- app/work:1/-/- part 1/2/work:1/-/-"
    equals "$(printf '%13s  %16s work\n' 415.890088: 555512341189 | rows samples function /dev/stdin)" "work:1/-/-"
}

@test "a thread's name may be empty, or start with a blank" {
    printf '%s %10d \n\t%16x work\n\n' app 1 4096 "" 2 4096 " lead" 4 4096 >printed
    equals "$(rows period thread-name printed)" "-:2/2/- app:1/1/- lead:4/4/-"
}

@test "a task's number may have any width" {
    local task
    for task in 7 123 4100 41000 4100000; do
        printf '%5d [001] \n\t%16x work\n\n%7d [000] \n\t%16x work\n\n' "$task" 4096 "$task" 4096 >printed
        equals "$(rows samples thread,function printed)" "$task/work:2/2/-"
    done
}

@test "where periods vary, they weigh every view and export" {
    { sample cycles 10 often && sample cycles 10 often && sample cycles 70 long; } >printed
    equals "$(report '[.rows[] | "\(.key.function) \(.self.cycles) \(.self.samples)"]  | join(", ")' --by function printed)" "long 70 1, often 20 2"
    contains "$("$TAGPROF" report printed | grep long)" 77.8%
    equals "$("$TAGPROF" report --format folded printed | sort)" $'long 70\noften 20'
    local format
    for format in pprof callgrind csv tau; do
        "$TAGPROF" report --format "$format" -o "exported.$format" printed
        equals "$format $(report '.metrics[] | select(.main) | .name' "exported.$format") $(rows cycles function "exported.$format" | sed 's,/[^ ]*,,g')" \
            "$format cycles long:70 often:20"
    done
}

@test "frames may be indented by blanks" {
    { sample cpu-clock 1000 work && sample cpu-clock 1000 "Stub: entry"; } >printed
    local way
    for way in cat expand "tr \\t \\040" "sed s/10.000001://;s/\\t//"; do
        equals "$way $($way <printed | rows samples module,function /dev/stdin)" \
            "$way /opt/app/Stub: entry:1/1/- /opt/app/work:1/1/-"
    done
}

@test "a hybrid CPU's events are one, and those that differ in their modifiers are two" {
    { sample cpu_atom/cycles/P 10 start && sample cpu_core/cycles/P 20 work && sample cpu_core/cycles:P/ 40 work; } >hybrid
    equals "$(rows cycles function hybrid)" "start:10/10/- work:60/60/-"
    equals "$(rows samples function hybrid)" "start:1/1/- work:2/2/-"
    { sample cycles:u 10 work && sample cycles 10 work && sample cycles 20 work; } >twice
    equals "$(report '.totals | "\(.["cycles:u"]) \(.cycles)"' twice)" "10 30"
}

@test "fields that the result depends on are asked for" {
    printf 'app  4100    10.000001: \n' >bare
    local notices
    notices=$(report '.notices[]' bare)
    contains "$notices" "needs 'ip,sym'"
    contains "$notices" "lacked 'event'"
    contains "$notices" "lacked 'period'"
    printf '# event : name = %s, , id = { 1 }\n' cycles instructions | cat - bare >several
    fails_with "several: line 3: several events were recorded" "$TAGPROF" report several
    { sample cycles 1 work && printf 'a longer name 10.000002: cycles: \n'; } >mixed
    fails_with "mixed: line 4: this sample has other fields than those before" "$TAGPROF" report mixed
}
