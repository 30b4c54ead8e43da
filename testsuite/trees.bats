#!/usr/bin/env bats
# Attaching to several processes: those named, their descendants, and control groups.
# shellcheck disable=SC2016 # Quoted dollars are for jq, awk or another shell.

load support/helpers

# A parent with two children, the second of which has one too. On SIGUSR1 each calls step() as often
# as its number says, 1, 10, 100 or 1,000, and the parent forks one more that calls it 10,000 times.
setup_file() {
    cat >"$BATS_FILE_TMPDIR/family.c" <<'END'
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
__attribute__((noipa)) void step(void) { __asm__(""); }
static void steps(int count) { while (count--) step(); }
int main(void)
{
    sigset_t wanted;
    int number = 1, received;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    sigprocmask(SIG_BLOCK, &wanted, 0);
    if (!fork()) number = 10;
    else if (!fork()) number = fork() ? 100 : 1000;
    if (number == 1000 && getuid() == 0 && setuid(60599)) return 1;
    for (dprintf(1, "%d %d\n", number, getpid()); !sigwait(&wanted, &received); dprintf(1, "done\n")) {
        steps(number);
        if (number == 1 && !fork()) steps(10000), _exit(0);
        if (number == 1) wait(0);
    }
}
END
    build "$BATS_FILE_TMPDIR/family" "$BATS_FILE_TMPDIR/family.c" -O2
}

has_lines() {
    (($(wc -l <said) >= $1))
}

# Sets STRAYS to the pids, in the order of their numbers.
start_family() {
    : >said
    "$BATS_FILE_TMPDIR/family" >>said 3>&- &
    eventually has_lines 4
    mapfile -t STRAYS < <(sort -n said | cut -d' ' -f2)
}

is_attached() {
    grep -q 'memfd:tagprof-1' "/proc/$1/maps" && ! grep -q '^TracerPid:.[1-9]' "/proc/$1/status"
}

# steps_seen "MEMBER..." OPTION...: records while the family works once, and those members are attached to.
steps_seen() {
    local recorder member lines
    lines=$(wc -l <said)
    "$TAGPROF" record "${@:2}" 3>&- &
    recorder=$!
    for member in $1; do eventually is_attached "${STRAYS[member]}"; done
    kill -USR1 "${STRAYS[@]}"
    eventually has_lines $((lines + 4))
    kill -INT "$recorder"
    wait "$recorder"
    for member in "${STRAYS[@]}"; do
        ! grep -l 'memfd:tagprof-1' "/proc/$member/maps" || return
        find "/proc/$member/fd" -lname '*memfd*'
    done
    echo "$(calls_of step) $(report .counts)"
}

# bats test_tags=quick
@test "a process brings its descendants, whatever their user, and each -p counts" {
    start_family
    equals "$(steps_seen "0 1 2 3" -p "${STRAYS[0]}")" "11111 exact"
    equals "$(steps_seen "1 2 3" -p "${STRAYS[1]}" -p "${STRAYS[2]}")" "1110 exact"
    equals "$(steps_seen "0 1 2 3" -p "${STRAYS[3]},${STRAYS[0]},${STRAYS[3]}")" "11111 exact"
}

@test "--no-children leaves out the old children and the new" {
    start_family
    equals "$(steps_seen "0 2" -p "${STRAYS[0]},${STRAYS[2]}" --no-children)" "101 exact"
}

@test "a process that is missing from the list is named, and nothing is attached to" {
    start_family
    fails_with "there is no process 4194303" record -p "${STRAYS[0]},4194303"
    fails_with "not 'x'" record -p "${STRAYS[0]},x"
    fails_with "there is no control group none.slice" record --cgroup none.slice
}

# A folder of cgroup.procs files is all that the recorder sees of a group.
@test "--cgroup takes the groups within it, and processes that join it later" {
    start_family
    mkdir -p group/inner
    echo "${STRAYS[1]}" >group/cgroup.procs
    : >group/inner/cgroup.procs
    (eventually is_attached "${STRAYS[1]}" && echo "${STRAYS[3]}" >group/inner/cgroup.procs) 3>&- &
    equals "$(steps_seen "1 3" --cgroup group)" "1010 exact"
}

