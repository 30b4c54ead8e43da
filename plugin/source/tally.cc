#include "plugin/source/tally.h"

#include "plugin/arch/arch.h"
#include "plugin/common/callees.h"

#include "builtins.h"
#include "tree-eh.h"

namespace tagprof
{

tally::tally(const char *text)
{
    if (!is_tally(text))
        return;
    for (const char *rest = text + strlen(TALLY_PREFIX); *rest++ == ' ';) {
        const context under = read_spelling(take_hexadecimal(rest).c_str());
        char *end;
        const uint64_t graph = strtoull(rest, &end, 16);
        const uint32_t number = strtoul(end, &end, 16);

        factors[{graph, number, under}] = int64_t(strtoull(end, &end, 16));
        rest = end;
    }
}

tally::tally(const gimple *statement) : tally(asm_text(statement))
{
    if (!*this)
        return;
    if (gimple_asm_ninputs(as_a<const gasm *>(statement)))
        amount = TREE_VALUE(gimple_asm_input_op(as_a<const gasm *>(statement), 0));
    if (const context outer = inlined_under(statement))
        for (const auto &term : std::exchange(factors, {}))
            factors[{term.first.graph, term.first.number, nest(outer, term.first.under)}] +=
                term.second;
}

void tally::add(const tally &other, int64_t times)
{
    for (const auto &term : other.factors) {
        int64_t &factor = factors[term.first];
        factor = int64_t(uint64_t(factor) + uint64_t(term.second) * uint64_t(times));
        if (!factor)
            factors.erase(term.first);
    }
}

gasm *tally::build() const
{
    std::string text = TALLY_PREFIX;
    char term[64];

    for (const auto &each : factors) {
        const source_counter &counter = each.first;

        snprintf(term, sizeof term, "%" PRIx64 " %x %" PRIx64, counter.graph, counter.number,
                 uint64_t(each.second));
        text += " " + hexadecimal(counter.under ? spell(counter.under) : "") + term;
    }

    gasm *statement = build_marker(text + "*/", amount);
    // It has no line.  But GCC 16's unroller drops the scope of what has no location at all.
    gimple_set_location(statement,
                        set_block(BUILTINS_LOCATION, DECL_INITIAL(current_function_decl)));
    return statement;
}

bool has_tallies(function *fun)
{
    basic_block block;

    FOR_EACH_BB_FN (block, fun)
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
            if (is_tally(gsi_stmt(at)))
                return true;
    return false;
}

bool may_leave(const gimple *statement)
{
    if (const char *text = asm_text(statement))
        return arch::asm_may_leave(text);
    if (!is_gimple_call(statement) || gimple_call_internal_p(statement))
        return cfun->can_throw_non_call_exceptions &&
               stmt_could_throw_p(cfun, const_cast<gimple *>(statement));

    tree callee = gimple_call_fndecl(statement);
    return !callee || (gimple_call_flags(statement) & (ECF_NORETURN | ECF_RETURNS_TWICE)) ||
           !(is_declared_to_return(callee) || is_inexpensive_builtin(callee));
}

void make_room_for_tallies()
{
    for (int gcc_options::*limit :
         {&gcc_options::x_param_early_inlining_insns, &gcc_options::x_param_max_inline_insns_auto,
          &gcc_options::x_param_max_inline_insns_single})
        if (!(global_options_set.*limit))
            global_options.*limit += global_options.*limit / 3;
}

tally_places settle_tallies()
{
    tally_places places;

    for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
        if (NONJUMP_INSN_P(insn) && is_tally(asm_text(insn))) {
            places[insn] = tally(asm_text(insn));
            reduce_to_use(insn);
        }
    }
    return places;
}

void describe_tallies(const tally_places &places, const machine_graph &graph, editor &edits,
                      dictionary_function &described)
{
    std::map<std::tuple<source_counter, bool, uint32_t>, int64_t> factors;
    uint32_t counters = described.steps.count;

    for (uint32_t i = 0; i < graph.segments.size() && !places.empty(); i++) {
        for (rtx_insn *insn : graph.segments[i].code) {
            const auto place = places.find(insn);
            if (place == places.end())
                continue;

            rtx amount = XEXP(PATTERN(insn), 0);
            for (const auto &term : place->second.factors)
                factors[std::make_tuple(term.first, REG_P(amount), REG_P(amount) ? counters : i)] +=
                    term.second;
            if (REG_P(amount))
                edits.add_after(insn, i,
                                site_snippet(SITE_ADD_REGISTER, counters++,
                                             graph.segments[i].frequency, REGNO(amount)));
        }
    }
    for (const auto &each : factors) {
        const source_counter &counter = std::get<0>(each.first);

        array_push(&described.tallies,
                   {counter.graph, counter.number, each.second, std::get<1>(each.first),
                    std::get<2>(each.first), counter.under});
    }
}

} // namespace tagprof
