#include "lib/format/dictionary-source.h"
#include "lib/format/dictionary-turns.h"

typedef bool range_test(const struct dictionary_range *, const struct dictionary_range *);

/* Writes the content of one of a function's tables.  */
typedef void table_writer(struct dictionary_sink *, const struct dictionary_function *);

static void open_record(struct dictionary_sink *sink, enum dictionary_record kind)
{
    put_number(&sink->pending, DICTIONARY_VERSION);
    put_number(&sink->pending, kind);
    sink->open(sink);
}

static void open_table(struct dictionary_sink *sink, enum dictionary_table table)
{
    put_number(&sink->pending, table);
    sink->open(sink);
}

static void write_notes(struct dictionary_sink *sink, const struct dictionary_unit *unit)
{
    if (!unit->notes.count)
        return;
    open_table(sink, DICTIONARY_NOTES);
    ARRAY_EACH (note, &unit->notes) {
        put_number(&sink->pending, note->kind);
        for (size_t i = 0; i < NOTE_STRINGS; i++)
            put_number(&sink->pending, note->strings[i]);
    }
    sink->close(sink);
}

static void write_encoded(struct dictionary_sink *sink, enum dictionary_table table,
                          struct cursor bytes)
{
    if (!bytes.left)
        return;
    open_table(sink, table);
    put_bytes(&sink->pending, bytes.next, bytes.left);
    sink->close(sink);
}

void dictionary_write_unit(struct dictionary_sink *sink, const struct dictionary_unit *unit)
{
    byte_array *out = &sink->pending;

    open_record(sink, DICTIONARY_UNIT);

    open_table(sink, DICTIONARY_STRINGS);
    ARRAY_EACH (string, &unit->strings)
        put_string(out, *string);
    sink->close(sink);

    open_table(sink, DICTIONARY_ORIGIN);
    put_number(out, unit->source);
    put_number(out, unit->compiler);
    put_number(out, unit->directory);
    sink->close(sink);

    open_table(sink, DICTIONARY_CONTEXTS);
    ARRAY_EACH (context, &unit->contexts) {
        put_number(out, context->count);
        ARRAY_EACH (tag, context) {
            put_number(out, tag->level);
            put_number(out, tag->name);
            put_number(out, tag->yields | (tag->within ? 2U : 0));
            if (tag->within)
                put_number(out, tag->within);
        }
    }
    sink->close(sink);

    open_table(sink, DICTIONARY_LEVELS);
    ARRAY_EACH (level, &unit->levels)
        put_number(out, *level);
    sink->close(sink);

    write_notes(sink, unit);
    write_encoded(sink, DICTIONARY_SOURCE_GRAPHS, unit->source_graphs);
    write_encoded(sink, DICTIONARY_CHECKSUMS, unit->checksums);
    sink->close(sink);
}

/* A segment's number plus one, or zero for the outside.  */
static int64_t link_end(uint32_t node)
{
    return node == OUTSIDE_NODE ? 0 : (int64_t)segment_of_node(node) + 1;
}

static void write_graph(struct dictionary_sink *sink, const struct dictionary_function *function)
{
    const struct flow_edge *edges = function->graph.edges.items;
    byte_array *out = &sink->pending;

    put_number(out, function->segment_count);
    for (uint32_t i = 0; i < function->segment_count; i++) {
        if (i % 4 == 0)
            array_push(out, 0);
        *array_last(out) |= edges[i].role << (i % 4 * 2);
    }

    int64_t previous = 0;
    for (size_t i = 0; i < function->link_kinds.count; i++) {
        const struct flow_edge *link = &edges[function->segment_count + i];
        enum link_kind kind = function->link_kinds.items[i];
        int64_t inside = link_end(kind == LINK_ENTER ? link->to : link->from);
        /* Links come in the order of their segments, so the advance is nearly always small.  */
        put_signed(out, ((inside - previous) * LINK_KIND_COUNT + kind) * 3 + link->role);
        if (kind == LINK_FALL || kind == LINK_BRANCH)
            put_signed(out, link_end(link->to) - inside);
        previous = inside;
    }
}

static void write_steps(struct dictionary_sink *sink, const struct dictionary_function *function)
{
    for (size_t i = 0; i < function->steps.count; i++) {
        if (function->steps.items[i] != 1) {
            put_number(&sink->pending, i);
            put_signed(&sink->pending, function->steps.items[i]);
        }
    }
}

static bool same_place(const struct dictionary_range *a, const struct dictionary_range *b)
{
    return a->kind == b->kind && a->edge == b->edge && a->context == b->context;
}

static bool same_line(const struct dictionary_range *a, const struct dictionary_range *b)
{
    return a->frame == b->frame && a->file == b->file && a->line == b->line;
}

static bool same_shift(const struct dictionary_range *a, const struct dictionary_range *b)
{
    return a->shift.file == b->shift.file && a->shift.lines == b->shift.lines;
}

