#!/usr/bin/env bats
# Tags in OpenMP's threads.
# shellcheck disable=SC2153 # The helpers set SOURCE and INPUTS.
# shellcheck disable=SC2016 # Quoted dollars are for a rule or another shell.

load support/helpers
load support/following

follows_teams() {
    local threads
    build_following teams.c -fopenmp "$@"
    for threads in 1 2 8; do
        export OMP_NUM_THREADS=$threads
        follows loops "-/-=32 -/whole=24 entered/whole=24 q/-=32 r/-=36 set/-=32"
        follows inside "q/-=22 q/a=48 q/b=5 r/-=7"
        follows tasks "-/-=7 -/a=63 q/-=20"
        follows leagues "q/-=40"
    done
}

# bats test_tags=quick
@test "loops, sections and tasks run under the tags of the code that started them" {
    follows_teams -O2
}

@test "the same without optimisation, with counters=source and at link time" {
    follows_teams -O0
    follows_teams -O2 "$IN_SOURCE"
    follows_teams -O3 -flto
}

@test "a region around a construct is entered once, and one inside it each time" {
    local flags options
    export OMP_NUM_THREADS=4
    for flags in -O0 -O2 "-O2 $IN_SOURCE"; do
        # shellcheck disable=SC2086 # Several flags.
        build_following teams.c -fopenmp $flags
        for options in "" "--latency op" "--latency query"; do
            # shellcheck disable=SC2086
            record --no-samples $options -- ./p inside
            equals "$(entries query) $(entries op)" "q=1 r=1 a=16 b=1"
            # shellcheck disable=SC2086
            record --no-samples $options -- ./p loops
            equals "$(entries op)" "whole=2"
        done
    done
}

@test "workers' samples have their team's tags, with those that enclose them" {
    cat >nest.c <<'END'
#include "faults.h"
__attribute__((noipa)) void kernel(int count) {
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < 4; i++)
        faults(count);
}
int main(void) {
#pragma tagprof tag(stage, "a")
    kernel(8);
#pragma tagprof tag(stage, "b")
    kernel(20);
}
END
    build nest nest.c -O2 -fopenmp -I"$INPUTS"
    record_faults -- ./nest
    equals "$(report '[.rows[] | "\(.key.stage)=\(.self.samples)"] | join(" ")' --by stage \
        --where function=touch_page)" "b=80 a=32"
}

@test "time at a barrier is called spinning, and has the tags of the thread that is waited for" {
    needs_perf
    (($(nproc) > 1)) || skip "needs two processors"
    cat >uneven.c <<'END'
#include <omp.h>
#include <time.h>
int main(void) {
#pragma tagprof begin(stage, "uneven")
#pragma omp parallel num_threads(2)
    for (struct timespec used = {0}; omp_get_thread_num() == 0 && used.tv_nsec < 400000000;)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
#pragma tagprof end(stage)
}
END
    build uneven uneven.c -O2 -fopenmp
    OMP_WAIT_POLICY=active record -- ./uneven
    equals "$(report '.rows[0] | "\(.key.stage) \(.self.samples > 20)"' --by stage \
        --where 'function=[OpenMP spinning]')" "uneven true"
}

@test "a program without tags counts as it does without OpenMP's help, and maps nothing" {
    echo '#include <stdlib.h>
int main(void) {
#pragma omp parallel num_threads(2)
#pragma omp single
    exit(!system("grep -q tagprof /proc/$PPID/maps"));
}' >bare.c
    build bare bare.c -O2 -fopenmp
    ./bare
}

@test "rules name Fortran's procedures, and their parallel loops keep the tags" {
    needs "${FC:-gfortran}"
    cat >grid.f90 <<'END'
module grid
contains
  subroutine Relax(n)
    !$omp parallel do
    do i = 1, n
      call step()
    end do
  end subroutine
end module
subroutine outer()
  call inner()
contains
  subroutine inner()
    call step()
    call step()
  end subroutine
end subroutine
program Heat
  use grid
  call Relax(12)
  call outer()
  call step()
end program
END
    echo 'void step_(void) {}' >step.c
    printf '%s\n' 'function grid::Relax op $function' 'function INNER op nested' \
        'function outer query outer' 'function heat query main' >rules
    build step.o step.c -O2 -c
    "${FC:-gfortran}" -O2 -fopenmp -fchecking -fplugin="$PLUGIN" -fplugin-arg-tagprof-tags=rules grid.f90 step.o -o heat
    OMP_NUM_THREADS=3 record --no-samples -- ./heat
    equals "$(report '[.rows[] | select(.count > 0) | "\(.key.query)/\(.key.op)=\(.count)"] + .notices | sort | join(" ")' \
        --by query,op,symbol --where symbol=step)" "main/null=1 main/relax=12 outer/nested=2"
}
