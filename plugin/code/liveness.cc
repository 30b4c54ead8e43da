// GCC's own data-flow results are stale this late.  Where in doubt, a register is live.
#include "plugin/code/graph.h"

#include "plugin/arch/arch.h"

#include "function-abi.h"

namespace tagprof
{
namespace
{

void kill(rtx destination, const_rtx store, void *live)
{
    // A narrower store keeps the rest of the register.
    if (REG_P(destination) && XEXP(store, 0) == destination &&
        known_ge(GET_MODE_SIZE(GET_MODE(destination)), 4))
        remove_from_hard_reg_set(static_cast<HARD_REG_SET *>(live), GET_MODE(destination),
                                 REGNO(destination));
}

void use(rtx *expression, void *live)
{
    find_all_hard_regs(*expression, static_cast<HARD_REG_SET *>(live));
}

bool is_basic_asm(const rtx_insn *insn)
{
    rtx pattern = PATTERN(insn);

    return GET_CODE(GET_CODE(pattern) == PARALLEL ? XVECEXP(pattern, 0, 0) : pattern) == ASM_INPUT;
}

// What the caller, or an unwinder on its behalf, expects to find.
HARD_REG_SET preserved_registers()
{
    HARD_REG_SET preserved = ~crtl->abi->full_reg_clobbers();

    // Such as a return address that is in a register.
    for (unsigned reg = 0; reg < FIRST_PSEUDO_REGISTER; reg++)
        if (EPILOGUE_USES(reg))
            SET_HARD_REG_BIT(preserved, reg);
    return preserved;
}

void step_back(rtx_insn *insn, HARD_REG_SET &live)
{
    note_pattern_stores(PATTERN(insn), kill, &live);
    if (CALL_P(insn)) {
        live |= preserved_registers();
        live &= ~arch::site_clobbers();
        for (rtx used = CALL_INSN_FUNCTION_USAGE(insn); used; used = XEXP(used, 1))
            if (GET_CODE(XEXP(used, 0)) != CLOBBER || !REG_P(XEXP(XEXP(used, 0), 0)))
                find_all_hard_regs(XEXP(used, 0), &live);
    } else if (is_basic_asm(insn)) {
        live |= reg_class_contents[GENERAL_REGS];
    }
    note_uses(&PATTERN(insn), use, &live);
}

HARD_REG_SET live_on_leaving()
{
    HARD_REG_SET live = preserved_registers();

    if (crtl->return_rtx)
        find_all_hard_regs(crtl->return_rtx, &live);
    if (crtl->calls_eh_return || cfun->returns_struct)
        live |= reg_class_contents[GENERAL_REGS];
    live &= ~arch::site_clobbers();
    return live;
}

} // namespace

liveness::liveness(function *fun, const machine_graph &graph)
    : m_graph(graph), m_at_start(graph.segments.size(), HARD_REG_SET()),
      m_at_end(graph.segments.size(), HARD_REG_SET())
{
    const std::vector<segment> &segments = graph.segments;
    const HARD_REG_SET on_leaving = live_on_leaving();
    std::vector<uint32_t> last_of_block(last_basic_block_for_fn(fun));
    std::set<uint32_t> work;

    for (uint32_t i = 0; i < segments.size(); i++) {
        last_of_block[segments[i].block->index] = i;
        for (uint32_t out : segments[i].out)
            if (graph.links[out].kind == LINK_LEAVE)
                m_at_end[i] = on_leaving;
        work.insert(work.end(), i);
    }

    auto flow_back = [&](uint32_t from, uint32_t to) {
        if (!hard_reg_set_subset_p(m_at_start[from], m_at_end[to])) {
            m_at_end[to] |= m_at_start[from];
            work.insert(to);
        }
    };
    while (!work.empty()) {
        uint32_t i = *work.rbegin();
        work.erase(i);
        m_at_start[i] = m_at_end[i];
        for (auto insn = segments[i].code.rbegin(); insn != segments[i].code.rend(); ++insn)
            step_back(*insn, m_at_start[i]);

        if (segments[i].head)
            for (edge in : segments[i].block->preds)
                flow_back(i, last_of_block[in->src->index]);
        else if (i > 0)
            flow_back(i, i - 1);
    }
}

HARD_REG_SET liveness::after(uint32_t segment, const rtx_insn *insn) const
{
    const std::vector<rtx_insn *> &code = m_graph.segments[segment].code;
    HARD_REG_SET live = m_at_end[segment];

    if (insn == m_graph.segments[segment].head)
        return m_at_start[segment];
    for (auto later = code.rbegin(); later != code.rend() && *later != insn; ++later)
        step_back(*later, live);
    return live;
}

HARD_REG_SET liveness::before(uint32_t segment, rtx_insn *insn) const
{
    HARD_REG_SET live = after(segment, insn);

    step_back(insn, live);
    return live;
}

bool liveness::site_must_save(uint32_t segment) const
{
    return hard_reg_set_intersect_p(m_at_start[segment], arch::site_clobbers());
}

rtx_insn *liveness::place_for_site(uint32_t index) const
{
    const segment &within = m_graph.segments[index];
    HARD_REG_SET live = m_at_end[index];
    rtx_insn *place = nullptr;

    if (!site_must_save(index))
        return within.start;
    for (auto insn = within.code.rbegin(); insn != within.code.rend() && *insn != within.start;
         ++insn) {
        step_back(*insn, live);
        if (!hard_reg_set_intersect_p(live, arch::site_clobbers()))
            place = PREV_INSN(*insn);
    }
    return place;
}

} // namespace tagprof
