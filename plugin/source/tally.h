// counters=source: counting the flow graph as it is written.
//
// Before optimisation, each edge outside a spanning tree of that graph gets a tally: an empty
// piece of volatile assembly that names the counter.  Optimisers copy and move it like any other
// effect, so it runs exactly as often as the edge would have.  When the code is final, a tally is
// just a place in it, whose frequency follows from the machine code's own counters.  So tallies
// that come together share one counter, and those in a counted loop cost nothing there.
//
// Where a tally would keep GCC from removing a branch or from vectorising a loop, it is replaced by
// one elsewhere that takes an amount.  Only those get sites of their own.
#ifndef TAGPROF_PLUGIN_SOURCE_TALLY_H
#define TAGPROF_PLUGIN_SOURCE_TALLY_H

#include "plugin/code/editor.h"
#include "plugin/tags/timers.h"

namespace tagprof
{

struct source_counter {
    uint64_t graph;
    uint32_t number;
    context under; // The tags at the calls that inlined this copy of the graph's function.

    bool operator<(const source_counter &other) const
    {
        return std::tie(graph, under, number) < std::tie(other.graph, other.under, other.number);
    }
};

struct tally {
    // What each counter gains, for each unit of the amount.
    std::map<source_counter, int64_t> factors;
    tree amount = NULL_TREE; // Null stands for 1.

    tally() = default;
    explicit tally(const char *text);
    explicit tally(const gimple *statement);

    // Whether that was a tally.
    explicit operator bool() const
    {
        return !factors.empty();
    }

    void add(const tally &other, int64_t times = 1);

    // The statement is in the function's outermost scope, which tells where it is inlined next.
    gasm *build() const;
};

// An amount that is 0 or 1.
inline bool is_flag(tree amount)
{
    return TREE_CODE(TREE_TYPE(amount)) == BOOLEAN_TYPE;
}

bool has_tallies(function *fun);

// Whether a thread may stop at STATEMENT for good, or come out of it more often than it went in.
bool may_leave(const gimple *statement);

// as-written.cc: keeps the optimisers from simplifying the flow graph until it has been seen.
void keep_graphs_as_written(const char *plugin);

// as-written.cc: calls of const and pure functions must all be made, to be counted.
void keep_all_calls();

// tally.cc: the inliner takes each tally for an instruction, so it is given more room.
void make_room_for_tallies();

// graph.cc: before SSA.  TAGS_AT gives the tags of code at a location.
bool should_tally(tree function);
void add_tallies(function *fun, const std::function<std::vector<tag_entry>()> &find_entries,
                 const std::function<context(location_t)> &tags_at);

// passes.cc: those that keep tallies out of the optimisers' way.
void add_tally_passes(const char *plugin);

// simplify.cc: merges tallies, and takes them out of the branches that GCC could do without.  Where
// a branch stays after all, the last puts them back.
void merge_tallies(function *fun, bool is_final);
void lift_tallies(function *fun);
void sink_tallies(function *fun);

// tail-calls.cc: moves the tallies after a call to before it, if the program may need a tail call
// there.
void clear_tail_calls(function *fun, bool only_forced);
void mark_framed_returns(const machine_graph &graph, const sheet_changes &changes, editor &edits);

// loops.cc: before the vectoriser, and after it.
unsigned int sum_tallies_in_loops(function *fun);
void forget_removed_loops(function *fun);
void list_loops(function *fun);

// tally.cc: when the code is final.  The tallies lose their text, and remain as places.
using tally_places = std::map<const rtx_insn *, tally>;
tally_places settle_tallies();
void describe_tallies(const tally_places &places, const machine_graph &graph, editor &edits,
                      dictionary_function &described);

} // namespace tagprof

#endif
