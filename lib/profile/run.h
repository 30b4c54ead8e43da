/* What a profile says of its runs as a whole.  */
#ifndef TAGPROF_PROFILE_RUN_H
#define TAGPROF_PROFILE_RUN_H

#include "lib/base/table.h"
#include "lib/profile/metric.h"

struct profile_input {
    const char *path;
    const char *format;
};

/* In nanoseconds.  */
struct run_times {
    uint64_t wall;
    uint64_t user;
    uint64_t system;
    uint64_t blocked;
    uint64_t runnable; /* Waiting for a CPU.  */
};

struct phase_end {
    uint64_t time;
    uint32_t name;
};

struct profile_metadata {
    const char *key;
    const char *value;
};

struct scoped_metadata {
    const char *scope; /* "thread", "phase" or "timer".  */
    const char *owner; /* As reports know it; null if it has no name.  */
    struct profile_metadata entry;
};

/* A zeroed one is empty.  */
struct run {
    ARRAY(struct profile_input) inputs; /* The files that were read.  */
    uint32_t count;                     /* Of the runs, each of which may have many files.  */
    uint32_t timed_count;               /* Of those whose CPU times are known.  */
    struct table ranks;                 /* Of those, as strings' numbers.  */
    bool is_concurrent;                 /* They are the ranks of one job.  */
    bool is_partial;                    /* An input was damaged or missing.  */
    enum quality counts;                /* Of what counters counted.  */
    struct run_times times;
    uint64_t lost_samples;
    uint64_t throttled;
    uint64_t due_samples; /* See struct summary_record.  */
    uint64_t cut_short;
    uint64_t cut_stacks; /* The samples of the first event whose stacks are not whole, */
    bool knows_cuts;     /* if any input says.  */
    ARRAY(struct phase_end) phase_ends;
    ARRAY(struct profile_metadata) metadata;
    ARRAY(struct scoped_metadata) scoped_metadata;
    string_array notices;
    struct table remarks; /* The metadata and the notices again, to find repeats.  */
};

/* When a run with these RANKS, which are strings, starts in the profile's time: with the others if
   it is more ranks of their job, and otherwise after them.  */
uint64_t profile_start_run(struct profile *profile, const index_array *ranks);

/* Notes that one more input has counts of such a quality.  The sum is exact only if all are.  */
void profile_judge_counts(struct profile *profile, enum quality counts);

/* Adds COUNT runs that began at START, took these TIMES, and have counts of such a quality.  */
void profile_add_timed_runs(struct profile *profile, uint32_t count, uint64_t start,
                            struct run_times times, enum quality counts);

void profile_add_input(struct profile *profile, const char *path, const char *format);

/* These ignore what the profile has already.  The first masks the credentials in VALUE.  */
void profile_add_metadata(struct profile *profile, const char *key, const char *value);
void profile_add_notice(struct profile *profile, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Whether counts are kept apart by the tags of their callers.  */
bool profile_follows_tags(const struct profile *profile);

/* The first value of KEY, or null.  */
const char *profile_metadata_value(const struct profile *profile, const char *key);

void run_free(struct run *run);

#endif
