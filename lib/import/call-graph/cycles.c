/* Tarjan's strongly connected components, with a stack of its own since graphs may be deep.  */
#include "lib/import/call-graph/cycles.h"

struct vertex {
    ARRAY(struct vertex *) callees;
    size_t next_callee;
    uint32_t order; /* 0 until it is reached.  */
    uint32_t lowest;
    bool is_open; /* Its component is not known yet.  */
    bool is_on_cycle;
};

typedef ARRAY(struct vertex *) vertex_array;

struct search {
    vertex_array path;
    vertex_array open;
    uint32_t reached;
};

void graph_add_call(struct call_graph *graph, uint32_t caller, uint32_t callee)
{
    struct vertex *from = TABLE_GET(&graph->functions, caller, struct vertex);

    array_push(&from->callees, TABLE_GET(&graph->functions, callee, struct vertex));
}

static void reach(struct search *search, struct vertex *vertex)
{
    vertex->order = vertex->lowest = ++search->reached;
    vertex->is_open = true;
    array_push(&search->path, vertex);
    array_push(&search->open, vertex);
}

static void close_component(struct search *search, const struct vertex *root)
{
    const bool has_several = *array_last(&search->open) != root;

    while (root->is_open) {
        struct vertex *member = search->open.items[--search->open.count];
        member->is_open = false;
        member->is_on_cycle = has_several;
    }
}

/* A callee is looked at again after its own search, for how low that reached.  */
static void step(struct search *search)
{
    struct vertex *vertex = *array_last(&search->path);

    if (vertex->next_callee == vertex->callees.count) {
        search->path.count--;
        if (vertex->lowest == vertex->order)
            close_component(search, vertex);
        return;
    }

    struct vertex *callee = vertex->callees.items[vertex->next_callee];
    if (!callee->order) {
        reach(search, callee);
        return;
    }
    if (callee->is_open && callee->lowest < vertex->lowest)
        vertex->lowest = callee->lowest;
    vertex->next_callee++;
}

void graph_find_cycles(struct call_graph *graph)
{
    struct search search = {0};

    for (uint32_t i = 0; i < table_count(&graph->functions); i++) {
        struct vertex *vertex = table_value(&graph->functions, i);

        if (!vertex->order)
            reach(&search, vertex);
        while (search.path.count)
            step(&search);
    }
    array_free(&search.path);
    array_free(&search.open);
}

bool graph_is_on_cycle(const struct call_graph *graph, uint32_t function)
{
    const struct vertex *found = table_look_up(&graph->functions, &function, sizeof function);

    return found && found->is_on_cycle;
}

void graph_free(struct call_graph *graph)
{
    for (uint32_t i = 0; i < table_count(&graph->functions); i++)
        array_free(&((struct vertex *)table_value(&graph->functions, i))->callees);
    table_free(&graph->functions);
}
