/* Finding a database, and making or checking its tables.  */
#include "lib/db/engine/session.h"

#include "lib/format/codec.h"

#include <string.h>
#include <sys/stat.h>

/* What makes each version of the schema from the one before.  Columns are only ever added at the
   end, so an earlier version is read as it is, and is upgraded only for a trial to be written.  */
static const char *const upgrades[SCHEMA_VERSION + 1] = {
    [2] = "ALTER TABLE run ADD COLUMN version integer NOT NULL DEFAULT 1;"
          "ALTER TABLE run ADD COLUMN cut_stacks bigint;"
          "ALTER TABLE run ADD COLUMN runnable_time bigint;"
          "ALTER TABLE file ADD COLUMN name text;"
          "ALTER TABLE metric ADD COLUMN twin integer;"
          "ALTER TABLE metric ADD COLUMN has_sampled_paths smallint;"
          "ALTER TABLE metric ADD COLUMN pace double precision;"
          "ALTER TABLE tally ADD COLUMN extent smallint;"
          "ALTER TABLE tally ADD COLUMN total bigint;"
          "ALTER TABLE sample ADD COLUMN weight bigint;",
};

extern const char db_schema_text[];

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Opens the comments of the schema that start with DIALECT.  */
static char *schema_for(const char *dialect)
{
    char *mark = memory_format("/*%s", dialect);
    const char *rest = db_schema_text;
    byte_array sql = {0};

    for (const char *start; (start = strstr(rest, mark));) {
        put_bytes(&sql, rest, (size_t)(start - rest));
        start += strlen(mark);
        rest = strstr(start, "*/");
        put_bytes(&sql, start, (size_t)(rest - start));
        rest += strlen("*/");
    }
    put_string(&sql, rest);
    free(mark);
    return (char *)sql.items;
}

static bool has_table_like(struct tagprof_db *db, const char *pattern)
{
    const struct datum *row = DB_SELECT(db, db->connection->engine->count_tables, db_text(pattern));

    return row && row->integer;
}

/* Returns whether the tables are there, whatever their version.  */
static bool check_schema(struct tagprof_db *db)
{
    if (!has_table_like(db, "schema_version"))
        return false;

    const bool is_ours = has_table_like(db, "trial_view");
    const struct datum *row = DB_SELECT(db, "SELECT * FROM schema_version ORDER BY version DESC");
    const char *writer = row && db->row.count > 1 ? datum_text(row[1]) : "";
    if (row && row->integer > SCHEMA_VERSION && (is_ours || starts_with(writer, "tagprof")))
        db_fail_in(db,
                   "its schema has version %" PRId64 ", made by %s, which is newer than the "
                   "version %d that tagprof " PACKAGE_VERSION " knows; upgrade tagprof",
                   row->integer, writer, SCHEMA_VERSION);
    else if (!row || !is_ours || row->integer < 1)
        db_fail_in(db, "it has a table schema_version, but is not a database of tagprof's");
    else
        db->version = row->integer;
    return true;
}

/* A file gets its mode along with its tables.  After that, the mode is its owner's to choose.  */
static void set_version(struct tagprof_db *db)
{
    if (!db->has_failed && db->connection->engine->make_private)
        db->connection->engine->make_private(db->connection);
    db_run_script(db, "DELETE FROM schema_version");
    DB_RUN(db, "INSERT INTO schema_version VALUES ($1, $2)", db_integer(SCHEMA_VERSION),
           db_text("tagprof " PACKAGE_VERSION));
}

void db_upgrade(struct tagprof_db *db)
{
    /* Another writer may have been first.  */
    check_schema(db);
    if (db->has_failed || db->version == SCHEMA_VERSION)
        return;
    for (int64_t version = db->version + 1; version <= SCHEMA_VERSION; version++)
        db_run_script(db, upgrades[version]);
    set_version(db);
    if (db->has_failed)
        failure_set(&db->failure,
                    "%s (the owner of its tables must store a trial first, which "
                    "upgrades them to version %d)",
                    db->failure.message, SCHEMA_VERSION);
}

static void create_schema(struct tagprof_db *db)
{
    char *sql = schema_for(db->connection->engine->dialect);

    if (db->connection->engine == &sqlite_engine && has_table_like(db, "%"))
        db_fail_in(db, "it has another program's tables; name a new file");
    db_run_script(db, sql);
    set_version(db);
    free(sql);
}

/* Of several first users, one makes the tables and the others find them.  */
static bool prepare_schema(struct tagprof_db *db)
{
    db_enter(db, ACCESS_READ);
    const bool is_there = check_schema(db);
    if (!db_leave(db) || is_there)
        return !db->has_failed;

    db_enter(db, ACCESS_ALONE);
    if (!check_schema(db))
        create_schema(db);
    return db_leave(db);
}

/* Null if the user has no data folder.  */
static char *usual_file(bool creates)
{
    const char *data = getenv("XDG_DATA_HOME");
    const char *home = getenv("HOME");
    char *path = data && *data == '/' ? memory_format("%s/tagprof/profiles.db", data)
                 : home && *home      ? memory_format("%s/.local/share/tagprof/profiles.db", home)
                                      : NULL;

    for (char *slash = path; creates && slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    return path;
}

static void connect_to(struct tagprof_db *db, const char *location, bool creates)
{
    const bool is_url =
        starts_with(location, "postgresql://") || starts_with(location, "postgres://");

    /* It is not quoted, for it may hold a password.  */
    if (!is_url && (strstr(location, "://") || strstr(location, "password=") ||
                    strcasestr(location, "postgresql:") || strcasestr(location, "postgres:"))) {
        db_fail(db, "a database is a file, or a URL that starts with postgresql://");
        return;
    }
    db->connection = (is_url ? &postgresql_engine : &sqlite_engine)
                         ->open(location, creates, &db->name, &db->failure);
    if (!db->connection)
        db_fail(db, "%s%s%s", tagprof_db_name(db), db->name ? ": " : "", db->failure.message);
}

static void disconnect(struct tagprof_db *db)
{
    if (db->connection)
        db->connection->engine->close(db->connection);
    db->connection = NULL;
}

tagprof_db *tagprof_db_open(const char *location, unsigned flags)
{
    struct tagprof_db *db = MEMORY_NEW(struct tagprof_db, 1);
    const bool creates = flags & TAGPROF_DB_CREATE;
    char *usual = NULL;

    db->own_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!location || !*location)
        location = getenv("TAGPROF_DB");
    if (!location || !*location)
        location = usual = usual_file(creates);
    if (location)
        connect_to(db, location, creates);
    else
        db_fail(db, "HOME is not set; name a database with --db or TAGPROF_DB");
    if (db->connection && !prepare_schema(db))
        disconnect(db);
    db->refuses_writes = db->connection && db->connection->is_stand_in;
    free(usual);
    return db;
}

void tagprof_db_close(tagprof_db *db)
{
    if (!db)
        return;
    disconnect(db);
    freelocale(db->own_locale);
    array_free(&db->row);
    free(db->name);
    free(db);
}

const char *tagprof_db_error(const tagprof_db *db)
{
    return db->has_failed ? db->failure.message : NULL;
}

const char *tagprof_db_name(const tagprof_db *db)
{
    return db->name ? db->name : "";
}
