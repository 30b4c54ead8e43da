# Other profilers' files. support/make-profiles has a small one of each format, whose numbers can
# be followed by hand; the real tools that Debian has are run too.
# bats file_tags=quick

load support/helpers
load support/imports

setup_file() {
    "$SOURCE/testsuite/support/make-profiles" "$BATS_FILE_TMPDIR/made"
}

MADE=$BATS_FILE_TMPDIR/made

counters() {
    report '[.counters[] | "\(.thread) \(.name): \(.count) \(.min) \(.mean) \(.max) \(.deviation)"] | join("; ")' "$@"
}

@test "TAU: a folder for each metric is one profile, whose calls count once" {
    local main='main [{app.c} {3,1}-{9,1}]'
    equals "$(rows TIME function --where rank=0 "$MADE/tau")" \
        "$main:4/10/1 work \"fast\" [ <n> = <5> ]:2/2/2 work \"fast\":6/6/3"
    equals "$(rows PAPI_TOT_INS path --where group=SOLVER\|TAU_USER "$MADE/tau")" "$main => work \"fast\":1800/1800/6"
    equals "$(report '.totals | "\(.TIME) \(.PAPI_TOT_INS)"' "$MADE/tau")" "26 2600"
    equals "$(rows TIME thread,host "$MADE/tau")" "0.0.0/node0:10/10/- 1.0.0/node1:16/16/-"
    equals "$(rows TIME path "$MADE"/tau/MULTI__*)" "$(rows TIME path "$MADE/tau")"
}

@test "TAU: positions, parameters, counters and metadata" {
    equals "$(rows TIME line --where line=app.c:3 "$MADE/tau")" "app.c:3:8/26/-"
    equals "$(rows TIME n --where n=5 "$MADE/tau")" "5:4/4/-"
    equals "$(counters --where rank=1 "$MADE/tau")" '1.0.0 Message size : work "fast": 2 4 8 12 4'
    equals "$(report '"\(.metadata | "\(.Solver), \(.date), \(.Hostname)"), \([.scoped_metadata[] | select(.key == "Hostname") | .thread + "=" + .value])"' "$MADE/tau")" \
        'a & b, 2023-11-14T22:13:20Z, null, ["0.0.0=node0","1.0.0=node1"]'
}

@test "TAU: snapshots become phases with their differences, zero bytes or not" {
    sed 's/^<profile_xml>/\x00&/; 1s/^.//' "$MADE/snapshots.xml" >merged
    equals "$(rows TIME phase,function merged)" "setup/main:1/3/1 setup/work:2/2/1 solve/main:3/7/0 solve/work:4/4/2"
    equals "$(rows TIME function merged)" "main:4/10/1 work:6/6/3"
    equals "$(counters merged)" "0.0.0 Heap: 2 4 8 12 4"
}

@test "TAU: a packed profile" {
    equals "$(rows Time thread,function "$MADE/packed.ppk")" "3.0.0/main:4/10/1 3.0.0/work:6/6/3"
    equals "$(counters "$MADE/packed.ppk")" "3.0.0 Heap: 2 4 8 12 4"
}

@test "gprof, with and without its call graph" {
    equals "$(rows Time function "$MADE/gprof.txt")" "main:4/10/- work(int [2], char):6/6/5"
    equals "$(rows Time caller --where 'function=work(int [2], char)' "$MADE/gprof.txt")" "main:6/6/3 work(int [2], char):-/-/2"
    head -7 "$MADE/gprof.txt" >flat
    equals "$(rows Time function flat)" "main:4/-/- work(int [2], char):6/-/3"
}

@test "gprof: colours are no obstacle, and a stray line does not hide the rest of a table" {
    sed 's/^\[1\]/\x1b[01;31m&\x1b[m\x1b[K/; s/ 40.00/\x1b[1m&/' "$MADE/gprof.txt" >coloured
    equals "$(rows Time function coloured)" "main:4/10/- work(int [2], char):6/6/5"
    local line
    for line in 7 14 19; do
        sed "${line}i make: Leaving directory" "$MADE/gprof.txt" >stray
        fails_with "stray: line $line: this is no part of the table" "$TAGPROF" report stray
    done
}

