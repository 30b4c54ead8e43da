/* The HTML page's costs.  A cell is a combination of the dimensions' values, an instruction and a
   call stack.  Amounts are summed by cell and by slice of time, so a page's size levels off as a
   run grows.  */

#include "lib/report/html/html.h"

#include "lib/base/units.h"
#include "lib/profile/costs.h"

#include <string.h>

enum {

    MOST_ACCESSES = 100000,
    MOST_PAGE_METRICS = 32,
};

struct summer {
    struct page *page;
    enum side side;

    number_array key;
    struct table cell_of_place;
    index_array stacks;  /* For each code, its stack's number plus one.  */
    index_array metrics; /* For each of the profile's, the page's plus one.  */
    struct table timed;  /* The profile's metrics whose amounts all come with their times.  */

    uint64_t accepted;
};

/* The metric of BEFORE that can be compared with AFTER's NUMBER: one of its name or, for the first
   samples, the first that are time too.  */
static uint32_t counterpart(const struct profile *before, const struct profile *after,
                            uint32_t number)
{
    const struct metric *metric = &after->metrics.items[number];
    const uint32_t named = profile_find_cost(before, metric->name);
    const uint32_t usual =
        number == profile_main_metric(after) ? profile_main_metric(before) : NO_INDEX;

    if (named != NO_INDEX && before->metrics.items[named].role == metric->role)
        return named;
    return profile_nanoseconds(after, number) && profile_nanoseconds(before, usual) ? usual
                                                                                    : NO_INDEX;
}

static double scale_of(const struct profile *profile, uint32_t number)
{
    const double nanoseconds = unit_nanoseconds(profile->metrics.items[number].unit);

    return nanoseconds ? nanoseconds : 1;
}

/* What 1 of a metric stands for, in a unit that both sides have.  */
static double worth_of(const struct profile *profile, uint32_t number)
{
    const struct metric *metric = &profile->metrics.items[number];
    const double nanoseconds = profile_nanoseconds(profile, number);

    return nanoseconds                    ? nanoseconds
           : metric->role == ROLE_SAMPLES ? (double)metric->event.period
                                          : 1;
}

static void choose_metrics(struct page *page)
{
    const struct profile *after = page->reports[AFTER]->profile;
    const struct profile *before = page->reports[BEFORE] ? page->reports[BEFORE]->profile : NULL;
    index_array weights = report_weights(after);

    ARRAY_EACH (number, &weights) {
        const struct metric *metric = &after->metrics.items[*number];
        const uint32_t other = before ? counterpart(before, after, *number) : NO_INDEX;

        if (metric->formula || (before && other == NO_INDEX) ||
            page->metrics.count == MOST_PAGE_METRICS)
            continue;
        array_push(
            &page->metrics,
            {{other, *number},
             {before ? scale_of(after, *number) * worth_of(before, other) / worth_of(after, *number)
                     : 0,
              scale_of(after, *number)},
             .has_stacks = metric->role <= ROLE_SAMPLES && !after->lacks_stacks});
        if (metric->role == ROLE_INSTRUCTIONS && after->has_parted_tags) {
            struct page_metric again = *array_last(&page->metrics);

            again.is_by_tags = true;
            array_push(&page->metrics, again);
        }
    }
    array_free(&weights);
}

static uint32_t stack_of(struct summer *summer, uint32_t code)
{
    struct page *page = summer->page;

    if (code == NO_INDEX)
        return 0;
    if (code >= summer->stacks.count)
        array_extend(&summer->stacks, code + 1 - summer->stacks.count);
    if (!summer->stacks.items[code]) {
        const uint32_t caller =
            stack_of(summer, profile_code_at(page->report->profile, code)->caller);
        const uint32_t frame[] = {caller, page_value(page, page_dimension(page, KEY_FUNCTION),
                                                     &(struct place){.code = code})};

        summer->stacks.items[code] =
            1 + (frame[0] || frame[1] ? 1 + table_intern(&page->stacks, frame, sizeof frame) : 0);
    }
    return summer->stacks.items[code] - 1;
}

