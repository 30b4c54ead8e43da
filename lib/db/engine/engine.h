/* What a database engine provides.  Statements are in the SQL that SQLite and PostgreSQL share,
   with parameters $1, $2...  A connection has one statement or one copy under way at a time.  */
#ifndef TAGPROF_DB_ENGINE_ENGINE_H
#define TAGPROF_DB_ENGINE_ENGINE_H

#include "lib/base/array.h"
#include "lib/base/failure.h"

enum datum_type {
    DATUM_INTEGER,
    DATUM_REAL,
    DATUM_TEXT,
    DATUM_BYTES
};

/* A parameter, or a column of a row.  The members that its type does not use are zero.  */
struct datum {
    enum datum_type type;
    bool is_null;
    int64_t integer;
    double real;
    const char *text; /* Or the bytes.  */
    size_t size;      /* Of the bytes.  */
};

typedef ARRAY(struct datum) datum_array;

/* Each engine's own state starts with this.  */
struct connection {
    const struct engine *engine;
    struct failure *failure; /* Where a function that returns false describes the cause.  */
    bool is_stand_in;        /* Empty, and in memory, for a file that does not exist.  */
};

enum step {
    STEP_ROW,
    STEP_DONE,
    STEP_FAILED
};

struct engine {
    const char *dialect; /* As schema.sql names it.  */

    /* These begin a transaction that sees one state of the database; one that may write; and one
       that no other of its kind runs beside.  */
    const char *begin_reading;
    const char *begin_writing;
    const char *begin_alone;

    const char *count_tables; /* Selects how many tables have a name LIKE $1.  */

    /* Sets *NAME, which is to be freed, to what messages may call the database.  A database that
       does not exist, and that CREATES does not allow to be made, is opened as an empty one.  */
    struct connection *(*open)(const char *location, bool creates, char **name,
                               struct failure *failure);
    void (*close)(struct connection *connection);

    /* Closes the database to other users, unless it was shared with them on purpose.  Null if that
       is for a server to decide.  */
    void (*make_private)(struct connection *connection);

    /* Runs statements that have no parameters.  */
    bool (*run_script)(struct connection *connection, const char *script);

    /* STEP sets ROW, which lasts until the next call.  FINISH drops the rows that are left.  */
    bool (*start)(struct connection *connection, const char *sql, const datum_array *parameters);
    enum step (*step)(struct connection *connection, datum_array *row);
    void (*finish)(struct connection *connection);

    /* The fastest way to add many rows.  Each has all the columns of the table.  */
    bool (*start_copy)(struct connection *connection, const char *table, size_t columns);
    bool (*copy)(struct connection *connection, const struct datum *row);
    bool (*finish_copy)(struct connection *connection);
};

extern const struct engine sqlite_engine;
extern const struct engine postgresql_engine;

#endif