@test "mpiP" {
    equals "$(rows Time path "$MADE/report.mpiP")" "(application) => main => work => MPI_Send (site 1):6/6/3 (application):4/10/-"
    equals "$(rows Time call,host "$MADE/report.mpiP")" "-/node0:4/4/- MPI_Send/node0:6/6/-"
    contains "$(counters "$MADE/report.mpiP")" "MPI_Send (site 1): 3 4 8 12 null"
}

@test "GPTL: a timer with several parents counts once, and leaves their own times unknown" {
    equals "$(rows Wallclock rank,function "$MADE/timing.3")" "3/42:2/2/4 3/main:4/10/1 3/work:-/5/3 3/write out:-/1/1"
    equals "$(rows Wallclock function "$MADE/timing.summary")" "main:-/20/2 work:-/13/6"
}

@test "IPM: the time outside all regions is rebuilt" {
    equals "$(rows wtime path "$MADE/ipm.xml")" "ipm_noregion:2/2/- main => MPI_Send:6/6/3 main:4/10/1"
    equals "$(report '.totals | "\(.mtime) \(.utime) \(.bytes) \(.PAPI_FP_OPS)"' "$MADE/ipm.xml")" "6 10 24 500"
}

@test "Cube 3 and 4" {
    equals "$(rows time thread,function "$MADE/three.cube")" "0.0.0/main:4/9/1 0.0.0/work:5/5/2 0.0.1/main:0/1/- 0.0.1/work:1/1/1"
    equals "$(rows time function "$MADE/four.cubex")" "inner:2/2/5 last:1/1/1 main:4/10/1 work:3/5/3"
}

@test "HPCToolkit, in both layouts" {
    equals "$(rows 'CPUTIME (usec)' line "$MADE/hpctoolkit")" "app.c:11:6/6/- app.c:4:4/4/- app.c:5:0/6/-"
    equals "$(rows 'CPUTIME (usec)' thread,function "$MADE/hpctoolkit-threads")" \
        "0.0.0/main:3/7/- 0.0.0/work:4/4/- 1.0.2/main:1/3/- 1.0.2/work:2/2/-"
    equals "$(rows 'CPUTIME (sec)' rank,path "$MADE/hpctoolkit-db")" "5/main => work:6/6/- 5/main:4/10/-"
}

@test "ompP, plain and as CSV" {
    equals "$(rows Time function "$MADE/ompp.txt")" "app.c (3-9) PARALLEL:4/10/2 app.c (5-6) ('work') USER REGION:6/6/3"
    equals "$(report '.totals | "\(.PAPI_TOT_INS) \(.exitBarT)"' "$MADE/ompp.txt")" "2000600 1"
    equals "$(rows Time path "$MADE/ompp.csv")" "app => app.c (3-9) PARALLEL:4/10/1"
}

@test "Paraver: MPI calls time again what the states do" {
    equals "$(rows time function "$MADE/paraver/run.prv")" "Blocking Send:6/6/1 MPI_Send:6/6/1 Running:4/4/1"
    equals "$(report .totals.time "$MADE/paraver")" 10
    equals "$(rows PAPI_TOT_INS function --where group=state "$MADE/paraver")" "Blocking Send:7/7/1 Running:400/400/1"
    equals "$(rows Time function "$MADE/histogram.txt")" "main:4000/4000/- work it:6000/6000/-"
}

@test "gperftools and pprof" {
    equals "$(rows samples module,path "$MADE/gperftools.prof")" "/no/such/app/0x10:4/4/- /no/such/app/0x14 => 0x20:6/6/- /no/such/app/0x14:0/6/-"
    equals "$(rows alloc_space function "$MADE/app.heap")" "0x10:4/10/- 0x20:6/6/-"
    equals "$(rows samples function "$MADE/pprof.txt")" "main:4/10/- work:6/6/-"
    equals "$(rows cpu function "$MADE/pprof.pb")" "main:4/10/- work:6/6/-"
    equals "$(rows cpu query "$MADE/pprof.pb")" "-:4/4/- Q1:6/6/-"
}

# An object as large as the interval is sampled with a chance of 1 - 1/e.
@test "a sampled heap profile is scaled up" {
    printf '%s\n' 'heap profile: 1: 1000 [1: 1000] @ heap_v2/1000' '1: 1000 [1: 1000] @ 0x10' >sampled
    equals "$(report .totals.inuse_space sampled)" 1581
}

