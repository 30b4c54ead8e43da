/* The instructions of a row's callees, from the call graph.  */
#include "lib/profile/call-graph.h"
#include "lib/profile/summing.h"

/* What is known of a row's share in the graph.  */
struct reach {
    uint32_t node; /* That makes its calls, plus one; or NO_INDEX for several.  */
    bool is_whole; /* It has all that node's calls.  */
    bool has_estimate;
    size_t last_arc;
    quantity cost;
    quantity repeated;
};

bool inclusive_is_wanted(const struct summing *summing)
{
    const struct profile *profile = summing->profile;

    return summing_involves(summing, KEY_SYMBOL, KEY_FUNCTION) &&
           !summing_involves(summing, KEY_GROUP, KEY_GROUP) &&
           !summing_involves(summing, KEY_FILE, KEY_BLOCK) &&
           !summing_involves(summing, KEY_PATH, KEY_PATH) &&
           !summing_involves(summing, KEY_CPU, KEY_CPU) && profile->roles[ROLE_EDGE_CALLS].count &&
           !profile->lacks_call_edges &&
           (summing->follows_tags || !summing_involves(summing, KEY_LEVEL, KEY_LEVEL));
}

static struct row *row_at(struct summing *summing, struct place place, uint32_t code)
{
    place.code = code;
    return selector_accepts(&summing->selector, &place) ? summing_row(summing, &place) : NULL;
}

static void add_to_reach(struct table *reaches, struct row *row, const struct call_graph *graph,
                         const struct call_arc *arc, uint32_t node, bool is_whole)
{
    struct reach *reach = TABLE_GET(reaches, row, struct reach);
    const size_t serial = (size_t)(arc - graph->arcs.items) + 1;

    reach->node = !reach->node || reach->node == node + 1 ? node + 1 : NO_INDEX;
    reach->is_whole |= is_whole;
    reach->has_estimate |= !arc->is_exact;
    reach->cost += reach->last_arc == serial ? 0 : arc->cost;
    reach->repeated += reach->last_arc == serial ? 0 : arc->repeated;
    reach->last_arc = serial;
}

/* A call is made by the function that it is written in, and by those that that is inlined into.  */
static void add_to_callers(struct summing *summing, const struct call_graph *graph,
                           const struct call_arc *arc, struct table *reaches)
{
    const struct profile *profile = summing->profile;
    const struct code *callee = profile_code_at(profile, arc->place.code);
    /* A row that has the callee has its cost already.  */
    const struct row *own = graph->nodes.items[arc->to].kind == NODE_FUNCTION
                                ? row_at(summing, arc->place, arc->place.code)
                                : NULL;

    for (uint32_t code = callee->caller; code != NO_INDEX;
         code = profile_code_at(profile, code)->caller) {
        struct row *row = row_at(summing, arc->place, code);

        if (row && row != own)
            add_to_reach(reaches, row, graph, arc, arc->from,
                         profile_code_at(profile, code)->caller == NO_INDEX);
    }
}

/* What all the selected code costs with its callees cannot be more than the run.  */
static void add_reached(struct summing *summing, const struct call_graph *graph, uint32_t metric)
{
    struct amount *reached = &summing->answer->reached.amounts[metric];

    *reached = (struct amount){0, 0};
    ARRAY_EACH (node, &graph->nodes)
        reached->self += node->self;
    ARRAY_EACH (row, &summing->answer->rows) {
        struct amount *amount = &(*row)->amounts[metric];

        amount->total = amount->total > reached->self ? reached->self : amount->total;
        reached->total += isnan(amount->total) ? 0 : amount->total;
    }
}

/* A function has what comes round a cycle only as far as it did not have it already.  */
static quantity cost_of(const struct call_graph *graph, const struct reach *reach, bool is_by_edge)
{
    const struct call_node *node =
        is_by_edge || reach->node == NO_INDEX ? NULL : &graph->nodes.items[reach->node - 1];

    return is_by_edge ? reach->cost + reach->repeated
           : node && !node->is_exact
               ? fminl(reach->cost + reach->repeated, node->total - node->self)
               : reach->cost;
}

void inclusive_add(struct summing *summing)
{
    const uint32_t metric = profile_metric_in(summing->profile, ROLE_INSTRUCTIONS);
    const bool is_by_edge = summing->wants_role[ROLE_EDGE_CALLS];
    struct table reaches = {0};
    struct call_graph graph;

    call_graph_make(&graph, summing->profile, summing->keys, summing->selector.conditions);
    ARRAY_EACH (arc, &graph.arcs) {
        struct row *row = is_by_edge && arc->place.code != NO_INDEX
                              ? row_at(summing, arc->place, arc->place.code)
                              : NULL;
        struct call_arc whole = *arc;

        /* The calls from pointers are one row, whoever is guessed to have made them.  */
        for (size_t i = 0; row && arc->from == 0 && i < graph.nodes.items[arc->to].in.count; i++) {
            const struct call_arc *guess =
                &graph.arcs.items[graph.nodes.items[arc->to].in.items[i]];
            whole.cost += guess->place.code == NO_INDEX ? guess->cost + guess->repeated : 0;
        }
        if (row && arc->from != arc->to) {
            add_to_reach(&reaches, row, &graph, arc, arc->to, false);
            TABLE_GET(&reaches, row, struct reach)->cost += whole.cost - arc->cost;
        } else if (!is_by_edge && arc->place.code != NO_INDEX && arc->from) {
            add_to_callers(summing, &graph, arc, &reaches);
        }
    }
    for (uint32_t i = 0; metric != NO_INDEX && i < table_count(&reaches); i++) {
        struct row *row = *(struct row *const *)table_key(&reaches, i);
        const struct reach *reach = table_value(&reaches, i);
        struct amount *amount = &row->amounts[metric];

        if (amount_is_absent(*amount))
            *amount = (struct amount){is_by_edge ? NAN : 0, 0};
        amount->total = row->has_unseen_calls
                            ? NAN
                            : amount->total + roundl(cost_of(&graph, reach, is_by_edge));
        row->has_estimated_total = is_by_edge ? reach->has_estimate
                                   : reach->node == NO_INDEX
                                       ? reach->has_estimate || reach->cost > 0
                                   : reach->is_whole ? !graph.nodes.items[reach->node - 1].is_exact
                                                     : reach->has_estimate;
    }
    if (metric != NO_INDEX)
        add_reached(summing, &graph, metric);
    table_free(&reaches);
    call_graph_free(&graph);
}
