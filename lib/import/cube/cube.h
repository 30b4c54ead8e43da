/* What Cube 3 and Cube 4 share: the XML that defines a profile's metrics, call tree and threads. */
#ifndef TAGPROF_IMPORT_CUBE_CUBE_H
#define TAGPROF_IMPORT_CUBE_CUBE_H

#include "lib/import/common/tree.h"
#include "lib/import/common/xml.h"

struct cube {
    struct import *import;
    struct call_tree tree; /* Its nodes are in the file's order.  */
    index_array threads;   /* In the order of their ids, which is that of each row's values.  */
    struct table metrics;  /* Their elements, by id.  */
};

void cube_define(struct cube *cube, struct import *import, struct element *root);
void cube_free(struct cube *cube);

/* Where a metric's values go.  */
struct cube_metric {
    uint32_t number;
    bool is_visits;
};

struct cube_metric cube_metric_of(struct cube *cube, const struct element *metric);

/* VALUE is exclusive along the call tree.  */
void cube_add_value(struct cube *cube, struct cube_metric metric, uint32_t node, uint32_t thread,
                    double value);

#endif
