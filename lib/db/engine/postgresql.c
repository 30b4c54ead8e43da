/* PostgreSQL.  Parameters, rows and copies all travel in its binary form.  */
#include "lib/db/engine/engine.h"
#include "lib/db/engine/libpq.h"

#include "lib/format/codec.h"

#include <endian.h>
#include <string.h>

/* The numbers of its types.  */
enum {
    TYPE_BYTEA = 17,
    TYPE_BIGINT = 20,
    TYPE_SMALLINT = 21,
    TYPE_INTEGER = 23,
    TYPE_TEXT = 25,
    TYPE_DOUBLE = 701
};

enum {
    BINARY = 1,
    MOST_PARAMETERS = 24,
    COPY_BUFFER_SIZE = 1 << 16
};

struct postgresql {
    struct connection base;
    struct libpq pq;
    PGconn *server;
    PGresult *result;
    bool is_copying;
    index_array widths; /* Of the numbers in each column of a copy.  */
    byte_array buffer;
};

static struct postgresql *own(struct connection *connection)
{
    return (struct postgresql *)connection;
}

static bool failed(struct postgresql *self)
{
    return libpq_fail(&self->pq, self->server, self->result, self->base.failure);
}

static ExecStatusType take_result(struct postgresql *self, PGresult *result)
{
    self->pq.clear(self->result);
    self->result = result;
    return self->pq.resultStatus(result);
}

static void finish(struct connection *connection)
{
    struct postgresql *self = own(connection);

    if (self->is_copying)
        self->pq.putCopyEnd(self->server, "given up");
    self->is_copying = false;
    do
        take_result(self, self->pq.getResult(self->server));
    while (self->result && self->pq.status(self->server) == CONNECTION_OK);
}

static void close_postgresql(struct connection *connection)
{
    struct postgresql *self = own(connection);

    self->pq.clear(self->result);
    self->pq.finish(self->server);
    array_free(&self->widths);
    array_free(&self->buffer);
    free(self);
}

static struct connection *open_postgresql(const char *location, bool creates, char **name,
                                          struct failure *failure)
{
    struct postgresql *self = MEMORY_NEW(struct postgresql, 1);

    (void)creates;
    self->base = (struct connection){&postgresql_engine, failure, false};
    if (libpq_load(&self->pq, failure))
        self->server = libpq_connect(&self->pq, location, name, failure);
    if (self->server)
        return &self->base;
    free(self);
    return NULL;
}

static bool run_expecting(struct postgresql *self, const char *sql, ExecStatusType expected)
{
    return take_result(self, self->pq.exec(self->server, sql)) == expected || failed(self);
}

static bool run_script(struct connection *connection, const char *script)
{
    return run_expecting(own(connection), script, PGRES_COMMAND_OK);
}

static uint64_t bits_of(const struct datum *number)
{
    uint64_t bits = (uint64_t)number->integer;

    if (number->type == DATUM_REAL)
        memcpy(&bits, &number->real, sizeof bits);
    return bits;
}

static size_t size_of(const struct datum *text)
{
    return text->type == DATUM_TEXT ? strlen(text->text) : text->size;
}

static bool start(struct connection *connection, const char *sql, const datum_array *parameters)
{
    static const Oid type_of[] = {[DATUM_INTEGER] = TYPE_BIGINT,
                                  [DATUM_REAL] = TYPE_DOUBLE,
                                  [DATUM_TEXT] = TYPE_TEXT,
                                  [DATUM_BYTES] = TYPE_BYTEA};
    struct postgresql *self = own(connection);
    Oid types[MOST_PARAMETERS];
    uint64_t numbers[MOST_PARAMETERS];
    const char *values[MOST_PARAMETERS];
    int sizes[MOST_PARAMETERS];
    int formats[MOST_PARAMETERS];
    int count = 0;

    for (; count < (int)parameters->count && count < MOST_PARAMETERS; count++) {
        const struct datum *datum = &parameters->items[count];
        types[count] = type_of[datum->type];
        numbers[count] = htobe64(bits_of(datum));
        values[count] = datum->is_null ? NULL : datum->text ? datum->text : (char *)&numbers[count];
        sizes[count] = (int)(datum->text ? size_of(datum) : sizeof *numbers);
        formats[count] = BINARY;
    }
    take_result(self, NULL);
    return (self->pq.sendQueryParams(self->server, sql, count, types, values, sizes, formats,
                                     BINARY) &&
            self->pq.setSingleRowMode(self->server)) ||
           failed(self);
}

static struct datum column(const struct postgresql *self, int index)
{
    const char *value = self->pq.getvalue(self->result, 0, index);
    const size_t size = (size_t)self->pq.getlength(self->result, 0, index);
    const Oid type = self->pq.ftype(self->result, index);
    struct datum datum = {.is_null = self->pq.getisnull(self->result, 0, index)};

