/* What can be done with the answer to a query.  */
#include "lib/profile/query.h"

#include <string.h>

struct ranking {
    const struct answer *answer;
    enum order order;
};

/* The greater first, with what is unknown as 0.  */
static int greater_first(quantity a, quantity b)
{
    return COMPARE(isnan(b) ? 0 : b, isnan(a) ? 0 : a);
}

/* A total that is not known is at least the row's own amount.  */
static quantity least_total(const struct row *row, uint32_t metric)
{
    const struct amount amount = row_amount(row, metric);

    return isnan(amount.total) ? amount.self : amount.total;
}

static int compare_rows(const void *left, const void *right, void *state)
{
    const struct ranking *ranking = state;
    const struct answer *answer = ranking->answer;
    const struct profile *profile = answer->profile;
    const struct row *a = *(struct row *const *)left;
    const struct row *b = *(struct row *const *)right;
    const uint32_t metrics[] = {answer->metric, profile_metric_in(profile, ROLE_SAMPLES),
                                profile_metric_in(profile, ROLE_INSTRUCTIONS)};
    int order = 0;

    if (ranking->order == ORDER_USUAL && profile->chosen_metric == NO_INDEX && answer->has_timings)
        order = greater_first(answer_amount(answer, a, ROLE_WALL).self,
                              answer_amount(answer, b, ROLE_WALL).self);
    if (ranking->order == ORDER_TOTAL)
        order = greater_first(least_total(a, *metrics), least_total(b, *metrics));
    if (ranking->order == ORDER_COUNT)
        order = greater_first(a->count, b->count);
    for (size_t i = 0; !order && i < COUNT_OF(metrics); i++)
        order = greater_first(row_amount(a, metrics[i]).self, row_amount(b, metrics[i]).self);
    for (size_t i = 0; !order && i < COUNT_OF(metrics); i++)
        order = greater_first(row_amount(a, metrics[i]).total, row_amount(b, metrics[i]).total);
    if (!order && ranking->order == ORDER_TOTAL)
        order = greater_first(a->count, b->count);
    for (size_t i = 0; !order && i < answer->keys.count; i++)
        order = strcmp(a->values[i] ? a->values[i] : "", b->values[i] ? b->values[i] : "");
    return order;
}

void answer_sort(struct answer *answer, enum order order)
{
    if (answer->rows.count)
        qsort_r(answer->rows.items, answer->rows.count, sizeof *answer->rows.items, compare_rows,
                &(struct ranking){answer, order});
}

enum quality answer_quality(const struct answer *answer, uint32_t metric)
{
    return metric != NO_INDEX && answer->profile->metrics.items[metric].has_sampled_paths &&
                   answer->is_by_code_or_thread
               ? QUALITY_ESTIMATED
               : profile_quality(answer->profile, metric);
}

quantity answer_inclusive_whole(const struct answer *answer, uint32_t metric)
{
    const struct amount reached = row_amount(&answer->reached, metric);

    /* Stated totals may overlap, and then their sum says too much.  */
    return fmaxl(row_amount(&answer->whole, metric).self, fminl(reached.self, reached.total));
}

const char *row_task_name(const struct answer *answer, const struct row *row, size_t key)
{
    const enum key_kind kind = answer->keys.items[key].kind;
    const struct profile *profile = answer->profile;

    if ((kind != KEY_THREAD && kind != KEY_PROCESS) || row->thread == NO_INDEX)
        return NULL;

    const struct profile_thread *own = &profile->threads.items[row->thread];
    const struct profile_thread *named = own;
    /* A process has the name of its first thread, which comes before the others.  */
    while (kind == KEY_PROCESS && named > profile->threads.items &&
           (named->tid != own->pid || named->pid != own->pid))
        named--;
    if (kind == KEY_PROCESS && (own->is_numbered || named->tid != own->pid))
        return NULL;
    return profile_text(profile, named->name);
}

bool row_has_cost(const struct profile *profile, const struct row *row, uint32_t metric)
{
    return !profile->metrics.items[metric].formula &&
           (greater_first(row->amounts[metric].self, 0) ||
            greater_first(row->amounts[metric].total, 0));
}

bool answer_has_cost(const struct answer *answer, const struct row *row)
{
    for (uint32_t i = 0; i < answer->profile->metrics.count; i++)
        if (row_has_cost(answer->profile, row, i))
            return true;
    return false;
}

struct row *answer_row_above(const struct answer *answer, const struct answer *part, uint32_t n)
{
    return table_look_up(&answer->storage, table_key(&part->storage, n),
                         table_key_size(&part->storage, n));
}

void answer_free(struct answer *answer)
{
    array_free(&answer->keys);
    array_free(&answer->rows);
    array_free(&answer->spread_metrics);
    table_free(&answer->storage);
}
