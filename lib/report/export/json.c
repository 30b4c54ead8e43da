#include "lib/report/export/json.h"

#include "lib/output/buffer.h"
#include "lib/profile/ratios.h"

enum {
    JSON_REPORT_VERSION = 1
};

/* A file's own "samples" or "instructions" are added to the others of that name.  */
static void add_amount(json_t *object, const char *name, quantity amount)
{
    const json_t *known = json_object_get(object, name);

    amount +=
        json_is_integer(known) ? (quantity)json_integer_value(known) : json_number_value(known);
    if (!known || !isnan(amount))
        json_set_member(object, name,
                        amount >= 0 && amount < 0x1p63 && amount == floorl(amount)
                            ? json_count((uint64_t)amount)
                            : json_figure((double)amount));
}

/* ROW's self amounts, or its totals.  What is unknown is left out, but a measure is null.  */
static json_t *amounts(const struct answer *answer, const struct row *row, bool are_totals)
{
    static const enum role roles[] = {ROLE_INSTRUCTIONS, ROLE_SAMPLES, ROLE_WALL, ROLE_CPU,
                                      ROLE_MEASURE};
    const struct profile *profile = answer->profile;
    const struct amount samples = report_samples(answer, row);
    json_t *object = json_object();

    if (!isnan(are_totals ? samples.total : samples.self))
        add_amount(object, "samples", are_totals ? samples.total : samples.self);
    for (const enum role *role = roles; role < roles + COUNT_OF(roles); role++) {
        ARRAY_EACH (number, &profile->roles[*role]) {
            const quantity amount =
                are_totals ? row->amounts[*number].total : row->amounts[*number].self;

            if (*role == ROLE_MEASURE || !isnan(amount))
                add_amount(object, profile->metrics.items[*number].name, amount);
        }
    }
    return object;
}

/* Takes MEMBERS over, and adds them as NAME unless there are none.  */
static void add_if_any(json_t *object, const char *name, json_t *members)
{
    if (json_object_size(members))
        json_set_member(object, name, members);
    else
        json_decref(members);
}

/* The members of ROW that are not exact, but for samples, which never are.  */
static json_t *qualities(const struct answer *answer, const struct row *row)
{
    const struct profile *profile = answer->profile;
    json_t *object = json_object();

    if (row->has_count && profile_count_quality(profile) == QUALITY_ESTIMATED)
        json_set_member(object, "count", json_string("estimated"));
    for (uint32_t i = 0; i < 2 * profile->metrics.count; i++) {
        const struct metric *metric = &profile->metrics.items[i / 2];
        const struct amount amount = row->amounts[i / 2];

        if (metric->role == ROLE_SAMPLES || isnan(i % 2 ? amount.total : amount.self) ||
            (answer_quality(answer, i / 2) == QUALITY_EXACT && !row->is_divided &&
             !(i % 2 && metric->role == ROLE_INSTRUCTIONS && row->has_estimated_total)))
            continue;

        char *name = memory_format("%s.%s", i % 2 ? "total" : "self", metric->name);
        json_set_member(object, name, json_string("estimated"));
        free(name);
    }
    return object;
}

/* A key with several values, as "compiler" may have, gives them on separate lines.  */
static json_t *metadata(const struct profile *profile)
{
    json_t *object = json_object();
    struct table keys = {0};

    ARRAY_EACH (entry, &profile->run.metadata)
        buffer_add(TABLE_GET(&keys, entry->key, text_buffer), "\n", "%s", entry->value);
    for (uint32_t i = 0; i < table_count(&keys); i++) {
        text_buffer *lines = table_value(&keys, i);
        json_set_member(object, *(const char *const *)table_key(&keys, i), json_text(lines->items));
        array_free(lines);
    }
    table_free(&keys);
    return object;
}

static json_t *scoped_object(const struct scoped_metadata *scoped)
{
    return json_pack("{so so so}", scoped->scope, json_text(scoped->owner), "key",
                     json_text(scoped->entry.key), "value", json_text(scoped->entry.value));
}

