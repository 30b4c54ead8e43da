#include "lib/report/text/text.h"

#include <string.h>

static void describe_samples(const struct report *report)
{
    const struct profile *profile = report->profile;

    if (profile->events.count == 0)
        SAY(report, STYLE_PLAIN, "Samples  none");
    ARRAY_EACH (event, &profile->events) {
        bool is_first = event == profile->events.items;
        bool is_time = strcmp(event->unit, "ns") == 0;
        SAY(report, STYLE_PLAIN, "%s %s, every %s%s", is_first ? "Samples " : "        ",
            event->name,
            (is_time ? figure_of_time((double)event->period) : figure_of_count(event->period)).text,
            event->with_kernel ? "" : " in user mode");
        if (is_first && profile_is_imported(profile))
            SAY(report, STYLE_PLAIN, "         %s taken",
                figure_of_count(profile_samples(profile)).text);
        else if (is_first)
            SAY(report, STYLE_PLAIN, "         %s taken, %s unattributed, %s lost%s",
                figure_of_count(profile_samples(profile)).text,
                figure_of_count(event->unattributed).text,
                figure_of_count(profile->lost_samples).text,
                profile->throttled ? "; the kernel throttled sampling, so lower -F" : "");
    }
}

static void describe_inputs(const struct report *report)
{
    const struct profile *profile = report->profile;
    const char *date = profile_metadata_value(profile, "date");
    const char *host = profile_metadata_value(profile, "host");

    if (profile->import_count && profile->inputs.count == 1)
        SAY(report, STYLE_PLAIN, "Input    %s, in the format %s", profile->inputs.items->path,
            profile->inputs.items->format);
    else if (profile->import_count && profile->inputs.count)
        SAY(report, STYLE_PLAIN, "Input    %s, in the format %s, and %zu more",
            profile->inputs.items->path, profile->inputs.items->format, profile->inputs.count - 1);
    if (profile->input_count > 1 && !profile->has_concurrent_inputs)
        SAY(report, STYLE_PLAIN, "Runs     %u, summed", profile->input_count);
    else if (date && host && profile->input_count == 1)
        SAY(report, STYLE_PLAIN, "Run      %s on %s", date, host);
    else if (date && (profile->import_count || profile->has_concurrent_inputs))
        SAY(report, STYLE_PLAIN, "Run      %s", date);
    if (profile_is_imported(profile) && profile->threads.count > 1)
        SAY(report, STYLE_PLAIN, "Threads  %s, summed",
            figure_of_count(profile->threads.count).text);
}

static void describe_recording(const struct report *report)
{
    const struct profile *profile = report->profile;
    const struct run_times *times = &profile->times;

    SAY(report, STYLE_PLAIN, "Time     %s wall, %s user, %s system, %s blocked",
        figure_of_time((double)times->wall).text, figure_of_time((double)times->user).text,
        figure_of_time((double)times->system).text, figure_of_time((double)times->blocked).text);
    describe_samples(report);
    SAY(report, profile->counts == COUNTS_APPROXIMATE ? STYLE_WARM : STYLE_PLAIN, "Counts   %s%s",
        exactness_name(profile->counts), profile->counts == COUNTS_APPROXIMATE ? ", marked ~" : "");
}

void describe_run(const struct report *report)
{
    const struct profile *profile = report->profile;
    const char *command = profile_metadata_value(profile, "command");

    if (command)
        SAY(report, STYLE_HEADING, "Command  %s", command);
    describe_inputs(report);
    if (!profile_is_imported(profile))
        describe_recording(report);
    else if (profile->events.count)
        describe_samples(report);
    describe_metrics(report);
    if (profile->input_count > 1 || profile->import_count)
        describe_ranks(report);
    ARRAY_EACH (condition, &report->conditions)
        SAY(report, STYLE_PLAIN, "Where    %s=%s", condition->key.name,
            condition->value ? condition->value : "");
    ARRAY_EACH (notice, &profile->notices)
        SAY(report, STYLE_WARM, "Note     %s", *notice);

    advice_array advice = report_advice(profile);
    ARRAY_EACH (sentence, &advice) {
        SAY(report, STYLE_WARM, "Note     %s", *sentence);
        free(*sentence);
    }
    array_free(&advice);
    if (!profile->has_instrumented_code && !profile_is_imported(profile))
        SAY(report, STYLE_WARM,
            "Note     no code was built with the plugin; for counts and tags, compile and link "
            "with -fplugin=tagprof.so");
}
