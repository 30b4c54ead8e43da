#include "lib/import/recording/source-counts.h"

#include "lib/import/recording/line-counts.h"
#include "lib/profile/tags.h"

/* The tallies of one graph, in one thread and phase.  */
struct reading_key {
    uint64_t graph;
    uint32_t thread;
    uint32_t phase;
};

struct gain {
    uint32_t counter;
    uint64_t amount;
};

typedef ARRAY(struct gain) gain_array;

struct graph_facts {
    struct recorded_module *module;
    struct profile *profile;
    const struct table *uncounted;
    const struct dictionary_unit *unit;
    const struct source_graph *graph;
    uint32_t copy;
    struct fact place;
    const int64_t *frequencies; /* Null for the zeros that list what never ran.  */
};

void source_counts_add(struct recorded_module *module, const struct dictionary_function *function,
                       const struct counters_record *record, const int64_t *frequencies,
                       struct fact place)
{
    ARRAY_EACH (tally, &function->tallies) {
        const struct reading_key key = {tally->graph, place.thread, place.phase};
        const uint64_t amount = tally->is_measured ? record->values.items[tally->index]
                                                   : (uint64_t)frequencies[tally->index];

        if (amount)
            array_push(TABLE_GET(&module->tallies, key, gain_array),
                       {tally->counter, amount * (uint64_t)tally->factor});
    }
}

static uint32_t text_of(const struct graph_facts *facts, uint32_t string)
{
    return profile_string(facts->profile, facts->unit->strings.items[string]);
}

static struct code code_of(const struct graph_facts *facts, struct source_place place)
{
    struct code code =
        code_of_function(recorded_module_name(facts->module, facts->profile,
                                              facts->unit->strings.items[facts->graph->function]),
                         NO_INDEX);

    code.module = facts->module->name;
    code.symbol = NO_INDEX;
    code.file = text_of(facts, place.file);
    code.line = place.line;
    code.physical_file = place.shift.file ? text_of(facts, place.shift.file) : code.file;
    code.physical_line = place.line + (uint32_t)place.shift.lines;
    code.home = text_of(facts, facts->graph->definition.file);
    code.copy = facts->copy;
    return code;
}

static void add_fact(const struct graph_facts *facts, struct code code, uint32_t context,
                     enum metric metric, uint64_t value)
{
    if (value || !facts->frequencies)
        array_push(&facts->profile->facts,
                   {profile_code(facts->profile, code), facts->place.thread, NO_INDEX,
                    recorded_unit_tags(facts->profile, facts->unit, context), facts->place.phase,
                    metric, value});
}

static uint64_t frequency_of(const struct graph_facts *facts, uint32_t edge)
{
    return facts->frequencies ? (uint64_t)facts->frequencies[edge] : 0;
}

static void add_branches(const struct graph_facts *facts)
{
    const struct flow_edge *edges = facts->graph->graph.edges.items;
    uint32_t way = 0;

    ARRAY_EACH (branch, &facts->graph->branches) {
        struct code code = code_of(facts, branch->place);
        const bool is_first = branch == facts->graph->branches.items ||
                              edges[branch[-1].edge].from != edges[branch->edge].from;

        way = is_first ? 0 : way + 1;
        code.block = segment_of_node(edges[branch->edge].from);
        code.frame = way;
        add_fact(facts, code, branch->place.context, METRIC_BRANCHES,
                 frequency_of(facts, branch->edge));
    }
}

/* The tag at LEVEL of TAGS, without its parameters.  */
static struct profile_tag tag_at(const struct profile *profile, uint32_t tags, uint32_t level)
{
    return (struct profile_tag){level, profile_tag_at(profile, tags, level)};
}

static void add_entries(const struct graph_facts *facts)
{
    ARRAY_EACH (entry, &facts->graph->entries) {
        const struct profile_tag entered = tag_at(
            facts->profile, recorded_unit_tags(facts->profile, facts->unit, entry->place.context),
            text_of(facts, entry->level));
        struct code code = code_of_function(entered.level, NO_INDEX);

        code.symbol = NO_INDEX;
        if (table_find(facts->uncounted, &entered, sizeof entered) == NO_INDEX)
            add_fact(facts, code, entry->place.context, METRIC_ENTRIES,
                     frequency_of(facts, entry->edge));
    }
}

static void add_facts(const struct graph_facts *facts)
{
    const struct source_graph *graph = facts->graph;
    line_count_array lines = count_lines(graph, facts->frequencies);

    if (!graph->is_split)
        add_fact(facts, code_of(facts, graph->definition), graph->definition.context,
                 METRIC_FUNCTION_CALLS, frequency_of(facts, 0));
    ARRAY_EACH (line, &lines)
        add_fact(facts, code_of(facts, line->place), line->place.context, METRIC_EXECUTIONS,
                 line->count);
    add_branches(facts);
    add_entries(facts);
    array_free(&lines);
}

