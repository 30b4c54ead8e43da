#include "lib/profile/summing.h"

#include "lib/profile/tags.h"

#include <string.h>

const char *const detail_names[DETAIL_COUNT] = {"id", "at"};

/* A sum of executions over threads.  */
struct block_in_row {
    struct row *row;
    uint32_t code;
    uint32_t tags;
};

/* One compiled copy of what a row counts.  */
struct copy_in_row {
    struct row *row;
    uint32_t copy;
    uint32_t frame;
};

/* With room for a first event even if there is none.  */
static size_t sum_count(const struct profile *profile)
{
    return SUM_FIRST_EVENT + profile->events.count + 1;
}

static void note_details(struct summing *summing, struct row *row, const struct fact *fact,
                         bool is_first)
{
    for (size_t i = 0; i < summing->details.count; i++) {
        const char **held = &row->details[i / DETAIL_COUNT][i % DETAIL_COUNT];
        if (summing->details.items[i] == NO_INDEX)
            continue;

        const char *value =
            profile_text(summing->profile,
                         profile_tag_at(summing->profile, fact->tags, summing->details.items[i]));
        *held = is_first || *held == value ? value : NULL;
    }
}

struct row *row_of(struct summing *summing, const struct fact *fact)
{
    struct profile *profile = summing->profile;
    struct answer *answer = summing->answer;
    index_array *values = &summing->values;

    values->count = 0;
    ARRAY_EACH (key, &answer->keys)
        array_push(values, key_value(profile, &summing->selector.cache, key, fact));

    struct row *row =
        table_get(&answer->storage, values->items, values->count * sizeof(uint32_t), sizeof *row);
    const bool is_new = !row->self;
    if (is_new) {
        struct arena *arena = &answer->storage.arena;
        row->self = arena_new(arena, sum_count(profile) * sizeof(uint64_t));
        row->total = arena_new(arena, sum_count(profile) * sizeof(uint64_t));
        row->amounts = new_amounts(summing);
        row->values = arena_new(arena, values->count * sizeof(const char *));
        row->details = arena_new(arena, values->count * sizeof *row->details);
        for (; row->value_count < values->count; row->value_count++)
            row->values[row->value_count] = profile_text(profile, values->items[row->value_count]);
        array_push(&answer->rows, row);
    }
    note_details(summing, row, fact, is_new);
    return row;
}

bool involves(const struct summing *summing, enum key_kind first, enum key_kind last)
{
    for (enum key_kind kind = first; kind <= last; kind++)
        if (summing->uses[kind] || summing->tests[kind])
            return true;
    return false;
}

/* The finest key of the code decides what a row counts.  Instructions stand for nothing.  */
static enum metric counted_metric(const struct summing *summing)
{
    if (summing->uses[KEY_LINE] || summing->uses[KEY_PHYSICAL_LINE] || summing->uses[KEY_BLOCK])
        return METRIC_EXECUTIONS;
    if (involves(summing, KEY_LINE, KEY_BLOCK))
        return METRIC_INSTRUCTIONS;
    return summing->uses[KEY_FUNCTION] ? METRIC_FUNCTION_CALLS
           : summing->uses[KEY_SYMBOL] ? METRIC_SYMBOL_CALLS
                                       : METRIC_INSTRUCTIONS;
}

/* Symbols and blocks are of the machine code, so counts of the source say nothing of them.  */
static bool is_counted(const struct summing *summing, const struct fact *fact)
{
    const bool is_of_machine =
        involves(summing, KEY_SYMBOL, KEY_SYMBOL) || involves(summing, KEY_BLOCK, KEY_BLOCK);

    if (fact->metric == METRIC_COMPILED_EXECUTIONS)
        return is_of_machine && counted_metric(summing) == METRIC_EXECUTIONS;
    return fact->metric == counted_metric(summing) &&
           !(is_of_machine && profile_code_at(summing->profile, fact->code)->symbol == NO_INDEX);
}

static void add_count(struct summing *summing, const struct fact *fact)
{
    const struct code *code = profile_code_at(summing->profile, fact->code);
    struct row *row = row_of(summing, fact);

    if (fact->metric == METRIC_EXECUTIONS || fact->metric == METRIC_COMPILED_EXECUTIONS) {
        struct block_in_row block = {row, fact->code, fact->tags};
        if (code->file != NO_INDEX || summing->uses[KEY_BLOCK])
            *TABLE_GET(&summing->executions, block, uint64_t) += fact->value;
    } else if (fact->metric == METRIC_SYMBOL_CALLS ||
               table_find(&summing->profile->inlined, &code->function, sizeof code->function) ==
                   NO_INDEX) {
        row->has_count = true;
        /* Each parent had all the calls, and a row that has several had them once.  */
        if (row->last_fact != summing->serial)
            row->count += fact->value;
        row->last_fact = summing->serial;
    }
}