/* The last of the adjacent ranges from FIRST on that are the SAME as it, short of any at STOP.  */
static size_t end_of_run(const struct dictionary_function *function, size_t first, range_test *same,
                         uint64_t stop)
{
    const struct dictionary_range *ranges = function->ranges.items;
    size_t last = first;

    while (last + 1 < function->ranges.count && ranges[last].end == ranges[last + 1].start &&
           ranges[last].end != stop && same(&ranges[first], &ranges[last + 1]))
        last++;
    return last;
}

static uint64_t next_site(const struct dictionary_function *function, const index_array *passed)
{
    return passed->count < function->sites.count ? function->sites.items[passed->count].address : 0;
}

/* Writes the ranges, and lists in SITE_RANGES the number of the written range at each site.  */
static void write_ranges(struct dictionary_sink *sink, const struct dictionary_function *function,
                         index_array *site_ranges)
{
    const struct dictionary_range *ranges = function->ranges.items;
    int64_t segment = 0;
    uint32_t context = 0;

    open_table(sink, DICTIONARY_RANGES);
    for (size_t first = 0, written = 0; first < function->ranges.count; written++) {
        const struct dictionary_range *range = &ranges[first];
        if (next_site(function, site_ranges) == range->start)
            array_push(site_ranges, (uint32_t)written);

        size_t last = end_of_run(function, first, same_place, next_site(function, site_ranges));
        bool moves = first == 0 || range[-1].end != range->start;
        bool retags = range->context != context;

        put_signed(&sink->pending,
                   (range->edge - segment) * 16 + (moves << 3 | retags << 2 | range->kind));
        if (moves)
            sink->address(sink, range->start);
        if (retags)
            put_number(&sink->pending, range->context);
        sink->distance(sink, range->start, ranges[last].end);

        if (range->edge < function->segment_count)
            segment = range->edge;
        context = range->context;
        first = last + 1;
    }
    sink->close(sink);
}

static void write_sites(struct dictionary_sink *sink, const struct dictionary_function *function,
                        const index_array *site_ranges)
{
    uint32_t range = 0;

    open_table(sink, DICTIONARY_SITES);
    for (size_t i = 0; i < site_ranges->count; i++) {
        const struct dictionary_site *site = &function->sites.items[i];
        put_number(&sink->pending, (uint64_t)(site_ranges->items[i] - range) << 3 | site->kind);
        put_number(&sink->pending, site->counter);
        if (site->kind == SITE_ADD_REGISTER)
            put_number(&sink->pending, site->reg);
        range = site_ranges->items[i];
    }
    sink->close(sink);
}

static void write_stays(struct dictionary_sink *sink, const struct dictionary_function *function)
{
    ARRAY_EACH (stay, &function->stays) {
        bool moves = stay == function->stays.items || stay[-1].end != stay->start ||
                     stay[-1].counter != stay->counter || stay[-1].slot != stay->slot;

        put_number(&sink->pending, stay->form << 1 | moves);
        if (moves)
            sink->address(sink, stay->start);
        sink->distance(sink, stay->start, stay->end);
        if (moves) {
            put_number(&sink->pending, stay->counter);
            put_number(&sink->pending, stay->slot);
        }
        put_number(&sink->pending, stay->reg);
        put_signed(&sink->pending, stay->offset);
    }
}

static void write_frames(struct dictionary_sink *sink, const struct dictionary_function *function)
{
    ARRAY_EACH (frame, &function->frames) {
        put_number(&sink->pending, frame->function);
        put_number(&sink->pending, frame->file);
        put_number(&sink->pending, frame->line);
        if (frame == function->frames.items)
            continue;
        put_number(&sink->pending, frame->parent);
        put_number(&sink->pending, frame->call_file);
        put_number(&sink->pending, frame->call_line);
    }
}

static void write_lines(struct dictionary_sink *sink, const struct dictionary_function *function)
{
    const struct dictionary_range *ranges = function->ranges.items;
    struct dictionary_range previous = {0};

    for (size_t first = 0; first < function->ranges.count;) {
        const struct dictionary_range *range = &ranges[first];
        size_t last = end_of_run(function, first, same_line, 0);
        bool new_frame = range->frame != previous.frame;
        bool new_file = range->file != previous.file;

        put_signed(&sink->pending,
                   ((int64_t)range->line - previous.line) * 4 + (new_frame << 1 | new_file));
        if (new_frame)
            put_number(&sink->pending, range->frame);
        if (new_file)
            put_number(&sink->pending, range->file);
        sink->distance(sink, range->start, ranges[last].end);
        previous = *range;
        first = last + 1;
    }
}

