// `values`: the probes that show the recorder an operand of a statement.
//
// A probe is a marker that has the value in a register, and ends as a no-op for the recorder to
// patch.  The one on the way to a single case of a switch needs neither: its value is fixed, and
// its frequency follows from the counters.
#ifndef TAGPROF_PLUGIN_COUNT_PROBES_H
#define TAGPROF_PLUGIN_COUNT_PROBES_H

#include "plugin/code/marker.h"

namespace tagprof
{

// Before SSA, since optimisers turn many switches into something else.
void probe_switches(function *fun);

// After the GIMPLE optimisers, whose work they would hinder: indirect calls, divisions, and
// memcpy and its kin.
void probe_operands(function *fun);

// When the code is final.  Their places in the source are left to be filled in.
using probe_sites = std::map<const rtx_insn *, dictionary_value>;
probe_sites settle_probes();

} // namespace tagprof

#endif