@test "callgrind" {
    equals "$(rows Ir function "$MADE/callgrind.out")" "main:4/10/- work:6/6/3"
    equals "$(rows Ir line "$MADE/callgrind.out")" "app.c:11:6/6/- app.c:3:1/1/- app.c:4:3/3/- app.c:5:0/6/-"
    equals "$(rows Dr function --where caller=main "$MADE/callgrind.out")" "work:-/1/3"
}

@test "callgrind: functions on a cycle have no inclusive cost, but those around it do" {
    printf '%s\n' 'events: Ir' fn=main '1 1' cfn=a 'calls=1 1' '1 9' fn=a '1 2' cfn=b 'calls=2 1' '1 12' \
        fn=b '1 3' cfn=a 'calls=1 1' '1 4' cfn=leaf 'calls=2 1' '1 4' fn=leaf '1 4' >cyclic
    equals "$(rows Ir function cyclic)" "a:2/-/2 b:3/-/2 leaf:4/4/2 main:1/10/-"
}

@test "callgrind: a call has its site's line, and functions of one name are told apart by their files" {
    printf '%s\n' 'events: Ir' fl=a.c fn=step fi=inline.h '7 1' fe=a.c '3 2' cfi=b.c cfn=step 'calls=5 20' '4 8' \
        fl=b.c fn=step '20 8' >namesakes
    equals "$(rows Ir function namesakes)" "step (a.c):3/11/- step (b.c):8/8/5"
    equals "$(rows Ir line namesakes)" "a.c:3:2/2/- a.c:4:0/8/- b.c:20:8/8/- inline.h:7:1/1/-"
    equals "$(rows Ir caller --where 'function=step (b.c)' namesakes)" "step (a.c):-/8/5"
}

@test "callgrind: a name may be used before it is defined, and a dump may be empty" {
    printf '%s\n' 'events: Ir' 'ob=(1) app' 'fn=(1) main' '1 1' 'cob=(2)' 'cfn=(2)' 'calls=4 1' '1 9' \
        'ob=(2) lib' 'fn=(2) leaf' '1 9' >forward
    equals "$(rows Ir module,function forward)" "app/main:1/10/- lib/leaf:9/9/4"
    printf '%s\n' 'creator: callgrind-3.19.0' 'positions: line' 'events: Ir' 'totals: 0' >empty
    fails_with "empty: it is in the format callgrind, but holds no measurements" "$TAGPROF" report empty
}

@test "Caliper, as JSON and as its own stream" {
    equals "$(rows sum#time.duration path "$MADE/caliper.json")" "main => work:6/6/- main:4/10/-"
    equals "$(report '.metadata["build.type"]' "$MADE/caliper.json")" release
    equals "$(rows sum#inclusive#sum#time.duration function "$MADE/stream.cali")" "main:4/10/- work,=:6/6/-"
    equals "$(rows max#inclusive#sum#time.duration function "$MADE/stream.cali")" "main:-/5/- work,=:-/4/-"
}

@test "folded stacks, whole or not" {
    equals "$(rows samples function "$MADE/stacks.folded")" "main:4/10/- work:6/6/-"
    equals "$(printf 'main;timer;tick 1\nmain 2\n' | rows samples function /dev/stdin)" "main:2/3/- tick:1/1/- timer:0/1/-"
    equals "$(printf 'a;b c 0.5\na 0.25\n' | rows weight function /dev/stdin)" "a:0.25/0.75/- b c:0.5/0.5/-"
}

@test "folded stacks may start with a number, and their names may end with one" {
    local root
    for root in 7z 4121 0x7f3a10 "1 worker"; do
        equals "$(printf '%s;main 30\n%s 5\n' "$root" "$root" | rows samples path /dev/stdin)" "$root => main:30/30/- $root:5/35/-"
    done
    equals "$(printf 'worker 1 30\nworker 2 5\n' | rows samples function /dev/stdin)" "worker 1:30/30/- worker 2:5/5/-"
    printf '1 30\n2 5\n' >numbers
    fails_with "numbers: not a tagprof recording" "$TAGPROF" report numbers
}

@test "folded stacks with two weights are refused, with the cure" {
    printf 'main;parse 30 10\nmain;emit 5 50\n' >two
    fails_with "two: each stack has two weights" "$TAGPROF" report two
    equals "$(sed 's/ [0-9]*$/;&/' two | rows samples function /dev/stdin)" "emit 5:50/50/- main:0/60/- parse 30:10/10/-"
}

