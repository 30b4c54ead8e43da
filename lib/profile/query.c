#include "lib/abi/registry.h"
#include "lib/profile/formula.h"
#include "lib/profile/summing.h"

const char *const detail_names[DETAIL_COUNT] = {"id", "at"};

static const struct metric *metric_of(const struct summing *summing, const struct fact *fact)
{
    return &summing->profile->metrics.items[fact->metric];
}

/* Whether the query can tell what the callees of a row cost in METRIC.  */
static bool knows_totals(const struct summing *summing, const struct metric *metric)
{
    if (metric->role == ROLE_INSTRUCTIONS)
        return summing_involves(summing, KEY_MODULE, KEY_PATH)
                   ? summing->has_inclusive
                   : summing->follows_tags || !summing_involves(summing, KEY_LEVEL, KEY_LEVEL);
    return !(metric_is_sampled(metric) || metric->resource) || !summing->profile->lacks_stacks ||
           !summing_involves(summing, KEY_MODULE, KEY_PATH);
}

static void start_row(struct summing *summing, struct row *row)
{
    const size_t count = summing->profile->metrics.count;

    row->thread = NO_INDEX;
    row->amounts = arena_new(&summing->answer->storage.arena, count * sizeof *row->amounts);
    for (size_t i = 0; i < count; i++)
        row->amounts[i] = NO_AMOUNT;
}

struct row *summing_row(struct summing *summing, const struct place *place)
{
    struct profile *profile = summing->profile;
    struct table *storage = &summing->answer->storage;
    index_array *values = &summing->values;

    values->count = 0;
    ARRAY_EACH (key, summing->keys)
        array_push(values, key_value(profile, &summing->selector.cache, key, place));

    struct row *row =
        table_get(storage, values->items, values->count * sizeof(uint32_t), sizeof *row);
    if (!row->amounts) {
        start_row(summing, row);
        row->values = arena_new(&storage->arena, values->count * sizeof(const char *));
        row->details = arena_new(&storage->arena, values->count * sizeof *row->details);
        for (size_t i = 0; i < values->count; i++)
            row->values[i] = profile_text(profile, values->items[i]);
        array_push(&summing->answer->rows, row);
    }
    row->encloses |= summing->is_enclosing;
    for (size_t i = 0; i < summing->details.count && !summing->is_enclosing; i++) {
        const char **held = &row->details[i / DETAIL_COUNT][i % DETAIL_COUNT];
        const uint32_t parameter = summing->details.items[i];
        const char *value =
            parameter == NO_INDEX
                ? NULL
                : profile_text(profile, profile_tag_at(profile, place->tags, parameter));

        *held = !row->has_own_place || *held == value ? value : NULL;
    }
    row->has_own_place |= !summing->is_enclosing;
    if (selector_lacks_counts(&summing->selector, summing->keys, place))
        row->lacks_counts = true;
    row->thread = row->thread == NO_INDEX ? place->thread : row->thread;
    if (place->extent == EXTENT_TIMED && !row->latency)
        row->latency = arena_new(&storage->arena, sizeof *row->latency);
    return row;
}

static void add_to(struct summing *summing, struct row *row, const struct fact *fact, quantity self,
                   quantity total)
{
    row->amounts[fact->metric] =
        amount_combine(metric_of(summing, fact)->combination, row->amounts[fact->metric],
                       (struct amount){self, total});
}

/* What adds nothing to a combination.  */
static quantity neutral(const struct metric *metric)
{
    return metric->combination == COMBINE_MINIMUM   ? INFINITY
           : metric->combination == COMBINE_MAXIMUM ? -INFINITY
                                                    : 0;
}

/* Adds the COSTS of a stack at PLACE to its own row, and to the totals of its callers' rows.
   Returns whether any of those is selected.  */
