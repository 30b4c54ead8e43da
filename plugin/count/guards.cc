#include "plugin/count/guards.h"

#include "plugin/arch/arch.h"
#include "plugin/common/callees.h"
#include "plugin/common/names.h"
#include "plugin/unit/unit.h"

#include "cfgrtl.h"
#include "varasm.h"

namespace tagprof
{
namespace
{

// A site that runs so many times as often as the place that it guards is taken to be in a loop.
const double loop_frequency = 2;
const double join_frequency = 1.2;

// Those of jumps by address are reached by way of a site already.
bool is_landing_pad(basic_block block)
{
    for (edge in : block->preds)
        if (in->flags & (EDGE_EH | EDGE_ABNORMAL_CALL))
            return true;
    return false;
}

void add_targets(rtx_insn *jump, std::vector<rtx_insn *> &work)
{
    rtx_jump_table_data *table;
    rtx assembly = extract_asm_operands(PATTERN(jump));

    if (tablejump_p(jump, nullptr, &table)) {
        for (int i = 0; i < GET_NUM_ELEM(table->get_labels()); i++)
            work.push_back(label_ref_label(RTVEC_ELT(table->get_labels(), i)));
    } else if (assembly) {
        for (int i = 0; i < ASM_OPERANDS_LABEL_LENGTH(assembly); i++)
            work.push_back(label_ref_label(ASM_OPERANDS_LABEL(assembly, i)));
    } else if (JUMP_LABEL(jump) && LABEL_P(JUMP_LABEL(jump))) {
        work.push_back(JUMP_LABEL_AS_INSN(jump));
    }
}

// A place at which control may come back unannounced: just after INSN.
struct arrival {
    rtx_insn *insn;
    uint32_t segment; // The one that has it, or starts there.
    uint32_t guard;
    bool is_likely; // To need a check, in the end.
};

class guard_placer
{
public:
    guard_placer(const machine_graph &graph, added_checks added, editor &edits)
        : m_graph(graph), m_added(added), m_edits(edits), m_log(edits.log())
    {
        for (uint32_t i = 0; i < graph.segments.size(); i++)
            for (const rtx_insn *insn : graph.segments[i].code)
                m_segments[insn] = i;
    }

    void place()
    {
        for (const link &each : m_graph.links) {
            if (each.kind == LINK_ENTER && each.to == 0)
                guard_entry();
            else if (each.kind == LINK_ENTER && is_landing_pad(m_graph.segments[each.to].block))
                guard({m_graph.segments[each.to].start, each.to, GUARD_ALWAYS, true});
            else if (each.kind == LINK_CALL || each.kind == LINK_SETJMP)
                guard_return(each.from);
        }
    }

private:
    // Nothing may come before a landing mark, which is in the entry's segment or leads the next.
    void guard_entry()
    {
        arrival entry = {get_insns(), 0, GUARD_ENTRY,
                         TREE_PUBLIC(current_function_decl) || may_be_called_indirectly()};

        for (rtx_insn *insn = get_insns(); insn && !LABEL_P(insn); insn = NEXT_INSN(insn)) {
            if (NONDEBUG_INSN_P(insn) && !arch::must_lead(insn))
                break;
            if (NONDEBUG_INSN_P(insn)) {
                entry.insn = insn;
                entry.segment = m_segments[insn];
            }
        }
        if (entry.insn)
            guard(entry);
    }

    void guard_return(uint32_t from)
    {
        rtx_insn *call = m_graph.segments[from].code.back();
        const char *name = CALL_P(call) ? callee_name(call) : "";
        tree callee = CALL_P(call) ? callee_of(call) : NULL_TREE;
        const bool is_known = *name && !find_reg_note(call, REG_SETJMP, NULL_RTX);

        if (may_not_return(call) && strncmp(name, STUB_NAME, strlen(STUB_NAME)) != 0)
            guard({call, from, is_known ? GUARD_CALLEE + unit_string(name) : uint32_t(GUARD_ALWAYS),
                   !is_known || !callee || DECL_EXTERNAL(callee)});
    }

