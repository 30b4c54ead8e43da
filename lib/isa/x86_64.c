/* x86-64 instructions, through Zydis.  */
#include "lib/isa/instruction.h"

#include <Zydis/Zydis.h>
#include <string.h>

static uint8_t number_of(ZydisRegister reg)
{
    /* Zydis has the order of the encoding: ax, cx, dx, bx, sp, bp, si, di.  */
    static const uint8_t legacy[] = {0, 2, 1, 3, 7, 6, 4, 5};
    const unsigned place =
        ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) - ZYDIS_REGISTER_RAX;

    return place < 8 ? legacy[place] : place < 16 ? (uint8_t)place : NO_REGISTER;
}

static bool is_data(const ZydisDecodedInstruction *instruction, const ZydisDecodedOperand *operand)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;

    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && memory->type == ZYDIS_MEMOP_TYPE_MEM &&
           instruction->address_width == 64 &&
           instruction->meta.category != ZYDIS_CATEGORY_WIDENOP &&
           instruction->meta.category != ZYDIS_CATEGORY_PREFETCH &&
           memory->segment != ZYDIS_REGISTER_FS && memory->segment != ZYDIS_REGISTER_GS &&
           memory->base != ZYDIS_REGISTER_RSP &&
           (number_of(memory->base) != NO_REGISTER || number_of(memory->index) != NO_REGISTER);
}

static void read_operands(const ZydisDecodedInstruction *instruction,
                          const ZydisDecodedOperand *operands, uint64_t address,
                          struct instruction *decoded)
{
    struct data_operand *data = &decoded->data;

    for (const ZydisDecodedOperand *each = operands; each < operands + instruction->operand_count;
         each++) {
        if (each->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            (each->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
            number_of(each->reg.value) != NO_REGISTER)
            decoded->written |= 1ULL << number_of(each->reg.value);
        if (each->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && each->imm.is_relative)
            ZydisCalcAbsoluteAddress(instruction, each, address, &decoded->target);
        if (!data->is_present && is_data(instruction, each))
            *data = (struct data_operand){true,
                                          false,
                                          number_of(each->mem.base),
                                          number_of(each->mem.index),
                                          each->mem.scale,
                                          64,
                                          each->mem.disp.value};
    }
    data->is_chased = data->is_present && instruction->meta.category != ZYDIS_CATEGORY_STRINGOP &&
                      (decoded->written & (1ULL << data->base | 1ULL << data->index));
}

static bool decode(const uint8_t *code, size_t size, ZydisDecodedInstruction *instruction,
                   ZydisDecodedOperand *operands)
{
    ZydisDecoder decoder;

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, instruction, operands));
}

static bool decode_instruction(const uint8_t *code, size_t size, uint64_t address,
                               struct instruction *decoded)
{
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecodedInstruction instruction;
    ZydisFormatter formatter;

    if (!decode(code, size, &instruction, operands))
        return false;

    const ZydisInstructionCategory category = instruction.meta.category;
    const bool leaves = category == ZYDIS_CATEGORY_UNCOND_BR || category == ZYDIS_CATEGORY_CALL ||
                        category == ZYDIS_CATEGORY_RET || category == ZYDIS_CATEGORY_SYSCALL ||
                        category == ZYDIS_CATEGORY_INTERRUPT;
    *decoded = (struct instruction){.size = instruction.length,
                                    .is_branch = leaves || category == ZYDIS_CATEGORY_COND_BR,
                                    .is_call = category == ZYDIS_CATEGORY_CALL,
                                    .falls_through = !leaves};
    read_operands(&instruction, operands, address, decoded);
    decoded->is_computed_jump = category == ZYDIS_CATEGORY_UNCOND_BR && !decoded->target;

    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                              ZYDIS_PADDING_DISABLED);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_DISP_PADDING,
                              ZYDIS_PADDING_DISABLED);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED);
    ZydisFormatterFormatInstruction(&formatter, &instruction, operands,
                                    instruction.operand_count_visible, decoded->text,
                                    sizeof decoded->text, address, NULL);
    return true;
}

static uint8_t effect_register(ZydisRegister reg)
{
    const ZydisRegisterClass class = ZydisRegisterGetClass(reg);

    if (class == ZYDIS_REGCLASS_XMM || class == ZYDIS_REGCLASS_YMM || class == ZYDIS_REGCLASS_ZMM)
        return vector_register((unsigned)ZydisRegisterGetId(reg));
    if (ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) == ZYDIS_REGISTER_RSP)
        return STACK_REGISTER;
    return class == ZYDIS_REGCLASS_FLAGS ? FLAGS_REGISTER : number_of(reg);
}

static uint8_t register_in(const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN ? NO_REGISTER : MEMORY_REGISTER;
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? effect_register(operand->reg.value)
                                                        : NO_REGISTER;
}

static void add_term(struct effect *effect, const ZydisDecodedOperand *operand, int64_t factor)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        effect->constant += (int64_t)(operand->imm.value.u * (uint64_t)factor);
    else
        effect->terms[effect->terms[0].factor != 0] =
            (struct effect_term){register_in(operand), factor};
}

