#include "lib/report/report.h"

#include "lib/profile/balance.h"
#include "lib/profile/tags.h"

#include <string.h>

static const char *lacks_costs(const struct profile *profile)
{
    return profile_samples(profile) || profile->counts != COUNTS_NONE
               ? NULL
               : "the recording has neither samples nor counts";
}

static const char *lacks_samples(const struct profile *profile)
{
    if (profile_is_imported(profile) && !profile->moments.count)
        return "the profile has sums, and no samples with times";
    return profile_samples(profile) ? NULL
                                    : "the recording has no samples, and only those have times";
}

static const char *lacks_counts(const struct profile *profile)
{
    if (profile_is_imported(profile))
        return "other profilers' files do not say how often each line ran";
    return profile->counts == COUNTS_NONE ? "the recording has no counts; build with the plugin, "
                                            "and record with the counters on"
                                          : NULL;
}

static const struct report_format formats[] = {
    {"text", report_as_text, FORMAT_TAKES_KEYS, NULL},
    {"json", report_as_json, FORMAT_TAKES_KEYS, NULL},
    {"csv", report_as_csv, FORMAT_TAKES_KEYS, NULL},
    {"html", report_as_html, FORMAT_NEEDS_MOMENTS | FORMAT_NEEDS_CODE | FORMAT_NEEDS_FACTS, NULL},
    {"timeline", report_as_timeline, FORMAT_NEEDS_MOMENTS | FORMAT_TAKES_KEYS, NULL},
    {"folded", report_as_folded, FORMAT_NEEDS_FACTS, lacks_costs},
    {"pprof", report_as_pprof, FORMAT_IS_BINARY | FORMAT_NEEDS_FACTS, lacks_costs},
    {"callgrind", report_as_callgrind, FORMAT_NEEDS_FACTS, lacks_costs},
    {"lcov", report_as_lcov, 0, lacks_counts},
    {"trace", report_as_trace, FORMAT_NEEDS_MOMENTS, lacks_samples},
    {"feedback", report_as_feedback, FORMAT_NEEDS_CODE, feedback_lack},
    {"tau", NULL, FORMAT_IS_FOLDER, NULL},
};

const struct report_format *report_format_named(const char *name, struct failure *failure)
{
    failure_set(failure, "unknown format '%s'; there are:", name);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
        failure_set(failure, "%s%s %s", failure->message, i ? "," : "", formats[i].name);
    }
    return NULL;
}

void report_query(const struct report *report, struct answer *answer)
{
    struct key symbol = key_of_kind(KEY_SYMBOL);

    query(report->profile, report->keys.count ? &report->keys : &(key_array){&symbol, 1, 1},
          &report->conditions, answer);
    answer_add_spreads(report->profile, &report->conditions, answer);
}

counter_array report_counters(const struct report *report, bool by_thread)
{
    struct selector selector = {.profile = report->profile, .conditions = &report->conditions};
    counter_array counters = {0};
    struct table numbers = {0};

    ARRAY_EACH (counter, &report->profile->measured.counters) {
        const uint32_t key[] = {counter->name, counter->code, by_thread ? counter->thread : 0};
        const struct fact fact = {
            counter->code, counter->thread, NO_INDEX, NO_INDEX, counter->phase, 0, 0};
        if (!selector_accepts(&selector, &fact))
            continue;

        const uint32_t number = table_intern(&numbers, key, sizeof key);
        if (number == counters.count)
            array_push(&counters, *counter);
        else
            counter_merge(&counters.items[number], counter);
    }
    table_free(&numbers);
    selector_free(&selector);
    return counters;
}

char *counter_full_name(struct profile *profile, const struct counter *counter)
{
    const char *name = profile_text(profile, counter->name);
    const char *path = profile_text(profile, key_path(profile, counter->code));

    return memory_format("%s%s%s", name ? name : "", path ? " : " : "", path ? path : "");
}

enum metric report_main_metric(const struct profile *profile)
{
    return profile_samples(profile) ? METRIC_FIRST_EVENT : METRIC_INSTRUCTIONS;
}

const char *report_function_name(const struct profile *profile, const struct code *code)
{
    const uint32_t name = code->function != NO_INDEX ? code->function : code->module;

    return name == NO_INDEX ? "[unknown]" : profile_text(profile, name);
}

void report_frames(struct profile *profile, const index_array *levels, const struct fact *fact,
                   string_array *frames)
{
    size_t depth = 0;

    ARRAY_EACH (level, levels) {
        const char *name = profile_text(profile, profile_tag_at(profile, fact->tags, *level));
        char *frame = name ? memory_format("%s=%s", profile_text(profile, *level), name) : NULL;
        if (frame)
            array_push(frames, table_pool(&profile->strings, frame));
        free(frame);
    }
    for (uint32_t code = fact->code; code != NO_INDEX;
         code = profile_code_at(profile, code)->caller)
        depth++;

    const char **next = array_extend(frames, depth) + depth;
    for (uint32_t code = fact->code; code != NO_INDEX;
         code = profile_code_at(profile, code)->caller)
        *--next = report_function_name(profile, profile_code_at(profile, code));
}

struct time_span time_span_of(const struct profile *profile)
{
    uint64_t end = profile->times.wall;

    ARRAY_EACH (moment, &profile->moments)
        end = moment->time > end ? moment->time : end;
    if (profile->loading.until && profile->loading.until < end)
        end = profile->loading.until;
    if (end < profile->loading.from)
        end = profile->loading.from;
    return (struct time_span){profile->loading.from, (double)(end - profile->loading.from) + 1};
}

size_t time_span_part(struct time_span span, uint64_t time, size_t parts)
{
    const double part = (double)(time - span.start) / span.length * (double)parts;

    return part < (double)parts ? (size_t)part : parts;
}

advice_array report_advice(const struct profile *profile)
{
    const struct run_times *times = &profile->times;
    const char *cure = profile->timed_levels.count
                           ? "; the timed entries include it"
                           : "; 'record --latency LEVEL' gives it to that level's tags";
    const double lifetimes = (double)times->user + (double)times->system + (double)times->blocked;
    advice_array advice = {0};

    if (profile_sample_time(profile) && !profile->events.items[0].with_kernel)
        array_push(&advice, memory_format("the kernel's time, %.0f%% of the CPU's, is not sampled "
                                          "(that needs kernel.perf_event_paranoid 1)%s",
                                          100 * (double)times->system /
                                              ((double)times->user + (double)times->system + 1),
                                          cure));
    if (profile->events.count && (double)times->blocked > lifetimes / 2)
        array_push(
            &advice,
            memory_format("threads were blocked for %.0f%% of their time, which no sample shows%s",
                          100 * (double)times->blocked / lifetimes, cure));
    return advice;
}

const char *exactness_name(enum exactness counts)
{
    return counts == COUNTS_EXACT ? "exact" : counts == COUNTS_APPROXIMATE ? "approximate" : "none";
}
