/* What an x86-64 site that is not one of the program's instructions holds while it is off: one
   no-op, as long as the instruction that replaces it.  */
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

#endif
