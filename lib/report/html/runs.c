/* The HTML page's counts for each combination of tags, thread and phase, which let them follow the
   selection.  */
#include "lib/report/html/html.h"
#include <string.h>

enum {
    MOST_THREADS = 16,     /* With more, counts are of them all.  */
    MOST_NUMBERS = 300000, /* The counts of functions that would pass this are of the whole.  */
};

struct choice {
    uint32_t dimension;
    uint32_t value;
};

struct chooser {
    struct page *page;
    ARRAY(struct choice) choices;
};

bool page_counts_follow(const struct page *page, const struct dimension *dimension)
{
    struct profile *profile = page->report->profile;

    if (strcmp(dimension->kind, "wait") == 0)
        return false;
    if (dimension->key.kind == KEY_LEVEL)
        return profile_follows_tags(profile) && !profile->has_parted_tags &&
               !profile->roles[ROLE_UNCOUNTED].count;
    return dimension->key.kind == KEY_PHASE ||
           (dimension->key.kind >= KEY_THREAD && !profile->has_folded_threads &&
            profile->threads.count <= MOST_THREADS);
}

/* Adds the choices that select FACT's place.  One that has shares comes once for each.  */
static void add_choices(void *state, const struct fact *fact)
{
    struct chooser *chooser = state;
    struct page *page = chooser->page;

    ARRAY_EACH (dimension, &page->dimensions)
        if (page_counts_follow(page, dimension))
            array_push(&chooser->choices, {(uint32_t)(dimension - page->dimensions.items),
                                           page_value(page, dimension, &fact->place)});
}

static void find_choices(struct chooser *chooser, struct place place)
{
    struct profile *profile = chooser->page->report->profile;

    chooser->choices.count = 0;
    selector_divide(&chooser->page->selector,
                    &(struct fact){place, profile_metric_in(profile, ROLE_INSTRUCTIONS), {0, 0}},
                    add_choices, chooser);
}

static json_t *json_choices(const struct table *choices)
{
    json_t *list = json_array();

    for (uint32_t i = 0; i < table_count(choices); i++) {
        const struct choice *choice = table_key(choices, i);

        json_array_append_new(list, json_pack("[ii]", choice->dimension, choice->value));
    }
    return list;
}

/* The tags that are written in FUNCTION, or that links add to those.  */
static json_t *own_tags(struct chooser *chooser, const struct module_function *function)
{
    struct table own = {0};

    ARRAY_EACH (part, &function->parts) {
        struct place place = place_of(NO_INDEX, NO_INDEX, EXTENT_STACK);

        place.tags = part->linked;
        find_choices(chooser, place);
        ARRAY_EACH (choice, &chooser->choices)
            if (choice->value)
                table_intern(&own, choice, sizeof *choice);
    }

    json_t *list = json_choices(&own);
    table_free(&own);
    return list;
}

/* SUMS has the frequencies of so many EDGES for each list of choices.  */
static json_t *json_runs(struct page *page, const struct table *sums, size_t edges)
{
    json_t *runs = json_array();

    for (uint32_t i = 0; i < table_count(sums); i++) {
        const uint32_t *choices = table_key(sums, i);
        const uint64_t *frequencies = table_value(sums, i);
        json_t *under = json_array();
        json_t *counts = json_array();

        for (size_t at = 0; at < table_key_size(sums, i) / sizeof *choices; at += 2)
            json_array_append_new(under, json_pack("[ii]", choices[at], choices[at + 1]));
        for (size_t edge = 0; edge < edges; edge++) {
            if (frequencies[edge]) {
                json_array_append_new(counts, json_count(edge));
                json_array_append_new(counts, json_integer((json_int_t)frequencies[edge]));
            }
        }
        page->run_numbers += json_array_size(counts) + 2 * json_array_size(under);
        json_array_append_new(runs, json_pack("[oo]", under, counts));
    }
    return runs;
}

void page_add_runs(struct page *page, const struct hot_function *hot, json_t *listing)
{
    struct profile *profile = page->report->profile;
    struct profile_module *module;
    const struct dictionary_function *function =
        profile_compiled(profile, hot->function.module, hot->function.copy, &module);

    if (!function || !module_function(module, function)->runs.count ||
        page->run_numbers > MOST_NUMBERS || !profile->roles[ROLE_INSTRUCTIONS].count)
        return;

    const size_t edges = function->graph.edges.count;
    condition_array conditions =
        conditions_on_runs(profile, &page->report->conditions, hot->function);
    struct selector selector = {profile, .conditions = &conditions};
    struct chooser chooser = {page, {0}};
    struct table sums = {0};

    ARRAY_EACH (run, &module_function(module, function)->runs) {
        if (!selector_accepts_share(&selector, run->place))
            continue;
        find_choices(&chooser, run->place);

        uint64_t *sum =
            table_get(&sums, chooser.choices.items, chooser.choices.count * sizeof(struct choice),
                      edges * sizeof *sum);
        for (size_t i = 0; i < edges; i++)
            sum[i] += (uint64_t)run->frequencies[i];
    }

    json_t *runs = json_runs(page, &sums, edges);
    if (page->run_numbers <= MOST_NUMBERS) {
        json_object_set(listing, "runs", runs);
        json_object_set_new(listing, "ownTags",
                            own_tags(&chooser, module_function(module, function)));
    }
    json_decref(runs);
    table_free(&sums);
    array_free(&chooser.choices);
    selector_free(&selector);
    array_free(&conditions);
}
