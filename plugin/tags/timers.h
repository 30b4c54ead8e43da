// The sites that `record --latency` times entries to tags with.
//
// Optimisation blurs where a region starts and ends, so these are placed before it, each as an
// empty piece of assembly.  When the code is final, those that stand together become one no-op.
#ifndef TAGPROF_PLUGIN_TAGS_TIMERS_H
#define TAGPROF_PLUGIN_TAGS_TIMERS_H

#include "plugin/code/marker.h"
#include "plugin/tags/regions.h"

namespace tagprof
{

// timer-placement.cc: before there is a flow graph.  The way round an endless loop has no statement
// of its own that would show control leaving the region that is its body, so this adds one.
void anchor_loops(function *fun);

// The regions at a location, or false if that is outside the function or unknown.
using region_finder = std::function<bool(location_t, region_list &)>;

// timer-placement.cc: before SSA.  FUN starts and ends in the INHERITED regions.
void add_timers(function *fun, const region_finder &find, const region_list &inherited,
                bool enters_tags);

// Control enters a tag before a statement, or on an edge.
struct tag_entry {
    gimple *before;
    edge on;
    region_list open; // The last is the one that is entered.
};

context innermost_tags(const region_list &open);
std::vector<tag_entry> find_entries(function *fun, const region_finder &find,
                                    const region_list &inherited);
void remove_anchors(function *fun);

// timers.cc
gasm *build_timer(timer_kind kind, const tag &marked = {});

// After inlining: omits those that would keep a loop from being vectorised, or a cycle of tail
// calls from running in constant space.
void omit_costly_timers(function *fun);

// Around GCC's search for tail calls, which a timer after one would stop.  Only the calls that can
// be chained are then left as such; see tail-chains.h.
void hide_timers(function *fun);
void show_timers(function *fun);

// When the code is final.  The timers that have no site are under null.
using timer_sites = std::map<const rtx_insn *, std::vector<dictionary_timer>>;
timer_sites make_timer_sites();

} // namespace tagprof

#endif
