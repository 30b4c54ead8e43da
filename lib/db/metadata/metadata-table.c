/* The table metadata.  */
#include "lib/db/engine/list.h"
#include "lib/db/metadata/metadata.h"
#include "lib/db/metadata/quantity.h"

#include <string.h>

static const char *const kind_names[] = {"text", "number", "boolean", "null", "object", "array"};
static const char *const origin_names[] = {"input", "user", "store"};

void metadata_read(struct tagprof_db *db, int64_t trial, struct metadata *metadata)
{
    const uint32_t first = (uint32_t)metadata->entries.count;

    DB_EACH (row, db,
             "SELECT m.parent, m.name, m.value, m.kind, m.origin, m.scope, "
             "(SELECT label FROM thread WHERE trial = m.trial AND id = m.thread), "
             "(SELECT name FROM timer WHERE trial = m.trial AND id = m.timer), "
             "(SELECT name FROM phase WHERE trial = m.trial AND id = m.phase), m.id "
             "FROM metadata m WHERE m.trial = $1 ORDER BY m.id",
             db_integer(trial)) {
        const enum owner_kind kind =
            row[5].is_null ? OWNER_TRIAL : db_choice(db, row[5], owner_kind_names, OWNER_TRIAL);
        uint32_t parent = row[0].is_null ? NO_INDEX : first + datum_index(row[0]);

        /* Rows that someone has deleted make the ids no guide to positions.  */
        if (!row[0].is_null && (first + datum_index(row[9]) != metadata->entries.count ||
                                parent >= metadata->entries.count)) {
            db_fail_in(db, "trial %" PRId64 " is damaged: some metadata is missing", trial);
            parent = NO_INDEX;
        }
        metadata_add(
            metadata,
            (struct entry){
                parent, datum_text_or_null(row[1]), datum_text_or_null(row[2]),
                db_choice(db, row[3], kind_names, COUNT_OF(kind_names)),
                db_choice(db, row[4], origin_names, COUNT_OF(origin_names)),
                .owner = {kind, kind == OWNER_TRIAL ? NULL : datum_text_or_null(row[6 + kind])}});
    }
}

/* Fills IDS with the id, by name, of each owner of that KIND.  The first of a name is kept.  */
static void read_owners(struct tagprof_db *db, int64_t trial, enum owner_kind kind,
                        struct table *ids)
{
    static const char *const statements[OWNER_TRIAL] = {
        "SELECT label, id FROM thread WHERE trial = $1 ORDER BY id DESC",
        "SELECT name, id FROM timer WHERE trial = $1",
        "SELECT name, id FROM phase WHERE trial = $1"};

    DB_EACH (row, db, statements[kind], db_integer(trial))
        *(uint32_t *)table_get(ids, datum_text(row[0]), strlen(datum_text(row[0])) + 1,
                               sizeof(uint32_t)) = datum_index(row[1]);
}

static struct datum owner_id(struct tagprof_db *db, const struct entry *entry, enum owner_kind kind,
                             const struct table *ids)
{
    if (entry->owner.kind != kind || !entry->owner.name)
        return db_index(NO_INDEX);

    const char *name = db_stored_text(db, entry->owner.name);
    const uint32_t *id = table_look_up(&ids[kind], name, strlen(name) + 1);
    if (!id && entry->origin == ORIGIN_USER)
        db_fail(db, "the trial has no %s '%s', to which the metadata '%s' belongs",
                owner_kind_names[kind], entry->owner.name, entry->key);
    return db_index(id ? *id : NO_INDEX);
}

void metadata_write(struct tagprof_db *db, int64_t trial, const struct metadata *metadata)
{
    struct table ids[OWNER_TRIAL] = {0};
    bool is_used[OWNER_TRIAL + 1] = {0};

    ARRAY_EACH (entry, &metadata->entries)
        is_used[entry->owner.kind] = true;
    for (enum owner_kind kind = 0; kind < OWNER_TRIAL; kind++)
        if (is_used[kind])
            read_owners(db, trial, kind, &ids[kind]);
    DB_RUN(db, "DELETE FROM metadata WHERE trial = $1", db_integer(trial));
    ARRAY_EACH (entry, &metadata->entries) {
        const char *value = entry->value ? entry->value : "";

        DB_COPY(
            db, "metadata", db_integer(trial), db_integer(entry - metadata->entries.items),
            db_index(entry->parent), db_text(entry->key), db_text(entry->name),
            db_text(kind_names[entry->kind]), db_text(entry->value),
            db_real((double)number_in_text(value)), db_real(date_in_text(value).start),
            db_text(origin_names[entry->origin]),
            db_text(entry->owner.kind == OWNER_TRIAL ? NULL : owner_kind_names[entry->owner.kind]),
            owner_id(db, entry, OWNER_THREAD, ids), owner_id(db, entry, OWNER_TIMER, ids),
            owner_id(db, entry, OWNER_PHASE, ids));
    }
    for (enum owner_kind kind = 0; kind < OWNER_TRIAL; kind++)
        table_free(&ids[kind]);
}

struct tagprof_db_metadata **tagprof_db_metadata_of(tagprof_db *db, int64_t trial)
{
    struct metadata metadata = {0};
    struct list list = {0};

    db_enter(db, ACCESS_READ);
    db_require_trial(db, trial);
    metadata_read(db, trial, &metadata);
    ARRAY_EACH (entry, &metadata.entries) {
        const char *owners[OWNER_TRIAL + 1] = {0};

        owners[entry->owner.kind] = list_text(&list, entry->owner.name ? entry->owner.name : "");
        LIST_ADD(&list, struct tagprof_db_metadata, list_text(&list, entry->key),
                 list_text(&list, entry->name), list_text(&list, entry->value), entry->kind,
                 entry->parent == NO_INDEX ? -1 : (ptrdiff_t)entry->parent,
                 {owners[OWNER_THREAD], owners[OWNER_TIMER], owners[OWNER_PHASE]},
                 entry->origin == ORIGIN_INPUT,
                 date_in_text(entry->value ? entry->value : "").start);
    }
    metadata_free(&metadata);
    return list_finish(&list, db);
}
