#include "lib/db/store/recordings.h"

#include "lib/format/codec.h"
#include "lib/format/recording.h"
#include "lib/format/secrets.h"
#include "lib/import/recording/load.h"

#include <string.h>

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
    secrets_mask_recording(bytes);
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

void recordings_write(struct tagprof_db *db, int64_t trial, const recording_array *recordings,
                      const struct profile *profile)
{
    index_array inputs = {0};

    for (uint32_t i = 0; i < profile->run.inputs.count; i++)
        if (strcmp(profile->run.inputs.items[i].format, RECORDING_FORMAT) == 0)
            array_push(&inputs, i);
    for (size_t i = 0; i < inputs.count && inputs.count == recordings->count; i++) {
        const byte_array *bytes = &recordings->items[i];

        for (size_t at = 0; at < bytes->count; at += PART_SIZE)
            DB_COPY(db, "recording_part", db_integer(trial), db_index(inputs.items[i]),
                    db_integer(at / PART_SIZE),
                    db_bytes(bytes->items + at,
                             bytes->count - at < PART_SIZE ? bytes->count - at : PART_SIZE));
    }
    array_free(&inputs);
}

void recordings_free(recording_array *recordings)
{
    ARRAY_EACH (bytes, recordings)
        array_free(bytes);
    array_free(recordings);
}
