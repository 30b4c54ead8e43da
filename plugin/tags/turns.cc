#include "plugin/tags/turns.h"

#include "plugin/arch/arch.h"
#include "plugin/common/callees.h"
#include "plugin/tags/passes.h"
#include "plugin/unit/unit.h"

#include "varasm.h"

namespace tagprof
{
namespace
{

const char setting_mark[] = " /* turn ";
const char start_mark[] = " /* chain start */";
const char chained_mark[] = "/* chained ";
const char entry_mark[] = " /* entry turn */";

bool is_expected;
int function_that_hides_tags = -1;

const char *find_mark(const rtx_insn *insn, const char *mark)
{
    const char *text = NONJUMP_INSN_P(insn) ? asm_text(insn) : nullptr;

    return text && strstr(text, TAG_ASM_MARKER) ? strstr(text, mark) : nullptr;
}

// Looks for the call, or the function's end, that a setting can share a way to the outside with.
class neighbour_finder
{
public:
    explicit neighbour_finder(rtx_insn *setting) : m_setting(setting)
    {
        char *rest;

        m_from = strtoul(find_mark(setting, setting_mark) + strlen(setting_mark), &rest, 10);
        m_to = strtoul(rest, nullptr, 10);
        // The call before it may come back in any sheet.
        if (find_mark(setting, start_mark))
            m_to = 0;
    }

    // The call or return that follows, if the code up to it may count in the old sheet.
    rtx_insn *after()
    {
        for (rtx_insn *insn = NEXT_INSN(m_setting); insn && !is_barrier(insn);
             insn = NEXT_INSN(insn)) {
            if (m_to != UNKNOWN_CONTEXT && !may_count_under(insn, m_from))
                break;
            if (CALL_P(insn) || returnjump_p(insn))
                return insn;
        }
        return nullptr;
    }

    // Whether the code since the last call, which it puts in CALL, or since the function's start
    // may count in the new sheet.
    bool is_leading(rtx_insn *&call)
    {
        bool has_left_block = false;

        for (call = PREV_INSN(m_setting); call && !CALL_P(call); call = PREV_INSN(call)) {
            if (NOTE_INSN_BASIC_BLOCK_P(call) && !std::exchange(has_left_block, true))
                continue;
            if (is_barrier(call) || !may_count_under(call, m_to) ||
                (has_left_block && NONDEBUG_INSN_P(call)))
                return false;
        }
        return true;
    }

private:
    // Inline assembly may cut its segment.
    static bool is_barrier(const rtx_insn *insn)
    {
        const char *text = NONJUMP_INSN_P(insn) ? asm_text(insn) : nullptr;

        return LABEL_P(insn) || BARRIER_P(insn) || NOTE_INSN_BASIC_BLOCK_P(insn) ||
               (JUMP_P(insn) && !returnjump_p(insn)) || find_mark(insn, setting_mark) ||
               (text && !strstr(text, TAG_ASM_MARKER)) ||
               (NONJUMP_INSN_P(insn) && may_not_return(insn));
    }

    bool may_count_under(const rtx_insn *insn, context held)
    {
        tree block = NONDEBUG_INSN_P(insn) ? LOCATION_BLOCK(INSN_LOCATION(insn)) : NULL_TREE;

        return held != UNKNOWN_CONTEXT && (!block || covers(levels_of(m_contexts(block)), held));
    }

