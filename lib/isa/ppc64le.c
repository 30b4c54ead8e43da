/* POWER instructions.  Capstone gives their text.  It knows few of the newer ones, and the fields
   are regular, so the rest is read from those.  */
#include "lib/isa/capstone.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    WORD_SIZE = 4,
    STACK = 1,
    PREFIX = 1, /* The opcode of the first word of a long instruction.  */
};

/* An instruction's fields.  */
struct fields {
    uint32_t word;
    unsigned opcode;
    unsigned extension; /* Of opcodes 19 and 31.  */
    uint8_t first, second, third;
    int64_t immediate;
};

static struct disassembler capstone = {CS_ARCH_PPC, CS_MODE_64 | CS_MODE_LITTLE_ENDIAN, 0};
static const struct effect_term nothing = {NO_REGISTER, 0};

static struct fields fields_of(const uint8_t *code)
{
    uint32_t word;

    memcpy(&word, code, sizeof word);
    word = le32toh(word);
    return (struct fields){word,
                           word >> 26,
                           word >> 1 & 1023,
                           word >> 21 & 31,
                           word >> 16 & 31,
                           word >> 11 & 31,
                           (int16_t)word};
}

static struct effect_term term(uint8_t reg)
{
    return (struct effect_term){reg, 1};
}

/* In an address or an addition, r0 stands for zero.  */
static uint8_t unless_zero(uint8_t reg)
{
    return reg ? reg : NO_REGISTER;
}

struct transfer {
    uint16_t extension;
    uint8_t size; /* 0 if it is none.  */
    bool stores;
    bool is_vector;
    bool updates;
};

/* Opcodes 32 to 55 come in pairs, of which the second updates its base.  */
static struct transfer transfer_of_opcode(unsigned opcode)
{
    static const uint8_t sizes[] = {4, 1, 4, 1, 2, 2, 2, 0, 4, 8, 4, 8};
    const unsigned pair = (opcode - 32) / 2;

    if (pair >= sizeof sizes)
        return (struct transfer){0};
    return (struct transfer){0, sizes[pair], pair == 6 || (pair & 6) == 2, pair >= 8, opcode % 2};
}

static struct transfer transfer_of(const struct fields *in)
{
    static const struct transfer indexed[] = {
        {20, 4, false, false, false},  {21, 8, false, false, false},  {53, 8, false, false, true},
        {84, 8, false, false, false},  {103, 16, false, true, false}, {149, 8, true, false, false},
        {150, 4, true, false, false},  {181, 8, true, false, true},   {214, 8, true, false, false},
        {231, 16, true, true, false},  {268, 16, false, true, false}, {341, 4, false, false, false},
        {396, 16, true, true, false},  {588, 8, false, true, false},  {716, 8, true, true, false},
        {780, 16, false, true, false}, {844, 16, false, true, false}, {908, 16, true, true, false},
        {972, 16, true, true, false}};
    const unsigned kind = in->word & 3;

    if (in->opcode == 58 || in->opcode == 62)
        return (struct transfer){0, kind == 2 ? 4 : 8, in->opcode == 62, false, kind == 1};
    if (in->opcode == 61 && kind == 1)
        return (struct transfer){0, 16, in->word & 4, true, false};
    if (in->opcode != 31)
        return transfer_of_opcode(in->opcode);
    for (size_t i = 0; i < sizeof indexed / sizeof *indexed; i++)
        if (indexed[i].extension == in->extension)
            return indexed[i];
    return transfer_of_opcode(in->extension % 32 == 23 ? 32 + in->extension / 32 : 0);
}

static void read_transfer(const struct fields *in, struct transfer transfer, struct effect *effect)
{
    const bool is_indexed = in->opcode == 31;
    const int64_t offset = is_indexed ? 0
                                      : in->immediate & (in->opcode == 61   ? -16
                                                         : in->opcode >= 58 ? -4
                                                                            : -1);

    effect->place =
        (struct data_operand){true,
                              false,
                              is_indexed && !in->second ? in->third : unless_zero(in->second),
                              is_indexed && in->second ? in->third : NO_REGISTER,
                              1,
                              64,
                              offset};
    effect->size = transfer.size;
    effect->advance = transfer.updates ? offset : 0;
    effect->written = (uint64_t)(transfer.updates && is_indexed) << in->second;
    effect->is_atomic = is_indexed && (in->extension % 64 == 20 || in->extension % 64 == 22);
    make_transfer(effect, transfer.is_vector ? vector_register(in->first) : in->first,
                  transfer.stores);
}

