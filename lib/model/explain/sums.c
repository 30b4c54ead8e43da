/* From stretches to tags.  Counts do not tell apart the tags that ran a stretch, so each gets the
   part of its estimates that it has of its samples.  */
#include "lib/model/explain/routine.h"

#include "lib/profile/tags.h"

#include <math.h>

/* What a stretch had under one tag, or in the whole selection.  */
struct portion_key {
    uint64_t tag; /* Or NO_INDEX.  */
    struct stretch *stretch;
};

struct portion {
    struct breakdown breakdown;
    double refills;   /* Its samples at steps that show them.  */
    double in_kernel; /* And those in the kernel.  */
};

double *new_events(struct explanation *explanation)
{
    return arena_new(&explanation->arena,
                     explanation->profile->roles[ROLE_SAMPLES].count * sizeof(double));
}

void add_samples(struct breakdown *breakdown, const struct samples *at)
{
    breakdown->events[at->event] += at->count;
    breakdown->ns += at->ns;
}

static void add_to_portion(struct explanation *explanation, struct table *portions, uint32_t tag,
                           const struct samples *at)
{
    const struct portion_key key = {tag, at->stretch};
    struct portion *portion = TABLE_GET(portions, key, struct portion);

    if (!portion->breakdown.events)
        portion->breakdown.events = new_events(explanation);
    add_samples(&portion->breakdown, at);
    portion->in_kernel += at->is_in_kernel && at->event == 0 ? at->count : 0;
    portion->refills += at->shows_refills && at->event == 0 ? at->count : 0;
}

static void find_portions(struct explanation *explanation, const struct routine *routine,
                          struct selector *selector, struct table *tags, struct table *portions)
{
    ARRAY_EACH (at, &routine->sampled) {
        const tag_array members = profile_members(explanation->profile, at->place.tags);

        if (!selector_accepts(selector, &at->place))
            continue;
        add_to_portion(explanation, portions, NO_INDEX, at);
        ARRAY_EACH (member, &members) {
            if (!profile_has_level(explanation->profile, member->level))
                continue;

            const uint32_t tag = table_intern(tags, member, sizeof *member);
            if (tag == explanation->tags.count)
                array_push(&explanation->tags,
                           {*member, .breakdown.events = new_events(explanation)});
            add_to_portion(explanation, portions, tag, at);
        }
    }
}

/* A branch may be regular for one tag and random for another.  The samples of the first are then
   spread like the instructions, and those of the second crowd where the branch leads.  */
static double share_of_mispredictions(const struct portion *portion, const struct stretch *stretch)
{
    const double crowding = stretch->refills - stretch->usual_refills;
    const double samples = portion->breakdown.events[0] - portion->in_kernel;

    if (stretch->usual_refills == 0 || crowding < 0.05 || samples == 0)
        return 1;
    return fmin(1, fmax(0, (portion->refills / samples - stretch->usual_refills) / crowding));
}

static void estimate(struct portion *portion, const struct stretch *stretch)
{
    const struct breakdown *whole = &stretch->breakdown;
    struct breakdown *own = &portion->breakdown;
    const double kernel =
        portion->in_kernel > 0 ? own->ns * (portion->in_kernel / own->events[0]) : 0;
    const double part = whole->ns > 0 ? (own->ns - kernel) / whole->ns : 0;
    const double random = share_of_mispredictions(portion, stretch);

    for (size_t i = 0; i < CAUSE_COUNT; i++)
        own->causes[i] = part * whole->causes[i];
    own->causes[CAUSE_KERNEL] = kernel;
    own->causes[CAUSE_INSTRUCTIONS] += (1 - random) * own->causes[CAUSE_MISPREDICTIONS];
    own->causes[CAUSE_MISPREDICTIONS] *= random;
    own->mispredictions = part * random * whole->mispredictions;
    for (size_t i = 0; i < TAGPROF_LEVEL_COUNT && !whole->lacks_misses; i++)
        own->misses[i] = part * whole->misses[i];
    own->lacks_misses = whole->lacks_misses;
    own->unsized = whole->lacks_misses ? own->ns - kernel : 0;
}

