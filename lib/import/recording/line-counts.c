#include "lib/import/recording/line-counts.h"

#include "lib/base/table.h"

struct line {
    struct source_place place;
    uint64_t sum;      /* Of its blocks.  */
    index_array owned; /* Segments.  */
};

/* The links into each segment, and the state of a search for cycles among those of one line.  */
struct search {
    const struct flow_edge *edges;
    const int64_t *frequencies;
    index_array *incoming;
    uint32_t *owner; /* For each segment, the number of the last line to own it, plus one.  */
    uint32_t line;
    int64_t *left;    /* For each link, the flow that no cycle has taken.  */
    uint32_t *next;   /* For each segment, the first incoming link that may still be in a cycle.  */
    uint32_t *depth;  /* For each segment on the path, its place there plus one.  */
    index_array path; /* Links, followed backwards.  */
};

static bool is_within(const struct search *search, uint32_t link)
{
    const uint32_t from = search->edges[link].from;

    return from != OUTSIDE_NODE && search->owner[segment_of_node(from)] == search->line;
}

static uint32_t source_of(const struct search *search, uint32_t link)
{
    return segment_of_node(search->edges[link].from);
}

/* The path from its link FIRST on is a cycle.  Takes its flow away, and steps back to its start. */
static uint64_t cancel_cycle(struct search *search, size_t first)
{
    int64_t least = INT64_MAX;

    for (size_t i = first; i < search->path.count; i++)
        if (search->left[search->path.items[i]] < least)
            least = search->left[search->path.items[i]];
    for (size_t i = first; i < search->path.count; i++) {
        search->left[search->path.items[i]] -= least;
        if (i + 1 < search->path.count)
            search->depth[source_of(search, search->path.items[i])] = 0;
    }
    search->path.count = first;
    return (uint64_t)least;
}

static uint64_t cancel_cycles_from(struct search *search, uint32_t start)
{
    uint64_t rounds = 0;

    search->depth[start] = 1;
    for (;;) {
        const uint32_t segment =
            search->path.count ? source_of(search, *array_last(&search->path)) : start;
        const index_array *links = &search->incoming[segment];
        uint32_t *next = &search->next[segment];

        while (*next < links->count &&
               (search->left[links->items[*next]] <= 0 || !is_within(search, links->items[*next])))
            ++*next;
        if (*next == links->count) {
            search->depth[segment] = 0;
            if (!search->path.count)
                return rounds;
            search->left[search->path.items[--search->path.count]] = 0;
            continue;
        }

        uint32_t *depth = &search->depth[source_of(search, links->items[*next])];
        array_push(&search->path, links->items[*next]);
        if (*depth)
            rounds += cancel_cycle(search, *depth - 1);
        else
            *depth = (uint32_t)search->path.count + 1;
    }
}

static uint64_t count_owned(struct search *search, const struct line *line)
{
    uint64_t count = 0;

    search->line++;
    ARRAY_EACH (segment, &line->owned)
        search->owner[*segment] = search->line;
    ARRAY_EACH (segment, &line->owned) {
        search->next[*segment] = 0;
        ARRAY_EACH (link, &search->incoming[*segment]) {
            search->left[*link] = search->frequencies[*link];
            if (!is_within(search, *link))
                count += (uint64_t)search->frequencies[*link];
        }
    }
    ARRAY_EACH (segment, &line->owned)
        count += cancel_cycles_from(search, *segment);
    return count;
}

static struct search start_search(const struct source_graph *graph, const int64_t *frequencies)
{
    const uint32_t segments = graph->segment_count;
    struct search search = {.edges = graph->graph.edges.items,
                            .frequencies = frequencies,
                            .incoming = MEMORY_NEW(index_array, segments),
                            .owner = MEMORY_NEW(uint32_t, segments),
                            .left = MEMORY_NEW(int64_t, graph->graph.edges.count),
                            .next = MEMORY_NEW(uint32_t, segments),
                            .depth = MEMORY_NEW(uint32_t, segments)};

    for (uint32_t link = segments; link < graph->graph.edges.count; link++)
        if (search.edges[link].to != OUTSIDE_NODE)
            array_push(&search.incoming[segment_of_node(search.edges[link].to)], link);
    return search;
}

static void end_search(struct search *search, uint32_t segments)
{
    for (uint32_t i = 0; i < segments; i++)
        array_free(&search->incoming[i]);
    free(search->incoming);
    free(search->owner);
    free(search->left);
    free(search->next);
    free(search->depth);
    array_free(&search->path);
}

line_count_array count_lines(const struct source_graph *graph, const int64_t *frequencies)
{
    struct search search = start_search(graph, frequencies);
    struct table lines = {0};
    line_count_array counts = {0};

    ARRAY_EACH (part, &graph->lines) {
        const uint32_t key[] = {part->place.file, part->place.line};
        struct line *line = TABLE_GET(&lines, key, struct line);

        if (!line->place.line)
            line->place = part->place;
        if (!frequencies)
            continue;
        line->sum += (uint64_t)frequencies[part->segment];
        for (uint32_t i = 0; i < part->owned; i++)
            array_push(&line->owned, part->segment + i);
    }
    for (uint32_t i = 0; i < table_count(&lines); i++) {
        struct line *line = table_value(&lines, i);
        array_push(&counts,
                   {line->place, line->owned.count ? count_owned(&search, line) : line->sum});
        array_free(&line->owned);
    }
    table_free(&lines);
    end_search(&search, graph->segment_count);
    return counts;
}
