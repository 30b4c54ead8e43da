#include "lib/format/dictionary-source.h"

void dictionary_put_checksum(byte_array *out, struct dictionary_checksum checksum)
{
    put_number(out, checksum.function);
    put_number(out, checksum.file);
    put_fixed(out, checksum.sum, sizeof checksum.sum);
}

struct dictionary_checksum dictionary_get_checksum(struct cursor *in,
                                                   const struct dictionary_unit *unit)
{
    struct dictionary_checksum checksum;

    checksum.function = get_index(in, unit->strings.count);
    checksum.file = get_index(in, unit->strings.count);
    checksum.sum = (uint32_t)get_fixed(in, sizeof checksum.sum);
    return checksum;
}

void dictionary_write_tallies(struct dictionary_sink *sink,
                              const struct dictionary_function *function)
{
    ARRAY_EACH (tally, &function->tallies) {
        const bool moves = tally == function->tallies.items || tally[-1].graph != tally->graph;

        put_number(&sink->pending, (uint64_t)tally->index << 2 | tally->is_measured << 1 | moves);
        if (moves)
            put_fixed(&sink->pending, tally->graph, sizeof tally->graph);
        put_number(&sink->pending, tally->counter);
        put_signed(&sink->pending, tally->factor);
    }
}

uint32_t dictionary_read_tallies(struct cursor *in, struct dictionary_function *function)
{
    struct dictionary_tally tally = {0};
    uint32_t counters = (uint32_t)function->steps.count;

    while (in->left) {
        const uint32_t head = get_index(in, NO_INDEX);

        tally.index = head >> 2;
        tally.is_measured = head & 2;
        if (head & 1)
            tally.graph = get_fixed(in, sizeof tally.graph);
        tally.counter = get_index(in, NO_INDEX);
        tally.factor = get_signed(in);
        if (tally.is_measured && tally.index >= counters)
            counters = tally.index + 1;
        if (!tally.is_measured && tally.index >= function->segment_count)
            cursor_reject(in);
        array_push(&function->tallies, tally);
    }
    return counters;
}

bool dictionary_has_tally_contexts(const struct dictionary_function *function)
{
    ARRAY_EACH (tally, &function->tallies)
        if (tally->context)
            return true;
    return false;
}

void dictionary_write_tally_contexts(struct dictionary_sink *sink,
                                     const struct dictionary_function *function)
{
    ARRAY_EACH (tally, &function->tallies)
        put_number(&sink->pending, tally->context);
}

void dictionary_read_tally_contexts(struct cursor *in, const struct dictionary_unit *unit,
                                    struct dictionary_function *function)
{
    ARRAY_EACH (tally, &function->tallies)
        tally->context = in->left ? get_index(in, unit->contexts.count) : 0;
}

void dictionary_write_points(struct dictionary_sink *sink,
                             const struct dictionary_function *function)
{
    struct dictionary_point last = {0};

    for (size_t i = 1; i < function->frames.count; i++)
        put_number(&sink->pending, function->frames.items[i].call_point);
    ARRAY_EACH (point, &function->points) {
        const bool moves = point->frame != last.frame;
        const uint64_t advance = point->point - (moves ? 0 : last.point);

        put_number(&sink->pending,
                   advance << 3 | (point->times != 1) << 2 | point->is_firm << 1 | moves);
        if (moves)
            put_number(&sink->pending, point->frame - last.frame);
        put_signed(&sink->pending, (int64_t)point->segment - last.segment);
        if (point->times != 1)
            put_number(&sink->pending, point->times);
        last = *point;
    }
}

void dictionary_read_points(struct cursor *in, struct dictionary_function *function)
{
    struct dictionary_point point = {0};

    for (size_t i = 1; in->left && i < function->frames.count; i++)
        function->frames.items[i].call_point = get_index(in, NO_INDEX);
    while (in->left) {
        const uint64_t head = get_number(in);

        point.point = (head & 1 ? 0 : point.point) + (uint32_t)(head >> 3);
        point.is_firm = head & 2;
        if (head & 1)
            point.frame += get_index(in, function->frames.count - point.frame);
        point.segment += (uint32_t)get_signed(in);
        point.times = head & 4 ? get_index(in, NO_INDEX) : 1;
        if (point.segment >= function->segment_count)
            cursor_reject(in);
        array_push(&function->points, point);
    }
}

void dictionary_write_values(struct dictionary_sink *sink,
                             const struct dictionary_function *function)
{
    byte_array *out = &sink->pending;

    ARRAY_EACH (value, &function->values) {
        put_number(out, value->kind << 2 | value->is_signed << 1 | value->is_fixed);
        put_number(out, value->frame);
        put_number(out, value->file);
        put_number(out, value->line);
        put_number(out, value->point);
        put_number(out, value->statement);
        put_number(out, value->context);
        if (value->is_fixed) {
            put_number(out, value->segment);
            put_signed(out, (int64_t)value->value);
        } else {
            put_number(out, value->reg);
            sink->address(sink, value->address);
        }
    }
}

void dictionary_read_values(struct cursor *in, const struct dictionary_unit *unit,
                            struct dictionary_function *function)
{
    while (in->left) {
        const uint32_t head = get_index(in, 4ULL * VALUE_KIND_COUNT);
        struct dictionary_value value = {
            .kind = head >> 2, .is_signed = head & 2, .is_fixed = head & 1};

        value.frame = get_index(in, NO_INDEX);
        value.file = get_index(in, unit->strings.count);
        value.line = get_index(in, NO_INDEX);
        value.point = get_index(in, NO_INDEX);
        value.statement = get_index(in, NO_INDEX);
        value.context = get_index(in, unit->contexts.count);
        if (value.is_fixed) {
            value.segment = get_index(in, NO_INDEX);
            value.value = (uint64_t)get_signed(in);
        } else {
            value.reg = get_index(in, 32);
            value.address = get_word(in, 8, function->is_big_endian);
        }
        array_push(&function->values, value);
    }
}

bool dictionary_values_fit(const struct dictionary_function *function)
{
    ARRAY_EACH (value, &function->values)
        if (value->frame >= function->frames.count || value->segment >= function->segment_count)
            return false;
    return true;
}
