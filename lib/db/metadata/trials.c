#include "lib/db/metadata/trials.h"

#include "lib/base/nearest.h"
#include "lib/db/metadata/condition.h"
#include "lib/db/engine/list.h"
#include "lib/db/metadata/views.h"
#include "lib/format/secrets.h"

#include <string.h>

uint32_t trial_position(const number_array *ids, int64_t trial)
{
    const uint64_t *found = array_floor(ids, (uint64_t)trial);

    return found && *found == (uint64_t)trial ? (uint32_t)(found - ids->items) : NO_INDEX;
}

/* Selects a trial, a value of KEY, and a number that is least for the trial's first.  A value that
   release 0.1 stored may have credentials.  */
static const struct datum *select_values(struct tagprof_db *db, const char *key)
{
    if (strcmp(key, "id") == 0)
        return DB_SELECT(db, "SELECT id, CAST(id AS text), 0 FROM trial");
    if (strcmp(key, "name") == 0)
        return DB_SELECT(db, "SELECT id, name, 0 FROM trial");
    return DB_SELECT(
        db,
        "SELECT trial, value, CASE WHEN scope IS NULL THEN id ELSE id + 4294967296 END "
        "FROM metadata WHERE substr(key, 1, 200) = substr($1, 1, 200) "
        "AND key || '' = $1 AND value IS NOT NULL",
        db_text(key));
}

/* Adds 1 to the VOTES of each of IDS that meets SOURCE.  */
static void vote(struct tagprof_db *db, const struct tagprof_db_condition *source,
                 const number_array *ids, size_t *votes)
{
    enum {
        HAS_KEY = 1,
        HAS_MATCH = 2
    };
    struct trial_condition condition;
    struct table texts = {0};

    if (!condition_compile(db, source, &condition))
        return;

    /* With both sides masked, a view that names a whole command takes old and new trials.  */
    condition.value.text = secrets_mask_in(&texts, source->key, condition.value.text);

    uint8_t *found = MEMORY_NEW(uint8_t, ids->count);
    for (const struct datum *row = select_values(db, source->key); row; row = db_next(db)) {
        const uint32_t position = trial_position(ids, row[0].integer);
        if (position == NO_INDEX)
            continue;

        const char *value = secrets_mask_in(&texts, source->key, datum_text(row[1]));
        found[position] |= HAS_KEY | (condition_matches(&condition, value) ? HAS_MATCH : 0);
    }
    table_free(&texts);
    for (size_t i = 0; i < ids->count; i++)
        votes[i] += found[i] == (condition.is_negated ? HAS_KEY : HAS_KEY | HAS_MATCH);
    free(found);
}

static void narrow(struct tagprof_db *db, const struct tagprof_db_filter *filter, number_array *ids)
{
    const size_t needed = filter->any && filter->condition_count ? 1 : filter->condition_count;
    size_t *votes = MEMORY_NEW(size_t, ids->count);
    size_t kept = 0;

    for (size_t i = 0; i < filter->condition_count; i++)
        vote(db, &filter->conditions[i], ids, votes);
    for (size_t i = 0; i < ids->count; i++)
        if (votes[i] >= needed)
            ids->items[kept++] = ids->items[i];
    ids->count = kept;
    free(votes);
}

void keep_last_trials(number_array *ids, size_t count)
{
    if (ids->count > count) {
        memmove(ids->items, ids->items + ids->count - count, count * sizeof *ids->items);
        ids->count = count;
    }
}

number_array db_find_trials(struct tagprof_db *db, const struct tagprof_db_filter *filter,
                            int64_t end)
{
    struct tagprof_db_view **views = filter && filter->view ? tagprof_db_views(db) : NULL;
    const size_t last = filter ? filter->last : 0;
    number_array ids = {0};
    size_t view_count = 0;

    while (views && views[view_count])
        view_count++;
    DB_EACH (row, db, "SELECT id FROM trial WHERE id < $1 ORDER BY id", db_integer(end))
        array_push(&ids, (uint64_t)row->integer);
    for (size_t depth = 0; filter && !db->has_failed; depth++) {
        narrow(db, filter, &ids);
        filter = filter->view ? view_filter(db, views, view_count, filter->view) : NULL;
        if (depth > view_count)
            db_fail_in(db, "the database is damaged: a view is its own ancestor");
    }
    keep_last_trials(&ids, last ? last : SIZE_MAX);
    tagprof_db_free(views);
    return ids;
}

static bool selects_any(struct tagprof_db *db, const struct tagprof_db_filter *filter)
{
    number_array ids = db_find_trials(db, filter, INT64_MAX);
    const bool has_any = ids.count;

    array_free(&ids);
    return has_any;
}

