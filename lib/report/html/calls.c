/* The HTML page's calls along each edge of the call graph, and its timed entries to tags.  */

#include "lib/report/html/html.h"

enum {
    MOST_EDGES = 100000, /* With more, calls are not kept apart by tags.  */
};

static void query_edges(const struct page *page, bool by_tags, struct answer *answer)
{
    struct profile *profile = page->report->profile;
    key_array keys = by_tags ? key_levels(profile) : (key_array){0};

    array_push(&keys, key_of_kind(KEY_CALLER));
    array_push(&keys, key_of_kind(KEY_FUNCTION));
    profile_query(profile, &keys, &page->report->conditions, answer);
    array_free(&keys);
}

/* Those that stacks alone would not show.  */
static json_t *edge_list(struct page *page, const struct answer *answer)
{
    struct dimension *functions = page_dimension(page, KEY_FUNCTION);
    const size_t levels = answer->keys.count - 2;
    json_t *edges = json_array();

    ARRAY_EACH (each, &answer->rows) {
        const struct row *row = *each;
        json_t *totals = page_stated_totals(page, row);

        if (!row->values[levels] || (!row->count && !json_object_size(totals))) {
            json_decref(totals);
            continue;
        }

        json_t *edge =
            json_pack("[iioo]", page_value_named(functions, row->values[levels]),
                      page_value_named(functions, row->values[levels + 1]),
                      row->has_count ? json_count(row->count) : json_integer(-1), totals);
        for (size_t i = 0; i < levels; i++)
            json_array_append_new(
                edge, json_count(page_value_named(&page->dimensions.items[i], row->values[i])));
        json_array_append_new(edges, edge);
    }
    return edges;
}

void page_write_calls(struct page *page)
{
    const struct profile *profile = page->report->profile;
    struct answer answer;

    query_edges(page, false, &answer);
    page_write(page, ",\n\"calls\":", edge_list(page, &answer));
    answer_free(&answer);
    if (!profile->levels.count || !profile_follows_tags(profile) || profile->has_parted_tags)
        return;

    query_edges(page, true, &answer);
    if (answer.rows.count <= MOST_EDGES && !answer.whole.is_divided)
        page_write(page, ",\n\"callsByTags\":", edge_list(page, &answer));
    answer_free(&answer);
}

/* For each of DIMENSION's values, the entries by the half octave of their lengths.  */
static void count_durations(struct page *page, struct dimension *dimension, struct table *counts)
{
    const struct profile *profile = page->report->profile;

    ARRAY_EACH (duration, &profile->durations) {
        const struct place *place = profile_place_at(profile, duration->place);
        const uint32_t key[] = {page_value(page, dimension, place),
                                (uint32_t)(2 * log2((double)duration->length + 1))};

        if (key[0] && selector_accepts(&page->selector, place))
            *TABLE_GET(counts, key, uint64_t) += duration->count;
    }
}

static json_t *timing_object(const struct answer *answer, const struct row *row, uint32_t level,
                             uint32_t value)
{
    return json_pack("{si si so so so so so so s[]}", "dimension", level, "value", value, "entries",
                     json_count(row->count), "wall",
                     json_figure((double)answer_amount(answer, row, ROLE_WALL).self), "cpu",
                     json_figure((double)answer_amount(answer, row, ROLE_CPU).self), "p50",
                     json_figure((double)row->latency->median), "p99",
                     json_figure((double)row->latency->percentile_99), "max",
                     json_figure((double)row->latency->longest), "durations");
}

static void add_timings(struct page *page, struct dimension *dimension, json_t *timings)
{
    struct table by_value = {0};
    struct table counts = {0};
    struct answer answer;

    profile_query(page->report->profile, &(key_array){&dimension->key, 1, 1},
                  &page->report->conditions, &answer);
    ARRAY_EACH (row, &answer.rows) {
        const uint32_t value = (*row)->latency ? page_value_named(dimension, (*row)->values[0]) : 0;

        if (value)
            json_array_append_new(
                timings, *TABLE_GET(&by_value, value, json_t *) = timing_object(
                             &answer, *row, (uint32_t)(dimension - page->dimensions.items), value));
    }
    count_durations(page, dimension, &counts);
    for (uint32_t i = 0; i < table_count(&counts); i++) {
        const uint32_t *key = table_key(&counts, i);

        json_array_append_new(
            json_object_get(*TABLE_GET(&by_value, key[0], json_t *), "durations"),
            json_pack("[io]", key[1], json_count(*(const uint64_t *)table_value(&counts, i))));
    }
    answer_free(&answer);
    table_free(&counts);
    table_free(&by_value);
}

void page_write_timings(struct page *page)
{
    json_t *timings = json_array();

    for (struct dimension *level = page->dimensions.items;
         level < page_dimension(page, KEY_FUNCTION); level++)
        if (profile_is_timed(page->report->profile, level->key.level))
            add_timings(page, level, timings);
    page_write(page, ",\n\"timings\":", timings);
}