@test "PerfSuite, DynaProf, the HPM Toolkit and PERI-XML" {
    equals "$(rows Time function "$MADE/perfsuite.xml")" "main:4/-/- work:6/-/-"
    equals "$(rows PAPI_TOT_CYC function "$MADE/perfsuite-counts.xml")" "Entire application:10/10/-"
    equals "$(rows PAPI_TOT_CYC path "$MADE/app.papiprobe.7")" "main => work:-/6/3 main:4/10/1"
    equals "$(rows PAPI_FP_OPS function "$MADE/app.papiprobe.7")" "main:-/-/1 work:5/5/3"
    equals "$(rows Time rank,function "$MADE/hpm.txt")" "2/main:4/10/1 2/work:6/6/3"
    equals "$(rows PM_CYC function "$MADE/hpm.txt")" "main:-/1000/1 work:600/600/3"
    equals "$(rows Time function "$MADE/peri.xml")" "main:4/4/- work:6/6/-"
}

@test "a table of timers reads the same as spreadsheets save it" {
    local wanted="main:4.5/1210.75/1 work, größe:1206.25/1206.25/3000 write:0.125/0.125/2"
    equals "$(rows time function "$MADE/timers.csv")" "$wanted"
    printf '%s\r\n' 'Timers of run 7;;;' ';;;' 'Name;Calls;Self (s);Total (s)' 'main;1;4,5;1.210,75' '' \
        'work, größe;3.000;1 206,25;1.206,25' 'write;2;0,125;0,125' 'Total;3.003;1.210,875;' >german
    equals "$(rows time function german)" "$wanted"
    iconv -f UTF-8 -t UTF-16 german | tr ';' '\t' >wide
    equals "$(rows time function wide)" "$wanted"
}

@test "a table's paths are a tree, and its columns of words are parameters" {
    printf '%s\n' 'path,solver,inclusive_ms,max_ms' 'main,cg,10,10' 'main => work,cg,6,4' >tree
    equals "$(rows time solver,function tree)" "cg/main:4/10/- cg/work:6/6/-"
    equals "$(report '.metrics[].unit, .notices[]' tree)" $'ms\nthe column \'max_ms\' cannot be summed, and is left out'
}

@test "a table's hosts stay apart, whatever its ranks, and so do threads with names" {
    printf '%s\n' name,host,ms work,a,1 work,b,2 idle,a,4 >hosts
    printf '%s\n' name,host,ms work,c,8 work,b,16 >others
    equals "$(rows time host,rank hosts others)" "a/0:5/5/- b/1:18/18/- c/2:8/8/-"
    printf '%s\n' name,host,rank,ms work,a,0,1 work,b,0,2 idle,a,0,4 >ranks
    equals "$(rows time host,rank ranks)" "a/0:5/5/- b/0:2/2/-"
    printf '%s\n' name,thread,ms work,reader,1 work,0,2 >named
    equals "$(rows time thread,thread-name named)" "0.0.0/-:2/2/- 0.0.1/reader:1/1/-"
}

@test "a table's cells may have quotes and line ends in quotes" {
    printf '%s\r\n' name,ms '"say ""a,' 'b""",1' >quoted
    equals "$(rows time function quoted)" $'say "a,\nb":1/1/-'
    printf '%s\n' '"open,2' c,3 >>quoted
    fails_with "quoted: line 4: a quote is not closed" "$TAGPROF" report quoted
}

@test "a number that could be read in two ways is not guessed at" {
    printf 'name;time\na;1,234\n' >doubtful
    fails_with "doubtful: line 2: '1,234' could be 1.234 or 1234" "$TAGPROF" report doubtful
    printf 'b;0,5\n' >>doubtful
    equals "$(report .totals.time doubtful)" 1.734
}

