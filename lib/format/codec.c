#include "lib/format/codec.h"

#include <string.h>

void put_bytes(byte_array *out, const void *bytes, size_t size)
{
    if (!size)
        return;
    array_reserve(out, size);
    memcpy(out->items + out->count, bytes, size);
    out->count += size;
}

void put_number(byte_array *out, uint64_t number)
{
    uint8_t bytes[10];
    size_t size = 0;

    for (; number >= 0x80; number >>= 7)
        bytes[size++] = (uint8_t)(number | 0x80);
    bytes[size++] = (uint8_t)number;
    put_bytes(out, bytes, size);
}

/* The sign goes in the lowest bit, which keeps small differences short.  */
void put_signed(byte_array *out, int64_t number)
{
    put_number(out, number < 0 ? ~((uint64_t)number << 1) : (uint64_t)number << 1);
}

void put_string(byte_array *out, const char *string)
{
    put_bytes(out, string, strlen(string) + 1);
}

void put_fixed(byte_array *out, uint64_t number, size_t size)
{
    for (; size--; number >>= 8)
        array_push(out, (uint8_t)number);
}

void cursor_reject(struct cursor *in)
{
    in->left = 0;
    in->damaged = true;
}

struct cursor get_bytes(struct cursor *in, uint64_t size)
{
    if (size > in->left) {
        cursor_reject(in);
        return *in;
    }
    struct cursor part = {in->next, size, false};
    if (size) /* An empty cursor may be null.  */
        in->next += size;
    in->left -= size;
    return part;
}

uint64_t get_long_number(struct cursor *in)
{
    uint64_t number = 0;

    for (unsigned shift = 0; in->left && shift < 64; shift += 7) {
        uint8_t byte = *in->next++;
        in->left--;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    cursor_reject(in);
    return 0;
}

const char *get_string(struct cursor *in)
{
    const uint8_t *end = in->left ? memchr(in->next, 0, in->left) : NULL;

    if (!end) {
        cursor_reject(in);
        return "";
    }
    return (const char *)get_bytes(in, end + 1 - in->next).next;
}

uint64_t get_fixed(struct cursor *in, size_t size)
{
    struct cursor bytes = get_bytes(in, size);
    uint64_t number = 0;

    while (bytes.left--)
        number = number << 8 | bytes.next[bytes.left];
    return number;
}

uint64_t get_word(struct cursor *in, size_t size, bool is_big_endian)
{
    const uint64_t word = get_fixed(in, size);

    return is_big_endian ? __builtin_bswap64(word) >> 8 * (sizeof word - size) : word;
}
