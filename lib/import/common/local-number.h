/* Numbers as people's locales write them.  Whether 1,234 is a thousand or about one is decided by
   the other numbers of its file, and never by a guess.  */
#ifndef TAGPROF_IMPORT_COMMON_LOCAL_NUMBER_H
#define TAGPROF_IMPORT_COMMON_LOCAL_NUMBER_H

#include "lib/import/common/import.h"

/* A zeroed one has seen nothing.  */
struct number_style {
    bool has_decimal_point;
    bool has_decimal_comma;
    bool doubts_point; /* Set where 1.234 could well be a thousand.  */
};

bool looks_like_number(const char *text);

/* Every number is shown to the first before any is read by the second.  IS_WHOLE says that TEXT
   can have no fraction.  */
void number_style_note(struct number_style *style, const char *text);
double local_number_in(struct import *import, const struct number_style *style, const char *text,
                       bool is_whole);

#endif
