// Describes a function's flow graph as it is written, and places its tallies.  Lines go with
// blocks as they do in gcov, so that both give the same counts.
#include "plugin/source/tally.h"

#include "plugin/arch/arch.h"
#include "plugin/common/blocks.h"
#include "plugin/common/line-directives.h"
#include "plugin/common/names.h"
#include "plugin/common/paths.h"
#include "plugin/unit/unit.h"

#include "tree-cfg.h"

#include <xxhash.h>

namespace tagprof
{
namespace
{

// A tally costs no time.  It is least in the optimisers' way beside code that will stay.
enum {
    BESIDE_CALL = 1,
    BESIDE_CODE,
    IN_EMPTY_BLOCK,
    ON_EDGE
};

class graph_builder
{
public:
    graph_builder(function *fun, const std::function<context(location_t)> &tags_at)
        : m_fun(fun), m_tags_at(tags_at), m_idle(find_idle_blocks(fun))
    {
        basic_block block;

        m_graph.function = name(source_name(fun->decl));
        note(linkage_name(fun->decl));
        m_graph.is_split = is_outlined_part(fun->decl) || is_deleting_destructor(fun->decl);
        m_graph.definition = place_of(DECL_SOURCE_LOCATION(fun->decl));

        add_segment(ENTRY_BLOCK_PTR_FOR_FN(fun), nullptr, FLOW_UNCOUNTABLE);
        FOR_EACH_BB_FN (block, fun)
            if (!m_idle.count(block))
                cut(block);
        m_graph.graph.node_count = segment_start_node(m_graph.segment_count);

        add_edge(OUTSIDE_NODE, segment_start_node(0), {}, FLOW_UNCOUNTABLE);
        for (uint32_t i = 0; i < m_graph.segment_count; i++)
            link(i);
        flow_choose_tree(&m_graph.graph, m_costs.data());
    }

    ~graph_builder()
    {
        source_graph_free(&m_graph);
    }

    void add_entry(const tag_entry &entry)
    {
        const auto found =
            m_edges.find(entry.before ? static_cast<void *>(entry.before) : entry.on);
        source_place place = m_graph.definition;

        if (found == m_edges.end())
            return;
        place.context = innermost_tags(entry.open);
        note(entry.open.back()->marked.name + std::to_string(found->second));
        array_push(&m_graph.entries, {place, found->second, name(entry.open.back()->marked.level)});
    }

    uint64_t hash_of_edges() const
    {
        std::vector<uint32_t> words;

        for (size_t i = 0; i < m_costs.size(); i++) {
            const flow_edge &edge = m_graph.graph.edges.items[i];
            words.insert(words.end(), {htole32(edge.from), htole32(edge.to), htole32(edge.role)});
        }
        return XXH3_64bits_withSeed(words.data(), words.size() * sizeof(uint32_t), m_identity);
    }

    void finish()
    {
        tally next;
        uint32_t counter = 0;

        m_graph.id = hash_of_edges();
        add_source_graph(m_graph);
        for (size_t i = 0; i < m_costs.size(); i++) {
            if (m_graph.graph.edges.items[i].role != FLOW_COUNTED)
                continue;
            if (dump_file)
                fprintf(dump_file, ";; counter %u of graph %" PRIx64 " is on edge %zu\n", counter,
                        m_graph.id, i);
            next.factors = {{{m_graph.id, counter++, 0}, 1}};
            insert(next.build(), m_spots[i]);
        }
        gsi_commit_edge_inserts();
    }

private:
    // Where a tally would go: on an edge, after a statement, or first in a block.
    struct spot {
        basic_block block;
        gimple *after;
        edge on;
    };

    static void insert(gasm *added, const spot &where)
    {
        if (where.on) {
            gsi_insert_on_edge(where.on, added);
        } else if (where.after) {
            gimple_stmt_iterator at = gsi_for_stmt(where.after);
            gsi_insert_after(&at, added, GSI_SAME_STMT);
        } else {
            gimple_stmt_iterator at = gsi_after_labels(where.block);
            gsi_insert_before(&at, added, GSI_SAME_STMT);
        }
    }

    // Graphs that differ in TEXT get different ids.
    void note(const std::string &text)
    {
        m_identity = XXH3_64bits_withSeed(text.data(), text.size(), m_identity);
    }

    uint32_t name(const std::string &text)
    {
        note(text);
        return early_string(text.c_str());
    }

