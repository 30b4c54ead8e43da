#include "lib/db/engine/session.h"

#include "lib/output/escape.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void db_fail(struct tagprof_db *db, const char *format, ...)
{
    struct failure cause; /* The arguments may include DB's own message.  */
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    if (!db->has_failed)
        db->failure = cause;
    db->has_failed = true;
}

/* For the result of one of the engine's functions.  */
static bool check(struct tagprof_db *db, bool succeeded)
{
    if (!succeeded)
        db_fail_in(db, "%s", db->failure.message);
    return succeeded;
}

/* Returns whether another may start.  */
static bool end_statement(struct tagprof_db *db)
{
    if (db->copied_table && !db->has_failed)
        check(db, db->connection->engine->finish_copy(db->connection));
    else if (db->copied_table || db->is_selecting)
        db->connection->engine->finish(db->connection);
    db->copied_table = NULL;
    db->is_selecting = false;
    return !db->has_failed;
}

void db_run_script(struct tagprof_db *db, const char *script)
{
    if (end_statement(db))
        check(db, db->connection->engine->run_script(db->connection, script));
}

void db_enter(struct tagprof_db *db, enum access access)
{
    if (db->depth++)
        return;
    db->callers_locale = uselocale(db->own_locale);
    db->has_failed = !db->connection;
    if (db->refuses_writes && access >= ACCESS_WRITE)
        db_fail_in(db, "there is nothing to change");
    if (db->has_failed || access == ACCESS_MEMORY)
        return;

    const struct engine *engine = db->connection->engine;
    const bool upgrades = access == ACCESS_STORE && db->version && db->version < SCHEMA_VERSION;
    db->is_in_transaction = true;
    db_run_script(db, access == ACCESS_READ                ? engine->begin_reading
                      : access == ACCESS_ALONE || upgrades ? engine->begin_alone
                                                           : engine->begin_writing);
    if (upgrades)
        db_upgrade(db);
}

bool db_leave(struct tagprof_db *db)
{
    if (--db->depth)
        return !db->has_failed;
    if (db->is_in_transaction)
        db_run_script(db, "COMMIT");
    if (db->is_in_transaction && db->has_failed) {
        const struct failure first = db->failure;
        db->connection->engine->run_script(db->connection, "ROLLBACK");
        db->failure = first;
    }
    db->is_in_transaction = false;
    table_free(&db->escaped);
    uselocale(db->callers_locale);
    return !db->has_failed;
}

const char *db_stored_text(struct tagprof_db *db, const char *text)
{
    const char *next = text;

    while (*next && (unsigned char)*next < 0x80)
        next++;
    if (!*next)
        return text;

    char *valid = escape_to_unicode(text);
    if (strcmp(valid, text) != 0)
        text = table_pool(&db->escaped, valid);
    free(valid);
    return text;
}

static void escape(struct tagprof_db *db, struct datum *data, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (data[i].text && data[i].type == DATUM_TEXT)
            data[i].text = db_stored_text(db, data[i].text);
}

const struct datum *db_select(struct tagprof_db *db, const char *sql, struct datum *parameters,
                              size_t count)
{
    if (!end_statement(db))
        return NULL;
    escape(db, parameters, count);
    db->is_selecting = true;
    check(db, db->connection->engine->start(db->connection, sql,
                                            &(datum_array){parameters, count, count}));
    return db_next(db);
}

const struct datum *db_next(struct tagprof_db *db)
{
    if (db->has_failed || !db->is_selecting)
        return NULL;

    const enum step step = db->connection->engine->step(db->connection, &db->row);
    if (step == STEP_ROW)
        return db->row.items;
    check(db, step == STEP_DONE);
    end_statement(db);
    return NULL;
}

void db_copy(struct tagprof_db *db, const char *table, struct datum *row, size_t count)
{
    if (table != db->copied_table && end_statement(db)) {
        db->copied_table = table;
        check(db, db->connection->engine->start_copy(db->connection, table, count));
    }
    if (db->has_failed)
        return;
    escape(db, row, count);
    check(db, db->connection->engine->copy(db->connection, row));
}

unsigned db_choice(struct tagprof_db *db, struct datum datum, const char *const *names,
                   size_t count)
{
    for (unsigned i = 0; i < count; i++)
        if (strcmp(datum_text(datum), names[i]) == 0)
            return i;
    db_fail_in(db, "the database is damaged: it has '%s' where '%s' or the like belongs",
               datum_text(datum), names[0]);
    return 0;
}

static void find_trial(struct tagprof_db *db, const char *sql, int64_t trial)
{
    if (!DB_SELECT(db, sql, db_integer(trial)))
        db_fail_in(db, "there is no trial %" PRId64 "; 'tagprof db list' shows those there are",
                   trial);
}

void db_require_trial(struct tagprof_db *db, int64_t trial)
{
    find_trial(db, "SELECT id FROM trial WHERE id = $1", trial);
}

void db_lock_trial(struct tagprof_db *db, int64_t trial)
{
    find_trial(db, "UPDATE trial SET name = name WHERE id = $1 RETURNING id", trial);
}
