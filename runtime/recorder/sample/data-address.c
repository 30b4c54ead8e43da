#include "runtime/recorder/sample/data-address.h"

enum {
    LONGEST_FUNCTION = 1 << 16, /* That is decoded whole.  */
    FARTHEST_AHEAD = 8,
    USUAL_FRAME = 4096,
};

/* The code around FRAME, from an instruction's start on, that has all the jumps to it.  */
static bool find_surroundings(const struct stack_frame *frame, uint64_t *start, uint64_t *end)
{
    const struct dictionary_range *range = frame->range;

    if (range) {
        /* Nothing jumps into the middle of a segment.  */
        if (range->start == frame->address && range > frame->function->ranges.items &&
            range[-1].end == range->start && range[-1].edge == range->edge &&
            range[-1].kind == RANGE_CODE)
            range--;
        *start = range->start;
        *end = frame->address;
        return range->kind == RANGE_CODE;
    }
    *start = *end = 0;
    ARRAY_EACH (function, binary_functions(&frame->module->binary)) {
        *start = *end;
        *end = *function;
        if (*end > frame->address)
            return *start && *end - *start <= LONGEST_FUNCTION;
    }
    return false;
}

/* The instruction that is certain to have run just before FRAME's.  */
static bool find_previous(const struct stack_frame *frame, struct instruction *previous)
{
    struct instruction each;
    bool is_found = false;
    uint64_t at;
    uint64_t end;

    if (!find_surroundings(frame, &at, &end))
        return false;
    for (; at < end; at += each.size) {
        if (!module_decode(frame->module, at, &each) || each.target == frame->address ||
            each.is_computed_jump)
            return false;
        if (at + each.size == frame->address) {
            *previous = each;
            is_found = each.falls_through;
        }
    }
    return is_found;
}

static bool is_intact(const struct data_operand *data, uint64_t written)
{
    return data->is_present && !(written & (1ULL << data->base | 1ULL << data->index));
}

/* The operand to take an address from.  It is chased only if that makes it of no use.  */
static struct data_operand choose_operand(const struct stack_frame *frame)
{
    struct instruction each;
    uint64_t written = 0;
    uint64_t at = frame->address;

    if (find_previous(frame, &each) && (each.data.is_chased || is_intact(&each.data, each.written)))
        return each.data;
    for (int steps = 0; steps < FARTHEST_AHEAD && module_decode(frame->module, at, &each);
         steps++) {
        each.data.is_chased = false;
        if (is_intact(&each.data, written))
            return each.data;
        if (each.is_branch)
            break;
        written |= each.written;
        at += each.size;
    }
    return (struct data_operand){0};
}

enum access_kind find_access(const struct stack_frame *frame, const uint64_t *registers,
                             uint64_t *address)
{
    if (!frame->module || !frame->module->binary.segments.count || frame->in_detour)
        return ACCESS_NONE;

    struct table *known = &frame->module->accesses;
    const uint32_t count = table_count(known);
    struct data_operand *data = TABLE_GET(known, frame->address, struct data_operand);
    if (table_count(known) > count)
        *data = choose_operand(frame);
    if (!data->is_present || data->is_chased)
        return data->is_present ? ACCESS_CHASED : ACCESS_NONE;

    uint64_t index = data->index == NO_REGISTER ? 0 : registers[data->index];
    if (data->index_bits != 64)
        index = data->index_bits < 0 ? (uint64_t)(int32_t)index : (uint32_t)index;
    *address = (data->base == NO_REGISTER ? 0 : registers[data->base]) + index * data->scale +
               (uint64_t)data->displacement;

    /* A frame pointer looks like any other register.  */
    if (*address - registers[MACHINE_SP] + MACHINE_RED_ZONE < USUAL_FRAME)
        *address = 0;
    return *address ? ACCESS_DECODED : ACCESS_NONE;
}
