#include "lib/profile/balance.h"

/* Whether the place NUMBER has more than a thread's waits, which every thread has.  */
static bool is_work(const struct profile *profile, uint32_t number)
{
    for (enum resource each = RESOURCE_RUNNING; each <= RESOURCE_BLOCKED; each++)
        if (profile_resource(profile, each) != NO_INDEX &&
            !amount_is_absent(profile_amount(profile, number, profile_resource(profile, each))))
            return profile_resource(profile, each) == profile->chosen_metric;
    return true;
}

/* How many values of the key BY the selected threads have.  Idle threads are left out, since they
   may be no workers; an idle rank is one.  */
static size_t count_workers(struct profile *profile, const condition_array *conditions,
                            enum key_kind by)
{
    condition_array of_threads = conditions_of_kinds(conditions, key_range(KEY_THREAD, KEY_HOST));
    struct selector selector = {profile, .conditions = &of_threads};
    const struct key key = key_of_kind(by);
    bool *has_worked = MEMORY_NEW(bool, profile->threads.count + 1);
    struct table workers = {0};

    for (uint32_t i = 0; i < profile_place_count(profile) && by == KEY_THREAD; i++)
        has_worked[profile_place_at(profile, i)->thread + 1] |= is_work(profile, i);
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        const struct place place = place_of(NO_INDEX, i, EXTENT_STACK);
        const uint32_t value = key_value(profile, &selector.cache, &key, &place);

        if (value != NO_INDEX &&
            (by == KEY_RANK || has_worked[i + 1] || profile->has_folded_threads) &&
            selector_accepts(&selector, &place))
            table_intern(&workers, &value, sizeof value);
    }

    const size_t count = table_count(&workers);
    selector_free(&selector);
    array_free(&of_threads);
    table_free(&workers);
    free(has_worked);
    return count;
}

static void choose_metrics(const struct profile *profile, struct answer *answer)
{
    const uint32_t instructions = profile_metric_in(profile, ROLE_INSTRUCTIONS);
    const uint32_t first = answer->metric != NO_INDEX &&
                                   profile->metrics.items[answer->metric].combination == COMBINE_SUM
                               ? answer->metric
                               : profile_metric_in(profile, ROLE_SAMPLES);

    if (first != NO_INDEX && first != instructions)
        array_push(&answer->spread_metrics, first);
    if (answer_has_instructions(answer) &&
        (answer->spread_key == KEY_RANK || !profile->has_folded_threads))
        array_push(&answer->spread_metrics, instructions);
}

/* Adds to ROW's spreads what one WORKER has of it.  */
static void add_worker(struct answer *answer, struct row *row, const char *worker,
                       const struct row *part)
{
    const index_array *metrics = &answer->spread_metrics;

    if (!row->spreads)
        row->spreads = arena_new(&answer->storage.arena, metrics->count * sizeof *row->spreads);
    for (size_t i = 0; i < metrics->count; i++) {
        struct spread *spread = &row->spreads[i];
        const double cost = (double)amount_own(part->amounts[metrics->items[i]]);

        if (isnan(cost))
            continue;
        if (!spread->having || cost < spread->least)
            spread->least = cost;
        if (!spread->having++ || cost > spread->most) {
            spread->most = cost;
            spread->busiest = worker;
        }
        spread->mean += cost / (double)answer->spread_count;
    }
}

static void add_part(void *state, const char *worker, const struct answer *part)
{
    struct answer *answer = state;
    bool is_by_thread = false;

    if (!worker || !part->rows.count)
        return;
    add_worker(answer, &answer->whole, worker, &part->whole);
    ARRAY_EACH (key, &answer->keys)
        is_by_thread |= key_range(KEY_THREAD, KEY_HOST) >> key->kind & 1;
    for (uint32_t i = 0; i < part->rows.count && !is_by_thread; i++) {
        struct row *row = answer_row_above(answer, part, i);

        if (row)
            add_worker(answer, row, worker, part->rows.items[i]);
    }
}

static void count_absent_workers(const struct answer *answer, struct spread *spreads)
{
    for (size_t i = 0; spreads && i < answer->spread_metrics.count; i++)
        if (spreads[i].having < answer->spread_count && spreads[i].least > 0)
            spreads[i].least = 0;
}

void answer_add_spreads(struct profile *profile, const condition_array *conditions,
                        struct answer *answer)
{
    answer->spread_key = KEY_RANK;
    answer->spread_count = count_workers(profile, conditions, KEY_RANK);
    if (answer->spread_count < 2 && (profile->run.count < 2 || profile->run.is_concurrent)) {
        answer->spread_key = KEY_THREAD;
        answer->spread_count = count_workers(profile, conditions, KEY_THREAD);
    }
    if (answer->spread_count > 1)
        choose_metrics(profile, answer);
    if (!answer->spread_metrics.count)
        return;
    profile_query_parts(profile, &answer->keys, conditions, answer->spread_key, add_part, answer);
    count_absent_workers(answer, answer->whole.spreads);
    ARRAY_EACH (row, &answer->rows)
        count_absent_workers(answer, (*row)->spreads);
}

const char *answer_spread_name(const struct answer *answer, size_t n)
{
    const uint32_t metric = answer->spread_metrics.items[n];

    return metric == profile_metric_in(answer->profile, ROLE_SAMPLES)
               ? "samples"
               : answer->profile->metrics.items[metric].name;
}
