#include "lib/profile/fold.h"
#include "lib/profile/private.h"
#include "lib/profile/tags.h"

uint32_t profile_place(struct profile *profile, struct place place)
{
    return table_add(&profile->tables->places, &place, sizeof place, sizeof(uint32_t));
}

uint32_t profile_place_count(const struct profile *profile)
{
    return table_count(&profile->tables->places);
}

const struct place *profile_place_at(const struct profile *profile, uint32_t place)
{
    return table_key(&profile->tables->places, place);
}

/* The link in PLACE's list that leads to METRIC's fact, or to where that belongs.  */
static uint32_t *link_to(const struct profile *profile, uint32_t place, uint32_t metric)
{
    struct stored_fact *facts = profile->tables->facts.items;
    uint32_t *link = table_value(&profile->tables->places, place);

    while (*link && facts[*link - 1].metric > metric)
        link = &facts[*link - 1].next;
    return link;
}

static struct stored_fact *fact_of(const struct profile *profile, uint32_t link, uint32_t metric)
{
    struct stored_fact *fact = link ? &profile->tables->facts.items[link - 1] : NULL;

    return fact && fact->metric == metric ? fact : NULL;
}

static struct amount amount_of(const struct profile *profile, const struct stored_fact *fact)
{
    return (struct amount){profile->metrics.items[fact->metric].role == ROLE_MEASURE
                               ? fact->self.real
                               : (quantity)fact->self.whole,
                           fact->total};
}

struct amount profile_amount(const struct profile *profile, uint32_t place, uint32_t metric)
{
    const struct stored_fact *fact = fact_of(profile, *link_to(profile, place, metric), metric);

    return fact ? amount_of(profile, fact) : NO_AMOUNT;
}

/* METRIC's fact at PLACE.  One that is new is absent, or 0 if the metric is whole.  */
static struct stored_fact *need_fact(struct profile *profile, uint32_t place, uint32_t metric)
{
    __auto_type facts = &profile->tables->facts;

    array_reserve(facts, 1);

    uint32_t *link = link_to(profile, place, metric);
    if (!fact_of(profile, *link, metric)) {
        array_push(facts, {.total = NAN, .metric = metric, .next = *link});
        if (profile->metrics.items[metric].role == ROLE_MEASURE)
            array_last(facts)->self.real = NAN;
        *link = (uint32_t)facts->count;
    }
    return &facts->items[*link - 1];
}

void profile_add_amount(struct profile *profile, uint32_t place, uint32_t metric,
                        struct amount amount)
{
    if (metric == NO_INDEX || amount_is_absent(amount))
        return;

    struct stored_fact *fact = need_fact(profile, place, metric);
    if (profile->metrics.items[metric].role == ROLE_MEASURE) {
        amount = amount_combine(profile->metrics.items[metric].combination,
                                amount_of(profile, fact), amount);
        fact->self.real = (double)amount.self;
        fact->total = (double)amount.total;
    } else {
        fact->self.whole += (uint64_t)amount.self;
        fact->total = (isnan(fact->total) ? 0 : fact->total) + (double)amount.total;
    }
    if (profile->metrics.items[metric].role == ROLE_SAMPLES &&
        profile_place_at(profile, place)->extent <= EXTENT_FLAT)
        profile->metrics.items[metric].samples += (uint64_t)amount.self;
}

void profile_drop_amount(struct profile *profile, uint32_t place, uint32_t metric)
{
    uint32_t *link = link_to(profile, place, metric);

    if (fact_of(profile, *link, metric))
        *link = fact_of(profile, *link, metric)->next;
}

void profile_add_calls(struct profile *profile, uint32_t place, uint64_t calls,
                       uint64_t subroutines)
{
    if (calls != UNKNOWN_CALLS)
        need_fact(profile, place, profile_need_metric(profile, ROLE_CALLS))->self.whole += calls;
    if (subroutines != UNKNOWN_CALLS)
        need_fact(profile, place, profile_need_metric(profile, ROLE_SUBROUTINES))->self.whole +=
            subroutines;
}

/* COUNT samples that were taken every PERIOD, as whole ones of METRIC's own period.  */
static uint64_t scaled(struct profile *profile, struct metric *metric, uint64_t count,
                       uint64_t period)
{
    if (period == metric->event.period || metric->twin != NO_INDEX)
        return count;
    if (!metric->is_scaled)
        profile_add_notice(profile, "the inputs were sampled at different rates, and are scaled to "
                                    "the first one's");
    metric->is_scaled = true;

    const double exact =
        metric->remainder + (double)count * (double)period / (double)metric->event.period;
    count = exact < 0x1p63 ? (uint64_t)(exact + 0.5) : 0;
    metric->remainder = count || exact < 1 ? exact - (double)count : 0;
    return count;
}

void profile_add_samples(struct profile *profile, struct place place, uint32_t metric,
                         uint64_t count, uint64_t period)
{
    const uint32_t number = profile_place(profile, place);
    struct metric *samples = &profile->metrics.items[metric];

    profile_add_amount(profile, number, samples->twin,
                       (struct amount){(quantity)count * period, NAN});
    count = scaled(profile, samples, count, period);
    samples->samples += count;
    need_fact(profile, number, metric)->self.whole += count;
}

