/* What the two halves of restoring a trial share: its dimensions, and then its values.  */
#ifndef TAGPROF_DB_STORE_RESTORER_H
#define TAGPROF_DB_STORE_RESTORER_H

#include "lib/db/store/restore.h"

/* The tables whose ids are translated to the profile's numbers.  */
enum map {
    MAP_LEVEL,
    MAP_FILE,
    MAP_TIMER,
    MAP_PHASE,
    MAP_THREAD,
    MAP_PATH,
    MAP_CONTEXT,
    MAP_TALLIED,  /* Metrics, as a fact numbers them.  */
    MAP_MEASURED, /* And as a measurement does.  */
    MAP_CALL_DATA,
    MAP_LATENCY,
    MAP_VALUE_SITE,
    MAP_COUNT
};

/* Samples are scaled if an earlier input had their event with another period.  */
struct scaling {
    double factor;
    double remainder;
};

struct restorer {
    struct tagprof_db *db;
    struct profile *profile;
    int64_t trial;
    uint64_t start; /* In the profile's time.  */
    uint32_t first_copy;
    index_array maps[MAP_COUNT];
    ARRAY(struct scaling) scalings; /* By metric.  */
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

#endif
