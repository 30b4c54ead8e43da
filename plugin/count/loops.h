// Loops whose iterations can be counted from outside them.
//
// If a register advances by the same step on every way round a loop, then the distance it has
// covered on leaving tells how often the loop went round.  The register's first value is kept in
// a slot, on the stack or in a spare register, and the distance is added to the counter by one site
// on each way out.  All but that site always runs, so a kill loses only the current stay; and for a
// thread that it has stopped, the recorder can measure the stay itself.
//
// A loop whose step is known only at run time, as down a column of a matrix, is lent a free
// register that advances by one.  Its own distance would need a division, by a step that may be
// zero.
#ifndef TAGPROF_PLUGIN_COUNT_LOOPS_H
#define TAGPROF_PLUGIN_COUNT_LOOPS_H

#include "plugin/arch/arch.h"
#include "plugin/code/editor.h"

namespace tagprof
{

struct loop_entry {
    uint32_t link;
    link_place place;
};

struct loop_exit {
    uint32_t link;
    arch::loop_measure measure;
};

struct counted_loop {
    uint32_t header;
    std::vector<uint32_t> back_links;
    unsigned induction;
    bool is_lent; // The header must advance the induction register.
    unsigned slot;
    int64_t step; // What the counter gains each time round.
    std::vector<loop_entry> entries;
    std::vector<loop_exit> exits;
    std::vector<stay> stays; // In the order of the code, and still without their counter.
    std::set<uint32_t> body;
};

// Inner loops come before the loops around them.
std::vector<counted_loop> find_counted_loops(const machine_graph &graph, const liveness &live);

} // namespace tagprof

#endif
