#include "runtime/split/settings.h"

#include "runtime/split/cache.h"

#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

static struct settings from_environment;
static size_t default_threads;
static size_t default_batch;
static size_t cache_size;
static atomic_size_t chosen_threads;
static atomic_size_t chosen_batch;

void say(const char *format, ...)
{
    char text[2048];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "tagprof-split: %s\n", text);
}

/* 0 if it is not set.  */
static size_t number_in(const char *variable, size_t most)
{
    const char *text = getenv(variable);
    char *end;

    if (!text || !*text)
        return 0;

    const long long number = strtoll(text, &end, 10);
    if (!*end && number >= 0 && (size_t)number <= most)
        return number;
    say("%s=%s is ignored; it takes a whole number up to %zu", variable, text, most);
    return 0;
}

static size_t usable_processors(void)
{
    cpu_set_t allowed;
    const long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                           ? CPU_COUNT(&allowed)
                           : sysconf(_SC_NPROCESSORS_ONLN);

    return MAX(count, 1);
}

static void read_environment(void)
{
    const size_t largest_batch = 1ULL << 40;
    const char *check = getenv("TAGPROF_SPLIT_CHECK");

    from_environment.aborts = check && strcmp(check, "abort") == 0;
    from_environment.is_checking = from_environment.aborts || number_in("TAGPROF_SPLIT_CHECK", 1);
    from_environment.is_tracing = number_in("TAGPROF_SPLIT_TRACE", 1);
    default_batch = number_in("TAGPROF_SPLIT_BATCH", largest_batch);
    default_threads = number_in("TAGPROF_SPLIT_THREADS", MOST_THREADS);
    if (!default_threads)
        default_threads = usable_processors();
}

const struct settings *settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, read_environment);
    return &from_environment;
}

size_t settings_threads(void)
{
    const size_t chosen = chosen_threads;

    settings();
    return MIN(chosen ? chosen : default_threads, MOST_THREADS);
}

size_t settings_batch(void)
{
    const size_t chosen = chosen_batch;

    settings();
    return chosen ? chosen : default_batch;
}

static void keep_cache_size(void)
{
    const char *source;

    cache_size = find_cache_size(&source);
    if (settings()->is_tracing)
        say("the L2 cache has %zu bytes, by %s", cache_size, source);
}

size_t settings_cache_size(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, keep_cache_size);
    return cache_size;
}

__attribute__((visibility("default"))) void tagprof_split_set_threads(size_t threads)
{
    chosen_threads = threads;
}

__attribute__((visibility("default"))) void tagprof_split_set_batch(size_t elements)
{
    chosen_batch = elements;
}
