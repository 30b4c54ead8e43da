#include "lib/report/text/values.h"

#include "lib/format/codec.h"
#include "lib/profile/tags.h"

enum {
    JSON_REPORT_VERSION = 1
};

static json_t *metrics(const struct profile *profile, const uint64_t *sums, bool with_samples,
                       bool with_instructions)
{
    json_t *object = json_object();

    if (with_samples && (profile->events.count || !profile_is_imported(profile)))
        json_set_member(object, "samples", json_count(sums[SUM_FIRST_EVENT]));
    if (with_instructions)
        json_set_member(object, "instructions", json_count(sums[SUM_INSTRUCTIONS]));
    for (size_t i = 0; with_samples && i < profile->events.count; i++) {
        char *name = memory_format("event:%s", profile->events.items[i].name);
        json_set_member(object, name, json_count(sums[SUM_FIRST_EVENT + i]));
        free(name);
    }
    return object;
}

/* A key with several values, as "compiler" may have, gives them on separate lines.  */
static json_t *metadata(const struct profile *profile)
{
    json_t *object = json_object();
    struct table keys = {0};

    ARRAY_EACH (entry, &profile->metadata) {
        byte_array *lines = TABLE_GET(&keys, entry->key, byte_array);
        if (lines->count)
            *array_last(lines) = '\n';
        put_string(lines, entry->value);
    }
    for (uint32_t i = 0; i < table_count(&keys); i++) {
        byte_array *lines = table_value(&keys, i);
        json_set_member(object, *(const char *const *)table_key(&keys, i),
                        json_text((const char *)lines->items));
        array_free(lines);
    }
    table_free(&keys);
    return object;
}

static json_t *scoped_metadata(const struct profile *profile)
{
    json_t *entries = json_array();

    ARRAY_EACH (scoped, &profile->scoped_metadata)
        json_array_append_new(entries,
                              json_pack("{so so so}", scoped->scope, json_text(scoped->owner),
                                        "key", json_text(scoped->entry.key), "value",
                                        json_text(scoped->entry.value)));
    return entries;
}

static json_t *advice(const struct profile *profile)
{
    advice_array sentences = report_advice(profile);
    json_t *list = json_array();

    ARRAY_EACH (sentence, &sentences) {
        json_array_append_new(list, json_text(*sentence));
        free(*sentence);
    }
    array_free(&sentences);
    return list;
}

json_t *json_tag(const struct profile *profile, uint32_t level, uint32_t tags)
{
    const tag_array members = profile_members(profile, tags);
    json_t *parameters = json_object();

    ARRAY_EACH (member, &members)
        if (profile_parameter(profile, member->level))
            json_set_member(parameters,
                            profile_text(profile, profile_parameter(profile, member->level)->key),
                            json_text(profile_text(profile, member->name)));
    return json_pack("{so so}", "name",
                     json_text(profile_text(profile, profile_tag_at(profile, tags, level))),
                     "parameters", parameters);
}

static json_t *flows(const struct profile *profile)
{
    json_t *list = json_array();

    for (uint32_t i = 0; i < table_count(&profile->flows); i++) {
        const struct data_flow *flow = table_key(&profile->flows, i);
        json_array_append_new(list, json_pack("{so so so}", "level",
                                              json_text(profile_text(profile, flow->level)), "from",
                                              json_tag(profile, flow->level, flow->from), "to",
                                              json_tag(profile, flow->level, flow->to)));
    }
    return list;
}

static json_t *with_times(json_t *self, const struct row_timing *timing)
{
    if (timing) {
        json_set_member(self, "wall_ns", json_count(timing->wall));
        json_set_member(self, "cpu_ns", json_count(timing->cpu));
    }
    return self;
}

