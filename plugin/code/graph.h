// The flow graph of a function's final machine code.
#ifndef TAGPROF_PLUGIN_CODE_GRAPH_H
#define TAGPROF_PLUGIN_CODE_GRAPH_H

#include "plugin/common/gcc.h"

namespace tagprof
{

const uint32_t OUTSIDE = NO_INDEX;

// See dictionary.h for what segments and links are.
struct segment {
    basic_block block = nullptr;
    rtx_insn *head = nullptr;     // Its block's label or note, if it starts the block.
    rtx_insn *start = nullptr;    // Code put after this runs first in the segment.
    rtx_insn *end = nullptr;      // If there is one, no site may follow it.
    std::vector<rtx_insn *> code; // Its instructions.
    std::vector<uint32_t> in;     // Links.
    std::vector<uint32_t> out;
    double frequency = 1;
};

struct link {
    uint32_t from; // Segments, or OUTSIDE.
    uint32_t to;
    link_kind kind;
    double frequency;
};

// Where code goes that is to run exactly when a link is followed.
enum class link_place {
    nowhere,
    before_destination, // Between the two segments.
    in_destination,     // Which has no other way in.
    before_jump,        // Which has nowhere else to go.
    in_detour,          // The branch is redirected to the code, which then jumps on.
};

// Where a function goes on in another sheet of counters; see plugin/tags/turns.h.
struct sheet_changes {
    std::set<const rtx_insn *> cuts;     // Each ends a segment, as a call that may not return does.
    std::set<const rtx_insn *> leading;  // Their segments' sites must come after them,
    std::set<const rtx_insn *> trailing; // and those of these before them.
    std::set<const rtx_insn *> chain_starts; // See plugin/tags/tail-chains.h.
};

// Whether control may get to INSN and not to the next, or the other way round, by some means
// that GCC's graph does not show: exit, an exception, a long jump, a fork, a context switch.
bool may_not_return(const rtx_insn *insn);

struct machine_graph {
    std::vector<segment> segments; // In the order of the code.
    std::vector<link> links;

    machine_graph(function *fun, const sheet_changes &changes);

    link_place place_of(uint32_t index) const;

    // Whether every call of the function comes back, unless the process is killed.
    bool always_returns() const;

    // Whether a segment ends in a plain conditional branch, with two different ways on.
    bool is_choice(uint32_t segment) const;

    // The jump that ends a segment, or null.
    rtx_insn *jump_of(uint32_t segment) const;
};

// Lets the functions compiled later rely on the current one's coming back.
void note_always_returns(tree function);

// Which registers hold a value that may still be used.
class liveness
{
public:
    liveness(function *fun, const machine_graph &graph);

    const HARD_REG_SET &at_start(uint32_t segment) const
    {
        return m_at_start[segment];
    }

    // Those just after or before INSN.  What is not among the SEGMENT's code counts as its start.
    HARD_REG_SET after(uint32_t segment, const rtx_insn *insn) const;
    HARD_REG_SET before(uint32_t segment, rtx_insn *insn) const;

    // Whether a site at the start of a segment would spoil one of them.
    bool site_must_save(uint32_t segment) const;

    // The earliest place in a segment where it would not, as the insn to put it after; or null.
    rtx_insn *place_for_site(uint32_t index) const;

private:
    const machine_graph &m_graph;
    std::vector<HARD_REG_SET> m_at_start;
    std::vector<HARD_REG_SET> m_at_end;
};

} // namespace tagprof

#endif
