#include "plugin/count/probes.h"

#include "plugin/arch/arch.h"
#include "plugin/common/blocks.h"
#include "plugin/common/callees.h"

#include "gimple-fold.h"
#include "tree-cfg.h"

namespace tagprof
{
namespace
{

// Three numbers follow: the kind, whether the value is signed, and the value if it is fixed.
const char prefix[] = "/* tagprof probe ";

bool fits_register(tree value)
{
    tree type = TREE_TYPE(value);

    return (INTEGRAL_TYPE_P(type) || POINTER_TYPE_P(type)) && TYPE_PRECISION(type) <= 64;
}

// The probe for VALUE, which is an operand of STATEMENT or one that it may have.
gimple_seq build_probe(value_kind kind, tree value, const gimple *statement)
{
    const bool is_signed = INTEGRAL_TYPE_P(TREE_TYPE(value)) && !TYPE_UNSIGNED(TREE_TYPE(value));
    const bool is_fixed = TREE_CODE(value) == INTEGER_CST;
    const std::string text = prefix + std::to_string(kind) + " " + std::to_string(is_signed) + " " +
                             std::to_string(is_fixed ? TREE_INT_CST_LOW(value) : 0) + "*/";
    gimple_seq code = nullptr;
    gasm *probe =
        build_marker(text, is_fixed ? NULL_TREE : gimple_convert(&code, uint64_type_node, value));

    gimple_set_location(probe, gimple_location(statement));
    gimple_seq_add_stmt_without_update(&code, probe);
    return code;
}

// The switch that says where to go on after a cleanup.
bool is_made_up(tree index)
{
    return DECL_P(index) && DECL_NAME(index) &&
           strncmp(IDENTIFIER_POINTER(DECL_NAME(index)), "finally_tmp.", 12) == 0;
}

void probe_switch(gswitch *choice)
{
    tree index = gimple_switch_index(choice);
    std::map<edge, std::vector<tree>> cases;

    for (unsigned i = 0; i < gimple_switch_num_labels(choice); i++)
        cases[gimple_switch_edge(cfun, choice, i)].push_back(gimple_switch_label(choice, i));
    for (edge way : gimple_bb(choice)->succs) {
        const std::vector<tree> &labels = cases[way];
        if (is_unreachable(way->dest))
            continue;

        const bool is_single = labels.size() == 1 && CASE_LOW(labels[0]) && !CASE_HIGH(labels[0]);
        gsi_insert_seq_on_edge(
            way,
            build_probe(VALUE_SWITCH,
                        is_single ? fold_convert(TREE_TYPE(index), CASE_LOW(labels[0])) : index,
                        choice));
    }
}

bool is_division(tree_code code)
{
    return code == TRUNC_DIV_EXPR || code == TRUNC_MOD_EXPR || code == FLOOR_DIV_EXPR ||
           code == FLOOR_MOD_EXPR || code == CEIL_DIV_EXPR || code == CEIL_MOD_EXPR;
}

// The operand of STATEMENT to profile and its KIND, or null.
tree operand_of(const gimple *statement, value_kind &kind)
{
    if (is_gimple_assign(statement)) {
        kind = VALUE_DIVISOR;
        return is_division(gimple_assign_rhs_code(statement)) ? gimple_assign_rhs2(statement)
                                                              : NULL_TREE;
    }
    if (!is_gimple_call(statement))
        return NULL_TREE;

    kind = VALUE_DIVISOR;
    if (gimple_call_internal_p(statement))
        return gimple_call_internal_p(statement, IFN_DIVMOD) ? gimple_call_arg(statement, 1)
                                                             : NULL_TREE;
    kind = VALUE_SIZE;
    for (built_in_function copy :
         {BUILT_IN_MEMCPY, BUILT_IN_MEMMOVE, BUILT_IN_MEMPCPY, BUILT_IN_MEMSET, BUILT_IN_MEMCPY_CHK,
          BUILT_IN_MEMMOVE_CHK, BUILT_IN_MEMPCPY_CHK, BUILT_IN_MEMSET_CHK})
        if (gimple_call_builtin_p(statement, copy))
            return gimple_call_arg(statement, 2);
    kind = VALUE_TARGET;

    tree callee = gimple_call_fn(statement);
    return TREE_CODE(callee) == OBJ_TYPE_REF ? OBJ_TYPE_REF_EXPR(callee) : callee;
}

} // namespace

void probe_switches(function *fun)
{
    basic_block block;

    FOR_EACH_BB_FN (block, fun) {
        gswitch *choice = safe_dyn_cast<gswitch *>(gsi_stmt(gsi_last_nondebug_bb(block)));
        if (choice && gimple_has_location(choice) && fits_register(gimple_switch_index(choice)) &&
            !is_made_up(gimple_switch_index(choice)))
            probe_switch(choice);
    }
    gsi_commit_edge_inserts();
}

void probe_operands(function *fun)
{
    basic_block block;

    FOR_EACH_BB_FN (block, fun) {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            value_kind kind;
            tree value = operand_of(gsi_stmt(at), kind);
            if (value && (TREE_CODE(value) == SSA_NAME || DECL_P(value)) && fits_register(value) &&
                !(is_gimple_call(gsi_stmt(at)) &&
                  (gimple_call_flags(gsi_stmt(at)) & ECF_RETURNS_TWICE)))
                gsi_insert_seq_before(&at, build_probe(kind, value, gsi_stmt(at)), GSI_SAME_STMT);
        }
    }
}

probe_sites settle_probes()
{
    probe_sites probes;

    for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
        const char *text = NONJUMP_INSN_P(insn) ? asm_text(insn) : nullptr;
        if (!text || strncmp(text, prefix, strlen(prefix)) != 0)
            continue;

        rtx operands = extract_asm_operands(PATTERN(insn));
        char *rest = const_cast<char *>(text) + strlen(prefix);
        dictionary_value &probe = probes[insn];
        probe.kind = value_kind(strtoul(rest, &rest, 10));
        probe.is_signed = strtoul(rest, &rest, 10);
        probe.value = strtoull(rest, &rest, 10);
        probe.is_fixed = !ASM_OPERANDS_INPUT_LENGTH(operands);
        if (probe.is_fixed) {
            reduce_to_use(insn);
        } else {
            probe.reg = arch::site_register_number(REGNO(ASM_OPERANDS_INPUT(operands, 0)));
            turn_into_no_op(insn);
        }
    }
    return probes;
}

} // namespace tagprof
