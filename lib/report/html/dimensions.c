/* What the HTML page groups and selects by.  */
#include "lib/report/html/html.h"

static uint32_t number_of(struct dimension *dimension, uint32_t value)
{
    return table_intern(&dimension->values, &value, sizeof value);
}

static uint32_t value_at(const struct dimension *dimension, uint32_t number)
{
    return *(const uint32_t *)table_key(&dimension->values, number);
}

static struct dimension *add_dimension(struct page *page, struct key key, bool is_plan)
{
    array_push(&page->dimensions, {key, .is_plan = is_plan});
    number_of(array_last(&page->dimensions), NO_INDEX);
    return array_last(&page->dimensions);
}

static void add_plan(struct page *page, struct key level)
{
    const struct table *flows = &page->report->profile->flows;
    struct dimension *plan = NULL;

    for (uint32_t i = 0; i < table_count(flows); i++) {
        const struct data_flow *flow = table_key(flows, i);
        if (flow->level != level.level)
            continue;
        plan = plan ? plan : add_dimension(page, level, true);
        number_of(plan, flow->from);
        number_of(plan, flow->to);
    }
}

void page_add_dimensions(struct page *page)
{
    static const enum key_kind kinds[] = {KEY_FUNCTION, KEY_LINE, KEY_BLOCK,
                                          KEY_THREAD,   KEY_RANK, KEY_PHASE};
    key_array levels = key_levels(page->report->profile);

    ARRAY_EACH (level, &levels)
        add_dimension(page, *level, false);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        add_dimension(page, key_of_kind(kinds[i]), false);
    ARRAY_EACH (level, &levels)
        add_plan(page, *level);
    array_free(&levels);
}

/* Of the nodes that TAGS fit, the one with the most parameters.  */
static uint32_t node_of(const struct profile *profile, const struct dimension *plan, uint32_t tags)
{
    uint32_t best = 0;

    for (uint32_t node = 1; node < table_count(&plan->values); node++)
        if (profile_includes_tags(profile, tags, value_at(plan, node)) &&
            profile_members(profile, value_at(plan, node)).count >
                profile_members(profile, value_at(plan, best)).count)
            best = node;
    return best;
}

uint32_t page_value(struct page *page, struct dimension *dimension, const struct place *place)
{
    struct profile *profile = page->report->profile;

    return dimension->is_plan ? node_of(profile, dimension, place->tags)
                              : number_of(dimension, key_value(profile, &page->selector.cache,
                                                               &dimension->key, place));
}

static json_t *plan_object(const struct profile *profile, struct dimension *plan)
{
    json_t *values = json_pack("[{sn}]", "name");
    json_t *edges = json_array();

    for (uint32_t node = 1; node < table_count(&plan->values); node++)
        json_array_append_new(values, json_tag(profile, plan->key.level, value_at(plan, node)));
    for (uint32_t i = 0; i < table_count(&profile->flows); i++) {
        const struct data_flow *flow = table_key(&profile->flows, i);
        if (flow->level == plan->key.level)
            json_array_append_new(
                edges, json_pack("[ii]", number_of(plan, flow->from), number_of(plan, flow->to)));
    }
    return json_pack("{so ss so so}", "name", json_text(plan->key.name), "kind", "plan", "values",
                     values, "edges", edges);
}

/* Null if TEXT is none of DIMENSION's VALUES.  */
static json_t *value_named(const struct profile *profile, const struct dimension *dimension,
                           json_t *values, const char *text)
{
    const uint32_t string = text ? table_find_string(&profile->strings, text) : NO_INDEX;

    return json_array_get(values, table_find(&dimension->values, &string, sizeof string));
}

