/* Writing lcov's tracefile, so that every release of genhtml accepts it.  */
#ifndef TAGPROF_REPORT_EXPORT_TRACEFILE_H
#define TAGPROF_REPORT_EXPORT_TRACEFILE_H

#include "lib/report/source.h"

#include <stdio.h>

enum entry_kind {
    ENTRY_FUNCTION,
    ENTRY_BRANCH,
    ENTRY_LINE
};

/* How often a function was called, a branch taken or a line run.  */
struct entry {
    uint32_t line;
    enum entry_kind kind;
    uint64_t count;
    const char *function;
    uint32_t choice; /* Of a branch: the number of its condition among those of the line.  */
    uint32_t way;
    bool is_reached; /* Some way of that choice was taken.  */
};

typedef ARRAY(struct entry) entry_array;

/* Writes the record of the file at PLACE, which SHELF knows by NAME, and frees ENTRIES.  What the
   file's LCOV_EXCL markers exclude is left out.  */
void tracefile_write(FILE *out, const char *place, entry_array *entries, struct source_shelf *shelf,
                     const char *name);

#endif
