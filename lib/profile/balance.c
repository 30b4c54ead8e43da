#include "lib/profile/balance.h"

#include "lib/profile/formula.h"

static bool is_of_place(enum key_kind kind)
{
    return kind >= KEY_THREAD && kind <= KEY_HOST;
}

static size_t count_ranks(struct profile *profile, const condition_array *conditions)
{
    condition_array of_places = {0};
    struct selector selector = {.profile = profile, .conditions = &of_places};
    struct table ranks = {0};

    ARRAY_EACH (condition, conditions)
        if (is_of_place(condition->key.kind))
            array_push(&of_places, *condition);
    for (uint32_t i = 0; i < profile->threads.count; i++)
        if (profile->threads.items[i].rank != NO_INDEX &&
            selector_accepts(&selector, &(struct fact){.thread = i}))
            table_intern(&ranks, &profile->threads.items[i].rank, sizeof(uint32_t));

    const size_t count = table_count(&ranks);
    selector_free(&selector);
    array_free(&of_places);
    table_free(&ranks);
    return count;
}

static void choose_measures(const struct profile *profile, struct answer *answer)
{
    const struct profile_metric *metric = profile_main_metric(profile);

    if (metric && metric->combination == COMBINE_SUM)
        array_push(&answer->spread_names, metric->name);
    else if (answer->sums[SUM_FIRST_EVENT])
        array_push(&answer->spread_names, "samples");
    if (answer->has_instructions)
        array_push(&answer->spread_names, "instructions");
}

/* Where a file has no exclusive amounts, the inclusive ones are spread.  */
static void add_rank(const struct profile *profile, const struct answer *parts,
                     const struct row *part, struct answer *answer, struct spread **spreads)
{
    const string_array *names = &answer->spread_names;

    if (!*spreads)
        *spreads = arena_new(&answer->storage.arena, names->count * sizeof **spreads);
    for (size_t i = 0; i < names->count; i++) {
        struct spread *spread = &(*spreads)[i];
        struct amount amount;

        row_amount_named(profile, parts, part, names->items[i], &amount);

        const double cost = isnan(amount.exclusive) ? amount.inclusive : amount.exclusive;
        if (isnan(cost))
            continue;
        if (!spread->ranks || cost < spread->least)
            spread->least = cost;
        if (!spread->ranks++ || cost > spread->most) {
            spread->most = cost;
            spread->busiest = part->values[part->value_count - 1];
        }
        spread->mean += cost / (double)answer->rank_count;
    }
}

static void count_absent_ranks(const struct answer *answer, struct spread *spreads)
{
    for (size_t i = 0; spreads && i < answer->spread_names.count; i++)
        if (spreads[i].ranks < answer->rank_count && spreads[i].least > 0)
            spreads[i].least = 0;
}

/* The row of ANSWER that PART belongs to; its last key is the rank.  */
static struct row *row_above(const struct profile *profile, const struct answer *answer,
                             const struct row *part, index_array *values)
{
    values->count = 0;
    for (size_t i = 0; i + 1 < part->value_count; i++)
        array_push(values, part->values[i] ? table_find_string(&profile->strings, part->values[i])
                                           : NO_INDEX);

    const uint32_t found =
        table_find(&answer->storage, values->items, values->count * sizeof(uint32_t));
    return found == NO_INDEX ? NULL : table_value(&answer->storage, found);
}

static void spread_rows(struct profile *profile, const condition_array *conditions,
                        struct answer *answer)
{
    key_array keys = {0};
    index_array values = {0};
    struct answer parts;

    ARRAY_EACH (key, &answer->keys)
        array_push(&keys, *key);
    array_push(&keys, key_of_kind(KEY_RANK));
    query(profile, &keys, conditions, &parts);
    ARRAY_EACH (part, &parts.rows) {
        struct row *row = row_above(profile, answer, *part, &values);
        if (row && (*part)->values[answer->keys.count])
            add_rank(profile, &parts, *part, answer, &row->spreads);
    }
    ARRAY_EACH (row, &answer->rows)
        count_absent_ranks(answer, (*row)->spreads);
    answer_free(&parts);
    array_free(&values);
    array_free(&keys);
}

void answer_add_spreads(struct profile *profile, const condition_array *conditions,
                        struct answer *answer)
{
    struct key rank = key_of_kind(KEY_RANK);
    struct answer ranks;
    bool is_by_place = false;

    answer->rank_count = count_ranks(profile, conditions);
    if (answer->rank_count > 1)
        choose_measures(profile, answer);
    if (!answer->spread_names.count)
        return;
    query(profile, &(key_array){&rank, 1, 1}, conditions, &ranks);
    ARRAY_EACH (row, &ranks.rows)
        if ((*row)->values[0])
            add_rank(profile, &ranks, *row, answer, &answer->spreads);
    count_absent_ranks(answer, answer->spreads);
    answer_free(&ranks);
    ARRAY_EACH (key, &answer->keys)
        is_by_place |= is_of_place(key->kind);
    if (!is_by_place)
        spread_rows(profile, conditions, answer);
}
