#include "lib/db/metadata/views.h"

#include "lib/base/nearest.h"
#include "lib/db/metadata/condition.h"
#include "lib/db/engine/list.h"

#include <string.h>

static void fail_for_lack_of(struct tagprof_db *db, const char *name)
{
    struct nearest nearest = {.wanted = name};

    DB_EACH (row, db, "SELECT name FROM trial_view ORDER BY name")
        nearest_offer(&nearest, datum_text(*row));
    db_fail_in(db, "there is no view '%s'%s", name, nearest_hint(&nearest));
}

static int by_name(const void *left, const void *right)
{
    return strcmp((*(struct tagprof_db_view *const *)left)->name,
                  (*(struct tagprof_db_view *const *)right)->name);
}

const struct tagprof_db_filter *view_filter(struct tagprof_db *db, struct tagprof_db_view **views,
                                            size_t count, const char *name)
{
    const struct tagprof_db_view *wanted =
        &(struct tagprof_db_view){.name = db_stored_text(db, name)};
    struct tagprof_db_view **found =
        views ? bsearch(&wanted, views, count, sizeof *views, by_name) : NULL;

    if (!found)
        fail_for_lack_of(db, name);
    return found ? &(*found)->filter : NULL;
}

struct tagprof_db_view **tagprof_db_views(tagprof_db *db)
{
    struct tagprof_db_condition *next = NULL;
    struct list list = {0};
    int64_t left = 0;

    db_enter(db, ACCESS_READ);
    DB_EACH (row, db,
             "SELECT v.name, p.name, v.takes_any, "
             "(SELECT count(*) FROM view_condition WHERE trial_view = v.id), "
             "key, test, value, upper_value FROM trial_view v "
             "LEFT JOIN trial_view p ON p.id = v.parent "
             "LEFT JOIN view_condition c ON c.trial_view = v.id ORDER BY v.id, c.id") {
        if (!left) {
            left = row[3].integer;
            next = arena_new(&list.arena, (size_t)left * sizeof *next);
            LIST_ADD(&list, struct tagprof_db_view, list_text(&list, datum_text(row[0])),
                     {list_text_in(&list, row[1]), next, (size_t)left, row[2].integer, 0});
        }
        if (left) {
            *next++ = (struct tagprof_db_condition){
                list_text(&list, datum_text(row[4])), list_text(&list, datum_text(row[5])),
                list_text(&list, datum_text(row[6])), list_text_in(&list, row[7])};
            left--;
        }
    }
    array_sort(&list.items, by_name);
    return list_finish(&list, db);
}

/* NO_INDEX if there is none.  */
static uint32_t find_view(struct tagprof_db *db, const char *name)
{
    const struct datum *row =
        DB_SELECT(db, "SELECT id FROM trial_view WHERE name = $1", db_text(name));

    return row ? datum_index(*row) : NO_INDEX;
}

static uint32_t require_view(struct tagprof_db *db, const char *name)
{
    const uint32_t id = find_view(db, name);

    if (id == NO_INDEX)
        fail_for_lack_of(db, name ? name : "");
    return id;
}

static bool descends_from(struct tagprof_db *db, uint32_t view, uint32_t ancestor)
{
    return DB_SELECT(db,
                     "WITH RECURSIVE line (id) AS (SELECT id FROM trial_view WHERE id = $1 "
                     "UNION SELECT parent FROM trial_view JOIN line USING (id)) "
                     "SELECT id FROM line WHERE id = $2",
                     db_index(view), db_index(ancestor));
}

/* ID is NO_INDEX for a new one.  */
static void store_view(struct tagprof_db *db, uint32_t id, const struct tagprof_db_view *view)
{
    const struct tagprof_db_filter *filter = &view->filter;
    const uint32_t namesake = find_view(db, view->name);
    const uint32_t parent = filter->view ? require_view(db, filter->view) : NO_INDEX;

    if (!view->name || !*view->name)
        db_fail(db, "a view needs a name");
    else if (namesake != NO_INDEX && namesake != id)
        db_fail_in(db, "there is a view '%s' already", view->name);
    else if (descends_from(db, parent, id))
        db_fail(db, "the view '%s' cannot be inside itself", view->name);
    if (id == NO_INDEX) {
        DB_RUN(db, "INSERT INTO trial_view (name, takes_any) VALUES ($1, 0)", db_text(view->name));
        id = find_view(db, view->name);
    }
    DB_RUN(db, "UPDATE trial_view SET name = $2, parent = $3, takes_any = $4 WHERE id = $1",
           db_index(id), db_text(view->name), db_index(parent), db_integer(filter->any));
    DB_RUN(db, "DELETE FROM view_condition WHERE trial_view = $1", db_index(id));
    for (uint32_t i = 0; i < filter->condition_count; i++) {
        const struct tagprof_db_condition *source = &filter->conditions[i];
        struct trial_condition condition;
        if (condition_compile(db, source, &condition))
            DB_COPY(db, "view_condition", db_index(id), db_index(i), db_text(source->key),
                    db_text(condition.name), db_text(source->value), db_text(condition.upper.text));
    }
}

bool tagprof_db_insert_view(tagprof_db *db, const struct tagprof_db_view *view)
{
    db_enter(db, ACCESS_ALONE);
    store_view(db, NO_INDEX, view);
    return db_leave(db);
}

bool tagprof_db_update_view(tagprof_db *db, const char *name, const struct tagprof_db_view *view)
{
    db_enter(db, ACCESS_ALONE);
    store_view(db, require_view(db, name), view);
    return db_leave(db);
}

bool tagprof_db_delete_view(tagprof_db *db, const char *name)
{
    db_enter(db, ACCESS_ALONE);

    const uint32_t id = require_view(db, name);
    const struct datum *child =
        DB_SELECT(db, "SELECT name FROM trial_view WHERE parent = $1 ORDER BY id", db_index(id));
    if (child)
        db_fail(db, "the view '%s' is inside '%s'; delete that one first", datum_text(*child),
                name);
    DB_RUN(db, "DELETE FROM view_condition WHERE trial_view = $1", db_index(id));
    DB_RUN(db, "DELETE FROM trial_view WHERE id = $1", db_index(id));
    return db_leave(db);
}
