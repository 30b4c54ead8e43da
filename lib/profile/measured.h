/* What other profilers measure, and a recording's facts cannot hold: named metrics with fractions
   and signs, stated inclusive values, calls along paths, and counters.

   A measurement is a place with its calls.  Each metric is a column, with an amount for each
   measurement.  Samples that are plain whole numbers (perf, gperftools, folded stacks) are facts
   instead, as a recording's are.  A snapshot is a phase, and has what was added since the last.  */
#ifndef TAGPROF_PROFILE_MEASURED_H
#define TAGPROF_PROFILE_MEASURED_H

#include "lib/base/table.h"
#include "lib/base/units.h"

#include <math.h>

struct profile;

/* Many formats give the same time twice, by function and by path.  The whole run is the sum of
   the exclusive amounts of the stacks and the flat measurements.  */
enum extent {
    EXTENT_STACK,   /* The code has all its callers.  Inclusive amounts are found by summing.  */
    EXTENT_FLAT,    /* The code has no caller, and stands for all its calls.  */
    EXTENT_PATH,    /* A part of a flat one, told apart by its nearest callers.  */
    EXTENT_OVERLAP, /* Like a flat one, but of time that others have too.  */
};

#define UNKNOWN_CALLS UINT64_MAX

struct measured_place {
    uint32_t code; /* NO_INDEX for what lies outside all timers.  */
    uint32_t thread;
    uint32_t tags; /* With the timer's parameters.  */
    uint32_t phase;
    uint32_t extent;
};

struct measurement {
    struct measured_place place;
    uint64_t calls;       /* Or UNKNOWN_CALLS.  */
    uint64_t subroutines; /* The calls that it made, or UNKNOWN_CALLS.  */
};

/* NAN is unknown.  If both are, the metric was not measured there.  */
struct amount {
    double exclusive;
    double inclusive;
};

#define NO_AMOUNT ((struct amount){NAN, NAN})

/* How the amounts of several places make one.  */
enum combination {
    COMBINE_SUM,
    COMBINE_MINIMUM,
    COMBINE_MAXIMUM,
    COMBINE_NEVER, /* A ratio.  */
};

struct profile_metric {
    const char *name;
    const char *unit; /* "s", "ms", "us", "ns", "bytes", "count" or the file's own word.  */
    enum combination combination;
    bool is_derived;
    const char *formula;          /* If there is one, queries work it out for each row.  */
    ARRAY(struct amount) amounts; /* By measurement; it may stop short.  */
};

/* What is known of a function beyond its name.  Strings are NO_INDEX and numbers 0 if unknown.  */
struct timer {
    uint32_t short_name; /* Without its position and parameters.  */
    uint32_t groups;     /* Joined by '|'.  */
    uint32_t file;
    uint32_t line;
    uint32_t last_line;
    uint32_t column;
    uint32_t last_column;
};

/* The statistics of values that a program reported, such as the sizes of its messages.  */
struct counter {
    uint32_t name;
    uint32_t code; /* Where they were reported, or NO_INDEX.  */
    uint32_t thread;
    uint32_t phase;
    uint64_t count;
    double minimum;
    double maximum;
    double mean;
    double sum_of_squares; /* Or NAN.  */
};

typedef ARRAY(struct counter) counter_array;

enum {
    MOST_METRICS = 1024
};

struct measured {
    ARRAY(struct profile_metric) metrics;
    uint32_t main_metric; /* The one that rows are ranked by, or NO_INDEX.  */
    ARRAY(struct measurement) measurements;
    counter_array counters;
    struct table timers; /* Of struct timer, by the function's name as a string's number.  */
    /* The measurements' numbers, in a table for no thread and then one for each.  Files come thread
       by thread, so that the table in use stays cached however many there are.  */
    ARRAY(struct table) places;
    struct table counter_places; /* Numbered as the counters are.  */
    bool is_partial;             /* An input was damaged or missing.  */
    bool is_projected; /* The profile's events and facts are these metrics again; see project.h.  */
};

static inline bool amount_is_absent(struct amount amount)
{
    return isnan(amount.exclusive) && isnan(amount.inclusive);
}

static inline struct amount metric_amount(const struct profile_metric *metric, size_t measurement)
{
    return measurement < metric->amounts.count ? metric->amounts.items[measurement] : NO_AMOUNT;
}

/* What is absent counts for nothing; what is unknown makes the result so.  */
struct amount amount_combine(enum combination combination, struct amount left, struct amount right);

/* The number of the metric, which is added if it is new.  One whose NAME is taken with another
   unit gets its unit in its name.  Beyond MOST_METRICS it is NO_INDEX, with a notice.  */
uint32_t profile_metric(struct profile *profile, const char *name, const char *unit);
uint32_t profile_find_metric(const struct profile *profile, const char *name);

/* Null if there is none.  */
const struct profile_metric *profile_main_metric(const struct profile *profile);

/* The flat measurements that a path is part of, whatever their lines.  */
struct flat_place {
    uint32_t function;
    uint32_t thread;
    uint32_t phase;
};

struct flat_place flat_place_of(const struct profile *profile, struct measured_place place);

/* The number of the measurement at PLACE, which is added if it is new.  */
uint32_t profile_measurement(struct profile *profile, struct measured_place place);

/* These add to what is there.  A METRIC of NO_INDEX and an UNKNOWN_CALLS are ignored.  */
void profile_add_amount(struct profile *profile, uint32_t measurement, uint32_t metric,
                        struct amount amount);
void profile_add_calls(struct profile *profile, uint32_t measurement, uint64_t calls,
                       uint64_t subroutines);
void profile_add_counter(struct profile *profile, struct counter counter);

void counter_merge(struct counter *sum, const struct counter *other);
double counter_deviation(const struct counter *counter);

/* The first adds a timer that is new; the second gives null for it.  */
struct timer *profile_timer(struct profile *profile, uint32_t function);
const struct timer *profile_find_timer(const struct profile *profile, uint32_t function);

void measured_free(struct measured *measured);

#endif