# bats test_tags=slow
@test "text reads the same gzipped, with a byte-order mark, CRLF, blank lines, colours or in UTF-16" {
    local file way
    for file in tau/MULTI__TIME/profile.0.0.0 snapshots.xml gprof.txt report.mpiP timing.3 ipm.xml three.cube \
        ompp.txt histogram.txt callgrind.out caliper.json stream.cali perf.txt stacks.folded hpm.txt \
        app.papiprobe.7 peri.xml timers.csv report.csv; do
        for way in gzip "sed 1s/^/\\xef\\xbb\\xbf/" "sed s/\$/\\r/" "sed G" 'sed s/\w\+/\x1b\x5b1m&\x1b\x5bm/' \
            "iconv -f UTF-8 -t UTF-16"; do
            $way <"$MADE/$file" >"${file##*/}"
            equals "$file, $way: $(report '.rows | tojson' --by thread,path "${file##*/}")" \
                "$file, $way: $(report '.rows | tojson' --by thread,path "$MADE/$file")"
        done
    done
}

@test "a title above the data is passed over" {
    local file
    for file in tau/MULTI__TIME/profile.0.0.0 gprof.txt report.mpiP callgrind.out perf.txt stacks.folded timers.csv; do
        { echo "Results of the night run" && cat "$MADE/$file"; } >titled
        equals "$file $(report '.rows | tojson' titled)" "$file $(report '.rows | tojson' "$MADE/$file")"
    done
}

# damaged FILE MESSAGE COMMAND...: the command makes a damaged copy.
damaged() {
    "${@:3}" "$MADE/$1" >copy
    fails_with "copy: $2" "$TAGPROF" report copy
}

@test "a damaged file is named, with the position" {
    damaged tau/MULTI__TIME/profile.0.0.0 "line 4: the file is cut short" head -4
    damaged tau/MULTI__TIME/profile.0.0.0 "line 3: '4x' is not a number" sed '3s/ 4 / 4x /'
    damaged snapshots.xml "line 14: the data refers to number 7" sed '14s/^1/7/'
    damaged ipm.xml "line 10: the XML is cut short" head -9
    damaged three.cube "line 17: a number is missing" sed 's/>5 1</>5</'
    damaged report.mpiP "line 20: the file is cut short" head -20
    damaged callgrind.out "line 16: the name (3) is not defined" sed 's/^fn=(2)/fn=(3)/'
    damaged caliper.json "line 3: the JSON is damaged" sed '3s/,/;/'
    damaged caliper.json "row 2: a cell of 'path' refers to a node that is not" sed 's/5, 1]/5, 7]/'
    damaged pprof.pb "sample 2: it is damaged or cut short: location 9" sed 's/\x08\x02\x08\x01/\x08\x09\x08\x01/'
    damaged stacks.folded "line 2: the stack is not followed" sed '2s/ 2//'
    damaged timers.csv "line 2: '4.5.' is not a number" sed 's/4\.5/&./'
    damaged four.cubex "byte 1536: the file is cut short" head -c 1540
    damaged gperftools.prof "byte 40: the file is cut short" head -c 42
    damaged packed.ppk "its gzip data is cut short" head -c 60
}

@test "what a damaged file had before the damage is shown, and is not called exact" {
    head -4 "$MADE/tau/MULTI__TIME/profile.0.0.0" >profile.0.0.0
    run -1 --separate-stderr "$TAGPROF" report --format json profile.0.0.0
    equals "$(jq -r '"\(.counts) \(.totals.TIME) \(.notices[0])"' <<<"$output")" \
        "approximate 10 profile.0.0.0 is damaged, and only its first part is shown"
}

@test "a folder's other files are passed over, but a rank that is damaged is not" {
    cp -r "$MADE/tau/MULTI__TIME" run
    echo "notes" >run/README
    cp "$MADE/stacks.folded" run
    equals "$(report '.totals.TIME, .notices[]' run)" $'26\nthe folder\'s files in the format folded are left out'
    : >run/profile.2.0.0
    fails_with "run/profile.2.0.0: the file is empty" "$TAGPROF" report run
    rm run/profile.2.0.0 && : >run/log
    contains "$(report '.notices[]' run)" "run/log is empty, and is left out"
    mkdir empty
    fails_with "empty: the folder has no recordings or profiles" "$TAGPROF" report empty
}

@test "a recording that is empty or overwritten is named in its folder" {
    build recursion recursion-of-20.c -O0
    mkdir run
    record -o run/first.data -- ./recursion
    : >run/second.data
    fails_with "run/second.data: the file is empty" "$TAGPROF" report run
    head -c 99 /dev/zero >run/second.data
    fails_with "run/second.data: not a tagprof recording" "$TAGPROF" report run
}

@test "entities are refused, and so is what unpacks without bound" {
    echo 1 >other
    sed "1a<!DOCTYPE ipm_job_profile [<!ENTITY x SYSTEM \"$PWD/other\">]>" "$MADE/ipm.xml" >entity
    fails_with "entity: line 2: the XML declares an entity" "$TAGPROF" report entity
    { cat "$MADE/stacks.folded" && head -c 100M /dev/zero | tr '\0' '\n'; } | gzip -1 >large
    fails_with "large: it unpacks to more than 100 times its size" "$TAGPROF" report large
}

@test "a derived metric is worked out for each row" {
    equals "$(rows rate thread --derive 'rate = PAPI_TOT_INS / (2 * "TIME")' "$MADE/tau")" "0.0.0:50/50/- 1.0.0:50/50/-"
    equals "$(rows each function --derive each=Time/calls "$MADE/packed.ppk")" "main:4/10/1 work:2/2/3"
    fails_with "at 'Tim': the profile has no such metric" "$TAGPROF" report --derive x=2*Tim "$MADE/packed.ppk"
    fails_with "'x' is no metric of this profile; there are: Time" "$TAGPROF" report --metric x "$MADE/packed.ppk"
}

@test "text and CSV show the metrics, and the CSV reads back" {
    contains "$("$TAGPROF" report "$MADE/packed.ppk")" "40.0%  4.00 us       10.0 us      1  main"
    equals "$("$TAGPROF" report "$MADE/packed.ppk" | grep -c share)" 1
    "$TAGPROF" report --format csv --by function -o table "$MADE/packed.ppk"
    equals "$(rows Time function table)" "main:4/10/1 work:6/6/3"
    fails_with "table is an input, and -o would overwrite it" "$TAGPROF" report -o table table
}

# reads_back INPUT KEYS...: a report's CSV has the same CSV, but for the spread over threads or ranks.
reads_back() {
    local keys
    for keys in "${@:2}"; do
        "$TAGPROF" report --format csv --by "$keys" -o first.csv "$1"
        "$TAGPROF" report --format csv --by "$keys" -o second.csv first.csv
        diff -u --label "$1 by $keys" <(without_spreads <first.csv) <(without_spreads <second.csv)
    done
}

without_spreads() {
    perl -ne '$spread = /(rank|thread)_min/ && $1 if $. == 1;
        s/(,[^,]*){4}(,[a-z]+(,[^,]*)?)$/$2/ if $spread eq "rank";
        s/(,(counts|none|exact|approximate))(,[^,]*){4}/$1/ if $spread eq "thread"; print' | sort
}

@test "a recording's CSV reads back, by any keys and levels" {
    cat >named.c <<'END'
#include <tagprof.h>
__attribute__((noipa)) static void step(void) { for (volatile int i = 0; i < 2000000; i++); }
int main(void)
{
    static const char *const names[] = {"=1+2", " padded ", "padded", "a,\"b\"\r\nc", "x\033]0;title\007", "42", "total"};
    for (int i = 0; i < 21; i++) {
        tagprof_tag tag = tagprof_intern("request", names[i % 7]);
        tagprof_enter(tag);
        step();
        tagprof_leave(tag);
    }
}
END
    build named named.c -O2 -g
    record -g --latency request -- ./named
    reads_back tagprof.data request request,function function symbol module file line physical-line block path \
        caller caller,function thread thread-name,line process,host cpu phase request,thread
}

@test "the CSV of other profilers' files reads back" {
    reads_back "$MADE/tau" function rank,function thread,path group host n
    reads_back "$MADE/callgrind.out" function line caller,function file
    reads_back "$MADE/perf.txt" function module thread,cpu path
    reads_back "$MADE/snapshots.xml" phase,function
    "$TAGPROF" report --format csv -o whole "$MADE/packed.ppk"
    sed 's/[^,]*/"&"/g; s/,/;/g' whole >saved
    equals "$(rows Time function saved)" "main:4/10/1 work:6/6/3"
    head -c -12 whole >short
    fails_with "short: line 3: the row has" "$TAGPROF" report short
}

@test "formats of stacks have each amount once, in nanoseconds" {
    equals "$("$TAGPROF" report --format folded "$MADE/tau" | sort)" \
        $'main [{app.c} {3,1}-{9,1}] 8000\nmain [{app.c} {3,1}-{9,1}];work "fast" 18000'
    contains "$("$TAGPROF" report --format html "$MADE/packed.ppk" | grep -m1 '^"after"')" '4000'
    "$TAGPROF" report --format pprof -o exported "$MADE/three.cube"
    equals "$(rows time function exported)" "main:4000000000/10000000000/- work:6000000000/6000000000/-"
    "$TAGPROF" report --format callgrind --metric Dr -o exported "$MADE/callgrind.out"
    equals "$(grep -E '^(events|totals):' exported)" $'events: Dr Ir\ntotals: 3 10'
}

@test "diff compares times whatever their unit, and can fail on them" {
    printf 'name,self (ms)\nmain,4000\nwork,9000\n' >later
    contains "$("$TAGPROF" diff "$MADE/peri.xml" later)" "6.00 s  9.00 s  +3.00 s  work"
    equals "$("$TAGPROF" diff --format json "$MADE/peri.xml" later | jq -c .totals.time_ns.change)" 3000000000
    "$TAGPROF" diff --fail-above 30% "$MADE/peri.xml" later
    run -1 "$TAGPROF" diff --fail-above 29% "$MADE/peri.xml" later
}

@test "a TAU export reads back, and replaces no other" {
    "$TAGPROF" report --format tau -o exported "$MADE/tau"
    equals "$(echo exported/*/profile.1.0.0)" "exported/MULTI__PAPI_TOT_INS/profile.1.0.0 exported/MULTI__TIME/profile.1.0.0"
    grep -qxF '"main [{app.c} {3,1}-{9,1}]" 1 3 4 16 0 GROUP="TAU_DEFAULT" ' exported/MULTI__TIME/profile.1.0.0
    equals "$(rows TIME host,path exported) $(counters exported)" "$(rows TIME host,path "$MADE/tau") $(counters "$MADE/tau")"
    fails_with "has a TAU profile already" "$TAGPROF" report --format tau -o exported "$MADE/tau"
}

@test "a recording's calls and instructions survive a TAU export, and its samples gzip" {
    build recursion recursion-of-20.c -O0
    record -- ./recursion
    equals "$("$TAGPROF" report | grep -c ' symbol$')" 1
    "$TAGPROF" report --format tau -o exported
    equals "$(report '.totals.INSTRUCTIONS' exported) $(calls_of fibonacci exported)" "$(report .totals.instructions) 21891"
    equals "$(gzip <tagprof.data | report .totals /dev/stdin)" "$(report .totals)"
}

# fibonacci (20) is called 2 F(21) - 1 = 21891 times.
@test "what gprof prints, in each of its layouts" {
    needs gprof
    build_plain recursion recursion-of-20.c -O0 -pg
    ./recursion
    local options
    for options in "" -b -T -q; do
        gprof $options recursion >printed
        equals "$options $(calls_of fibonacci printed)" "$options 21891"
    done
    fails_with "run 'gprof PROGRAM gmon.out'" "$TAGPROF" report gmon.out
}

@test "what callgrind writes agrees with callgrind_annotate" {
    needs valgrind callgrind_annotate
    build_plain recursion recursion-of-20.c -O0 -g
    valgrind -q --tool=callgrind --separate-recs=1 --dump-instr=yes --collect-jumps=yes --callgrind-out-file=out ./recursion
    local own whole
    own=$(callgrind_annotate --auto=no out | awk '/:fibonacci / { gsub(",", ""); print $1 }')
    whole=$(callgrind_annotate --auto=no --inclusive=yes out | awk '/:main / { gsub(",", ""); print $1; exit }')
    equals "$(rows Ir function --where function=fibonacci out)" "fibonacci:$own/$own/21891"
    equals "$(report '.rows[0].total.Ir' --where function=main out) $(report .totals.Ir out)" "$whole $(sed -n 's/^totals: //p' out)"
}

@test "gperftools' addresses get names while the program is there" {
    build_plain recursion recursion-of-20.c -O0 -Wl,--no-as-needed -lprofiler || skip "needs gperftools"
    CPUPROFILE=out CPUPROFILE_FREQUENCY=1000 ./recursion 3000 2>said
    equals "$(report '"\(.rows[0].key.symbol) \(.totals.samples)"' out)" "fibonacci $(sed 's/.*= //; s,/.*,,' said)"
    cp recursion rebuilt && mv rebuilt recursion
    contains "$(report '.rows[0].key.symbol' out)" 0x
}
