/* An MPI program whose rank R calls step 1000 (R + 1) times.  */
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
