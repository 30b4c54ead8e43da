#include "lib/report/report.h"

#include "lib/base/units.h"
#include "lib/profile/balance.h"
#include "lib/profile/ratios.h"
#include "lib/profile/waits.h"

#include <string.h>

static const char *lacks_costs(const struct profile *profile)
{
    const uint32_t metric = profile_main_metric(profile);

    if (metric != NO_INDEX && profile->metrics.items[metric].combination != COMBINE_SUM)
        return "the main metric cannot be summed, so this format leaves it out";
    return metric == NO_INDEX || !profile_place_count(profile)
               ? "the recording has neither samples nor counts"
               : NULL;
}

static const char *lacks_moments(const struct profile *profile)
{
    if (profile->moments.count || profile->spans.count || profile->heap_changes.count)
        return NULL;
    return profile_samples(profile) || profile->roles[ROLE_MEASURE].count
               ? "the profile has sums, and no samples with times"
               : "the recording has no samples, and only those have times";
}

static const char *lacks_counts(const struct profile *profile)
{
    if (profile->run.counts != QUALITY_UNKNOWN)
        return NULL;
    return profile->roles[ROLE_MEASURE].count ? "the profile does not say how often each line ran"
                                              : "the recording has no counts; build with the "
                                                "plugin, and record with the counters on";
}

