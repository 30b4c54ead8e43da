/* Usage: crowd THREADS TAGS.  Each thread calls leaf() under each tag, once more under the odd
 * ones.  */
#include "shared.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <tagprof.h>

static tagprof_tag *tags;
static long tag_count;
static pthread_barrier_t finished;

static void *visit_all(void *unused)
{
    for (long i = 0; i < tag_count; i++) {
        tagprof_enter(tags[i]);
        work(1 + (int)(i % 2));
        tagprof_leave(tags[i]);
    }
    pthread_barrier_wait(&finished);
    return unused;
}

int main(int count, char **arguments)
{
    const unsigned thread_count = count > 2 ? (unsigned)strtoul(arguments[1], NULL, 10) : 1;
    pthread_t threads[thread_count];
    char name[32];

    tag_count = count > 2 ? strtol(arguments[2], NULL, 10) : 1;
    tags = calloc((size_t)tag_count, sizeof *tags);
    for (long i = 0; i < tag_count; i++) {
        snprintf(name, sizeof name, "%ld", i);
        tags[i] = tagprof_intern("query", name);
    }
    pthread_barrier_init(&finished, NULL, thread_count);
    for (unsigned i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, visit_all, NULL);
    for (unsigned i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
