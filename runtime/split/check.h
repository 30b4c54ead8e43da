/* TAGPROF_SPLIT_CHECK: runs a stage both ways, and names the call whose annotation is untrue.  */
#ifndef TAGPROF_SPLIT_CHECK_H
#define TAGPROF_SPLIT_CHECK_H

#include "runtime/split/execute.h"

/* The program is left with what the plain calls give.  */
void check_stage(struct execution *execution);

#endif
