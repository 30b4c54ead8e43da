#include "lib/import/recording/source-counts.h"

#include "lib/import/recording/entries.h"
#include "lib/import/recording/line-counts.h"

/* The tallies of one graph, in one thread and phase and under one set of tags.  */
struct reading_key {
    uint64_t graph;
    struct place place;
    struct own_tags inlined_under;
};

struct gain {
    uint32_t counter;
    uint64_t amount;
};

typedef ARRAY(struct gain) gain_array;

struct graph_facts {
    struct loader *loader;
    struct loaded_module *loaded;
    const struct table *uncounted;
    const struct dictionary_unit *unit;
    const struct source_graph *graph;
    uint32_t copy;
    struct place place;
    struct own_tags inlined_under;
    const int64_t *frequencies; /* Null for the zeros that list what never ran.  */
};

static const struct own_tags no_tags = {NO_INDEX, NO_INDEX};

void source_counts_add(struct profile *profile, struct loaded_module *loaded,
                       const struct dictionary_function *function,
                       const struct loaded_function *sum)
{
    const struct dictionary_unit *unit = dictionary_unit_of(&loaded->module->dictionary, function);

    ARRAY_EACH (tally, &function->tallies) {
        const struct reading_key key = {
            tally->graph, sum->place,
            tally->context ? unit_own_tags(profile, unit, tally->context) : no_tags};
        const uint64_t amount = tally->is_measured ? sum->counters[tally->index]
                                                   : (uint64_t)sum->frequencies[tally->index];

        if (amount)
            array_push(TABLE_GET(&loaded->tallies, key, gain_array),
                       {tally->counter, amount * (uint64_t)tally->factor});
    }
}

static uint32_t file_of(const struct graph_facts *facts, uint32_t string)
{
    return module_file(facts->loaded->module, facts->loader->profile, facts->unit, string);
}

static struct code code_of(const struct graph_facts *facts, struct source_place place)
{
    struct code code = code_of_function(module_name(facts->loaded->module, facts->loader->profile,
                                                    facts->unit, facts->graph->function),
                                        NO_INDEX);

    code.module = facts->loaded->module->name;
    code.symbol = NO_INDEX;
    code.file = file_of(facts, place.file);
    code.line = place.line;
    code.physical_file = place.shift.file ? file_of(facts, place.shift.file) : code.file;
    code.physical_line = place.line + (uint32_t)place.shift.lines;
    code.home = file_of(facts, facts->graph->definition.file);
    code.copy = facts->copy;
    return code;
}

static void add_fact(const struct graph_facts *facts, struct code code, uint32_t context,
                     enum role role, uint64_t value)
{
    struct profile *profile = facts->loader->profile;

    facts->loader->has_source_counts = true;
    if (!value && facts->frequencies)
        return;

    struct own_tags own = unit_own_tags(profile, facts->unit, context);
    own.all = profile_join_tags(profile, own.all, facts->inlined_under.all);
    own.firm = profile_join_tags(profile, own.firm, facts->inlined_under.firm);
    profile_add_count(
        profile, loader_place_under(facts->loader, facts->place, profile_code(profile, code), own),
        role, value);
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
        add_fact(facts, code, branch->place.context, ROLE_BRANCHES,
                 frequency_of(facts, branch->edge));
    }
}

static void add_entries(const struct graph_facts *facts)
{
    struct profile *profile = facts->loader->profile;

    ARRAY_EACH (entry, &facts->graph->entries) {
        const uint32_t level = profile_string(profile, facts->unit->strings.items[entry->level]);
        const struct profile_tag entered = {
            level,
            profile_tag_at(profile, unit_tags(profile, facts->unit, entry->place.context), level)};

        if (table_find(facts->uncounted, &entered, sizeof entered) == NO_INDEX)
            add_fact(facts, code_of_entries(level, facts->loader->follows_tags),
                     entry->place.context, ROLE_ENTRIES, frequency_of(facts, entry->edge));
    }
}

