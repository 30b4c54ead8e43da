/* Which functions to count: `record --only` and `--except`.  */
#ifndef TAGPROF_RECORDER_COUNT_SELECTION_H
#define TAGPROF_RECORDER_COUNT_SELECTION_H

#include "lib/base/table.h"
#include "lib/format/dictionary.h"

struct selection {
    const string_array *only;
    const string_array *except;
    struct table matched; /* The patterns that have matched something.  */
};

/* A pattern matches a function by its name, by its file, or by a tag in its code, as NAME or
   LEVEL=NAME.  For --only, a function that it has inlined will do too.  */
bool selection_includes(struct selection *selection, const struct dictionary *dictionary,
                        const struct dictionary_function *function);

/* The first pattern that has matched nothing, or null.  */
const char *selection_unmatched(const struct selection *selection);

#endif
