#include "plugin/feedback/use.h"

#include "plugin/common/blocks.h"
#include "plugin/common/names.h"

#include "cfganal.h"
#include "predict.h"
#include "tree-cfg.h"

namespace tagprof
{
namespace
{

// What a profile without counts is fitted as having been called.
const double nominal_calls = 1e6;

struct observation {
    const body *leader;
    bool is_firm;
    double count;
};

double share_of(edge way)
{
    return way->probability.initialized_p()
               ? double(way->probability.to_reg_br_prob_base()) / REG_BR_PROB_BASE
               : 1.0 / EDGE_COUNT(way->src->succs);
}

// Now, since later passes blur the counts.
void note_rounds(class loop *around)
{
    if (!around->header->count.reliable_p() || !around->header->count.nonzero_p())
        return;
    around->any_estimate = false;
    record_niter_bound(around, gcov_type_to_wide_int(expected_loop_iterations_unbounded(around)),
                       true, false);
}

// Block B is edge B of the graph that is fitted, from node 2B to node 2B + 1.
class profile_fit
{
public:
    explicit profile_fit(body_finder &bodies)
        : m_bodies(bodies), m_blocks(last_basic_block_for_fn(cfun))
    {
        basic_block block;

        m_order.resize(n_basic_blocks_for_fn(cfun));
        m_order.resize(pre_and_rev_post_order_compute(nullptr, m_order.data(), false));
        m_graph.node_count = 2 * m_blocks;
        for (uint32_t i = 0; i < m_blocks; i++)
            add_edge(2 * i, 2 * i + 1, 1,
                     BASIC_BLOCK_FOR_FN(cfun, i)
                         ? estimated_frequency(BASIC_BLOCK_FOR_FN(cfun, i)->count)
                         : 0);
        FOR_ALL_BB_FN(block, cfun)
        {
            for (edge out : block->succs)
                m_edges[out] = add_edge(2 * block->index + 1, 2 * out->dest->index, share_of(out),
                                        m_flows[block->index] * share_of(out));
            if (!EDGE_COUNT(block->succs))
                add_edge(2 * block->index + 1, 2 * ENTRY_BLOCK, 1, m_flows[block->index]);
        }
        observe();
    }

    ~profile_fit()
    {
        array_free(&m_graph.edges);
    }

    bool fit_counts()
    {
        const recorded_count calls = m_bodies.own().count_at(ENTRY_POINT);
        double counted = 0;
        double estimated = 0;

        // Calls that were inlined are missing from it.
        if (calls.is_recorded && !is_outlined_part(current_function_decl))
            m_clues[ENTRY_BLOCK] = {CLUE_LOOSE, double(calls.sum())};
        add_clues({{&m_bodies.own(), 1}});
        for (uint32_t i = 0; i < m_blocks; i++) {
            counted += m_clues[i].kind == CLUE_SHARE ? 0 : m_clues[i].value;
            estimated += m_clues[i].kind == CLUE_SHARE ? 0 : m_flows[i];
        }
        if (!counted)
            return false;
        scale_flows(counted / std::max(estimated, 1.0));
        if (!flow_fit(&m_graph, m_clues.data(), m_flows.data()))
            return false;

        const std::vector<bool> dead = find_dead_blocks();
        std::map<const body *, double> scales = find_scales();
        scales[&m_bodies.own()] = 1;
        if (scales.size() > 1) {
            add_clues(scales);
            flow_fit(&m_graph, m_clues.data(), m_flows.data());
        }
        store(dead, [](double flow) {
            return profile_count::from_gcov_type(
                std::max<gcov_type>(std::llround(std::min(flow, 1e18)), 1));
        });
        return true;
    }

