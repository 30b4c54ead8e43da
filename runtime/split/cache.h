/* The size of the cache that batches are to fit.  */
#ifndef TAGPROF_SPLIT_CACHE_H
#define TAGPROF_SPLIT_CACHE_H

#include <stddef.h>

/* Of one L2 cache, in bytes.  SOURCE is set to where that came from.  It can take milliseconds.  */
size_t find_cache_size(const char **source);

#endif
