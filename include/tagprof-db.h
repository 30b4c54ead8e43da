/* tagprof's database of profiles, on SQLite or PostgreSQL.  Build with
   `pkg-config --cflags --libs tagprof-db`.  database.md describes the model and the schema.

   Errors: a function that fails returns false, 0 or null, and tagprof_db_error says why.  Nothing
   is printed.  Only running out of memory ends the process.

   Transactions: each call is one.  It happens wholly or not at all, and waits for other writers.

   Threads: a handle, with its drafts, is for one thread at a time.  Handles are independent.
   Storing a trial uses a second thread, which ends before the call does.

   Lists: a query returns an array of pointers that ends with a null one.  tagprof_db_free frees it
   with all that it points to; it may outlive the handle.  Later releases may add members at the
   ends of the structures in lists.  Arguments are copied, and need last only for the call.

   Text is UTF-8; other bytes are stored as \xNN.  A number that is not known is NAN.  */
#ifndef TAGPROF_DB_H
#define TAGPROF_DB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Connections.  */

typedef struct tagprof_db tagprof_db;

enum {
    TAGPROF_DB_CREATE = 1 /* Without it, an SQLite file that is absent is empty and read-only.  */
};

/* LOCATION is an SQLite file or a postgresql:// URL.  Null means $TAGPROF_DB, or else
   $XDG_DATA_HOME/tagprof/profiles.db.  The result is never null: ask tagprof_db_error whether it
   is of use, and close it either way.  */
tagprof_db *tagprof_db_open(const char *location, unsigned flags);
void tagprof_db_close(tagprof_db *db);

/* Why the last call on DB or on one of its drafts failed, or null if it did not.  */
const char *tagprof_db_error(const tagprof_db *db);

/* The location, without any password.  */
const char *tagprof_db_name(const tagprof_db *db);

void tagprof_db_free(void *list);

/* Inserting, updating and deleting trials.  A trial is one run, with all its ranks.  */

typedef struct tagprof_db_draft tagprof_db_draft;

/* A draft gathers a new trial, or changes to one, in memory.  Free it before DB is closed.  Once a
   call on it has failed, so do all later ones: checking the last is enough.  */
tagprof_db_draft *tagprof_db_draft_new(tagprof_db *db);
void tagprof_db_draft_free(tagprof_db_draft *draft);

bool tagprof_db_draft_name(tagprof_db_draft *draft, const char *name);

/* Adds a recording, another profiler's file, a folder of either, or "db:ID" of this database.  */
bool tagprof_db_draft_read(tagprof_db_draft *draft, const char *input);

/* Leaves out the copies of the recordings, which only timelines and machine code need.  */
void tagprof_db_draft_omit_recordings(tagprof_db_draft *draft);

/* What metadata belongs to, each as reports name it.  All null, or a null owner, is the trial.  */
struct tagprof_db_owner {
    const char *thread;
    const char *timer;
    const char *phase;
};

/* These replace what the inputs, or the stored trial, have under the same keys.  A null VALUE
   removes KEY.  The file at PATH is JSON or XML.  */
bool tagprof_db_draft_metadata(tagprof_db_draft *draft, const struct tagprof_db_owner *owner,
                               const char *key, const char *value);
bool tagprof_db_draft_metadata_file(tagprof_db_draft *draft, const struct tagprof_db_owner *owner,
                                    const char *path);

/* Adds a metric, given as NAME=FORMULA: "ipc=PAPI_TOT_INS / PAPI_TOT_CYC".  */
bool tagprof_db_draft_derive(tagprof_db_draft *draft, const char *definition);

/* Where and when something was measured.  The lists end with a null pointer, and may be null.  */
struct tagprof_db_place {
    const char *const *path; /* Timers, outermost first.  */
    const char *const *tags; /* A level, its tag, another level...  */
    const char *phase;
    const char *host;
    uint32_t rank;
    uint32_t process; /* Within the rank.  */
    uint32_t thread;  /* Within the process.  */
};

