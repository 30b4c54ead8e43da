#ifndef TAGPROF_SPLIT_CLOCK_H
#define TAGPROF_SPLIT_CLOCK_H

#include <stdint.h>
#include <time.h>

/* In nanoseconds.  */
static inline int64_t now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

#endif
