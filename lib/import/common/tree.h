/* Exclusive amounts from the inclusive ones of a call tree.  */
#ifndef TAGPROF_IMPORT_COMMON_TREE_H
#define TAGPROF_IMPORT_COMMON_TREE_H

#include "lib/import/common/import.h"

struct tree_node {
    uint32_t parent;
    uint32_t code;
    uint32_t tags;
    bool is_touched;
    double inclusive;
    double below;
};

/* A zeroed one is empty.  */
struct call_tree {
    ARRAY(struct tree_node) nodes;
    index_array touched;
    struct table by_id;
};

/* Returns the number of the node, which the file knows as ID.  */
uint32_t tree_add_node(struct call_tree *tree, uint32_t id, uint32_t parent, uint32_t code);

/* NO_INDEX if there is none.  */
uint32_t tree_find_node(const struct call_tree *tree, uint32_t id);

/* The stack of NODE in THREAD.  */
uint32_t tree_measurement(struct import *import, const struct call_tree *tree, uint32_t node,
                          uint32_t thread);

/* Has reports list THREAD, even if it has no amounts.  ROOT may be beyond the nodes.  */
void tree_add_thread(struct import *import, const struct call_tree *tree, uint32_t root,
                     uint32_t thread);

/* Notes the inclusive amounts of one metric and thread, and then adds them all.  A difference
   within the relative PRECISION of the file's numbers is taken for 0.  */
void tree_put(struct call_tree *tree, uint32_t node, double inclusive);
void tree_flush(struct import *import, struct call_tree *tree, uint32_t thread, uint32_t metric,
                double precision);

#define PRECISION_OF_SUMS 1e-13

void tree_free(struct call_tree *tree);

#endif
