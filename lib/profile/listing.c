#include "lib/profile/listing.h"

#include <string.h>

struct ranking {
    struct profile *profile;
    uint32_t metric;
    struct table functions;
};

static void add_heat(void *state, const struct fact *fact)
{
    struct ranking *ranking = state;
    struct profile *profile = ranking->profile;
    const struct code *code = profile_code_at(profile, fact->place.code);
    const struct compiled_function function = compiled_function_of(code);

    if (code->symbol == NO_INDEX)
        return;

    const uint32_t known = table_count(&ranking->functions);
    struct hot_function *hot = TABLE_GET(&ranking->functions, function, struct hot_function);
    if (table_count(&ranking->functions) > known)
        *hot = (struct hot_function){function, .label = profile_symbol_label(profile, code)};
    if (code->address)
        hot->address = code->address;
    else if (fact->metric == ranking->metric)
        hot->cost += (double)fact->amount.self;
    else if (fact->metric == profile_metric_in(profile, ROLE_INSTRUCTIONS))
        hot->instructions += (uint64_t)fact->amount.self;
}

static int hottest_first(const void *left, const void *right)
{
    const struct hot_function *a = left;
    const struct hot_function *b = right;

    if (a->cost != b->cost)
        return COMPARE(b->cost, a->cost);
    return a->instructions != b->instructions ? COMPARE(b->instructions, a->instructions)
                                              : COMPARE(a->function.symbol, b->function.symbol);
}

hot_function_array find_hot_functions(struct selector *selector)
{
    struct ranking ranking = {selector->profile, .metric = profile_main_metric(selector->profile)};
    hot_function_array functions = {0};

    select_costs(selector, add_heat, &ranking);
    select_details(selector, add_heat, &ranking);
    for (uint32_t i = 0; i < table_count(&ranking.functions); i++)
        array_push(&functions, *(const struct hot_function *)table_value(&ranking.functions, i));
    array_sort(&functions, hottest_first);
    table_free(&ranking.functions);
    return functions;
}

struct lister {
    struct listing *listing;
    struct profile *profile;
    struct profile_module *module;
    const struct dictionary_function *function; /* Null outside instrumented code.  */
    int64_t *frequencies;
};

static const struct isa *isa_of(const struct profile *profile)
{
    return isa_find(profile_metadata_value(profile, "architecture"));
}

const char *listing_absence(const struct profile *profile)
{
    return isa_of(profile)
               ? "its machine code is not in the recording"
               : "its machine code is for an architecture that this tagprof cannot decode";
}

/* The assembler jumps over long padding, and the linker fills the byte that is left when it makes a
   jump direct.  ADDRESS is that of the listing's next instruction.  */
static bool is_jumped_over(const struct listing *listing, const struct dictionary_range *range,
                           uint64_t address)
{
    if (address == range->start || !listing->instructions.count)
        return false;

    const struct listed_instruction *previous = array_last(&listing->instructions);
    return (range->kind == RANGE_PADDING || address + 1 == range->end) &&
           (!previous->falls_through || previous->count == 0);
}

static void add_instruction(struct lister *lister, uint64_t address, const uint8_t *bytes,
                            const struct instruction *decoded)
{
    struct profile *profile = lister->profile;
    const struct dictionary_function *function;
    const struct dictionary_range *range =
        dictionary_find(&lister->module->dictionary, decoded->target, &function);
    char *text =
        range && function != lister->function && function->entry == decoded->target
            ? memory_format(
                  "%s <%s>", decoded->text,
                  profile_text(profile, module_name(lister->module, profile,
                                                    dictionary_unit_of(&lister->module->dictionary,
                                                                       function),
                                                    function->symbol)))
            : memory_format("%s", decoded->text);
    struct listed_instruction listed = {address,
                                        table_pool(&profile->strings, text),
                                        module_code(lister->module, profile, address, NO_INDEX),
                                        NO_INDEX,
                                        NO_INDEX,
                                        false,
                                        decoded->is_branch && decoded->falls_through,
                                        UNKNOWN_COUNT,
                                        -1,
                                        bytes,
                                        decoded->size,
                                        decoded->target,
                                        decoded->falls_through || decoded->is_call,
                                        NO_INDEX};

    free(text);
    range = dictionary_find(&lister->module->dictionary, address, &function);
    if (range && range->kind == RANGE_GAP)
        return;
    if (range && lister->function && function == lister->function) {
        listed.tags = unit_tags(profile, dictionary_unit_of(&lister->module->dictionary, function),
                                range->context);
        listed.block = profile_code_at(profile, listed.code)->block;
        listed.edge = range->edge;
        listed.is_added = range->kind == RANGE_OVERHEAD;
        listed.count = listed.is_added ? UNKNOWN_COUNT : lister->frequencies[range->edge];
        if (listed.count > 0 && is_jumped_over(lister->listing, range, address))
            listed.count = 0;
    }
    array_push(&lister->listing->instructions, listed);
}

