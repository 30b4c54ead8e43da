// Keeps the tags of a call's caller in the tag register, where a sample in shared code finds them.
//
// A function reads the register once, as its base, and applies a context to the base before a
// call that needs one.  Its own instructions have their tags in the dictionary, and those win
// over the register.  So the register may go on holding one context through any code that has
// tags of its own at all of that context's levels.  Each loop, and the function as a whole,
// keeps the context of its hottest call where that is so, and sets it once.  The values that are
// set most often are worked out at the entry, so that setting one is a single load.
//
// Each setting gets a turn, which has counts follow the register; see turns.h.
#include "plugin/arch/arch.h"
#include "plugin/common/blocks.h"
#include "plugin/common/callees.h"
#include "plugin/tags/coroutines.h"
#include "plugin/tags/passes.h"
#include "plugin/tags/tail-chains.h"
#include "plugin/tags/turns.h"
#include "plugin/unit/contexts.h"
#include "plugin/unit/unit.h"

#include "builtins.h"
#include "gimple-expr.h"
#include "tree-cfg.h"
#include "tree-dfa.h"
#include "tree-into-ssa.h"
#include "varasm.h"

namespace tagprof
{
namespace
{

// The latest function with a stub_frame, whose insns keep that from the garbage collector.
int framed_function = -1;
tree last_frame;

// What the register held when the function was entered, whatever run-time tags it has entered.
const context AS_ENTERED = UNKNOWN_CONTEXT - 1;

// What the register needs of TAGS.  Those that yield are in the base already, where a run-time tag
// may have replaced them.
context overriding(context tags)
{
    std::vector<tag> kept;

    for (const tag &each : tags_of(tags))
        if (!each.yields)
            kept.push_back({each.level, each.name});
    return context_of(kept);
}

bool changes_base(const gimple *statement)
{
    for (const char *name : {"enter", "leave", "adopt", "restore", "resume"})
        if (calls_stub(statement, name))
            return true;
    return false;
}

// The recorder finds the tags of the other calls by their return addresses.
bool needs_register(const gimple *statement)
{
    if (!is_gimple_call(statement) || gimple_call_internal_p(statement) ||
        (gimple_call_flags(statement) & ECF_RETURNS_TWICE))
        return false;

    tree callee = gimple_call_fndecl(statement);
    return !callee || !(is_inexpensive_builtin(callee) || is_simple_library_function(callee) ||
                        fndecl_built_in_p(callee, BUILT_IN_UNWIND_RESUME));
}

// Whether STATEMENT is a call that has to stay a jump, and is no longer under the function's tags.
bool hands_over(gimple *statement)
{
    return is_transfer(statement) ||
           (is_a<gcall *>(statement) && gimple_call_must_tail_p(as_a<gcall *>(statement)));
}

bool becomes_code(const gimple *statement)
{
    return !is_gimple_debug(statement) && gimple_code(statement) != GIMPLE_LABEL &&
           !gimple_clobber_p(statement);
}

// Whether STATEMENT may come back from another stack, or save the register for a new one.
bool switches_stacks(const gimple *statement)
{
    static const std::set<std::string> switchers = {
        "getcontext", "swapcontext", "libucontext_swapcontext", "jump_fcontext", "ontop_fcontext",
        "co_switch",  "coctx_swap",  "coro_transfer",           "acosw",         "_mco_switch"};
    tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;

    return callee && DECL_NAME(callee) && switchers.count(IDENTIFIER_POINTER(DECL_NAME(callee)));
}

bool names_tag_register(const char *name)
{
    return decode_reg_name(name) == int(arch::tag_register);
}

bool uses_tag_register(const gasm *assembly)
{
    for (unsigned i = 0; i < gimple_asm_nclobbers(assembly); i++)
        if (names_tag_register(TREE_STRING_POINTER(TREE_VALUE(gimple_asm_clobber_op(assembly, i)))))
            return true;
    return false;
}

bool keeps_variable_in_tag_register(function *fun)
{
    for (tree variable : fun->local_decls)
        if (VAR_P(variable) && DECL_HARD_REGISTER(variable) &&
            names_tag_register(IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(variable)) + 1))
            return true;
    return false;
}

tree string_list(const char *text)
{
    return build_tree_list(NULL_TREE, build_string(strlen(text) + 1, text));
}

gasm *volatile_asm(const arch::tag_assembly &code, tree base, tree result = NULL_TREE)
{
    vec<tree, va_gc> *inputs = nullptr;
    vec<tree, va_gc> *outputs = nullptr;
    vec<tree, va_gc> *clobbers = nullptr;

    if (result)
        vec_safe_push(outputs, build_tree_list(string_list("=m"), result));
    if (base)
        vec_safe_push(code.constraint[0] == '=' ? outputs : inputs,
                      build_tree_list(string_list(code.constraint), base));
    for (const char *name : code.clobbers)
        vec_safe_push(clobbers, string_list(name));

    gasm *assembly = gimple_build_asm_vec((code.text + TAG_ASM_MARKER).c_str(), inputs, outputs,
                                          clobbers, nullptr);
    gimple_asm_set_volatile(assembly, true);
    return assembly;
}

// CODE changes the register, and is to be followed by the turn that MARK describes.
gasm *asm_with_turn(arch::tag_assembly code, tree base, const std::string &mark)
{
    code.text += mark;
    code.clobbers = arch::turn_clobbers;
    code.clobbers.push_back(reg_names[arch::tag_register]);
    return volatile_asm(code, base);
}

class register_setter
{
public:
    explicit register_setter(function *fun) : m_fun(fun), m_loops(number_of_loops(fun))
    {
    }

