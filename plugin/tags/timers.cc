#include "plugin/tags/timers.h"

#include "plugin/arch/arch.h"
#include "plugin/common/callees.h"
#include "plugin/tags/tail-chains.h"

#include "ipa-utils.h"
#include "tree-eh.h"

namespace tagprof
{
namespace
{

// Until the code is final, a timer is this, its kind, and its tag in hexadecimal.
const char prefix[] = "/* tagprof timer ";

struct timer {
    timer_kind kind = TIMER_KIND_COUNT;
    tag marked;

    explicit timer(const char *text)
    {
        if (!text || strncmp(text, prefix, strlen(prefix)) != 0)
            return;
        text += strlen(prefix);
        kind = timer_kind(*text++ - '0');
        marked.level = take_hexadecimal(text);
        marked.name = take_hexadecimal(text);
    }

    explicit timer(const gimple *statement) : timer(asm_text(statement))
    {
    }

    bool is_boundary() const
    {
        return kind == TIMER_ENTER || kind == TIMER_LEAVE;
    }
};

// An innermost loop with one exit that only computes on memory.  Its rounds are shorter than the
// clock takes to read.
bool may_be_vectorised(const class loop *around)
{
    if (!loop_outer(around) || around->inner)
        return false;

    basic_block *blocks = get_loop_body(around);
    bool only_computes = true;
    bool uses_memory = false;
    size_t exits = 0;
    for (unsigned i = 0; i < around->num_nodes; i++) {
        for (edge out : blocks[i]->succs)
            exits += loop_exit_edge_p(around, out);
        for (gimple_stmt_iterator at = gsi_start_bb(blocks[i]); !gsi_end_p(at); gsi_next(&at)) {
            gimple *statement = gsi_stmt(at);
            if (timer(statement).is_boundary() || is_tally(statement) ||
                gimple_clobber_p(statement))
                continue;
            only_computes &=
                !is_a<gasm *>(statement) && !gimple_has_volatile_ops(statement) &&
                (!is_gimple_call(statement) || gimple_call_internal_p(statement) ||
                 (gimple_call_builtin_p(statement, BUILT_IN_NORMAL) && !gimple_vuse(statement)));
            uses_memory |= gimple_vuse(statement) != NULL_TREE;
        }
    }
    free(blocks);
    return only_computes && uses_memory && exits == 1;
}

// Adds the tags of the timers after the call AT, if they alone keep it from being a tail call.
void add_timers_after(gimple_stmt_iterator at, std::set<tag> &costly)
{
    const int farthest = 100;
    std::set<tag> passed;

    gsi_next(&at);
    for (int steps = 0; steps < farthest;) {
        if (gsi_end_p(at)) {
            if (!single_succ_p(gsi_bb(at)) ||
                single_succ(gsi_bb(at)) == EXIT_BLOCK_PTR_FOR_FN(cfun))
                return;
            at = gsi_start_bb(single_succ(gsi_bb(at)));
            steps++;
            continue;
        }

        gimple *statement = gsi_stmt(at);
        const timer found(statement);
        if (is_a<greturn *>(statement))
            return costly.insert(passed.begin(), passed.end());
        if (found.is_boundary())
            passed.insert(found.marked);
        else if (!gimple_clobber_p(statement) && !is_tally(statement) &&
                 (gimple_has_side_effects(statement) || gimple_vuse(statement)))
            return;
        gsi_next(&at);
    }
}

std::set<tag> find_costly_tags(function *fun)
{
    std::map<const class loop *, std::set<tag>> in_loops;
    std::set<tag> costly;
    basic_block block;

    FOR_EACH_BB_FN (block, fun) {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            const timer found(gsi_stmt(at));
            gcall *call = dyn_cast<gcall *>(gsi_stmt(at));
            if (found.is_boundary())
                in_loops[block->loop_father].insert(found.marked);
            else if (call && flag_optimize_sibling_calls && may_close_cycle(call))
                add_timers_after(at, costly);
        }
    }
    for (const auto &each : in_loops)
        if (may_be_vectorised(each.first))
            costly.insert(each.second.begin(), each.second.end());
    return costly;
}

// The number of the last function that had timers omitted, and their tags.
std::pair<int, std::set<tag>> omitted;

struct hidden_timer {
    gimple *stand_in;
    std::string text;
    location_t location;
};

std::vector<hidden_timer> hidden;
bool enters_tags; // The function that they are of has run-time tags.

// On the way from the tail call AT to the return.
bool has_timer_after(gimple_stmt_iterator at)
{
    for (;; at = gsi_start_bb(single_succ(gsi_bb(at)))) {
        for (; !gsi_end_p(at); gsi_next(&at))
            if (timer(gsi_stmt(at)).kind != TIMER_KIND_COUNT)
                return true;
        if (!single_succ_p(gsi_bb(at)) || single_succ(gsi_bb(at))->index == EXIT_BLOCK)
            return !single_succ_p(gsi_bb(at));
    }
}

// Not inline assembly, nor a string instruction, nor an access that may wait for memory.
bool is_instant(const rtx_insn *insn)
{
    if (asm_text(insn))
        return is_tally(asm_text(insn));
    return !contains_mem_rtx_p(PATTERN(insn)) && !volatile_insn_p(PATTERN(insn));
}

} // namespace

