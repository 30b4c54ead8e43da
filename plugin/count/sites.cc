#include "plugin/count/sites.h"

namespace tagprof
{
namespace
{

double weight_of_call()
{
    const cgraph_node *node = cgraph_node::get(current_function_decl);

    return node && node->frequency == NODE_FREQUENCY_UNLIKELY_EXECUTED ? 0.01 : 1;
}

} // namespace

std::vector<snippet> with_saving(const snippet &site, bool must_save)
{
    if (must_save)
        return {{arch::save_for_site()}, site, {arch::restore_after_site()}};
    return {site};
}

site_chooser::site_chooser(const machine_graph &graph, const liveness &live, const expense &worth)
    : m_graph(graph), m_live(live), m_worth(worth), m_calls(weight_of_call())
{
}

expense site_chooser::expense_of(form chosen)
{
    const arch::expense_table &of = arch::expenses;
    const expense by_form[] = {
        {}, of.inline_site, of.saving_site, of.short_site, of.retargeted_call, of.retargeted_jump};

    return by_form[chosen];
}

std::vector<snippet> site_chooser::snippets_of(form chosen, uint32_t counter, double frequency)
{
    const snippet site = site_snippet(chosen >= RETARGETED_CALL ? SITE_RETARGET
                                      : chosen == SHORT         ? SITE_JUMP
                                                                : SITE_INCREMENT,
                                      counter, frequency);

    return with_saving(site, chosen == SAVING);
}

void site_chooser::choice::consider(form candidate, double its_cost, rtx_insn *at)
{
    if (its_cost < cost) {
        chosen = candidate;
        cost = its_cost;
        insn = at;
    }
}

double site_chooser::cost(const expense &code, double frequency) const
{
    return m_calls * frequency * (m_worth.on * code.on + m_worth.off * code.off) +
           m_worth.bytes * code.bytes;
}

double site_chooser::cost_in(uint32_t segment, const expense &code) const
{
    return cost(code, m_graph.segments[segment].frequency);
}

double site_chooser::cost_on(uint32_t link, link_place place, const expense &code) const
{
    double frequency = m_graph.links[link].frequency;

    return cost(code, frequency) +
           (place == link_place::in_detour ? cost(arch::expenses.detour, frequency) : 0);
}

site_chooser::choice site_chooser::for_segment(uint32_t index) const
{
    const segment &counted = m_graph.segments[index];
    auto offer = [&](choice &best, form candidate, rtx_insn *at) {
        best.consider(candidate, cost(expense_of(candidate), counted.frequency), at);
    };
    choice best;

    // The entry holds only what must come first.  It is counted on the link that follows it.
    if (index == 0)
        return best;
    offer(best, SAVING, counted.start);
    if (rtx_insn *after = m_live.place_for_site(index)) {
        offer(best, INLINE, after);
        offer(best, SHORT, after);
    }
    for (rtx_insn *insn : counted.code) {
        if (insn == counted.end)
            break;
        if (CALL_P(insn) && arch::can_retarget(insn))
            offer(best, RETARGETED_CALL, insn);
        else if (simplejump_p(insn) && arch::can_retarget(insn) &&
                 !m_live.site_must_save(m_graph.links[counted.out[0]].to))
            offer(best, RETARGETED_JUMP, insn);
    }
    return best;
}

site_chooser::choice site_chooser::for_link(uint32_t index) const
{
    const link &counted = m_graph.links[index];
    const link_place place = m_graph.place_of(index);
    choice best;

    // In the other places a link runs as often as a segment, which can be counted instead.
    const bool is_branch = counted.kind == LINK_BRANCH && m_graph.is_choice(counted.from);
    if (place != link_place::before_destination && !is_branch)
        return best;

    const bool must_save = m_live.site_must_save(counted.to);
    for (form candidate : {INLINE, SHORT, SAVING})
        if (must_save == (candidate == SAVING) && place != link_place::in_destination)
            best.consider(candidate, cost_on(index, place, expense_of(candidate)), nullptr);
    if (is_branch && !must_save && arch::can_retarget(m_graph.jump_of(counted.from)))
        best.consider(RETARGETED_JUMP, cost(expense_of(RETARGETED_JUMP), counted.frequency),
                      m_graph.jump_of(counted.from));
    return best;
}

double site_chooser::segment_cost(uint32_t segment) const
{
    return for_segment(segment).cost;
}

double site_chooser::link_cost(uint32_t link) const
{
    return for_link(link).cost;
}

void site_chooser::count_segment(editor &edits, uint32_t segment, uint32_t counter) const
{
    const choice best = for_segment(segment);

    for (const snippet &code :
         snippets_of(best.chosen, counter, m_graph.segments[segment].frequency))
        if (best.chosen >= RETARGETED_CALL)
            edits.make_site_of(best.insn, segment, code);
        else
            edits.add_to_segment(segment, best.insn, code);
}

void site_chooser::count_link(editor &edits, uint32_t link, uint32_t counter) const
{
    const choice best = for_link(link);

    for (const snippet &code : snippets_of(best.chosen, counter, m_graph.links[link].frequency))
        if (best.chosen >= RETARGETED_CALL)
            edits.make_site_of(best.insn, m_graph.links[link].from, code);
        else
            edits.add_to_link(link, m_graph.place_of(link), code);
}

} // namespace tagprof