    void fit_proportions()
    {
        const profile_count calls = ENTRY_BLOCK_PTR_FOR_FN(cfun)->count;
        std::vector<bool> dead(m_blocks);

        scale_flows(nominal_calls);

        const std::map<const body *, double> scales = find_scales();
        m_clues[ENTRY_BLOCK] = {CLUE_FIRM, nominal_calls};
        add_clues(scales);
        if (scales.empty() || !flow_fit(&m_graph, m_clues.data(), m_flows.data()))
            return;

        const double scale = nominal_calls / m_flows[ENTRY_BLOCK];
        for (int index : m_order)
            dead[index] = BASIC_BLOCK_FOR_FN(cfun, index)->count == profile_count::zero() &&
                          m_flows[index] < nominal_calls / 1000;
        store(dead, [&](double flow) {
            return calls.apply_scale(std::llround(std::min(flow * scale, 1e18)),
                                     int64_t(nominal_calls));
        });
        ENTRY_BLOCK_PTR_FOR_FN(cfun)->count = calls;
    }

private:
    uint32_t add_edge(uint32_t from, uint32_t to, double share, double flow)
    {
        array_push(&m_graph.edges, {from, to, FLOW_TREE});
        m_clues.push_back({CLUE_SHARE, share});
        m_flows.push_back(flow);
        return m_flows.size() - 1;
    }

    void scale_flows(double scale)
    {
        for (double &flow : m_flows)
            flow *= scale;
    }

    // Whether BLOCK depends on a branch that the recorded build did without.  Its code then ran
    // whichever way the condition went.
    bool was_speculated(basic_block block)
    {
        gimple *test =
            single_pred_p(block) ? gsi_stmt(gsi_last_nondebug_bb(single_pred(block))) : nullptr;

        if (!test || !is_a<gcond *>(test))
            return false;
        for (edge out : gimple_bb(test)->succs)
            if (loop_exit_edge_p(out->src->loop_father, out))
                return false;

        const body &holder = m_bodies.of(test);
        const point found = holder.point_at(gimple_location(test));
        return found.role == point::BRANCH && !holder.count_at(found.stretch).is_firm();
    }

    void observe()
    {
        // The blocks that have each stretch's call or branch, and those that have the rest of it.
        std::map<std::pair<const body *, uint32_t>, std::array<std::set<int>, 2>> holders;
        std::vector<std::pair<const body *, uint32_t>> stretches;

        for (int index : m_order) {
            for (gimple_stmt_iterator at = gsi_start_nondebug_bb(BASIC_BLOCK_FOR_FN(cfun, index));
                 !gsi_end_p(at); gsi_next_nondebug(&at)) {
                const gimple *statement = gsi_stmt(at);
                if (!is_located(gimple_location(statement)) || !gimple_block(statement) ||
                    gimple_clobber_p(statement))
                    continue;

                const body &holder = m_bodies.of(statement);
                const point found = holder.point_at(gimple_location(statement));
                if (found.role == point::UNFIT || !holder.count_at(found.stretch).is_recorded)
                    continue;
                if (!holders.count({&holder, found.stretch}))
                    stretches.emplace_back(&holder, found.stretch);
                holders[{&holder, found.stretch}]
                       [found.role == point::PLAIN || is_gimple_assign(statement)]
                           .insert(index);
            }
        }
        for (const auto &stretch : stretches) {
            const auto &blocks = holders[stretch];
            const std::set<int> &chosen = blocks[blocks[0].empty()];
            const recorded_count count = stretch.first->count_at(stretch.second);

            if (chosen.size() == 1 &&
                (count.is_firm() || !was_speculated(BASIC_BLOCK_FOR_FN(cfun, *chosen.begin()))))
                m_observations[*chosen.begin()].push_back({stretch.first->leader(),
                                                           count.is_firm() && !blocks[0].empty(),
                                                           double(count.sum())});
        }
    }

    // Counts from another call chain give proportions only.  They are made to agree with the flow
    // into the first block that they tell of.
    std::map<const body *, double> find_scales()
    {
        std::map<const body *, double> scales;
        std::set<const body *> seen;

        for (int index : m_order) {
            std::map<const body *, double> counts;
            for (const observation &each : m_observations[index])
                counts[each.leader] = std::max(counts[each.leader], each.count);
            for (const auto &each : counts)
                if (seen.insert(each.first).second && each.second)
                    scales[each.first] = m_flows[index] / each.second;
        }
        return scales;
    }

