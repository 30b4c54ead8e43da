// By now GCC's blocks no longer know their last instruction, and some instructions are in none.
// So the code is taken from the instruction stream, and only the edges from GCC's graph.
#include "plugin/code/graph.h"

#include "plugin/arch/arch.h"
#include "plugin/common/blocks.h"
#include "plugin/common/callees.h"

#include "except.h"
#include "varasm.h"

namespace tagprof
{
namespace
{

std::set<unsigned> returning_functions; // By DECL_UID.

class graph_builder
{
public:
    graph_builder(machine_graph &graph, function *fun, const sheet_changes &changes)
        : m_graph(graph), m_fun(fun), m_changes(changes),
          m_first(last_basic_block_for_fn(fun), OUTSIDE)
    {
    }

    void build()
    {
        cut_segments();
        add_link(OUTSIDE, 0, LINK_ENTER, 1);
        for (uint32_t i = 0; i < m_graph.segments.size(); i++)
            link_segment(i);
        if (profile_status_for_fn(m_fun) == PROFILE_ABSENT)
            guess_frequencies();
    }

private:
    void add_segment(basic_block block, rtx_insn *head, rtx_insn *start)
    {
        m_graph.segments.emplace_back();

        segment &added = m_graph.segments.back();
        added.block = block;
        added.head = head;
        added.start = start;
        added.frequency = estimated_frequency(block->count);
    }

    bool is_cut(const rtx_insn *insn) const
    {
        return may_not_return(insn) || m_changes.cuts.count(insn);
    }

    void add_instruction(rtx_insn *insn)
    {
        const segment &open = m_graph.segments.back();
        if (!open.code.empty() && is_cut(open.code.back()))
            add_segment(open.block, nullptr, open.code.back());

        segment &current = m_graph.segments.back();
        if (arch::must_lead(insn) && (current.code.empty() || current.code.back() == current.start))
            current.start = insn;
        if (m_changes.leading.count(insn))
            current.start = insn;
        if (m_changes.trailing.count(insn))
            current.end = insn;
        current.code.push_back(insn);
    }

    void cut_segments()
    {
        std::map<const rtx_insn *, basic_block> labelled;
        basic_block block;
        bool reachable = true;

        FOR_EACH_BB_FN (block, m_fun)
            if (LABEL_P(BB_HEAD(block)))
                labelled[BB_HEAD(block)] = block;

        add_segment(ENTRY_BLOCK_PTR_FOR_FN(m_fun), nullptr, nullptr);
        for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
            block = NOTE_INSN_BASIC_BLOCK_P(insn)           ? NOTE_BASIC_BLOCK(insn)
                    : LABEL_P(insn) && labelled.count(insn) ? labelled[insn]
                                                            : nullptr;
            if (block && m_first[block->index] == OUTSIDE) {
                m_first[block->index] = m_graph.segments.size();
                add_segment(block, insn, insn);
                reachable = true;
            } else if (BARRIER_P(insn)) {
                reachable = false;
            } else if (reachable && NONDEBUG_INSN_P(insn) && !arch::is_alignment(insn)) {
                add_instruction(insn);
            }
        }
    }

    void add_link(uint32_t from, uint32_t to, link_kind kind, double frequency)
    {
        if (from != OUTSIDE)
            m_graph.segments[from].out.push_back(m_graph.links.size());
        if (to != OUTSIDE)
            m_graph.segments[to].in.push_back(m_graph.links.size());
        m_graph.links.push_back({from, to, kind, frequency});
    }

    // Returns whether the block has a successor that only the outside leads to.
    bool link_successors(uint32_t from)
    {
        basic_block block = m_graph.segments[from].block;
        bool leaves = EDGE_COUNT(block->succs) == 0;

        for (edge out : block->succs) {
            if (out->dest == EXIT_BLOCK_PTR_FOR_FN(m_fun) ||
                (out->flags & (EDGE_ABNORMAL | EDGE_EH)))
                leaves = true;
            else
                add_link(from, m_first[out->dest->index],
                         out->flags & EDGE_FALLTHRU ? LINK_FALL : LINK_BRANCH,
                         estimated_frequency(out->count()));
        }
        return leaves;
    }

