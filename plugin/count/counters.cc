#include "plugin/count/counters.h"

#include "plugin/count/describe.h"
#include "plugin/count/guards.h"
#include "plugin/count/loops.h"
#include "plugin/count/sites.h"
#include "plugin/source/tally.h"
#include "plugin/tags/turns.h"
#include "plugin/unit/unit.h"
#include "plugin/feedback/weights.h"

namespace tagprof
{
namespace
{

const expense loop_entry_code = {0.4, 1, 5};
const expense loop_round_code = {0.1, 1, 4};
const expense loop_exit_code = {1.6, 3, 19};

// How much each kind of expense matters, for sites=inline and sites=lean.
const expense inline_worth = {1, 0.3, 0.025};
const expense lean_worth = {0.25, 8, 0.5};

bool is_resolver(tree function)
{
    ipa_ref *alias;

    for (unsigned i = 0; cgraph_node::get(function)->iterate_direct_aliases(i, alias); i++)
        if (dyn_cast<cgraph_node *>(alias->referring)->ifunc_resolver)
            return true;
    return false;
}

// What to put code after, for it to come before all else that may.
rtx_insn *entry_point()
{
    rtx_insn *point = get_insns();

    for (rtx_insn *insn = point;
         insn && !LABEL_P(insn) && (!NONDEBUG_INSN_P(insn) || arch::must_lead(insn));
         insn = NEXT_INSN(insn))
        point = NONDEBUG_INSN_P(insn) ? insn : point;
    return point;
}

// The graph that is counted has the machine graph's segments, then an empty one for each counted
// loop, through which all its back links lead, and then the links.
class counter_placer
{
public:
    counter_placer(function *fun, machine_graph &graph, const counter_options &options,
                   dictionary_function &described)
        : m_graph(graph), m_live(fun, graph),
          m_sites(graph, m_live, options.with_lean_sites ? lean_worth : inline_worth),
          m_is_lean(options.with_lean_sites || !(described.flags & FUNCTION_COUNTED)),
          m_editor(graph, m_live, is_wide()), m_described(described)
    {
        if (described.flags & FUNCTION_COUNTED)
            m_loops = find_counted_loops(graph, m_live);
    }

    edit_log place(const tally_places &tallies, const sheet_changes &changes)
    {
        build_flow_graph();
        if (take_weights())
            build_flow_graph();
        flow_choose_tree(&m_described.graph, m_costs.data());

        std::vector<uint32_t> counters(m_costs.size(), NO_INDEX);
        for (uint32_t i = 0; i < m_costs.size(); i++) {
            if (m_described.graph.edges.items[i].role == FLOW_COUNTED) {
                counters[i] = m_described.steps.count;
                array_push(&m_described.steps, 1);
            }
        }

        const uint32_t first_loop = m_graph.segments.size();
        for (uint32_t i = 0; i < m_loops.size(); i++)
            if (counters[first_loop + i] != NO_INDEX)
                reserve_registers(m_loops[i]);
        // On a link from one loop to the next, the slot is read before it is filled again.
        for (uint32_t i = 0; i < m_loops.size(); i++)
            if (counters[first_loop + i] != NO_INDEX)
                add_loop_exits(m_loops[i], counters[first_loop + i]);
        for (uint32_t i = 0; i < m_loops.size(); i++)
            if (counters[first_loop + i] != NO_INDEX)
                add_loop_entries(m_loops[i]);
        for (uint32_t i = 0; i < m_graph.segments.size(); i++)
            if (counters[i] != NO_INDEX)
                m_sites.count_segment(m_editor, i, counters[i]);
        for (uint32_t i = 0; i < m_graph.links.size(); i++)
            if (counters[m_described.segment_count + i] != NO_INDEX)
                m_sites.count_link(m_editor, i, counters[m_described.segment_count + i]);

        describe_tallies(tallies, m_graph, m_editor, m_described);
        add_turns(m_graph, changes, is_wide(), m_editor);
        if (dump_file)
            dump(counters);
        m_editor.commit();
        if (m_described.flags & FUNCTION_COUNTED)
            guard_sites(m_graph,
                        m_is_lean   ? added_checks::none
                        : is_wide() ? added_checks::before_joins
                                    : added_checks::before_loops,
                        m_editor);
        mark_chain_returns(m_graph, changes, m_editor);
        mark_framed_returns(m_graph, changes, m_editor);
        if (is_resolver(current_function_decl) && arch::can_instrument(current_function_decl))
            m_editor.add_now(entry_point(), 0, {early_start()});
        return std::move(m_editor.log());
    }

private:
    bool is_wide() const
    {
        return !m_is_lean && unit_expects_tags();
    }

