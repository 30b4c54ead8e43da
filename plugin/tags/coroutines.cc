#include "plugin/tags/coroutines.h"

#include "plugin/common/blocks.h"
#include "plugin/common/names.h"
#include "plugin/unit/unit.h"

#include "fold-const.h"
#include "stor-layout.h"
#include "tree-cfg.h"

namespace tagprof
{
namespace
{

const char room_name[] = "tagprof room";

// Even numbers resume, and the odd ones after them destroy.  Those below this are for the start and
// for the initial suspension.
const unsigned FIRST_AWAIT = 4;

void (*target_adjusts_class)(tree);

bool is_named(tree field, const char *name)
{
    return TREE_CODE(field) == FIELD_DECL && DECL_NAME(field) && id_equal(DECL_NAME(field), name);
}

bool is_resume_index(tree field)
{
    return is_named(field, "_Coro_resume_index") || is_named(field, "__resume_at");
}

template <typename Test> tree find_field(tree type, Test test)
{
    tree field = TYPE_FIELDS(type);

    while (field && !test(field))
        field = DECL_CHAIN(field);
    return field;
}

// GCC has laid TYPE out, and has yet to use its size.
void adjust_class(tree type)
{
    if (target_adjusts_class)
        target_adjusts_class(type);
    if (!maybe_get_identifier("tagprof_enter_") || !find_field(type, is_resume_index) ||
        !tree_fits_uhwi_p(TYPE_SIZE_UNIT(type)))
        return;

    tree room = build_decl(
        UNKNOWN_LOCATION, FIELD_DECL, get_identifier(room_name),
        build_array_type_nelts(uint64_type_node, sizeof(coroutine_tags) / sizeof(uint64_t)));
    const uint64_t start = tree_to_uhwi(TYPE_SIZE_UNIT(type));
    const uint64_t size = start + ROUND_UP(sizeof(coroutine_tags), TYPE_ALIGN_UNIT(type));

    DECL_CONTEXT(room) = type;
    DECL_ARTIFICIAL(room) = DECL_IGNORED_P(room) = true;
    layout_decl(room, 0);
    DECL_FIELD_OFFSET(room) = size_int(start);
    DECL_FIELD_BIT_OFFSET(room) = bitsize_zero_node;
    SET_DECL_OFFSET_ALIGN(room, TYPE_ALIGN(uint64_type_node));
    TYPE_FIELDS(type) = chainon(TYPE_FIELDS(type), room);
    for (tree variant = TYPE_MAIN_VARIANT(type); variant; variant = TYPE_NEXT_VARIANT(variant)) {
        TYPE_SIZE_UNIT(variant) = size_int(size);
        TYPE_SIZE(variant) = bitsize_int(size * BITS_PER_UNIT);
        SET_TYPE_MODE(variant, BLKmode);
    }
}

bool refers_to_index(tree reference)
{
    return TREE_CODE(reference) == COMPONENT_REF && is_resume_index(TREE_OPERAND(reference, 1));
}

bool switches_on_index(const gswitch *choice)
{
    tree value = gimple_switch_index(choice);

    while (TREE_CODE(value) == SSA_NAME && is_gimple_assign(SSA_NAME_DEF_STMT(value)))
        value = gimple_assign_rhs1(SSA_NAME_DEF_STMT(value));
    return refers_to_index(value);
}

// The number of the suspension that STATEMENT leads up to, or 0.
unsigned index_stored_by(const gimple *statement)
{
    return gimple_assign_single_p(statement) && refers_to_index(gimple_assign_lhs(statement)) &&
                   tree_fits_uhwi_p(gimple_assign_rhs1(statement))
               ? tree_to_uhwi(gimple_assign_rhs1(statement))
               : 0;
}

// The first statement from STORE on that has the place of its co_await, or null if the user wrote
// none.  Since GCC 14 the store itself does not, and since 15.2 it comes before await_ready.
const gimple *await_of(const function *fun, gimple *store)
{
    for (gimple_stmt_iterator at = gsi_for_stmt(store); !gsi_end_p(at); gsi_next(&at)) {
        const gimple *statement = gsi_stmt(at);

        if ((gimple_assign_single_p(statement) || is_gimple_call(statement)) &&
            !gimple_clobber_p(statement) && gimple_has_location(statement) &&
            !is_made_for_coroutine(fun, gimple_location(statement)))
            return statement;
    }
    return nullptr;
}

} // namespace

void make_room_in_coroutines()
{
    target_adjusts_class = std::exchange(targetm.cxx.adjust_class_at_definition, adjust_class);
}

bool is_actor(tree function)
{
    return strstr(linkage_name(function), ".actor");
}

bool is_coroutine_helper(const function *fun)
{
    return !is_actor(fun->decl) &&
           (fun->coroutine_component || strstr(linkage_name(fun->decl), ".destroy"));
}

bool is_transfer(const gimple *statement)
{
    const gcall *call = dyn_cast<const gcall *>(statement);

    return call && gimple_call_tail_p(call) && !gimple_call_internal_p(call) &&
           !gimple_call_fndecl(call) && is_actor(current_function_decl) &&
           get_pure_location(gimple_location(call)) ==
               get_pure_location(DECL_SOURCE_LOCATION(current_function_decl));
}

suspensions::suspensions(function *fun)
{
    std::map<unsigned, const gimple *> numbered;
    std::vector<gswitch *> switches;
    basic_block block;

    if (!is_actor(fun->decl))
        return;
    FOR_EACH_BB_FN (block, fun) {
        for (gimple *statement : statements_of(block)) {
            if (index_stored_by(statement) >= FIRST_AWAIT) {
                if (const gimple *await = await_of(fun, statement))
                    numbered[index_stored_by(statement)] = await;
                else
                    last = statement;
            }
            if (is_a<gswitch *>(statement) && switches_on_index(as_a<gswitch *>(statement)))
                switches.push_back(as_a<gswitch *>(statement));
        }
    }
    for (gswitch *choice : switches) {
        for (unsigned i = 1; i < gimple_switch_num_labels(choice); i++) {
            tree label = gimple_switch_label(choice, i);
            const auto await = numbered.find(TREE_INT_CST_LOW(CASE_LOW(label)) & ~1U);

            if (await != numbered.end()) {
                awaits[await->second].push_back(gimple_switch_edge(fun, choice, i));
                resumptions.emplace(gimple_switch_edge(fun, choice, i), await->second);
            }
        }
    }

    calculate_dominance_info(CDI_DOMINATORS);
    for (const auto &each : awaits) {
        auto dominated = get_all_dominated_blocks(CDI_DOMINATORS, gimple_bb(each.first));

        suspending.insert(dominated.begin(), dominated.end());
        dominated.release();
    }
    free_dominance_info(CDI_DOMINATORS);
}

// An actor has none of its own, but its first test has the location of the closing brace.
location_t end_of_function(const function *fun)
{
    static std::map<unsigned, location_t> ends;

    if (!is_actor(fun->decl))
        return fun->function_end_locus;

    const auto end = ends.emplace(DECL_UID(fun->decl), fun->function_end_locus);
    basic_block block;
    if (end.second)
        FOR_EACH_BB_FN (block, fun)
            for (const gimple *statement : statements_of(block))
                if (is_a<const gcond *>(statement))
                    return end.first->second = gimple_location(statement);
    return end.first->second;
}

bool is_made_for_coroutine(const function *fun, location_t location)
{
    return is_actor(fun->decl) &&
           (get_pure_location(location) == get_pure_location(DECL_SOURCE_LOCATION(fun->decl)) ||
            get_pure_location(location) == get_pure_location(end_of_function(fun)));
}

bool resume_tags(function *fun)
{
    tree pointer = DECL_ARGUMENTS(fun->decl);
    tree type = TREE_TYPE(TREE_TYPE(pointer));
    tree room = find_field(type, [](tree field) { return is_named(field, room_name); });
    const auto member = [&](tree field) {
        return build3(COMPONENT_REF, TREE_TYPE(field), build_simple_mem_ref(pointer), field,
                      NULL_TREE);
    };

    // The linker might give a public one to the ramp of a unit that made no room.
    if (!room || TREE_PUBLIC(fun->decl))
        return false;

    tree field = find_field(type, is_resume_index);
    tree index = create_tmp_reg(TREE_TYPE(field));
    tree has_run = create_tmp_reg(uint64_type_node);
    tree address = create_tmp_reg(ptr_type_node);
    for (gimple *statement : std::initializer_list<gimple *>{
             gimple_build_assign(index, member(field)),
             gimple_build_assign(has_run, NOP_EXPR, index),
             gimple_build_assign(has_run, RSHIFT_EXPR, has_run, integer_one_node),
             gimple_build_assign(address, build_fold_addr_expr(member(room))),
             gimple_build_call(stub_function("resume", void_type_node,
                                             {ptr_type_node, ptr_type_node, uint64_type_node}),
                               3, address, null_pointer_node, has_run)})
        gsi_insert_on_edge(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(fun)), statement);
    gsi_commit_edge_inserts();
    return true;
}

} // namespace tagprof
