#include "lib/format/dictionary.h"

const struct dictionary_range *dictionary_find(const struct dictionary *dictionary,
                                               uint64_t address,
                                               const struct dictionary_function **function)
{
    const struct dictionary_place *place = array_floor(&dictionary->places, address);

    if (!place)
        return NULL;
    *function = &dictionary->functions.items[place->function];

    const struct dictionary_range *range = &(*function)->ranges.items[place->range];
    return address < range->end ? range : NULL;
}

const struct dictionary_unit *dictionary_unit_of(const struct dictionary *dictionary,
                                                 const struct dictionary_function *function)
{
    return &dictionary->units.items[function->unit];
}

int64_t *dictionary_frequencies(const struct dictionary_function *function, const uint64_t *values)
{
    struct flow_solver solver;
    int64_t *frequencies = NULL;

    if (flow_solver_init(&solver, &function->graph)) {
        uint64_t *counts = MEMORY_NEW(uint64_t, function->steps.count);
        for (size_t i = 0; i < function->steps.count; i++) {
            int64_t step = function->steps.items[i];
            counts[i] = step < 0 ? -values[i] / -(uint64_t)step : values[i] / (uint64_t)step;
        }
        frequencies = MEMORY_NEW(int64_t, function->graph.edges.count);
        flow_solve(&solver, counts, frequencies);
        free(counts);
    }
    flow_solver_free(&solver);
    return frequencies;
}

void dictionary_unit_free(struct dictionary_unit *unit)
{
    ARRAY_EACH (context, &unit->contexts)
        array_free(context);
    array_free(&unit->contexts);
    array_free(&unit->strings);
    array_free(&unit->levels);
}

void dictionary_function_free(struct dictionary_function *function)
{
    array_free(&function->graph.edges);
    array_free(&function->link_kinds);
    array_free(&function->steps);
    array_free(&function->sites);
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