enum tagprof_db_extent {
    TAGPROF_DB_STACK, /* The path is whole.  Inclusive amounts are found by summing.  */
    TAGPROF_DB_FLAT,  /* The path is one timer, and stands for all its calls.  */
    TAGPROF_DB_PATH   /* A part of a flat measurement, told apart by its nearest callers.  */
};

struct tagprof_db_measurement {
    struct tagprof_db_place place;
    enum tagprof_db_extent extent;
    const char *metric;
    const char *unit; /* "s", "ms", "us", "ns", "bytes" or any other word; null for the metric's. */
    double exclusive;
    double inclusive;     /* Not for a stack.  */
    uint64_t calls;       /* 0 leaves them as they are, which at first is unknown.  */
    uint64_t subroutines; /* The calls that it made; set along with CALLS.  */
};

/* Sets the metric's value at that place, whether or not the draft has one there.  */
bool tagprof_db_draft_measure(tagprof_db_draft *draft,
                              const struct tagprof_db_measurement *measurement);

/* Adds one VALUE, such as a message's size, to the statistics of a counter.  */
bool tagprof_db_draft_count(tagprof_db_draft *draft, const struct tagprof_db_place *place,
                            const char *counter, double value);

/* Stores DRAFT as a new trial and returns its id.  Ids are never used again.  */
int64_t tagprof_db_insert(tagprof_db_draft *draft);

/* Gives TRIAL the draft's name if it has one, its metadata and its derived metrics.  If the draft
   has inputs or values, they replace all of the trial's; to change some, read "db:ID" first.  */
bool tagprof_db_update(tagprof_db_draft *draft, int64_t trial);

/* Deletes all the COUNT trials, with everything that belongs to them, or none.  */
bool tagprof_db_delete(tagprof_db *db, const int64_t *trials, size_t count);

/* Finding trials.  */

/* TEST is one of = != < <= > >= between before after within is prefix suffix contains lacks.  KEY
   is that of metadata, with dots between the names of nested members; or "id" or "name".  */
struct tagprof_db_condition {
    const char *key;
    const char *test;
    const char *value;
    const char *upper; /* The other end, for "between".  */
};

/* Cuts TEXT, such as "date after 2024-01-31", into the parts of CONDITION, which point into it.  */
bool tagprof_db_parse_condition(tagprof_db *db, char *text, struct tagprof_db_condition *condition);

/* The trials of a view that meet some conditions.  A zeroed or null one has all trials.  */
struct tagprof_db_filter {
    const char *view;
    const struct tagprof_db_condition *conditions;
    size_t condition_count;
    bool any;    /* One condition is enough.  */
    size_t last; /* If not 0, only so many of the last to be loaded.  Views do not keep it.  */
};

struct tagprof_db_trial {
    int64_t id;
    const char *name;
    const char *const *values; /* The first of each key that was asked for; null if it has none.  */
};

/* In the order of their ids.  KEYS ends with a null pointer, and may be null.  */
struct tagprof_db_trial **tagprof_db_trials(tagprof_db *db, const struct tagprof_db_filter *filter,
                                            const char *const *keys);

/* Fails if FILTER, or any one of its own conditions, selects no trial.  The error then has the keys
   or the values that are nearest to those asked for.  */
bool tagprof_db_require_trials(tagprof_db *db, const struct tagprof_db_filter *filter);

/* Views: filters with names.  The view of a view's filter is its parent.  */

struct tagprof_db_view {
    const char *name;
    struct tagprof_db_filter filter;
};

/* In the order of their names.  */
struct tagprof_db_view **tagprof_db_views(tagprof_db *db);

bool tagprof_db_insert_view(tagprof_db *db, const struct tagprof_db_view *view);

/* Gives the view NAME the name and the filter of VIEW.  It keeps its children.  */
bool tagprof_db_update_view(tagprof_db *db, const char *name, const struct tagprof_db_view *view);

