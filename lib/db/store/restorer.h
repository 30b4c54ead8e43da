/* What the two halves of restoring a trial share: its dimensions, and then its values.  */
#ifndef TAGPROF_DB_STORE_RESTORER_H
#define TAGPROF_DB_STORE_RESTORER_H

#include "lib/db/store/metrics.h"
#include "lib/db/store/restore.h"

/* The tables whose ids are translated to the profile's numbers.  */
enum map {
    MAP_LEVEL,
    MAP_FILE,
    MAP_TIMER,
    MAP_PHASE,
    MAP_THREAD,
    MAP_COUNTED_THREAD, /* The one that has its counts; see lib/profile/fold.h.  */
    MAP_PATH,
    MAP_CONTEXT,
    MAP_CALL_DATA,
    MAP_LATENCY,
    MAP_VALUE_SITE,
    MAP_COUNT
};

struct restorer {
    struct tagprof_db *db;
    struct profile *profile;
    int64_t trial;
    uint64_t start; /* In the profile's time.  */
    bool has_recordings;
    bool is_old;          /* Of version 1.  */
    struct table repeats; /* See upgrade_executions.  */
    index_array maps[MAP_COUNT];
    metric_array metrics; /* With the profile's events and measures as their sources.  */
};

#define EACH_OF(row, restorer, sql) \
    DB_EACH (row, (restorer)->db, sql, db_integer((restorer)->trial))

static inline uint32_t damaged(const struct restorer *restorer)
{
    db_fail_in(restorer->db, "trial %" PRId64 " is damaged: a row refers to one that is missing",
               restorer->trial);
    return NO_INDEX;
}

static inline void define(struct restorer *restorer, enum map map, struct datum id, uint32_t number)
{
    if (datum_index(id) != restorer->maps[map].count)
        damaged(restorer);
    array_push(&restorer->maps[map], number);
}

static inline uint32_t mapped(const struct restorer *restorer, enum map map, struct datum id)
{
    const index_array *numbers = &restorer->maps[map];

    if (id.is_null)
        return NO_INDEX;
    return (uint64_t)id.integer < numbers->count ? numbers->items[id.integer] : damaged(restorer);
}

static inline uint32_t string_in(const struct restorer *restorer, struct datum text)
{
    return profile_string(restorer->profile, datum_text_or_null(text));
}

static inline uint32_t name_in(const struct restorer *restorer, struct datum text)
{
    const uint32_t string = string_in(restorer, text);

    return string == NO_INDEX ? damaged(restorer) : string;
}

void restore_values(struct restorer *restorer);

/* Version 1 named a source file as the compiler did, took the file of any line for that of its
   function, and numbered compiled functions as they came.  This brings CODE up to date, given the
   DIRECTORY of the run.  COPIES is a cache.  */
void upgrade_code(struct profile *profile, struct code *code, const char *directory,
                  struct table *copies);

/* It had only the written tags, and gave a line's executions under each of them the same code.  */
void upgrade_executions(struct restorer *restorer, struct place *place);

#endif
