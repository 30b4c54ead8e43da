/* There is no lock, which a fork could leave held.  At worst a stage runs with more threads.  */
#include "runtime/split/openblas.h"

#include <stdatomic.h>

enum {
    WITH_PTHREADS = 1 /* The build with OpenMP frees buffers when its number changes.  */
};

int openblas_get_parallel(void) __attribute__((weak));
int openblas_get_num_threads(void) __attribute__((weak));
void openblas_set_num_threads(int threads) __attribute__((weak));

static atomic_size_t holders;
static atomic_int own_threads; /* To go back to, or 0.  */

static bool calls(const struct split_site *site, const char *prefix)
{
    return strncmp(site->callee, prefix, strlen(prefix)) == 0;
}

static bool calls_cblas(const struct stage *stage)
{
    for (size_t i = 0; i < stage->call_count; i++)
        if (calls(stage->calls[i]->site, "cblas_"))
            return true;
    return false;
}

bool openblas_rounds_by_threads(const struct split_site *site)
{
    return openblas_get_num_threads && (openblas_get_num_threads() > 1 || own_threads) &&
           (calls(site, "cblas_caxpy") || calls(site, "cblas_zaxpy") || calls(site, "cblas_cger") ||
            calls(site, "cblas_zger"));
}

bool openblas_hold(const struct stage *stage)
{
    if (!openblas_get_parallel || !openblas_get_num_threads || !openblas_set_num_threads ||
        !calls_cblas(stage) || openblas_get_parallel() != WITH_PTHREADS)
        return false;
    holders++;

    const int threads = openblas_get_num_threads();
    if (threads > 1) {
        own_threads = threads;
        openblas_set_num_threads(1);
    }
    return true;
}

void openblas_release(void)
{
    const int threads = --holders == 0 ? atomic_exchange(&own_threads, 0) : 0;

    if (threads)
        openblas_set_num_threads(threads);
}
