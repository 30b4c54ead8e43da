/* For the code.c of a back end on which libgomp spins with no hint to the processor.  Its loop
   loads one word and counts, and does no more.  */
#ifndef TAGPROF_RECORDER_ARCH_POLLING_H
#define TAGPROF_RECORDER_ARCH_POLLING_H

#include "lib/isa/instruction.h"
#include "runtime/recorder/arch/arch.h"

enum {
    LONGEST_POLL = 40, /* In bytes.  */
    LONGEST_STEP = 6
};

static bool decode_step(struct binary *binary, uint64_t address, struct instruction *decoded,
                        struct effect *effect)
{
    const uint8_t *code = binary_bytes(binary, address, LONGEST_STEP);
    const struct isa *isa = isa_find(MACHINE_NAME);

    return code && isa->decode(code, LONGEST_STEP, address, decoded) &&
           isa->effect(code, LONGEST_STEP, address, effect) && decoded->falls_through;
}

bool arch_is_in_spin_loop(struct binary *binary, uint64_t address)
{
    struct instruction each = {0};
    struct effect effect;
    uint64_t end = address;
    unsigned loads = 0;

    for (; !each.target || each.target > address; end += each.size)
        if (end - address > LONGEST_POLL || !decode_step(binary, end, &each, &effect))
            return false;
    for (uint64_t at = each.target; at < end; at += each.size) {
        if (end - at > LONGEST_POLL || !decode_step(binary, at, &each, &effect) ||
            (effect.written >> MEMORY_REGISTER & 1) ||
            (effect.place.is_present && effect.size != sizeof(int)))
            return false;
        loads += effect.place.is_present;
    }
    return loads == 1;
}

#endif