    if (datum.is_null)
        return datum;
    if (type == TYPE_BYTEA)
        return (struct datum){DATUM_BYTES, .text = value, .size = size};
    if (type != TYPE_BIGINT && type != TYPE_INTEGER && type != TYPE_SMALLINT && type != TYPE_DOUBLE)
        return (struct datum){DATUM_TEXT, .text = value};

    uint64_t bits = (int8_t)*value < 0 ? UINT64_MAX : 0;
    for (size_t i = 0; i < size; i++)
        bits = bits << 8 | (uint8_t)value[i];
    datum.type = type == TYPE_DOUBLE ? DATUM_REAL : DATUM_INTEGER;
    memcpy(type == TYPE_DOUBLE ? (void *)&datum.real : &datum.integer, &bits, sizeof bits);
    return datum;
}

static enum step step(struct connection *connection, datum_array *row)
{
    struct postgresql *self = own(connection);
    const ExecStatusType status = take_result(self, self->pq.getResult(self->server));

    if (status != PGRES_SINGLE_TUPLE)
        return status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK || failed(self)
                   ? STEP_DONE
                   : STEP_FAILED;
    row->count = 0;
    for (int i = 0, count = self->pq.nfields(self->result); i < count; i++)
        array_push(row, column(self, i));
    return STEP_ROW;
}

static void put_big_endian(byte_array *out, uint64_t number, size_t width)
{
    const uint64_t bytes = htobe64(number << 8 * (sizeof number - width));

    array_reserve(out, sizeof bytes);
    memcpy(out->items + out->count, &bytes, sizeof bytes);
    out->count += width;
}

/* A copy must give each number in just the width of its column.  */
static bool find_widths(struct postgresql *self, const char *table, size_t columns)
{
    char *sql = memory_format("SELECT * FROM %s LIMIT 0", table);
    const bool is_found = run_expecting(self, sql, PGRES_TUPLES_OK);

    self->widths.count = 0;
    for (int i = 0; is_found && i < (int)columns; i++) {
        const Oid type = self->pq.ftype(self->result, i);
        array_push(&self->widths, type == TYPE_SMALLINT ? 2 : type == TYPE_INTEGER ? 4 : 8);
    }
    free(sql);
    return is_found;
}

static bool start_copy(struct connection *connection, const char *table, size_t columns)
{
    /* A signature, no flags and no extension.  */
    static const char header[19] = "PGCOPY\n\377\r\n";
    struct postgresql *self = own(connection);
    char *sql = memory_format("COPY %s FROM STDIN (FORMAT binary)", table);

    self->is_copying = find_widths(self, table, columns) && run_expecting(self, sql, PGRES_COPY_IN);
    self->buffer.count = 0;
    put_bytes(&self->buffer, header, sizeof header);
    free(sql);
    return self->is_copying;
}

static bool send_buffer(struct postgresql *self)
{
    const int size = (int)self->buffer.count;

    self->buffer.count = 0;
    return self->pq.putCopyData(self->server, (const char *)self->buffer.items, size) == 1 ||
           failed(self);
}

static bool copy(struct connection *connection, const struct datum *row)
{
    struct postgresql *self = own(connection);
    byte_array *out = &self->buffer;

    put_big_endian(out, self->widths.count, 2);
    for (size_t i = 0; i < self->widths.count; i++) {
        const size_t size = row[i].text ? size_of(&row[i]) : self->widths.items[i];
        put_big_endian(out, row[i].is_null ? UINT32_MAX : size, 4);
        if (row[i].text)
            put_bytes(out, row[i].text, size);
        else if (!row[i].is_null)
            put_big_endian(out, bits_of(&row[i]), size);
    }
    return out->count < COPY_BUFFER_SIZE || send_buffer(self);
}

static bool finish_copy(struct connection *connection)
{
    struct postgresql *self = own(connection);

    put_big_endian(&self->buffer, UINT16_MAX, 2);
    self->is_copying = false;

    const bool is_done =
        send_buffer(self) &&
        ((self->pq.putCopyEnd(self->server, NULL) == 1 &&
          take_result(self, self->pq.getResult(self->server)) == PGRES_COMMAND_OK) ||
         failed(self));
    finish(connection);
    return is_done;
}

const struct engine postgresql_engine = {
    .dialect = "postgresql",
    .begin_reading = "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY",
    .begin_writing = "BEGIN ISOLATION LEVEL READ COMMITTED",
    /* The lock's number is "tagprof" in ASCII.  */
    .begin_alone = "BEGIN ISOLATION LEVEL READ COMMITTED; DO 'BEGIN "
                   "PERFORM pg_advisory_xact_lock(32758194194509670); END'",
    .count_tables = "SELECT count(*) FROM pg_tables WHERE tablename LIKE $1 "
                    "AND schemaname = ANY (current_schemas(false))",
    .open = open_postgresql,
    .close = close_postgresql,
    .run_script = run_script,
    .start = start,
    .step = step,
    .finish = finish,
    .start_copy = start_copy,
    .copy = copy,
    .finish_copy = finish_copy,
};