static bool add_to_rows(struct summing *summing, struct place place, const fact_array *costs,
                        bool is_measured)
{
    const size_t serial = summing->serial;
    bool climbs = is_measured;
    bool is_reached = false;

    ARRAY_EACH (cost, costs)
        climbs |= knows_totals(summing, metric_of(summing, cost));
    climbs &= summing_involves(summing, KEY_MODULE, KEY_PATH);
    for (bool is_first = true; is_first || (climbs && place.code != NO_INDEX); is_first = false) {
        const bool is_own = is_first && !summing->is_enclosing;
        struct row *row =
            selector_accepts(&summing->selector, &place) ? summing_row(summing, &place) : NULL;

        /* A recursive function has each amount once.  */
        if (row && row->last_summed != serial) {
            row->last_summed = serial;
            row->has_measured_stacks |= is_measured;
            summing->answer->whole.has_measured_stacks |= is_measured && is_own;
            ARRAY_EACH (cost, costs) {
                const struct metric *metric = metric_of(summing, cost);
                const quantity self = cost->amount.self;

                if (is_own || metric->combination != COMBINE_NEVER)
                    add_to(summing, row, cost, is_own ? self : neutral(metric), self);
                if (is_own)
                    add_to(summing, &summing->answer->whole, cost, self, self);
            }
        }
        is_reached |= row != NULL;
        if (place.code != NO_INDEX)
            place.code = profile_code_at(summing->profile, place.code)->caller;
    }
    return is_reached;
}

/* The same for each way of putting enclosing tags in the place of PLACE's own, at the nested levels
   from the FIRST on.  */
static bool add_to_enclosing(struct summing *summing, struct place place, const fact_array *costs,
                             size_t first)
{
    struct profile *profile = summing->profile;
    index_array names = {0};
    bool is_reached = false;

    for (size_t i = first; i < summing->nested_levels.count; i++) {
        const uint32_t level = summing->nested_levels.items[i];

        profile_enclosing_tags(profile, place.tags, level, &names);
        ARRAY_EACH (name, &names) {
            struct place outer = place;

            outer.tags = profile_join_tags(
                profile, profile_tag_set(profile, &(struct profile_tag){level, *name}, 1),
                place.tags);
            is_reached |= add_to_rows(summing, outer, costs, false);
            is_reached |= add_to_enclosing(summing, outer, costs, i + 1);
        }
    }
    array_free(&names);
    return is_reached;
}

static void add_stack(struct summing *summing, struct place place, const fact_array *costs,
                      bool is_measured)
{
    summing->serial++;

    bool is_reached = add_to_rows(summing, place, costs, is_measured);
    summing->is_enclosing = true;
    is_reached |= add_to_enclosing(summing, place, costs, 0);
    summing->is_enclosing = false;
    ARRAY_EACH (cost, costs)
        add_to(summing, &summing->answer->reached, cost, cost->amount.self,
               is_reached ? cost->amount.self : 0);
}

/* The number of the function that CODE is in, among those that SUMMING has met.  */
static uint32_t function_number(struct summing *summing, uint32_t code)
{
    const struct code *at = code == NO_INDEX ? NULL : profile_code_at(summing->profile, code);
    const uint32_t id[] = {at ? at->function : NO_INDEX, at ? at->module : NO_INDEX,
                           at ? at->home : NO_INDEX};

    table_get(&summing->functions, id, sizeof id, sizeof(bool));
    return table_find(&summing->functions, id, sizeof id);
}

static bool *lacks_total(struct summing *summing, uint32_t code)
{
    return table_value(&summing->functions, function_number(summing, code));
}

/* Whether PLACE is a call that comes back to its caller, so that its cost is stated once for each
   level of the recursion.  A file cannot give the totals of the functions on such a cycle.  */
static bool is_in_cycle(struct summing *summing, const struct place *place)
{
    const uint32_t caller = place->extent == EXTENT_PATH && place->code != NO_INDEX
                                ? profile_code_at(summing->profile, place->code)->caller
                                : NO_INDEX;

    return caller != NO_INDEX &&
           (function_number(summing, caller) == function_number(summing, place->code) ||
            (*lacks_total(summing, caller) && *lacks_total(summing, place->code)));
}

/* Adds COSTS whose totals are stated.  Those overlap, so they make a sum only within one function.
 */
