/* The instructions of IBM Z, through Capstone.  Their mnemonics tell what they do.  */
#include "lib/isa/capstone.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

enum {
    STACK = 15
};

static struct disassembler capstone = {CS_ARCH_SYSZ, CS_MODE_BIG_ENDIAN, 0};
static const struct effect_term nothing = {NO_REGISTER, 0};

/* Whether the instruction's mnemonic matches a PATTERN like those of ksh.  */
static bool is(const cs_insn *instruction, const char *pattern)
{
    return fnmatch(pattern, instruction->mnemonic, FNM_EXTMATCH) == 0;
}

static uint8_t number_of(unsigned reg)
{
    const char *name = reg ? cs_reg_name(capstone.handle, reg) : NULL;

    if (reg >= SYSZ_REG_0 && reg <= SYSZ_REG_15)
        return (uint8_t)(reg - SYSZ_REG_0);
    return name && (*name == 'f' || *name == 'v')
               ? vector_register((unsigned)strtoul(name + 1, NULL, 10))
               : NO_REGISTER;
}

static bool is_jump(const cs_insn *instruction)
{
    return is(instruction, "@(j*|b!(*as*|pp|prp)|c?(l)?(g)[ri][jb]*)") &&
           strcmp(instruction->op_str, "0, %r7") != 0 &&
           !(is(instruction, "b?(r)c?([lr])") &&
             (instruction->bytes[1] < 0x10 ||
              (instruction->size == 2 && !(instruction->bytes[1] & 15))));
}

static bool is_call(const cs_insn *instruction)
{
    return is(instruction, "b?(r)as?([lr])");
}

static uint16_t size_of_data(const cs_insn *instruction)
{
    if (is(instruction, "v*"))
        return 16;
    if (is(instruction, "@(l?(l)?(g)[bc]|stc?(y)|ic?(y)|@(cl|mv|[nox])i?(y)|tm?(y))"))
        return 1;
    if (is(instruction, "*h?(y|rl|hi)") && !is(instruction, "mv?(g)hi"))
        return 2;
    return is(instruction, "!(*gf*)") && is(instruction, "*[gd]*") ? 8 : 4;
}

/* The term that OPERAND adds to EFFECT, times FACTOR.  */
static struct effect_term term_of(const cs_sysz_op *operand, int64_t factor, struct effect *effect)
{
    if (operand->type == SYSZ_OP_IMM)
        effect->constant += operand->imm * factor;
    return (struct effect_term){operand->type == SYSZ_OP_REG   ? number_of(operand->reg)
                                : operand->type == SYSZ_OP_MEM ? MEMORY_REGISTER
                                                               : NO_REGISTER,
                                factor};
}

/* Of an instruction whose first operand is the register that it writes.  Unless it has three, that
   is an input too.  */
static void read_operation(const cs_insn *instruction, struct effect *effect)
{
    const cs_sysz *detail = &instruction->detail->sysz;
    const cs_sysz_op *last = &detail->operands[detail->op_count - 1];
    const uint8_t result = number_of(detail->operands[0].reg);
    const struct effect_term left = term_of(last - (detail->op_count > 1), 1, effect);

    if (is(instruction, "la?(y)") && last->type == SYSZ_OP_MEM) {
        make_operation(effect, OPERATION_SUM, result,
                       (struct effect_term){number_of(last->mem.base), 1},
                       (struct effect_term){number_of(last->mem.index), 1});
        effect->constant = last->mem.disp;
    } else if (is(instruction, "l?([lt])?(g)?(f)@(r|hi|i)")) {
        make_operation(effect, OPERATION_SUM, result, term_of(last, 1, effect), nothing);
    } else if (is(instruction, "sll?([gk])") && last->type == SYSZ_OP_IMM) {
        make_operation(effect, OPERATION_SUM, result,
                       (struct effect_term){left.reg, (int64_t)(1ULL << (last->imm & 63))},
                       nothing);
    } else if (is(instruction, "m@(s?(g)?(f)|?(g)h)i")) {
        make_operation(effect, OPERATION_SUM, result, (struct effect_term){left.reg, last->imm},
                       nothing);
    } else {
        const bool is_sum =
            is(instruction, "[as]?(l)?(g)?([fh])?([riy])?(k)") && !is(instruction, "sll*");

        make_operation(effect,
                       is_sum                                           ? OPERATION_SUM
                       : is(instruction, "ms?(g)?(f)?(r)")              ? OPERATION_PRODUCT
                       : is(instruction, "n@(?(g)?(r)?(k)|i[lh][lhf])") ? OPERATION_WRAPPED
                                                                        : OPERATION_OTHER,
                       result, left,
                       term_of(last, is_sum && is(instruction, "s*") ? -1 : 1, effect));
    }
}

/* Those that take an address only to compute with it have none.  */
static const cs_sysz_op *place_of(const cs_insn *instruction)
{
    const cs_sysz *detail = &instruction->detail->sysz;

    if (is(instruction, "@(la?(y)|s[lr][al]?([gk])|rll?(g)|pfd|ex|b*)"))
        return NULL;
    for (size_t i = 0; i < detail->op_count; i++)
        if (detail->operands[i].type == SYSZ_OP_MEM)
            return &detail->operands[i];
    return NULL;
}

