#!/usr/bin/env bats
# Reports as they are in a terminal: their width, their names, the pager and the browser.
# shellcheck disable=SC2016 # Quoted dollars are for another shell.

load support/helpers
load support/views

record_containers() {
    cat >containers.cc <<'END'
#include <algorithm>
#include <map>
#include <string>
#include <vector>
template <class T> struct ledger {
    std::map<std::string, std::vector<T>> entries;
    __attribute__((noipa)) void post(const std::string &name, T amount) { entries[name].push_back(amount); }
    __attribute__((noipa)) long order(std::vector<T> &amounts)
    {
        long sum = 0;
        for (int round = 0; round < 500; round++)
            sum += std::count_if(amounts.begin(), amounts.end(), [=](T each) { return each > round; });
        return sum;
    }
};
int main()
{
    ledger<int> whole;
    ledger<double> real;
    for (int i = 0; i < 2000; i++)
        whole.post("all", i);
    real.post("all", 1);
    return whole.order(whole.entries["all"]) == 0;
}
END
    build containers containers.cc -O1
    record --no-samples -- ./containers
}

# in_terminal COLUMNS ARGUMENTS: runs tagprof on a terminal of that width.
in_terminal() {
    TERM=xterm NO_COLOR=1 script -qec "stty rows 24 cols $1; '$TAGPROF' $2" /dev/null </dev/null | tr -d '\r'
}

@test "every view fits the terminal, and keeps a C++ function's class and name" {
    local view
    needs script
    record_containers
    unset COLUMNS
    for view in report "report --by line,function" "report --tree" "report --callers post" \
        "annotate order" "annotate --asm order" "diff tagprof.data tagprof.data"; do
        PAGER='' in_terminal 80 "$view" >shown
        (($(LC_ALL=C.UTF-8 wc -L <shown) <= 80 && $(wc -l <shown) > 5))
    done
    contains "$(PAGER='' in_terminal 80 report)" "ledger<…>::order"
    contains "$("$TAGPROF" report --full-names)" "ledger<int>::order(std::vector<int, std::allocator<int> >&)"
}

@test "a name that fits several functions lists them" {
    record_containers
    run -0 "$TAGPROF" annotate post
    contains "$output" "'post' fits 2 functions"
    contains "$output" "ledger<double>::post"
    [[ $("$TAGPROF" annotate 'ledger<int>::post') != *fits* ]]
}

@test "what is inlined from the system's headers is shown at the user's line" {
    record_containers
    contains "$("$TAGPROF" report | grep -A1 user-line)" containers.cc:12
    equals "$(report '.rows[0].key["user-line"] | sub(".*/"; "")' --by user-line)" containers.cc:12
}

@test "annotate starts a long function with its hottest lines" {
    {
        echo 'volatile int sink; int main(void) {'
        seq -f 'sink = %g;' 200
        echo 'for (int i = 0; i < 1000; i++) sink = i; }'
    } >long.c
    build long long.c -O1
    record --no-samples -- ./long
    contains "$("$TAGPROF" annotate main | head -n 15)" "for (int i = 0; i < 1000"
}

@test "a terminal gets the pager, and a pipe does not" {
    needs script
    record --no-samples -- true
    contains "$(PAGER='sed s/^/paged:/' in_terminal 80 report)" "paged:Command"
    contains "$(TAGPROF_PAGER='sed s/^/own:/' PAGER=false in_terminal 80 report)" "own:Command"
    [[ $(PAGER='sed s/^/paged:/' "$TAGPROF" report) == Command* ]]
}

@test "--open gives the page to the browser" {
    record_views
    printf '#!/bin/sh\ncp "$1" opened.html\n' >browser
    chmod +x browser
    TMPDIR=$PWD BROWSER=./browser "$TAGPROF" report --open
    contains "$(<opened.html)" '"head":'
    BROWSER=./browser "$TAGPROF" diff --open -o 'a "b".html' tagprof.data tagprof.data
    contains "$(<opened.html)" '"headBefore":'
    TMPDIR=$PWD BROWSER=false fails_with "no browser could be started" "$TAGPROF" report --open
    fails_with "--open shows the format html" "$TAGPROF" report --open --format json
}