static void read_comparison(const struct fields *in, struct effect *effect)
{
    effect->read = 1ULL << in->second | (uint64_t)(in->opcode == 31) << in->third;
    effect->written = 1ULL << FLAGS_REGISTER;
}

/* Those of opcode 31.  Arithmetic has its result first, and logic has it second.  */
static void read_extended(const struct fields *in, struct effect *effect)
{
    switch (in->extension) {
    case 0:
    case 32:
        read_comparison(in, effect);
        break;
    case 40:  /* subf */
    case 266: /* add */
        make_operation(effect, OPERATION_SUM, in->first, term(in->third),
                       (struct effect_term){in->second, in->extension == 40 ? -1 : 1});
        break;
    case 233: /* mulld */
    case 235: /* mullw */
        make_operation(effect, OPERATION_PRODUCT, in->first, term(in->second), term(in->third));
        effect->latency = 3;
        break;
    case 986: /* extsw */
        make_operation(effect, OPERATION_SUM, in->second, term(in->first), nothing);
        break;
    case 28: /* and */
        make_operation(effect, OPERATION_WRAPPED, in->second, term(in->first), term(in->third));
        break;
    case 444: /* or, which is also mr */
        make_operation(effect, in->first == in->third ? OPERATION_SUM : OPERATION_OTHER, in->second,
                       term(in->first), in->first == in->third ? nothing : term(in->third));
        break;
    case 144: /* These write no general register.  */
    case 246:
    case 278:
    case 467:
    case 598:
        break;
    default:
        if (in->extension % 32 >= 24 || in->extension % 64 == 51)
            make_operation(effect, OPERATION_OTHER, in->second, term(in->first), nothing);
        else
            make_operation(effect, OPERATION_OTHER, in->first, term(in->second), term(in->third));
        effect->divides = (in->extension & 0x1dd) == 0x1c9 || (in->extension & 0x1fd) == 0x109;
    }
}

/* A rotation that keeps the bits which stay in place is a shift to the left, or a mask.  */
static void read_rotation(const struct fields *in, struct effect *effect)
{
    const bool is_wide = in->opcode == 30;
    const unsigned amount = in->third | (is_wide ? (in->word & 2) << 4 : 0);
    const unsigned bound = (in->word >> 6 & 31) | (in->word & 32);
    const bool is_plain = is_wide ? (in->word >> 2 & 7) <= 2 : in->opcode == 21;
    const bool shifts =
        is_wide ? (in->word >> 2 & 7) == 2 || ((in->word >> 2 & 7) == 1 && bound == 63 - amount)
                : (in->word >> 1 & 31) == 31 - amount && amount;

    make_operation(effect,
                   !is_plain                ? OPERATION_OTHER
                   : shifts                 ? OPERATION_SUM
                   : amount                 ? OPERATION_OTHER
                   : is_wide && bound == 32 ? OPERATION_SUM
                                            : OPERATION_WRAPPED,
                   in->second, (struct effect_term){in->first, (int64_t)(1ULL << amount)}, nothing);
}

static bool is_branch(const struct fields *in)
{
    return in->opcode == 16 || in->opcode == 18 ||
           (in->opcode == 19 && (in->extension == 16 || in->extension == 528));
}

static void read_branch(const struct fields *in, struct effect *effect)
{
    effect->read = (uint64_t)(in->opcode != 18 && !(in->first & 16)) << FLAGS_REGISTER;
    effect->is_computed = in->opcode == 19 && in->extension == 528;
    if (in->word & 1) {
        make_operation(effect, OPERATION_CALL, 3, nothing, nothing);
        effect->written |= 1ULL << vector_register(1);
    }
}

