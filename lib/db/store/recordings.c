#include "lib/db/store/recordings.h"

#include "lib/format/codec.h"
#include "lib/format/recording.h"

enum {
    PART_SIZE = 1 << 20 /* Both engines limit the size of a value.  */
};

bool recordings_add_file(recording_array *recordings, const char *path)
{
    FILE *file = recording_is_at(path) ? fopen(path, "rbe") : NULL;

    if (!file)
        return false;

    byte_array *bytes = array_extend(recordings, 1);
    while (!feof(file) && !ferror(file)) {
        array_reserve(bytes, BUFSIZ);
        bytes->count += fread(bytes->items + bytes->count, 1, bytes->capacity - bytes->count, file);
    }

    const bool is_whole = !ferror(file);
    fclose(file);
    return is_whole;
}

void recordings_read(struct tagprof_db *db, int64_t trial, recording_array *recordings)
{
    byte_array *bytes = NULL;

    DB_EACH (row, db, "SELECT id, content FROM recording_part WHERE trial = $1 ORDER BY input, id",
             db_integer(trial)) {
        if (!bytes || row[0].integer == 0)
            bytes = array_extend(recordings, 1);
        put_bytes(bytes, row[1].text, row[1].size);
    }
}

void recordings_write(struct tagprof_db *db, int64_t trial, const recording_array *recordings)
{
    ARRAY_EACH (bytes, recordings)
        for (size_t at = 0; at < bytes->count; at += PART_SIZE)
            DB_COPY(db, "recording_part", db_integer(trial), db_integer(bytes - recordings->items),
                    db_integer(at / PART_SIZE),
                    db_bytes(bytes->items + at,
                             bytes->count - at < PART_SIZE ? bytes->count - at : PART_SIZE));
}

void recordings_free(recording_array *recordings)
{
    ARRAY_EACH (bytes, recordings)
        array_free(bytes);
    array_free(recordings);
}
