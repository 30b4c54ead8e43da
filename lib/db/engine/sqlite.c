/* SQLite.  It keeps its rollback journal: a load mostly appends, which that journal need not copy,
   and it works in home folders on NFS, where a write-ahead log does not.  */
#include "lib/db/engine/engine.h"

#include "lib/base/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BATCH_ROWS = 32, /* One statement for these takes half the time of one for each.  */
    LONGEST_PAUSE_MS = 50
};

struct sqlite {
    struct connection base;
    sqlite3 *handle;
    sqlite3_stmt *statement;

    /* Of a copy.  */
    const char *table;
    size_t columns;
    datum_array batch;
    struct arena texts; /* Of the batch.  */
};

static struct sqlite *own(struct connection *connection)
{
    return (struct sqlite *)connection;
}

static bool succeeded(struct sqlite *sqlite, int status)
{
    if (status == SQLITE_OK || status == SQLITE_DONE)
        return true;

    const int error = sqlite3_system_errno(sqlite->handle);
    if (error && (status == SQLITE_IOERR || status == SQLITE_CANTOPEN))
        return FAIL(sqlite->base.failure, "%s", strerror(error));
    return FAIL(sqlite->base.failure, "%s", sqlite3_errmsg(sqlite->handle));
}

/* A lock ends with its process, so waiting for one needs no limit.  */
static int wait_for_lock(void *unused, int tries)
{
    (void)unused;
    sqlite3_sleep(tries < LONGEST_PAUSE_MS ? tries + 1 : LONGEST_PAUSE_MS);
    return true;
}

static void finish(struct connection *connection)
{
    sqlite3_finalize(own(connection)->statement);
    own(connection)->statement = NULL;
    array_free(&own(connection)->batch);
    arena_free(&own(connection)->texts);
}

static void close_sqlite(struct connection *connection)
{
    finish(connection);
    sqlite3_close(own(connection)->handle);
    free(connection);
}

static bool run_script(struct connection *connection, const char *script)
{
    return succeeded(own(connection),
                     sqlite3_exec(own(connection)->handle, script, NULL, NULL, NULL));
}

/* SQLite would let everyone read a new file.  Its journals take the file's mode.  */
static void create_file(const char *path)
{
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);

    if (descriptor >= 0)
        close(descriptor);
}

/* SQLite never lets others write, so a file that does has had its mode chosen.  */
static void make_private(struct connection *connection)
{
    const char *path = sqlite3_db_filename(own(connection)->handle, "main");
    struct stat status;

    if (path && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        !(status.st_mode & (S_IWGRP | S_IWOTH)))
        chmod(path, status.st_mode & S_IRWXU);
}

static struct connection *open_sqlite(const char *location, bool creates, char **name,
                                      struct failure *failure)
{
    struct sqlite *sqlite = MEMORY_NEW(struct sqlite, 1);
    const bool is_absent = !creates && access(location, F_OK) != 0 && errno == ENOENT;
    /* With a folder before it, no name has a special meaning to SQLite.  */
    char *path = memory_format("%s%s", *location == '/' ? "" : "./", location);

    if (creates)
        create_file(path);

    const int status =
        sqlite3_open_v2(is_absent ? ":memory:" : path, &sqlite->handle,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL);

    free(path);
    *name = memory_format("%s%s", location, is_absent ? " (no such file)" : "");
    sqlite->base = (struct connection){&sqlite_engine, failure, is_absent};
    if (succeeded(sqlite, status) &&
        succeeded(sqlite, sqlite3_busy_handler(sqlite->handle, wait_for_lock, NULL)) &&
        run_script(&sqlite->base, "PRAGMA trusted_schema = OFF; PRAGMA cache_size = -16384"))
        return &sqlite->base;
    close_sqlite(&sqlite->base);
    return NULL;
}

static int bind(sqlite3_stmt *statement, int index, const struct datum *datum)
{
    if (datum->is_null)
        return sqlite3_bind_null(statement, index);
    switch (datum->type) {
    case DATUM_INTEGER:
        return sqlite3_bind_int64(statement, index, datum->integer);
    case DATUM_REAL:
        return sqlite3_bind_double(statement, index, datum->real);
    case DATUM_TEXT:
        return sqlite3_bind_text(statement, index, datum->text, -1, SQLITE_TRANSIENT);
    default:
        return sqlite3_bind_blob64(statement, index, datum->size ? datum->text : "", datum->size,
                                   SQLITE_TRANSIENT);
    }
}

static bool prepare(struct sqlite *sqlite, const char *sql)
{
    return succeeded(sqlite, sqlite3_prepare_v2(sqlite->handle, sql, -1, &sqlite->statement, NULL));
}

