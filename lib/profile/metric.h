/* What a profile measures.  Metrics are data: a view asks for those in some role, or shows all that
   are costs, so a new cost needs no code in any view.  */
#ifndef TAGPROF_PROFILE_METRIC_H
#define TAGPROF_PROFILE_METRIC_H

#include "lib/base/array.h"

#include <math.h>
#include <stdbool.h>

/* It holds fractions, and also every 64-bit count exactly.  It is aligned as arenas align.  */
typedef long double quantity __attribute__((aligned(8)));

/* A quantity without and with callees.  NAN is unknown; if both are, it was not measured.  */
struct amount {
    quantity self;
    quantity total;
};

#define NO_AMOUNT ((struct amount){NAN, NAN})

static inline bool amount_is_absent(struct amount amount)
{
    return isnan(amount.self) && isnan(amount.total);
}

/* The self amount, or the total where a file gives only that.  */
static inline quantity amount_own(struct amount amount)
{
    return isnan(amount.self) ? amount.total : amount.self;
}

/* How the amounts of several places make one.  */
enum combination {
    COMBINE_SUM,
    COMBINE_MINIMUM,
    COMBINE_MAXIMUM,
    COMBINE_NEVER, /* A ratio.  */
};

/* What is absent counts for nothing; what is unknown makes the result so.  */
struct amount amount_combine(enum combination combination, struct amount left, struct amount right);

enum quality {
    QUALITY_UNKNOWN,
    QUALITY_EXACT,
    QUALITY_ESTIMATED,
};

/* "none", "exact" or "approximate", as reports and the database say of counts.  */
extern const char *const count_verdicts[QUALITY_ESTIMATED + 1];

/* How queries treat a metric.  There may be many metrics in each of the first two roles, and one in
   each of the others.  Only those in the first have fractions or signs.  */
enum role {
    /* Costs.  Each row has an amount of each.  */
    ROLE_MEASURE,      /* Anything with a unit.  */
    ROLE_SAMPLES,      /* Of one event.  */
    ROLE_INSTRUCTIONS, /* Counted, so they know neither their callers nor their CPU.  */
    ROLE_WALL,         /* These two are the times of entries to tags; see EXTENT_TIMED.  */
    ROLE_CPU,
    /* Counts.  A row's keys decide which of them is its count; see counts.c.  */
    ROLE_CALLS, /* As a file states them, with the calls that those made.  */
    ROLE_SUBROUTINES,
    ROLE_SYMBOL_CALLS, /* These two stand at a function's entry.  */
    ROLE_FUNCTION_CALLS,
    /* The code is a callee's entry, and its caller is where the call was made.  The second has no
       amounts: it marks an edge of source functions that has calls which the first does not see. */
    ROLE_EDGE_CALLS,
    ROLE_INLINED_CALLS,
    ROLE_EXECUTIONS, /* Of the code's block.  */
    /* With counters=source, executions and function calls are those of the source: their code has
       no symbol and no block.  The executions of the machine code are then these.  */
    ROLE_COMPILED_EXECUTIONS,
    ROLE_BRANCHES, /* The code's block tells the choice, and its frame the way that was taken.  */
    /* Into the tag at the level that the code's function names.  Its line is 1 if the place has the
       tags of its callers too.  */
    ROLE_ENTRIES,
    ROLE_UNCOUNTED, /* It has no amounts: it marks tags that had work counted without them.  */
    ROLE_TIMED_ENTRIES,
    ROLE_COUNT
};

/* The measures that `record --waits` and `--heap` take beside the samples.  They are known by their
   names, and are the main metric only if a profile has no other.  */
enum resource {
    RESOURCE_NONE,
    RESOURCE_RUNNING, /* These three add up to the threads' lives.  */
    RESOURCE_RUNNABLE,
    RESOURCE_BLOCKED,
    RESOURCE_ALLOCATIONS,
    RESOURCE_ALLOCATED,
    RESOURCE_PEAK,
    RESOURCE_LEAKED,
    RESOURCE_COUNT
};

