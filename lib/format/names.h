/* Between the names that linkers use and those that people do.  */
#ifndef TAGPROF_FORMAT_NAMES_H
#define TAGPROF_FORMAT_NAMES_H

#include <stdbool.h>

/* SYMBOL, demangled if it is a C++ name.  To be freed.  */
char *readable_name(const char *symbol);

/* Whether a shell PATTERN matches SYMBOL, mangled or not, with or without its parameters.  */
bool name_matches(const char *pattern, const char *symbol);

/* Whether it matches the whole PATH, or its end from any folder on.  */
bool file_matches(const char *pattern, const char *path);

#endif