json_t *json_report_head(const struct profile *profile, const struct answer *answer)
{
    json_t *events = json_array();
    json_t *levels = json_array();
    json_t *notices = json_array();
    index_array order = profile_ordered_levels(profile);

    ARRAY_EACH (event, &profile->events)
        json_array_append_new(events,
                              json_pack("{so so so}", "name", json_text(event->name), "period",
                                        json_count(event->period), "unit", json_text(event->unit)));
    ARRAY_EACH (level, &order)
        json_array_append_new(levels, json_text(profile_text(profile, *level)));
    ARRAY_EACH (notice, &profile->notices)
        json_array_append_new(notices, json_text(*notice));
    array_free(&order);

    json_t *object = json_pack("{si ss so}", "version", JSON_REPORT_VERSION, "counts",
                               exactness_name(profile_exactness(profile)), "events", events);
    json_set_member(object, "levels", levels);
    json_set_member(object, "flows", flows(profile));
    json_set_member(object, "metadata", metadata(profile));
    json_set_member(object, "scoped_metadata", scoped_metadata(profile));
    json_set_member(object, "time",
                    json_pack("{so so so so}", "wall_ns", json_count(profile->times.wall),
                              "user_ns", json_count(profile->times.user), "system_ns",
                              json_count(profile->times.system), "blocked_ns",
                              json_count(profile->times.blocked)));
    json_set_member(object, "unattributed_samples",
                    json_count(profile->events.count ? profile->events.items[0].unattributed : 0));
    json_set_member(object, "lost_samples", json_count(profile->lost_samples));
    json_set_member(object, "throttled", json_count(profile->throttled));
    json_set_member(object, "notices", notices);
    json_set_member(object, "advice", advice(profile));
    json_set_member(object, "totals",
                    with_times(metrics(profile, answer->sums, true, answer->has_instructions),
                               answer->has_timings ? &answer->timing : NULL));
    json_add_amounts(json_object_get(object, "totals"), profile, answer->amounts, false);
    if (profile->measured.metrics.count)
        json_set_member(object, "metrics", json_metrics(profile));
    if (answer->spreads) {
        json_set_member(object, "rank_count", json_count(answer->rank_count));
        json_set_member(object, "ranks", json_spreads(answer, answer->spreads));
    }
    return object;
}

static void add_details(json_t *object, const struct answer *answer, const struct row *row,
                        enum detail detail)
{
    json_t *values = json_object();

    for (size_t i = 0; i < answer->keys.count; i++)
        if (row->details[i][detail])
            json_set_member(values, answer->keys.items[i].name, json_text(row->details[i][detail]));
    if (json_object_size(values))
        json_set_member(object, detail_names[detail], values);
    else
        json_decref(values);
}

json_t *json_report_row(const struct report *report, const struct answer *answer,
                        const struct row *row)
{
    const struct profile *profile = report->profile;
    const struct row_timing *timing = row->timing;
    json_t *key = json_object();
    json_t *total =
        metrics(profile, row->total, answer->has_total_samples, answer->has_total_instructions);
    json_t *object = json_pack(
        "{so so so so}", "key", key, "count", row->has_count ? json_count(row->count) : json_null(),
        "self", with_times(metrics(profile, row->self, true, answer->has_instructions), timing),
        "total", total);
    char *source = report->sources ? source_of_row(report->sources, answer, row) : NULL;

    for (size_t i = 0; i < answer->keys.count; i++)
        json_set_member(key, answer->keys.items[i].name, json_text(row->values[i]));
    for (enum detail detail = 0; detail < DETAIL_COUNT; detail++)
        add_details(object, answer, row, detail);
    if (timing) {
        json_set_member(total, "wall_ns", json_count(timing->total_wall));
        json_set_member(object, "latency",
                        json_pack("{so so so}", "p50_ns", json_count(timing->median), "p99_ns",
                                  json_count(timing->percentile_99), "max_ns",
                                  json_count(timing->longest)));
    }
    json_add_amounts(json_object_get(object, "self"), profile, row->amounts, false);
    json_add_amounts(total, profile, row->amounts, true);
    if (row->spreads)
        json_set_member(object, "ranks", json_spreads(answer, row->spreads));
    if (source)
        json_set_member(object, "source", json_text(source));
    free(source);
    return object;
}

/* Row by row, so that the whole is never in memory twice.  */
void report_as_json(const struct report *report)
{
    struct answer answer;

    report_query(report, &answer);
    json_write(report->out, "{", json_report_head(report->profile, &answer), JSON_EMBED);
    if (report->profile->values.count)
        json_write(report->out, ",\n \"values\": ", json_values(report), 0);
    if (report->profile->import_count)
        json_write_counters(report);
    fputs(",\n \"rows\": [", report->out);
    ARRAY_EACH (row, &answer.rows)
        json_write(report->out, row == answer.rows.items ? "\n  " : ",\n  ",
                   json_report_row(report, &answer, *row), 0);
    fputs("]}\n", report->out);
    answer_free(&answer);
}