@test "libraries and tags that come while the recorder leaves are not missed" {
    cat >busy.c <<'END'
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <tagprof.h>
#include <unistd.h>
__attribute__((noipa)) void step(void) { __asm__(""); }
static tagprof_tag tags[2][1000];
static void change_tags(void)
{
    char name[20];
    for (int i = 0; i < 2000; i++)
        tags[i % 2][i / 2] = tagprof_intern(i % 2 ? "user" : "query", (sprintf(name, "%d", i), name));
    for (unsigned i = 0;; i++) {
        tagprof_enter(tags[0][i % 1000]), tagprof_enter(tags[1][i / 1000 % 1000]);
        step();
        tagprof_leave(tags[1][i / 1000 % 1000]), tagprof_leave(tags[0][i % 1000]);
        if (i % 50 == 0) usleep(1);
    }
}
int main(void)
{
    char path[40];
    for (int child = 0; child < 6; child++) {
        if (fork()) continue;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (child % 2) change_tags();
        for (int i = 0;; i++) dlclose(dlopen((sprintf(path, "./%d.so", i % 300), path), RTLD_NOW));
    }
    dprintf(1, "ready\n");
    pause();
}
END
    local number
    echo 'int twice(int n) { return 2 * n; }' >library.c
    build 0.so library.c -shared -fPIC
    for number in {1..299}; do cp 0.so "$number.so"; done
    build busy busy.c -O2
    ./busy >said 3>&- &
    STRAYS=($!)
    eventually has_lines 1
    for _ in 1 2 3; do
        record --no-samples -p "${STRAYS[0]}" --duration 0.05
        equals "$(report '[.counts, .notices[]] | join("; ")')" exact
    done
}

@test "a fast timer does not keep the recorder from leaving" {
    cat >ticking.c <<'END'
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
static void tick(int signal) {}
int main(void)
{
    signal(SIGALRM, tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, 0);
    for (dprintf(1, "ready\n");;) dlclose(dlopen("./library.so", RTLD_NOW));
}
END
    echo 'int twice(int n) { return 2 * n; }' >library.c
    build library.so library.c -shared -fPIC
    build ticking ticking.c -O2
    ./ticking >said 3>&- &
    STRAYS=($!)
    eventually has_lines 1
    for _ in 1 2 3; do
        record --no-samples -p "${STRAYS[0]}" --duration 0.01
        equals "$(grep -c 'memfd:tagprof-1' "/proc/${STRAYS[0]}/maps")" 0
    done
}

@test "a thread that stops on its way into a signal's handler outlives the recorder's leaving" {
    cat >ticking.c <<'END'
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
static void tick(int signal) {}
int main(void)
{
    signal(SIGALRM, tick);
    ualarm(20, 20);
    for (dprintf(1, "ready\n");;) pause();
}
END
    build ticking ticking.c -O2
    ./ticking >said 3>&- &
    STRAYS=($!)
    eventually has_lines 1
    for _ in {1..20}; do
        record --no-samples -p "${STRAYS[0]}" --duration 0.01
    done
    kill "${STRAYS[0]}"
    local status=0
    wait "${STRAYS[0]}" || status=$?
    equals "$(kill -l "$status")" TERM
}

@test "the tags of processes that have ended do not fill a level for a later recording" {
    cat >server.c <<'END'
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <tagprof.h>
#include <unistd.h>
__attribute__((noipa)) void step(void) { __asm__(""); }
static void query(tagprof_tag tag) { tagprof_enter(tag); step(); tagprof_leave(tag); }
int main(void)
{
    const tagprof_tag early = tagprof_intern("query", "early");
    tagprof_tag own = 0;
    sigset_t wanted;
    char text[40];
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    sigprocmask(SIG_BLOCK, &wanted, 0);
    for (int received, round = 0; dprintf(1, "ready\n") && !sigwait(&wanted, &received); round++) {
        own = own ? own : tagprof_intern("query", "own");
        if (!fork()) {
            for (int i = 0; i < (round ? 1 : 16000); i++)
                query(tagprof_intern("query", (sprintf(text, "%d.%d", round, i), text)));
            query(early), query(own), _exit(0);
        }
        wait(0);
    }
}
END
    build server server.c -O2
    ./server >said 3>&- &
    STRAYS=($!)
    eventually has_lines 1
    local round recorder
    for round in 2 3; do
        "$TAGPROF" record --no-samples -p "${STRAYS[0]}" 3>&- &
        recorder=$!
        eventually is_attached "${STRAYS[0]}"
        kill -USR1 "${STRAYS[0]}"
        eventually has_lines "$round"
        kill -TERM "$recorder"
        wait "$recorder"
    done
    equals "$(report '[.rows[] | select(.count > 0).key.query] + .notices | sort | join(" ")' --by query,symbol \
        --where symbol=step)" "1.0 early own"
}