static enum operation read_operation(const ZydisDecodedInstruction *instruction,
                                     const ZydisDecodedOperand *operands, struct effect *effect)
{
    const ZydisMnemonic mnemonic = instruction->mnemonic;

    switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_CDQE:
        add_term(effect, &operands[1], 1);
        return OPERATION_SUM;
    case ZYDIS_MNEMONIC_LEA:
        effect->terms[0] = (struct effect_term){effect_register(operands[1].mem.base), 1};
        effect->terms[1] =
            (struct effect_term){number_of(operands[1].mem.index), operands[1].mem.scale};
        effect->constant = operands[1].mem.disp.value;
        effect->read = 1ULL << effect->terms[0].reg | 1ULL << effect->terms[1].reg;
        return OPERATION_SUM;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_ADC:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_SBB:
        add_term(effect, &operands[0], 1);
        add_term(effect, &operands[1],
                 mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_SBB ? -1 : 1);
        effect->constant += mnemonic == ZYDIS_MNEMONIC_ADC;
        return mnemonic == ZYDIS_MNEMONIC_AND ? OPERATION_WRAPPED : OPERATION_SUM;
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        add_term(effect, &operands[0], 1);
        effect->constant = mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1;
        return OPERATION_SUM;
    case ZYDIS_MNEMONIC_SHL:
        add_term(effect, &operands[0], (int64_t)(1ULL << (operands[1].imm.value.u & 63)));
        return operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? OPERATION_SUM : OPERATION_OTHER;
    case ZYDIS_MNEMONIC_IMUL:
        if (instruction->operand_count_visible == 3) {
            add_term(effect, &operands[1], operands[2].imm.value.s);
            return OPERATION_SUM;
        }
        add_term(effect, &operands[0], 1);
        add_term(effect, &operands[1], 1);
        return instruction->operand_count_visible == 2 ? OPERATION_PRODUCT : OPERATION_OTHER;
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
        effect->result = number_of(ZYDIS_REGISTER_RDX);
        effect->terms[0] = (struct effect_term){number_of(ZYDIS_REGISTER_RAX), 1};
        return OPERATION_WRAPPED;
    case ZYDIS_MNEMONIC_CALL:
        effect->result = number_of(ZYDIS_REGISTER_RAX);
        effect->written = 1ULL << effect->result | 1ULL << vector_register(0);
        return OPERATION_CALL;
    default:
        /* A condition that is added to an index moves it by one at most.  */
        effect->constant = 1;
        return instruction->meta.category == ZYDIS_CATEGORY_SETCC ? OPERATION_SUM : OPERATION_OTHER;
    }
}

static uint8_t latency_of(const ZydisDecodedInstruction *instruction, const struct effect *effect)
{
    const char *name = ZydisMnemonicGetString(instruction->mnemonic);
    const bool is_vector =
        effect->result >= FIRST_VECTOR_REGISTER && effect->result < FLAGS_REGISTER;
    const bool is_integer = name[name[0] == 'v'] == 'p';

    if (effect->divides)
        return 14;
    if (instruction->meta.category == ZYDIS_CATEGORY_DATAXFER)
        return 0;
    if (strstr(name, "mul"))
        return is_vector ? 4 : 3;
    return is_vector && !is_integer && instruction->meta.category != ZYDIS_CATEGORY_LOGICAL_FP ? 4
                                                                                               : 1;
}

static void read_place(const ZydisDecodedInstruction *instruction,
                       const ZydisDecodedOperand *operand, uint64_t address, struct effect *effect)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    const uint64_t origin = memory->base == ZYDIS_REGISTER_RIP ? address + instruction->length : 0;

    effect->place = (struct data_operand){true,
                                          false,
                                          effect_register(memory->base),
                                          effect_register(memory->index),
                                          memory->scale,
                                          64,
                                          (int64_t)(origin + (uint64_t)memory->disp.value)};
    effect->size = operand->size / 8;
}

static bool decode_effect(const uint8_t *code, size_t size, uint64_t address, struct effect *effect)
{
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT] = {0};
    ZydisDecodedInstruction instruction;

    *effect = (struct effect){.result = NO_REGISTER};
    if (!decode(code, size, &instruction, operands))
        return false;

    const ZydisInstructionCategory category = instruction.meta.category;
    const char *name = ZydisMnemonicGetString(instruction.mnemonic);
    if (category == ZYDIS_CATEGORY_WIDENOP || category == ZYDIS_CATEGORY_PREFETCH)
        return true;
    for (const ZydisDecodedOperand *each = operands; each < operands + instruction.operand_count;
         each++) {
        const uint8_t reg = register_in(each);
        const bool is_stack =
            each->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
            (each->type == ZYDIS_OPERAND_TYPE_MEMORY ? each->mem.base : each->reg.value) ==
                ZYDIS_REGISTER_RSP;

        if (reg == NO_REGISTER || is_stack)
            continue;
        if (reg == MEMORY_REGISTER)
            read_place(&instruction, each, address, effect);
        if (each->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE))
            effect->read |= 1ULL << reg;
        if (each->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            effect->written |= 1ULL << reg;
    }
    if (operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        effect->result = register_in(&operands[0]);
    effect->divides = strstr(name, "div") || strstr(name, "sqrt");
    effect->gives_byte = instruction.mnemonic == ZYDIS_MNEMONIC_MOVZX && operands[1].size == 8;
    effect->is_atomic = (instruction.attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
                        (instruction.mnemonic == ZYDIS_MNEMONIC_XCHG && effect->place.is_present);
    effect->is_computed =
        (category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_UNCOND_BR) &&
        operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE;
    effect->latency = latency_of(&instruction, effect);
    effect->operation = read_operation(&instruction, operands, effect);

    /* This is how a register is cleared.  */
    if (strstr(name, "xor") && __builtin_popcountll(effect->read) == 1 &&
        operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER && !effect->place.is_present)
        *effect = (struct effect){OPERATION_SUM, effect->result, .written = effect->written};
    return true;
}

const struct isa isa_x86_64 = {"x86_64", decode_instruction, decode_effect};
