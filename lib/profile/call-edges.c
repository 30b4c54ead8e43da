#include "lib/profile/call-edges.h"

#include "lib/profile/call-graph.h"
#include "lib/profile/module.h"

static uint32_t without_caller(struct profile *profile, uint32_t number)
{
    struct code code = *profile_code_at(profile, number);

    code.caller = NO_INDEX;
    return profile_code(profile, code);
}

/* The edge with that KEY of SIZE bytes.  A new one is null, unless it is to be ADDED.  */
static struct call_edge *edge_of(const struct profile *profile, struct table *edges,
                                 const uint32_t *key, size_t size, const struct call_edge *added)
{
    struct call_edge *edge =
        added ? table_get(edges, key, size, sizeof *edge) : table_look_up(edges, key, size);

    if (added && !edge->costs) {
        *edge = *added;
        edge->costs = arena_new(&edges->arena, profile->metrics.count * sizeof(quantity));
    }
    return edge;
}

/* The edge that a file states, by which the code CALLEE was called.  */
static struct call_edge *stated_edge(struct profile *profile, struct table *edges, uint32_t callee,
                                     bool adds)
{
    const uint32_t key[] = {without_caller(profile, profile_code_at(profile, callee)->caller),
                            without_caller(profile, callee)};

    return edge_of(profile, edges, key, sizeof key,
                   adds ? &(struct call_edge){key[0], .callee = key[1]} : NULL);
}

/* The counted edge from the line of SITE to the function that has the code CALLEE.  Code without
   counters goes by its name alone.  */
static struct call_edge *counted_edge(struct profile *profile, struct table *edges, uint32_t site,
                                      uint32_t callee, bool adds)
{
    const struct code *from = profile_code_at(profile, site);
    const struct code *to = profile_code_at(profile, callee);
    const bool is_foreign = from->copy < LEAST_COPY || from->copy == NO_INDEX;
    const uint32_t key[] = {from->symbol, is_foreign ? 0 : from->copy, is_foreign ? 0 : from->frame,
                            is_foreign ? 0 : from->line, to->symbol};

    return edge_of(profile, edges, key, sizeof key,
                   adds ? &(struct call_edge){site, .callee = callee} : NULL);
}

static void add_counted(struct profile *profile, struct table *edges, uint32_t site,
                        uint32_t callee, double calls, quantity cost, bool is_guess)
{
    struct call_edge *edge = counted_edge(profile, edges, site, callee, true);

    edge->is_guess |= is_guess;
    edge->calls += calls < 1 ? 1 : (uint64_t)round(calls);
    edge->costs[profile_need_metric(profile, ROLE_INSTRUCTIONS)] += cost;
}

/* Adds ARC, which has a site, and the guesses at what its callee called.  */
static void add_arc(struct profile *profile, const struct call_graph *graph,
                    const struct call_arc *arc, struct table *edges)
{
    const struct call_node *callee = &graph->nodes.items[arc->to];
    const uint32_t site = profile_code_at(profile, arc->place.code)->caller;
    double calls = arc->calls;
    quantity cost = arc->cost;

    ARRAY_EACH (out, &callee->out) {
        const struct call_arc *guess = &graph->arcs.items[*out];

        if (callee->kind == NODE_FUNCTION || graph->nodes.items[guess->to].kind != NODE_FUNCTION)
            continue;
        add_counted(profile, edges, callee->kind == NODE_POINTER ? site : arc->place.code,
                    guess->entry, guess->calls, guess->cost, true);
        if (callee->kind == NODE_POINTER) {
            calls -= guess->calls;
            cost -= guess->cost;
        }
    }
    if (calls >= 1 || cost >= 1)
        add_counted(profile, edges, site, arc->place.code, calls, cost, calls != arc->calls);
}

static void add_counted_edges(struct selector *selector, struct table *edges)
{
    struct profile *profile = selector->profile;
    struct call_graph graph;

    if (profile->lacks_call_edges || !profile->roles[ROLE_EDGE_CALLS].count)
        return;
    profile_need_metric(profile, ROLE_INSTRUCTIONS);
    call_graph_make(&graph, profile, &(key_array){0}, selector->conditions);

    const uint32_t pointer =
        profile_code(profile, code_of_function(profile_string(profile, POINTER_CALLEE), NO_INDEX));
    ARRAY_EACH (arc, &graph.arcs) {
        struct place at_site = arc->place;

        if (graph.nodes.items[arc->from].kind == NODE_ANY && !selector->conditions->count)
            add_counted(profile, edges, pointer, arc->entry, arc->calls, arc->cost, true);
        if (arc->place.code == NO_INDEX || !arc->from)
            continue;
        at_site.code = profile_code_at(profile, arc->place.code)->caller;
        if (selector_accepts_share(selector, at_site))
            add_arc(profile, &graph, arc, edges);
    }
    call_graph_free(&graph);
}

static bool has_caller(const struct profile *profile, uint32_t code)
{
    return code != NO_INDEX && profile_code_at(profile, code)->caller != NO_INDEX;
}

/* A path states its edge's cost.  A stack's is in the outermost call of each function in it.  */
static void add_cost(struct profile *profile, struct table *edges, const struct fact *fact)
{
    const bool is_path = fact->place.extent == EXTENT_PATH;
    struct table outermost = {0};

    for (uint32_t code = fact->place.code; has_caller(profile, code);
         code = is_path ? NO_INDEX : profile_code_at(profile, code)->caller) {
        const struct code *callee = profile_code_at(profile, code);
        const uint32_t function[] = {callee->symbol, callee->function, callee->module};
        struct call_edge *edge =
            profile->roles[ROLE_CALLS].count ? stated_edge(profile, edges, code, false) : NULL;

        if (!edge && !callee->frame)
            edge = counted_edge(profile, edges, callee->caller, code, false);
        if (edge)
            *TABLE_GET(&outermost, function, struct call_edge *) = edge;
    }
    for (uint32_t i = 0; i < table_count(&outermost); i++)
        (*(struct call_edge **)table_value(&outermost, i))->costs[fact->metric] +=
            is_path ? fact->amount.total : fact->amount.self;
    table_free(&outermost);
}

void select_call_edges(struct selector *selector, struct table *edges)
{
    struct profile *profile = selector->profile;

    add_counted_edges(selector, edges);
    FACT_EACH (at, profile)
        if (at.fact.metric == profile_metric_in(profile, ROLE_CALLS) &&
            has_caller(profile, at.fact.place.code) && selector_accepts(selector, &at.fact.place))
            stated_edge(profile, edges, at.fact.place.code, true)->calls +=
                (uint64_t)at.fact.amount.self;
    FACT_EACH (at, profile) {
        const struct metric *metric = &profile->metrics.items[at.fact.metric];

        if (table_count(edges) &&
            (at.fact.place.extent == EXTENT_PATH || at.fact.place.extent == EXTENT_STACK) &&
            metric_is_cost(metric) && metric->combination == COMBINE_SUM &&
            selector_accepts(selector, &at.fact.place))
            add_cost(profile, edges, &at.fact);
    }
}