/* A line runs as often as its busiest block, in each copy that the compiler made of it.  */
static void count_executions(struct summing *summing)
{
    struct table busiest = {0};

    for (uint32_t i = 0; i < table_count(&summing->executions); i++) {
        const struct block_in_row *block = table_key(&summing->executions, i);
        const struct code *code = profile_code_at(summing->profile, block->code);
        uint64_t executions = *(const uint64_t *)table_value(&summing->executions, i);
        struct copy_in_row copy = {block->row, code->copy,
                                   summing->uses[KEY_BLOCK] ? 0 : code->frame};
        uint64_t *most = TABLE_GET(&busiest, copy, uint64_t);

        block->row->has_count = true;
        if (executions > *most) {
            block->row->count += executions - *most;
            *most = executions;
        }
    }
    table_free(&busiest);
}

static void add_sum(struct summing *summing, const struct fact *fact)
{
    const size_t serial = ++summing->serial;
    const size_t sum = sum_of_metric(fact->metric);
    const bool follows_callers = sum != SUM_INSTRUCTIONS && summing->answer->has_total_samples &&
                                 involves(summing, KEY_MODULE, KEY_PATH);

    for (struct fact outer = *fact; outer.code != NO_INDEX;
         outer.code = follows_callers ? profile_code_at(summing->profile, outer.code)->caller
                                      : NO_INDEX) {
        if (!selector_accepts(&summing->selector, &outer))
            continue;

        struct row *row = row_of(summing, &outer);
        if (outer.code == fact->code) {
            row->self[sum] += fact->value;
            summing->answer->sums[sum] += fact->value;
        }
        /* A recursive function has each sample once.  */
        if (row->last_fact != serial)
            row->total[sum] += fact->value;
        row->last_fact = serial;
    }
}

static void add_part(void *state, const struct fact *fact)
{
    struct summing *summing = state;

    if (fact_is_cost(fact))
        add_sum(summing, fact);
    else if (is_counted(summing, fact) && selector_accepts(&summing->selector, fact))
        add_count(summing, fact);
    if (fact->tags == summing->divided || !selector_accepts(&summing->selector, fact))
        return;
    ARRAY_EACH (key, &summing->answer->keys)
        summing->answer->has_shares |=
            key->kind == KEY_LEVEL &&
            profile_tag_at(summing->profile, summing->divided, key->level) !=
                profile_tag_at(summing->profile, fact->tags, key->level);
}

static void add_fact(struct summing *summing, const struct fact *fact)
{
    if (fact->metric < METRIC_FIRST_EVENT && !summing->answer->has_instructions)
        return;
    /* What never ran has no thread to be listed under.  */
    if (fact->value == 0 && fact->thread == NO_INDEX && involves(summing, KEY_THREAD, KEY_PHASE))
        return;
    summing->serial++;
    summing->divided = fact->tags;
    if (involves(summing, KEY_LEVEL, KEY_LEVEL))
        selector_divide(&summing->selector, fact, add_part, summing);
    else
        add_part(summing, fact);
}

uint32_t level_of(const struct profile *profile, const struct key *key)
{
    const struct parameter *parameter = profile_parameter(profile, key->level);
    const uint32_t level = parameter ? parameter->owner : key->level;

    return key->kind == KEY_LEVEL && profile_has_level(profile, level) ? level : NO_INDEX;
}

/* Entries are timed at one level, and know nothing of the others, nor of code.  */
static uint32_t timed_level(const struct summing *summing)
{
    const struct profile *profile = summing->profile;
    uint32_t level = NO_INDEX;
    bool is_alone =
        !involves(summing, KEY_MODULE, KEY_PATH) && !involves(summing, KEY_CPU, KEY_CPU);

    ARRAY_EACH (key, &summing->answer->keys) {
        if (level_of(profile, key) == NO_INDEX)
            continue;
        is_alone &= level == NO_INDEX || level == level_of(profile, key);
        level = level_of(profile, key);
    }
    ARRAY_EACH (condition, summing->conditions)
        is_alone &= level_of(profile, &condition->key) == NO_INDEX ||
                    level_of(profile, &condition->key) == level;
    return is_alone && profile_is_timed(profile, level) ? level : NO_INDEX;
}

static void add_times(struct row_timing *sum, const struct timed_entries *entries)
{
    sum->wall += entries->wall;
    sum->cpu += entries->cpu;
    sum->total_wall += entries->total_wall;
}