    rtx_insn *m_setting;
    context m_from;
    context m_to;
    block_contexts m_contexts;
};

snippet turn(turn_kind kind, bool is_wide)
{
    const unsigned scratch = decode_reg_name(arch::turn_clobbers[0]);
    const std::string wide = is_wide ? arch::wide_site(scratch, true) : "";
    snippet made = {wide.empty() ? arch::site(SITE_JUMP) : wide};

    made.turn = kind;
    made.site.needs = {GUARD_NONE, uint8_t(arch::site_register_number(scratch)), !wide.empty()};
    return made;
}

// The epilogue has put the register back as the function found it.  A signal's handler that came
// since has changed the sheet to match, so there is a turn too, unless the call needs its
// registers.
void set_after_epilogue(rtx_insn *marked, const machine_graph &graph, uint32_t segment,
                        bool is_wide, editor &edits)
{
    const char *bits = find_mark(marked, chained_mark) + strlen(chained_mark);
    rtx_insn *call = marked;

    while (call && !LABEL_P(call) && !JUMP_P(call) && !(CALL_P(call) && SIBLING_CALL_P(call))) {
        segment += !graph.segments[segment].code.empty() &&
                   call == graph.segments[segment].code.back() &&
                   segment + 1 < graph.segments.size();
        call = NEXT_INSN(call);
    }
    if (!call || !CALL_P(call))
        return;

    // Each goes in front of the last.
    if (std::none_of(arch::turn_clobbers.begin(), arch::turn_clobbers.end(), [&](const char *name) {
            return refers_to_regno_p(decode_reg_name(name), PATTERN(call)) ||
                   find_regno_fusage(call, USE, decode_reg_name(name));
        }))
        edits.add_after(PREV_INSN(call), segment, turn(TURN_SET, is_wide));
    edits.add_after(PREV_INSN(call), segment,
                    {arch::apply_tags(std::string(bits, strchr(bits, ' ')), call)});
}

} // namespace

std::string chain_start_mark()
{
    return start_mark;
}

std::string chained_call_mark(const std::string &bits)
{
    return chained_mark + bits + " */";
}

void mark_chain_returns(const machine_graph &graph, const sheet_changes &changes, editor &edits)
{
    for (uint32_t i = 0; i < graph.segments.size(); i++)
        for (rtx_insn *insn : graph.segments[i].code)
            if (changes.chain_starts.count(insn))
                edits.add_now(insn, i, {arch::chain_mark_after(insn)});
}

std::string turn_mark(context from, context to)
{
    return setting_mark + std::to_string(from) + " " + std::to_string(to) + " */";
}

std::string entry_turn_mark()
{
    return entry_mark;
}

bool unit_expects_tags()
{
    // The functions of tagprof.h are forgotten once their callers have been compiled.
    is_expected = is_expected || unit_may_have_tags() || unit_calls("set") || context_count() > 1;
    return is_expected;
}

void expect_tags()
{
    is_expected = true;
}

void note_hidden_tags(const function *fun)
{
    function_that_hides_tags = fun->funcdef_no;
}

bool hides_tags(const function *fun)
{
    return function_that_hides_tags == fun->funcdef_no;
}

sheet_changes find_sheet_changes()
{
    sheet_changes changes;

    for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
        if (!find_mark(insn, setting_mark))
            continue;

        neighbour_finder finder(insn);
        rtx_insn *before;
        rtx_insn *after = finder.after();
        const bool may_lead = finder.is_leading(before);
        const bool starts_chain = may_lead && before && find_mark(insn, start_mark);
        if (starts_chain)
            changes.chain_starts.insert(before);
        if (starts_chain || (may_lead && (!after || !before || may_not_return(before)))) {
            changes.leading.insert(insn);
            changes.cuts.insert(before);
        } else {
            changes.trailing.insert(insn);
            changes.cuts.insert(!after ? insn : CALL_P(after) ? after : nullptr);
        }
    }
    changes.cuts.erase(nullptr);
    return changes;
}

void add_turns(const machine_graph &graph, const sheet_changes &changes, bool is_wide,
               editor &edits)
{
    for (uint32_t i = 0; i < graph.segments.size(); i++) {
        for (rtx_insn *insn : graph.segments[i].code) {
            if (find_mark(insn, setting_mark)) {
                edits.add_after(
                    insn, i, turn(changes.leading.count(insn) ? TURN_LEADING : TURN_SET, is_wide));
            } else if (find_mark(insn, chained_mark)) {
                set_after_epilogue(insn, graph, i, is_wide, edits);
            } else if (find_mark(insn, entry_mark)) {
                snippet entry = turn(TURN_ENTRY, false);

                entry.text += TAGS_CHECKED ":\n";
                edits.add_after(insn, i, entry);
            }
        }
    }
}

} // namespace tagprof
