/* The numbers and strings that the formats are made of: LEB128, and text ended by a zero.  */
#ifndef TAGPROF_FORMAT_CODEC_H
#define TAGPROF_FORMAT_CODEC_H

#include "lib/base/array.h"

#include <stdbool.h>

void put_bytes(byte_array *out, const void *bytes, size_t size);
void put_number(byte_array *out, uint64_t number);
void put_signed(byte_array *out, int64_t number);
void put_string(byte_array *out, const char *string);
void put_fixed(byte_array *out, uint64_t number, size_t size); /* Little-endian.  */

/* Reading past the end sets DAMAGED, empties the cursor and yields zeros and empty strings,
   so a reader checks once, when it is done.  */
struct cursor {
    const uint8_t *next;
    size_t left;
    bool damaged;
};

void cursor_reject(struct cursor *in);
struct cursor get_bytes(struct cursor *in, uint64_t size);
uint64_t get_long_number(struct cursor *in);
const char *get_string(struct cursor *in);
uint64_t get_fixed(struct cursor *in, size_t size);

/* The same, for what a linker or a kernel wrote in its own machine's order.  */
uint64_t get_word(struct cursor *in, size_t size, bool is_big_endian);

/* Most have one byte, and a program waits while its dictionary is read.  */
static inline uint64_t get_number(struct cursor *in)
{
    if (!in->left || *in->next >= 0x80)
        return get_long_number(in);
    in->left--;
    return *in->next++;
}

static inline int64_t get_signed(struct cursor *in)
{
    uint64_t number = get_number(in);

    return (int64_t)(number & 1 ? ~(number >> 1) : number >> 1);
}

/* A number that must be less than LIMIT.  */
static inline uint32_t get_index(struct cursor *in, uint64_t limit)
{
    uint64_t index = get_number(in);

    if (index < limit && index < NO_INDEX)
        return (uint32_t)index;
    cursor_reject(in);
    return 0;
}

#endif