static void add_stated(struct summing *summing, const struct place *place, const fact_array *costs,
                       bool has_row)
{
    const bool is_by_code = summing_involves(summing, KEY_MODULE, KEY_PATH);
    const bool is_selected = selector_accepts(&summing->selector, place);
    struct row *row = has_row && is_selected ? summing_row(summing, place) : NULL;

    if (row && is_by_code && costs->count) {
        const uint32_t function = 1 + function_number(summing, place->code);

        row->function = !row->function || row->function == function ? function : NO_INDEX;
    }
    ARRAY_EACH (cost, costs) {
        const quantity self = cost->amount.self;
        const quantity total =
            isnan(self) && is_in_cycle(summing, place) ? NAN : cost->amount.total;
        const bool is_part_of_run = place->extent == EXTENT_FLAT || place->extent == EXTENT_TIMED;

        add_to(summing, &summing->answer->reached, cost, is_part_of_run ? self : 0,
               row && summing->selects_code && !isnan(total) ? total : 0);
        if (row)
            add_to(summing, row, cost, self,
                   place->extent == EXTENT_TIMED ? total
                   : !is_by_code                 ? self
                   : row->function == NO_INDEX   ? NAN
                                                 : total);
        if (is_selected && is_part_of_run)
            add_to(summing, &summing->answer->whole, cost, self, self);
    }
    if (row)
        row->overlaps |= place->extent == EXTENT_OVERLAP;
}

static bool has_tag_for(const struct summing *summing, const struct key *key,
                        const struct place *place)
{
    return key->kind == KEY_LEVEL &&
           profile_tag_at(summing->profile, place->tags, key->level) != NO_INDEX;
}

static bool has_involved_tag(const struct summing *summing, const struct place *place)
{
    bool has_tag = false;

    ARRAY_EACH (key, summing->keys)
        has_tag |= has_tag_for(summing, key, place);
    ARRAY_EACH (condition, summing->selector.conditions)
        has_tag |= has_tag_for(summing, &condition->key, place);
    return has_tag;
}

/* Whether the keys call for places of PLACE's extent.  */
static bool wants_place(const struct summing *summing, const struct place *place)
{
    switch (place->extent) {
    case EXTENT_PATH:
        return summing_involves(summing, KEY_CALLER, KEY_PATH);
    case EXTENT_OVERLAP:
        return summing_involves(summing, KEY_GROUP, KEY_FUNCTION) ||
               summing_involves(summing, KEY_PATH, KEY_PATH) || has_involved_tag(summing, place);
    case EXTENT_TIMED:
        return summing->wants_role[ROLE_WALL] &&
               profile_tag_at(summing->profile, place->tags, summing->level) != NO_INDEX;
    case EXTENT_TAGS:
        return summing_involves(summing, KEY_LEVEL, KEY_LEVEL);
    default:
        return place->extent != EXTENT_DETAIL;
    }
}

/* By caller, a flat place has a row only if no path ends in its function.  */
static bool has_row(const struct summing *summing, const struct place *place)
{
    if (place->extent == EXTENT_PATH || !table_count(&summing->with_paths))
        return true;

    const struct flat_key flat = flat_key_of(summing->profile, place);
    return table_find(&summing->with_paths, &flat, sizeof flat) == NO_INDEX;
}

/* Whether FACT has lost the tags that the query needs, which an EXTENT_TAGS has instead.  */
static bool is_parted(const struct summing *summing, const struct fact *fact)
{
    return summing->profile->has_parted_tags && fact->place.extent == EXTENT_STACK &&
           metric_of(summing, fact)->role == ROLE_INSTRUCTIONS &&
           summing_involves(summing, KEY_LEVEL, KEY_LEVEL);
}

/* Adds FACTS, which are all at PLACE, and leaves in it only those that are costs.  A place without
   any is one that a file names, and whose zeros it leaves out.  */
static void add_facts(struct summing *summing, const struct place *place, fact_array *facts,
                      size_t serial)
{
    const bool is_row = has_row(summing, place);
    bool is_measured = !facts->count;
    size_t costs = 0;

    ARRAY_EACH (fact, facts) {
        const struct metric *metric = metric_of(summing, fact);
        /* What never ran has no thread to be listed under.  */
        const bool is_unrun = place->thread == NO_INDEX && fact->amount.self == 0 &&
                              summing_involves(summing, KEY_THREAD, KEY_PHASE);

        if (metric->role == ROLE_UNCOUNTED && summing->level != NO_INDEX &&
            !summing_involves(summing, KEY_THREAD, KEY_THREAD) &&
            !summing_involves(summing, KEY_MODULE, KEY_PATH) &&
            selector_accepts(&summing->selector, place))
            summing_row(summing, place);
        is_measured |=
            (metric->role == ROLE_MEASURE && !metric->resource) || metric->role == ROLE_CALLS;
        if (!summing->wants_role[metric->role] || is_unrun || is_parted(summing, fact))
            continue;
        if (metric_is_cost(metric))
            facts->items[costs++] = *fact;
        else if (is_row)
            counts_add(summing, fact, serial);
    }
    facts->count = costs;
    if (place->extent != EXTENT_STACK && place->extent != EXTENT_TAGS)
        add_stated(summing, place, facts, is_row);
    else if (costs || is_measured)
        add_stack(summing, *place, facts, is_measured);
}