/* What cannot be summed from cells.  A tag that was timed is a value even without samples.  */
static void describe_rows(const struct report *report, struct dimension *dimension, json_t *values)
{
    struct answer answer;

    profile_query(report->profile, &(key_array){&dimension->key, 1, 1}, &report->conditions,
                  &answer);
    ARRAY_EACH (each, &answer.rows) {
        const struct row *row = *each;

        if (row->latency && number_of(dimension, profile_string(report->profile, row->values[0])) ==
                                json_array_size(values))
            json_array_append_new(values, json_pack("{so}", "name", json_text(row->values[0])));

        json_t *value = value_named(report->profile, dimension, values, row->values[0]);
        const char *source = value ? source_of_row(report->sources, &answer, row) : NULL;
        if (value && row->has_count)
            json_object_set_new(value, "count", json_count(row->count));
        if (value && row->latency)
            json_object_set_new(value, "wall",
                                json_count((uint64_t)answer_amount(&answer, row, ROLE_WALL).self));
        if (source)
            json_object_set_new(value, "note", json_text(source));
    }
    answer_free(&answer);
}

static void describe_threads(struct profile *profile, const struct dimension *dimension,
                             json_t *values)
{
    ARRAY_EACH (thread, &profile->threads) {
        const uint32_t label =
            profile_thread_label(profile, (uint32_t)(thread - profile->threads.items));
        json_t *value = value_named(profile, dimension, values, profile_text(profile, label));

        if (value && thread->name != NO_INDEX)
            json_object_set_new(value, "note", json_text(profile_text(profile, thread->name)));
        if (value)
            json_object_set_new(value, "process", json_count(thread->pid));
    }
}

/* The number of the value that is called TEXT, or -1 if the page has no such one.  */
static json_t *number_named(const struct profile *profile, const struct dimension *dimension,
                            const char *text)
{
    const uint32_t string = text ? table_find_string(&profile->strings, text) : NO_INDEX;

    return json_integer((int32_t)table_find(&dimension->values, &string, sizeof string));
}

/* The calls or entries of DIMENSION's values, for each combination of tags.  None where those do
   not add up, as when code is linked to several parents.  */
static json_t *counts_by_tags(const struct page *page, const struct dimension *dimension)
{
    struct profile *profile = page->report->profile;
    key_array keys = key_levels(profile);
    const size_t levels = keys.count;
    json_t *rows = json_array();
    struct answer answer;

    array_push(&keys, dimension->key);
    profile_query(profile, &keys, &page->report->conditions, &answer);
    ARRAY_EACH (row, &answer.rows) {
        json_t *numbers =
            json_pack("[oo]", number_named(profile, dimension, (*row)->values[levels]),
                      (*row)->has_count ? json_count((*row)->count) : json_integer(-1));

        for (size_t i = 0; i < levels; i++)
            json_array_append_new(
                numbers, number_named(profile, &page->dimensions.items[i], (*row)->values[i]));
        if ((*row)->count || (*row)->lacks_counts)
            json_array_append(rows, numbers);
        json_decref(numbers);
    }
    if (answer.whole.is_divided)
        json_array_clear(rows);
    answer_free(&answer);
    array_free(&keys);
    return rows;
}

static json_t *key_object(const struct page *page, struct dimension *dimension)
{
    const struct report *report = page->report;
    const struct key *key = &dimension->key;
    json_t *values = json_array();

    for (uint32_t i = 0; i < table_count(&dimension->values); i++)
        json_array_append_new(
            values, json_pack("{so}", "name",
                              json_text(profile_text(report->profile, value_at(dimension, i)))));
    describe_rows(report, dimension, values);
    if (key->kind == KEY_THREAD)
        describe_threads(report->profile, dimension, values);

    json_t *object =
        json_pack("{so ss so s[]}", "name", json_text(key->name), "kind",
                  key->kind == KEY_LEVEL ? "level" : key->name, "values", values, "edges");
    if ((key->kind == KEY_LEVEL || key->kind == KEY_FUNCTION) && report->profile->levels.count &&
        profile_follows_tags(report->profile))
        json_object_set_new(object, "countsByTags", counts_by_tags(page, dimension));
    return object;
}

static json_t *dimension_object(const struct page *page, struct dimension *dimension)
{
    json_t *object = dimension->is_plan ? plan_object(page->report->profile, dimension)
                                        : key_object(page, dimension);

    json_object_set_new(object, "hasOwnCounts", json_boolean(page_counts_follow(page, dimension)));
    return object;
}

void page_write_dimensions(struct page *page)
{
    page_write(page, ",\n\"dimensions\":",
               JSON_LIST(dimension, &page->dimensions, dimension_object(page, dimension)));
}
