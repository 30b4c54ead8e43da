#include "lib/format/names.h"

#include "lib/base/memory.h"

#include <fnmatch.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

char *readable_name(const char *symbol)
{
    char *plain = cplus_demangle_v3(symbol, DMGL_PARAMS | DMGL_ANSI);

    return plain ? plain : memory_format("%s", symbol);
}

bool name_matches(const char *pattern, const char *symbol)
{
    char *full = readable_name(symbol);
    char *bare = cplus_demangle_v3(symbol, 0);
    /* A full name may have brackets and stars of its own.  */
    bool matches = fnmatch(pattern, symbol, 0) == 0 || strcmp(pattern, full) == 0 ||
                   (bare && fnmatch(pattern, bare, 0) == 0);

    free(full);
    free(bare);
    return matches;
}
