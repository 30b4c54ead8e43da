// use=FILE: optimising with the counts of a recording.
//
// The counts replace GCC's estimates where those of -fprofile-use would, after the early
// optimisers.  Once all inlining is done they are fitted again, since more of each call chain is
// then known.
#ifndef TAGPROF_PLUGIN_FEEDBACK_USE_H
#define TAGPROF_PLUGIN_FEEDBACK_USE_H

#include "plugin/feedback/recorded.h"

namespace tagprof
{

// use.cc: after read_feedback.
void use_feedback(const char *plugin);

// annotate.cc: these fit the current function's profile to what is recorded of its BODIES.  The
// first gives it counts.  The second keeps its count of calls, which may be an estimate.
bool set_counts(body_finder &bodies);
void refine_counts(body_finder &bodies);
void set_zero_counts();

// promote.cc: makes direct calls of the frequent targets of indirect ones.
void promote_calls(body_finder &bodies);

} // namespace tagprof

#endif
