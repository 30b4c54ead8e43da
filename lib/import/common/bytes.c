#include "lib/import/common/bytes.h"

#include <string.h>

struct reader reader_of(struct import *import, bool is_big_endian)
{
    return (struct reader){import, import->contents.bytes.items, import->contents.bytes.count,
                           .is_big_endian = is_big_endian};
}

size_t read_checked_count(struct reader *reader, uint64_t count, uint64_t size)
{
    if (reader->import->has_failed)
        return 0;
    reader->import->line = 0;
    if (reader->next <= reader->size) {
        reader->import->offset = reader->base + reader->next;
        if (count <= (reader->size - reader->next) / (size ? size : 1))
            return count;
    }
    return import_fail(
        reader->import,
        "the file is cut short or damaged: it ends too soon for what should be there");
}

const uint8_t *read_bytes(struct reader *reader, uint64_t size)
{
    reader->next += read_checked_count(reader, size, 1);
    return reader->import->has_failed ? NULL : reader->bytes + reader->next - size;
}

uint64_t integer_in(const uint8_t *bytes, size_t size, bool is_big_endian)
{
    uint64_t number = 0;

    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[is_big_endian ? i : size - 1 - i];
    return number;
}

uint64_t read_integer(struct reader *reader, size_t size)
{
    const uint8_t *bytes = read_bytes(reader, size);

    return bytes ? integer_in(bytes, size, reader->is_big_endian) : 0;
}

double read_double(struct reader *reader)
{
    const uint64_t bits = read_integer(reader, sizeof bits);
    double number;

    memcpy(&number, &bits, sizeof number);
    return number;
}