static uint32_t cell_of(struct summer *summer, const struct place *at)
{
    struct page *page = summer->page;
    const uint32_t place[] = {at->code, at->tags, at->thread, at->phase};
    uint32_t *known = TABLE_GET(&summer->cell_of_place, place, uint32_t);

    if (*known)
        return *known - 1;

    const struct code *code = profile_code_at(page->report->profile, at->code);
    const struct compiled_function function = compiled_function_of(code);

    summer->key.count = 0;
    ARRAY_EACH (dimension, &page->dimensions)
        array_push(&summer->key, page_value(page, dimension, at));
    array_push(&summer->key,
               (uint32_t)(table_find(&page->function_numbers, &function, sizeof function) + 1));
    array_push(&summer->key, stack_of(summer, at->code));
    array_push(&summer->key, code->address);
    *known =
        1 + table_intern(&page->cells, summer->key.items, summer->key.count * sizeof(uint64_t));
    return *known - 1;
}

/* The page's for the profile's NUMBER, or null.  */
static struct page_metric *metric_for(const struct summer *summer, uint32_t number)
{
    const uint32_t index = number < summer->metrics.count ? summer->metrics.items[number] : 0;

    return index ? &summer->page->metrics.items[index - 1] : NULL;
}

static void add_amount(struct summer *summer, struct page_metric *metric, uint32_t cell,
                       double amount)
{
    *TABLE_GET(&metric->amounts[summer->side], cell, double) +=
        amount * metric->scales[summer->side];
}

static void add_cost(void *state, const struct fact *fact)
{
    struct summer *summer = state;
    struct page_metric *metric = metric_for(summer, fact->metric);

    if (!metric || table_find(&summer->timed, &fact->metric, sizeof fact->metric) != NO_INDEX)
        return;

    const struct profile *profile = summer->page->report->profile;
    struct place place = fact->place;

    if (place.extent == EXTENT_TAGS)
        metric++;
    else if (profile->has_parted_tags &&
             profile->metrics.items[fact->metric].role == ROLE_INSTRUCTIONS)
        place.tags = NO_INDEX;
    metric->has_stacks &= fact->place.extent == EXTENT_STACK;
    metric->has_overlaps |= isnan(fact->amount.self);
    add_amount(summer, metric, cell_of(summer, &place), (double)amount_own(fact->amount));
}

/* A sampled metric has its amounts from the moments, if those have them all.  */
static void find_timed_metrics(struct summer *summer)
{
    const struct profile *profile = summer->page->report->profile;

    ARRAY_EACH (event, &profile->roles[ROLE_SAMPLES]) {
        const struct metric *metric = &profile->metrics.items[*event];
        double samples = 0;

        ARRAY_EACH (moment, &profile->moments)
            samples += moment_amount(profile, moment, *event);
        if (samples > 0 && samples + 1 > (double)metric->samples) {
            table_intern(&summer->timed, event, sizeof *event);
            table_intern(&summer->timed, &metric->twin, sizeof metric->twin);
        }
    }
}

static void add_moment(struct summer *summer, const struct moment *moment)
{
    const struct profile *profile = summer->page->report->profile;
    const uint32_t slice = (uint32_t)time_span_part(summer->page->span, moment->time, SLICES);
    const uint32_t numbers[] = {moment->metric, profile->metrics.items[moment->metric].twin};
    struct place place;

    if (slice == SLICES || table_find(&summer->timed, numbers, sizeof *numbers) == NO_INDEX ||
        !select_moment(&summer->page->selector, moment, &place))
        return;

    const struct timed_cell timed = {slice, 1, cell_of(summer, &place)};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct page_metric *metric = metric_for(summer, numbers[i]);
        const double amount = metric ? moment_amount(profile, moment, numbers[i]) : 0;

        if (metric) {
            add_amount(summer, metric, timed.cell, amount);
            *TABLE_GET(&metric->times, timed, double) += amount * metric->scales[AFTER];
        }
    }
    if (moment->access != ACCESS_UNSOUGHT &&
        summer->accepted++ % summer->page->access_interval == 0) {
        array_push(&summer->page->accesses, timed.cell);
        array_push(&summer->page->accesses, slice);
        array_push(&summer->page->accesses, moment->access);
        array_push(&summer->page->accesses, moment->address);
    }
}

