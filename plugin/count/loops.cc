#include "plugin/count/loops.h"

#include "plugin/common/callees.h"
#include "plugin/count/induction.h"

namespace tagprof
{
namespace
{

// Larger loops gain little, and the bound keeps the search linear in a function's size.
const size_t largest_loop = 100;

struct natural_loop {
    uint32_t header;
    std::set<uint32_t> body;
    std::vector<uint32_t> entries; // Links.
    std::vector<uint32_t> back_links;
    std::vector<uint32_t> exits;
};

// The links by which a depth-first search returns to a segment that it is still in.
std::map<uint32_t, std::vector<uint32_t>> find_back_links(const machine_graph &graph)
{
    enum {
        UNSEEN,
        OPEN,
        DONE
    };
    std::map<uint32_t, std::vector<uint32_t>> by_header;
    std::vector<char> states(graph.segments.size(), UNSEEN);
    std::vector<std::pair<uint32_t, size_t>> path;

    for (const link &root : graph.links) {
        if (root.kind != LINK_ENTER || states[root.to] != UNSEEN)
            continue;
        for (path.emplace_back(root.to, 0); !path.empty();) {
            uint32_t at = path.back().first;
            const std::vector<uint32_t> &out = graph.segments[at].out;
            states[at] = OPEN;
            if (path.back().second == out.size()) {
                states[at] = DONE;
                path.pop_back();
                continue;
            }
            uint32_t index = out[path.back().second++];
            uint32_t to = graph.links[index].to;
            if (to != OUTSIDE && states[to] == OPEN)
                by_header[to].push_back(index);
            else if (to != OUTSIDE && states[to] == UNSEEN)
                path.emplace_back(to, 0);
        }
    }
    return by_header;
}

// Fills in the loop from its header and back links.  False if it has another way in.
bool find_body(const machine_graph &graph, natural_loop &found)
{
    std::vector<uint32_t> work = found.back_links;

    found.body = {found.header};
    while (!work.empty()) {
        uint32_t from = graph.links[work.back()].from;
        work.pop_back();
        if (from == OUTSIDE || found.body.size() > largest_loop)
            return false;
        if (found.body.insert(from).second)
            work.insert(work.end(), graph.segments[from].in.begin(), graph.segments[from].in.end());
    }

    found.back_links.clear();
    for (uint32_t in : graph.segments[found.header].in)
        (found.body.count(graph.links[in].from) ? found.back_links : found.entries).push_back(in);
    for (uint32_t member : found.body)
        for (uint32_t out : graph.segments[member].out)
            if (!found.body.count(graph.links[out].to))
                found.exits.push_back(out);
    return true;
}

// Inline assembly may use the stack without saying so.
bool may_use_stack(rtx_insn *insn)
{
    return CALL_P(insn) || reg_set_p(stack_pointer_rtx, insn) || asm_text(insn);
}

unsigned first_of(const HARD_REG_SET &registers)
{
    for (unsigned reg = 0; reg < FIRST_PSEUDO_REGISTER; reg++)
        if (TEST_HARD_REG_BIT(registers, reg))
            return reg;
    return INVALID_REGNUM;
}

HARD_REG_SET besides_slot(HARD_REG_SET registers, const counted_loop &plan)
{
    if (arch::loop_slots_are_registers)
        CLEAR_HARD_REG_BIT(registers, plan.slot);
    return registers;
}

using held_value = std::pair<const unsigned, affine_value>;

// A register from which the induction variable can be told, or null.  ROUND is that variable's
// value after one round.
const held_value *find_holder(const register_values &values, const affine_value &round)
{
    for (const held_value &each : values.known())
        if (each.second.base == round.base && each.second.width >= round.width)
            return &each;
    return nullptr;
}

// Zero extension would spoil a negative 32-bit distance.
bool is_negated(const affine_value &round)
{
    return round.width == 4 && round.offset < 0;
}

dictionary_stay describe_stay(const held_value *holder, const affine_value &round, unsigned slot)
{
    if (arch::loop_slots_are_registers)
        slot = DWARF_FRAME_REGNUM(slot);
    if (!holder)
        return {0, 0, 0, STAY_UNKNOWN, 0, slot, 0};

    stay_form form = round.width == 8 ? STAY_WIDE : is_negated(round) ? STAY_FALLING : STAY_NARROW;
    const uint32_t number = DWARF_FRAME_REGNUM(holder->first);
    return {0, 0, 0, form, number, slot, holder->second.offset};
}

class loop_finder
{
public:
    loop_finder(const machine_graph &graph, const liveness &live)
        : m_graph(graph), m_live(live), m_depths(graph.segments.size())
    {
    }

