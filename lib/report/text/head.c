#include "lib/report/text/text.h"

static void describe_samples(const struct report *report)
{
    const struct profile *profile = report->profile;

    ARRAY_EACH (number, &profile->roles[ROLE_SAMPLES]) {
        const struct metric *metric = &profile->metrics.items[*number];
        const struct sampled_event *event = &metric->event;
        const bool is_first = number == profile->roles[ROLE_SAMPLES].items;

        SAY(report, STYLE_PLAIN, "%s %s, every %s%s%s", is_first ? "Samples " : "        ",
            event->name, figure_in_unit((double)event->period, event->unit).text,
            metric->twin == NO_INDEX ? "" : " on average",
            event->with_kernel ? "" : " in user mode");
        if (is_first && !profile->run.timed_count)
            SAY(report, STYLE_PLAIN, "         %s taken", figure_of_count(metric->samples).text);
        else if (is_first)
            SAY(report, STYLE_PLAIN, "         %s taken, %s unattributed, %s lost%s",
                figure_of_count(metric->samples).text, figure_of_count(event->unattributed).text,
                figure_of_count(profile->run.lost_samples).text,
                profile->run.throttled ? "; the kernel throttled sampling, so lower -F" : "");
        if (is_first && profile->run.cut_stacks && 200 * profile->run.cut_stacks >= metric->samples)
            SAY(report, STYLE_PLAIN,
                "         %s with a cut stack, under [cut] and not their outer callers",
                figure_of_count(profile->run.cut_stacks).text);
    }
}

static void describe_inputs(const struct report *report)
{
    const struct profile *profile = report->profile;
    const struct run *run = &profile->run;
    const char *date = profile_metadata_value(profile, "date");
    const char *host = profile_metadata_value(profile, "host");
    const bool has_format = profile_metadata_value(profile, "format");

    if (has_format && run->inputs.count == 1)
        SAY(report, STYLE_PLAIN, "Input    %s, in the format %s", run->inputs.items->path,
            run->inputs.items->format);
    else if (has_format && run->inputs.count)
        SAY(report, STYLE_PLAIN, "Input    %s, in the format %s, and %zu more",
            run->inputs.items->path, run->inputs.items->format, run->inputs.count - 1);
    if (run->count > 1 && !run->is_concurrent)
        SAY(report, STYLE_PLAIN, "Runs     %u, summed", run->count);
    else if (date && host && run->count == 1)
        SAY(report, STYLE_PLAIN, "Run      %s on %s", date, host);
    else if (date)
        SAY(report, STYLE_PLAIN, "Run      %s", date);
}

static void describe_times(const struct report *report)
{
    const struct profile *profile = report->profile;
    const struct run_times *times = &profile->run.times;
    const bool has_queued = times->runnable > 0;

    SAY(report, STYLE_PLAIN, "Time     %s wall, %s user, %s system, %s blocked%s%s%s",
        figure_of_time((double)times->wall).text, figure_of_time((double)times->user).text,
        figure_of_time((double)times->system).text, figure_of_time((double)times->blocked).text,
        has_queued ? ", " : "", has_queued ? figure_of_time((double)times->runnable).text : "",
        has_queued ? " waiting for a CPU" : "");
    if (!profile->roles[ROLE_SAMPLES].count)
        SAY(report, STYLE_PLAIN, "Samples  none");
    describe_samples(report);
    SAY(report, profile->run.counts == QUALITY_ESTIMATED ? STYLE_WARM : STYLE_PLAIN,
        "Counts   %s%s", count_verdicts[profile->run.counts],
        profile->run.counts == QUALITY_ESTIMATED ? ", marked ~" : "");
}

static void describe_heap(const struct report *report)
{
    struct profile *profile = report->profile;
    const uint32_t allocations = profile_resource(profile, RESOURCE_ALLOCATIONS);
    const uint32_t peak = profile_resource(profile, RESOURCE_PEAK);
    struct answer answer;

    if (allocations == NO_INDEX || !profile->run.timed_count)
        return;
    profile_query(profile, &(key_array){0}, &report->conditions, &answer);
    SAY(report, STYLE_PLAIN, "Heap     %s%s allocations of %s, %s%s at the peak, %s never freed",
        answer_quality(&answer, allocations) == QUALITY_EXACT ? "" : "~",
        figure_in_unit((double)row_amount(&answer.whole, allocations).self, "").text,
        figure_of_size(
            (double)row_amount(&answer.whole, profile_resource(profile, RESOURCE_ALLOCATED)).self)
            .text,
        answer_quality(&answer, peak) == QUALITY_EXACT ? "" : "~",
        figure_of_size((double)row_amount(&answer.whole, peak).self).text,
        figure_of_size(
            (double)row_amount(&answer.whole, profile_resource(profile, RESOURCE_LEAKED)).self)
            .text);
    answer_free(&answer);
}

void describe_run(const struct report *report)
{
    const struct profile *profile = report->profile;
    const char *command = profile_metadata_value(profile, "command");

    if (command)
        SAY(report, STYLE_HEADING, "Command  %s", command);
    describe_inputs(report);
    (profile->run.timed_count ? describe_times : describe_samples)(report);
    describe_heap(report);
    describe_metrics(report);
    describe_spreads(report);
    ARRAY_EACH (condition, &report->conditions)
        SAY(report, STYLE_PLAIN, "Where    %s%s%s", condition->key.name, condition_sign(condition),
            condition->value ? condition->value : "");
    ARRAY_EACH (notice, &profile->run.notices)
        SAY(report, STYLE_WARM, "Note     %s", *notice);

    string_array advice = report_advice(report->profile);
    ARRAY_EACH (sentence, &advice)
        SAY(report, STYLE_WARM, "Note     %s", *sentence);
    array_free(&advice);
    if (!profile->has_instrumented_code && profile->run.timed_count)
        SAY(report, STYLE_WARM,
            "Note     no code was built with the plugin; for counts and tags, compile and link "
            "with -fplugin=tagprof.so");
}