gasm *build_timer(timer_kind kind, const tag &marked)
{
    return build_marker(prefix + std::to_string(kind) + hexadecimal(marked.level) +
                        hexadecimal(marked.name) + "*/");
}

void omit_costly_timers(function *fun)
{
    const std::set<tag> costly = find_costly_tags(fun);
    basic_block block;

    if (costly.empty())
        return;
    FOR_EACH_BB_FN (block, fun) {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at);) {
            const timer found(gsi_stmt(at));
            if (found.is_boundary() && costly.count(found.marked))
                gsi_remove(&at, true);
            else
                gsi_next(&at);
        }
    }
    omitted = {fun->funcdef_no, costly};
}

void hide_timers(function *fun)
{
    std::vector<gimple *> timers;
    basic_block block;

    FOR_EACH_BB_FN (block, fun) {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            gimple *statement = gsi_stmt(at);
            tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;

            // GCC would make a loop of that.
            if (callee && recursive_call_p(fun->decl, callee))
                return;
            if (timer(statement).kind == TIMER_KIND_COUNT)
                continue;
            // With -fnon-call-exceptions, GCC may take one to throw.
            if (lookup_stmt_eh_lp(statement) != 0)
                return;
            timers.push_back(statement);
        }
    }
    enters_tags = false;
    for (gimple *each : timers) {
        gimple_stmt_iterator at = gsi_for_stmt(each);

        enters_tags |= timer(each).kind == TIMER_RETURN;
        hidden.push_back({gimple_build_nop(), asm_text(each), gimple_location(each)});
        gsi_replace(&at, hidden.back().stand_in, false);
    }
}

void show_timers(function *fun)
{
    block_contexts contexts;
    basic_block block;

    if (hidden.empty())
        return;
    for (const hidden_timer &each : std::exchange(hidden, {})) {
        gimple_stmt_iterator at = gsi_for_stmt(each.stand_in);
        gasm *shown = build_marker(each.text);

        gimple_set_location(shown, each.location);
        gsi_replace(&at, shown, false);
    }
    FOR_EACH_BB_FN (block, fun) {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            gcall *call = dyn_cast<gcall *>(gsi_stmt(at));

            if (call && gimple_call_tail_p(call) && !gimple_call_must_tail_p(call) &&
                !(may_chain(call) && (contexts(gimple_block(call)) || enters_tags)) &&
                has_timer_after(at))
                gimple_call_set_tail(call, false);
        }
    }
}

timer_sites make_timer_sites()
{
    // A timer that moves up by so many instructions is off by less than its clock can tell.
    const int farthest_move = 8;
    block_contexts contexts;
    timer_sites sites;
    rtx_insn *site = nullptr;
    int distance = 0;

    for (const tag &each : omitted.first == cfun->funcdef_no ? omitted.second : std::set<tag>())
        sites[nullptr].push_back({0, TIMER_OMITTED, context_of({each})});
    for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
        const timer found(NONJUMP_INSN_P(insn) ? asm_text(insn) : nullptr);

        if (found.kind == TIMER_KIND_COUNT) {
            distance += NONDEBUG_INSN_P(insn);
            if (!site || LABEL_P(insn) || CALL_P(insn) || JUMP_P(insn) ||
                NOTE_INSN_BASIC_BLOCK_P(insn) || distance > farthest_move ||
                (NONJUMP_INSN_P(insn) && !is_instant(insn)))
                site = nullptr;
            continue;
        }

        const context tags = found.kind == TIMER_RESUME
                                 ? contexts(LOCATION_BLOCK(INSN_LOCATION(insn)))
                             : found.kind == TIMER_RETURN || found.kind == TIMER_SUSPEND
                                 ? 0
                                 : context_of({found.marked});
        if (site || found.kind == TIMER_OMITTED) {
            SET_INSN_DELETED(insn);
        } else {
            site = insn;
            distance = 0;
            turn_into_no_op(insn);
        }
        sites[found.kind == TIMER_OMITTED ? nullptr : site].push_back({0, found.kind, tags});
    }
    return sites;
}

} // namespace tagprof
