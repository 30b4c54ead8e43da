/* Making the graph from facts.  */
#include "lib/profile/call-graph.h"

#include "lib/profile/costs.h"
#include "lib/profile/module.h"

#include <string.h>

struct maker {
    struct call_graph *graph;
    struct profile *profile;
    const key_array *keys;
    struct selector selector;
    bool divides;
    index_array values;
    uint32_t pointer; /* These three are strings.  */
    uint32_t other;
    uint32_t main;
    struct table arcs;    /* Their numbers plus one, by their callees' codes and their groups.  */
    struct table sampled; /* The arc of a call in a stack, plus one, or NO_INDEX.  */
    struct table guesses; /* Arcs plus one, by their ends.  */
    struct table others;  /* By node, the arc of the calls that no known edge has.  */
    struct table hubs;    /* By group, its NODE_ANY.  */
};

static uint32_t group_of(struct maker *maker, const struct place *place)
{
    maker->values.count = 0;
    ARRAY_EACH (key, maker->keys)
        if (!key_is_code(key->kind))
            array_push(&maker->values,
                       key_value(maker->profile, &maker->selector.cache, key, place));
    return maker->values.count ? table_intern(&maker->graph->groups, maker->values.items,
                                              maker->values.count * sizeof(uint32_t))
                               : 0;
}

static uint32_t add_node(struct call_graph *graph, enum node_kind kind, uint32_t group)
{
    array_push(&graph->nodes, {kind, .group = group});
    return (uint32_t)graph->nodes.count - 1;
}

static bool is_compiled(const struct code *code)
{
    return code->copy >= LEAST_COPY && code->copy != NO_INDEX && code->symbol != NO_INDEX;
}

/* The node of CODE's function.  A new one is 0, unless this ADDS it.  */
static uint32_t node_of(struct maker *maker, const struct code *code, uint32_t group, bool adds)
{
    const uint32_t key[] = {code->module, code->symbol, code->copy, group};
    uint32_t *number = adds ? TABLE_GET(&maker->graph->numbers, key, uint32_t)
                            : table_look_up(&maker->graph->numbers, key, sizeof key);

    if (number && !*number)
        *number = add_node(maker->graph, NODE_FUNCTION, group);
    return number ? *number : 0;
}

static uint32_t add_arc(struct call_graph *graph, uint32_t from, uint32_t to, struct place place)
{
    const uint32_t number = (uint32_t)graph->arcs.count;

    array_push(&graph->arcs, {from, to, .place = place});
    array_push(&graph->nodes.items[from].out, number);
    array_push(&graph->nodes.items[to].in, number);
    return number;
}

static void add_calls(struct maker *maker, const struct fact *fact, uint32_t group)
{
    struct call_graph *graph = maker->graph;
    const struct code *callee = profile_code_at(maker->profile, fact->place.code);
    const struct code *site = profile_code_at(maker->profile, callee->caller);
    const uint32_t key[] = {fact->place.code, group};
    uint32_t *arc = TABLE_GET(&maker->arcs, key, uint32_t);

    if (!*arc) {
        const uint32_t from = is_compiled(site) ? node_of(maker, site, group, true) : 0;
        const uint32_t to = is_compiled(callee)
                                ? node_of(maker, callee, group, true)
                                : add_node(graph,
                                           callee->function == maker->pointer ? NODE_POINTER
                                           : callee->copy == LEAF_COPY        ? NODE_LEAF
                                                                              : NODE_FOREIGN,
                                           group);

        *arc = 1 + add_arc(graph, from, to, fact->place);
        if (site->function == maker->other)
            *TABLE_GET(&maker->others, to, uint32_t) = *arc - 1;
    }
    graph->arcs.items[*arc - 1].calls += (double)fact->amount.self;
}

/* How well ARC fits a call from SITE that led to the node CALLEE, directly or else by way of the
   code NEXT.  0 if it cannot be that call.  */
static int fit_of(const struct maker *maker, const struct call_arc *arc, const struct code *site,
                  uint32_t callee, const struct code *next)
{
    const struct code *called = profile_code_at(maker->profile, arc->place.code);
    const struct code *made_at = profile_code_at(maker->profile, called->caller);
    const enum node_kind kind = maker->graph->nodes.items[arc->to].kind;
    const int fit = arc->to == callee              ? 3 * !next
                    : kind == NODE_POINTER         ? 1 + !next
                    : kind == NODE_FOREIGN && next ? 2 + (next->function == called->function)
                                                   : 0;

    return fit && made_at->frame == site->frame ? fit + 3 * (made_at->line == site->line) : 0;
}