    void link_segment(uint32_t i)
    {
        const segment &from = m_graph.segments[i];
        rtx_insn *last = from.code.empty() ? nullptr : from.code.back();
        bool ends_block = i + 1 == m_graph.segments.size() || m_graph.segments[i + 1].head;
        bool leaves = false;

        if (from.head && (bb_has_abnormal_pred(from.block) || bb_has_eh_pred(from.block)))
            add_link(OUTSIDE, i, LINK_ENTER, 0);
        if (ends_block)
            leaves = link_successors(i);
        else
            add_link(i, i + 1, LINK_FALL, from.frequency);

        if (last && CALL_P(last) && find_reg_note(last, REG_SETJMP, NULL_RTX))
            add_link(i, OUTSIDE, LINK_SETJMP, 0);
        else if (last && is_cut(last))
            add_link(i, OUTSIDE, LINK_CALL, 0);
        else if (leaves)
            add_link(i, OUTSIDE, LINK_LEAVE, from.frequency);
    }

    // Without optimisation GCC has no estimate, but loops are still laid out in one piece.
    void guess_frequencies()
    {
        const int doublings_per_loop = 3;
        const int deepest = 6;
        std::vector<int> change(m_graph.segments.size() + 1);
        int depth = 0;

        for (const link &each : m_graph.links) {
            if (each.kind == LINK_BRANCH && each.to <= each.from) {
                change[each.to]++;
                change[each.from + 1]--;
            }
        }
        for (size_t i = 0; i < m_graph.segments.size(); i++) {
            depth += change[i];
            m_graph.segments[i].frequency = 1 << (doublings_per_loop * std::min(depth, deepest));
        }
        for (link &each : m_graph.links)
            if (each.from != OUTSIDE && each.to != OUTSIDE)
                each.frequency = std::min(m_graph.segments[each.from].frequency,
                                          m_graph.segments[each.to].frequency);
    }

    machine_graph &m_graph;
    function *m_fun;
    const sheet_changes &m_changes;
    std::vector<uint32_t> m_first; // Each block's first segment.
};

} // namespace

bool may_not_return(const rtx_insn *insn)
{
    if (CALL_P(insn)) {
        tree callee = callee_of(insn);
        return !callee || can_throw_internal(insn) ||
               !(is_declared_to_return(callee) || (returning_functions.count(DECL_UID(callee)) &&
                                                   decl_binds_to_current_def_p(callee)));
    }
    if (const char *text = asm_text(insn))
        if (arch::asm_may_leave(text) && !JUMP_P(insn))
            return true;
    return cfun->can_throw_non_call_exceptions && insn_could_throw_p(insn) && !insn_nothrow_p(insn);
}

machine_graph::machine_graph(function *fun, const sheet_changes &changes)
{
    graph_builder(*this, fun, changes).build();
}

rtx_insn *machine_graph::jump_of(uint32_t segment) const
{
    const std::vector<rtx_insn *> &code = segments[segment].code;

    return !code.empty() && JUMP_P(code.back()) ? code.back() : nullptr;
}

bool machine_graph::is_choice(uint32_t segment) const
{
    const rtx_insn *jump = jump_of(segment);

    return jump && any_condjump_p(jump) && segments[segment].out.size() == 2;
}

link_place machine_graph::place_of(uint32_t index) const
{
    const link &followed = links[index];

    if (followed.kind != LINK_FALL && followed.kind != LINK_BRANCH)
        return link_place::nowhere;
    if (segments[followed.to].in.size() == 1)
        return link_place::in_destination;

    const rtx_insn *jump = jump_of(followed.from);
    if (!jump)
        return followed.kind == LINK_FALL ? link_place::before_destination : link_place::nowhere;
    if (simplejump_p(jump))
        return link_place::before_jump;
    // Otherwise the jump may have two ways to the same place, which GCC's graph shows as one.
    if (!is_choice(followed.from))
        return link_place::nowhere;
    return followed.kind == LINK_FALL ? link_place::before_destination : link_place::in_detour;
}

bool machine_graph::always_returns() const
{
    return std::all_of(links.begin(), links.end(), [&](const link &each) {
        if (each.to != OUTSIDE)
            return true;
        const std::vector<rtx_insn *> &code = segments[each.from].code;
        return each.kind == LINK_LEAVE && !code.empty() && !crtl->calls_eh_return &&
               (CALL_P(code.back()) || returnjump_p(code.back()));
    });
}

void note_always_returns(tree function)
{
    returning_functions.insert(DECL_UID(function));
}

} // namespace tagprof
