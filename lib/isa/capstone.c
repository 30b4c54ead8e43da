#include "lib/isa/capstone.h"

#include <stdio.h>

cs_insn *disassemble(struct disassembler *disassembler, const uint8_t *code, size_t size,
                     uint64_t address)
{
    cs_insn *instruction;

    if (!disassembler->handle) {
        if (cs_open(disassembler->architecture, disassembler->mode, &disassembler->handle) !=
            CS_ERR_OK)
            return NULL;
        cs_option(disassembler->handle, CS_OPT_DETAIL, CS_OPT_ON);
        if (disassembler->architecture == CS_ARCH_X86)
            cs_option(disassembler->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    }
    return cs_disasm(disassembler->handle, code, size, address, 1, &instruction) == 1 ? instruction
                                                                                      : NULL;
}

void take_text(struct instruction *decoded, const cs_insn *instruction)
{
    snprintf(decoded->text, sizeof decoded->text, "%.31s%s%.95s", instruction->mnemonic,
             *instruction->op_str ? " " : "", instruction->op_str);
}

void take_effect(struct instruction *decoded, const struct effect *effect, uint8_t stack)
{
    struct data_operand *data = &decoded->data;
    const uint64_t loaded = effect->result < FIRST_VECTOR_REGISTER ? 1ULL << effect->result : 0;

    decoded->written =
        (uint32_t)effect->written | (effect->advance ? 1ULL << effect->place.base : 0);
    if (effect->place.is_present && effect->place.base != stack)
        *data = effect->place;
    data->is_chased = data->is_present && (loaded & (1ULL << data->base | 1ULL << data->index));
}

static uint8_t renumbered(uint8_t reg, uint8_t stack)
{
    return reg == stack ? STACK_REGISTER : reg == STACK_REGISTER ? stack : reg;
}

static uint64_t with_stack_bit(uint64_t registers, uint8_t stack)
{
    const uint64_t differ = (registers >> stack ^ registers >> STACK_REGISTER) & 1;

    return registers ^ (differ << stack | differ << STACK_REGISTER);
}

void renumber_stack(struct effect *effect, uint8_t stack)
{
    effect->result = renumbered(effect->result, stack);
    effect->terms[0].reg = renumbered(effect->terms[0].reg, stack);
    effect->terms[1].reg = renumbered(effect->terms[1].reg, stack);
    effect->place.base = renumbered(effect->place.base, stack);
    effect->place.index = renumbered(effect->place.index, stack);
    effect->read = with_stack_bit(effect->read, stack);
    effect->written = with_stack_bit(effect->written, stack);
}

void make_transfer(struct effect *effect, uint8_t reg, bool stores)
{
    make_operation(effect, OPERATION_SUM, stores ? MEMORY_REGISTER : reg,
                   (struct effect_term){stores ? reg : MEMORY_REGISTER, 1},
                   (struct effect_term){NO_REGISTER, 0});
    effect->latency = 0;
    effect->gives_byte = !stores && effect->size == 1;
}

void make_operation(struct effect *effect, enum operation operation, uint8_t result,
                    struct effect_term first, struct effect_term second)
{
    const struct effect_term terms[] = {first, second};
    size_t count = 0;

    effect->operation = operation;
    effect->result = result;
    effect->written |= 1ULL << result;
    for (size_t i = 0; i < sizeof terms / sizeof *terms; i++) {
        if (terms[i].reg != NO_REGISTER) {
            effect->terms[count++] = terms[i];
            effect->read |= 1ULL << terms[i].reg;
        }
    }
}
