/* What an x86-64 site that is not one of the program's instructions holds while it is off.

   Other threads run on while a site is patched, and one may stand between two of its instructions.
   So a site of several has its boundaries in the same places in every form, and any mixture of the
   first part of one form with the rest of another is harmless.  That holds for one recorder's
   forms; see arch_holds_offset for the next one's.  */
#ifndef TAGPROF_ABI_ARCH_X86_64_SITE_H
#define TAGPROF_ABI_ARCH_X86_64_SITE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline size_t site_off_size(bool is_jump)
{
    return is_jump ? 5 : 9;
}

static inline const uint8_t *site_off(size_t size)
{
    static const uint8_t for_jump[] = {0x0f, 0x1f, 0x44, 0, 0};
    static const uint8_t for_update[] = {0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0};

    return size == sizeof for_jump ? for_jump : for_update;
}

enum {
    WIDE_LOAD_SIZE = 9,
    WIDE_SITE_SIZE = WIDE_LOAD_SIZE + 8,
    WIDE_TURN_SIZE = WIDE_LOAD_SIZE + 8 + 8 + 6 + 9,
    TURN_SCRATCH = 11,
};

/* Fills CODE with a wide site or turn of that SIZE.  It sets the SCRATCH register to 0, where one
   that is on may load the sheet's offset, and has no-ops for the rest.  */
static inline void wide_site_off(uint8_t *code, size_t size, unsigned scratch)
{
    /* clang-format off */
    static const uint8_t off[WIDE_TURN_SIZE] = {
        0x65, 0x48, 0x8d, 0x04, 0x25, 0, 0, 0, 0, /* lea %gs:0, %rax */
        0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0,
        0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0,
        0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0};
    /* clang-format on */

    for (size_t i = 0; i < size; i++)
        code[i] = off[i];
    code[1] |= (uint8_t)(scratch >> 3 << 2);
    code[3] |= (uint8_t)((scratch & 7) << 3);
}

#endif
