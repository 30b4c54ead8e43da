/* What the importers share.  An importer takes one file, whole and unpacked, and adds it to the
   profile.  The first failure is kept and ends the supply of lines and bytes, so importers check
   only where they must.  */
#ifndef TAGPROF_IMPORT_COMMON_IMPORT_H
#define TAGPROF_IMPORT_COMMON_IMPORT_H

#include "lib/base/units.h"
#include "lib/import/common/contents.h"
#include "lib/profile/names.h"
#include "lib/profile/statistics.h"

#include <stdio.h>

/* Of call paths and of XML.  Queries take time for each level of each path.  */
enum {
    DEEPEST_PATH = 8192
};

struct thread_remark {
    uint32_t thread;
    struct profile_metadata entry;
};

struct import {
    struct profile *profile;
    struct failure *failure;

    /* Of the file at hand.  */
    const char *path;
    uint32_t rank; /* For a file that does not say: its place in its folder.  */
    struct contents contents;
    char *rest;       /* The text after the last line that was taken.  */
    size_t line;      /* Where the importer is, for messages; or 0.  */
    size_t offset;    /* The same in a binary file.  */
    const char *item; /* What LINE counts in a file that a library has parsed; null for lines.  */
    bool has_failed;

    /* Of the whole input.  */
    index_array depths;       /* Of the profile's codes, as far as they were made here.  */
    struct table timer_names; /* TAU's, with what each stands for.  */
    struct table remarked;    /* Each thread and key of the remarks.  */
    ARRAY(struct thread_remark) remarks;
};

struct element;

/* A format.  It has one member of each of the two groups.  */
struct importer {
    const char *name;

    /* What tells its files by their HEAD, the first 64 KiB.  */
    const char *mark; /* What one of the lines starts with.  */
    const char *root; /* The name of the first XML element.  */
    bool (*recognises)(const struct contents *head);

    /* What reads one: as it is, once it is decoded, or once it is parsed.  */
    void (*read_bytes)(struct import *import);
    void (*read_text)(struct import *import);
    void (*read_xml)(struct import *import, struct element *root);
};

/* scan.c */

/* Notes the failure, with the file's name and the position, and returns false.  */
bool import_fail(struct import *import, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The next line without its trailing blanks, which may be changed; or null.  The second skips empty
   ones, and the third fails at the end of the file, saying that it lacks WHAT.  */
char *take_line(struct import *import);
char *take_filled_line(struct import *import);
char *require_line(struct import *import, const char *what);

/* These take a blank-delimited word from *TEXT.  The first ends it with a zero, and gives "" if
   there is none.  The others leave a word that is not a number, and the last two then fail.  */
char *take_word(char **text);
bool try_number(char **text, double *number);
double take_number(struct import *import, char **text);
uint64_t take_count(struct import *import, char **text);

/* For the whole of TEXT, but for blanks.  */
bool is_number(const char *text, double *number);
double number_in(struct import *import, const char *text);
uint64_t count_in(struct import *import, const char *text);
uint32_t index_in(struct import *import, const char *text);
uint64_t as_count(struct import *import, double number);

/* Without the blanks at both ends; those at the end are overwritten.  */
char *trimmed(char *text);

/* What follows PREFIX in TEXT, or null if it does not start so.  */
char *after(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

/* Cuts TEXT at the first SEPARATOR, and returns what followed it, trimmed; or null.  */
char *cut_at(char *text, const char *separator);

/* Where a line of TEXT starts with PREFIX, after any blanks; or null.  */
const char *find_line(const char *text, const char *prefix);

/* Whether the line that starts at LINE holds TEXT.  */
bool line_has(const char *line, const char *text);

/* For a look at text that is left as it is: the start of the line after LINE, or the text's end;
   and LINE alone without its trailing blanks, to be freed.  */
const char *next_line(const char *line);
char *copy_line(const char *line);

/* The number after the last dot of the file's name, as in timing.3 or timing.3.gz; or OTHERWISE. */
uint32_t number_in_name(const char *path, uint32_t otherwise);

/* build.c */

struct frame {
    const char *function;
    const char *module;
    const char *file;
    uint32_t line;
    uint32_t node; /* Its number in the file's call tree plus one, which reports show as a block. */
    const char *home; /* The file that defines the function, if that tells it from others.  */
};

/* The code of FRAME, as called from the code CALLER or from NO_INDEX.  */
uint32_t import_frame(struct import *import, uint32_t caller, struct frame frame);
uint32_t import_call(struct import *import, uint32_t caller, struct code code);
uint32_t import_function(struct import *import, uint32_t caller, const char *name);

/* Formats text that lasts as long as the profile.  The function frees TEXT.  */
#define IMPORT_TEXT(import, ...) import_keep((import), memory_format(__VA_ARGS__))
const char *import_keep(struct import *import, char *text);

/* The one thread of a file that has no more.  */
uint32_t import_only_thread(struct import *import);
void import_host(struct import *import, uint32_t thread, const char *host);

/* UNIT may be spelled in any usual way, or be null.  */
uint32_t import_metric(struct import *import, const char *name, const char *unit);

/* The unit that NAME ends with in brackets, as in "CPUTIME (usec)"; or null.  */
const char *unit_in_name(struct import *import, const char *name);

/* Null if TEXT is no usual spelling of a unit.  */
const char *usual_unit(const char *text);

/* The measurement there, with no tags and in no phase.  */
uint32_t import_place(struct import *import, uint32_t code, uint32_t thread, enum extent extent);
void import_exclusive(struct import *import, uint32_t measurement, uint32_t metric, double value);

/* These add to what is at PLACE.  */
void import_amount(struct import *import, struct place place, uint32_t metric,
                   struct amount amount);
void import_calls(struct import *import, struct place place, uint64_t calls);

/* The flat place that the path at PLACE is a part of.  */
struct place import_flat_place(struct import *import, struct place place);

/* For files that state inclusive amounts along paths, and have no flat ones: these add to the path
   at PLACE, and to its function's flat measurement.  */
void import_path_amount(struct import *import, struct place place, uint32_t metric,
                        struct amount amount);
void import_path_calls(struct import *import, struct place place, uint64_t calls);

/* Adds an inclusive VALUE to the stack at PLACE, by taking it from its caller's own.  */
void import_inclusive(struct import *import, struct place place, uint32_t metric, double value);

/* TAGS with a parameter of a timer.  */
uint32_t import_parameter(struct import *import, uint32_t tags, const char *key, const char *value);
void import_group(struct import *import, uint32_t code, const char *groups);

/* Metadata.  What the threads agree on becomes the profile's own, when the input is finished.  */
void import_metadata(struct import *import, const char *key, const char *value);
void import_thread_metadata(struct import *import, uint32_t thread, const char *key,
                            const char *value);
void import_date(struct import *import, double seconds_since_1970);
void import_local_date(struct import *import, const char *text, const char *strptime_format);
void import_finish(struct import *import);

#endif
