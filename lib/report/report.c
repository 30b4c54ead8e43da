#include "lib/report/report.h"

#include <string.h>

static const struct report_format formats[] = {
    {"text", report_as_text},
    {"json", report_as_json},
    {"csv", report_as_csv},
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
