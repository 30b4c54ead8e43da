/* Reading the source files that dictionaries name.  */
#ifndef TAGPROF_FORMAT_SOURCE_H
#define TAGPROF_FORMAT_SOURCE_H

#include "lib/base/array.h"

#include <stdbool.h>
#include <sys/stat.h>

enum {
    LARGEST_SOURCE = 256 << 20
};

/* The path of the file NAME, as seen from DIRECTORY, to be freed.  It is normalised without asking
   the file system: it has no "." or empty parts, and ".." only at the start.  It is relative if
   both are; a null or empty DIRECTORY is ".".  A NAME that is no file's, such as "" or
   "<built-in>", stays as it is.  */
char *source_path(const char *directory, const char *name);

/* MAPS are "OLD=NEW".  The first whose OLD is PATH or one of its folders replaces that; an empty
   OLD takes any relative path.  Returns the result, to be freed, or null if none fits.  */
char *source_mapped(const char *path, const string_array *maps);

/* Where to look for the file NAME, to be freed: where MAPS put NAME, or else its source_path; or
   failing that, at that path.  */
char *source_locate(const char *name, const string_array *maps, const char *directory);

/* How many parts, such as "net" and "util.c", two paths have in common at their ends.  */
unsigned source_shared_parts(const char *left, const char *right);

/* Replaces TEXT, and fills STATUS.  False unless PLACE is a regular file within the limit.  */
bool source_read(const char *place, byte_array *text, struct stat *status);

#endif
