/* Showing a dictionary: `tagprof inspect`.  */
#ifndef TAGPROF_REPORT_TEXT_DICTIONARY_H
#define TAGPROF_REPORT_TEXT_DICTIONARY_H

#include "lib/format/dictionary.h"

#include <stdio.h>

enum inspection_view {
    VIEW_SUMMARY, /* Sizes, units and tags.  */
    VIEW_GRAPHS,  /* Those, and each function's tree, counters and frequency expressions.  */
    VIEW_RANGES,  /* Each range of addresses, as tab-separated fields.  */
};

struct inspection {
    const char *path;
    const struct dictionary *dictionary;
    size_t size;
    /* For each function, a reading of the full size.  Null where nothing was counted.  */
    uint64_t *const *counters;
    enum inspection_view view;
    const string_array *patterns; /* The functions to show; empty for all.  */
};

/* Returns how many functions match.  */
size_t show_dictionary(const struct inspection *inspection, FILE *out);

#endif