/* The arc by which CALLEE's node was called in a stack whose next frames are at the code ABOVE; or
   NO_INDEX.  */
static uint32_t find_sampled_arc(struct maker *maker, uint32_t callee, uint32_t above,
                                 uint32_t group)
{
    struct call_graph *graph = maker->graph;
    const uint32_t *others = table_look_up(&maker->others, &callee, sizeof callee);
    const struct code *next = NULL;
    uint32_t best = NO_INDEX;
    int best_fit = 0;

    for (; above != NO_INDEX && !is_compiled(profile_code_at(maker->profile, above));
         above = next->caller)
        next = profile_code_at(maker->profile, above);
    if (above == NO_INDEX)
        return others && next && strcmp(CUT_FRAME, profile_function_text(maker->profile, next)) != 0
                   ? *others
                   : NO_INDEX;

    const struct code *site = profile_code_at(maker->profile, above);
    const uint32_t caller = node_of(maker, site, group, false);
    for (size_t i = 0; caller && i < graph->nodes.items[caller].out.count; i++) {
        const uint32_t arc = graph->nodes.items[caller].out.items[i];
        const int fit = fit_of(maker, &graph->arcs.items[arc], site, callee, next);

        best = fit > best_fit ? arc : best;
        best_fit = fit > best_fit ? fit : best_fit;
    }
    if (best == NO_INDEX || graph->arcs.items[best].to == callee)
        return best;
    if (!others)
        return NO_INDEX;

    const uint32_t ends[] = {graph->arcs.items[best].to, callee};
    uint32_t *guess = TABLE_GET(&maker->guesses, ends, uint32_t);
    if (!*guess)
        *guess = 1 + add_arc(graph, ends[0], callee, place_of(NO_INDEX, NO_INDEX, EXTENT_STACK));
    return *guess - 1;
}

/* The samples of a guess are also those of the call that it is guessed to come from.  */
static void add_to_arc(struct call_graph *graph, uint32_t number, double samples)
{
    struct call_arc *arc = &graph->arcs.items[number];

    arc->samples += samples;
    if (arc->place.code == NO_INDEX)
        graph->arcs.items[graph->nodes.items[arc->from].in.items[0]].samples += samples;
}

static void add_samples(struct maker *maker, const struct fact *fact, uint32_t group)
{
    for (uint32_t number = fact->place.code; number != NO_INDEX;) {
        const struct code *code = profile_code_at(maker->profile, number);
        const uint32_t callee =
            is_compiled(code) && !code->frame ? node_of(maker, code, group, false) : 0;
        const uint32_t key[] = {callee, code->caller};
        uint32_t *arc = callee ? TABLE_GET(&maker->sampled, key, uint32_t) : NULL;

        if (arc && !*arc) {
            const uint32_t found = find_sampled_arc(maker, callee, code->caller, group);
            *arc = found == NO_INDEX ? NO_INDEX : found + 1;
        }
        if (arc && *arc != NO_INDEX)
            add_to_arc(maker->graph, *arc - 1, (double)fact->amount.self);
        number = code->caller;
    }
}

static void add_fact(void *state, const struct fact *fact)
{
    struct maker *maker = state;
    const enum role role = maker->profile->metrics.items[fact->metric].role;
    const struct code *code = profile_code_at(maker->profile, fact->place.code);

    if (!selector_accepts(&maker->selector, &fact->place))
        return;

    const uint32_t group = group_of(maker, &fact->place);
    if (role == ROLE_SAMPLES) {
        add_samples(maker, fact, group);
    } else if (role == ROLE_EDGE_CALLS && code->caller != NO_INDEX) {
        add_calls(maker, fact, group);
    } else if (role == ROLE_INSTRUCTIONS && is_compiled(code)) {
        const uint32_t node = node_of(maker, code, group, true);
        maker->graph->nodes.items[node].self += fact->amount.self;
    }
}

static void add_facts(struct maker *maker, enum role role)
{
    const uint32_t metric = profile_metric_in(maker->profile, role);

    for (uint32_t i = 0; metric != NO_INDEX && i < profile_place_count(maker->profile); i++) {
        const struct fact fact = {*profile_place_at(maker->profile, i), metric,
                                  profile_amount(maker->profile, i, metric)};

        if (!(fact.amount.self > 0) || fact.place.code == NO_INDEX ||
            fact.place.extent != EXTENT_STACK)
            continue;
        if (maker->divides)
            selector_divide(&maker->selector, &fact, add_fact, maker);
        else
            add_fact(maker, &fact);
    }
}

