// GCC's flow graph is left as it is: the passes that remain work on the instruction stream.
#include "plugin/code/editor.h"

#include "plugin/arch/arch.h"

#include "cfgrtl.h"
#include "function-abi.h"

namespace tagprof
{

namespace
{

std::set<int> jumps_to_widen; // In the current function, by INSN_UID.

// The insn to put code after, for it to come before HEAD and leave that aligned.
rtx_insn *before_alignment(rtx_insn *head)
{
    return arch::is_alignment(PREV_INSN(head)) ? PREV_INSN(PREV_INSN(head)) : PREV_INSN(head);
}

// With -fipa-ra, callers keep values in all the others.  To them, a call of the function itself
// spoils nothing more.
HARD_REG_SET spoilt_registers()
{
    HARD_REG_SET spoilt = {};

    // Then the target has no -fipa-ra.
    if (!targetm.call_fusage_contains_non_callee_clobbers)
        SET_HARD_REG_SET(spoilt);
    for (const rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
        HARD_REG_SET changed = {};

        if (NONDEBUG_INSN_P(insn))
            find_all_hard_reg_sets(insn, &changed, false);
        if (CALL_P(insn) && get_call_fndecl(insn) != current_function_decl)
            changed |= insn_callee_abi(insn).full_reg_clobbers();
        spoilt |= changed;
    }
    return spoilt & crtl->abi->full_reg_clobbers() & arch::usable_registers() &
           ~arch::site_clobbers() & ~fixed_reg_set;
}

} // namespace

snippet site_snippet(site_kind kind, uint32_t counter, double frequency, unsigned addend)
{
    const uint32_t reg = addend == INVALID_REGNUM ? 0 : arch::site_register_number(addend);

    return {arch::site(kind), INVALID_REGNUM, true,     {0, counter, kind, reg, {}},
            TURN_KIND_COUNT,  addend,         frequency};
}

// Not earlier, since unwind information is made by following the jumps.
void widen_retargeted_jumps()
{
    for (rtx_insn *insn = get_insns(); insn && !jumps_to_widen.empty(); insn = NEXT_INSN(insn)) {
        if (jumps_to_widen.erase(INSN_UID(insn))) {
            PATTERN(insn) = arch::wide_jump(insn);
            INSN_CODE(insn) = -1;
        }
    }
}

rtx assembly_pattern(const std::string &text, unsigned clobbered)
{
    // GCC supplies the first tab and the last newline.
    size_t first = text.find_first_not_of('\t');
    size_t last = text.find_last_not_of('\n');
    rtx assembly = gen_rtx_ASM_INPUT_loc(
        VOIDmode, ggc_strdup(text.substr(first, last + 1 - first).c_str()), BUILTINS_LOCATION);

    if (clobbered == INVALID_REGNUM)
        return assembly;
    // With -fipa-ra, callers keep values in the registers that a function is not seen to set.
    return gen_rtx_PARALLEL(
        VOIDmode, gen_rtvec(2, assembly, gen_rtx_CLOBBER(VOIDmode, gen_rtx_REG(Pmode, clobbered))));
}

editor::editor(const machine_graph &graph, const liveness &live, bool wants_wide_sites)
    : m_graph(graph), m_live(live), m_wants_wide_sites(wants_wide_sites),
      m_spoilt(spoilt_registers()), m_reserved(graph.segments.size(), HARD_REG_SET())
{
}

// Gives CODE, if it is a site or a check, a scratch register that is not LIVE, and with one makes
// it wide if that is wanted.
snippet editor::fit(snippet code, uint32_t segment, const HARD_REG_SET &live) const
{
    const HARD_REG_SET free = m_spoilt & ~live & ~m_reserved[segment];
    unsigned scratch = 0;

    if (!code.is_site && code.turn != TURN_CHECK && code.turn != TURN_CALL)
        return code;
    while (scratch < FIRST_PSEUDO_REGISTER &&
           (!TEST_HARD_REG_BIT(free, scratch) || scratch == code.addend))
        scratch++;
    code.site.needs.scratch = NO_SCRATCH;
    if (scratch == FIRST_PSEUDO_REGISTER)
        return code;

    const std::string wide =
        m_wants_wide_sites && code.is_site && code.site.kind <= SITE_ADD_REGISTER
            ? arch::wide_site(scratch, false)
            : "";
    code.site.needs.scratch = arch::site_register_number(scratch);
    code.site.needs.is_wide = !wide.empty();
    code.text = wide.empty() ? code.text : wide;
    return code;
}

void editor::add_to_segment(uint32_t segment, rtx_insn *after, const snippet &code)
{
    m_in_segments[segment].first = after;
    m_in_segments[segment].second.push_back(fit(code, segment, m_live.after(segment, after)));
}

void editor::add_to_link(uint32_t link, link_place place, const snippet &code)
{
    const uint32_t to = m_graph.links[link].to;
    const HARD_REG_SET live = place == link_place::in_destination
                                  ? m_live.after(to, m_graph.segments[to].start)
                                  : m_live.at_start(to);

    m_on_links[{link, place}].push_back(fit(code, m_graph.links[link].from, live | m_reserved[to]));
}

void editor::add_after(rtx_insn *insn, uint32_t segment, const snippet &code)
{
    m_after.push_back({insn, {segment, fit(code, segment, m_live.after(segment, insn))}});
}

void editor::check_at_call(rtx_insn *call, uint32_t segment, uint32_t guard)
{
    snippet check = {};

    check.turn = TURN_CALL;
    check.site.needs.guard = guard;
    make_site_of(call, segment, check);
}

void editor::check_after(rtx_insn *insn, uint32_t segment, uint32_t guard)
{
    snippet check = {arch::site(SITE_JUMP)};

    check.turn = TURN_CHECK;
    check.site.needs.guard = guard;
    emit({fit(check, segment, m_live.after(segment, insn))}, segment, insn);
}

void editor::make_site_of(rtx_insn *insn, uint32_t segment, const snippet &site)
{
    m_log.retargeted[insn] = {segment, fit(site, segment, m_live.before(segment, insn))};
    if (JUMP_P(insn))
        jumps_to_widen.insert(INSN_UID(insn));
}

rtx_insn *editor::emit(const snippets &code, uint32_t segment, rtx_insn *after)
{
    for (const snippet &each : code) {
        after = emit_insn_after_noloc(assembly_pattern(each.text, each.clobbered), after, nullptr);
        m_log.additions[after] = {segment, each};
    }
    return after;
}

void editor::emit_detour(const link &taken, const snippets &code, rtx_insn *barrier)
{
    auto *branch = as_a<rtx_jump_insn *>(m_graph.jump_of(taken.from));
    rtx target = JUMP_LABEL(branch);
    rtx_insn *label = emit_label_after(gen_label_rtx(), barrier);
    rtx_insn *jump =
        emit_jump_insn_after_noloc(targetm.gen_jump(target), emit(code, taken.from, label));

    JUMP_LABEL(jump) = target;
    LABEL_NUSES(target)++;
    emit_barrier_after(jump);
    m_log.additions[label] = m_log.additions[jump] = {taken.from, {}};
    if (!redirect_jump(branch, label, false))
        gcc_unreachable();
}

// For each segment, the nearest point after it that control does not pass.  The hot and cold
// parts of a function each end with one, so it is in the same part.
std::vector<rtx_insn *> editor::barriers_after_segments() const
{
    std::vector<rtx_insn *> barriers(m_graph.segments.size());
    rtx_insn *barrier = nullptr;
    uint32_t next = m_graph.segments.size();

    for (rtx_insn *insn = get_last_insn(); insn && next; insn = PREV_INSN(insn)) {
        if (BARRIER_P(insn))
            barrier = insn;
        while (next && !m_graph.jump_of(next - 1))
            next--;
        if (next && insn == m_graph.jump_of(next - 1))
            barriers[--next] = barrier;
    }
    return barriers;
}

void editor::commit()
{
    std::vector<rtx_insn *> barriers = barriers_after_segments();

    free_bb_for_insn();
    for (const auto &entry : m_in_segments)
        emit(entry.second.second, entry.first, entry.second.first);

    for (const auto &entry : m_on_links) {
        const link &followed = m_graph.links[entry.first.first];
        const segment &destination = m_graph.segments[followed.to];

        switch (entry.first.second) {
        case link_place::before_destination:
            emit(entry.second, followed.from, before_alignment(destination.head));
            break;
        case link_place::in_destination:
            emit(entry.second, followed.to, destination.start);
            break;
        case link_place::before_jump:
            emit(entry.second, followed.from, PREV_INSN(m_graph.jump_of(followed.from)));
            break;
        case link_place::in_detour:
            emit_detour(followed, entry.second, barriers[followed.from]);
            break;
        case link_place::nowhere:
            gcc_unreachable();
        }
    }
    for (const auto &entry : m_after)
        emit({entry.second.added}, entry.second.segment, entry.first);
}

} // namespace tagprof
