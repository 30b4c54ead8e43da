/* What the HTML page groups and selects by.  */
#include "lib/report/html/html.h"
#include "lib/profile/waits.h"
#include "lib/report/text/text.h"
#include "lib/profile/names.h"
#include <string.h>

enum {
    MOST_NOTES = 3000 /* The rows of a dimension that have their source text.  */
};

/* For a plan.  */
static uint32_t number_of(struct dimension *dimension, uint32_t value)
{
    return table_intern(&dimension->values, &value, sizeof value);
}

static uint32_t value_at(const struct dimension *dimension, uint32_t number)
{
    return *(const uint32_t *)table_key(&dimension->values, number);
}

uint32_t page_value_named(struct dimension *dimension, const char *name)
{
    return table_intern_string(&dimension->values, name ? name : "");
}

/* Null for none.  */
static const char *name_at(const struct dimension *dimension, uint32_t number)
{
    return number ? table_key(&dimension->values, number) : NULL;
}

/* NO_INDEX if the page has no such one.  */
static uint32_t find_value(const struct dimension *dimension, const char *name)
{
    return table_find_string(&dimension->values, name ? name : "");
}

static struct dimension *add_dimension(struct page *page, struct key key, const char *kind)
{
    array_push(&page->dimensions, {key, kind, .is_plan = strcmp(kind, "plan") == 0});
    if (array_last(&page->dimensions)->is_plan)
        number_of(array_last(&page->dimensions), NO_INDEX);
    else
        page_value_named(array_last(&page->dimensions), NULL);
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
        plan = plan ? plan : add_dimension(page, level, "plan");
        number_of(plan, flow->from);
        number_of(plan, flow->to);
    }
}

/* Whether any code that has a line is not the user's own.  */
static bool has_system_lines(const struct profile *profile)
{
    for (uint32_t i = 0; i < table_count(&profile->codes); i++)
        if (profile_code_at(profile, i)->copy != NO_INDEX && profile_user_code(profile, i) != i)
            return true;
    return profile_has_waits(profile) ||
           profile_resource(profile, RESOURCE_ALLOCATIONS) != NO_INDEX;
}

void page_add_dimensions(struct page *page)
{
    static const enum key_kind kinds[] = {KEY_FUNCTION, KEY_LINE, KEY_BLOCK,
                                          KEY_THREAD,   KEY_RANK, KEY_PHASE};
    struct profile *profile = page->report->profile;
    key_array levels = key_levels(profile);

    ARRAY_EACH (level, &levels)
        add_dimension(page, *level, "level");
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        add_dimension(page, key_of_kind(kinds[i]), key_of_kind(kinds[i]).name);
    if (has_system_lines(profile))
        add_dimension(page, key_of_kind(KEY_USER_LINE), "user-line");
    if (profile_has_waits(profile))
        add_dimension(page, wait_key(profile), "wait");
    ARRAY_EACH (level, &levels)
        if (!page->reports[BEFORE])
            add_plan(page, *level);
    array_free(&levels);
}

void page_turn_to(struct page *page, enum side side)
{
    struct profile *profile = page->reports[side]->profile;

    ARRAY_EACH (dimension, &page->dimensions) {
        if (dimension->key.kind == KEY_LEVEL)
            dimension->key.level =
                profile_string(profile, profile_text(page->report->profile, dimension->key.level));
        dimension->numbers.count = 0;
    }
    page->report = page->reports[side];
    selector_free(&page->selector);
    page->selector = (struct selector){profile, .conditions = &page->report->conditions,
                                       .takes_any_amount = true};
}

struct dimension *page_dimension(const struct page *page, enum key_kind kind)
{
    struct dimension *dimension = page->dimensions.items;

    while (dimension->key.kind != kind)
        dimension++;
    return dimension;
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

    /* The threads of two runs have nothing to do with each other.  */
    if (page->reports[BEFORE] &&
        (dimension->key.kind == KEY_THREAD || dimension->key.kind == KEY_BLOCK))
        return 0;
    if (dimension->is_plan)
        return node_of(profile, dimension, place->tags);

    const uint32_t string = key_value(profile, &page->selector.cache, &dimension->key, place);
    if (string == NO_INDEX)
        return 0;
    if (string >= dimension->numbers.count)
        array_extend(&dimension->numbers, string + 1 - dimension->numbers.count);
    if (!dimension->numbers.items[string])
        dimension->numbers.items[string] =
            1 + page_value_named(dimension, profile_text(profile, string));
    return dimension->numbers.items[string] - 1;
}

