/* The ways of showing a profile.  */
#ifndef TAGPROF_REPORT_REPORT_H
#define TAGPROF_REPORT_REPORT_H

#include "lib/report/source.h"

#include <stdio.h>

struct report {
    struct profile *profile;
    key_array keys; /* Empty for the format's own choice.  */
    condition_array conditions;
    struct source_shelf *sources; /* Null if their text is not wanted.  */
    FILE *out;
    size_t limit; /* Rows in a table for people; 0 for the usual number.  */
    enum order order;
    bool with_full_names;
    bool with_colour;
};

static inline size_t report_limit(const struct report *report, size_t usual)
{
    return report->limit ? report->limit : usual;
}

struct report_format {
    const char *name;
    void (*write)(const struct report *report);
    enum format_traits {
        FORMAT_NEEDS_MOMENTS = 1,
        FORMAT_NEEDS_CODE = 2,
        FORMAT_IS_BINARY = 4,
        FORMAT_TAKES_KEYS = 8,
        FORMAT_NEEDS_LINES = 16, /* The counts of lines, and of threads, whatever the keys.  */
        FORMAT_NEEDS_THREADS = 32,
        FORMAT_IS_FOLDER = 64,      /* And has a function of its own to write it.  */
        FORMAT_TAGS_ITS_CODE = 128, /* It gives the code under each tag, whatever the keys.  */
    } traits;
    /* For a format that has no room to say so itself: what PROFILE lacks for it, or null.  */
    const char *(*find_lack)(const struct profile *profile);
};

/* Null if there is none of that NAME.  */
const struct report_format *report_format_named(const char *name, struct failure *failure);

/* Formats a text that lasts as long as PROFILE.  */
const char *phrase(struct profile *profile, const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));

/* The rows by KEYS, or by the report's own, or failing those by symbol; in its order, and with
   their spreads.  */
void report_query(const struct report *report, const key_array *keys, struct answer *answer);

/* ROW's samples of the first event.  A run that was timed and not sampled is known to have none. */
struct amount report_samples(const struct answer *answer, const struct row *row);

/* For the formats that weigh stacks with whole numbers: the costs that can be summed, the main one
   first, to be freed; and an AMOUNT of one of them as such a number, with time in nanoseconds.  */
index_array report_weights(const struct profile *profile);
uint64_t report_weigh(const struct profile *profile, uint32_t metric, quantity amount);

/* Appends the names of PLACE's frames, outermost first: LEVEL=NAME for its tags at LEVELS, and then
   its functions.  They last as long as the profile.  */
void report_frames(struct profile *profile, const index_array *levels, const struct place *place,
                   string_array *frames);

/* The part of the run that was loaded, in nanoseconds.  */
struct time_span {
    uint64_t start;
    double length;
};

struct time_span time_span_of(const struct profile *profile);
/* Which of so many equal PARTS of SPAN has TIME; or PARTS if none has.  */
size_t time_span_part(struct time_span span, uint64_t time, size_t parts);

/* What SPAN has in the Nth of those parts of RUN.  */
double span_amount_in_part(const struct span *span, struct time_span run, size_t n, size_t parts);

/* Sentences on the time that samples do not show.  Free only the array.  */
string_array report_advice(struct profile *profile);

void report_as_text(const struct report *report);
void report_as_tree(const struct report *report, bool is_inverted);
void report_as_json(const struct report *report);
void report_as_csv(const struct report *report);
void report_as_html(const struct report *report);
void report_as_timeline(const struct report *report);
void report_as_folded(const struct report *report);
void report_as_pprof(const struct report *report);
void report_as_callgrind(const struct report *report);
void report_as_lcov(const struct report *report);
void report_as_feedback(const struct report *report);
const char *feedback_lack(const struct profile *profile);
void report_as_trace(const struct report *report);
bool report_as_tau(const struct report *report, const char *folder, struct failure *failure);

/* A screen of `tagprof top`, with about as many LINES if that is not 0.  */
void report_rates(const struct report *report, size_t lines);

#endif