static void add_facts(const struct graph_facts *facts)
{
    const struct source_graph *graph = facts->graph;
    line_count_array lines = count_lines(graph, facts->frequencies);

    if (!graph->is_split)
        add_fact(facts, code_of(facts, graph->definition), graph->definition.context,
                 ROLE_FUNCTION_CALLS, frequency_of(facts, 0));
    ARRAY_EACH (line, &lines)
        add_fact(facts, code_of(facts, line->place), line->place.context, ROLE_EXECUTIONS,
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

static struct table list_graphs(const struct loaded_module *loaded)
{
    struct table graphs = {0};

    for (uint32_t i = 0; i < table_count(&loaded->tallies); i++) {
        const struct reading_key *key = table_key(&loaded->tallies, i);
        array_push(&TABLE_GET(&graphs, key->graph, struct known_graph)->readings, i);
    }
    ARRAY_EACH (function, &loaded->module->dictionary.functions)
        ARRAY_EACH (tally, &function->tallies)
            TABLE_GET(&graphs, tally->graph, struct known_graph)->is_done |=
                loaded_function(loaded, function)->is_left_out;
    return graphs;
}

static bool add_graph(struct graph_facts *facts, const struct known_graph *known)
{
    const struct table *tallies = &facts->loaded->tallies;

    facts->place = place_of(NO_INDEX, NO_INDEX, EXTENT_STACK);
    facts->inlined_under = no_tags;
    add_facts(facts);
    ARRAY_EACH (reading, &known->readings) {
        const struct reading_key *key = table_key(tallies, *reading);
        int64_t *frequencies =
            solve(facts->graph, table_value(tallies, *reading), &facts->loader->is_consistent);

        if (!frequencies)
            return false;
        facts->place = key->place;
        facts->inlined_under = key->inlined_under;
        facts->frequencies = frequencies;
        add_facts(facts);
        free(frequencies);
    }
    return true;
}

static bool add_module(struct loader *loader, struct loaded_module *loaded,
                       const struct table *uncounted)
{
    const struct profile_module *module = loaded->module;
    struct table graphs = list_graphs(loaded);
    uint32_t copy = module->first_copy + (uint32_t)module->dictionary.functions.count;
    bool is_whole = true;

    ARRAY_EACH (unit, &module->dictionary.units) {
        for (struct cursor in = unit->source_graphs; loaded->is_counted && in.left;) {
            struct source_graph graph;
            struct graph_facts facts = {loader, loaded, uncounted, unit, &graph, .copy = copy++};

            source_graph_read(&in, unit, &graph);

            struct known_graph *known = TABLE_GET(&graphs, graph.id, struct known_graph);
            is_whole &= !in.damaged && (known->is_done || add_graph(&facts, known));
            known->is_done = true;
            source_graph_free(&graph);
        }
    }
    for (uint32_t i = 0; i < table_count(&graphs); i++)
        array_free(&((struct known_graph *)table_value(&graphs, i))->readings);
    for (uint32_t i = 0; i < table_count(&loaded->tallies); i++)
        array_free((gain_array *)table_value(&loaded->tallies, i));
    table_free(&graphs);
    table_free(&loaded->tallies);
    return is_whole;
}

/* Adds to UNCOUNTED the tags that a module may enter unseen.  */
static void find_uncounted(const struct loaded_module *loaded, struct profile *profile,
                           struct table *uncounted)
{
    const struct profile_module *module = loaded->module;
    bool *is_noted = MEMORY_NEW(bool, module->dictionary.units.count);

    ARRAY_EACH (function, &module->dictionary.functions) {
        const struct dictionary_unit *unit = dictionary_unit_of(&module->dictionary, function);
        if (is_noted[function->unit] ||
            (loaded->is_counted && (function->flags & FUNCTION_TALLIED) &&
             !loaded_function(loaded, function)->is_left_out))
            continue;
        is_noted[function->unit] = true;
        for (uint32_t context = 0; context < unit->contexts.count; context++) {
            const tag_array members = profile_members(profile, unit_tags(profile, unit, context));
            ARRAY_EACH (tag, &members)
                table_intern(uncounted, tag, sizeof *tag);
        }
    }
    free(is_noted);
}

bool source_counts_finish(struct loader *loader)
{
    struct table uncounted = {0};
    bool is_whole = true;

    if (loader->profile->loading.has_sums)
        return true;
    ARRAY_EACH (loaded, &loader->modules)
        find_uncounted(loaded, loader->profile, &uncounted);
    ARRAY_EACH (loaded, &loader->modules)
        is_whole &= add_module(loader, loaded, &uncounted);
    table_free(&uncounted);
    return is_whole;
}