/* Fails if no trial meets CONDITION, with the nearest values, or if its key is new the nearest
 * keys.  */
static void require_condition(struct tagprof_db *db, const struct tagprof_db_condition *condition)
{
    struct nearest values = {.wanted = condition->value};
    struct nearest keys = {.wanted = condition->key};

    if (selects_any(db, &(struct tagprof_db_filter){.conditions = condition, 1}) || db->has_failed)
        return;
    for (const struct datum *row = select_values(db, condition->key); row; row = db_next(db)) {
        char *value = secrets_mask(condition->key, datum_text(row[1]));

        nearest_offer(&values, value);
        free(value);
    }
    if (values.count) {
        db_fail(db, "no trial meets '%s %s %s%s%s'%s", condition->key, condition->test,
                condition->value, condition->upper ? ".." : "",
                condition->upper ? condition->upper : "", nearest_hint(&values));
        return;
    }
    DB_EACH (row, db,
             "SELECT key FROM metadata WHERE value IS NOT NULL UNION SELECT 'id' UNION SELECT "
             "'name' ORDER BY 1")
        nearest_offer(&keys, datum_text(*row));
    db_fail(db, "no trial has the metadata '%s'%s", condition->key, nearest_hint(&keys));
}

bool tagprof_db_require_trials(tagprof_db *db, const struct tagprof_db_filter *filter)
{
    db_enter(db, ACCESS_READ);
    if (!selects_any(db, NULL))
        db_fail(db, "%s has no trials", db->name);
    for (size_t i = 0; filter && i < filter->condition_count; i++)
        require_condition(db, &filter->conditions[i]);
    if (filter && !selects_any(db, filter)) {
        struct tagprof_db_view **views = tagprof_db_views(db);
        const struct tagprof_db_filter *inner = NULL;

        for (struct tagprof_db_view **view = views; view && *view && filter->view; view++)
            inner = strcmp((*view)->name, db_stored_text(db, filter->view)) == 0 ? &(*view)->filter
                                                                                 : inner;
        if (inner && !selects_any(db, inner) && !tagprof_db_require_trials(db, inner))
            failure_set(&db->failure, "the view '%s' is empty: %s", filter->view,
                        db->failure.message);
        db_fail(db, "no trial meets all the conditions at once");
        tagprof_db_free(views);
    }
    return db_leave(db);
}

/* Sets every STRIDE'th of VALUES to the first value that one of IDS has for KEY.  */
static void find_values(struct tagprof_db *db, struct list *list, const number_array *ids,
                        const char *key, const char **values, size_t stride)
{
    int64_t *orders = MEMORY_NEW(int64_t, ids->count);

    for (const struct datum *row = select_values(db, key); row; row = db_next(db)) {
        const uint32_t position = trial_position(ids, row[0].integer);
        if (position == NO_INDEX ||
            (values[position * stride] && orders[position] < row[2].integer))
            continue;

        char *value = secrets_mask(key, datum_text(row[1]));
        values[position * stride] = list_text(list, value);
        free(value);
        orders[position] = row[2].integer;
    }
    free(orders);
}

struct tagprof_db_trial **tagprof_db_trials(tagprof_db *db, const struct tagprof_db_filter *filter,
                                            const char *const *keys)
{
    struct list list = {0};
    size_t stride = 1;

    db_enter(db, ACCESS_READ);
    while (keys && keys[stride - 1])
        stride++;

    number_array ids = db_find_trials(db, filter, INT64_MAX);
    const char **values = arena_new(&list.arena, ids.count * stride * sizeof *values);
    for (size_t i = 0; i < stride && ids.count; i++)
        find_values(db, &list, &ids, i ? keys[i - 1] : "name", values + i, stride);
    for (size_t i = 0; i < ids.count; i++)
        LIST_ADD(&list, struct tagprof_db_trial, (int64_t)ids.items[i], values[i * stride],
                 values + i * stride + 1);
    array_free(&ids);
    return list_finish(&list, db);
}

bool tagprof_db_delete(tagprof_db *db, const int64_t *trials, size_t count)
{
    number_array ids = {0};

    /* In one order, so that two who delete cannot wait for each other.  */
    for (size_t i = 0; i < count; i++)
        array_push(&ids, (uint64_t)trials[i]);
    array_sort(&ids, array_compare_keys);
    db_enter(db, ACCESS_WRITE);
    ARRAY_EACH (id, &ids)
        db_lock_trial(db, (int64_t)*id);
    ARRAY_EACH (id, &ids)
        DB_RUN(db, "DELETE FROM trial WHERE id = $1", db_integer((int64_t)*id));
    array_free(&ids);
    return db_leave(db);
}