/* What was sampled.  */
struct sampled_event {
    const char *name;
    const char *unit;
    uint64_t period; /* The units that a sample stands for; their mean, if that varied.  */
    bool with_kernel;
    uint64_t unattributed; /* The samples whose tags could not be found.  */
};

struct metric {
    const char *name;
    const char *unit; /* "s", "ms", "us", "ns", "bytes", "count" or the file's own word.  */
    enum role role;
    enum combination combination;
    bool is_derived;
    enum resource resource; /* For a measure.  */
    bool is_estimated;
    bool has_sampled_paths;     /* It is exact for tags, and estimated for code and threads.  */
    const char *formula;        /* If there is one, queries work it out for each row.  */
    struct sampled_event event; /* For ROLE_SAMPLES, whose name is "event:" and the event's.  */
    uint64_t samples;           /* How many there are of it.  */
    double paced_units; /* So many units of its event are known to have taken PACED_TIME.  */
    double paced_time;
    bool is_scaled;   /* Some had another period.  */
    double remainder; /* Of scaling those to its own.  */
    /* If an event's period varied, the measure that sums its periods, and the other way round;
       otherwise NO_INDEX.  */
    uint32_t twin;
};

/* The functions at the unknown ends of ROLE_EDGE_CALLS.  */
#define POINTER_CALLEE "[pointer]"
#define OTHER_CALLER "[pointer or outside]"

/* The copy number of a callee without counters that cannot call the program back, such as memcpy.
 */
enum {
    LEAF_COPY = 1
};

#define EVENT_PREFIX "event:"

enum {
    MOST_METRICS = 1024
};

static inline bool metric_is_cost(const struct metric *metric)
{
    return metric->role <= ROLE_CPU;
}

static inline bool metric_is_of_waits(const struct metric *metric)
{
    return metric->resource >= RESOURCE_RUNNING && metric->resource <= RESOURCE_BLOCKED;
}

static inline bool metric_is_sampled(const struct metric *metric)
{
    return metric->role == ROLE_SAMPLES || metric->twin != NO_INDEX;
}

struct profile;

/* The functions below give metrics by their numbers, and NO_INDEX for none.  */

/* The measure NAME, which is added if it is new.  If NAME is taken with another unit, it gets its
   UNIT in its name.  Beyond MOST_METRICS there is none, but a notice.  */
uint32_t profile_measure(struct profile *profile, const char *name, const char *unit);
uint32_t profile_find_measure(const struct profile *profile, const char *name);

/* The same two for a RESOURCE.  */
uint32_t profile_need_resource(struct profile *profile, enum resource resource);
uint32_t profile_resource(const struct profile *profile, enum resource resource);

/* The samples of EVENT, which are added if they are new.  They keep the first period given.  */
uint32_t profile_event(struct profile *profile, struct sampled_event event);

/* The Nth event that was sampled.  */
const struct sampled_event *profile_event_at(const struct profile *profile, size_t n);

/* Makes the metrics SAMPLES and MEASURE each other's twins.  */
void profile_weigh_event(struct profile *profile, uint32_t samples, uint32_t measure);

/* The first metric in ROLE.  The second function adds it if there is none, for a role of which
   there is one.  */
uint32_t profile_metric_in(const struct profile *profile, enum role role);
uint32_t profile_need_metric(struct profile *profile, enum role role);

/* The cost that users call NAME: its own name, its event's, or "samples" for the first event.  */
uint32_t profile_find_cost(const struct profile *profile, const char *name);

/* The cost that ranks rows and weighs exports.  Unless one was chosen, it is the first of: a
   measure of time, any measure that is no resource, the first event's samples if there are any, and
   the instructions.
 */
uint32_t profile_main_metric(const struct profile *profile);

enum quality profile_quality(const struct profile *profile, uint32_t number);

/* How far counts can be trusted: those of counters, or else the calls that files state.  */
enum quality profile_count_quality(const struct profile *profile);

/* The nanoseconds that 1 of the metric NUMBER stands for, or 0 if it is not time.  */
double profile_nanoseconds(const struct profile *profile, uint32_t number);

/* The samples of the first event, and the nanoseconds that each stands for; or 0.  */
uint64_t profile_samples(const struct profile *profile);
double profile_sample_time(const struct profile *profile);

#endif
