/* What `tagprof model` predicts: one case, or one for each value of a parameter.  */
#ifndef TAGPROF_MODEL_CACHE_SWEEP_H
#define TAGPROF_MODEL_CACHE_SWEEP_H

#include "lib/base/array.h"
#include "lib/base/failure.h"
#include "lib/model/cache/machine.h"

struct sweep_case {
    double value; /* Of the parameter.  */
    struct tagprof_cost cost;
    double p; /* These two are a branch's.  */
    unsigned states;
};

struct sweep {
    const tagprof_machine *machine;
    enum tagprof_method method;
    bool is_of_branch;
    char name[32]; /* Of the parameter; empty if there is just one case.  */
    bool is_logarithmic;
    ARRAY(struct sweep_case) cases;
};

/* Takes the name and the values from NAME=FROM..TO[:COUNT] or NAME=VALUE,VALUE...  */
bool sweep_parse(struct sweep *sweep, const char *text, struct failure *failure);

/* These fill in the cases.  The first gives SIZE_MAX as the offset of an error that is not in TEXT.
 */
bool sweep_pattern(struct sweep *sweep, const char *text, struct tagprof_model_error *error);
bool sweep_branch(struct sweep *sweep, double p, unsigned states, struct failure *failure);

#endif