static void add_breakdown(struct breakdown *sum, const struct breakdown *part, size_t event_count)
{
    sum->ns += part->ns;
    for (size_t i = 0; i < CAUSE_COUNT; i++)
        sum->causes[i] += part->causes[i];
    for (size_t i = 0; i < TAGPROF_LEVEL_COUNT; i++)
        sum->misses[i] += part->misses[i];
    for (size_t i = 0; i < event_count; i++)
        sum->events[i] += part->events[i];
    sum->mispredictions += part->mispredictions;
    sum->unsized += part->unsized;
    sum->lacks_misses = sum->unsized > 0.1 * sum->ns;
}

static void choose_worst(struct explanation *explanation, const struct table *portions)
{
    double *most = MEMORY_NEW(double, explanation->tags.count);

    for (uint32_t i = 0; i < table_count(portions); i++) {
        const struct portion_key *key = table_key(portions, i);
        const struct breakdown *own = table_value(portions, i);

        if (key->tag == NO_INDEX)
            continue;

        struct explained_tag *tag = &explanation->tags.items[key->tag];
        const double ns = own->causes[breakdown_bottleneck(&tag->breakdown)];
        if (!tag->worst || ns > most[key->tag]) {
            most[key->tag] = ns;
            tag->worst = key->stretch;
            tag->is_averaged =
                breakdown_bottleneck(&tag->breakdown) != CAUSE_KERNEL &&
                own->ns - own->causes[CAUSE_KERNEL] < 0.9 * key->stretch->breakdown.ns;
        }
    }
    free(most);
}

static int hottest_stretch_first(const void *left, const void *right)
{
    const struct stretch *a = *(const struct stretch *const *)left;
    const struct stretch *b = *(const struct stretch *const *)right;

    return a->shown.ns != b->shown.ns ? COMPARE(b->shown.ns, a->shown.ns)
                                      : COMPARE(a->code, b->code);
}

static int by_level_and_heat(const void *left, const void *right)
{
    const struct explained_tag *a = left;
    const struct explained_tag *b = right;

    if (a->depth != b->depth)
        return COMPARE(a->depth, b->depth);
    return a->breakdown.ns != b->breakdown.ns ? COMPARE(b->breakdown.ns, a->breakdown.ns)
                                              : COMPARE(a->tag.name, b->tag.name);
}

static void put_in_order(struct explanation *explanation)
{
    index_array levels = profile_ordered_levels(explanation->profile);

    ARRAY_EACH (tag, &explanation->tags)
        while (tag->depth < levels.count && levels.items[tag->depth] != tag->tag.level)
            tag->depth++;
    ARRAY_EACH (stretch, &explanation->stretches)
        rank_details(*stretch);
    array_sort(&explanation->tags, by_level_and_heat);
    for (struct explained_tag *tag = explanation->tags.items;
         tag && tag < array_last(&explanation->tags); tag++)
        tag[1].rank = tag[1].depth == tag->depth ? tag->rank + 1 : 0;
    array_sort(&explanation->stretches, hottest_stretch_first);
    array_free(&levels);
}

void sum_up(struct explanation *explanation, const routine_array *routines)
{
    struct selector selector = {explanation->profile, .conditions = explanation->conditions};
    struct table tags = {0};
    struct table portions = {0};

    ARRAY_EACH (routine, routines)
        find_portions(explanation, routine, &selector, &tags, &portions);
    for (uint32_t i = 0; i < table_count(&portions); i++) {
        const struct portion_key *key = table_key(&portions, i);
        struct portion *portion = table_value(&portions, i);

        estimate(portion, key->stretch);
        if (key->tag == NO_INDEX)
            key->stretch->shown = portion->breakdown;
        add_breakdown(key->tag == NO_INDEX ? &explanation->whole
                                           : &explanation->tags.items[key->tag].breakdown,
                      &portion->breakdown, explanation->profile->roles[ROLE_SAMPLES].count);
    }
    choose_worst(explanation, &portions);
    put_in_order(explanation);
    table_free(&tags);
    table_free(&portions);
    selector_free(&selector);
}