    // Whether there is anything to do.
    bool survey()
    {
        basic_block block;

        m_loops[0].covered = levels_of(m_contexts(NULL_TREE));
        FOR_EACH_BB_FN (block, m_fun)
            for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
                survey(block, gsi_stmt(at));
        // With tags in the register, a thread's sheet can be found without the agent's help.
        return m_needed || m_has_run_time_tags || m_switches_stacks || m_reads_tags ||
               (DECL_NAME(m_fun->decl) && MAIN_NAME_P(DECL_NAME(m_fun->decl)) &&
                DECL_FILE_SCOPE_P(m_fun->decl) && unit_expects_tags() && tag_register_available());
    }

    bool has_tagged_calls() const
    {
        return m_needed || m_has_run_time_tags;
    }

    bool uses_register_itself() const
    {
        return m_register_in_use || keeps_variable_in_tag_register(m_fun) ||
               needs_every_register(m_fun);
    }

    void transform()
    {
        basic_block block;

        if (m_has_run_time_tags) {
            m_frame = create_tmp_var(
                build_array_type_nelts(uint64_type_node, sizeof(stub_frame) / sizeof(uint64_t)));
            TREE_ADDRESSABLE(m_frame) = true;
            last_frame = m_frame;
            framed_function = m_fun->funcdef_no;
        }
        chain_tail_calls();
        choose_steady(loops_for_fn(m_fun)->tree_root, 0);
        start(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(m_fun)));
        FOR_EACH_BB_FN (block, m_fun)
            transform(block);
        gsi_commit_edge_inserts();
        if (!m_frame)
            prepare_frequent_values();
    }

private:
    struct loop_state {
        level_set covered = ALL_LEVELS; // The levels at which all its code has tags.
        std::map<context, double> calls;
        context steady = 0; // What the register holds between its blocks.
    };

    context wanted(const gimple *statement)
    {
        return overriding(m_contexts(gimple_block(statement)));
    }

    bool is_tagged_call(gimple *statement)
    {
        return needs_register(statement) && !is_transfer(statement) &&
               (m_has_run_time_tags || !gimple_call_must_tail_p(as_a<gcall *>(statement)));
    }

