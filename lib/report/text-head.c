#include "lib/report/text.h"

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
        if (is_first)
            SAY(report, STYLE_PLAIN, "         %s taken, %s unattributed, %s lost%s",
                figure_of_count(profile_samples(profile)).text,
                figure_of_count(event->unattributed).text,
                figure_of_count(profile->lost_samples).text,
                profile->throttled ? "; the kernel throttled sampling, so lower -F" : "");
    }
}

void describe_run(const struct report *report)
{
    const struct profile *profile = report->profile;
    const struct run_times *times = &profile->times;
    const char *command = profile_metadata_value(profile, "command");
    const char *date = profile_metadata_value(profile, "date");
    const char *host = profile_metadata_value(profile, "host");

    if (command)
        SAY(report, STYLE_HEADING, "Command  %s", command);
    if (profile->input_count > 1)
        SAY(report, STYLE_PLAIN, "Runs     %u, summed", profile->input_count);
    else if (date && host)
        SAY(report, STYLE_PLAIN, "Run      %s on %s", date, host);
    SAY(report, STYLE_PLAIN, "Time     %s wall, %s user, %s system, %s blocked",
        figure_of_time((double)times->wall).text, figure_of_time((double)times->user).text,
        figure_of_time((double)times->system).text, figure_of_time((double)times->blocked).text);
    describe_samples(report);
    SAY(report, profile->counts == COUNTS_APPROXIMATE ? STYLE_WARM : STYLE_PLAIN, "Counts   %s%s",
        exactness_name(profile->counts), profile->counts == COUNTS_APPROXIMATE ? ", marked ~" : "");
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
    if (!profile->has_instrumented_code)
        SAY(report, STYLE_WARM,
            "Note     no code was built with the plugin; for counts and tags, compile and link "
            "with -fplugin=tagprof.so");
}