    // Units in different folders may give one name to different files, or the other way round.
    uint32_t file(const char *path)
    {
        note(resolved_file_name(path));
        return early_string(file_name(path).c_str());
    }

    source_place place_of(location_t location)
    {
        const expanded_location where = expand_location(location);
        const physical_shift shift = shift_at(location);
        source_place place = {
            0, uint32_t(std::max(where.line, 1)), {0, shift.lines}, m_tags_at(location)};

        if (where.file != m_file.first)
            m_file = {where.file, file(where.file ? where.file : "")};
        place.file = m_file.second;
        if (shift.file)
            place.shift.file = file(shift.file);
        note(std::to_string(place.line));
        for (const tag &each : tags_of(place.context))
            note(each.level + each.name);
        return place;
    }

    uint32_t add_edge(uint32_t from, uint32_t to, const spot &where, double cost)
    {
        array_push(&m_graph.graph.edges, {from, to, FLOW_TREE});
        m_spots.push_back(where);
        m_costs.push_back(cost);
        return m_costs.size() - 1;
    }

    void add_segment(basic_block block, gimple *after, double cost)
    {
        const uint32_t added = m_graph.segment_count++;

        m_first.emplace(block, added);
        m_may_leave.push_back(false);
        m_last_lines.emplace_back();
        add_edge(segment_start_node(added), segment_end_node(added), {block, after, nullptr}, cost);
    }

    // To gcov, the segments from FIRST on are one block.  It belongs to the highest line of each
    // run of LOCATIONS in one file, unless it is the function's last.
    void add_lines(uint32_t first, const std::vector<location_t> &locations, bool is_last)
    {
        std::set<std::pair<uint32_t, uint32_t>> listed;
        size_t owner = SIZE_MAX;

        for (location_t location : locations) {
            const source_place place = place_of(location);
            if (!listed.emplace(place.file, place.line).second)
                continue;

            source_line *before = owner == SIZE_MAX ? nullptr : &m_graph.lines.items[owner];
            const bool is_same_run = before && before->place.file == place.file;
            const bool owns = !is_same_run || before->place.line < place.line;
            if (owns && is_same_run)
                before->owned = 0;
            if (owns) {
                owner = m_graph.lines.count;
                m_last_lines.back() = place;
            }
            array_push(&m_graph.lines,
                       {place, first, owns && !is_last ? m_graph.segment_count - first : 0});
        }
    }

    void cut(basic_block block)
    {
        const statement_list code = statements_of(block);
        uint32_t first = m_graph.segment_count;
        std::vector<location_t> locations;

        add_segment(block, nullptr,
                    must_lead(first_after_labels(block)) || is_unreachable(block) ||
                            chooses_handler(block)
                        ? FLOW_UNCOUNTABLE
                        : double(IN_EMPTY_BLOCK));
        if (first == 1)
            locations.push_back(DECL_SOURCE_LOCATION(m_fun->decl));
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            gimple *statement = gsi_stmt(at);
            m_edges[statement] = m_graph.segment_count - 1;
            if (is_gimple_debug(statement) || gimple_nop_p(statement))
                continue;
            if (is_located(gimple_location(statement))) {
                locations.push_back(gimple_location(statement));
                m_seen.insert(as_gcov_compares(gimple_location(statement)));
            }

            const bool ends_block = stmt_can_terminate_bb_p(statement);
            m_may_leave.back() =
                !is_a<geh_dispatch *>(statement) && (ends_block || may_leave(statement));
            if (m_costs.back() != FLOW_UNCOUNTABLE &&
                (is_gimple_call(statement) ||
                 (is_gimple_assign(statement) && !gimple_clobber_p(statement))))
                m_costs.back() = std::min<double>(m_costs.back(),
                                                  m_may_leave.back() ? BESIDE_CALL : BESIDE_CODE);
            if (!m_may_leave.back() || stmt_ends_bb_p(statement) ||
                (ends_block && statement == code.back() && !has_anchor_after(at)))
                continue;
            if (ends_block) {
                add_lines(first, std::exchange(locations, {}), false);
                first = m_graph.segment_count;
            }
            add_segment(block, statement, BESIDE_CODE);
        }

        const location_t jump =
            single_succ_p(block) && (code.empty() || !stmt_can_terminate_bb_p(code.back()))
                ? single_succ_edge(block)->goto_locus
                : UNKNOWN_LOCATION;
        if (is_located(jump) && !m_seen.count(as_gcov_compares(jump)))
            locations.push_back(jump);
        add_lines(first, locations, block->next_bb == EXIT_BLOCK_PTR_FOR_FN(m_fun));
    }