struct division {
    struct summing *summing;
    uint32_t tags; /* Of the whole.  */
    size_t serial;
};

static void add_share(void *state, const struct fact *share)
{
    const struct division *division = state;
    struct summing *summing = division->summing;
    fact_array costs = {(struct fact[]){*share}, 1, 1};

    add_facts(summing, &share->place, &costs, division->serial);
    ARRAY_EACH (key, summing->keys)
        if (key->kind == KEY_LEVEL && costs.count &&
            selector_accepts(&summing->selector, &share->place) &&
            profile_tag_at(summing->profile, division->tags, key->level) !=
                profile_tag_at(summing->profile, share->place.tags, key->level))
            summing->answer->whole.is_divided = summing_row(summing, &share->place)->is_divided =
                true;
}

static void add_place(struct summing *summing, uint32_t number)
{
    const struct place *place = profile_place_at(summing->profile, number);

    if (!wants_place(summing, place))
        return;
    profile_facts_at(summing->profile, number, &summing->facts);
    if (!summing_involves(summing, KEY_LEVEL, KEY_LEVEL) ||
        !profile_shares(summing->profile, place->tags).count) {
        add_facts(summing, place, &summing->facts, ++summing->serial);
        return;
    }
    ARRAY_EACH (fact, &summing->facts)
        selector_divide(&summing->selector, fact, add_share,
                        &(struct division){summing, place->tags, ++summing->serial});
}

/* Tells apart the amounts that are 0 from those that are not known.  */
static void finish_row(const struct summing *summing, struct row *row)
{
    ARRAY_EACH (metric, &summing->profile->metrics) {
        struct amount *amount = &row->amounts[metric - summing->profile->metrics.items];
        const bool is_everywhere =
            metric->role == ROLE_MEASURE
                ? (row->has_measured_stacks || metric->resource) &&
                      metric->combination == COMBINE_SUM
                : metric->role <= ROLE_INSTRUCTIONS || row == &summing->answer->whole;

        if (amount_is_absent(*amount) && is_everywhere && summing->wants_role[metric->role])
            *amount = (struct amount){0, 0};
        if (metric->role == ROLE_INSTRUCTIONS && row->lacks_counts)
            *amount = NO_AMOUNT;
        if (!isfinite(amount->self))
            amount->self = NAN;
        /* Counts know only the innermost tag.  */
        if (!isfinite(amount->total) || !knows_totals(summing, metric) ||
            (metric->role == ROLE_INSTRUCTIONS && row->encloses))
            amount->total = NAN;
    }
    formulas_apply(summing->profile, row);
}

static void survey_paths(struct summing *summing)
{
    const struct profile *profile = summing->profile;

    for (uint32_t i = 0; i < profile_place_count(profile); i++) {
        const struct flat_key flat = flat_key_of(profile, profile_place_at(profile, i));

        if (profile_place_at(profile, i)->extent == EXTENT_PATH)
            table_intern(&summing->with_paths, &flat, sizeof flat);
    }
    FACT_EACH (at, profile)
        if (at.fact.place.extent == EXTENT_FLAT && isnan(at.fact.amount.total) &&
            metric_of(summing, &at.fact)->role == ROLE_MEASURE)
            *lacks_total(summing, at.fact.place.code) = true;
}

/* An enclosing tag has no parameters, so rows by those have no totals with nested tags.  Nor have
   rows of code, whose totals are with their callees.  */
static void find_nested_levels(struct summing *summing)
{
    bool has_parameter = false;

    ARRAY_EACH (key, summing->keys)
        has_parameter |= key->kind == KEY_LEVEL && profile_parameter(summing->profile, key->level);
    ARRAY_EACH (key, summing->keys)
        if (key->kind == KEY_LEVEL && !has_parameter &&
            !(summing->uses & key_range(KEY_MODULE, KEY_PATH)) &&
            profile_parameter_of(summing->profile, key->level, WITHIN_KEY) != NO_INDEX)
            array_push(&summing->nested_levels, key->level);
}

