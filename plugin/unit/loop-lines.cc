#include "plugin/unit/loop-lines.h"

#include "plugin/common/pass.h"

namespace tagprof
{
namespace
{

// The location of each OpenMP loop, by that of the first statement in its body.
std::map<location_t, location_t> omp_loops;

// The location of each loop's test before the vectoriser, by the loop's number.
std::map<int, location_t> scalar_tests;

// Column 0 of the line of LOCATION.  No statement is there, so feedback does not take a vector
// loop's test for the scalar one, which runs more often.
location_t start_of_line(location_t location)
{
    const line_map_ordinary *map = nullptr;

    location = linemap_resolve_location(line_table, get_pure_location(location),
                                        LRK_MACRO_EXPANSION_POINT, &map);
    if (!map || map->m_column_and_range_bits == 0)
        return UNKNOWN_LOCATION;
    return linemap_position_for_line_and_column(line_table, map, SOURCE_LINE(map, location), 0);
}

gimple *last_statement(basic_block block)
{
    return gsi_stmt(gsi_last_nondebug_bb(block));
}

// The tests that leave LOOP, but for those in its inner loops.
std::vector<gimple *> exit_tests(const class loop *loop)
{
    std::vector<gimple *> tests;
    basic_block *blocks = get_loop_body(loop);

    for (unsigned i = 0; i < loop->num_nodes; i++) {
        gimple *last = last_statement(blocks[i]);

        if (blocks[i]->loop_father == loop && last && is_a<gcond *>(last) &&
            loop_exits_from_bb_p(const_cast<class loop *>(loop), blocks[i]))
            tests.push_back(last);
    }
    free(blocks);
    return tests;
}

// Gives TEST the line of LOCATION within SCOPE, if it is a test and has none.
void locate_test(gimple *test, location_t location, tree scope)
{
    if (!test || !is_a<gcond *>(test) || gimple_has_location(test) || !scope)
        return;

    const location_t start = start_of_line(location);
    if (start != UNKNOWN_LOCATION)
        gimple_set_location(test, set_block(start, scope));
}

gimple *first_located(basic_block block)
{
    for (gimple_stmt_iterator at = gsi_start_nondebug_bb(block); !gsi_end_p(at);
         gsi_next_nondebug(&at))
        if (gimple_has_location(gsi_stmt(at)) && !is_a<glabel *>(gsi_stmt(at)))
            return gsi_stmt(at);
    return nullptr;
}

unsigned note_omp_loops(function *fun)
{
    basic_block block;

    FOR_EACH_BB_FN (block, fun) {
        const gimple *last = last_statement(block);
        const edge way_in =
            last && is_a<const gomp_for *>(last) ? find_fallthru_edge(block->succs) : nullptr;
        const gimple *first = way_in ? first_located(way_in->dest) : nullptr;

        if (!first)
            continue;

        // The statement has its pragma's line.  An index that the `for` declares has a better one.
        const tree index = gimple_omp_for_index(last, 0);
        const bool is_declared_there =
            DECL_P(index) && DECL_SOURCE_LINE(index) > gimple_lineno(last);
        omp_loops[get_pure_location(gimple_location(first))] =
            is_declared_there ? DECL_SOURCE_LOCATION(index) : gimple_location(last);
    }
    return 0;
}

// GCC does not know an outlined function's loops yet, but their tests lead to their bodies.
unsigned locate_omp_tests(function *fun)
{
    basic_block block;

    if (!optimize || omp_loops.empty())
        return 0;
    FOR_EACH_BB_FN (block, fun) {
        const gimple *first = first_located(block);
        const auto found =
            first ? omp_loops.find(get_pure_location(gimple_location(first))) : omp_loops.end();

        for (unsigned i = 0; found != omp_loops.end() && i < EDGE_COUNT(block->preds); i++)
            locate_test(last_statement(EDGE_PRED(block, i)->src), found->second,
                        gimple_block(first));
    }
    return 0;
}

unsigned note_scalar_tests(function *fun)
{
    scalar_tests.clear();
    for (const class loop *loop : *get_loops(fun))
        if (loop && loop_outer(loop))
            for (const gimple *test : exit_tests(loop))
                scalar_tests[loop->num] = gimple_location(test);
    return 0;
}

bool has_scope(tree outer, tree scope)
{
    for (tree inner = BLOCK_SUBBLOCKS(outer); inner; inner = BLOCK_CHAIN(inner))
        if (has_scope(inner, scope))
            return true;
    return outer == scope;
}

// This waits for the end of the loop passes, which unroll some loops away and may drop scopes.
unsigned locate_vector_tests(function *fun)
{
    for (const auto &scalar : scalar_tests) {
        const class loop *loop = get_loop(fun, scalar.first);

        if (loop && loop->header)
            for (gimple *test : exit_tests(loop))
                if (!gimple_has_location(test) &&
                    has_scope(DECL_INITIAL(fun->decl), LOCATION_BLOCK(scalar.second)))
                    locate_test(test, scalar.second, LOCATION_BLOCK(scalar.second));
    }
    return 0;
}

} // namespace

void keep_loop_lines(const char *plugin)
{
    add_gimple_pass(plugin, "*tagprof_omp_loops", PASS_POS_INSERT_BEFORE, "ompexp", note_omp_loops);
    add_gimple_pass(plugin, "*tagprof_omp_tests", PASS_POS_INSERT_AFTER, "ssa", locate_omp_tests);
    add_gimple_pass(plugin, "*tagprof_scalar_tests", PASS_POS_INSERT_BEFORE, "ifcvt",
                    note_scalar_tests);
    add_gimple_pass(plugin, "*tagprof_vector_tests", PASS_POS_INSERT_BEFORE, "loopdone",
                    locate_vector_tests);
}

} // namespace tagprof
