#include "lib/format/instruction.h"

#include <Zydis/Zydis.h>

const char instruction_machine[] = "x86_64";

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

bool instruction_decode(const uint8_t *code, size_t size, uint64_t address,
                        struct instruction *decoded)
{
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecodedInstruction instruction;
    ZydisFormatter formatter;
    ZydisDecoder decoder;

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &instruction, operands)))
        return false;

    const ZydisInstructionCategory category = instruction.meta.category;
    const bool leaves = category == ZYDIS_CATEGORY_UNCOND_BR || category == ZYDIS_CATEGORY_CALL ||
                        category == ZYDIS_CATEGORY_RET || category == ZYDIS_CATEGORY_SYSCALL ||
                        category == ZYDIS_CATEGORY_INTERRUPT;
    *decoded = (struct instruction){.size = instruction.length,
                                    .is_branch = leaves || category == ZYDIS_CATEGORY_COND_BR,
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
