/* Access patterns: their structure and their text.

   The files of libtagprof-model run inside other people's programs, so they do without lib/base,
   which ends the process when memory runs out.  */
#ifndef TAGPROF_FORMAT_PATTERN_H
#define TAGPROF_FORMAT_PATTERN_H

#include "include/tagprof-model.h"

/* A basic pattern, and the part of the whole's run in which it is active.  */
struct pattern_leaf {
    struct tagprof_basic basic; /* With its defaults filled in.  */
    bool is_parsed; /* Its region is numbered apart from those that the caller numbers.  */
    double start;
    double end;
};

/* Composition needs no tree: patterns that follow each other divide a run among them, in proportion
   to their steps, and those at the same time are stretched to the same run.  */
struct tagprof_pattern {
    double length;
    size_t count;
    struct pattern_leaf leaves[];
};

extern const char *const basic_names[TAGPROF_WORK + 1];

static inline bool basic_has_data(const struct tagprof_basic *basic)
{
    return basic->kind < TAGPROF_BRANCH;
}

static inline bool basic_is_in_order(const struct tagprof_basic *basic)
{
    return basic->kind == TAGPROF_S_TRAV || basic->kind == TAGPROF_RS_TRAV;
}

/* How many items it visits.  */
static inline double basic_steps(const struct tagprof_basic *basic)
{
    return basic->kind == TAGPROF_RR_ACC ? basic->r : basic->n * basic->r;
}

/* Fills in BASIC's defaults.  Returns null, or what is wrong, with the letter of the *CULPRIT.  */
const char *basic_complete(struct tagprof_basic *basic, char *culprit);

/* A name that a pattern's text may use as a number.  */
struct pattern_variable {
    const char *name;
    double value;
    bool overrides; /* It also replaces the value of each parameter of its name.  */
    bool is_used;
};

/* That of `#pragma tagprof pattern`: the rounds that its loop makes each time.  */
#define TRIPS_VARIABLE "trips"

/* VARIABLE may be null.  */
tagprof_pattern *pattern_parse(const char *text, struct pattern_variable *variable,
                               struct tagprof_model_error *error);

/* Reads a number such as 1e6 or 32K in any locale, and returns its end: TEXT if there is none.  */
const char *pattern_number(const char *text, double *number);

/* ERROR may be null.  Returns false.  */
bool model_fail(struct tagprof_model_error *error, size_t offset, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