    void survey(basic_block block, gimple *statement)
    {
        if (gasm *assembly = dyn_cast<gasm *>(statement))
            m_register_in_use |= uses_tag_register(assembly);
        m_has_run_time_tags |= changes_base(statement);
        m_adopts |= calls_stub(statement, "adopt") || calls_stub(statement, "resume");
        m_reads_tags |= calls_stub(statement, "current");
        m_has_tallies |= is_tally(statement);
        m_switches_stacks |= switches_stacks(statement);
        if (!becomes_code(statement) || !(gimple_block(statement) || is_gimple_call(statement)))
            return;

        context tags = wanted(statement);
        bool is_call = is_tagged_call(statement);
        m_needed |= is_call && tags;
        if (gcall *call = dyn_cast<gcall *>(statement)) {
            if (is_call && may_chain(call) && !changes_base(call))
                m_tail_calls.push_back(call);
            else if (tags && !hands_over(call))
                gimple_call_set_tail(call, false);
        }
        for (class loop *around = block->loop_father; around; around = loop_outer(around)) {
            m_loops[around->num].covered &= levels_of(tags);
            if (is_call)
                m_loops[around->num].calls[tags] += estimated_frequency(block->count);
        }
    }

    void choose_steady(const class loop *around, context inherited)
    {
        loop_state &state = m_loops[around->num];
        double hottest = -1;

        state.steady = inherited;
        for (const auto &calls : state.calls) {
            if (calls.second > hottest && covers(state.covered, calls.first) &&
                !(m_has_tallies && loop_outer(around))) {
                state.steady = calls.first;
                hottest = calls.second;
            }
        }
        for (const class loop *inner = around->inner; inner; inner = inner->next)
            choose_steady(inner, state.steady);
    }

    context steady(basic_block block) const
    {
        return m_loops[block->loop_father->num].steady;
    }

    tree frame_word(size_t offset) const
    {
        return build4(ARRAY_REF, uint64_type_node, m_frame, size_int(offset / sizeof(uint64_t)),
                      NULL_TREE, NULL_TREE);
    }

    // A function whose run-time tag is still open, or that has adopted others, has nowhere to keep
    // them but in its frame.
    void chain_tail_calls()
    {
        for (gcall *call : m_adopts ? std::vector<gcall *>() : m_tail_calls) {
            if (wanted(call) || m_frame) {
                m_chain_starts.insert(call);
                m_chained.insert(add_chained_copy(
                    call, m_frame ? frame_word(offsetof(stub_frame, depth)) : NULL_TREE));
            }
        }
    }

    // What the register is to hold after the call AT, whose callee may have left anything in it.
    context end_chain(gimple_stmt_iterator *at, context held, location_t location)
    {
        gimple *last = gsi_stmt(gsi_last_nondebug_bb(gsi_bb(*at)));
        const context tags = is_a<greturn *>(last) ? required(last, held) : steady(gsi_bb(*at));

        gsi_insert_after(at, setting(UNKNOWN_CONTEXT, tags, location, chain_start_mark()),
                         GSI_NEW_STMT);
        return tags;
    }

    void start(edge entry)
    {
        m_base = make_ssa_name(uint64_type_node);

        gasm *read = volatile_asm(arch::read_tags(), m_base);
        SSA_NAME_DEF_STMT(m_base) = read;
        gsi_insert_on_edge(entry, asm_with_turn(arch::check_tags(), NULL_TREE, entry_turn_mark()));
        gsi_insert_on_edge(entry, read);
        if (m_frame) {
            gsi_insert_on_edge(entry,
                               gimple_build_assign(frame_word(offsetof(stub_frame, base)), m_base));
            for (size_t member : {offsetof(stub_frame, depth), offsetof(stub_frame, coroutine),
                                  offsetof(stub_frame, replaced)})
                gsi_insert_on_edge(entry, gimple_build_assign(frame_word(member),
                                                              build_zero_cst(uint64_type_node)));
        }
        if (steady(entry->dest))
            gsi_insert_on_edge(entry, setting(0, steady(entry->dest), UNKNOWN_LOCATION));
    }

