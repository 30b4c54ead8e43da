#include "plugin/feedback/finder.h"

#include "plugin/common/blocks.h"

namespace tagprof
{

namespace
{

// The number of the last function that had loops vectorised, and the statements in those.
std::pair<int, std::set<location_t>> vectorised;

bool was_vectorised(const rtx_insn *insn)
{
    return vectorised.first == cfun->funcdef_no &&
           vectorised.second.count(get_pure_location(INSN_LOCATION(insn)));
}

// The most elements that PATTERN moves from or to memory at once.
uint32_t lanes_of(const_rtx pattern)
{
    subrtx_iterator::array_type array;
    uint32_t lanes = 1;

    FOR_EACH_SUBRTX (part, array, pattern, NONCONST)
        if (MEM_P(*part) && VECTOR_MODE_P(GET_MODE(*part)) && !MEM_READONLY_P(*part))
            lanes =
                std::max<uint32_t>(lanes, constant_lower_bound(GET_MODE_NUNITS(GET_MODE(*part))));
    return lanes;
}

} // namespace

void note_vectorised_loops(function *fun)
{
    std::map<const class loop *, std::vector<location_t>> locations;
    std::set<const class loop *> with_vectors;
    basic_block block;

    FOR_EACH_BB_FN (block, fun) {
        location_t last = UNKNOWN_LOCATION;
        for (gimple_stmt_iterator at = gsi_start_nondebug_bb(block);
             loop_outer(block->loop_father) && !gsi_end_p(at); gsi_next_nondebug(&at)) {
            gimple *statement = gsi_stmt(at);
            tree result = gimple_get_lhs(statement);
            // The vectoriser names its values, which tells them from the program's own vectors.
            tree name =
                result && TREE_CODE(result) == SSA_NAME ? SSA_NAME_IDENTIFIER(result) : NULL_TREE;
            const bool is_vector = name && VECTOR_TYPE_P(TREE_TYPE(result)) &&
                                   strncmp(IDENTIFIER_POINTER(name), "vect_", 5) == 0;

            // It leaves some without a location, and the whole loop may be made of those.
            if (is_located(gimple_location(statement)))
                last = gimple_location(statement);
            else if (is_vector)
                gimple_set_location(statement, last);
            locations[block->loop_father].push_back(get_pure_location(last));
            if (is_vector)
                with_vectors.insert(block->loop_father);
        }
    }
    vectorised = {fun->funcdef_no, {}};
    for (const class loop *each : with_vectors)
        vectorised.second.insert(locations[each].begin(), locations[each].end());
}

uint32_t point_finder::lanes_in(uint32_t segment) const
{
    uint32_t lanes = 1;

    for (const rtx_insn *insn : m_graph.segments[segment].code)
        if (was_vectorised(insn))
            lanes = std::max(lanes, lanes_of(PATTERN(insn)));
    return lanes;
}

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
    const bool is_firm = in_lto_p                    ? CALL_P(insn) || is_branch
                         : found.role == point::CALL ? CALL_P(insn)
                                                     : found.role == point::BRANCH && is_branch;

    if (is_firm)
        known.firm.push_back(segment);

    const auto added = known.loose[found.statement].emplace(segment, share());
    if (!was_vectorised(insn))
        return;
    known.is_vectorised = true;
    if (added.second)
        added.first->second.lanes = lanes_in(segment);
    // Stores also show how often a loop was unrolled.
    if (single_set(insn) && MEM_P(SET_DEST(single_set(insn))))
        added.first->second.stored += lanes_of(SET_DEST(single_set(insn)));
}

// Optimisers move statements to where they run less often, so the busiest has most likely stayed.
// Only one that is in the widest vector loop has all the rounds.
const std::map<uint32_t, point_finder::share> &point_finder::busiest(const copies &found) const
{
    const std::map<uint32_t, share> *chosen = &found.loose.begin()->second;
    std::pair<uint32_t, double> most;

    for (const auto &statement : found.loose) {
        std::pair<uint32_t, double> merit;
        for (const auto &copy : statement.second) {
            merit.first = std::max(merit.first, copy.second.lanes);
            merit.second += m_graph.segments[copy.first].frequency * copy.second.times();
        }
        if (merit > most) {
            most = merit;
            chosen = &statement.second;
        }
    }
    return *chosen;
}

void point_finder::describe(dictionary_function &described) const
{
    if (!(described.flags & FUNCTION_COUNTED))
        return;
    for (const auto &each : m_copies) {
        // A vectorised loop has other branches than the source's.
        if (each.second.firm.empty() || each.second.is_vectorised)
            for (const auto &copy : busiest(each.second))
                array_push(&described.points, {each.first.first, each.first.second, false,
                                               copy.first, copy.second.times()});
        else
            for (uint32_t segment : each.second.firm)
                array_push(&described.points,
                           {each.first.first, each.first.second, true, segment, 1});
    }
}

} // namespace tagprof
