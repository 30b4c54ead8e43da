/* Numbers in binary files.  Reading beyond the end fails, and gives zeros.  */
#ifndef TAGPROF_IMPORT_COMMON_BYTES_H
#define TAGPROF_IMPORT_COMMON_BYTES_H

#include "lib/import/common/import.h"

struct reader {
    struct import *import;
    const uint8_t *bytes;
    size_t size;
    size_t next;
    size_t base; /* Where the bytes lie in the file.  */
    bool is_big_endian;
};

struct reader reader_of(struct import *import, bool is_big_endian);

/* The next SIZE bytes, or null.  */
const uint8_t *read_bytes(struct reader *reader, uint64_t size);
uint64_t read_integer(struct reader *reader, size_t size);
double read_double(struct reader *reader);

/* COUNT, if as many items of SIZE bytes can follow; or else 0.  */
size_t read_checked_count(struct reader *reader, uint64_t count, uint64_t size);

uint64_t integer_in(const uint8_t *bytes, size_t size, bool is_big_endian);

#endif
