/* What the decoders that use Capstone share.  */
#ifndef TAGPROF_ISA_CAPSTONE_H
#define TAGPROF_ISA_CAPSTONE_H

#include "lib/isa/instruction.h"

#include <capstone/capstone.h>

/* It is opened when it is first used.  */
struct disassembler {
    cs_arch architecture;
    cs_mode mode;
    csh handle;
};

/* The instruction at the start of the SIZE bytes of CODE, with its details, for cs_free; or null.
 */
cs_insn *disassemble(struct disassembler *disassembler, const uint8_t *code, size_t size,
                     uint64_t address);

void take_text(struct instruction *decoded, const cs_insn *instruction);

/* These two are for a machine whose effects are found with its own numbers for registers, among
   which the stack pointer is STACK.  The first fills in what DECODED writes, and its data.  */
void take_effect(struct instruction *decoded, const struct effect *effect, uint8_t stack);
void renumber_stack(struct effect *effect, uint8_t stack);

/* Makes EFFECT that of a load into REG from its place, or of a store.  */
void make_transfer(struct effect *effect, uint8_t reg, bool stores);

/* Makes it a sum or a product, with a term for each register that is not NO_REGISTER.  */
void make_operation(struct effect *effect, enum operation operation, uint8_t result,
                    struct effect_term first, struct effect_term second);

#endif
