#include "tools/viewing.h"

#include "lib/format/recording.h"
#include "lib/report/text/annotate.h"

#include <unistd.h>

static const struct syntax syntax = {
    "annotate",
    ":o:h",
    (const struct option[]){{"asm", no_argument, NULL, 'a'},
                            {"physical", no_argument, NULL, 'p'},
                            VIEWING_OPTIONS,
                            {0}},
    "Usage: tagprof annotate [OPTION]... [FUNCTION | [LEVEL=]TAG] [RECORDING]...\n"
    "Show source lines with their samples and counts (default: the costliest function's).\n"
    "A FUNCTION may be a shell pattern. A tag has its callees' lines too.\n"
    "\n"
    "      --asm                 the machine code instead, with branches and loops\n"
    "      --physical            the lines that were compiled, whatever #line says\n" VIEWING_HELP,
};

/* Returns the exit status.  */
static int write_annotation(struct view *view, const struct view_options *options,
                            const char *subject)
{
    struct failure failure;

    if (!view_resolve_keys(view, options))
        return EXIT_USAGE;
    if (profile_is_imported(&view->profile) && !view->profile.events.count) {
        complain("this profile has no samples to annotate with; 'tagprof report --by line' shows "
                 "its lines");
        return EXIT_FAILURE;
    }
    if (!annotate_select(&view->report, subject, &failure)) {
        complain("%s", failure.message);
        return EXIT_FAILURE;
    }
    if (!view_open_output(view, options))
        return EXIT_FAILURE;
    (options->loading.keeps_code ? annotate_assembly : annotate_source)(&view->report);
    return view_close_output(view, options) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int annotate_main(int count, char **arguments)
{
    struct view_options options = {0};
    struct view view;

    for (int option; (option = next_option(count, arguments, &syntax)) != -1;) {
        take_view_option(&options, &syntax, option);
        options.loading.keeps_code |= option == 'a';
        if (option == 'p')
            array_push(&options.keys, "physical-line");
    }
    /* The recording may also come first.  */
    if (count - optind == 2 && recording_is_at(arguments[optind]) &&
        !recording_is_at(arguments[optind + 1])) {
        char *recording = arguments[optind];
        arguments[optind] = arguments[optind + 1];
        arguments[optind + 1] = recording;
    }

    const char *subject =
        optind < count && !recording_is_at(arguments[optind]) ? arguments[optind++] : NULL;
    const bool whole = view_load(&view, &options, count - optind, arguments + optind);
    const int status =
        view.profile.input_count ? write_annotation(&view, &options, subject) : EXIT_FAILURE;

    view_free(&view);
    view_options_free(&options);
    return status == EXIT_SUCCESS && !whole ? EXIT_FAILURE : status;
}