static bool start(struct connection *connection, const char *sql, const datum_array *parameters)
{
    struct sqlite *sqlite = own(connection);
    bool is_bound = prepare(sqlite, sql);

    /* To SQLite, $2 is a name, and its index depends on where it first appears.  */
    for (size_t i = 0; is_bound && i < parameters->count; i++) {
        char name[24];
        snprintf(name, sizeof name, "$%zu", i + 1);
        is_bound = succeeded(sqlite, bind(sqlite->statement,
                                          sqlite3_bind_parameter_index(sqlite->statement, name),
                                          &parameters->items[i]));
    }
    return is_bound;
}

static struct datum column(sqlite3_stmt *statement, int index)
{
    sqlite3_value *value = sqlite3_column_value(statement, index);

    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
        return (struct datum){DATUM_INTEGER, .integer = sqlite3_value_int64(value)};
    case SQLITE_FLOAT:
        return (struct datum){DATUM_REAL, .real = sqlite3_value_double(value)};
    case SQLITE_TEXT:
        return (struct datum){DATUM_TEXT, .text = (const char *)sqlite3_value_text(value)};
    case SQLITE_BLOB: {
        const char *bytes = sqlite3_value_blob(value);
        return (struct datum){DATUM_BYTES, .text = bytes, .size = sqlite3_value_bytes(value)};
    }
    default:
        return (struct datum){.is_null = true};
    }
}

static enum step step(struct connection *connection, datum_array *row)
{
    sqlite3_stmt *statement = own(connection)->statement;
    const int status = sqlite3_step(statement);

    if (status != SQLITE_ROW)
        return succeeded(own(connection), status) ? STEP_DONE : STEP_FAILED;
    row->count = 0;
    for (int i = 0, count = sqlite3_column_count(statement); i < count; i++)
        array_push(row, column(statement, i));
    return STEP_ROW;
}

static bool prepare_insertion(struct sqlite *sqlite)
{
    sqlite3_str *text = sqlite3_str_new(sqlite->handle);

    /* OR FAIL spares each statement a journal of its own; the transaction is undone as a whole.  */
    sqlite3_str_appendf(text, "INSERT OR FAIL INTO %s VALUES (?", sqlite->table);
    for (size_t i = 1; i < sqlite->batch.count; i++)
        sqlite3_str_appendall(text, i % sqlite->columns ? ",?" : "),(?");
    sqlite3_str_appendall(text, ")");
    sqlite3_finalize(sqlite->statement);

    char *sql = sqlite3_str_finish(text);
    const bool is_prepared = prepare(sqlite, sql);
    sqlite3_free(sql);
    return is_prepared;
}

static bool insert_batch(struct sqlite *sqlite)
{
    const int count = (int)sqlite->batch.count;
    bool is_done =
        (sqlite->statement && sqlite3_bind_parameter_count(sqlite->statement) == count) ||
        prepare_insertion(sqlite);

    for (int i = 0; is_done && i < count; i++)
        is_done = succeeded(sqlite, bind(sqlite->statement, i + 1, &sqlite->batch.items[i]));
    is_done = is_done && succeeded(sqlite, sqlite3_step(sqlite->statement));
    sqlite3_reset(sqlite->statement);
    sqlite->batch.count = 0;
    arena_free(&sqlite->texts);
    return is_done;
}

static bool start_copy(struct connection *connection, const char *table, size_t columns)
{
    own(connection)->table = table;
    own(connection)->columns = columns;
    return true;
}

static bool copy(struct connection *connection, const struct datum *row)
{
    struct sqlite *sqlite = own(connection);

    for (size_t i = 0; i < sqlite->columns; i++) {
        array_push(&sqlite->batch, row[i]);
        if (!row[i].text)
            continue;
        const size_t size = row[i].type == DATUM_TEXT ? strlen(row[i].text) : row[i].size;
        array_last(&sqlite->batch)->text =
            memcpy(arena_new(&sqlite->texts, size + 1), row[i].text, size);
    }
    return sqlite->batch.count < BATCH_ROWS * sqlite->columns || insert_batch(sqlite);
}

static bool finish_copy(struct connection *connection)
{
    const bool is_done = !own(connection)->batch.count || insert_batch(own(connection));

    finish(connection);
    return is_done;
}

const struct engine sqlite_engine = {
    .dialect = "sqlite",
    .begin_reading = "BEGIN",
    .begin_writing = "BEGIN IMMEDIATE",
    .begin_alone = "BEGIN IMMEDIATE",
    .count_tables = "SELECT count(*) FROM sqlite_master WHERE name LIKE $1",
    .open = open_sqlite,
    .close = close_sqlite,
    .make_private = make_private,
    .run_script = run_script,
    .start = start,
    .step = step,
    .finish = finish,
    .start_copy = start_copy,
    .copy = copy,
    .finish_copy = finish_copy,
};