    std::vector<counted_loop> find()
    {
        std::vector<natural_loop> loops;
        std::vector<counted_loop> counted;

        for (auto &back : find_back_links(m_graph)) {
            natural_loop found = {back.first, {}, {}, back.second, {}};
            if (find_body(m_graph, found))
                loops.push_back(found);
        }
        std::stable_sort(loops.begin(), loops.end(), [](const auto &a, const auto &b) {
            return a.body.size() < b.body.size();
        });
        for (const natural_loop &each : loops)
            m_exits.insert(each.exits.begin(), each.exits.end());

        for (const natural_loop &each : loops) {
            counted_loop plan = {each.header, each.back_links, 0, false, 0, 0, {}, {},
                                 {},          each.body};
            const unsigned depth = depth_of(each);

            if (!plan_loop(each, depth, plan))
                continue;
            for (uint32_t member : each.body)
                m_depths[member] = depth + 1;
            note_scratch(plan);
            counted.push_back(plan);
        }
        return counted;
    }

private:
    using link_values = std::map<uint32_t, register_values>;

    // How many counted loops are nested in LOOP.
    unsigned depth_of(const natural_loop &loop) const
    {
        unsigned depth = 0;

        for (uint32_t member : loop.body)
            depth = std::max(depth, m_depths[member]);
        return depth;
    }

    void note_scratch(const counted_loop &plan)
    {
        for (const loop_exit &exit : plan.exits)
            m_scratch.emplace(exit.link, exit.measure.result);
        for (const loop_entry &entry : plan.entries) {
            if (plan.is_lent)
                m_scratch.emplace(entry.link, plan.induction);
            if (!arch::loop_slots_are_registers)
                continue;
            m_scratch.emplace(entry.link, plan.slot);
            if (entry.place == link_place::before_jump)
                for (uint32_t out : m_graph.segments[m_graph.links[entry.link].from].out)
                    m_scratch.emplace(out, plan.slot);
        }
    }

    bool plan_loop(const natural_loop &loop, unsigned depth, counted_loop &plan) const
    {
        HARD_REG_SET changed = {};

        for (uint32_t member : loop.body) {
            for (rtx_insn *insn : m_graph.segments[member].code) {
                if (may_use_stack(insn))
                    return false;
                changed |= registers_set_by(insn);
            }
        }
        if (loop.exits.empty() || depth >= arch::loop_slot_count())
            return false;
        plan.slot = arch::loop_slots_are_registers ? choose_slot_register(loop, changed) : depth;
        if (plan.slot == INVALID_REGNUM || !plan_entries(loop, plan))
            return false;
        // Only an innermost counted loop can be lent a register: measuring another might spoil it.
        return plan_own_induction(loop, changed, plan) ||
               (depth == 0 && plan_lent_induction(loop, changed, plan));
    }

    // The registers that are free before the jump that may lead along LINK.
    HARD_REG_SET free_before_jump(uint32_t link) const
    {
        const uint32_t from = m_graph.links[link].from;
        rtx_insn *jump = from == OUTSIDE ? nullptr : m_graph.jump_of(from);

        return jump ? ~m_live.before(from, jump) : arch::usable_registers();
    }

    // One that neither LOOP nor the counting of the loops in it uses; or INVALID_REGNUM.
    unsigned choose_slot_register(const natural_loop &loop, const HARD_REG_SET &changed) const
    {
        HARD_REG_SET free = free_registers(loop.header) & ~changed;

        for (uint32_t member : loop.body) {
            for (uint32_t out : m_graph.segments[member].out) {
                auto scratch = m_scratch.equal_range(out);
                for (auto each = scratch.first; each != scratch.second; ++each)
                    CLEAR_HARD_REG_BIT(free, each->second);
            }
        }

        HARD_REG_SET preferred = free;
        for (uint32_t entry : loop.entries)
            preferred &= free_before_jump(entry);
        return first_of(hard_reg_set_empty_p(preferred) ? free : preferred);
    }

    bool plan_own_induction(const natural_loop &loop, const HARD_REG_SET &changed,
                            counted_loop &plan) const
    {
        const register_values start(changed);
        link_values values = follow_registers(loop, start);
        register_values round = values.at(loop.back_links[0]);
        for (uint32_t back : loop.back_links)
            round.meet(values.at(back));
        for (unsigned width : {8, 4}) {
            for (const auto &known : round.known()) {
                if (known.second.base == known.first && known.second.offset != 0 &&
                    known.second.width == width && plan_exits(loop, values, known.second, plan)) {
                    plan_stays(loop, start, values, known.second, plan);
                    return true;
                }
            }
        }
        return false;
    }

