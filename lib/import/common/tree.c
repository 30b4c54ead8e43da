#include "lib/import/common/tree.h"

uint32_t tree_add_node(struct call_tree *tree, uint32_t id, uint32_t parent, uint32_t code)
{
    const uint32_t node = (uint32_t)tree->nodes.count;

    array_push(&tree->nodes, {.parent = parent, .code = code, .tags = NO_INDEX});
    *TABLE_GET(&tree->by_id, id, uint32_t) = node;
    return node;
}

uint32_t tree_find_node(const struct call_tree *tree, uint32_t id)
{
    const uint32_t *found = table_look_up(&tree->by_id, &id, sizeof id);

    return found ? *found : NO_INDEX;
}

uint32_t tree_measurement(struct import *import, const struct call_tree *tree, uint32_t node,
                          uint32_t thread)
{
    const struct tree_node *at = &tree->nodes.items[node];

    return profile_place(import->profile, (struct place){at->code, thread, at->tags, NO_INDEX,
                                                         NO_INDEX, EXTENT_STACK});
}

void tree_add_thread(struct import *import, const struct call_tree *tree, uint32_t root,
                     uint32_t thread)
{
    if (root < tree->nodes.count && !import->has_failed)
        tree_measurement(import, tree, root, thread);
}

static struct tree_node *touch(struct call_tree *tree, uint32_t node)
{
    if (!tree->nodes.items[node].is_touched)
        array_push(&tree->touched, node);
    tree->nodes.items[node].is_touched = true;
    return &tree->nodes.items[node];
}

void tree_put(struct call_tree *tree, uint32_t node, double inclusive)
{
    if (node == NO_INDEX || inclusive == 0 || !isfinite(inclusive))
        return;
    touch(tree, node)->inclusive += inclusive;
    if (tree->nodes.items[node].parent != NO_INDEX)
        touch(tree, tree->nodes.items[node].parent)->below += inclusive;
}

void tree_flush(struct import *import, struct call_tree *tree, uint32_t thread, uint32_t metric,
                double precision)
{
    ARRAY_EACH (number, &tree->touched) {
        struct tree_node *node = &tree->nodes.items[*number];
        const double own = node->inclusive - node->below;

        if (fabs(own) > precision * fabs(node->inclusive))
            import_exclusive(import, tree_measurement(import, tree, *number, thread), metric, own);
        node->inclusive = node->below = 0;
        node->is_touched = false;
    }
    tree->touched.count = 0;
}

void tree_free(struct call_tree *tree)
{
    array_free(&tree->nodes);
    array_free(&tree->touched);
    table_free(&tree->by_id);
}
