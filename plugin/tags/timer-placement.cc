// Puts timers where control enters and leaves regions.
//
// A statement is in the regions of its location.  What the compiler made up has none to trust, and
// stays in those that all paths to it share.  The paths of exceptions get no timers: what they
// leave is closed where they are caught.
#include "plugin/tags/timers.h"

#include "plugin/tags/coroutines.h"

#include "tree-cfg.h"

namespace tagprof
{
namespace
{

bool starts_catch(const gimple *statement)
{
    tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;

    return callee && DECL_NAME(callee) && id_equal(DECL_NAME(callee), "__cxa_begin_catch");
}

bool returns_twice(const gimple *statement)
{
    return is_gimple_call(statement) && (gimple_call_flags(statement) & ECF_RETURNS_TWICE);
}

// A return is shared by all the paths to it, and has the location of one.
bool tells_place(const gimple *statement)
{
    return (is_gimple_assign(statement) && !gimple_clobber_p(statement)) ||
           (is_gimple_call(statement) && !gimple_call_internal_p(statement) &&
            !gimple_call_builtin_p(statement, BUILT_IN_STACK_RESTORE)) ||
           is_a<const gcond *>(statement) || is_a<const gswitch *>(statement) ||
           is_a<const gasm *>(statement) || gimple_nop_p(statement);
}

bool is_computed(edge jump)
{
    const gimple_stmt_iterator last = gsi_last_nondebug_bb(jump->src);

    return jump->src->index != ENTRY_BLOCK && !gsi_end_p(last) && computed_goto_p(gsi_stmt(last));
}

bool is_ordinary(edge jump)
{
    return !(jump->flags & EDGE_COMPLEX) || is_computed(jump);
}

region_list shared(region_list one, const region_list &other)
{
    one.erase(std::mismatch(one.begin(), one.end(), other.begin(), other.end()).first, one.end());
    return one;
}

// A timer that is yet to be made.
struct boundary {
    timer_kind kind;
    tag marked = {};
    location_t location = UNKNOWN_LOCATION;
    region_list open = {}; // After an entry.
};

using boundary_list = std::vector<boundary>;

boundary_list transition(const region_list &from, const region_list &to)
{
    const size_t kept = shared(from, to).size();
    boundary_list crossed;

    for (size_t i = from.size(); i > kept; i--)
        crossed.push_back({TIMER_LEAVE, from[i - 1]->marked});
    for (size_t i = kept; i < to.size(); i++)
        crossed.push_back(
            {TIMER_ENTER, to[i]->marked, UNKNOWN_LOCATION, {to.begin(), to.begin() + i + 1}});
    return crossed;
}

gimple_seq build_timers(const boundary_list &crossed)
{
    gimple_seq timers = nullptr;

    for (const boundary &each : crossed) {
        gasm *timer = build_timer(each.kind, each.marked);
        gimple_set_location(timer, each.location);
        gimple_seq_add_stmt(&timers, timer);
    }
    return timers;
}

class timer_placer
{
public:
    timer_placer(function *fun, const region_finder &find, const region_list &inherited,
                 bool enters_tags)
        : m_fun(fun), m_find(find), m_inherited(inherited), m_enters_tags(enters_tags),
          m_stops(fun), m_blocks(last_basic_block_for_fn(fun))
    {
        basic_block block;

        m_blocks[ENTRY_BLOCK].last = inherited;
        FOR_EACH_BB_FN (block, m_fun)
            survey(block);
        propagate();
        FOR_EACH_BB_FN (block, m_fun)
            if (m_blocks[block->index].is_reached)
                place_in(block);
        FOR_ALL_BB_FN(block, m_fun)
        for (edge out : block->succs)
            place_on(out);
    }

    std::vector<tag_entry> entries() const
    {
        std::vector<tag_entry> found;

        for (const auto &each : m_before)
            for (const boundary &crossed : each.second)
                if (crossed.kind == TIMER_ENTER)
                    found.push_back({each.first, nullptr, crossed.open});
        for (const auto &each : m_on_edges)
            for (const boundary &crossed : each.second)
                if (crossed.kind == TIMER_ENTER)
                    found.push_back({nullptr, each.first, crossed.open});
        return found;
    }