    static gasm *setting_from(const std::string &bits, tree base, const std::string &mark,
                              location_t location)
    {
        gasm *set = asm_with_turn(arch::set_tags(bits, TREE_CODE(base) != SSA_NAME), base, mark);

        gimple_set_location(set, location);
        return set;
    }

    // Puts TAGS in the register, which HELD others.
    gasm *setting(context held, context tags, location_t location, const std::string &note = "")
    {
        const bool has_bits = tags && tags != AS_ENTERED;
        const std::string mark = turn_mark(held == AS_ENTERED ? UNKNOWN_CONTEXT : held,
                                           tags == AS_ENTERED ? UNKNOWN_CONTEXT : tags) +
                                 note;
        gasm *set = setting_from(
            has_bits ? context_bits_symbol(tags) : "",
            m_frame && tags != AS_ENTERED ? frame_word(offsetof(stub_frame, base)) : m_base, mark,
            location);

        if (has_bits)
            m_settings[tags].emplace_back(set, mark);
        return set;
    }

    void prepare_value(context tags)
    {
        tree value = create_tmp_var(uint64_type_node);
        gimple_stmt_iterator at = gsi_for_stmt(SSA_NAME_DEF_STMT(m_base));

        TREE_ADDRESSABLE(value) = true;
        gsi_insert_after(&at,
                         volatile_asm(arch::prepare_tags(context_bits_symbol(tags)), m_base, value),
                         GSI_SAME_STMT);
        for (const auto &set : m_settings[tags]) {
            at = gsi_for_stmt(set.first);
            gsi_replace(&at, setting_from("", value, set.second, gimple_location(set.first)),
                        false);
        }
    }

    void prepare_frequent_values()
    {
        const double least_frequency = 3;
        const size_t most_values = 16;
        std::multimap<double, context, std::greater<double>> ranked;

        for (const auto &each : m_settings) {
            double frequency = 0;
            for (const auto &set : each.second)
                frequency += estimated_frequency(gimple_bb(set.first)->count);
            if (frequency >= least_frequency)
                ranked.emplace(frequency, each.first);
        }
        while (ranked.size() > most_values)
            ranked.erase(std::prev(ranked.end()));
        for (const auto &each : ranked)
            prepare_value(each.second);
    }

    // What the register must hold for STATEMENT, if it holds HELD before it.
    context required(gimple *statement, context held)
    {
        basic_block block = gimple_bb(statement);

        if (is_tagged_call(statement))
            return wanted(statement);
        // The callers' counts are not to go on in this function's sheet.
        if (is_a<greturn *>(statement) || hands_over(statement))
            return m_frame ? AS_ENTERED : 0;
        // Nothing may come before such a call in its block.
        if (!becomes_code(statement) ||
            (is_gimple_call(statement) && (gimple_call_flags(statement) & ECF_RETURNS_TWICE)) ||
            gimple_call_internal_p(statement, IFN_ABNORMAL_DISPATCHER))
            return held;
        // Setting it before a branch spares doing so on each edge.
        // Tallies are solved together, so all those of one call of the function need one sheet.
        if (gimple_code(statement) == GIMPLE_COND || gimple_code(statement) == GIMPLE_SWITCH ||
            computed_goto_p(statement) || m_has_tallies || held == AS_ENTERED)
            return steady(block);
        if (held != UNKNOWN_CONTEXT && !gimple_block(statement))
            return held;
        return covers(levels_of(wanted(statement)), held) ? held : steady(block);
    }

    // Nothing can be put on the edge that brings an exception or a computed jump.
    context held_at_start(basic_block block) const
    {
        for (edge in : block->preds) {
            const gimple_stmt_iterator last = gsi_last_nondebug_bb(in->src);

            if ((in->flags & EDGE_COMPLEX) &&
                (gsi_end_p(last) || !computed_goto_p(gsi_stmt(last)) ||
                 steady(in->src) != steady(block)))
                return UNKNOWN_CONTEXT;
        }
        return steady(block);
    }