static void read_operation(const struct fields *in, struct effect *effect)
{
    switch (in->opcode) {
    case 7: /* mulli */
        make_operation(effect, OPERATION_SUM, in->first,
                       (struct effect_term){in->second, in->immediate}, nothing);
        effect->latency = 3;
        break;
    case 8: /* subfic */
    case 12 ... 15:
        make_operation(effect, OPERATION_SUM, in->first,
                       (struct effect_term){in->opcode >= 14 ? unless_zero(in->second) : in->second,
                                            in->opcode == 8 ? -1 : 1},
                       nothing);
        effect->constant = in->immediate * (in->opcode == 15 ? 1 << 16 : 1);
        break;
    case 10 ... 11:
        read_comparison(in, effect);
        break;
    case 20 ... 23:
    case 30:
        read_rotation(in, effect);
        break;
    case 24 ... 29: /* Logic.  With 0, an "or" is a no-op.  */
        if (in->first != in->second || in->immediate || in->opcode >= 28)
            make_operation(effect, in->opcode >= 28 ? OPERATION_WRAPPED : OPERATION_OTHER,
                           in->second, term(in->first), nothing);
        break;
    case 31:
        read_extended(in, effect);
        break;
    case 4:
    case 59 ... 60:
    case 63:
        make_operation(effect, OPERATION_OTHER, vector_register(in->first),
                       term(vector_register(in->second)), term(vector_register(in->third)));
        effect->divides = in->opcode % 4 == 3 && (in->extension & 27) == 18;
        effect->latency = 3;
        break;
    default:
        break;
    }
}

static struct effect effect_of(const struct fields *in)
{
    struct effect effect = {.result = NO_REGISTER, .latency = 1};

    if (transfer_of(in).size)
        read_transfer(in, transfer_of(in), &effect);
    else if (is_branch(in))
        read_branch(in, &effect);
    else
        read_operation(in, &effect);
    effect.latency = effect.divides ? 12 : effect.latency;
    return effect;
}

static void read_way(const struct fields *in, uint64_t address, struct instruction *decoded)
{
    const bool is_certain = in->opcode == 18 || (in->first & 20) == 20;

    decoded->is_branch = true;
    decoded->is_call = in->word & 1;
    decoded->is_computed_jump = in->opcode == 19 && in->extension == 528 && !decoded->is_call;
    decoded->falls_through = !is_certain && !decoded->is_call;
    if (in->opcode != 19)
        decoded->target =
            address +
            (uint64_t)((in->opcode == 18 ? (int32_t)(in->word << 6) >> 6 : in->immediate) & -4);
}

static bool decode_instruction(const uint8_t *code, size_t size, uint64_t address,
                               struct instruction *decoded)
{
    if (size < WORD_SIZE || (fields_of(code).opcode == PREFIX && size / WORD_SIZE < 2))
        return false;

    const struct fields in = fields_of(code);
    const struct effect effect = effect_of(&in);
    cs_insn *instruction = disassemble(&capstone, code, WORD_SIZE, address);

    *decoded = (struct instruction){WORD_SIZE, in.opcode == 17, .falls_through = in.opcode != 17};
    if (is_branch(&in))
        read_way(&in, address, decoded);
    else
        take_effect(decoded, &effect, STACK);
    if (in.opcode == PREFIX) {
        decoded->size += WORD_SIZE;
        decoded->written = 1ULL << fields_of(code + WORD_SIZE).first;
        snprintf(decoded->text, sizeof decoded->text, ".long %#" PRIx32 ", %#" PRIx32, in.word,
                 fields_of(code + WORD_SIZE).word);
    } else if (instruction) {
        take_text(decoded, instruction);
    } else {
        snprintf(decoded->text, sizeof decoded->text, ".long %#" PRIx32, in.word);
    }
    if (instruction)
        cs_free(instruction, 1);
    return true;
}

static bool decode_effect(const uint8_t *code, size_t size, uint64_t address, struct effect *effect)
{
    const struct fields in = size < WORD_SIZE ? (struct fields){0} : fields_of(code);

    (void)address;
    *effect = effect_of(&in);
    renumber_stack(effect, STACK);
    return size >= WORD_SIZE;
}

const struct isa isa_ppc64le = {"ppc64le", decode_instruction, decode_effect};
