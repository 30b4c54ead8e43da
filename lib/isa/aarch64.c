/* AArch64 instructions, through Capstone.  */
#include "lib/isa/capstone.h"

#include <stdio.h>
#include <string.h>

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

enum {
    INSTRUCTION_SIZE = 4,
};

static struct disassembler capstone = {CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, 0};

static bool decode_instruction(const uint8_t *code, size_t size, uint64_t address,
                               struct instruction *decoded)
{
    if (size < INSTRUCTION_SIZE)
        return false;

    cs_insn *instruction = disassemble(&capstone, code, INSTRUCTION_SIZE, address);

    /* One that Capstone does not know may do anything.  */
    *decoded = (struct instruction){INSTRUCTION_SIZE, true, .written = ~(1ULL << NO_REGISTER)};
    if (!instruction) {
        snprintf(decoded->text, sizeof decoded->text, ".inst 0x%02x%02x%02x%02x", code[3], code[2],
                 code[1], code[0]);
        return true;
    }

    const unsigned id = instruction->id;
    decoded->written = 0;
    decoded->is_call = id == ARM64_INS_BL || id == ARM64_INS_BLR;
    decoded->is_computed_jump = id == ARM64_INS_BR;
    decoded->falls_through = id != ARM64_INS_BR && id != ARM64_INS_BL && id != ARM64_INS_BLR &&
                             id != ARM64_INS_RET && id != ARM64_INS_SVC &&
                             strcmp(instruction->mnemonic, "b") != 0;
    decoded->is_branch =
        !decoded->falls_through || cs_insn_group(capstone.handle, instruction, CS_GRP_JUMP);
    read_operands(instruction, decoded);
    take_text(decoded, instruction);
    cs_free(instruction, 1);
    return true;
}

static uint8_t effect_register(unsigned reg)
{
    static const unsigned banks[] = {ARM64_REG_B0, ARM64_REG_H0, ARM64_REG_S0,
                                     ARM64_REG_D0, ARM64_REG_Q0, ARM64_REG_V0};

    for (size_t i = 0; i < sizeof banks / sizeof *banks; i++)
        if (reg - banks[i] < 32)
            return vector_register(reg - banks[i]);
    return reg == ARM64_REG_SP ? STACK_REGISTER : number_of(reg);
}

static uint16_t size_in(const cs_insn *instruction)
{
    const char last = instruction->mnemonic[strlen(instruction->mnemonic) - 1];
    const char bank = instruction->op_str[0];

    if (last == 'b' || last == 'h' || last == 'w')
        return last == 'b' ? 1 : last == 'h' ? 2 : 4;
    return (bank == 'w' || bank == 's'   ? 4
            : bank == 'x' || bank == 'd' ? 8
                                         : 16) *
           (last == 'p' ? 2 : 1);
}

static void add_term(struct effect *effect, const cs_arm64_op *operand, int64_t factor)
{
    const uint64_t shifted = (uint64_t)factor << (operand->shift.value & 63);

    if (operand->type == ARM64_OP_IMM)
        effect->constant += (int64_t)((uint64_t)operand->imm * shifted);
    else
        effect->terms[effect->terms[0].factor != 0] =
            (struct effect_term){effect_register(operand->reg), (int64_t)shifted};
}

static enum operation read_operation(const cs_insn *instruction, struct effect *effect)
{
    const cs_arm64_op *operands = instruction->detail->arm64.operands;
    const unsigned id = instruction->id;

    switch (id) {
    case ARM64_INS_MOV:
    case ARM64_INS_MOVZ:
    case ARM64_INS_SXTW:
        add_term(effect, &operands[1], 1);
        return OPERATION_SUM;
    case ARM64_INS_ADD:
    case ARM64_INS_SUB:
    case ARM64_INS_AND:
    case ARM64_INS_MUL:
        add_term(effect, &operands[1], 1);
        add_term(effect, &operands[2], id == ARM64_INS_SUB ? -1 : 1);
        if (operands[2].shift.type > ARM64_SFT_LSL)
            return OPERATION_OTHER;
        return id == ARM64_INS_MUL   ? OPERATION_PRODUCT
               : id == ARM64_INS_AND ? OPERATION_WRAPPED
                                     : OPERATION_SUM;
    case ARM64_INS_LSL:
    case ARM64_INS_SBFIZ:
    case ARM64_INS_UBFIZ:
        add_term(effect, &operands[1], (int64_t)(1ULL << (operands[2].imm & 63)));
        return operands[2].type == ARM64_OP_IMM ? OPERATION_SUM : OPERATION_OTHER;
    case ARM64_INS_CINC:
    case ARM64_INS_CSET:
        /* A condition that is added to an index moves it by one at most.  */
        add_term(effect, &operands[1], id == ARM64_INS_CINC);
        effect->constant = 1;
        return OPERATION_SUM;
    case ARM64_INS_BL:
    case ARM64_INS_BLR:
        effect->result = 0;
        effect->written = 1 | 1ULL << vector_register(0);
        return OPERATION_CALL;
    default:
        return OPERATION_OTHER;
    }
}

