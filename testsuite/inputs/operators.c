/* A third of the rows pass the filter, and a fifth of those the join.  Each thread does the same.
 */
#include <pthread.h>
#include <stdlib.h>
#include <tagprof.h>

#pragma tagprof levels(query, operator)

static __thread volatile long sink;

static inline long hash(long key)
{
    return key * 31 % 1009;
}

#pragma tagprof tag(operator, "Sort")
static void sort(long key)
{
    sink += key;
}

static void *run(void *rows)
{
#pragma tagprof begin(query, "Q1")
#pragma tagprof begin(operator, "Scan")
    for (long row = 0; row < (long)rows; row++) {
#pragma tagprof begin(operator, "Filter")
        if (row % 3 == 0) {
#pragma tagprof begin(operator, "Join")
            sink += hash(row);
            if (row % 5 == 0)
                sort(row);
#pragma tagprof end(operator)
        }
#pragma tagprof end(operator)
    }
#pragma tagprof end(operator)
#pragma tagprof end(query)
    return NULL;
}

int main(int count, char **arguments)
{
    void *rows = (void *)strtol(arguments[count - 1], NULL, 10);
    pthread_t other;

    pthread_create(&other, NULL, run, rows);
    pthread_join(other, NULL);
    tagprof_snapshot("first");
    run(rows);
}