    void place()
    {
        if (m_has_forced_tail_call)
            omit_all();
        for (const auto &each : m_before) {
            gimple_stmt_iterator at = gsi_for_stmt(each.first);
            gsi_insert_seq_before(&at, build_timers(each.second), GSI_SAME_STMT);
        }
        for (const auto &each : m_on_edges)
            gsi_insert_seq_on_edge(each.first, build_timers(each.second));
        gsi_commit_edge_inserts();
    }

private:
    struct block_state {
        bool is_located = false;
        bool has_own_code = false; // Some that was not made up.
        bool transfers = false;
        bool catches = false;
        bool is_reached = false; // Other than by an exception that is on its way.
        region_list first;
        region_list last;
    };

    bool locate(const gimple *statement, region_list &regions) const
    {
        if (statement == m_stops.last || is_transfer(statement)) {
            regions.clear();
            return true;
        }
        if (!tells_place(statement) || !m_find(gimple_location(statement), regions))
            return false;
        // GCC gives the code around a construct's body the locations of what it takes from outside.
        if (shared(regions, m_inherited) != m_inherited)
            regions = m_inherited;
        return true;
    }

    // Whether a coroutine that takes JUMP is on its way to give up its thread.
    bool suspends(const_edge jump) const
    {
        return m_stops.suspending.count(jump->src) && !m_stops.suspending.count(jump->dest) &&
               !m_blocks[jump->src->index].transfers && !m_blocks[jump->dest->index].has_own_code;
    }

    // The regions that control is in at the start of JUMP, once its coroutine has been resumed or
    // suspended.
    region_list brought_by(const_edge jump) const
    {
        const auto resumption = m_stops.resumptions.find(jump);
        region_list regions;

        if (resumption != m_stops.resumptions.end())
            locate(resumption->second, regions);
        else if (!suspends(jump))
            regions = m_blocks[jump->src->index].last;
        return regions;
    }

    void survey(basic_block block)
    {
        block_state &state = m_blocks[block->index];

        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            const gcall *call = dyn_cast<gcall *>(gsi_stmt(at));
            m_has_forced_tail_call |= call && gimple_call_must_tail_p(call);
            state.transfers |= is_transfer(gsi_stmt(at));
            m_has_transfer |= state.transfers;
            state.catches |= starts_catch(gsi_stmt(at));
            region_list regions;
            state.has_own_code |=
                tells_place(gsi_stmt(at)) && m_find(gimple_location(gsi_stmt(at)), regions);
            if (locate(gsi_stmt(at), state.last) && !std::exchange(state.is_located, true))
                state.first = state.last;
        }
    }

    // Returns whether that changed the regions at the end of its destination.
    bool follow(edge jump)
    {
        const region_list brought = brought_by(jump);
        block_state &state = m_blocks[jump->dest->index];
        const bool is_new = !std::exchange(state.is_reached, true);

        // Nothing can be put on a computed jump, so its block enters the rest itself.
        if (!state.is_located || is_computed(jump))
            state.first = is_new && !state.is_located ? brought : shared(state.first, brought);
        if (state.is_located)
            return is_new;
        return std::exchange(state.last, state.first) != state.first || is_new;
    }

    void propagate()
    {
        std::vector<basic_block> work;
        basic_block block;

        FOR_ALL_BB_FN(block, m_fun)
        {
            if (block->index == ENTRY_BLOCK || m_blocks[block->index].catches) {
                m_blocks[block->index].is_reached = true;
                work.push_back(block);
            }
        }
        while (!work.empty()) {
            block = work.back();
            work.pop_back();
            for (edge out : block->succs)
                if (is_ordinary(out) && out->dest->index != EXIT_BLOCK && follow(out))
                    work.push_back(out->dest);
        }
    }

    void add_before(gimple *statement, const boundary_list &timers)
    {
        if (!timers.empty())
            m_before.emplace_back(statement, timers);
    }

    void add_resumption(gimple_stmt_iterator call)
    {
        const boundary_list resumption = {{TIMER_RESUME, {}, gimple_location(gsi_stmt(call))}};
        edge onward = find_fallthru_edge(gsi_bb(call)->succs);

        gsi_next(&call);
        if (!gsi_end_p(call))
            add_before(gsi_stmt(call), resumption);
        else if (onward && !(onward->flags & EDGE_COMPLEX))
            m_on_edges.emplace_back(onward, resumption);
    }