static const struct report_format formats[] = {
    {"text", report_as_text, FORMAT_TAKES_KEYS, NULL},
    {"json", report_as_json, FORMAT_TAKES_KEYS, NULL},
    {"csv", report_as_csv, FORMAT_TAKES_KEYS, NULL},
    {"html", report_as_html, FORMAT_NEEDS_MOMENTS | FORMAT_NEEDS_CODE | FORMAT_NEEDS_LINES, NULL},
    {"timeline", report_as_timeline,
     FORMAT_NEEDS_MOMENTS | FORMAT_TAKES_KEYS | FORMAT_TAGS_ITS_CODE, NULL},
    {"folded", report_as_folded, FORMAT_TAGS_ITS_CODE, lacks_costs},
    {"pprof", report_as_pprof, FORMAT_IS_BINARY | FORMAT_NEEDS_LINES | FORMAT_TAGS_ITS_CODE,
     lacks_costs},
    {"callgrind", report_as_callgrind, FORMAT_NEEDS_LINES, lacks_costs},
    {"lcov", report_as_lcov, FORMAT_NEEDS_LINES, lacks_counts},
    {"trace", report_as_trace, FORMAT_NEEDS_MOMENTS | FORMAT_TAGS_ITS_CODE, lacks_moments},
    {"feedback", report_as_feedback, FORMAT_NEEDS_CODE, feedback_lack},
    {"tau", NULL, FORMAT_IS_FOLDER | FORMAT_NEEDS_THREADS | FORMAT_TAGS_ITS_CODE, NULL},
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

const char *phrase(struct profile *profile, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = memory_vformat(format, arguments);
    va_end(arguments);

    const char *kept = table_pool(&profile->strings, text);
    free(text);
    return kept;
}

void report_query(const struct report *report, const key_array *keys, struct answer *answer)
{
    struct key symbol = key_of_kind(KEY_SYMBOL);
    const key_array *own = report->keys.count ? &report->keys : &(key_array){&symbol, 1, 1};

    profile_query(report->profile, keys ? keys : own, &report->conditions, answer);
    answer_add_spreads(report->profile, &report->conditions, answer);
    answer_prepare_ratios(report->profile, &report->conditions, answer);
    if (report->order != ORDER_USUAL)
        answer_sort(answer, report->order);
}

struct amount report_samples(const struct answer *answer, const struct row *row)
{
    return answer->profile->run.timed_count && !answer->profile->roles[ROLE_SAMPLES].count
               ? (struct amount){0, 0}
               : answer_amount(answer, row, ROLE_SAMPLES);
}

index_array report_weights(const struct profile *profile)
{
    const uint32_t first = profile_main_metric(profile);
    index_array metrics = {0};

    if (first != NO_INDEX && profile->metrics.items[first].combination == COMBINE_SUM)
        array_push(&metrics, first);
    for (enum role role = 0; role <= ROLE_CPU; role++)
        ARRAY_EACH (metric, &profile->roles[role])
            if (*metric != first && profile->metrics.items[*metric].combination == COMBINE_SUM)
                array_push(&metrics, *metric);
    return metrics;
}

uint64_t report_weigh(const struct profile *profile, uint32_t metric, quantity amount)
{
    amount *= fmax(1, unit_nanoseconds(profile->metrics.items[metric].unit));
    return amount > 0 && amount < 0x1p64 ? (uint64_t)roundl(amount) : 0;
}

void report_frames(struct profile *profile, const index_array *levels, const struct place *place,
                   string_array *frames)
{
    size_t depth = 0;

    ARRAY_EACH (level, levels) {
        const char *name = profile_text(profile, profile_tag_at(profile, place->tags, *level));
        if (name)
            array_push(frames, phrase(profile, "%s=%s", profile_text(profile, *level), name));
    }
    for (uint32_t code = place->code; code != NO_INDEX;
         code = profile_code_at(profile, code)->caller)
        depth++;

    const char **next = array_extend(frames, depth) + depth;
    for (uint32_t code = place->code; code != NO_INDEX;
         code = profile_code_at(profile, code)->caller)
        *--next = profile_function_text(profile, profile_code_at(profile, code));
}

struct time_span time_span_of(const struct profile *profile)
{
    uint64_t end = profile->run.times.wall;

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

double span_amount_in_part(const struct span *span, struct time_span run, size_t n, size_t parts)
{
    const double start = (double)(int64_t)(span->start - run.start);
    const double width = run.length / (double)parts;
    const double overlap = fmin(start + (double)span->length, (double)(n + 1) * width) -
                           fmax(start, (double)n * width);

    return overlap > 0 ? span->amount * overlap / (double)span->length : 0;
}

enum {
    FEWEST_TELLING_SAMPLES = 50,
    SHORTEST_TELLING_RUN = 50000000, /* In nanoseconds.  */
};

/* The part of the samples that is in threads without any tag, in processes where others have some.
 */
static double untagged_threads_share(const struct profile *profile)
{
    const uint32_t metric = profile_metric_in(profile, ROLE_SAMPLES);
    struct thread_tally {
        double samples;
        bool has_tags;
    } *threads = MEMORY_NEW(struct thread_tally, profile->threads.count);
    struct table tagged_processes = {0};
    double whole = 0, untagged = 0;

    FACT_EACH (at, profile) {
        const struct place *place = &at.fact.place;

        if (place->thread == NO_INDEX)
            continue;
        threads[place->thread].samples +=
            at.fact.metric == metric ? (double)at.fact.amount.self : 0;
        if (place->tags != NO_INDEX && at.fact.metric == metric &&
            !threads[place->thread].has_tags) {
            threads[place->thread].has_tags = true;
            table_intern(&tagged_processes, &profile->threads.items[place->thread].pid,
                         sizeof(uint32_t));
        }
    }
    for (size_t i = 0; i < profile->threads.count; i++) {
        const struct profile_thread *thread = &profile->threads.items[i];

        whole += threads[i].samples;
        if (!threads[i].has_tags && thread->tid != thread->pid &&
            (table_find(&tagged_processes, &thread->pid, sizeof thread->pid) != NO_INDEX ||
             !table_count(&tagged_processes)))
            untagged += threads[i].samples;
    }
    table_free(&tagged_processes);
    free(threads);
    return whole >= FEWEST_TELLING_SAMPLES ? untagged / whole : 0;
}

static const char *kernel_samples_need(const struct profile *profile)
{
    return strcmp(profile_event_at(profile, 0)->name, CPU_TIMER_NAME) == 0
               ? "perf events, or 'record -e " CPU_TIMER_NAME "'"
               : "kernel.perf_event_paranoid 1";
}

string_array report_advice(struct profile *profile)
{
    const struct run_times *times = &profile->run.times;
    const bool has_waits = profile_has_waits(profile);
    const char *cure = profile->timed_levels.count ? "; the timed entries include it"
                       : has_waits                 ? "; the CPU column includes it"
                                   : "; 'record --latency LEVEL' gives it to that level's tags";
    const double lifetimes = (double)times->user + (double)times->system + (double)times->blocked +
                             (double)times->runnable;
    string_array advice = {0};

    /* Starting any program takes some time in the kernel, and some waiting.  */
    if (lifetimes < SHORTEST_TELLING_RUN)
        return advice;
    if (profile_sample_time(profile) && !profile_event_at(profile, 0)->with_kernel &&
        20 * times->system > times->user)
        array_push(&advice, phrase(profile,
                                   "the kernel's time, %.0f%% of the CPU's, is not sampled "
                                   "(that needs %s)%s",
                                   100 * (double)times->system /
                                       ((double)times->user + (double)times->system + 1),
                                   kernel_samples_need(profile), cure));
    if (profile->run.cut_short >= FEWEST_TELLING_SAMPLES &&
        10 * profile->run.cut_short > profile->run.due_samples)
        array_push(
            &advice,
            phrase(profile,
                   "%.0f%% of the samples that were due never came, because threads or processes "
                   "ended first, so the time of short ones is too low (a higher -F samples it)%s",
                   100 * (double)profile->run.cut_short / (double)profile->run.due_samples, cure));
    if (profile->roles[ROLE_SAMPLES].count && (double)times->blocked > lifetimes / 2 && !has_waits)
        array_push(&advice,
                   phrase(profile,
                          "threads were blocked for %.0f%% of their time, which no sample shows%s",
                          100 * (double)times->blocked / lifetimes,
                          profile->timed_levels.count
                              ? "; the timed entries include it, and 'record --waits' shows where"
                              : "; 'record --waits' shows where, and 'record --latency LEVEL' "
                                "times that level's tags"));
    if (profile->roles[ROLE_SAMPLES].count && (double)times->runnable > lifetimes / 2)
        array_push(&advice, phrase(profile,
                                   "threads were waiting for a CPU for %.0f%% of their time: the "
                                   "machine was busy, or they have too few CPUs",
                                   100 * (double)times->runnable / lifetimes));

    const double untagged =
        profile->run.timed_count && profile->levels.count ? untagged_threads_share(profile) : 0;
    if (untagged > 0.25)
        array_push(
            &advice,
            phrase(
                profile,
                "%.0f%% of the samples are in threads that never had a tag, since a new thread "
                "starts with none; "
                "hand them their work's with tagprof_current and tagprof_adopt, or tagprof::carry",
                100 * untagged));
    return advice;
}
