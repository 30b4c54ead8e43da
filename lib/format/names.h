/* Between the names that linkers use and those that people do.  */
#ifndef TAGPROF_FORMAT_NAMES_H
#define TAGPROF_FORMAT_NAMES_H

#include <stdbool.h>

/* SYMBOL, demangled if it is a C++ name.  To be freed.  */
char *readable_name(const char *symbol);

/* The SYMBOL of the function that GCC made this one of, as a clone or a piece.  To be freed.  */
char *source_symbol(const char *symbol);

/* A READABLE name for a narrow column, to be freed: "int ns::List<int>::find<long>(long) const"
   gives "ns::List<…>::find<…>".  A clone keeps its note, and a name that is not C++ is kept.  */
char *short_name(const char *readable);

/* The qualified name of the function SYMBOL and no more, to be freed: "ns::List::find".  */
char *qualified_name(const char *symbol);

/* How closely a user's spelling names a function.  The examples are for
   ns::List<int>::insert(int).  Spaces make no difference but to FIT_EXACT.  */
enum name_fit {
    FIT_NONE,
    FIT_LOOSE, /* Outer scopes are left out: List::insert, insert(int).  Or as Fortran has it.  */
    FIT_QUALIFIED, /* ns::List::insert, ns::List<int>::insert, or its short_name.  */
    FIT_EXACT,     /* Its mangled or readable name.  */
};

/* For reports, which take the functions that fit best: so "free" means Pool::free only if there
   is no plain free.  SYMBOL is mangled or readable.  A clone is FIT_QUALIFIED by the names of its
   function.  If SPELLING IS_PATTERN, it may also be a shell pattern.  */
enum name_fit name_fit(const char *spelling, const char *symbol, bool is_pattern);

/* For choices that are made one function at a time: whether the shell PATTERN is
   at least FIT_QUALIFIED.  */
bool name_matches(const char *pattern, const char *symbol);

/* Whether a shell PATTERN matches the whole PATH, or its end from any folder on.  */
bool file_matches(const char *pattern, const char *path);

#endif