    void transform(basic_block block)
    {
        context held = held_at_start(block);
        location_t location = UNKNOWN_LOCATION;

        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            gimple *statement = gsi_stmt(at);
            context tags = required(statement, held);

            if (becomes_code(statement) && gimple_block(statement))
                location = gimple_location(statement);
            if (tags != held)
                gsi_insert_before(&at, setting(held, tags, location), GSI_SAME_STMT);
            held = tags;
            if (m_chained.count(statement) && tags)
                gsi_insert_before(
                    &at,
                    volatile_asm({chained_call_mark(context_bits_symbol(tags)), nullptr, {}},
                                 NULL_TREE),
                    GSI_SAME_STMT);
            if (m_chain_starts.count(statement))
                held = end_chain(&at, held, location);
            if (m_frame && is_gimple_call(statement) && !m_chained.count(statement) &&
                !hands_over(statement))
                gimple_call_set_tail(as_a<gcall *>(statement), false);
            if (changes_base(statement)) {
                gimple_call_set_arg(statement, 1, build_fold_addr_expr(m_frame));
                update_stmt(statement);
                held = UNKNOWN_CONTEXT;
            }
        }
        for (edge out : block->succs)
            if (!(out->flags & EDGE_COMPLEX) && out->dest != EXIT_BLOCK_PTR_FOR_FN(m_fun) &&
                held != steady(out->dest))
                gsi_insert_on_edge(out, setting(held, steady(out->dest), location));
    }

    function *m_fun;
    block_contexts m_contexts;
    std::vector<loop_state> m_loops;
    std::map<context, std::vector<std::pair<gasm *, std::string>>> m_settings; // With their marks.
    std::vector<gcall *> m_tail_calls;
    std::set<const gimple *> m_chain_starts;
    std::set<const gimple *> m_chained;
    bool m_needed = false;
    bool m_has_run_time_tags = false;
    bool m_reads_tags = false;
    bool m_adopts = false;
    bool m_has_tallies = false;
    bool m_switches_stacks = false;
    bool m_register_in_use = false;
    tree m_base = NULL_TREE;
    tree m_frame = NULL_TREE; // A stub_frame, which holds the base when run-time tags change it.
};

} // namespace

uint32_t tag_frame_distance(function *fun)
{
    tree frame = fun->funcdef_no == framed_function ? last_frame : NULL_TREE;
    poly_int64 offset;

    if (!frame || !DECL_RTL_SET_P(frame) || !MEM_P(DECL_RTL(frame)) || crtl->stack_realign_needed)
        return 0;

    rtx base = strip_offset(XEXP(DECL_RTL(frame), 0), &offset);
    if (base != virtual_stack_vars_rtx && base != frame_pointer_rtx)
        return 0;

    poly_int64 locals, arguments;
    const int kept = frame_pointer_needed ? HARD_FRAME_POINTER_REGNUM : STACK_POINTER_REGNUM;
    INITIAL_ELIMINATION_OFFSET(FRAME_POINTER_REGNUM, kept, locals);
    INITIAL_ELIMINATION_OFFSET(ARG_POINTER_REGNUM, kept, arguments);
    return (arguments + ARG_POINTER_CFA_OFFSET(fun->decl) - locals - offset).to_constant();
}

unsigned int set_tag_register(function *fun)
{
    register_setter setter(fun);

    if (!arch::can_instrument(fun->decl) || !setter.survey())
        return 0;
    if (setter.has_tagged_calls() && (setter.uses_register_itself() || !tag_register_available()))
        note_hidden_tags(fun);
    if (setter.uses_register_itself())
        return 0;
    if (!tag_register_available()) {
        static bool said;
        if (setter.has_tagged_calls() && !std::exchange(said, true))
            inform(DECL_SOURCE_LOCATION(fun->decl),
                   "tagprof cannot have register %qs, so run-time tags are ignored, and deep "
                   "callees get no tags",
                   reg_names[arch::tag_register]);
        return 0;
    }
    setter.transform();
    mark_virtual_operands_for_renaming(fun);
    return TODO_update_ssa_only_virtuals;
}

} // namespace tagprof
