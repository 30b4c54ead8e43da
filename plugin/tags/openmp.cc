#include "plugin/tags/openmp.h"

#include "plugin/common/blocks.h"
#include "plugin/common/callees.h"
#include "plugin/unit/unit.h"

#include "gimple-expr.h"
#include "gimple-walk.h"

namespace tagprof
{
namespace
{

gimple *located(gimple *statement, const gimple *construct)
{
    gimple_set_location(statement, gimple_location(construct));
    return statement;
}

// A `taskwait` with dependences is a task without a body.
bool has_own_function(gimple *statement)
{
    return is_a<gomp_parallel *>(statement) ||
           (is_a<gomp_task *>(statement) && gimple_omp_body(statement));
}

void hand_tags_to(gimple_stmt_iterator *at)
{
    gimple *construct = gsi_stmt(*at);
    tree handed = create_tmp_var_raw(uint64_type_node, "tagprof_context");
    tree clause = build_omp_clause(gimple_location(construct), OMP_CLAUSE_FIRSTPRIVATE);
    gcall *read = gimple_build_call(stub_function("current", uint64_type_node, {}), 0);
    gcall *adopt = gimple_build_call(
        stub_function("adopt", uint64_type_node, {uint64_type_node, ptr_type_node}), 2, handed,
        null_pointer_node);
    gimple_stmt_iterator body = gsi_start(*gimple_omp_body_ptr(construct));
    gbind *scope = gimple_build_bind(handed, nullptr, NULL_TREE);

    DECL_CONTEXT(handed) = current_function_decl;
    DECL_SEEN_IN_BIND_EXPR_P(handed) = true;
    gimple_call_set_lhs(read, handed);
    OMP_CLAUSE_DECL(clause) = handed;
    OMP_CLAUSE_CHAIN(clause) = gimple_omp_taskreg_clauses(construct);
    gimple_omp_taskreg_set_clauses(construct, clause);

    // GCC expects the body to be one scope.
    body = gsi_start(*gimple_bind_body_ptr(as_a<gbind *>(gsi_stmt(body))));
    gsi_insert_before(&body, located(adopt, construct), GSI_SAME_STMT);
    gsi_replace(at, scope, false);
    gimple_bind_add_stmt(scope, located(read, construct));
    gimple_bind_add_stmt(scope, construct);
}

// The code of a `target` construct is for other machines too.
tree visit(gimple_stmt_iterator *at, bool *is_handled, walk_stmt_info *)
{
    gimple *statement = gsi_stmt(*at);
    walk_stmt_info inner = {};

    *is_handled = has_own_function(statement) ||
                  (is_a<gomp_target *>(statement) && is_gimple_omp_offloaded(statement));
    if (has_own_function(statement)) {
        walk_gimple_seq_mod(gimple_omp_body_ptr(statement), visit, nullptr, &inner);
        if (is_a<gbind *>(gimple_seq_first_stmt(gimple_omp_body(statement))))
            hand_tags_to(at);
    }
    return NULL_TREE;
}

} // namespace

void hand_tags_to_constructs(function *fun)
{
    gimple_seq body = gimple_body(fun->decl);
    walk_stmt_info info = {};

    if (lookup_attribute("omp declare target", DECL_ATTRIBUTES(fun->decl)))
        return;
    walk_gimple_seq_mod(&body, visit, nullptr, &info);
    gimple_set_body(fun->decl, body);
}

void locate_library_calls(function *fun)
{
    const gimple *construct = nullptr;
    basic_block block;

    FOR_EACH_BB_FN (block, fun) {
        for (gimple *statement : statements_of(block)) {
            if (calls_stub(statement, "current"))
                construct = statement;
            else if (construct && is_gimple_call(statement) && !gimple_block(statement))
                located(statement, construct);
        }
    }
}

function *function_around(function *fun)
{
    const char *symbol = IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(fun->decl));
    const char *suffix = strstr(symbol, "._omp_");
    const cgraph_node *outer =
        suffix ? cgraph_node::get_for_asmname(get_identifier_with_length(symbol, suffix - symbol))
               : nullptr;

    return outer && outer->get_fun() ? outer->get_fun() : fun;
}

} // namespace tagprof
