// With -O, GCC simplifies a function's flow graph before there is one: its front ends join
// conditions and evaluate calls, and the first passes copy cleanups and drop jumps.  None of that
// is done while `optimize` is zero, so it is zero for just those moments.
#include "plugin/source/tally.h"

#include "plugin/common/pass.h"

#include "gimple-walk.h"
#include "langhooks.h"
#include "tree-iterator.h"

// Not every compiler has these.
// NOLINTBEGIN(readability-redundant-declaration)
void clear_fold_cache() __attribute__((weak));
extern cpp_reader *parse_in __attribute__((weak));
cpp_callbacks *cpp_get_callbacks(cpp_reader *) __attribute__((weak));
// NOLINTEND(readability-redundant-declaration)

namespace tagprof
{
namespace
{

bool is_literal;
int usual_level;
int usual_no_inline;
tree usual_options;

void be_literal(bool wanted)
{
    if (std::exchange(is_literal, wanted) == wanted)
        return;
    if (wanted) {
        usual_level = std::exchange(optimize, 0);
        usual_no_inline = std::exchange(flag_no_inline, true);
        usual_options = optimization_current_node;
    } else if (optimization_current_node ==
               usual_options) { // Or GCC has loaded another function's.
        optimize = usual_level;
        flag_no_inline = usual_no_inline;
    }
}

// Without -O this is answered at once, with no.  A program may rely on a later yes.
bool is_constant_test(const_tree callee)
{
    return callee && TREE_CODE(callee) == FUNCTION_DECL &&
           fndecl_built_in_p(callee, BUILT_IN_CONSTANT_P);
}

// C folds each expression as it is parsed, and with -O takes a const variable for a constant where
// the language does not.  So the moment is short: from an && or || to the next line that
// surely starts another statement.
tree tester_of_constants;
decltype(targetm.invalid_binary_op) usual_binary_check;
decltype(targetm.calls.invalid_arg_for_unprototyped_fn) usual_argument_check;
decltype(cpp_callbacks::line_change) usual_line_change;

bool starts_statement(const cpp_token *token)
{
    if (token->type != CPP_NAME)
        return token->type == CPP_OPEN_BRACE || token->type == CPP_CLOSE_BRACE ||
               token->type == CPP_HASH || token->type == CPP_PRAGMA;

    tree name = HT_IDENT_TO_GCC_IDENT(HT_NODE(token->val.node.node));
    return TREE_LANG_FLAG_0(name) && C_RID_CODE(name) != RID_SIZEOF; // It is a keyword.
}

void follow_c_parser(void *, void *)
{
    usual_binary_check =
        std::exchange(targetm.invalid_binary_op, [](int code, const_tree one, const_tree other) {
            if ((code == TRUTH_ANDIF_EXPR || code == TRUTH_ORIF_EXPR) && current_function_decl &&
                current_function_decl != tester_of_constants)
                be_literal(true);
            return usual_binary_check(code, one, other);
        });
    usual_argument_check =
        std::exchange(targetm.calls.invalid_arg_for_unprototyped_fn,
                      [](const_tree types, const_tree callee, const_tree argument) {
                          if (is_constant_test(callee)) {
                              tester_of_constants = current_function_decl;
                              be_literal(false);
                          }
                          return usual_argument_check(types, callee, argument);
                      });
    usual_line_change =
        std::exchange(cpp_get_callbacks(parse_in)->line_change,
                      [](cpp_reader *reader, const cpp_token *token, int is_in_arguments) {
                          if (starts_statement(token))
                              be_literal(false);
                          if (usual_line_change)
                              usual_line_change(reader, token, is_in_arguments);
                      });
}

// C puts a const variable's initial value in the place of each use, line and all.
void forget_where_initialised(void *declared, void *)
{
    tree variable = static_cast<tree>(declared);
    auto forget = [](tree *node, int *, void *) {
        if (CAN_HAVE_LOCATION_P(*node))
            SET_EXPR_LOCATION(*node, UNKNOWN_LOCATION);
        return NULL_TREE;
    };

    if (VAR_P(variable) && TREE_READONLY(variable) && DECL_INITIAL(variable) &&
        TREE_CONSTANT(DECL_INITIAL(variable)))
        walk_tree_without_duplicates(&DECL_INITIAL(variable), forget, nullptr);
}

// The gimplifier would make `if (done) break;` one statement, with one line.
decltype(lang_hooks.gimplify_expr) usual_gimplifier;

void keep_apart(tree &arm, location_t condition)
{
    tree jump = arm ? expr_single(arm) : NULL_TREE;

    if (!jump || TREE_CODE(jump) != GOTO_EXPR || !EXPR_HAS_LOCATION(jump) ||
        EXPR_LOCATION(jump) == condition)
        return;
    arm = build3(BIND_EXPR, void_type_node, NULL_TREE, arm, NULL_TREE);
    TREE_SIDE_EFFECTS(arm) = true;
}

int gimplify_as_written(tree *node, gimple_seq *before, gimple_seq *after)
{
    const bool is_if =
        TREE_CODE(*node) == COND_EXPR && VOID_TYPE_P(TREE_TYPE(*node)) && EXPR_HAS_LOCATION(*node);

    if (is_if && optimize && TREE_CODE(COND_EXPR_COND(*node)) != TRUTH_ANDIF_EXPR &&
        TREE_CODE(COND_EXPR_COND(*node)) != TRUTH_ORIF_EXPR) {
        keep_apart(COND_EXPR_THEN(*node), EXPR_LOCATION(*node));
        keep_apart(COND_EXPR_ELSE(*node), EXPR_LOCATION(*node));
    }
    return usual_gimplifier(node, before, after);
}

// C++ folds a whole body, between this event and the end of the function.
void before_genericising(void *function, void *)
{
    auto find_test = [](tree *node, int *, void *) {
        return is_constant_test(*node) ? *node : NULL_TREE;
    };

    // Its parser has folded parts already, to warn of them.
    if (clear_fold_cache)
        clear_fold_cache();
    be_literal(lang_GNU_CXX() &&
               !walk_tree_without_duplicates(&DECL_SAVED_TREE(static_cast<tree>(function)),
                                             find_test, nullptr));
}

bool tests_constants(function *fun)
{
    walk_stmt_info info = {};
    auto find_test = [](gimple_stmt_iterator *at, bool *is_done, walk_stmt_info *) {
        tree callee = is_gimple_call(gsi_stmt(*at)) ? gimple_call_fndecl(gsi_stmt(*at)) : NULL_TREE;
        *is_done = is_constant_test(callee);
        return *is_done ? callee : NULL_TREE;
    };

    walk_gimple_seq(gimple_body(fun->decl), find_test, nullptr, &info);
    return info.callback_result;
}

const char *const literal_passes[] = {"lower", "eh", "cfg", "fixup_cfg"};

// A pass of its own before these would have GCC check what they are yet to put right.
void before_pass(void *next, void *)
{
    const char *name = static_cast<opt_pass *>(next)->name;

    for (const char *literal : literal_passes)
        if (name && strcmp(name, literal) == 0 && !gimple_in_ssa_p(cfun))
            be_literal(literal != literal_passes[0] || !tests_constants(cfun));
}

} // namespace

void keep_graphs_as_written(const char *plugin)
{
#if BUILDING_GCC_MAJOR >= 12
    // The parser would drop calls of std::move and its like from initialisers.
    if (!std::exchange(global_options_set.x_flag_fold_simple_inlines, true))
        flag_fold_simple_inlines = false;
#endif
    if (lang_GNU_C()) {
        register_callback(plugin, PLUGIN_START_UNIT, follow_c_parser, nullptr);
        register_callback(plugin, PLUGIN_FINISH_DECL, forget_where_initialised, nullptr);
    }
    usual_gimplifier = std::exchange(lang_hooks.gimplify_expr, gimplify_as_written);
    register_callback(plugin, PLUGIN_PRE_GENERICIZE, before_genericising, nullptr);
    for (plugin_event event : {PLUGIN_START_PARSE_FUNCTION, PLUGIN_FINISH_PARSE_FUNCTION})
        register_callback(
            plugin, event, [](void *, void *) { be_literal(false); }, nullptr);

    register_callback(plugin, PLUGIN_PASS_EXECUTION, before_pass, nullptr);
    for (const char *pass : literal_passes)
        add_gimple_pass(plugin, "*tagprof_optimise", PASS_POS_INSERT_AFTER, pass,
                        [](function *) { return be_literal(false), 0U; });
}

void keep_all_calls()
{
    cgraph_node *node;

    FOR_EACH_FUNCTION_WITH_GIMPLE_BODY(node)
    {
        if (should_tally(node->decl)) {
            node->set_const_flag(false, false);
            node->set_pure_flag(false, false);
        }
    }
    // C also puts it in the type of each call.
    FOR_EACH_FUNCTION_WITH_GIMPLE_BODY(node)
    {
        for (cgraph_edge *call = node->callees; call; call = call->next_callee) {
            tree type = call->call_stmt ? gimple_call_fntype(call->call_stmt) : NULL_TREE;
            if (type && TYPE_READONLY(type) && !TREE_READONLY(call->callee->decl))
                gimple_call_set_fntype(
                    call->call_stmt,
                    build_qualified_type(type, TYPE_QUALS(type) & ~TYPE_QUAL_CONST));
        }
    }
}

} // namespace tagprof
