#include "lib/format/source-graph.h"

#include <string.h>

/* Writes PLACE as a change from LAST, which becomes PLACE.  */
static void put_place(byte_array *out, struct source_place *last, struct source_place place)
{
    const int64_t advance = (int64_t)place.line - last->line;

    last->line = place.line;

    const bool changes = memcmp(last, &place, sizeof place) != 0;
    put_signed(out, advance * 2 + changes);
    if (changes) {
        put_number(out, place.file);
        put_number(out, place.shift.file);
        put_signed(out, place.shift.lines);
        put_number(out, place.context);
    }
    *last = place;
}

static struct source_place get_place(struct cursor *in, const struct dictionary_unit *unit,
                                     struct source_place *last)
{
    const int64_t head = get_signed(in);

    last->line += (uint32_t)((head - (head & 1)) / 2);
    if (head & 1) {
        last->file = get_index(in, unit->strings.count);
        last->shift.file = get_index(in, unit->strings.count);
        last->shift.lines = (int32_t)get_signed(in);
        last->context = get_index(in, unit->contexts.count);
    }
    return *last;
}

static void put_edges(byte_array *out, const struct source_graph *graph)
{
    uint32_t last = 0;

    put_number(out, graph->segment_count);
    put_number(out, graph->graph.edges.count);
    ARRAY_EACH (edge, &graph->graph.edges) {
        const bool is_counted = edge->role == FLOW_COUNTED;

        if (edge < graph->graph.edges.items + graph->segment_count) {
            put_number(out, is_counted);
            continue;
        }
        put_signed(out, (int64_t)edge->from - last);
        put_number(out, (uint64_t)edge->to * 3 + edge->role);
        last = edge->from;
    }
}

static void get_edges(struct cursor *in, struct source_graph *graph)
{
    graph->segment_count = get_index(in, in->left);
    graph->graph.node_count = segment_start_node(graph->segment_count);

    const uint32_t edges = get_index(in, in->left);
    uint32_t from = 0;
    for (uint32_t i = 0; i < graph->segment_count; i++)
        array_push(&graph->graph.edges, {segment_start_node(i), segment_end_node(i),
                                         get_index(in, 2) ? FLOW_COUNTED : FLOW_TREE});
    while (graph->graph.edges.count < edges && !in->damaged) {
        from += (uint32_t)get_signed(in);

        const uint32_t end = get_index(in, 3ULL * graph->graph.node_count);
        if (from >= graph->graph.node_count)
            cursor_reject(in);
        array_push(&graph->graph.edges, {from, end / 3, end % 3});
    }
    if (!graph->segment_count)
        cursor_reject(in);
}

static void put_event(byte_array *out, struct source_place *last, const struct source_event *event)
{
    put_place(out, last, event->place);
    put_number(out, event->edge);
    put_number(out, event->level);
}

static struct source_event get_event(struct cursor *in, const struct dictionary_unit *unit,
                                     const struct source_graph *graph, struct source_place *last)
{
    struct source_event event = {.place = get_place(in, unit, last)};

    event.edge = get_index(in, graph->graph.edges.count);
    event.level = get_index(in, unit->strings.count);
    return event;
}

void source_graph_write(byte_array *out, const struct source_graph *graph)
{
    struct source_place last = {0};

    put_fixed(out, graph->id, sizeof graph->id);
    put_number(out, graph->function);
    put_number(out, graph->is_split);
    put_place(out, &last, graph->definition);
    put_edges(out, graph);

    put_number(out, graph->lines.count);
    ARRAY_EACH (line, &graph->lines) {
        put_place(out, &last, line->place);
        put_number(out, line->segment);
        put_number(out, line->owned);
    }
    put_number(out, graph->branches.count);
    ARRAY_EACH (branch, &graph->branches)
        put_event(out, &last, branch);
    put_number(out, graph->entries.count);
    ARRAY_EACH (entry, &graph->entries)
        put_event(out, &last, entry);
}

void source_graph_read(struct cursor *in, const struct dictionary_unit *unit,
                       struct source_graph *graph)
{
    struct source_place last = {0};

    *graph = (struct source_graph){.id = get_fixed(in, sizeof graph->id)};
    graph->function = get_index(in, unit->strings.count);
    graph->is_split = get_number(in) & 1;
    graph->definition = get_place(in, unit, &last);
    get_edges(in, graph);

    for (uint32_t count = get_index(in, in->left + 1); count; count--) {
        struct source_line line = {.place = get_place(in, unit, &last)};

        line.segment = get_index(in, graph->segment_count);
        line.owned = get_index(in, graph->segment_count - line.segment + 1ULL);
        array_push(&graph->lines, line);
    }
    for (uint32_t count = get_index(in, in->left + 1); count; count--)
        array_push(&graph->branches, get_event(in, unit, graph, &last));
    for (uint32_t count = get_index(in, in->left + 1); count; count--)
        array_push(&graph->entries, get_event(in, unit, graph, &last));
}

void source_graph_free(struct source_graph *graph)
{
    array_free(&graph->graph.edges);
    array_free(&graph->lines);
    array_free(&graph->branches);
    array_free(&graph->entries);
}
