#include "plugin/feedback/finder.h"

namespace tagprof
{

// One comparison may take two jumps, as that of floating-point numbers does.
bool point_finder::continues_test(const rtx_insn *jump, uint32_t segment) const
{
    const tagprof::segment &holder = m_graph.segments[segment];
    const uint32_t before = holder.in.size() == 1 ? m_graph.links[holder.in[0]].from : OUTSIDE;
    auto is_alike = [&](const rtx_insn *insn) {
        return insn && INSN_LOCATION(insn) == INSN_LOCATION(jump);
    };

    return before != OUTSIDE && is_alike(m_graph.jump_of(before)) &&
           std::all_of(holder.code.begin(), holder.code.end(), is_alike);
}

void point_finder::add(const rtx_insn *insn, uint32_t frame, uint32_t segment)
{
    const point found = at(frame, INSN_LOCATION(insn));
    const bool is_branch = any_condjump_p(insn);

    if (found.role == point::UNFIT || (JUMP_P(insn) && !is_branch) ||
        (is_branch && continues_test(insn, segment)))
        return;

    copies &known = m_copies[{frame, found.stretch}];
    if (in_lto_p                    ? CALL_P(insn) || is_branch
        : found.role == point::CALL ? CALL_P(insn)
                                    : found.role == point::BRANCH && is_branch)
        known.firm.push_back(segment);
    else
        known.loose[found.statement].insert(segment);
}

// Optimisers move statements to where they run less often, so the busiest has most likely stayed.
std::vector<uint32_t> point_finder::busiest(const copies &found) const
{
    std::vector<uint32_t> chosen;
    double most = -1;

    for (const auto &statement : found.loose) {
        double frequency = 0;
        for (uint32_t segment : statement.second)
            frequency += m_graph.segments[segment].frequency;
        if (frequency > most) {
            most = frequency;
            chosen.assign(statement.second.begin(), statement.second.end());
        }
    }
    return chosen;
}

void point_finder::describe(dictionary_function &described) const
{
    if (!(described.flags & FUNCTION_COUNTED))
        return;
    for (const auto &each : m_copies) {
        const bool is_firm = !each.second.firm.empty();
        for (uint32_t segment : is_firm ? each.second.firm : busiest(each.second))
            array_push(&described.points, {each.first.first, each.first.second, is_firm, segment});
    }
}

} // namespace tagprof