    // Counts are more often too low than too high.
    void add_clues(const std::map<const body *, double> &scales)
    {
        for (const auto &block : m_observations) {
            flow_clue &clue = m_clues[block.first];
            for (const observation &each : block.second) {
                const auto scale = scales.find(each.leader);
                if (scale == scales.end())
                    continue;

                const flow_clue offered = {each.is_firm ? CLUE_FIRM : CLUE_LOOSE,
                                           each.count * scale->second};
                if (std::tie(offered.kind, offered.value) > std::tie(clue.kind, clue.value))
                    clue = offered;
            }
        }
    }

    // Those that the counts show never to have run.
    std::vector<bool> find_dead_blocks() const
    {
        std::vector<bool> dead(m_blocks);
        auto is_idle = [&](int index) { return m_flows[index] < 0.5; };

        for (int index : m_order) {
            basic_block block = BASIC_BLOCK_FOR_FN(cfun, index);
            // An edge from a later block closes a loop, which needs another way in.
            const bool is_cut_off =
                std::all_of(begin(block->preds), end(block->preds), [&](edge in) {
                    return dead[in->src->index] || (in->flags & EDGE_EH) ||
                           (in->flags & EDGE_DFS_BACK);
                });
            dead[index] =
                is_idle(index) &&
                (is_cut_off || (m_clues[index].kind != CLUE_SHARE && !m_clues[index].value) ||
                 block->count == profile_count::zero());
        }
        for (auto index = m_order.rbegin(); index != m_order.rend(); ++index) {
            vec<edge, va_gc> *ways = BASIC_BLOCK_FOR_FN(cfun, *index)->succs;
            if (is_idle(*index) && EDGE_COUNT(ways) &&
                std::all_of(begin(ways), end(ways),
                            [&](edge out) { return dead[out->dest->index]; }))
                dead[*index] = true;
        }
        return dead;
    }

    void store_probabilities(basic_block block, const std::vector<bool> &dead)
    {
        const gcov_type whole = 1 << 26;
        auto flow_on = [&](edge way) { return dead[way->dest->index] ? 0 : m_flows[m_edges[way]]; };
        double sum = 0;

        for (edge out : block->succs)
            sum += flow_on(out);
        for (edge out : block->succs)
            if (sum && !dead[block->index])
                out->probability = profile_probability::probability_in_gcov_type(
                    std::max<gcov_type>(whole * flow_on(out) / sum, !dead[out->dest->index]),
                    whole);
    }

    void store(const std::vector<bool> &dead, const std::function<profile_count(double)> &count_of)
    {
        basic_block block;

        FOR_ALL_BB_FN(block, cfun)
        {
            block->count =
                dead[block->index] ? profile_count::zero() : count_of(m_flows[block->index]);
            store_probabilities(block, dead);
            if (dump_file && (dump_flags & TDF_DETAILS))
                fprintf(dump_file, ";; bb %d: %.0f, from %s %.0f\n", block->index,
                        m_flows[block->index],
                        m_clues[block->index].kind == CLUE_FIRM    ? "firm"
                        : m_clues[block->index].kind == CLUE_LOOSE ? "loose"
                                                                   : "a share of",
                        m_clues[block->index].value);
        }
        update_max_bb_count();
        FOR_EACH_BB_FN (block, cfun)
            if (block->loop_father && block->loop_father->header == block)
                note_rounds(block->loop_father);
    }

    body_finder &m_bodies;
    const uint32_t m_blocks;
    std::vector<int> m_order; // Reverse postorder.
    flow_graph m_graph = {};
    std::vector<flow_clue> m_clues;
    std::vector<double> m_flows;
    std::map<edge, uint32_t> m_edges;
    std::map<int, std::vector<observation>> m_observations;
};

} // namespace

bool set_counts(body_finder &bodies)
{
    mark_dfs_back_edges();
    return profile_fit(bodies).fit_counts();
}

void refine_counts(body_finder &bodies)
{
    if (ENTRY_BLOCK_PTR_FOR_FN(cfun)->count.nonzero_p())
        profile_fit(bodies).fit_proportions();
}

void set_zero_counts()
{
    basic_block block;

    FOR_ALL_BB_FN(block, cfun)
    block->count = profile_count::zero();
    update_max_bb_count();
}

} // namespace tagprof
