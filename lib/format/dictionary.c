#include "lib/format/dictionary.h"

const struct dictionary_range *dictionary_find(const struct dictionary *dictionary,
                                               uint64_t address,
                                               const struct dictionary_function **function)
{
    const struct dictionary_place *place = array_floor(&dictionary->places, address);

    if (!place || address >= place->end || !dictionary_expand(dictionary, place->function))
        return NULL;
    *function = &dictionary->functions.items[place->function];
    return dictionary_range_at(*function, address);
}

const struct dictionary_range *dictionary_range_at(const struct dictionary_function *function,
                                                   uint64_t address)
{
    /* Modulo 2^64 from the entry, the cold part comes last wherever it is.  */
    const struct dictionary_range *range = function->ranges.items;
    const uint64_t entry = function->entry;
    for (size_t count = function->ranges.count; count > 1; count -= count / 2)
        if (range[count / 2].start - entry <= address - entry)
            range += count / 2;
    return range->start <= address && address < range->end ? range : NULL;
}

const struct dictionary_unit *dictionary_unit_of(const struct dictionary *dictionary,
                                                 const struct dictionary_function *function)
{
    return &dictionary->units.items[function->unit];
}

/* Solves GRAPH, which is FUNCTION's with an edge more for each of the VALUES beyond its counters.
 */
static int64_t *solve(const struct dictionary_function *function, const struct flow_graph *graph,
                      const uint64_t *values, size_t count, struct flow_solver *solver)
{
    if (!solver->graph && !flow_solver_init(solver, graph)) {
        flow_solver_free(solver);
        *solver = (struct flow_solver){0};
        return NULL;
    }

    uint64_t *counts = MEMORY_NEW(uint64_t, count);
    uint64_t *next = counts;
    int64_t *frequencies = MEMORY_NEW(int64_t, graph->edges.count);
    ARRAY_EACH (step, &function->steps) {
        const uint64_t value = values[next - counts];
        *next++ = *step == 1  ? value
                  : *step < 0 ? -value / -(uint64_t)*step
                              : value / (uint64_t)*step;
    }
    for (size_t i = function->counter_count; i < count; i++)
        *next++ = values[i];
    flow_solve(solver, counts, frequencies);
    free(counts);
    return frequencies;
}

int64_t *dictionary_frequencies(const struct dictionary_function *function, const uint64_t *values,
                                size_t count)
{
    struct flow_graph graph = {function->graph.node_count, {0}};
    struct flow_solver solver = {0};

    if (count != function->counter_count && count != dictionary_reading_size(function))
        return NULL;
    ARRAY_EACH (edge, &function->graph.edges)
        array_push(&graph.edges, *edge);
    /* An unfinished pass is one that leaves the function by an edge of its own.  */
    for (uint32_t segment = 0; function->counter_count + segment < count; segment++)
        array_push(&graph.edges, {segment_end_node(segment), OUTSIDE_NODE, FLOW_COUNTED});

    int64_t *frequencies = solve(function, &graph, values, count, &solver);
    flow_solver_free(&solver);
    array_free(&graph.edges);
    return frequencies;
}

int64_t *dictionary_solve(const struct dictionary_function *function, const uint64_t *values,
                          size_t count, struct flow_solver *kept)
{
    return count == function->counter_count ? solve(function, &function->graph, values, count, kept)
                                            : dictionary_frequencies(function, values, count);
}

void dictionary_unit_free(struct dictionary_unit *unit)
{
    ARRAY_EACH (context, &unit->contexts)
        array_free(context);
    array_free(&unit->contexts);
    array_free(&unit->strings);
    array_free(&unit->levels);
    array_free(&unit->notes);
}

void dictionary_function_free(struct dictionary_function *function)
{
    array_free(&function->graph.edges);
    array_free(&function->link_kinds);
    array_free(&function->steps);
    array_free(&function->sites);
    array_free(&function->turns);
    array_free(&function->tail_callees);
    array_free(&function->stays);
    array_free(&function->timers);
    array_free(&function->calls);
    array_free(&function->aliases);
    array_free(&function->tallies);
    array_free(&function->points);
    array_free(&function->values);
    array_free(&function->frames);
    array_free(&function->ranges);
}

void dictionary_free(struct dictionary *dictionary)
{
    ARRAY_EACH (unit, &dictionary->units)
        dictionary_unit_free(unit);
    ARRAY_EACH (function, &dictionary->functions)
        dictionary_function_free(function);
    array_free(&dictionary->units);
    array_free(&dictionary->functions);
    array_free(&dictionary->places);
}
