/* Statements and transactions on either engine.

   A failure sticks: until db_leave, later statements do nothing and select nothing, so code checks
   once, at the end.  One statement is under way at a time, and the next one ends it.  */
#ifndef TAGPROF_DB_ENGINE_SESSION_H
#define TAGPROF_DB_ENGINE_SESSION_H

#include "include/tagprof-db.h"
#include "lib/base/table.h"
#include "lib/db/engine/engine.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>

enum {
    SCHEMA_VERSION = 2
};

struct tagprof_db {
    struct connection *connection; /* Null if it could not be opened.  */
    char *name;
    int64_t version; /* Of the schema when it was last read; 0 if this made it.  */
    struct failure failure;
    bool has_failed;
    bool refuses_writes;
    unsigned depth; /* Of db_enter.  */
    bool is_in_transaction;
    bool is_selecting;
    const char *copied_table;
    datum_array row;
    struct table escaped; /* Text that had to be changed, until db_leave.  */
    locale_t own_locale;
    locale_t callers_locale;
};

enum access {
    ACCESS_MEMORY, /* No statement is run.  */
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_ALONE,
    ACCESS_STORE /* To write a trial's data.  An earlier schema is upgraded, if all goes well.  */
};

/* These enclose each function of the API, in the C locale.  They nest, and the outermost pair is
   the transaction.  db_leave returns whether all went well.  */
void db_enter(struct tagprof_db *db, enum access access);
bool db_leave(struct tagprof_db *db);

/* Brings the schema up to date, in a transaction that runs alone.  db_enter calls this.  */
void db_upgrade(struct tagprof_db *db);

/* Only the first failure is kept.  The second form names the database before the cause.  */
void db_fail(struct tagprof_db *db, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define db_fail_in(db, format, ...) db_fail((db), "%s: " format, (db)->name, ##__VA_ARGS__)

static inline struct datum db_integer(int64_t integer)
{
    return (struct datum){DATUM_INTEGER, .integer = integer};
}

/* In these, NO_INDEX, NAN and a null pointer are null.  */
static inline struct datum db_index(uint32_t index)
{
    return (struct datum){DATUM_INTEGER, index == NO_INDEX, .integer = index};
}

static inline struct datum db_real(double real)
{
    return (struct datum){DATUM_REAL, isnan(real), .real = real};
}

static inline struct datum db_text(const char *text)
{
    return (struct datum){DATUM_TEXT, !text, .text = text};
}

static inline struct datum db_bytes(const void *bytes, size_t size)
{
    return (struct datum){DATUM_BYTES, !bytes, .text = bytes, .size = size};
}

/* And back.  */
static inline uint32_t datum_index(struct datum datum)
{
    return datum.is_null ? NO_INDEX : (uint32_t)datum.integer;
}

static inline double datum_real(struct datum datum)
{
    return datum.is_null ? NAN : datum.real;
}

/* Column N of the row at hand, which is null if an earlier version of the schema lacks it.  */
static inline struct datum db_column(const struct tagprof_db *db, size_t n)
{
    return n < db->row.count ? db->row.items[n] : (struct datum){.is_null = true};
}

/* These two are null, and empty, for what is not text.  */
static inline const char *datum_text_or_null(struct datum datum)
{
    return datum.type == DATUM_TEXT ? datum.text : NULL;
}

static inline const char *datum_text(struct datum datum)
{
    const char *text = datum_text_or_null(datum);

    return text ? text : "";
}

/* The position of DATUM's text among COUNT NAMES.  Any other text is a failure, and gives 0.  */
unsigned db_choice(struct tagprof_db *db, struct datum datum, const char *const *names,
                   size_t count);

/* TEXT as it is stored.  It lasts as long as TEXT, or until db_leave.  */
const char *db_stored_text(struct tagprof_db *db, const char *text);

#define DB_DATA(...) \
    (struct datum[]){__VA_ARGS__}, sizeof((struct datum[]){__VA_ARGS__}) / sizeof(struct datum)

/* Starts SQL, with the parameters that follow it, and returns its first row, or null.  A row lasts
   until the next call.  */
#define DB_SELECT(db, sql, ...) db_select((db), (sql), DB_DATA(__VA_ARGS__))
const struct datum *db_select(struct tagprof_db *db, const char *sql, struct datum *parameters,
                              size_t count);
const struct datum *db_next(struct tagprof_db *db);

/* NOLINTBEGIN(bugprone-macro-parentheses): ROW is the name of a new pointer.  */
#define DB_EACH(row, db, ...) \
    for (const struct datum *row = DB_SELECT(db, __VA_ARGS__); row; row = db_next(db))
/* NOLINTEND(bugprone-macro-parentheses) */

/* For a statement that selects nothing.  */
#define DB_RUN(db, ...) (void)DB_SELECT(db, __VA_ARGS__)
void db_run_script(struct tagprof_db *db, const char *script);

/* Adds a row, with all its columns, to TABLE.  That is fast if the last statement did the same.  */
#define DB_COPY(db, table, ...) db_copy((db), (table), DB_DATA(__VA_ARGS__))
void db_copy(struct tagprof_db *db, const char *table, struct datum *row, size_t count);

/* These fail if there is no such TRIAL.  The second keeps other writers off it.  */
void db_require_trial(struct tagprof_db *db, int64_t trial);
void db_lock_trial(struct tagprof_db *db, int64_t trial);

#endif