    // Of two places that cost about the same, the earlier is to be counted.  It is the more likely
    // to stand between a guard and a loop; see guards.h.
    double with_preference(double cost, uint32_t segment) const
    {
        return cost * (1 + 0.01 * segment / m_graph.segments.size());
    }

    void add_edge(uint32_t from, uint32_t to, double cost)
    {
        array_push(&m_described.graph.edges, {from, to, FLOW_TREE});
        m_costs.push_back(m_described.flags & FUNCTION_COUNTED ? cost : FLOW_UNCOUNTABLE);
    }

    void add_segment(double cost)
    {
        uint32_t added = m_described.segment_count++;

        add_edge(segment_start_node(added), segment_end_node(added), cost);
    }

    void add_link(uint32_t from, uint32_t to, link_kind kind, double cost)
    {
        array_push(&m_described.link_kinds, uint8_t(kind));
        add_edge(from == OUTSIDE ? uint32_t(OUTSIDE_NODE) : segment_end_node(from),
                 to == OUTSIDE ? uint32_t(OUTSIDE_NODE) : segment_start_node(to), cost);
    }

    void build_flow_graph()
    {
        std::map<uint32_t, uint32_t> diverted;

        m_costs.clear();
        m_described.segment_count = m_described.graph.edges.count = m_described.link_kinds.count =
            0;

        for (uint32_t i = 0; i < m_graph.segments.size(); i++)
            add_segment(with_preference(m_sites.segment_cost(i), i));
        for (const counted_loop &loop : m_loops) {
            for (uint32_t back : loop.back_links)
                diverted[back] = m_described.segment_count;
            add_segment(loop_cost(loop));
        }
        for (uint32_t i = 0; i < m_graph.links.size(); i++) {
            const link &each = m_graph.links[i];
            add_link(each.from, diverted.count(i) ? diverted[i] : each.to, each.kind,
                     with_preference(m_sites.link_cost(i), each.from));
        }
        for (uint32_t i = 0; i < m_loops.size(); i++)
            add_link(m_graph.segments.size() + i, m_loops[i].header, LINK_FALL, FLOW_UNCOUNTABLE);
        m_described.graph.node_count = segment_start_node(m_described.segment_count);
    }

    // Replaces the estimates by what was recorded, if anything was.  They still decide among the
    // edges that never ran.
    bool take_weights()
    {
        const double trust = 1e-3;
        const std::vector<double> weights = recorded_weights(m_described.graph);

        if (weights.empty())
            return false;
        for (uint32_t i = 0; i < m_graph.segments.size(); i++)
            m_graph.segments[i].frequency = weights[i] + trust * m_graph.segments[i].frequency;
        for (uint32_t i = 0; i < m_graph.links.size(); i++)
            m_graph.links[i].frequency =
                weights[m_described.segment_count + i] + trust * m_graph.links[i].frequency;
        m_sites.use_whole_frequencies();
        return true;
    }

    double loop_cost(const counted_loop &loop) const
    {
        double cost = loop.is_lent ? m_sites.cost_in(loop.header, loop_round_code) : 0;

        for (const loop_entry &entry : loop.entries)
            cost += m_sites.cost_on(entry.link, entry.place, loop_entry_code);
        for (const loop_exit &exit : loop.exits)
            cost += m_sites.cost_on(exit.link, m_graph.place_of(exit.link), loop_exit_code);
        return cost;
    }