    void place_in(basic_block block)
    {
        const block_state &state = m_blocks[block->index];
        bool is_unwinding =
            state.catches && std::none_of(begin(block->preds), end(block->preds), [&](edge in) {
                return is_ordinary(in) && m_blocks[in->src->index].is_reached;
            });
        region_list open = state.first;

        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            gimple *statement = gsi_stmt(at);
            region_list wanted = is_a<greturn *>(statement) ? m_inherited : open;

            locate(statement, wanted);
            if (m_stops.suspending.count(block) &&
                (is_transfer(statement) || is_a<greturn *>(statement)))
                add_before(statement, {{TIMER_SUSPEND}});
            else if (!is_unwinding && !returns_twice(statement))
                add_before(statement, transition(open, wanted));
            open = wanted;
            if (starts_catch(statement) || returns_twice(statement)) {
                add_resumption(at);
                is_unwinding = false;
            } else if (m_enters_tags &&
                       (m_has_transfer ? statement == m_stops.last : is_a<greturn *>(statement))) {
                add_before(statement, {{TIMER_RETURN}});
            }
        }
    }

    void place_on(edge jump)
    {
        const block_state &from = m_blocks[jump->src->index];

        if (!from.is_reached || (jump->flags & EDGE_COMPLEX) || jump->dest->index == EXIT_BLOCK)
            return;

        const region_list brought = brought_by(jump);
        boundary_list timers;
        if (suspends(jump) && (m_enters_tags || !from.last.empty()))
            timers.push_back({TIMER_SUSPEND});
        if (m_stops.resumptions.count(jump))
            for (const region *each : brought)
                timers.push_back({TIMER_CONTINUE, each->marked});
        for (const boundary &each : transition(brought, m_blocks[jump->dest->index].first))
            timers.push_back(each);
        if (!timers.empty())
            m_on_edges.emplace_back(jump, timers);
    }

    // Nothing may follow a call that has the attribute musttail.
    void omit_all()
    {
        std::set<tag> tags;
        basic_block block;
        region_list regions;

        FOR_EACH_BB_FN (block, m_fun)
            for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
                if (locate(gsi_stmt(at), regions))
                    for (const region *each : regions)
                        tags.insert(each->marked);
        m_before.clear();
        m_on_edges.clear();
        for (const tag &each : tags)
            m_on_edges.emplace_back(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(m_fun)),
                                    boundary_list{{TIMER_OMITTED, each}});
    }

    function *m_fun;
    const region_finder &m_find;
    const region_list m_inherited;
    const bool m_enters_tags;
    const suspensions m_stops;
    bool m_has_forced_tail_call = false;
    bool m_has_transfer = false; // No timer may follow that, and so none can be at the return.
    std::vector<block_state> m_blocks;
    std::vector<std::pair<gimple *, boundary_list>> m_before;
    std::vector<std::pair<edge, boundary_list>> m_on_edges;
};

} // namespace

void anchor_loops(function *fun)
{
    gimple_seq body = gimple_body(fun->decl);
    std::map<tree, gimple_stmt_iterator> labels;

    for (gimple_stmt_iterator at = gsi_start(body); !gsi_end_p(at); gsi_next(&at)) {
        if (const glabel *label = dyn_cast<glabel *>(gsi_stmt(at)))
            labels.emplace(gimple_label_label(label), at);

        auto target = is_a<ggoto *>(gsi_stmt(at)) ? labels.find(gimple_goto_dest(gsi_stmt(at)))
                                                  : labels.end();
        if (target == labels.end())
            continue;

        gimple *anchor = gimple_build_nop();
        const location_t head = DECL_SOURCE_LOCATION(target->first);
        gimple_set_location(anchor, LOCATION_LOCUS(head ? head : gimple_location(gsi_stmt(at))));
        gsi_insert_after_without_update(&target->second, anchor, GSI_SAME_STMT);
        labels.erase(target);
    }
}

void add_timers(function *fun, const region_finder &find, const region_list &inherited,
                bool enters_tags)
{
    timer_placer(fun, find, inherited, enters_tags).place();
}

std::vector<tag_entry> find_entries(function *fun, const region_finder &find,
                                    const region_list &inherited)
{
    return timer_placer(fun, find, inherited, false).entries();
}

void remove_anchors(function *fun)
{
    basic_block block;

    FOR_EACH_BB_FN (block, fun) {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at);) {
            if (gimple_nop_p(gsi_stmt(at)))
                gsi_remove(&at, true);
            else
                gsi_next(&at);
        }
    }
}

} // namespace tagprof