static json_t *event_object(const struct profile *profile, uint32_t metric)
{
    const struct sampled_event *event = &profile->metrics.items[metric].event;
    json_t *object = json_pack("{so so so}", "name", json_text(event->name), "period",
                               json_count(event->period), "unit", json_text(event->unit));

    if (profile->metrics.items[metric].paced_units > 0)
        json_object_set_new(object, "sample_ns", json_real(profile_nanoseconds(profile, metric)));
    return object;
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

json_t *json_report_head(struct profile *profile, const struct answer *answer)
{
    const struct run *run = &profile->run;
    const index_array *measures = &profile->roles[ROLE_MEASURE];
    string_array advice = report_advice(profile);
    key_array levels = key_levels(profile);
    json_t *object = json_pack("{si ss}", "version", JSON_REPORT_VERSION, "counts",
                               count_verdicts[profile_count_quality(profile)]);

    json_set_member(
        object, "events",
        JSON_LIST(number, &profile->roles[ROLE_SAMPLES], event_object(profile, *number)));
    json_set_member(object, "levels", JSON_LIST(level, &levels, json_text(level->name)));
    json_set_member(object, "flows", flows(profile));
    json_set_member(object, "metadata", metadata(profile));
    json_set_member(object, "scoped_metadata",
                    JSON_LIST(scoped, &run->scoped_metadata, scoped_object(scoped)));
    json_set_member(object, "time",
                    json_pack("{so so so so so}", "wall_ns", json_count(run->times.wall), "user_ns",
                              json_count(run->times.user), "system_ns",
                              json_count(run->times.system), "blocked_ns",
                              json_count(run->times.blocked), "runnable_ns",
                              json_count(run->times.runnable)));
    json_set_member(object, "unattributed_samples",
                    json_count(profile->roles[ROLE_SAMPLES].count
                                   ? profile_event_at(profile, 0)->unattributed
                                   : 0));
    json_set_member(object, "lost_samples", json_count(run->lost_samples));
    if (run->knows_cuts)
        json_set_member(object, "cut_stacks", json_count(run->cut_stacks));
    json_set_member(object, "throttled", json_count(run->throttled));
    json_set_member(object, "notices", JSON_LIST(notice, &run->notices, json_text(*notice)));
    json_set_member(object, "advice", JSON_LIST(sentence, &advice, json_text(*sentence)));
    json_set_member(object, "totals", amounts(answer, &answer->whole, false));
    if (measures->count)
        json_set_member(object, "metrics",
                        JSON_LIST(number, measures, json_measure(profile, *number)));
    json_add_spreads(object, answer, &answer->whole);
    array_free(&advice);
    array_free(&levels);
    return object;
}

json_t *json_row_key(const struct answer *answer, const struct row *row)
{
    json_t *key = json_object();

    for (size_t i = 0; i < answer->keys.count; i++)
        json_set_member(key, answer->keys.items[i].name, json_text(row->values[i]));
    return key;
}

/* For each key that has one, its DETAIL; or for DETAIL_COUNT, the name of its thread or process. */
static json_t *details(const struct answer *answer, const struct row *row, enum detail detail)
{
    json_t *values = json_object();

    for (size_t i = 0; i < answer->keys.count; i++) {
        const char *text =
            detail < DETAIL_COUNT ? row->details[i][detail] : row_task_name(answer, row, i);

        if (text)
            json_set_member(values, answer->keys.items[i].name, json_text(text));
    }
    return values;
}

static json_t *ratios(const struct answer *answer, const struct row *row, enum ratio_kind kind)
{
    json_t *object = json_object();

    ARRAY_EACH (number, &answer->profile->roles[ROLE_SAMPLES]) {
        const struct ratio ratio = row_ratio(answer, row, *number);

        if (ratio_kind_of(answer, *number) == kind && !isnan(ratio.value))
            json_set_member(object, answer->profile->metrics.items[*number].event.name,
                            json_pack("{sf sf}", "value", ratio.value, "error", ratio.error));
    }
    return object;
}

static json_t *row_object(const struct report *report, const struct answer *answer,
                          const struct row *row)
{
    json_t *object = json_pack("{so so so so}", "key", json_row_key(answer, row), "count",
                               row->has_count ? json_count(row->count) : json_null(), "self",
                               amounts(answer, row, false), "total", amounts(answer, row, true));
    const char *source = report->sources ? source_of_row(report->sources, answer, row) : NULL;

    add_if_any(object, "quality", qualities(answer, row));
    for (enum ratio_kind kind = RATIO_PER_INSTRUCTION; kind <= RATIO_PER_COUNT; kind++)
        add_if_any(object, ratio_names[kind], ratios(answer, row, kind));
    for (enum detail detail = 0; detail <= DETAIL_COUNT; detail++)
        add_if_any(object, detail < DETAIL_COUNT ? detail_names[detail] : "name",
                   details(answer, row, detail));
    if (row->latency && !isnan(row->latency->longest))
        json_set_member(object, "latency",
                        json_pack("{so so so}", "p50_ns",
                                  json_count((uint64_t)row->latency->median), "p99_ns",
                                  json_count((uint64_t)row->latency->percentile_99), "max_ns",
                                  json_count((uint64_t)row->latency->longest)));
    json_add_spreads(object, answer, row);
    if (source)
        json_set_member(object, "source", json_text(source));
    return object;
}

/* Row by row, so that the whole is never in memory twice.  */
void report_as_json(const struct report *report)
{
    struct answer answer;

    report_query(report, NULL, &answer);
    json_write(report->out, "{", json_report_head(report->profile, &answer), JSON_EMBED);
    if (report->profile->values.count)
        json_write(report->out, ",\n \"values\": ", json_values(report), 0);
    if (table_count(&report->profile->counters) || report->profile->roles[ROLE_MEASURE].count)
        json_write_counters(report);
    fputs(",\n \"rows\": [", report->out);
    ARRAY_EACH (row, &answer.rows)
        json_write(report->out, row == answer.rows.items ? "\n  " : ",\n  ",
                   row_object(report, &answer, *row), 0);
    fputs("]}\n", report->out);
    answer_free(&answer);
}
