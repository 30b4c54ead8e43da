// GCC's flow graph is left as it is: the passes that remain work on the instruction stream.
#include "plugin/code/editor.h"

#include "plugin/arch/arch.h"

#include "cfgrtl.h"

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

} // namespace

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

void editor::add_to_segment(uint32_t segment, rtx_insn *after, const snippet &code)
{
    m_in_segments[segment].first = after;
    m_in_segments[segment].second.push_back(code);
}

void editor::add_to_link(uint32_t link, link_place place, const snippet &code)
{
    m_on_links[{link, place}].push_back(code);
}

void editor::make_site_of(rtx_insn *insn, uint32_t counter)
{
    m_log.retargeted[insn] = counter;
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

edit_log editor::commit()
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
    return std::move(m_log);
}

} // namespace tagprof
