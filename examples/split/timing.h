/* What the examples share: their size argument, memory, and a clock.  */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static inline int size_argument(int argc, char **argv, int usual)
{
    const int size = argc > 1 ? atoi(argv[1]) : usual;

    if (size <= 0) {
        fprintf(stderr, "usage: %s [SIZE]\n", argv[0]);
        exit(2);
    }
    return size;
}

/* Aligned for VOLK, and touched, so that page faults are not timed.  */
static inline void *allocate(size_t count, size_t size)
{
    const size_t bytes = (count * size + 63) / 64 * 64;
    void *memory = aligned_alloc(64, bytes);

    if (!memory) {
        perror("aligned_alloc");
        exit(1);
    }
    return memset(memory, 0, bytes);
}

/* The same in every run.  */
static inline float *random_floats(size_t count, float least, float most)
{
    float *values = allocate(count, sizeof *values);

    for (size_t i = 0; i < count; i++)
        values[i] = least + (most - least) * (float)drand48();
    return values;
}

static inline double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* On standard error, so that the output of two builds can be compared.  */
static inline void print_time(double start)
{
    fprintf(stderr, "%.3f s\n", now() - start);
}
