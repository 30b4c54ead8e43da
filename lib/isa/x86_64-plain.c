/* x86-64 instructions through Capstone, for a machine that Zydis does not run on.  This gives what
   a listing needs, and no effects.  */
#include "lib/isa/capstone.h"

static struct disassembler capstone = {CS_ARCH_X86, CS_MODE_64, 0};

static bool decode_instruction(const uint8_t *code, size_t size, uint64_t address,
                               struct instruction *decoded)
{
    cs_insn *instruction = disassemble(&capstone, code, size, address);

    if (!instruction)
        return false;

    const cs_x86_op *first = instruction->detail->x86.operands;
    const bool calls = cs_insn_group(capstone.handle, instruction, CS_GRP_CALL);
    const bool jumps = cs_insn_group(capstone.handle, instruction, CS_GRP_JUMP);
    const bool leaves = calls || instruction->id == X86_INS_JMP ||
                        cs_insn_group(capstone.handle, instruction, CS_GRP_RET) ||
                        cs_insn_group(capstone.handle, instruction, CS_GRP_INT);

    *decoded = (struct instruction){
        .size = instruction->size,
        .is_branch = leaves || jumps,
        .is_call = calls,
        .is_computed_jump = jumps && first->type != X86_OP_IMM,
        .falls_through = !leaves,
        .target = (calls || jumps) && first->type == X86_OP_IMM ? (uint64_t)first->imm : 0};
    take_text(decoded, instruction);
    cs_free(instruction, 1);
    return true;
}

static bool decode_effect(const uint8_t *code, size_t size, uint64_t address, struct effect *effect)
{
    (void)code, (void)size, (void)address;
    *effect = (struct effect){.result = NO_REGISTER};
    return false;
}

const struct isa isa_x86_64 = {"x86_64", decode_instruction, decode_effect};
