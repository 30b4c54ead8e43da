# The ranks of a parallel run.

load support/helpers

@test "mpirun records each rank, and reports merge them and show the imbalance" {
    needs mpicc.mpich mpirun.mpich
    cat >ranks.c <<'END'
/* Rank R calls step 1000 (R + 1) times.  */
#include <mpi.h>

static volatile long sum;

static __attribute__((noinline)) void step(void)
{
    sum++;
}

int main(int count, char **arguments)
{
    int rank;

    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 1000 * (rank + 1); i++)
        step();
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
END
    MPICH_CC=$CC mpicc.mpich -O1 -fplugin="$PLUGIN" ranks.c -o ranks
    mkdir run
    mpirun.mpich -launcher fork -n 3 "$TAGPROF" record -o run/rank.%r.data -- ./ranks
    equals "$(echo run/*)" "run/rank.0.data run/rank.1.data run/rank.2.data"
    equals "$(report '[.rows[] | "\(.key.rank)=\(.count)"] | sort | join(" ")' --by rank,symbol --where symbol=step run)" \
        "0=1000 1=2000 2=3000"
    equals "$(report .rows run)" "$(report .rows run/*)"

    # The ranks do 1, 2 and 3 parts, so the busiest is half as much again as the mean.
    equals "$(report '.rows[0].ranks.instructions | "\(.max / .min) \(.imbalance) \(.max_rank)"' --where symbol=step run)" "3 0.5 2"
    contains "$("$TAGPROF" report --where symbol=step run | grep 'instructions on each of 3')" "imbalance 50%"
    contains "$("$TAGPROF" report run)" "busiest rank"
}

@test "ranks run side by side, and runs one after the other" {
    local rank
    for rank in 0 1; do PMI_RANK=$rank record -o "%r.data" -- true; done
    local first second
    first=$(report .time.wall_ns 0.data)
    second=$(report .time.wall_ns 1.data)
    equals "$(report .time.wall_ns 0.data 1.data)" $((first > second ? first : second))
    equals "$(report .time.wall_ns 0.data 0.data)" $((2 * first))
    equals "$(report 'has("ranks")' 0.data 0.data)" false
}

@test "a rank that lacks a timer counts as having none of it" {
    printf '%s\n' name,rank,seconds a,0,1 a,1,1 a,2,4 b,0,3 >timers
    equals "$(report '.rows[] | .ranks.time | "\(.min) \(.mean) \(.max) \(.max_rank) \(.imbalance)"' timers)" $'1 2 4 2 1\n0 1 3 0 2'
    equals "$(report '"\(.rank_count) \(.ranks.time.mean)"' --where rank=0 --where rank=1 timers)" "2 2.5"
}

@test "ranks that would write one file are warned" {
    contains "$(PMI_RANK=0 PMI_SIZE=4 record -- true 2>&1)" "if all 4 ranks write tagprof.data, only one is kept"
    equals "$(PMI_RANK=0 PMI_SIZE=4 record -o %r.data -- true 2>&1 | grep -c ranks)" 0
}