    bool plan_lent_induction(const natural_loop &loop, HARD_REG_SET changed,
                             counted_loop &plan) const
    {
        const unsigned lent = first_of(besides_slot(free_registers(loop.header), plan) & ~changed);

        if (lent == INVALID_REGNUM || INSN_P(m_graph.segments[loop.header].start) ||
            !(arch::sites_are_detours || has_run_time_step(loop, changed)))
            return false;
        SET_HARD_REG_BIT(changed, lent);

        register_values start(changed);
        start.increment(lent);

        const link_values values = follow_registers(loop, start);
        const affine_value &round = start.known().at(lent);
        plan.is_lent = plan_exits(loop, values, round, plan);
        if (plan.is_lent)
            plan_stays(loop, start, values, round, plan);
        return plan.is_lent;
    }

    bool has_run_time_step(const natural_loop &loop, const HARD_REG_SET &changed) const
    {
        for (uint32_t member : loop.body)
            for (const rtx_insn *insn : m_graph.segments[member].code)
                if (steps_by_register(insn, changed))
                    return true;
        return false;
    }

    bool plan_entries(const natural_loop &loop, counted_loop &plan) const
    {
        for (uint32_t entry : loop.entries) {
            link_place place = m_graph.place_of(entry);
            if (place == link_place::nowhere)
                return false;
            // Filling the slot is harmless when the branch is not taken, unless that stays in a
            // loop that is using it, or leads to a use of the register.
            if (place == link_place::in_detour && !m_exits.count(entry) &&
                (!arch::loop_slots_are_registers ||
                 TEST_HARD_REG_BIT(free_before_jump(entry), plan.slot)) &&
                onlyjump_p(m_graph.jump_of(m_graph.links[entry].from)))
                place = link_place::before_jump;
            plan.entries.push_back({entry, place});
        }
        return true;
    }

    // The registers' values on each link from a segment of the loop.
    link_values follow_registers(const natural_loop &loop, const register_values &start) const
    {
        std::map<uint32_t, register_values> at_start = {{loop.header, start}};
        std::set<uint32_t> work = {loop.header};
        link_values on_links;

        while (!work.empty()) {
            const segment &current = m_graph.segments[*work.begin()];
            register_values values = at_start.at(*work.begin());
            work.erase(work.begin());
            for (rtx_insn *insn : current.code)
                values.execute(insn);

            for (uint32_t out : current.out) {
                on_links.erase(out);
                register_values &passed = on_links.emplace(out, values).first->second;
                auto scratch = m_scratch.equal_range(out);
                for (auto each = scratch.first; each != scratch.second; ++each)
                    passed.forget(each->second);

                uint32_t to = m_graph.links[out].to;
                if (to == loop.header || !loop.body.count(to))
                    continue;
                auto known = at_start.emplace(to, passed);
                if (known.second || known.first->second.meet(passed))
                    work.insert(to);
            }
        }
        return on_links;
    }

    bool on_every_round(const natural_loop &loop, uint32_t segment) const
    {
        std::vector<uint32_t> work = loop.back_links;
        std::set<uint32_t> seen = {segment};

        while (!work.empty() && segment != loop.header) {
            uint32_t from = m_graph.links[work.back()].from;
            work.pop_back();
            if (from == loop.header)
                return false;
            if (seen.insert(from).second)
                work.insert(work.end(), m_graph.segments[from].in.begin(),
                            m_graph.segments[from].in.end());
        }
        return true;
    }

    // Whether the loop goes on only while its two operands are unequal.
    bool leaves_on_equality(uint32_t exit) const
    {
        rtx choice = SET_SRC(pc_set(m_graph.jump_of(m_graph.links[exit].from)));
        rtx_code code = GET_CODE(XEXP(choice, 0));
        bool leaves_if_true =
            (XEXP(choice, 1) == pc_rtx) == (m_graph.links[exit].kind == LINK_FALL);

        if (code == EQ || code == LE || code == GE || code == LEU || code == GEU)
            return leaves_if_true;
        return (code == NE || code == LT || code == GT || code == LTU || code == GTU) &&
               !leaves_if_true;
    }