/* Of a load or a store, whose memory operand is PLACE.  */
static void read_transfer(const cs_insn *instruction, const cs_arm64_op *place,
                          struct effect *effect)
{
    const cs_arm64 *detail = &instruction->detail->arm64;
    const bool stores = instruction->mnemonic[0] == 's';
    const bool is_post_indexed = place + 1 < detail->operands + detail->op_count;

    effect->place = (struct data_operand){true,
                                          false,
                                          effect_register(place->mem.base),
                                          number_of(place->mem.index),
                                          (uint8_t)(1 << place->shift.value),
                                          64,
                                          place->mem.disp};
    effect->size = size_in(instruction);
    effect->advance = !detail->writeback ? 0 : is_post_indexed ? place[1].imm : place->mem.disp;
    effect->operation = OPERATION_SUM;
    effect->terms[0] = (struct effect_term){
        stores ? effect_register(detail->operands[0].reg) : MEMORY_REGISTER, 1};
    effect->result = stores ? MEMORY_REGISTER : effect->result;
    *(stores ? &effect->written : &effect->read) |= 1ULL << MEMORY_REGISTER;
    effect->latency = 0;
}

static bool is_atomic(const char *name)
{
    static const char *const starts[] = {"cas",   "swp",  "ldadd", "ldclr", "ldeor",
                                         "ldset", "ldxr", "ldaxr", "stxr",  "stlxr"};

    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (strncmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static void read_effect(const cs_insn *instruction, struct effect *effect)
{
    const cs_arm64 *detail = &instruction->detail->arm64;
    const char *name = instruction->mnemonic;
    const bool only_tests =
        cs_insn_group(capstone.handle, instruction, CS_GRP_JUMP) || strstr(name, "cm");
    const size_t written = only_tests ? 0 : written_operands(name);

    effect->divides = strstr(name, "div") || strstr(name, "sqrt");
    effect->gives_byte = instruction->id == ARM64_INS_LDRB || instruction->id == ARM64_INS_UXTB;
    effect->is_atomic = is_atomic(name);
    effect->is_computed = instruction->id == ARM64_INS_BR || instruction->id == ARM64_INS_BLR;
    effect->latency = effect->divides                                                 ? 12
                      : name[0] == 'f' || strstr(name, "mul") || strstr(name, "madd") ? 3
                                                                                      : 1;
    effect->read = (uint64_t)(detail->cc != ARM64_CC_INVALID) << FLAGS_REGISTER;
    effect->written = (uint64_t)detail->update_flags << FLAGS_REGISTER;
    for (size_t i = 0; i < detail->op_count; i++) {
        const cs_arm64_op *each = &detail->operands[i];

        if (each->type == ARM64_OP_REG)
            *(i < written ? &effect->written : &effect->read) |= 1ULL << effect_register(each->reg);
        if (each->type == ARM64_OP_REG && i == 0 && written)
            effect->result = effect_register(each->reg);
        if (each->type == ARM64_OP_MEM && instruction->id != ARM64_INS_PRFM)
            read_transfer(instruction, each, effect);
    }
    if (strstr(name, "mla"))
        effect->read |= effect->written;
    if (!effect->place.is_present)
        effect->operation = read_operation(instruction, effect);
}

static bool decode_effect(const uint8_t *code, size_t size, uint64_t address, struct effect *effect)
{
    cs_insn *instruction = disassemble(&capstone, code, size, address);

    *effect = (struct effect){.result = NO_REGISTER};
    if (!instruction)
        return false;
    read_effect(instruction, effect);
    cs_free(instruction, 1);
    return true;
}

const struct isa isa_aarch64 = {"aarch64", decode_instruction, decode_effect};
