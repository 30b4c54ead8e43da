#include "tools/tools.h"

#include "lib/import/recording/load.h"
#include "lib/report/report.h"
#include "runtime/recorder/recorder.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const struct syntax syntax = {
    "top",
    ":p:d:n:F:h",
    (const struct option[]){{"pid", required_argument, NULL, 'p'},
                            {"cgroup", required_argument, NULL, 'R'},
                            {"no-children", no_argument, NULL, 'N'},
                            {"by", required_argument, NULL, 'b'},
                            {"delay", required_argument, NULL, 'd'},
                            {"iterations", required_argument, NULL, 'n'},
                            {"limit", required_argument, NULL, 'l'},
                            {"frequency", required_argument, NULL, 'F'},
                            {"no-counters", no_argument, NULL, 'C'},
                            {"only", required_argument, NULL, 'O'},
                            {"except", required_argument, NULL, 'X'},
                            {"help", no_argument, NULL, 'h'},
                            {0}},
    "Usage: tagprof top [OPTION]... -p PID\n"
    "Show a running process's time and calls per second, until it ends or you press Ctrl-C.\n"
    "\n"
    "  -p, --pid PID          the process, or several with commas, and their descendants\n"
    "      --no-children      leave those out\n"
    "      --cgroup PATH      every process of this control group\n"
    "      --by KEY[,KEY]...  one table by these keys of 'tagprof report'\n"
    "                         (default: one by the levels, and one by symbol)\n"
    "  -d, --delay S          show a new screen every S seconds (default: 1)\n"
    "  -n, --iterations N     finish after N screens\n"
    "      --limit N          at most N rows in a table (default: what fits)\n"
    "  -F, --frequency HZ     take about HZ samples a second (default: 1000)\n"
    "      --no-counters      leave the counters off\n"
    "      --only PATTERN     count only the functions with this name, file or tag\n"
    "      --except PATTERN   count all but those; both may be repeated\n"
    "  -h, --help             print this\n",
};

struct viewer {
    string_array keys;
    unsigned long screens_left; /* 0 for no end.  */
    size_t limit;
    struct failure failure;
    bool has_failed;
};

static bool show_profile(struct viewer *viewer, struct profile *profile)
{
    struct report report = {.profile = profile,
                            .out = stdout,
                            .limit = viewer->limit,
                            .with_colour = wants_colour(stdout)};
    struct winsize window = {0};
    bool is_shown = true;

    ARRAY_EACH (name, &viewer->keys)
        is_shown =
            is_shown && key_parse(profile, *name, array_extend(&report.keys, 1), &viewer->failure);
    if (is_shown) {
        /* From the top left of a clear screen, and with long lines cut rather than wrapped.  */
        bool is_screen = ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_row;
        fputs(is_screen ? "\033[H\033[J\033[?7l" : "", stdout);
        report_rates(&report, window.ws_row);
        fputs(is_screen ? "\033[?7h" : "\n", stdout);
    }
    array_free(&report.keys);
    return is_shown;
}

static bool show(void *state, const char *path)
{
    struct viewer *viewer = state;
    struct profile profile;

    profile_init(&profile, (struct loading){.omits_unrun_lines = true});
    viewer->has_failed = !profile_load_recording(&profile, path, &viewer->failure) ||
                         !show_profile(viewer, &profile);
    profile_free(&profile);
    return !viewer->has_failed && fflush(stdout) == 0 && --viewer->screens_left != 0;
}

static void parse(int count, char **arguments, struct record_options *options,
                  struct viewer *viewer)
{
    for (int option; (option = next_option(count, arguments, &syntax)) != -1;) {
        if (option == 'p')
            add_pid_arguments(&syntax, &options->pids);
        if (option == 'R')
            options->group = optarg;
        for (char *rest = option == 'b' ? optarg : NULL; rest;)
            array_push(&viewer->keys, strsep(&rest, ","));
        if (option == 'd')
            options->interval = seconds_argument(&syntax, "--delay");
        if (option == 'n')
            viewer->screens_left = positive_argument(&syntax, "-n", UINT32_MAX);
        if (option == 'l')
            viewer->limit = positive_argument(&syntax, "--limit", UINT32_MAX);
        if (option == 'F')
            options->frequency = (unsigned)positive_argument(&syntax, "-F", HIGHEST_FREQUENCY);
        if (option == 'O' || option == 'X')
            array_push(option == 'O' ? &options->only : &options->except, optarg);
        options->leaves_children |= option == 'N';
        options->with_counters &= option != 'C';
    }
    if (optind < count)
        usage_error(syntax.command, "unexpected argument '%s'; name the process with -p",
                    arguments[optind]);
    if (!options->pids.count && !options->group)
        usage_error(syntax.command, "no process to watch; name one with -p");
}

int top_main(int count, char **arguments)
{
    struct viewer viewer = {0};
    struct record_options options = {.frequency = USUAL_FREQUENCY,
                                     .with_counters = true,
                                     .with_tag_counts = true,
                                     .with_samples = true,
                                     .show = show,
                                     .viewer = &viewer,
                                     .interval = 1000000000};
    struct record_result result;
    struct failure failure;

    parse(count, arguments, &options, &viewer);

    bool watched = record_run(&options, &result, &failure);
    ARRAY_EACH (notice, &result.notices)
        complain("note: %s", *notice);
    if (!watched || viewer.has_failed)
        complain("%s", watched ? viewer.failure.message : failure.message);
    record_result_free(&result);
    array_free(&viewer.keys);
    array_free(&options.pids);
    array_free(&options.only);
    array_free(&options.except);
    return watched && !viewer.has_failed ? EXIT_SUCCESS : EXIT_FAILURE;
}