json_t *page_stated_totals(const struct page *page, const struct row *row)
{
    json_t *totals = json_object();

    ARRAY_EACH (metric, &page->metrics) {
        const double total =
            (double)row->amounts[metric->numbers[AFTER]].total * metric->scales[AFTER];
        char name[24];

        snprintf(name, sizeof name, "%td", metric - page->metrics.items);
        if (!metric->has_stacks && !metric->is_by_tags && total != 0 && isfinite(total))
            json_object_set_new(totals, name,
                                fabs(total) < 0x1p53 && total == floor(total)
                                    ? json_integer((json_int_t)total)
                                    : json_real(total));
    }
    if (row->has_estimated_total && json_object_size(totals))
        json_object_set_new(totals, "isEstimate", json_true());
    return totals;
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

/* What cannot be summed from cells.  */
static void describe_rows(const struct page *page, struct dimension *dimension, json_t *values)
{
    const struct report *report = page->report;
    struct answer answer;

    profile_query(report->profile, &(key_array){&dimension->key, 1, 1}, &report->conditions,
                  &answer);
    ARRAY_EACH (each, &answer.rows) {
        const struct row *row = *each;
        json_t *value = json_array_get(values, find_value(dimension, row->values[0]));
        const bool is_costly = (size_t)(each - answer.rows.items) < MOST_NOTES;
        const char *source =
            value && is_costly ? source_of_row(report->sources, &answer, row) : NULL;

        if (!value)
            continue;
        if (row->has_count && !page->reports[BEFORE])
            json_object_set_new(value, "count", json_count(row->count));
        if (row->lacks_counts)
            json_object_set_new(value, "lacksCounts", json_true());
        if (source)
            json_object_set_new(value, "note", json_text(source));
        if (dimension->key.kind == KEY_FUNCTION && !page->reports[BEFORE])
            json_object_set_new(value, "totals", page_stated_totals(page, row));
    }
    answer_free(&answer);
}

static void describe_threads(struct profile *profile, const struct dimension *dimension,
                             json_t *values)
{
    ARRAY_EACH (thread, &profile->threads) {
        const uint32_t label =
            profile_thread_label(profile, (uint32_t)(thread - profile->threads.items));
        json_t *value = json_array_get(values, find_value(dimension, profile_text(profile, label)));

        if (value && thread->name != NO_INDEX)
            json_object_set_new(value, "note", json_text(profile_text(profile, thread->name)));
        if (value)
            json_object_set_new(value, "process", json_count(thread->pid));
    }
}

/* The number of the value that is called TEXT, or -1 if the page has no such one.  */
static json_t *number_named(const struct dimension *dimension, const char *text)
{
    return json_integer((int32_t)find_value(dimension, text));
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
            json_pack("[oo]", number_named(dimension, (*row)->values[levels]),
                      (*row)->has_count ? json_count((*row)->count) : json_integer(-1));

        for (size_t i = 0; i < levels; i++)
            json_array_append_new(numbers,
                                  number_named(&page->dimensions.items[i], (*row)->values[i]));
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

static json_t *value_object(const struct page *page, const struct dimension *dimension,
                            const char *name)
{
    json_t *value = json_pack("{so}", "name", json_text(name));
    char *shortened =
        name && dimension->key.kind == KEY_FUNCTION ? name_for_people(page->report, name) : NULL;

    if (shortened && strcmp(shortened, name) != 0)
        json_object_set_new(value, "short", json_text(shortened));
    free(shortened);
    return value;
}

static json_t *key_object(const struct page *page, struct dimension *dimension)
{
    const struct report *report = page->report;
    const struct key *key = &dimension->key;
    json_t *values = json_array();

    for (uint32_t i = 0; i < table_count(&dimension->values); i++)
        json_array_append_new(values, value_object(page, dimension, name_at(dimension, i)));
    describe_rows(page, dimension, values);
    if (key->kind == KEY_THREAD)
        describe_threads(report->profile, dimension, values);

    json_t *object = json_pack("{so ss so s[]}", "name", json_text(key->name), "kind",
                               dimension->kind, "values", values, "edges");
    if ((strcmp(dimension->kind, "level") == 0 ||
         (key->kind == KEY_FUNCTION && !report->profile->has_parted_tags)) &&
        !page->reports[BEFORE] && report->profile->levels.count &&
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