static void add_timing(struct summing *summing, const struct timed_entries *entries)
{
    struct row *row = row_of(summing, &entries->place);

    if (!row->timing)
        row->timing = arena_new(&summing->answer->storage.arena, sizeof *row->timing);
    row->has_count = true;
    row->count += entries->count;
    add_times(row->timing, entries);
    add_times(&summing->answer->timing, entries);
    ARRAY_EACH (duration, &entries->durations)
        array_push(&row->timing->durations, *duration);
}

/* By nearest rank.  */
static void find_percentiles(struct row_timing *timing)
{
    uint64_t all = 0;
    uint64_t shorter = 0;

    array_sort(&timing->durations, array_compare_keys);
    ARRAY_EACH (duration, &timing->durations)
        all += duration->count;
    ARRAY_EACH (duration, &timing->durations) {
        if (shorter < all - all / 2)
            timing->median = duration->length;
        if (shorter < all - all / 100)
            timing->percentile_99 = duration->length;
        timing->longest = duration->length;
        shorter += duration->count;
    }
    array_free(&timing->durations);
}

static void add_timings(struct summing *summing)
{
    const uint32_t level = timed_level(summing);

    summing->answer->has_timings = level != NO_INDEX;
    ARRAY_EACH (entries, &summing->profile->timings)
        if (level != NO_INDEX &&
            profile_tag_at(summing->profile, entries->place.tags, level) != NO_INDEX &&
            selector_accepts(&summing->selector, &entries->place))
            add_timing(summing, entries);
    ARRAY_EACH (row, &summing->answer->rows)
        if ((*row)->timing)
            find_percentiles((*row)->timing);
}

static int costliest_first(const void *left, const void *right)
{
    const struct row *a = *(struct row *const *)left;
    const struct row *b = *(struct row *const *)right;
    int order = COMPARE(b->cost, a->cost);

    if (!order)
        order = COMPARE(b->self[SUM_FIRST_EVENT], a->self[SUM_FIRST_EVENT]);
    if (!order)
        order = COMPARE(b->self[SUM_INSTRUCTIONS], a->self[SUM_INSTRUCTIONS]);
    if (!order)
        order = COMPARE(b->total[SUM_FIRST_EVENT], a->total[SUM_FIRST_EVENT]);
    if (!order)
        order = COMPARE(b->total_cost, a->total_cost);
    for (size_t i = 0; !order && i < a->value_count; i++)
        order = strcmp(a->values[i] ? a->values[i] : "", b->values[i] ? b->values[i] : "");
    return order;
}

static int slowest_first(const void *left, const void *right)
{
    const struct row_timing *a = (*(struct row *const *)left)->timing;
    const struct row_timing *b = (*(struct row *const *)right)->timing;
    const int order = COMPARE(b ? b->wall : 0, a ? a->wall : 0);

    return order ? order : costliest_first(left, right);
}

void answer_sort_by_samples(struct answer *answer)
{
    if (answer->has_timings)
        array_sort(&answer->rows, costliest_first);
}

void query(struct profile *profile, const key_array *keys, const condition_array *conditions,
           struct answer *answer)
{
    struct summing summing = {.profile = profile,
                              .conditions = conditions,
                              .answer = answer,
                              .selector = {profile, conditions}};

    *answer = (struct answer){.sums = MEMORY_NEW(uint64_t, sum_count(profile))};
    ARRAY_EACH (key, keys) {
        array_push(&answer->keys, *key);
        summing.uses[key->kind] = true;
        for (enum detail detail = 0; detail < DETAIL_COUNT; detail++)
            array_push(&summing.details,
                       profile_parameter_of(profile, key->level, detail_names[detail]));
    }
    ARRAY_EACH (condition, conditions)
        summing.tests[condition->key.kind] = true;

    /* Counters know neither the callers of the code that they count nor its CPU.  */
    bool by_code = involves(&summing, KEY_MODULE, KEY_PATH);
    answer->has_instructions = profile->counts != COUNTS_NONE &&
                               !involves(&summing, KEY_CALLER, KEY_PATH) &&
                               !involves(&summing, KEY_CPU, KEY_CPU);
    answer->has_total_instructions =
        answer->has_instructions && !involves(&summing, KEY_LEVEL, KEY_PATH);
    answer->has_total_samples = !by_code || !profile->lacks_stacks;

    ARRAY_EACH (fact, &profile->facts)
        add_fact(&summing, fact);
    add_timings(&summing);
    add_entries(&summing);
    count_executions(&summing);
    add_measurements(&summing);
    array_sort(&answer->rows, slowest_first);

    selector_free(&summing.selector);
    array_free(&summing.values);
    array_free(&summing.details);
    table_free(&summing.executions);
}

void answer_free(struct answer *answer)
{
    array_free(&answer->keys);
    array_free(&answer->rows);
    array_free(&answer->spread_names);
    table_free(&answer->storage);
    free(answer->sums);
}
