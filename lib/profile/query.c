#include "lib/profile/query.h"

#include <string.h>

struct summing {
    struct profile *profile;
    const condition_array *conditions;
    struct answer *answer;
    struct key_cache cache;
    bool uses[KEY_KIND_COUNT];  /* As a key.  */
    bool tests[KEY_KIND_COUNT]; /* In a condition.  */
    index_array values;
    struct table executions; /* Of struct block_in_row.  */
};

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

static bool meets(struct summing *summing, const struct condition *condition,
                  const struct fact *fact)
{
    const char *value = profile_text(
        summing->profile, key_value(summing->profile, &summing->cache, &condition->key, fact));

    return value && condition->value ? strcmp(value, condition->value) == 0
                                     : value == condition->value;
}

static bool is_selected(struct summing *summing, const struct fact *fact)
{
    ARRAY_EACH (condition, summing->conditions) {
        bool met = false;
        ARRAY_EACH (other, summing->conditions)
            met = met || (other->key.kind == condition->key.kind &&
                          other->key.level == condition->key.level && meets(summing, other, fact));
        if (!met)
            return false;
    }
    return true;
}

static struct row *row_of(struct summing *summing, const struct fact *fact)
{
    struct profile *profile = summing->profile;
    struct answer *answer = summing->answer;
    index_array *values = &summing->values;

    values->count = 0;
    ARRAY_EACH (key, &answer->keys)
        array_push(values, key_value(profile, &summing->cache, key, fact));

    struct row *row =
        table_get(&answer->storage, values->items, values->count * sizeof(uint32_t), sizeof *row);
    if (!row->self) {
        struct arena *arena = &answer->storage.arena;
        row->self = arena_new(arena, sum_count(profile) * sizeof(uint64_t));
        row->total = arena_new(arena, sum_count(profile) * sizeof(uint64_t));
        row->values = arena_new(arena, values->count * sizeof(const char *));
        for (; row->value_count < values->count; row->value_count++)
            row->values[row->value_count] = profile_text(profile, values->items[row->value_count]);
        array_push(&answer->rows, row);
    }
    return row;
}

static bool involves(const struct summing *summing, enum key_kind first, enum key_kind last)
{
    for (enum key_kind kind = first; kind <= last; kind++)
        if (summing->uses[kind] || summing->tests[kind])
            return true;
    return false;
}

/* The finest key of the code decides what a row counts.  Instructions stand for nothing.  */
static enum metric counted_metric(const struct summing *summing)
{
    if (summing->uses[KEY_LINE] || summing->uses[KEY_BLOCK])
        return METRIC_EXECUTIONS;
    if (summing->tests[KEY_LINE] || summing->tests[KEY_BLOCK])
        return METRIC_INSTRUCTIONS;
    return summing->uses[KEY_FUNCTION] ? METRIC_FUNCTION_CALLS
           : summing->uses[KEY_SYMBOL] ? METRIC_SYMBOL_CALLS
                                       : METRIC_INSTRUCTIONS;
}

static void add_count(struct summing *summing, const struct fact *fact)
{
    const struct code *code = profile_code_at(summing->profile, fact->code);
    struct row *row = row_of(summing, fact);

    if (fact->metric == METRIC_EXECUTIONS) {
        struct block_in_row block = {row, fact->code, fact->tags};
        if (code->file != NO_INDEX || summing->uses[KEY_BLOCK])
            *TABLE_GET(&summing->executions, block, uint64_t) += fact->value;
    } else if (fact->metric == METRIC_SYMBOL_CALLS ||
               table_find(&summing->profile->inlined, &code->function, sizeof code->function) ==
                   NO_INDEX) {
        row->has_count = true;
        row->count += fact->value;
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

static void add_sum(struct summing *summing, const struct fact *fact, size_t serial)
{
    const size_t sum = fact->metric == METRIC_INSTRUCTIONS
                           ? SUM_INSTRUCTIONS
                           : SUM_FIRST_EVENT + fact->metric - METRIC_FIRST_EVENT;
    const bool follows_callers = sum != SUM_INSTRUCTIONS && summing->answer->has_total_samples &&
                                 involves(summing, KEY_MODULE, KEY_PATH);

    for (struct fact outer = *fact; outer.code != NO_INDEX;
         outer.code = follows_callers ? profile_code_at(summing->profile, outer.code)->caller
                                      : NO_INDEX) {
        if (!is_selected(summing, &outer))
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

static void add_fact(struct summing *summing, const struct fact *fact, size_t serial)
{
    if (fact->metric < METRIC_FIRST_EVENT && !summing->answer->has_instructions)
        return;
    /* What never ran has no thread to be listed under.  */
    if (fact->value == 0 && fact->thread == NO_INDEX && involves(summing, KEY_THREAD, KEY_PHASE))
        return;
    if (fact->metric == METRIC_INSTRUCTIONS || fact->metric >= METRIC_FIRST_EVENT)
        add_sum(summing, fact, serial);
    else if (fact->metric == counted_metric(summing) && is_selected(summing, fact))
        add_count(summing, fact);
}

static int costliest_first(const void *left, const void *right)
{
    const struct row *a = *(struct row *const *)left;
    const struct row *b = *(struct row *const *)right;
    int order = COMPARE(b->self[SUM_FIRST_EVENT], a->self[SUM_FIRST_EVENT]);

    if (!order)
        order = COMPARE(b->self[SUM_INSTRUCTIONS], a->self[SUM_INSTRUCTIONS]);
    if (!order)
        order = COMPARE(b->total[SUM_FIRST_EVENT], a->total[SUM_FIRST_EVENT]);
    for (size_t i = 0; !order && i < a->value_count; i++)
        order = strcmp(a->values[i] ? a->values[i] : "", b->values[i] ? b->values[i] : "");
    return order;
}

void query(struct profile *profile, const key_array *keys, const condition_array *conditions,
           struct answer *answer)
{
    struct summing summing = {.profile = profile, .conditions = conditions, .answer = answer};

    *answer = (struct answer){.sums = MEMORY_NEW(uint64_t, sum_count(profile))};
    ARRAY_EACH (key, keys) {
        array_push(&answer->keys, *key);
        summing.uses[key->kind] = true;
    }
    ARRAY_EACH (condition, conditions)
        summing.tests[condition->key.kind] = true;

    /* Counters know neither the callers of the code that they count nor its CPU.  */
    bool by_code = involves(&summing, KEY_MODULE, KEY_PATH);
    answer->has_instructions = profile->counts != COUNTS_NONE &&
                               !involves(&summing, KEY_PATH, KEY_PATH) &&
                               !involves(&summing, KEY_CPU, KEY_CPU);
    answer->has_total_instructions =
        answer->has_instructions && !involves(&summing, KEY_LEVEL, KEY_PATH);
    answer->has_total_samples = !by_code || !profile->lacks_stacks;

    for (size_t i = 0; i < profile->facts.count; i++)
        add_fact(&summing, &profile->facts.items[i], i + 1);
    count_executions(&summing);
    array_sort(&answer->rows, costliest_first);

    key_cache_free(&summing.cache);
    array_free(&summing.values);
    table_free(&summing.executions);
}

void answer_free(struct answer *answer)
{
    array_free(&answer->keys);
    array_free(&answer->rows);
    table_free(&answer->storage);
    free(answer->sums);
}
