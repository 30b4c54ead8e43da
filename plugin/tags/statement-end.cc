// A plugin sees neither tokens nor where the parser's statements end, and the source cannot be
// scanned instead, since macros hide braces.  So the pragma leaves an empty statement in the
// list being built, and the trees that follow it are the statement.  A block or a loop is
// normally spliced into that list; asking the front end to keep the next scope makes it one tree.
#include "plugin/tags/statement-end.h"

// Each of these is missing from at least one of cc1, cc1plus and lto1.
// NOLINTBEGIN(readability-redundant-declaration)
tree add_stmt(tree) __attribute__((weak));
stmt_tree current_stmt_tree() __attribute__((weak));
void keep_next_level() __attribute__((weak));     // C
void keep_next_level(bool) __attribute__((weak)); // C++
// NOLINTEND(readability-redundant-declaration)

namespace tagprof
{
namespace
{

bool is_c()
{
    void (*keep_in_c)() = keep_next_level;

    return keep_in_c;
}

// The parser is at the function's closing brace, where it puts the code that it makes up.  That of
// C knows only the start of the brace's line as its place.
void extend(position &last, location_t location)
{
    const position brace =
        std::max(position_of(input_location),
                 position_of(cfun ? cfun->function_end_locus : UNKNOWN_LOCATION));

    for (const position &where : {position_of(location), position_of(get_finish(location))})
        if (where < brace)
            last = std::max(last, where);
}

tree extend_over_tree(tree *node, int *walk_subtrees, void *data)
{
    position &last = *static_cast<position *>(data);

    if (TYPE_P(*node))
        *walk_subtrees = false;
    else if (EXPR_P(*node))
        extend(last, EXPR_LOCATION(*node));
    if (TREE_CODE(*node) == DECL_EXPR && VAR_P(DECL_EXPR_DECL(*node)))
        walk_tree_without_duplicates(&DECL_INITIAL(DECL_EXPR_DECL(*node)), extend_over_tree, data);
    return NULL_TREE;
}

// The first real thing that STATEMENT does.
tree unwrapped(tree statement)
{
    if (TREE_CODE(statement) == CLEANUP_POINT_EXPR || TREE_CODE(statement) == EXPR_STMT ||
        CONVERT_EXPR_P(statement))
        return unwrapped(TREE_OPERAND(statement, 0));
    if (TREE_CODE(statement) == STATEMENT_LIST)
        for (statement_marker node = STATEMENT_LIST_HEAD(statement); node; node = node->next)
            if (!is_filler(node->stmt))
                return unwrapped(node->stmt);
    return statement;
}

// What follows the declaration of an object with a destructor, or of a variable-length array, may
// be nested in a statement that stands for no source.
tree nested_remainder(tree statement)
{
    if (TREE_CODE(statement) == CLEANUP_STMT)
        return TREE_OPERAND(statement, 0);
    if (TREE_CODE(statement) != BIND_EXPR || BIND_EXPR_BLOCK(statement) ||
        !BIND_EXPR_BODY(statement))
        return statement;

    tree first = unwrapped(BIND_EXPR_BODY(statement));
    tree size = TREE_CODE(first) == DECL_EXPR ? DECL_SIZE(DECL_EXPR_DECL(first)) : NULL_TREE;
    return size && !TREE_CONSTANT(size) ? BIND_EXPR_BODY(statement) : statement;
}

// Appends the trees from NODE on.
void collect(statement_marker node, std::vector<tree> &trees, size_t limit)
{
    for (; node && trees.size() < limit; node = node->next) {
        tree statement = node->stmt;
        while (statement && nested_remainder(statement) != statement)
            statement = nested_remainder(statement);
        if (statement && TREE_CODE(statement) == STATEMENT_LIST)
            collect(STATEMENT_LIST_HEAD(statement), trees, limit);
        else if (statement && !is_filler(statement))
            trees.push_back(statement);
    }
}

// Whether NEXT is more of the declaration whose latest part ended at LAST: an initialisation, or
// anything on the same line.
bool continues_declaration(tree next, const position &last)
{
    tree bare = unwrapped(next);
    tree callee =
        TREE_CODE(bare) == CALL_EXPR && CALL_EXPR_FN(bare) ? get_callee_fndecl(bare) : NULL_TREE;
    position where =
        position_of(TREE_CODE(bare) == DECL_EXPR ? DECL_SOURCE_LOCATION(DECL_EXPR_DECL(bare))
                                                 : EXPR_LOCATION(next));

    return TREE_CODE(bare) == INIT_EXPR || (callee && DECL_CXX_CONSTRUCTOR_P(callee)) ||
           where.empty() || last.empty() || LOCATION_LINE(where[0]) == LOCATION_LINE(last[0]);
}

// Whether the statement TREES[0] goes on with TREES[I], when what came before ended at LAST.
bool continues(const std::vector<tree> &trees, size_t i, const position &last)
{
    tree first = unwrapped(trees[0]);
    tree next = unwrapped(trees[i]);

    // An arm runs up to the next label that has a statement before it.
    if (TREE_CODE(first) == CASE_LABEL_EXPR)
        return TREE_CODE(next) != CASE_LABEL_EXPR || TREE_CODE(trees[i - 1]) == CASE_LABEL_EXPR;
    if (TREE_CODE(first) == DECL_EXPR && continues_declaration(trees[i], last))
        return true;

    // In C90, a `for` loop has no scope, and follows its own initialisation in the list.
    position where = position_of(EXPR_LOCATION(trees[i]));
    return !where.empty() && where < last;
}

} // namespace

bool is_filler(tree statement)
{
    return TREE_CODE(statement) == DEBUG_BEGIN_STMT || TREE_CODE(statement) == PREDICT_EXPR ||
           TREE_CODE(statement) == LABEL_EXPR || IS_EMPTY_STMT(statement);
}

position end_of(tree statement)
{
    position last;

    walk_tree_without_duplicates(&statement, extend_over_tree, &last);
    return last;
}

statement_marker mark_next_statement()
{
    add_stmt(build_empty_stmt(UNKNOWN_LOCATION));
    if (is_c()) {
        keep_next_level();
    } else {
        keep_next_level(true);
        // Unlike an empty statement, this may stand in a constexpr function of C++11.
        STATEMENT_LIST_TAIL(cur_stmt_list)->stmt = alloc_stmt_list();
    }
    return STATEMENT_LIST_TAIL(cur_stmt_list);
}

statement_marker mark_if_mistakable_for_body()
{
    const unsigned depth_of_body = 2;

    if (BUILDING_GCC_MAJOR >= 12 || !is_c() || stmt_list_stack->length() <= depth_of_body)
        return nullptr;
    for (statement_marker node = STATEMENT_LIST_HEAD(cur_stmt_list); node; node = node->next)
        if (!is_filler(node->stmt))
            return nullptr;
    add_stmt(build_empty_stmt(UNKNOWN_LOCATION));
    return STATEMENT_LIST_TAIL(cur_stmt_list);
}

position end_of_marked_statement(statement_marker marker)
{
    // Looking only as far as needed keeps a function with thousands of tags linear.
    for (size_t limit = 4;; limit *= 4) {
        std::vector<tree> trees;
        position last;
        size_t taken = 0;

        collect(marker->next, trees, limit);
        for (; taken < trees.size() && (taken == 0 || continues(trees, taken, last)); taken++)
            walk_tree_without_duplicates(&trees[taken], extend_over_tree, &last);
        if (taken < limit)
            return last;
    }
}

} // namespace tagprof