/* Fails for a view that has children.  No trial is deleted.  */
bool tagprof_db_delete_view(tagprof_db *db, const char *name);

/* What a trial has.  */

enum tagprof_db_kind {
    TAGPROF_DB_TEXT,
    TAGPROF_DB_NUMBER, /* These three come from JSON.  */
    TAGPROF_DB_BOOLEAN,
    TAGPROF_DB_NULL,
    TAGPROF_DB_OBJECT,
    TAGPROF_DB_ARRAY
};

struct tagprof_db_metadata {
    const char *key;   /* The names from the top, joined by dots.  An array's items have its key. */
    const char *name;  /* In its parent; null in an array.  */
    const char *value; /* Null for the last three kinds.  */
    enum tagprof_db_kind kind;
    ptrdiff_t parent; /* Its index in the list, where it comes earlier; or -1.  */
    struct tagprof_db_owner owner;
    bool is_from_input; /* And not from a user or from the database.  */
    double date;        /* VALUE in seconds since 1970, if conditions can read it as a date.  */
};

struct tagprof_db_metadata **tagprof_db_metadata_of(tagprof_db *db, int64_t trial);

/* What is known to be wrong with its numbers, or missing from them.  */
const char **tagprof_db_notices(tagprof_db *db, int64_t trial);

/* The names of its phases.  */
const char **tagprof_db_phases(tagprof_db *db, int64_t trial);

/* The names of its levels of tags, outermost first.  */
const char **tagprof_db_levels(tagprof_db *db, int64_t trial);

struct tagprof_db_thread {
    const char *label; /* As reports name it.  */
    const char *name;  /* These three may be null.  */
    const char *host;
    const char *rank;
    int64_t process;
    int64_t thread;
};

struct tagprof_db_thread **tagprof_db_threads(tagprof_db *db, int64_t trial);

struct tagprof_db_metric {
    const char *name; /* As in JSON reports: "event:cpu-clock", "instructions", "calls", "TIME".  */
    const char *unit;
    double period;       /* The units that a value of 1 stands for.  It is 1 unless IS_SAMPLED.  */
    const char *formula; /* May be null even if it is derived.  */
    bool is_sampled;
    bool is_derived;
    bool is_main;
    bool is_approximate; /* A count that may be off; the notices say why.  */
};

struct tagprof_db_metric **tagprof_db_metrics(tagprof_db *db, int64_t trial);

struct tagprof_db_timer {
    const char *name;
    const char *short_name; /* What is not known is null or 0.  */
    const char *groups;     /* Joined by '|'.  */
    const char *file;
    uint32_t line;
    uint32_t last_line;
    uint32_t column;
    uint32_t last_column;
};

struct tagprof_db_timer **tagprof_db_timers(tagprof_db *db, int64_t trial);

struct tagprof_db_counter {
    const char *name;
    struct tagprof_db_owner owner; /* Where its values were reported, as far as that is known.  */
    uint64_t count;
    double minimum;
    double maximum;
    double mean;
    double deviation;
};

struct tagprof_db_counter **tagprof_db_counters(tagprof_db *db, int64_t trial);

struct tagprof_db_value {
    const char *const *keys; /* Its value of each; null for none.  */
    const struct tagprof_db_metric *metric;
    double exclusive;
    double inclusive;
    bool is_whole;  /* The metric counts things, */
    uint64_t whole; /* and this is EXCLUSIVE with all its 64 bits.  */
};

/* Each metric in each row of `tagprof report --by KEYS`.  KEYS ends with a null pointer:
   "path", "thread", "phase" gives the values one by one.  */
struct tagprof_db_value **tagprof_db_values(tagprof_db *db, int64_t trial, const char *const *keys);

/* Statistics over threads.  */

/* Of the threads that have the value.  The deviation divides by their number.  */
struct tagprof_db_spread {
    double total;
    double mean;
    double deviation;
    double minimum;
    double maximum;
    double mean_of_all; /* These two count the trial's other threads as 0.  */
    double deviation_of_all;
};