static void join_pointers(struct maker *maker)
{
    struct call_graph *graph = maker->graph;

    for (uint32_t i = 0, count = (uint32_t)graph->nodes.count; i < count; i++) {
        if (graph->nodes.items[i].kind != NODE_POINTER)
            continue;

        uint32_t *hub = TABLE_GET(&maker->hubs, graph->nodes.items[i].group, uint32_t);
        *hub = *hub ? *hub : add_node(graph, NODE_ANY, graph->nodes.items[i].group);

        const uint32_t arc = add_arc(graph, i, *hub, place_of(NO_INDEX, NO_INDEX, EXTENT_STACK));
        graph->arcs.items[arc].calls = graph->arcs.items[graph->nodes.items[i].in.items[0]].calls;
    }
}

/* Gives the calls of the arc OTHERS to those that the samples showed, or failing those to pointers
   at large.  */
static void place_other_calls(struct maker *maker, uint32_t others)
{
    struct call_graph *graph = maker->graph;
    const struct call_arc rest = graph->arcs.items[others];
    const uint32_t *hub =
        table_look_up(&maker->hubs, &graph->nodes.items[rest.to].group, sizeof(uint32_t));
    double samples = rest.samples;

    ARRAY_EACH (in, &graph->nodes.items[rest.to].in)
        samples +=
            graph->arcs.items[*in].place.code == NO_INDEX ? graph->arcs.items[*in].samples : 0;
    graph->arcs.items[others].is_start =
        profile_code_at(maker->profile, rest.place.code)->function == maker->main;
    if (!samples && hub && !graph->arcs.items[others].is_start) {
        const uint32_t guess =
            add_arc(graph, *hub, rest.to, place_of(NO_INDEX, NO_INDEX, EXTENT_STACK));
        graph->arcs.items[guess].calls = rest.calls;
        graph->arcs.items[others].calls = 0;
    }
    ARRAY_EACH (in, &graph->nodes.items[rest.to].in) {
        struct call_arc *arc = &graph->arcs.items[*in];

        if (arc->place.code == NO_INDEX)
            arc->entry = rest.place.code;
        if (samples && (arc->place.code == NO_INDEX || *in == others))
            arc->calls = rest.calls * arc->samples / samples;
    }
}

void call_graph_make(struct call_graph *graph, struct profile *profile, const key_array *keys,
                     const condition_array *conditions)
{
    condition_array of_runs = conditions_of_kinds(conditions, ~key_range(KEY_MODULE, KEY_PATH));
    struct maker maker = {graph,
                          profile,
                          keys,
                          {profile, .conditions = &of_runs},
                          .pointer = profile_string(profile, POINTER_CALLEE),
                          .other = profile_string(profile, OTHER_CALLER),
                          .main = profile_string(profile, "main")};

    ARRAY_EACH (key, keys)
        maker.divides |= key->kind == KEY_LEVEL;
    ARRAY_EACH (condition, conditions)
        maker.divides |= condition->key.kind == KEY_LEVEL;
    *graph = (struct call_graph){0};
    add_node(graph, NODE_OUTSIDE, 0);
    add_facts(&maker, ROLE_INSTRUCTIONS);
    add_facts(&maker, ROLE_EDGE_CALLS);
    add_facts(&maker, ROLE_SAMPLES);
    join_pointers(&maker);
    for (uint32_t i = 0; i < table_count(&maker.others); i++)
        place_other_calls(&maker, *(const uint32_t *)table_value(&maker.others, i));
    call_graph_spread_costs(graph);

    selector_free(&maker.selector);
    array_free(&of_runs);
    array_free(&maker.values);
    table_free(&maker.arcs);
    table_free(&maker.sampled);
    table_free(&maker.guesses);
    table_free(&maker.others);
    table_free(&maker.hubs);
}

void call_graph_free(struct call_graph *graph)
{
    ARRAY_EACH (node, &graph->nodes) {
        array_free(&node->in);
        array_free(&node->out);
    }
    array_free(&graph->nodes);
    array_free(&graph->arcs);
    table_free(&graph->numbers);
    table_free(&graph->groups);
}
