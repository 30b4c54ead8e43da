/* Finding the flow that best agrees with counts that are few, and not all right.

   Optimisers remove, copy and move code, so a count that is traced back to the source may be too
   low, and now and then too high.  The fit is the circulation with the least weighted sum of
   absolute errors, which lets a wrong count be outvoted where squares would spread it about.  What
   the counts leave open follows a guess at each branch's probabilities.

   Each round replaces the absolute errors by squares that touch them at the current flow.  That is
   an electrical network, which is solved by eliminating its nodes one by one.  Flow graphs are
   nearly series-parallel, so that takes about linear time.  */
#ifndef TAGPROF_FLOW_FIT_H
#define TAGPROF_FLOW_FIT_H

#include "lib/flow/flow.h"

enum clue_kind {
    CLUE_SHARE, /* A guess at the edge's part of what leaves its node.  */
    CLUE_LOOSE, /* A count.  */
    CLUE_FIRM,
};

struct flow_clue {
    enum clue_kind kind;
    double value;
};

/* FLOWS has a guess for each edge, and gets the fit, which is above zero everywhere.  False, with
   FLOWS as they were, if the graph is too tangled to solve quickly.  */
bool flow_fit(const struct flow_graph *graph, const struct flow_clue *clues, double *flows);

#endif
