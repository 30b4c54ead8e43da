/* OpenBLAS has threads of its own, and would spread every piece of a matrix over them.  That made a
   pipeline 2.5 times slower than the plain calls.  So it has one while pieces go to CBLAS.  */
#ifndef TAGPROF_SPLIT_OPENBLAS_H
#define TAGPROF_SPLIT_OPENBLAS_H

#include "runtime/split/stage.h"

/* If this returns true, openblas_release must follow.  Stages in several threads may overlap.  */
bool openblas_hold(const struct stage *stage);
void openblas_release(void);

/* Whether the plain call would round its elements by where OpenBLAS's own threads split them.  No
   pieces can match that.  */
bool openblas_rounds_by_threads(const struct split_site *site);

#endif