static void read_effect(const cs_insn *instruction, struct effect *effect)
{
    const cs_sysz *detail = &instruction->detail->sysz;
    const cs_sysz_op *first = detail->operands;
    const cs_sysz_op *place = place_of(instruction);
    const uint8_t reg =
        detail->op_count && first->type == SYSZ_OP_REG ? number_of(first->reg) : NO_REGISTER;

    effect->divides = is(instruction, "@(d*|sq*|vfd*|vfsq*)");
    effect->is_atomic = is(instruction, "@(cs?([gy])|cds*|la[anox]?(l)?(g))");
    effect->latency = effect->divides ? 12 : is(instruction, "@(m[!v]*|*[de]b?(r)|vf*)") ? 3 : 1;
    if (place) {
        effect->place = (struct data_operand){
            true, false,          number_of(place->mem.base), number_of(place->mem.index), 1,
            64,   place->mem.disp};
        effect->size = size_of_data(instruction);
    }
    if (is_call(instruction)) {
        make_operation(effect, OPERATION_CALL, 2, nothing, nothing);
        effect->written |= 1ULL << vector_register(0);
    } else if (is(instruction, "brct?(g)")) {
        make_operation(effect, OPERATION_SUM, reg, (struct effect_term){reg, 1}, nothing);
        effect->constant = -1;
    } else if (is_jump(instruction) || (is(instruction, "@(c!(s*|ds*|[de]*)|tm*|k*|c[de]b*)"))) {
        for (size_t i = 0; i < detail->op_count; i++)
            effect->read |= 1ULL << term_of(first + i, 0, effect).reg;
        *(is_jump(instruction) ? &effect->read : &effect->written) |= 1ULL << FLAGS_REGISTER;
    } else if (place && (place == first || is(instruction, "?(v)st*"))) {
        make_transfer(effect, reg, true);
    } else if (place && reg != NO_REGISTER && is(instruction, "?(v)l!(a[anox]*)")) {
        make_transfer(effect, reg, false);
    } else if (reg != NO_REGISTER && !is(instruction, "@(ex*|nop*|sar)")) {
        read_operation(instruction, effect);
    }
    /* These write a pair, or a range.  */
    if (reg < FIRST_VECTOR_REGISTER && is(instruction, "@(d@(s|l)*|mlg*|flogr|lm?([gy]))"))
        effect->written |=
            (2ULL << (is(instruction, "lm*") ? number_of(first[1].reg) % 16 : reg | 1)) -
            (1ULL << reg);
    effect->read &= ~(1ULL << NO_REGISTER | (uint64_t)!place << MEMORY_REGISTER);
    effect->is_computed =
        is(instruction, "@(br|b|basr)") && strcmp(instruction->op_str, "%r14") != 0;
}

static void read_way(const cs_insn *instruction, struct instruction *decoded)
{
    const cs_sysz *detail = &instruction->detail->sysz;
    const cs_sysz_op *last = &detail->operands[detail->op_count ? detail->op_count - 1 : 0];

    decoded->is_call = is_call(instruction);
    decoded->falls_through = !decoded->is_call && !is(instruction, "@(j|jg|b|br|svc)");
    decoded->is_branch = !decoded->falls_through || is_jump(instruction);
    if ((decoded->is_call || is_jump(instruction)) && last->type == SYSZ_OP_IMM)
        decoded->target = (uint64_t)last->imm;
}

static bool decode_instruction(const uint8_t *code, size_t size, uint64_t address,
                               struct instruction *decoded)
{
    const size_t length = !size || code[0] < 0x40 ? 2 : code[0] < 0xc0 ? 4 : 6;

    if (size < length)
        return false;

    cs_insn *instruction = disassemble(&capstone, code, length, address);
    struct effect effect = {.result = NO_REGISTER};

    /* One that Capstone does not know may write anything.  */
    *decoded = (struct instruction){length, .falls_through = true, .written = (1 << STACK) - 1};
    if (!instruction) {
        char *end = stpcpy(decoded->text, ".insn 0x");

        for (size_t i = 0; i < length; i++)
            end += snprintf(end, 3, "%02x", code[i]);
        return true;
    }
    read_effect(instruction, &effect);
    take_effect(decoded, &effect, STACK);
    read_way(instruction, decoded);
    decoded->is_computed_jump = effect.is_computed && !decoded->is_call;
    take_text(decoded, instruction);
    cs_free(instruction, 1);
    return true;
}

static bool decode_effect(const uint8_t *code, size_t size, uint64_t address, struct effect *effect)
{
    cs_insn *instruction = disassemble(&capstone, code, size, address);

    *effect = (struct effect){.result = NO_REGISTER};
    if (!instruction)
        return false;
    read_effect(instruction, effect);
    renumber_stack(effect, STACK);
    cs_free(instruction, 1);
    return true;
}

const struct isa isa_s390x = {"s390x", decode_instruction, decode_effect};