    static bool has_anchor_after(gimple_stmt_iterator at)
    {
        gsi_next_nondebug(&at);
        return !gsi_end_p(at);
    }

    // Exceptions and abnormal jumps are counted where they land.  They are all put down to one
    // of the places that they may come from, whose way out of the function makes up for that.
    void link_landing(uint32_t segment)
    {
        basic_block block = m_spots[segment].block;
        uint32_t from = NO_INDEX;

        for (edge in : block->preds) {
            if (m_idle.count(in->src) || (takes_no_code(in) && !(in->flags & EDGE_EH)))
                from = OUTSIDE_NODE;
            else if (from == NO_INDEX && (in->flags & EDGE_EH))
                from = segment_end_node(m_edges[gsi_stmt(gsi_last_nondebug_bb(in->src))]);
        }
        if (from != NO_INDEX && !must_lead(first_after_labels(block)) && !is_unreachable(block))
            add_edge(from, segment_start_node(segment), {}, FLOW_UNCOUNTABLE);
    }

    void link(uint32_t segment)
    {
        basic_block block = m_spots[segment].block;
        const bool goes_on =
            segment + 1 < m_graph.segment_count && m_spots[segment + 1].block == block;
        bool leaves = m_may_leave[segment] || (!goes_on && !EDGE_COUNT(block->succs));
        std::map<uint32_t, uint32_t> ways; // By the segment that they lead to.

        if (segment && !m_spots[segment].after)
            link_landing(segment);
        // It is a dead end, and so has no flow.
        if (segment && is_unreachable(block))
            return;
        // A tally there would be in the next segment.
        if (goes_on)
            add_edge(segment_end_node(segment), segment_start_node(segment + 1),
                     m_spots[segment + 1], ON_EDGE);
        for (edge out : block->succs) {
            if (goes_on)
                break;
            if (takes_no_code(out) || !m_first.count(out->dest))
                leaves |= !is_unhandled(out);
            else
                ways[m_first[out->dest]] = m_edges[out] =
                    add_edge(segment_end_node(segment), segment_start_node(m_first[out->dest]),
                             {nullptr, nullptr, out}, ON_EDGE);
        }
        if (leaves)
            add_edge(segment_end_node(segment), OUTSIDE_NODE, {}, FLOW_UNCOUNTABLE);
        for (const auto &way : ways)
            if ((chooses_handler(block) ? EDGE_COUNT(block->succs) : ways.size()) > 1 &&
                m_last_lines[segment].line)
                array_push(&m_graph.branches, {m_last_lines[segment], way.second, 0});
    }

    function *const m_fun;
    const std::function<context(location_t)> &m_tags_at;
    const std::set<basic_block> m_idle;
    source_graph m_graph = {};
    uint64_t m_identity = 0;
    std::vector<spot> m_spots; // For each edge.
    std::vector<double> m_costs;
    std::vector<bool> m_may_leave; // For each segment.
    std::vector<source_place> m_last_lines;
    std::map<basic_block, uint32_t> m_first;
    std::map<void *, uint32_t> m_edges; // Of each statement, and of each edge of GCC's.
    std::set<location_t> m_seen;
    std::pair<const char *, uint32_t> m_file = {};
};

} // namespace

bool should_tally(tree function)
{
    // The body of an extern inline function of the system's runs only if it is inlined.
    const bool is_borrowed = DECL_EXTERNAL(function) && DECL_IN_SYSTEM_HEADER(function);
    const bool is_made_up = DECL_ARTIFICIAL(function) && !DECL_FUNCTION_VERSIONED(function) &&
                            !DECL_LAMBDA_FUNCTION_P(function) && !is_outlined_part(function);

    return may_add_notes() && !is_borrowed && !is_made_up && arch::can_instrument(function) &&
           !lookup_attribute("no_profile_instrument_function", DECL_ATTRIBUTES(function));
}

void add_tallies(function *fun, const std::function<std::vector<tag_entry>()> &find_entries,
                 const std::function<context(location_t)> &tags_at)
{
    separate_jumps(fun);

    graph_builder graph(fun, tags_at);
    for (const tag_entry &entry : find_entries())
        graph.add_entry(entry);
    graph.finish();
    clear_tail_calls(fun, true);
}

} // namespace tagprof