    snippet *site_at(const rtx_insn *insn)
    {
        const auto added = m_log.additions.find(insn);
        const auto retargeted = m_log.retargeted.find(insn);

        if (retargeted != m_log.retargeted.end())
            return &retargeted->second.added;
        return added != m_log.additions.end() && added->second.added.is_site ? &added->second.added
                                                                             : nullptr;
    }

    // The first sites from START on, and the CALLS that come before any.
    std::vector<snippet *> first_sites(rtx_insn *start, std::vector<rtx_insn *> &calls)
    {
        std::vector<rtx_insn *> work = {start};
        std::set<const rtx_insn *> labels;
        std::vector<snippet *> sites;

        while (!work.empty()) {
            rtx_insn *insn = work.back();

            work.pop_back();
            for (; insn && !BARRIER_P(insn); insn = NEXT_INSN(insn)) {
                snippet *site = site_at(insn);

                if (site) {
                    sites.push_back(site);
                    // A branch goes by way of its site only when it is taken.
                    if (!JUMP_P(insn))
                        break;
                } else if (CALL_P(insn) && may_run_counted_code(insn)) {
                    calls.push_back(insn);
                    break;
                } else if (JUMP_P(insn)) {
                    add_targets(insn, work);
                } else if (LABEL_P(insn) && !labels.insert(insn).second) {
                    break;
                }
            }
        }
        return sites;
    }

    static bool may_run_counted_code(const rtx_insn *call)
    {
        return callee_of(call) && !fndecl_built_in_p(callee_of(call)) && arch::can_retarget(call);
    }

    void guard(const arrival &at)
    {
        std::vector<rtx_insn *> calls;
        const std::vector<snippet *> sites = first_sites(NEXT_INSN(at.insn), calls);
        const bool is_eager =
            m_added == added_checks::before_joins && (at.is_likely || at.guard != GUARD_ENTRY);
        const double most =
            (is_eager ? join_frequency : loop_frequency) * m_graph.segments[at.segment].frequency;
        bool is_hotter = false;

        for (const snippet *site : sites)
            is_hotter |= site->frequency > most;
        for (const rtx_insn *call : calls)
            is_hotter |= m_graph.segments[m_segments[call]].frequency > most;
        if (is_hotter && (is_eager || (m_added == added_checks::before_loops && at.is_likely))) {
            m_edits.check_after(at.insn, at.segment, at.guard);
            return;
        }
        for (snippet *site : sites) {
            uint32_t &held = site->site.needs.guard;
            held = held == GUARD_NONE || held == at.guard ? at.guard : uint32_t(GUARD_ALWAYS);
        }
        for (rtx_insn *call : calls)
            m_edits.check_at_call(call, m_segments[call], at.guard);
    }

    const machine_graph &m_graph;
    const added_checks m_added;
    editor &m_edits;
    edit_log &m_log;
    std::map<const rtx_insn *, uint32_t> m_segments;
};

bool is_taken(cgraph_node *node, void *)
{
    return node->address_taken || node->force_output || DECL_VIRTUAL_P(node->decl) ||
           DECL_STATIC_CONSTRUCTOR(node->decl) || DECL_STATIC_DESTRUCTOR(node->decl);
}

} // namespace

void guard_sites(const machine_graph &graph, added_checks added, editor &edits)
{
    guard_placer(graph, added, edits).place();
}

bool may_be_called_indirectly()
{
    return cgraph_node::get(current_function_decl)
        ->call_for_symbol_and_aliases(is_taken, nullptr, true);
}

void note_taken_functions()
{
    cgraph_node *node;

    FOR_EACH_FUNCTION (node)
        if (node->address_taken && TREE_PUBLIC(node->decl) && !DECL_VIRTUAL_P(node->decl) &&
            !DECL_IN_SYSTEM_HEADER(node->decl) && (!node->definition || DECL_COMDAT(node->decl)))
            add_note(NOTE_TAKEN, {targetm.strip_name_encoding(node->asm_name())});
}

} // namespace tagprof
