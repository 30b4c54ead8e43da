/* A server whose requests compute, read a file, or wait for a lock.  Samples all but miss the
   last kind, which takes the longest.  It prints where the time really went, by its own clock.  */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <tagprof.h>
#include <time.h>
#include <unistd.h>

enum {
    WORKERS = 4,
    REQUESTS = 1200,
    FILE_SIZE = 1 << 20,
};

static pthread_mutex_t account = PTHREAD_MUTEX_INITIALIZER;
static atomic_int next_request;
static FILE *document;
static long locking; /* These two are the nanoseconds of a transfer's parts.  */
static long sleeping;

static void compute(void)
{
    static _Thread_local volatile unsigned state = 1;

    for (int i = 0; i < 200000; i++)
        state = state * 1664525 + 1013904223;
}

static void read_file(void)
{
    char piece[1024];

    for (off_t at = 0; pread(fileno(document), piece, sizeof piece, at) > 0; at += sizeof piece)
        continue;
}

static long now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* It holds the lock while it waits for something else, as one might for a database.  */
static void transfer(void)
{
    const long start = now();

    pthread_mutex_lock(&account);
    const long locked = now();
    usleep(1000);
    locking += locked - start;
    sleeping += now() - locked;
    pthread_mutex_unlock(&account);
}

static struct kind {
    const char *name;
    void (*serve)(void);
    tagprof_tag tag;
    atomic_long nanoseconds;
} kinds[] = {{.name = "compute", .serve = compute},
             {.name = "read", .serve = read_file},
             {.name = "transfer", .serve = transfer}};

enum {
    KINDS = sizeof kinds / sizeof *kinds
};

/* A framework would call these two around each request.  */
static long before_request(const struct kind *kind)
{
    tagprof_set(kind->tag);
    return now();
}

static void after_request(struct kind *kind, long start)
{
    kind->nanoseconds += now() - start;
    tagprof_set(0);
}

static void *work(void *unused)
{
    tagprof_thread_metadata("role", "worker");
    for (int request; (request = next_request++) < REQUESTS;) {
        struct kind *kind = &kinds[request % KINDS];
        const long start = before_request(kind);
        kind->serve();
        after_request(kind, start);
    }
    return unused;
}

int main(void)
{
    pthread_t workers[WORKERS];
    long total = 0;

    document = tmpfile();
    if (!document || ftruncate(fileno(document), FILE_SIZE) != 0) {
        perror("server: cannot make a temporary file");
        return EXIT_FAILURE;
    }
    for (int i = 0; i < KINDS; i++)
        kinds[i].tag = tagprof_intern("request", kinds[i].name);
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, work, NULL);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);

    for (int i = 0; i < KINDS; i++)
        total += kinds[i].nanoseconds;
    for (int i = 0; i < KINDS; i++)
        printf("%-8s %5.1f%%\n", kinds[i].name,
               100.0 * (double)kinds[i].nanoseconds / (double)total);
    printf("  lock   %5.1f%%\n  sleep  %5.1f%%\n", 100.0 * (double)locking / (double)total,
           100.0 * (double)sleeping / (double)total);
    return EXIT_SUCCESS;
}
