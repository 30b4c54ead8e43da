/* What the environment, the program and the machine say of how to run pipelines.  */
#ifndef TAGPROF_SPLIT_SETTINGS_H
#define TAGPROF_SPLIT_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>

enum {
    MOST_THREADS = 1024
};

struct settings {
    bool is_checking;
    bool aborts; /* When a check fails.  */
    bool is_tracing;
};

const struct settings *settings(void);
size_t settings_threads(void);
size_t settings_batch(void);      /* In elements, or 0 to fit the cache.  */
size_t settings_cache_size(void); /* Of one L2 cache.  */

/* Writes a line to standard error.  The library has no caller to return a message to.  */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
