// Chooses a function's counters and places their sites.  lib/flow/flow.h explains the method.
#include "plugin/tagprof.h"

#include "plugin/describe.h"
#include "plugin/loops.h"

namespace tagprof
{
namespace
{

// What things cost each time they run, against one site.
const double FLAG_SAVING_COST = 12;
const double DETOUR_COST = 2;
const double LOOP_ENTRY_COST = 0.4;
const double LOOP_EXIT_COST = 1.6;

// Added to every frequency, so that among edges that never run the shorter code wins.
const double SIZE_WEIGHT = 1e-3;

// The graph that is counted has the machine graph's segments, then an empty one for each counted
// loop, through which all its back links lead, and then the links.
class counter_placer
{
public:
    counter_placer(function *fun, const machine_graph &graph, dictionary_function &described)
        : m_graph(graph), m_live(fun, graph), m_editor(graph), m_described(described)
    {
        if (described.flags & FUNCTION_COUNTED)
            m_loops = find_counted_loops(graph, m_live);
    }

    addition_map place()
    {
        build_flow_graph();
        flow_choose_tree(&m_described.graph, m_costs.data());

        std::vector<uint32_t> counters(m_costs.size(), NO_INDEX);
        for (uint32_t i = 0; i < m_costs.size(); i++) {
            if (m_described.graph.edges.items[i].role == FLOW_COUNTED) {
                counters[i] = m_described.steps.count;
                array_push(&m_described.steps, 1);
            }
        }

        // On a link from one loop to the next, the slot is read before it is filled again.
        const uint32_t first_loop = m_graph.segments.size();
        for (uint32_t i = 0; i < m_loops.size(); i++)
            if (counters[first_loop + i] != NO_INDEX)
                add_loop_exits(m_loops[i], counters[first_loop + i]);
        for (uint32_t i = 0; i < m_loops.size(); i++)
            if (counters[first_loop + i] != NO_INDEX)
                add_loop_entries(m_loops[i]);
        for (uint32_t i = 0; i < m_graph.segments.size(); i++)
            if (counters[i] != NO_INDEX)
                add_segment_site(i, counters[i]);
        for (uint32_t i = 0; i < m_graph.links.size(); i++)
            if (counters[m_described.segment_count + i] != NO_INDEX)
                add_link_site(i, counters[m_described.segment_count + i]);

        if (dump_file)
            dump(counters);
        return m_editor.commit();
    }

private:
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

        for (uint32_t i = 0; i < m_graph.segments.size(); i++)
            add_segment(segment_cost(i));
        for (const counted_loop &loop : m_loops) {
            for (uint32_t back : loop.back_links)
                diverted[back] = m_described.segment_count;
            add_segment(loop_cost(loop));
        }
        for (uint32_t i = 0; i < m_graph.links.size(); i++) {
            const link &each = m_graph.links[i];
            add_link(each.from, diverted.count(i) ? diverted[i] : each.to, each.kind, link_cost(i));
        }
        for (uint32_t i = 0; i < m_loops.size(); i++)
            add_link(m_graph.segments.size() + i, m_loops[i].header, LINK_FALL, FLOW_UNCOUNTABLE);
        m_described.graph.node_count = segment_start_node(m_described.segment_count);
    }

    bool flags_live_on(uint32_t link) const
    {
        return TEST_HARD_REG_BIT(m_live.at_start(m_graph.links[link].to), arch::flags_register);
    }

    double cost_on(uint32_t link, link_place place, double cost) const
    {
        return (m_graph.links[link].frequency + SIZE_WEIGHT) *
               (cost + (place == link_place::in_detour ? DETOUR_COST : 0));
    }

    // The entry holds only what must come first.  It is counted on the link that follows it.
    double segment_cost(uint32_t segment) const
    {
        if (segment == 0)
            return FLOW_UNCOUNTABLE;
        return (m_graph.segments[segment].frequency + SIZE_WEIGHT) *
               (m_live.place_without_flags(segment) ? 1 : FLAG_SAVING_COST);
    }

    // In the other places a link runs as often as a segment, which can be counted instead.
    double link_cost(uint32_t link) const
    {
        link_place place = m_graph.place_of(link);

        if (place != link_place::before_destination && place != link_place::in_detour)
            return FLOW_UNCOUNTABLE;
        return cost_on(link, place, flags_live_on(link) ? FLAG_SAVING_COST : 1);
    }

    double loop_cost(const counted_loop &loop) const
    {
        double cost = 0;

        for (const loop_entry &entry : loop.entries)
            cost += cost_on(entry.link, entry.place, LOOP_ENTRY_COST);
        for (const loop_exit &exit : loop.exits)
            cost += cost_on(exit.link, m_graph.place_of(exit.link), LOOP_EXIT_COST);
        return cost;
    }

    static std::vector<snippet> increment(uint32_t counter, bool flags_live)
    {
        snippet site = {arch::site(), INVALID_REGNUM, true, {0, counter, SITE_INCREMENT, 0}};

        if (flags_live)
            return {{arch::save_flags()}, site, {arch::restore_flags()}};
        return {site};
    }

    void add_segment_site(uint32_t segment, uint32_t counter)
    {
        rtx_insn *after = m_live.place_without_flags(segment);

        for (const snippet &code : increment(counter, !after))
            m_editor.add_to_segment(segment, after ? after : m_graph.segments[segment].start, code);
    }

    void add_link_site(uint32_t link, uint32_t counter)
    {
        for (const snippet &code : increment(counter, flags_live_on(link)))
            m_editor.add_to_link(link, m_graph.place_of(link), code);
    }

    void add_loop_entries(const counted_loop &loop)
    {
        for (const loop_entry &entry : loop.entries)
            m_editor.add_to_link(entry.link, entry.place,
                                 {arch::start_loop(loop.induction, loop.slot)});
    }

    void add_loop_exits(const counted_loop &loop, uint32_t counter)
    {
        m_described.steps.items[counter] = loop.step;
        for (const loop_exit &exit : loop.exits) {
            link_place place = m_graph.place_of(exit.link);
            unsigned result = exit.measure.result;
            dictionary_site site = {0, counter, SITE_ADD_REGISTER,
                                    arch::site_register_number(result)};

            m_editor.add_to_link(exit.link, place, {arch::measure_loop(exit.measure), result});
            m_editor.add_to_link(exit.link, place, {arch::site(), INVALID_REGNUM, true, site});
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

    const machine_graph &m_graph;
    const liveness m_live;
    std::vector<counted_loop> m_loops;
    std::vector<double> m_costs;
    editor m_editor;
    dictionary_function &m_described;
};

} // namespace

void instrument(function *fun, bool with_counters)
{
    const machine_graph graph(fun);
    dictionary_function described = {};

    if (with_counters && arch::can_instrument(fun->decl)) {
        described.flags = FUNCTION_COUNTED;
        if (graph.always_returns())
            note_always_returns(fun->decl);
    }
    describe_function(graph, counter_placer(fun, graph, described).place(), described);
    dictionary_function_free(&described);
}

} // namespace tagprof
