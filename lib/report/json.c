#include "lib/format/codec.h"
#include "lib/report/escape.h"
#include "lib/report/report.h"

#include <jansson.h>

enum {
    JSON_REPORT_VERSION = 1
};

static json_t *text_value(const char *text)
{
    char *valid = text ? escape_to_unicode(text) : NULL;
    json_t *value = valid ? json_string(valid) : json_null();

    free(valid);
    return value;
}

static void set_member(json_t *object, const char *name, json_t *value)
{
    char *valid = escape_to_unicode(name);

    json_object_set_new(object, valid, value);
    free(valid);
}

static json_t *number(uint64_t value)
{
    return json_integer((json_int_t)value);
}

static json_t *metrics(const struct profile *profile, const uint64_t *sums, bool with_samples,
                       bool with_instructions)
{
    json_t *object = json_object();

    if (with_samples)
        set_member(object, "samples", number(sums[SUM_FIRST_EVENT]));
    if (with_instructions)
        set_member(object, "instructions", number(sums[SUM_INSTRUCTIONS]));
    for (size_t i = 0; with_samples && i < profile->events.count; i++) {
        char *name = memory_format("event:%s", profile->events.items[i].name);
        set_member(object, name, number(sums[SUM_FIRST_EVENT + i]));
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
        set_member(object, *(const char *const *)table_key(&keys, i),
                   text_value((const char *)lines->items));
        array_free(lines);
    }
    table_free(&keys);
    return object;
}

static json_t *head(const struct profile *profile, const struct answer *answer)
{
    json_t *events = json_array();
    json_t *levels = json_array();
    json_t *notices = json_array();
    index_array order = profile_ordered_levels(profile);

    ARRAY_EACH (event, &profile->events)
        json_array_append_new(events,
                              json_pack("{so so so}", "name", text_value(event->name), "period",
                                        number(event->period), "unit", text_value(event->unit)));
    ARRAY_EACH (level, &order)
        json_array_append_new(levels, text_value(profile_text(profile, *level)));
    ARRAY_EACH (notice, &profile->notices)
        json_array_append_new(notices, text_value(*notice));
    array_free(&order);

    json_t *object = json_pack("{si ss so}", "version", JSON_REPORT_VERSION, "counts",
                               exactness_name(profile->counts), "events", events);
    set_member(object, "levels", levels);
    set_member(object, "metadata", metadata(profile));
    set_member(object, "time",
               json_pack("{so so so so}", "wall_ns", number(profile->times.wall), "user_ns",
                         number(profile->times.user), "system_ns", number(profile->times.system),
                         "blocked_ns", number(profile->times.blocked)));
    set_member(object, "unattributed_samples",
               number(profile->events.count ? profile->events.items[0].unattributed : 0));
    set_member(object, "lost_samples", number(profile->lost_samples));
    set_member(object, "throttled", number(profile->throttled));
    set_member(object, "notices", notices);
    set_member(object, "totals", metrics(profile, answer->sums, true, answer->has_instructions));
    return object;
}

static json_t *row_object(const struct profile *profile, const struct answer *answer,
                          const struct row *row)
{
    json_t *key = json_object();

    for (size_t i = 0; i < answer->keys.count; i++)
        set_member(key, answer->keys.items[i].name, text_value(row->values[i]));
    return json_pack(
        "{so so so so}", "key", key, "count", row->has_count ? number(row->count) : json_null(),
        "self", metrics(profile, row->self, true, answer->has_instructions), "total",
        metrics(profile, row->total, answer->has_total_samples, answer->has_total_instructions));
}

static void write_value(FILE *out, const char *before, json_t *value, size_t flags)
{
    fputs(before, out);
    json_dumpf(value, out, flags);
    json_decref(value);
}

/* Row by row, so that the whole is never in memory twice.  */
void report_as_json(const struct report *report)
{
    struct answer answer;

    report_query(report, &answer);
    write_value(report->out, "{", head(report->profile, &answer), JSON_EMBED);
    fputs(",\n \"rows\": [", report->out);
    ARRAY_EACH (row, &answer.rows)
        write_value(report->out, row == answer.rows.items ? "\n  " : ",\n  ",
                    row_object(report->profile, &answer, *row), 0);
    fputs("]}\n", report->out);
    answer_free(&answer);
}