/* Where a part of a span or of a change in live bytes is to be added.  */
struct timing {
    struct summer *summer;
    struct table *times;
    uint64_t start;
    uint64_t end;
};

static void add_time(void *state, const struct fact *fact)
{
    const struct timing *timing = state;
    struct summer *summer = timing->summer;
    const uint32_t first =
        timing->start < summer->page->span.start
            ? 0
            : (uint32_t)time_span_part(summer->page->span, timing->start, SLICES);
    const uint32_t last = timing->end < summer->page->span.start
                              ? 0
                              : (uint32_t)time_span_part(summer->page->span, timing->end, SLICES);

    if (first < SLICES && selector_accepts(&summer->page->selector, &fact->place)) {
        const struct timed_cell timed = {first, (last < SLICES ? last + 1 : SLICES) - first,
                                         cell_of(summer, &fact->place)};

        *TABLE_GET(timing->times, timed, double) += (double)fact->amount.self;
    }
}

static void add_times(struct summer *summer)
{
    struct page *page = summer->page;
    const struct profile *profile = page->report->profile;
    const uint32_t leaked = profile_resource(profile, RESOURCE_LEAKED);

    ARRAY_EACH (moment, &profile->moments)
        add_moment(summer, moment);
    ARRAY_EACH (span, &profile->spans)
        if (metric_for(summer, span->metric))
            selector_divide(&page->selector,
                            &(struct fact){*profile_place_at(profile, span->place),
                                           span->metric,
                                           {span->amount, NAN}},
                            add_time,
                            &(struct timing){summer, &metric_for(summer, span->metric)->times,
                                             span->start, span->start + span->length - 1});
    ARRAY_EACH (change, &profile->heap_changes)
        if (leaked != NO_INDEX)
            selector_divide(
                &page->selector, &(struct fact){change->place, leaked, {change->bytes, NAN}},
                add_time,
                &(struct timing){summer, &summer->page->live_bytes, change->time, change->time});
}

static void sum_side(struct summer *summer, enum side side)
{
    struct page *page = summer->page;

    page_turn_to(page, side);
    summer->side = side;
    summer->stacks.count = summer->metrics.count = 0;
    table_free(&summer->cell_of_place);
    array_extend(&summer->metrics, page->report->profile->metrics.count);
    for (uint32_t i = 0; i < page->metrics.count; i++)
        if (!page->metrics.items[i].is_by_tags)
            summer->metrics.items[page->metrics.items[i].numbers[side]] = i + 1;
    if (!page->reports[BEFORE]) {
        find_timed_metrics(summer);
        add_times(summer);
    }

    select_costs(&page->selector, add_cost, summer);
    select_tags_instructions(&page->selector, add_cost, summer);
}

void page_write_costs(struct page *page)
{
    const struct profile *profile = page->report->profile;
    struct summer summer = {.page = page};

    page->span = time_span_of(profile);
    page->access_interval = profile->moments.count / MOST_ACCESSES + 1;
    choose_metrics(page);
    if (page->reports[BEFORE])
        sum_side(&summer, BEFORE);
    sum_side(&summer, AFTER);
    page_write_cells(page);

    array_free(&summer.key);
    array_free(&summer.stacks);
    array_free(&summer.metrics);

    table_free(&summer.cell_of_place);
    table_free(&summer.timed);
}
