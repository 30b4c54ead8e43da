#include "lib/format/dictionary-turns.h"

static void put_needs(byte_array *out, struct site_needs needs)
{
    put_number(out, needs.scratch << 2 | needs.is_wide << 1 | (needs.guard != GUARD_NONE));
    if (needs.guard != GUARD_NONE)
        put_number(out, needs.guard);
}

static struct site_needs get_needs(struct cursor *in, const struct dictionary_unit *unit)
{
    const uint32_t head = get_index(in, (NO_SCRATCH + 1) << 2);

    return (struct site_needs){head & 1 ? get_index(in, GUARD_CALLEE + unit->strings.count)
                                        : GUARD_NONE,
                               (uint8_t)(head >> 2), head & 2};
}

void dictionary_write_site_needs(struct dictionary_sink *sink,
                                 const struct dictionary_function *function)
{
    ARRAY_EACH (site, &function->sites)
        put_needs(&sink->pending, site->needs);
}

void dictionary_read_site_needs(struct cursor *in, const struct dictionary_unit *unit,
                                struct dictionary_function *function)
{
    const bool has_table = in->left;

    ARRAY_EACH (site, &function->sites)
        site->needs =
            has_table ? get_needs(in, unit) : (struct site_needs){GUARD_NONE, NO_SCRATCH, false};
}

void dictionary_write_turns(struct dictionary_sink *sink,
                            const struct dictionary_function *function)
{
    uint64_t last = function->ranges.items[0].start;

    ARRAY_EACH (turn, &function->turns) {
        put_number(&sink->pending, turn->kind << 1 | turn->starts_anew);
        if (turn->starts_anew)
            sink->address(sink, turn->address);
        else
            sink->distance(sink, last, turn->address);
        put_needs(&sink->pending, turn->needs);
        last = turn->address;
    }
}

void dictionary_read_turns(struct cursor *in, const struct dictionary_unit *unit, uint64_t start,
                           struct dictionary_function *function)
{
    struct dictionary_turn turn = {.address = start};

    while (in->left) {
        const uint32_t head = get_index(in, 2ULL * TURN_KIND_COUNT);

        turn.kind = head >> 1;
        turn.address =
            head & 1 ? get_word(in, 8, function->is_big_endian) : turn.address + get_number(in);
        turn.needs = get_needs(in, unit);
        array_push(&function->turns, turn);
    }
}