uint32_t profile_map_code(struct profile *profile, uint32_t code, void (*change)(struct code *),
                          index_array *cache)
{
    if (code == NO_INDEX)
        return code;
    if (code >= cache->count)
        array_extend(cache, code + 1 - cache->count);
    if (!cache->items[code]) {
        struct code changed = *profile_code_at(profile, code);

        changed.caller = profile_map_code(profile, changed.caller, change, cache);
        change(&changed);
        cache->items[code] = profile_code(profile, changed) + 1;
    }
    return cache->items[code] - 1;
}

static void forget_address(struct code *code)
{
    code->address = 0;
}

bool profile_add_moment(struct profile *profile, struct place place, struct moment moment)
{
    const struct loading *loading = &profile->loading;
    struct metric *metric = &profile->metrics.items[moment.metric];

    if (loading->until && (moment.time < loading->from || moment.time >= loading->until))
        return false;

    const uint64_t count = scaled(profile, metric, 1, moment.weight);
    if (loading->keeps_code || loading->keeps_moments) {
        place.extent = EXTENT_DETAIL;
        moment.place = profile_place(profile, place);
        need_fact(profile, moment.place, moment.metric)->self.whole += count;
        place.code = profile_map_code(profile, place.code, forget_address,
                                      &profile->tables->without_address);
    }
    if (loading->keeps_moments)
        array_push(&profile->moments, moment);
    place.extent = EXTENT_STACK;
    if (!loading->has_sums)
        profile_add_samples(profile, place, moment.metric, count,
                            metric->twin == NO_INDEX ? metric->event.period : moment.weight);
    return true;
}

static uint32_t place_without_address(struct profile *profile, struct place place)
{
    place.code =
        profile_map_code(profile, place.code, forget_address, &profile->tables->without_address);
    return profile_place(profile, place);
}

void profile_add_to_stack(struct profile *profile, struct place place, uint32_t metric,
                          double amount)
{
    if (amount != 0 && !profile->loading.has_sums)
        profile_add_amount(profile, place_without_address(profile, place), metric,
                           (struct amount){amount, NAN});
}

void profile_add_span(struct profile *profile, struct place place, struct span span)
{
    const struct loading *loading = &profile->loading;

    if (loading->until) {
        const uint64_t start = span.start > loading->from ? span.start : loading->from;
        const uint64_t end =
            span.start + span.length < loading->until ? span.start + span.length : loading->until;

        if (end <= start)
            return;
        span = (struct span){start, end - start,
                             round(span.amount * (double)(end - start) / (double)span.length),
                             .metric = span.metric};
    }
    profile_add_to_stack(profile, place, span.metric, span.amount);
    if (loading->keeps_moments) {
        span.place = place_without_address(profile, place);
        array_push(&profile->spans, span);
    }
}

double moment_amount(const struct profile *profile, const struct moment *moment, uint32_t metric)
{
    const struct metric *samples = &profile->metrics.items[moment->metric];

    if (metric != moment->metric)
        return metric == samples->twin ? (double)moment->weight : 0;
    return samples->twin == NO_INDEX ? (double)moment->weight / (double)samples->event.period : 1;
}

void profile_add_count(struct profile *profile, struct place place, enum role role, uint64_t count)
{
    const uint32_t metric = profile_need_metric(profile, role);

    if (!profile->loading.has_sums && profile_fold_code(profile, &place, role))
        need_fact(profile, profile_place(profile, place), metric)->self.whole += count;
}

void profile_tag_places(struct profile *profile, const uint32_t *tags)
{
    for (uint32_t i = 0; i < profile_place_count(profile); i++) {
        struct place *place = (struct place *)profile_place_at(profile, i);

        if (place->code != NO_INDEX)
            place->tags = profile_join_tags(profile, place->tags, tags[place->code]);
    }
}

void profile_facts_at(const struct profile *profile, uint32_t place, fact_array *facts)
{
    facts->count = 0;
    for (uint32_t link = *link_to(profile, place, NO_INDEX); link;) {
        const struct stored_fact *fact = &profile->tables->facts.items[link - 1];

        array_push(facts,
                   {*profile_place_at(profile, place), fact->metric, amount_of(profile, fact)});
        link = fact->next;
    }
}

bool profile_next_fact(const struct profile *profile, struct fact_cursor *cursor)
{
    while (!cursor->next) {
        if (cursor->places == profile_place_count(profile))
            return false;
        cursor->fact.place = *profile_place_at(profile, cursor->places);
        cursor->next = *link_to(profile, cursor->places++, NO_INDEX);
    }
    cursor->number = cursor->next - 1;

    const struct stored_fact *fact = &profile->tables->facts.items[cursor->number];
    cursor->fact.metric = fact->metric;
    cursor->fact.amount = amount_of(profile, fact);
    cursor->next = fact->next;
    return true;
}
