/* Reading and writing x86-64 instructions.  */
#ifndef TAGPROF_RECORDER_X86_64_INSTRUCTION_H
#define TAGPROF_RECORDER_X86_64_INSTRUCTION_H

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <string.h>

enum {
    JUMP = 0xe9,
    JUMP_SIZE = 5
};

/* DWARF's number for the general register that instructions know as REG.  */
static inline uint8_t dwarf_number(unsigned reg)
{
    static const uint8_t numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};

    return numbers[reg % sizeof numbers];
}

static inline bool decode(const uint8_t *code, size_t size, ZydisDecodedInstruction *instruction)
{
    ZydisDecoder decoder;

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, instruction));
}

/* Fills in the last four bytes of an instruction that ends at END.  */
static inline void set_target(uint8_t *after, uint64_t end, uint64_t target)
{
    uint32_t distance = (uint32_t)(target - end);

    memcpy(after - sizeof distance, &distance, sizeof distance);
}

#endif