static bool has_shifts(const struct dictionary_function *function)
{
    ARRAY_EACH (frame, &function->frames)
        if (frame->shift.file)
            return true;
    ARRAY_EACH (range, &function->ranges)
        if (range->shift.file)
            return true;
    return false;
}

static void put_shift(byte_array *out, struct dictionary_shift shift)
{
    put_number(out, shift.file);
    put_signed(out, shift.lines);
}

static void write_physical(struct dictionary_sink *sink, const struct dictionary_function *function)
{
    const struct dictionary_range *ranges = function->ranges.items;

    ARRAY_EACH (frame, &function->frames)
        put_shift(&sink->pending, frame->shift);
    for (size_t first = 0, last; first < function->ranges.count; first = last + 1) {
        last = end_of_run(function, first, same_shift, 0);
        put_shift(&sink->pending, ranges[first].shift);
        sink->distance(sink, ranges[first].start, ranges[last].end);
    }
}

static void write_timers(struct dictionary_sink *sink, const struct dictionary_function *function)
{
    ARRAY_EACH (timer, &function->timers) {
        const bool moves = timer == function->timers.items || timer[-1].address != timer->address;

        put_number(&sink->pending, timer->kind << 1 | moves);
        if (moves)
            sink->address(sink, timer->address);
        put_number(&sink->pending, timer->context);
    }
}

static void write_calls(struct dictionary_sink *sink, const struct dictionary_function *function)
{
    uint64_t last = function->ranges.items[0].start;

    ARRAY_EACH (call, &function->calls) {
        put_number(&sink->pending, (uint64_t)call->callee << 1 | call->starts_anew);
        if (call->starts_anew)
            sink->address(sink, call->address);
        else
            sink->distance(sink, last, call->address);
        last = call->address;
    }
}

static void write_tail_calls(struct dictionary_sink *sink,
                             const struct dictionary_function *function)
{
    ARRAY_EACH (callee, &function->tail_callees)
        put_number(&sink->pending, *callee);
}

static void write_aliases(struct dictionary_sink *sink, const struct dictionary_function *function)
{
    ARRAY_EACH (alias, &function->aliases)
        put_number(&sink->pending, *alias);
}

static void write_head(struct dictionary_sink *sink, const struct dictionary_function *function)
{
    sink->unit_offset(sink);
    put_number(&sink->pending, function->symbol);
    put_number(&sink->pending, function->flags);
    put_number(&sink->pending, function->context);
    if (function->tag_frame)
        put_number(&sink->pending, function->tag_frame);
}

static void write_table(struct dictionary_sink *sink, const struct dictionary_function *function,
                        enum dictionary_table table, table_writer *write)
{
    open_table(sink, table);
    write(sink, function);
    sink->close(sink);
}

void dictionary_write_function(struct dictionary_sink *sink,
                               const struct dictionary_function *function)
{
    index_array site_ranges = {0};

    open_record(sink,
                function->is_big_endian ? DICTIONARY_BIG_ENDIAN_FUNCTION : DICTIONARY_FUNCTION);
    write_table(sink, function, DICTIONARY_HEAD, write_head);
    write_table(sink, function, DICTIONARY_GRAPH, write_graph);
    write_table(sink, function, DICTIONARY_STEPS, write_steps);
    write_ranges(sink, function, &site_ranges);
    write_sites(sink, function, &site_ranges);
    if (function->stays.count)
        write_table(sink, function, DICTIONARY_STAYS, write_stays);
    write_table(sink, function, DICTIONARY_FRAMES, write_frames);
    write_table(sink, function, DICTIONARY_LINES, write_lines);
    if (has_shifts(function))
        write_table(sink, function, DICTIONARY_PHYSICAL, write_physical);
    if (function->timers.count)
        write_table(sink, function, DICTIONARY_TIMERS, write_timers);
    if (function->calls.count)
        write_table(sink, function, DICTIONARY_CALLS, write_calls);
    if (function->aliases.count)
        write_table(sink, function, DICTIONARY_ALIASES, write_aliases);
    if (function->sites.count)
        write_table(sink, function, DICTIONARY_SITE_NEEDS, dictionary_write_site_needs);
    if (function->turns.count)
        write_table(sink, function, DICTIONARY_TURNS, dictionary_write_turns);
    if (function->tail_callees.count)
        write_table(sink, function, DICTIONARY_TAIL_CALLS, write_tail_calls);
    if (function->tallies.count)
        write_table(sink, function, DICTIONARY_TALLIES, dictionary_write_tallies);
    if (dictionary_has_tally_contexts(function))
        write_table(sink, function, DICTIONARY_TALLY_CONTEXTS, dictionary_write_tally_contexts);
    if (function->points.count)
        write_table(sink, function, DICTIONARY_POINTS, dictionary_write_points);
    if (function->values.count)
        write_table(sink, function, DICTIONARY_VALUES, dictionary_write_values);
    sink->close(sink);
    array_free(&site_ranges);
}