static void start_summing(struct summing *summing, struct profile *profile, const key_array *keys,
                          const condition_array *conditions, unsigned involves)
{
    *summing = (struct summing){profile, keys, .selector = {profile, conditions}};
    ARRAY_EACH (key, keys) {
        summing->uses |= 1u << key->kind;
        for (enum detail detail = 0; detail < DETAIL_COUNT; detail++)
            array_push(&summing->details,
                       profile_parameter_of(profile, key->level, detail_names[detail]));
    }
    summing->involves = summing->uses | involves;
    ARRAY_EACH (condition, conditions) {
        summing->involves |= 1u << condition->key.kind;
        summing->selects_code |= key_is_code(condition->key.kind);
    }
    counts_choose(summing);
    find_nested_levels(summing);
    summing->follows_tags = profile_follows_tags(profile);
    summing->has_inclusive = inclusive_is_wanted(summing);
    if (summing_involves(summing, KEY_CALLER, KEY_PATH))
        survey_paths(summing);
}

/* Sums the PLACES with these numbers, or all if that is null.  */
static void sum(struct summing *summing, const index_array *places, struct answer *answer)
{
    const struct profile *profile = summing->profile;

    *answer = (struct answer){profile, .metric = profile_main_metric(profile),
                              .has_timings = summing->wants_role[ROLE_WALL],
                              .is_by_caller = summing_involves(summing, KEY_CALLER, KEY_CALLER),
                              .is_by_code_or_thread =
                                  summing_involves(summing, KEY_MODULE, KEY_THREAD_NAME)};
    summing->answer = answer;
    ARRAY_EACH (key, summing->keys)
        array_push(&answer->keys, *key);
    start_row(summing, &answer->whole);
    start_row(summing, &answer->reached);
    for (uint32_t i = 0; i < (places ? places->count : profile_place_count(profile)); i++)
        add_place(summing, places ? places->items[i] : i);
    if (summing->has_inclusive)
        inclusive_add(summing);
    counts_finish(summing);
    answer->whole.lacks_counts = selection_lacks_counts(&summing->selector);
    ARRAY_EACH (row, &answer->rows)
        finish_row(summing, *row);
    finish_row(summing, &answer->whole);

    /* A run may be too short for any sample.  */
    if (profile->chosen_metric == NO_INDEX && answer_has_instructions(answer) &&
        answer->metric == profile_metric_in(profile, ROLE_SAMPLES) &&
        answer->whole.amounts[answer->metric].self == 0)
        answer->metric = profile_metric_in(profile, ROLE_INSTRUCTIONS);
}

static void end_summing(struct summing *summing)
{
    selector_free(&summing->selector);
    array_free(&summing->other_levels);
    array_free(&summing->details);
    array_free(&summing->nested_levels);
    array_free(&summing->values);
    array_free(&summing->facts);
    table_free(&summing->with_paths);
    table_free(&summing->functions);
}

void profile_query(struct profile *profile, const key_array *keys,
                   const condition_array *conditions, struct answer *answer)
{
    struct summing summing;

    start_summing(&summing, profile, keys, conditions, 0);
    sum(&summing, NULL, answer);
    if (answer->has_timings)
        counts_find_latencies(&summing);
    end_summing(&summing);
    answer_sort(answer, ORDER_USUAL);
}

void profile_query_parts(struct profile *profile, const key_array *keys,
                         const condition_array *conditions, enum key_kind by, part_visitor *visit,
                         void *state)
{
    const struct key key = key_of_kind(by);
    const struct key rank = key_of_kind(KEY_RANK);
    struct table parts = {0};
    struct summing summing;
    struct answer answer;

    start_summing(&summing, profile, keys, conditions, 1u << by);
    summing.has_inclusive = false;
    for (uint32_t i = 0; i < profile_place_count(profile); i++) {
        const struct place *place = profile_place_at(profile, i);
        /* The threads of different ranks may have one number.  */
        const uint32_t value[] = {key_value(profile, &summing.selector.cache, &key, place),
                                  key_value(profile, &summing.selector.cache, &rank, place)};
        index_array *places = TABLE_GET(&parts, value, index_array);

        array_push(places, i);
    }
    for (uint32_t i = 0; i < table_count(&parts); i++) {
        sum(&summing, table_value(&parts, i), &answer);
        visit(state, profile_text(profile, *(const uint32_t *)table_key(&parts, i)), &answer);
        answer_free(&answer);
        array_free((index_array *)table_value(&parts, i));
    }
    table_free(&parts);
    end_summing(&summing);
}