    // The program may have no more use for the registers that LOOP is measured by.
    void reserve_registers(const counted_loop &loop)
    {
        std::set<unsigned> registers = {loop.induction};
        std::set<uint32_t> segments = loop.body;

        for (const loop_exit &exit : loop.exits)
            registers.insert(exit.measure.value);
        for (const stay &each : loop.stays)
            for (unsigned reg = 0; reg < FIRST_PSEUDO_REGISTER; reg++)
                if (each.described.form != STAY_UNKNOWN &&
                    unsigned(DWARF_FRAME_REGNUM(reg)) == each.described.reg)
                    registers.insert(reg);
        for (const loop_entry &entry : loop.entries)
            segments.insert(m_graph.links[entry.link].from);
        for (uint32_t segment : segments)
            for (unsigned reg : registers)
                m_editor.reserve(segment, reg);
    }

    void add_loop_entries(const counted_loop &loop)
    {
        for (const loop_entry &entry : loop.entries)
            m_editor.add_to_link(entry.link, entry.place,
                                 {arch::start_loop(loop.induction, loop.slot),
                                  arch::loop_slots_are_registers ? loop.slot : INVALID_REGNUM});
        if (loop.is_lent)
            m_editor.add_after(m_graph.segments[loop.header].start, loop.header,
                               {arch::increment(loop.induction), loop.induction});
    }

    void add_loop_exits(const counted_loop &loop, uint32_t counter)
    {
        m_described.steps.items[counter] = loop.step;
        for (stay each : loop.stays) {
            each.described.counter = counter;
            m_editor.note_stay(each);
        }
        for (const loop_exit &exit : loop.exits) {
            link_place place = m_graph.place_of(exit.link);
            unsigned result = exit.measure.result;

            m_editor.add_to_link(exit.link, place, {arch::measure_loop(exit.measure), result});
            for (const snippet &code :
                 with_saving(site_snippet(SITE_ADD_REGISTER, counter,
                                          m_graph.links[exit.link].frequency, result),
                             m_live.site_must_save(m_graph.links[exit.link].to)))
                m_editor.add_to_link(exit.link, place, code);
        }
    }

    void dump(const std::vector<uint32_t> &counters) const
    {
        for (uint32_t i = 0; i < m_costs.size(); i++) {
            if (i < m_graph.segments.size()) {
                fprintf(dump_file, ";; segment %u, in bb %d", i, m_graph.segments[i].block->index);
            } else if (i < m_described.segment_count) {
                const counted_loop &loop = m_loops[i - m_graph.segments.size()];
                fprintf(dump_file, ";; loop at segment %u, register %s, step %ld", loop.header,
                        reg_names[loop.induction], long(loop.step));
            } else if (i - m_described.segment_count < m_graph.links.size()) {
                const link &each = m_graph.links[i - m_described.segment_count];
                fprintf(dump_file, ";; link %d -> %d", int(each.from), int(each.to));
            } else {
                break;
            }
            fprintf(dump_file, ": cost %g", m_costs[i]);

            if (counters[i] != NO_INDEX)
                fprintf(dump_file, ", counter %u", counters[i]);
            fputc('\n', dump_file);
        }
    }

    machine_graph &m_graph;
    const liveness m_live;
    site_chooser m_sites;
    const bool m_is_lean;
    std::vector<counted_loop> m_loops;
    std::vector<double> m_costs;
    editor m_editor;
    dictionary_function &m_described;
};

} // namespace

void instrument(function *fun, const counter_options &options)
{
    arch::prepare_function();

    const probe_sites probes = settle_probes();
    const timer_sites timers = make_timer_sites();
    // While they are still assembly, tallies keep a turn from taking them into its sheet.
    const sheet_changes changes = find_sheet_changes();
    const tally_places tallies = settle_tallies();
    machine_graph graph(fun, changes);
    dictionary_function described = {};

    if (options.with_tallies || !tallies.empty())
        described.flags |= FUNCTION_TALLIED;
    if ((options.with_counters || !tallies.empty() || !probes.empty()) &&
        arch::can_instrument(fun->decl)) {
        described.flags |= FUNCTION_COUNTED;
        if (graph.always_returns())
            note_always_returns(fun->decl);
    }

    if (hides_tags(fun))
        described.flags |= FUNCTION_HIDES_TAGS;
    describe_function(graph, counter_placer(fun, graph, options, described).place(tallies, changes),
                      timers, probes, described);
    dictionary_function_free(&described);
}

} // namespace tagprof