    // A 32-bit distance is good only if the loop must end before the variable has come full
    // circle.  So it is when every round tests it against a fixed bound, and either nothing else
    // ends the loop or the variable cannot pass the bound by.
    bool cannot_wrap(const natural_loop &loop, const link_values &values,
                     const affine_value &round) const
    {
        return std::any_of(loop.exits.begin(), loop.exits.end(), [&](uint32_t exit) {
            const bound_test *test = values.at(exit).test();
            const rtx_insn *jump = m_graph.jump_of(m_graph.links[exit].from);

            if (!test || test->base != round.base || !jump || !any_condjump_p(jump) ||
                (test->flags != INVALID_REGNUM &&
                 !refers_to_regno_p(test->flags, SET_SRC(pc_set(jump)))) ||
                !on_every_round(loop, m_graph.links[exit].from))
                return false;
            if (std::abs(round.offset) == 1 &&
                (test->bound_is_constant || leaves_on_equality(exit)))
                return true;
            return loop.exits.size() == 1 && pow2p_hwi(std::abs(round.offset));
        });
    }

    HARD_REG_SET free_registers(uint32_t segment) const
    {
        HARD_REG_SET free = arch::usable_registers() & ~fixed_reg_set & ~m_live.at_start(segment) &
                            ~arch::site_clobbers();

        if (frame_pointer_needed)
            CLEAR_HARD_REG_BIT(free, HARD_FRAME_POINTER_REGNUM);
        return free;
    }

    // A register that is free after EXIT, preferably PREFERRED; or INVALID_REGNUM.
    unsigned scratch_register(uint32_t exit, unsigned preferred) const
    {
        const HARD_REG_SET free = free_registers(m_graph.links[exit].to);

        return TEST_HARD_REG_BIT(free, preferred) ? preferred : first_of(free);
    }

    // ROUND is the induction variable's value after one round.
    bool plan_exits(const natural_loop &loop, const link_values &values, const affine_value &round,
                    counted_loop &plan) const
    {
        const bool negate = is_negated(round);

        if (round.width == 4 && !cannot_wrap(loop, values, round))
            return false;
        plan.induction = round.base;
        plan.step = negate ? -round.offset : round.offset;
        plan.exits.clear();
        for (uint32_t exit : loop.exits) {
            const held_value *holder = find_holder(values.at(exit), round);
            if (!holder || m_graph.place_of(exit) == link_place::nowhere ||
                (m_live.site_must_save(m_graph.links[exit].to) && !arch::loop_slots_are_registers))
                return false;

            unsigned result = scratch_register(exit, holder->first);
            if (result == INVALID_REGNUM)
                return false;
            plan.exits.push_back(
                {exit,
                 {result, holder->first, holder->second.offset, plan.slot, round.width, negate}});
        }
        return true;
    }

    register_values values_at_start(uint32_t member, const link_values &values) const
    {
        const std::vector<uint32_t> &in = m_graph.segments[member].in;
        register_values met = values.at(in[0]);

        for (uint32_t link : in)
            met.meet(values.at(link));
        return met;
    }

    void plan_stays(const natural_loop &loop, const register_values &start,
                    const link_values &values, const affine_value &round, counted_loop &plan) const
    {
        for (uint32_t member : loop.body) {
            const segment &current = m_graph.segments[member];
            register_values now = member == loop.header ? start : values_at_start(member, values);
            bool may_join =
                loop.body.count(member - 1) && !plan.stays.empty() &&
                !m_graph.segments[member - 1].code.empty() &&
                BB_PARTITION(current.block) == BB_PARTITION(m_graph.segments[member - 1].block);

            for (rtx_insn *insn : current.code) {
                dictionary_stay here = describe_stay(find_holder(now, round), round, plan.slot);
                if (may_join && memcmp(&here, &plan.stays.back().described, sizeof here) == 0)
                    plan.stays.back().last = insn;
                else
                    plan.stays.push_back({insn, insn, here});
                may_join = true;
                now.execute(insn);
            }
        }
        // The loop is measured only after an instruction that must lead its segment.
        for (uint32_t exit : loop.exits) {
            rtx_insn *leader = m_graph.segments[m_graph.links[exit].to].start;
            if (m_graph.place_of(exit) == link_place::in_destination && INSN_P(leader))
                plan.stays.push_back({leader, leader, describe_stay(nullptr, round, plan.slot)});
        }
    }

    const machine_graph &m_graph;
    const liveness &m_live;
    std::vector<unsigned> m_depths;              // Of the counted loops around each segment.
    std::set<uint32_t> m_exits;                  // The links that leave any loop.
    std::multimap<uint32_t, unsigned> m_scratch; // The registers that counting spoils on a link.
};

} // namespace

std::vector<counted_loop> find_counted_loops(const machine_graph &graph, const liveness &live)
{
    return loop_finder(graph, live).find();
}

} // namespace tagprof