/* Null if the GAINS do not fit GRAPH.  */
static int64_t *solve(const struct source_graph *graph, const gain_array *gains,
                      bool *is_consistent)
{
    struct flow_solver solver;
    bool fits = flow_solver_init(&solver, &graph->graph);
    uint64_t *counters = MEMORY_NEW(uint64_t, solver.counter_count);
    int64_t *frequencies = NULL;

    ARRAY_EACH (gain, gains) {
        fits &= gain->counter < solver.counter_count;
        if (fits)
            counters[gain->counter] += gain->amount;
    }
    if (fits) {
        frequencies = MEMORY_NEW(int64_t, graph->graph.edges.count);
        flow_solve(&solver, counters, frequencies);
    }
    for (size_t i = 0; frequencies && i < graph->graph.edges.count; i++) {
        *is_consistent &= frequencies[i] >= 0 || graph->graph.edges.items[i].to == OUTSIDE_NODE;
        if (frequencies[i] < 0)
            frequencies[i] = 0;
    }
    flow_solver_free(&solver);
    free(counters);
    return frequencies;
}

struct known_graph {
    bool is_done;         /* Or to be left out, since some of its tallies were not counted.  */
    index_array readings; /* Their numbers in the module's table.  */
};

static struct table list_graphs(struct recorded_module *module)
{
    struct table graphs = {0};

    for (uint32_t i = 0; i < table_count(&module->tallies); i++) {
        const struct reading_key *key = table_key(&module->tallies, i);
        array_push(&TABLE_GET(&graphs, key->graph, struct known_graph)->readings, i);
    }
    ARRAY_EACH (function, &module->dictionary.functions)
        ARRAY_EACH (tally, &function->tallies)
            TABLE_GET(&graphs, tally->graph, struct known_graph)->is_done |=
                recorded(module, function)->is_left_out;
    return graphs;
}

static bool add_graph(struct graph_facts *facts, const struct known_graph *known,
                      bool *is_consistent)
{
    facts->copy = facts->profile->copies++;
    facts->place = (struct fact){.thread = NO_INDEX, .phase = NO_INDEX};
    facts->frequencies = NULL;
    add_facts(facts);
    ARRAY_EACH (reading, &known->readings) {
        const struct reading_key *key = table_key(&facts->module->tallies, *reading);
        int64_t *frequencies =
            solve(facts->graph, table_value(&facts->module->tallies, *reading), is_consistent);

        if (!frequencies)
            return false;
        facts->place = (struct fact){.thread = key->thread, .phase = key->phase};
        facts->frequencies = frequencies;
        add_facts(facts);
        free(frequencies);
    }
    return true;
}

bool source_counts_finish(struct recorded_module *module, struct profile *profile,
                          const struct table *uncounted, bool *is_consistent)
{
    struct table graphs = list_graphs(module);
    bool is_whole = true;

    ARRAY_EACH (unit, &module->dictionary.units) {
        for (struct cursor in = unit->source_graphs; module->is_counted && in.left;) {
            struct source_graph graph;
            struct graph_facts facts = {module, profile, uncounted, unit, .graph = &graph};

            source_graph_read(&in, unit, &graph);

            struct known_graph *known = TABLE_GET(&graphs, graph.id, struct known_graph);
            is_whole &= !in.damaged && (known->is_done || add_graph(&facts, known, is_consistent));
            known->is_done = true;
            source_graph_free(&graph);
        }
    }
    for (uint32_t i = 0; i < table_count(&graphs); i++)
        array_free(&((struct known_graph *)table_value(&graphs, i))->readings);
    for (uint32_t i = 0; i < table_count(&module->tallies); i++)
        array_free((gain_array *)table_value(&module->tallies, i));
    table_free(&graphs);
    table_free(&module->tallies);
    return is_whole;
}

void source_counts_find_uncounted(struct recorded_module *module, struct profile *profile,
                                  struct table *uncounted)
{
    bool *is_noted = MEMORY_NEW(bool, module->dictionary.units.count);

    ARRAY_EACH (function, &module->dictionary.functions) {
        const struct dictionary_unit *unit = dictionary_unit_of(&module->dictionary, function);
        if (is_noted[function->unit] ||
            (module->is_counted && (function->flags & FUNCTION_TALLIED) &&
             !recorded(module, function)->is_left_out))
            continue;
        is_noted[function->unit] = true;
        for (uint32_t context = 0; context < unit->contexts.count; context++) {
            const tag_array members =
                profile_members(profile, recorded_unit_tags(profile, unit, context));
            ARRAY_EACH (tag, &members)
                table_intern(uncounted, tag, sizeof *tag);
        }
    }
    free(is_noted);
}