static void add_piece(struct lister *lister, uint64_t address)
{
    const struct code_piece *piece = array_floor(&lister->module->pieces, address);
    struct instruction decoded;

    if (!piece || address - piece->address >= piece->bytes.count || !lister->listing->isa)
        return;
    for (size_t at = 0; at < piece->bytes.count; at += decoded.size) {
        if (!lister->listing->isa->decode(piece->bytes.items + at, piece->bytes.count - at,
                                          piece->address + at, &decoded))
            decoded = (struct instruction){.size = 1, .text = "(unknown)"};
        add_instruction(lister, piece->address + at, piece->bytes.items + at, &decoded);
    }
}

/* Those on a cycle of edges that cannot be counted.  */
static void hide_unknown_edges(const struct dictionary_function *function, int64_t *frequencies)
{
    bool *scratch = MEMORY_NEW(bool, 2 * function->steps.count);
    struct flow_solver solver;
    bool has_cycle = false;

    ARRAY_EACH (edge, &function->graph.edges)
        has_cycle |= edge->role == FLOW_UNCOUNTED;
    if (flow_solver_init(&solver, &function->graph) && has_cycle)
        for (uint32_t i = function->segment_count; i < function->graph.edges.count; i++)
            if (!flow_expression(&solver, i, scratch, scratch + function->steps.count))
                frequencies[i] = UNKNOWN_COUNT;
    flow_solver_free(&solver);
    free(scratch);
}

static bool has_own_tag(struct profile *profile, const struct module_function *function,
                        struct condition condition)
{
    struct selector selector = {profile, .conditions = &(condition_array){&condition, 1, 1}};
    struct place place = place_of(NO_INDEX, NO_INDEX, EXTENT_STACK);
    bool has_tag = false;

    condition.is_negated = false;
    ARRAY_EACH (part, &function->parts) {
        has_tag =
            has_tag ||
            (condition.value && part->linked != place.tags &&
             selector_accepts_share(&selector, (struct place){NO_INDEX, NO_INDEX, part->linked,
                                                              NO_INDEX, NO_INDEX, EXTENT_STACK}));
        place.tags = part->linked;
    }
    selector_free(&selector);
    return has_tag;
}

condition_array conditions_on_runs(struct profile *profile, const condition_array *conditions,
                                   struct compiled_function function)
{
    condition_array chosen =
        conditions_of_kinds(conditions, key_range(KEY_THREAD, KEY_HOST) | 1u << KEY_PHASE);
    struct profile_module *module;
    const struct dictionary_function *compiled =
        profile_compiled(profile, function.module, function.copy, &module);

    ARRAY_EACH (condition, conditions) {
        bool is_callers =
            compiled && condition->key.kind == KEY_LEVEL && profile_follows_tags(profile);

        ARRAY_EACH (other, conditions)
            is_callers =
                is_callers &&
                !(other->key.kind == KEY_LEVEL && other->key.level == condition->key.level &&
                  has_own_tag(profile, module_function(module, compiled), *other));
        if (is_callers)
            array_push(&chosen, *condition);
    }
    return chosen;
}

