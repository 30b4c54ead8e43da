#include "lib/profile/costs.h"

void selector_divide(struct selector *selector, const struct fact *fact, fact_visitor *visit,
                     void *state)
{
    struct profile *profile = selector->profile;
    const tag_array shares = profile_shares(profile, fact->place.tags);

    if (!shares.count) {
        visit(state, fact);
        return;
    }

    const struct metric *metric = &profile->metrics.items[fact->metric];
    const uint32_t own = profile_without_shares(profile, fact->place.tags);
    const uint32_t kind[] = {fact->place.tags, fact->metric};
    const uint64_t whole = metric->role == ROLE_MEASURE ? 0 : (uint64_t)fact->amount.self;
    uint64_t *sum = TABLE_GET(&selector->shared, kind, uint64_t);
    struct fact part = *fact;
    /* The shares take the remainders of whole numbers in turn.  */
    for (size_t i = 0; i < shares.count; i++) {
        const uint64_t share = (*sum + whole + i) / shares.count - (*sum + i) / shares.count;

        part.place.tags = profile_join_tags(profile, shares.items[i].name, own);
        if (metric_is_cost(metric))
            part.amount.self =
                metric->role == ROLE_MEASURE ? fact->amount.self / shares.count : share;
        selector_divide(selector, &part, visit, state);
    }
    *sum += whole;
}

struct visit {
    struct selector *selector;
    fact_visitor *visit;
    void *state;
};

static void visit_if_accepted(void *state, const struct fact *fact)
{
    const struct visit *visit = state;

    const bool is_wanted = visit->selector->takes_any_amount ? fabsl(amount_own(fact->amount)) > 0
                                                             : fact->amount.self > 0;

    if (is_wanted && selector_accepts(visit->selector, &fact->place))
        visit->visit(visit->state, fact);
}

struct flat_key flat_key_of(const struct profile *profile, const struct place *place)
{
    return (struct flat_key){
        place->code == NO_INDEX ? NO_INDEX : profile_code_at(profile, place->code)->function,
        place->thread, place->phase};
}

static bool is_stated_twice(const struct place *place)
{
    return place->extent == EXTENT_FLAT || place->extent == EXTENT_PATH;
}

/* A function's self amount of one metric, as a file gives it twice.  */
struct two_sums {
    quantity flat;
    quantity on_paths;
};

static struct two_sums *sums_of(const struct profile *profile, struct table *sums,
                                const struct fact *fact)
{
    const struct {
        struct flat_key flat;
        uint32_t metric;
    } key = {flat_key_of(profile, &fact->place), fact->metric};

    return TABLE_GET(sums, key, struct two_sums);
}

/* Paths are used unless they have more than their function, beyond the rounding of a file.  The
   flat place keeps what they leave.  */
static quantity share_of(const struct two_sums *sums, enum extent extent)
{
    const double rounding = 1.01;

    if (!(sums->flat > 0) || sums->on_paths > rounding * sums->flat)
        return extent == EXTENT_FLAT;
    return extent == EXTENT_FLAT ? fmaxl(0, 1 - sums->on_paths / sums->flat)
                                 : fminl(1, sums->flat / sums->on_paths);
}

static bool can_be_summed(const struct profile *profile, const struct fact *fact)
{
    const struct metric *metric = &profile->metrics.items[fact->metric];

    return metric_is_cost(metric) && metric->combination == COMBINE_SUM;
}

static bool needs_samples(const condition_array *conditions)
{
    ARRAY_EACH (condition, conditions)
        if ((key_range(KEY_CALLER, KEY_PATH) | 1u << KEY_CPU) >> condition->key.kind & 1)
            return true;
    return false;
}

static void visit_cost(const struct visit *visit, struct table *sums, struct fact fact)
{
    struct profile *profile = visit->selector->profile;

    if (profile->metrics.items[fact.metric].role == ROLE_INSTRUCTIONS &&
        needs_samples(visit->selector->conditions)) {
        profile_add_notice(
            profile,
            "counters know neither callers nor CPUs, so this selection has no instructions");
        return;
    }
    if (fact.place.extent == EXTENT_PATH && isnan(fact.amount.self))
        return;
    if (!visit->selector->takes_any_amount && fact.place.extent == EXTENT_FLAT &&
        isnan(fact.amount.self))
        profile_add_notice(profile, "timers without exclusive amounts cannot be shown in this "
                                    "format, and are left out");
    if (is_stated_twice(&fact.place))
        fact.amount.self *= share_of(sums_of(profile, sums, &fact), fact.place.extent);
    if (!visit->selector->takes_any_amount && fact.amount.self < 0 &&
        fact.amount.self * fmax(1, profile_nanoseconds(profile, fact.metric)) <= -1)
        profile_add_notice(profile,
                           "amounts below zero cannot be shown in this format, and are left out");
    if (fact.place.code == NO_INDEX)
        fact.place.code = profile_code(profile, code_of_function(NO_INDEX, NO_INDEX));
    selector_divide(visit->selector, &fact, visit_if_accepted, (void *)visit);
}

void select_costs(struct selector *selector, fact_visitor *visit, void *state)
{
    const struct profile *profile = selector->profile;
    const struct visit visitor = {selector, visit, state};
    struct table sums = {0};

    FACT_EACH (at, profile) {
        if (is_stated_twice(&at.fact.place) && can_be_summed(profile, &at.fact) &&
            !isnan(at.fact.amount.self)) {
            struct two_sums *two = sums_of(profile, &sums, &at.fact);
            *(at.fact.place.extent == EXTENT_FLAT ? &two->flat : &two->on_paths) +=
                at.fact.amount.self;
        }
    }
    FACT_EACH (at, profile)
        if (at.fact.place.extent <= EXTENT_PATH && can_be_summed(profile, &at.fact))
            visit_cost(&visitor, &sums, at.fact);
    /* They come last however the profile was loaded, so that its exports are always the same.  */
    FACT_EACH (at, profile)
        if (at.fact.place.extent == EXTENT_TIMED && can_be_summed(profile, &at.fact))
            visit_cost(&visitor, &sums, at.fact);
    table_free(&sums);
}

void select_tags_instructions(struct selector *selector, fact_visitor *visit, void *state)
{
    struct table sums = {0};

    FACT_EACH (at, selector->profile)
        if (at.fact.place.extent == EXTENT_TAGS)
            visit_cost(&(struct visit){selector, visit, state}, &sums, at.fact);
    table_free(&sums);
}

void select_details(struct selector *selector, fact_visitor *visit, void *state)
{
    FACT_EACH (at, selector->profile)
        if (at.fact.place.extent == EXTENT_DETAIL)
            selector_divide(selector, &at.fact, visit_if_accepted,
                            &(struct visit){selector, visit, state});
}

static void keep_place(void *kept, const struct fact *fact)
{
    *(struct place *)kept = fact->place;
}

bool select_moment(struct selector *selector, const struct moment *moment, struct place *place)
{
    const struct fact one = {
        *profile_place_at(selector->profile, moment->place), moment->metric, {1, NAN}};

    place->extent = EXTENT_STACK;
    selector_divide(selector, &one, visit_if_accepted,
                    &(struct visit){selector, keep_place, place});
    return place->extent == EXTENT_DETAIL;
}

uint32_t profile_timeline_metric(const struct profile *profile)
{
    const uint32_t metric = profile_main_metric(profile);

    return metric != NO_INDEX && metric_is_sampled(&profile->metrics.items[metric])
               ? metric
               : profile_metric_in(profile, ROLE_SAMPLES);
}