struct tagprof_db_summary {
    const char *key;  /* "function", "level:operator" and so on; null for the whole trial.  */
    const char *name; /* Null for none.  */
    const struct tagprof_db_metric *metric;
    int64_t threads; /* That have it.  */
    struct tagprof_db_spread exclusive;
    struct tagprof_db_spread inclusive;
    bool is_whole;  /* The metric counts things, */
    uint64_t whole; /* and this is the exclusive total with all its 64 bits.  */
};

/* For each value of KEY, the costliest first, and each metric or only METRIC.  KEY is any of a
   report's, or null for the whole trial.  Functions and levels were summed when it was loaded.
   An event may also be named without "event:"; and the first as "samples", which is then its unit.
 */
struct tagprof_db_summary **tagprof_db_summaries(tagprof_db *db, int64_t trial, const char *key,
                                                 const char *metric);

/* Across trials.  */

struct tagprof_db_subject {
    const char *key;    /* Null for a function, or failing that a tag of any level.  */
    const char *name;   /* Null for the whole trial.  */
    const char *metric; /* Null for the main one of the last trial that has the subject.  */
};

struct tagprof_db_point {
    int64_t trial;
    const char *trial_name;
    const char *value; /* Of the key that it is set against; null if it has none.  */
    double number;     /* The same, if it is a number.  */
    const struct tagprof_db_summary *summary; /* Null if the trial lacks the subject.  */
};

/* SUBJECT in each trial of FILTER, ordered by the key AGAINST, or if that is null by id.  */
struct tagprof_db_point **tagprof_db_history(tagprof_db *db, const struct tagprof_db_filter *filter,
                                             const struct tagprof_db_subject *subject,
                                             const char *against);

struct tagprof_db_criteria {
    const char *key;    /* What is judged beside the whole; null for functions and all levels.  */
    const char *metric; /* Null for the main one and for instructions.  */
    double tolerance;   /* The change that is allowed whatever the noise: 0.05 for 5%.  */
    double confidence;  /* That noise alone raises no alarm: 0.99.  */
    double least_share; /* Of the whole, that a function or tag must have to be judged: 0.01.  */
};

/* clang-format off */
#define TAGPROF_DB_USUAL_CRITERIA {NULL, NULL, 0.05, 0.99, 0.01}
/* clang-format on */

struct tagprof_db_verdict {
    const char *key; /* As in a summary.  */
    const char *name;
    const struct tagprof_db_metric *metric;
    double value;     /* The exclusive total in the metric's unit, as are the next three.  */
    double mean;      /* Of the baseline.  */
    double deviation; /* Of the noise at that height.  */
    double allowance; /* How far from the mean noise and the tolerance reach.  */
    size_t trials;    /* In the baseline.  */
    int change;       /* 1 above that, -1 below it, and else 0.  */
    int64_t baseline; /* The first of its trials.  */
    int64_t since;    /* If the value is too high, the trial from which it has been; else 0.  */
    bool is_accepted; /* It is too high, but CHANGE is 0 because the trial is accepted.  */
};

/* Compares TRIAL with the best that the earlier trials of BASELINE have held since one of them was
   accepted.  Fails if none has the metric or the key, or as tagprof_db_require_trials does.  Null
   CRITERIA are the usual ones.  */
struct tagprof_db_verdict **tagprof_db_check(tagprof_db *db, int64_t trial,
                                             const struct tagprof_db_filter *baseline,
                                             const struct tagprof_db_criteria *criteria);

/* The metadata that marks a trial as accepted.  Removing it takes that back.  */
#define TAGPROF_DB_ACCEPTED "check.accepted"

/* Lets TRIAL pass its check, and makes it the baseline of later trials.  REASON may be null.  */
bool tagprof_db_accept(tagprof_db *db, int64_t trial, const char *reason);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