static int64_t *sum_runs(const struct lister *lister, const condition_array *places)
{
    const struct dictionary_function *function = lister->function;
    const struct module_function *recorded = module_function(lister->module, function);
    int64_t *sums = MEMORY_NEW(int64_t, function->graph.edges.count);
    struct selector selector = {.profile = lister->profile, .conditions = places};
    const bool is_known = recorded->is_counted && !selection_lacks_counts(&selector);

    ARRAY_EACH (run, &recorded->runs)
        if (selector_accepts_share(&selector, run->place))
            for (size_t i = 0; i < function->graph.edges.count; i++)
                sums[i] = (int64_t)((uint64_t)sums[i] + (uint64_t)run->frequencies[i]);
    for (size_t i = 0; !is_known && i < function->graph.edges.count; i++)
        sums[i] = UNKNOWN_COUNT;
    if (is_known)
        hide_unknown_edges(function, sums);
    selector_free(&selector);
    return sums;
}

/* The back links of a counted loop lead through a block with no code, which is left out.  */
static void add_graph(struct lister *lister)
{
    const struct dictionary_function *function = lister->function;
    struct listing *listing = lister->listing;
    uint32_t *onward = MEMORY_NEW(uint32_t, function->segment_count);
    uint32_t counters = 0;

    ARRAY_EACH (edge, &function->graph.edges) {
        const size_t i = (size_t)(edge - function->graph.edges.items);
        const uint32_t counter = edge->role == FLOW_COUNTED ? counters++ : NO_INDEX;

        if (i < function->segment_count)
            array_push(&listing->blocks, {lister->frequencies[i], counter, false, -1, 0});
        else if (edge->from != OUTSIDE_NODE && edge->to != OUTSIDE_NODE)
            array_push(&listing->edges,
                       {segment_of_node(edge->from), segment_of_node(edge->to),
                        lister->frequencies[i], counter,
                        function->link_kinds.items[i - function->segment_count] == LINK_BRANCH,
                        false, (uint32_t)i});
    }
    ARRAY_EACH (range, &function->ranges)
        if (range->edge < function->segment_count)
            listing->blocks.items[range->edge].is_present = true;
    ARRAY_EACH (edge, &listing->edges)
        onward[edge->from] = edge->to;

    size_t kept = 0;
    ARRAY_EACH (edge, &listing->edges) {
        struct listed_edge joined = *edge;
        for (uint32_t steps = 0;
             !listing->blocks.items[joined.to].is_present && steps < function->segment_count;
             steps++) {
            joined.counter = joined.counter == NO_INDEX ? listing->blocks.items[joined.to].counter
                                                        : joined.counter;
            joined.to = onward[joined.to];
        }
        if (listing->blocks.items[edge->from].is_present || edge->from == 0)
            listing->edges.items[kept++] = joined;
    }
    listing->edges.count = kept;
    free(onward);
}

static int by_source(const void *left, const void *right)
{
    const struct listed_edge *a = left;
    const struct listed_edge *b = right;

    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(b->count, a->count);
}

/* By a search in depth, from the entry and then from any block that it did not reach.  */
static void find_back_edges(struct listing *listing)
{
    struct visit {
        uint32_t next; /* Its next edge.  */
        enum {
            UNSEEN,
            OPEN,
            DONE
        } state;
    } *visits = MEMORY_NEW(struct visit, listing->blocks.count);
    index_array path = {0};

    array_sort(&listing->edges, by_source);
    for (size_t i = listing->edges.count; i--;)
        visits[listing->edges.items[i].from].next = (uint32_t)i;
    for (uint32_t root = 0; root < listing->blocks.count; root++) {
        if (visits[root].state == UNSEEN)
            array_push(&path, root);
        while (path.count) {
            struct visit *top = &visits[*array_last(&path)];
            struct listed_edge *edge =
                top->next < listing->edges.count &&
                        listing->edges.items[top->next].from == *array_last(&path)
                    ? &listing->edges.items[top->next++]
                    : NULL;

            top->state = edge ? OPEN : DONE;
            if (!edge)
                path.count--;
            else if (visits[edge->to].state == UNSEEN)
                array_push(&path, edge->to);
            else
                edge->leads_back = visits[edge->to].state == OPEN;
        }
    }
    array_free(&path);
    free(visits);
}

