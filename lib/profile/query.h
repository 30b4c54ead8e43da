/* Summing a profile's facts by keys.  */
#ifndef TAGPROF_PROFILE_QUERY_H
#define TAGPROF_PROFILE_QUERY_H

#include "lib/profile/costs.h"

/* The parameters that are shown with a tag.  */
enum detail {
    DETAIL_ID,
    DETAIL_AT,
    DETAIL_COUNT
};

extern const char *const detail_names[DETAIL_COUNT];

/* How long a row's timed entries took, in nanoseconds; NAN if none was timed to its end.  */
struct latency {
    quantity median;
    quantity percentile_99;
    quantity longest;
    ARRAY(struct duration) durations; /* While they are summed.  */
};

struct row {
    const char **values;                  /* One for each key; null for none.  */
    const char *(*details)[DETAIL_COUNT]; /* For each key; null unless the whole row agrees.  */
    uint32_t thread;                      /* Of its first place that has one.  */
    struct amount *amounts;               /* For each of the profile's metrics that is a cost.  */
    uint64_t count;
    uint64_t subroutines;    /* The calls that it made, as far as they are known.  */
    struct latency *latency; /* Null if it was not timed.  */
    struct spread *spreads;  /* Null, or one for each metric that the answer has spread.  */
    double counted_cycles;   /* Its samples of them in code that has counts; see ratios.h.  */
    bool has_count;
    bool overlaps;   /* Other rows have its time too.  */
    bool is_divided; /* It has an equal share of a cost that several parents have between them.  */
    bool lacks_counts;        /* They could not follow its tags.  */
    bool has_estimated_total; /* Of instructions.  */
    bool encloses;            /* Its totals include other tags of its level.  */
    /* These are for the summing.  */
    bool has_own_place;
    bool has_measured_stacks;
    bool has_unseen_calls;
    uint32_t function; /* The one that has its stated amounts, plus one; or NO_INDEX for several. */
    size_t last_summed;
    size_t last_counted;
};

struct answer {
    const struct profile *profile;
    key_array keys;
    ARRAY(struct row *) rows; /* In ORDER_USUAL.  */
    struct row whole;         /* Over all rows; it has no values.  */
    /* Its selves are of the whole run.  Its totals are of the selected code with its callees.  */
    struct row reached;
    uint32_t metric; /* The main one; or instructions, if no sample was selected.  */
    bool has_timings;
    bool is_by_caller; /* These two are among its keys or its conditions.  */
    bool is_by_code_or_thread;
    bool has_entries; /* Its counts are entries to tags, and were not timed.  */
    /* These three are answer_add_spreads'.  */
    enum key_kind spread_key;
    size_t spread_count;
    index_array spread_metrics;
    struct table storage; /* The rows, by the strings of their values.  */
};

void profile_query(struct profile *profile, const key_array *keys,
                   const condition_array *conditions, struct answer *answer);
void answer_free(struct answer *answer);

/* The same query for each VALUE of a key of threads, one at a time, so that memory follows the rows
   of one.  A null VALUE has the rest.  The rows are in no order, and have no latencies and no
   instructions with callees.  */
typedef void part_visitor(void *state, const char *value, const struct answer *part);
void profile_query_parts(struct profile *profile, const key_array *keys,
                         const condition_array *conditions, enum key_kind by, part_visitor *visit,
                         void *state);

/* The row of ANSWER that has the values of the Nth row of a PART of it, or null.  */
struct row *answer_row_above(const struct answer *answer, const struct answer *part, uint32_t n);

enum order {
    ORDER_USUAL, /* By the wall time of timed entries, unless a metric was chosen; then as the next.
                  */
    ORDER_SELF,  /* By the answer's metric, the greatest first.  */
    ORDER_TOTAL,
    ORDER_COUNT,
};

void answer_sort(struct answer *answer, enum order order);

/* ROW's amount of METRIC, which may be NO_INDEX; and of the first metric in ROLE.  */
static inline struct amount row_amount(const struct row *row, uint32_t metric)
{
    return metric == NO_INDEX ? NO_AMOUNT : row->amounts[metric];
}

static inline struct amount answer_amount(const struct answer *answer, const struct row *row,
                                          enum role role)
{
    return row_amount(row, profile_metric_in(answer->profile, role));
}

/* That of METRIC in these rows.  */
enum quality answer_quality(const struct answer *answer, uint32_t metric);

/* What the rows' totals in METRIC are shares of: the selected code's cost with its callees'.  */
quantity answer_inclusive_whole(const struct answer *answer, uint32_t metric);

/* Whether the rows have instructions, which some keys rule out.  */
static inline bool answer_has_instructions(const struct answer *answer)
{
    return !isnan(answer_amount(answer, &answer->whole, ROLE_INSTRUCTIONS).self);
}

/* Threads and processes are known by number, and people know them by name.  This is ROW's, if its
   KEYth key is one of those two; or null.  */
const char *row_task_name(const struct answer *answer, const struct row *row, size_t key);

/* Whether ROW has some of METRIC that is not 0; and the same of any.  */
bool row_has_cost(const struct profile *profile, const struct row *row, uint32_t metric);
bool answer_has_cost(const struct answer *answer, const struct row *row);

#endif
