#include "lib/format/instruction.h"

#include <capstone/capstone.h>
#include <stdio.h>
#include <string.h>

const char instruction_machine[] = "aarch64";

static uint8_t number_of(unsigned reg)
{
    if (reg == ARM64_REG_X29 || reg == ARM64_REG_X30)
        return reg == ARM64_REG_X29 ? 29 : 30;
    if (reg >= ARM64_REG_X0 && reg <= ARM64_REG_X28)
        return (uint8_t)(reg - ARM64_REG_X0);
    return reg >= ARM64_REG_W0 && reg <= ARM64_REG_W30 ? (uint8_t)(reg - ARM64_REG_W0)
                                                       : NO_REGISTER;
}

/* Capstone 4 does not tell reliably which operands are written, so the mnemonic does.  Taking one
   too many for written only costs an address.  */
static size_t written_operands(const char *mnemonic)
{
    if (strstr(mnemonic, "xr") || strstr(mnemonic, "xp") || strstr(mnemonic, "ldp") ||
        strstr(mnemonic, "ldnp"))
        return 2;
    return strncmp(mnemonic, "st", 2) == 0 || strcmp(mnemonic, "cmp") == 0 ||
                   strcmp(mnemonic, "tst") == 0
               ? 0
               : 1;
}

static void read_operands(const cs_insn *instruction, struct instruction *decoded)
{
    const cs_arm64 *detail = &instruction->detail->arm64;
    struct data_operand *data = &decoded->data;

    for (size_t i = 0; i < detail->op_count; i++) {
        const cs_arm64_op *each = &detail->operands[i];

        if (each->type == ARM64_OP_REG && !decoded->is_branch &&
            i < written_operands(instruction->mnemonic) && number_of(each->reg) != NO_REGISTER)
            decoded->written |= 1ULL << number_of(each->reg);
        if (each->type == ARM64_OP_IMM && decoded->is_branch && i + 1 == detail->op_count &&
            instruction->id != ARM64_INS_SVC)
            decoded->target = (uint64_t)each->imm;
        if (each->type == ARM64_OP_MEM && number_of(each->mem.base) != NO_REGISTER &&
            instruction->id != ARM64_INS_PRFM)
            *data = (struct data_operand){true,
                                          false,
                                          number_of(each->mem.base),
                                          number_of(each->mem.index),
                                          (uint8_t)(1 << each->shift.value),
                                          (int8_t)(each->ext == ARM64_EXT_SXTW   ? -32
                                                   : each->ext == ARM64_EXT_UXTW ? 32
                                                                                 : 64),
                                          each->mem.disp};
    }
    data->is_chased =
        data->is_present && (decoded->written & (1ULL << data->base | 1ULL << data->index));
    if (data->is_present && detail->writeback)
        decoded->written |= 1ULL << data->base;
}

bool instruction_decode(const uint8_t *code, size_t size, uint64_t address,
                        struct instruction *decoded)
{
    static csh capstone;
    const size_t instruction_size = 4;
    cs_insn *instruction;

    if (!capstone && cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &capstone) == CS_ERR_OK)
        cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
    if (!capstone || size < instruction_size)
        return false;

    /* One that Capstone does not know may do anything.  */
    *decoded = (struct instruction){instruction_size, true, .written = ~(1ULL << NO_REGISTER)};
    if (cs_disasm(capstone, code, instruction_size, address, 1, &instruction) != 1) {
        snprintf(decoded->text, sizeof decoded->text, ".inst 0x%02x%02x%02x%02x", code[3], code[2],
                 code[1], code[0]);
        return true;
    }

    const unsigned id = instruction->id;
    decoded->written = 0;
    decoded->is_computed_jump = id == ARM64_INS_BR;
    decoded->falls_through = id != ARM64_INS_BR && id != ARM64_INS_BL && id != ARM64_INS_BLR &&
                             id != ARM64_INS_RET && id != ARM64_INS_SVC &&
                             strcmp(instruction->mnemonic, "b") != 0;
    decoded->is_branch =
        !decoded->falls_through || cs_insn_group(capstone, instruction, CS_GRP_JUMP);
    read_operands(instruction, decoded);
    snprintf(decoded->text, sizeof decoded->text, "%.31s %.95s", instruction->mnemonic,
             instruction->op_str);
    cs_free(instruction, 1);
    return true;
}