static void find_rates(struct listing *listing)
{
    struct tally {
        uint32_t branches;
        uint32_t falls;
        bool is_unknown;
        double taken;
        double returns;
    } *tallies = MEMORY_NEW(struct tally, listing->blocks.count);

    ARRAY_EACH (edge, &listing->edges) {
        tallies[edge->from].branches += edge->is_branch;
        tallies[edge->from].falls += !edge->is_branch;
        tallies[edge->from].taken += edge->is_branch ? (double)edge->count : 0;
        tallies[edge->to].returns += edge->leads_back ? (double)edge->count : 0;
        tallies[edge->to].is_unknown |= edge->leads_back && edge->count < 0;
    }
    ARRAY_EACH (block, &listing->blocks) {
        const struct tally *tally = &tallies[block - listing->blocks.items];
        const double count = (double)block->count;

        if (count > 0 && tally->branches == 1 && tally->falls == 1 && tally->taken >= 0)
            block->taken = tally->taken / count;
        if (tally->returns > 0 && count > tally->returns && !tally->is_unknown)
            block->trips = count / (count - tally->returns);
    }

    /* A block may have an earlier one in inline assembly, or a first of two for one comparison.  */
    for (size_t i = listing->instructions.count; i--;) {
        struct listed_instruction *listed = &listing->instructions.items[i];
        if (listed->is_conditional && !listed->is_added && listed->block != NO_INDEX &&
            tallies[listed->block].branches) {
            listed->taken = listing->blocks.items[listed->block].taken;
            tallies[listed->block].branches = 0;
        }
    }
    free(tallies);
}

static void list_instrumented(struct lister *lister, const condition_array *conditions)
{
    const struct dictionary_range *ranges = lister->function->ranges.items;

    lister->frequencies = sum_runs(lister, conditions);
    ARRAY_EACH (range, &lister->function->ranges)
        if (range == ranges || range[-1].end != range->start)
            add_piece(lister, range->start);
    add_graph(lister);
    find_back_edges(lister->listing);
    find_rates(lister->listing);
    free(lister->frequencies);
}

void listing_make(struct listing *listing, struct profile *profile,
                  const condition_array *conditions, const struct hot_function *hot)
{
    condition_array places = conditions_on_runs(profile, conditions, hot->function);

    *listing = (struct listing){.isa = isa_of(profile)};
    ARRAY_EACH (module, &profile->modules) {
        struct lister lister = {listing, profile, *module, NULL, NULL};
        const uint32_t index = hot->function.copy - (*module)->first_copy;

        if ((*module)->name != hot->function.module)
            continue;
        if (index < (*module)->dictionary.functions.count) {
            lister.function = &(*module)->dictionary.functions.items[index];
            list_instrumented(&lister, &places);
        } else if (hot->function.copy == NO_INDEX && !listing->instructions.count) {
            add_piece(&lister, hot->address);
        }
    }
    array_free(&places);
}

/* The instruction that JUMP leads to, if that is in the listing.  */
static struct listed_instruction *target_of(const struct listing *listing,
                                            const struct listed_instruction *jump)
{
    struct listed_instruction *target = array_floor(&listing->instructions, jump->target);
    const bool is_call = jump->falls_through && !jump->is_conditional;

    return target && target->address == jump->target && !is_call ? target : NULL;
}

void listing_guess_blocks(struct listing *listing)
{
    const struct listed_instruction *end = array_end(&listing->instructions);
    bool is_open = false;

    ARRAY_EACH (listed, &listing->instructions)
        if (target_of(listing, listed))
            target_of(listing, listed)->block = 0;
    ARRAY_EACH (listed, &listing->instructions) {
        if (!is_open || listed->block == 0)
            array_push(&listing->blocks, {UNKNOWN_COUNT, NO_INDEX, true, -1, 0});
        listed->block = (uint32_t)listing->blocks.count - 1;
        is_open = listed->falls_through && !listed->is_conditional;
    }
    ARRAY_EACH (listed, &listing->instructions) {
        const struct listed_instruction *target = target_of(listing, listed);

        if (target)
            array_push(&listing->edges,
                       {listed->block, target->block, UNKNOWN_COUNT, NO_INDEX, true, false, 0});
        if (listed->falls_through && listed + 1 < end && listed[1].block != listed->block)
            array_push(&listing->edges,
                       {listed->block, listed[1].block, UNKNOWN_COUNT, NO_INDEX, false, false, 0});
    }
    find_back_edges(listing);
}

void listing_free(struct listing *listing)
{
    array_free(&listing->instructions);
    array_free(&listing->blocks);
    array_free(&listing->edges);
}
