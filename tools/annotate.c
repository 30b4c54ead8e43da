#include "tools/viewing.h"

#include "lib/db/input.h"
#include "lib/format/recording.h"
#include "lib/report/text/annotate.h"

#include <string.h>
#include <unistd.h>

static const struct syntax syntax = {
    "annotate",
    ":o:h",
    (const struct option[]){{"asm", no_argument, NULL, 'a'},
                            {"physical", no_argument, NULL, 'p'},
                            VIEWING_OPTIONS,
                            {0}},
    "Usage: tagprof annotate [OPTION]... [FUNCTION | [LEVEL=]TAG] [INPUT]...\n"
    "Show source lines with their costs and counts (default: the costliest function's).\n"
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
    if (!annotate_select(&view->report, subject, &failure)) {
        complain("%s", failure.message);
        return EXIT_FAILURE;
    }
    if (!view_open_output(view, options))
        return EXIT_FAILURE;
    (options->loading.keeps_code ? annotate_assembly : annotate_source)(&view->report);
    return view_close_output(view, options) ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Whether ARGUMENT is an input and not a function or a tag, which a file may be named after too. */
static bool is_input(const char *argument)
{
    return db_names_trial(argument) || recording_is_at(argument) ||
           (strpbrk(argument, "./") && access(argument, F_OK) == 0);
}

static bool is_tag(const struct profile *profile, const void *subject)
{
    return subject && annotate_find_tag(profile, subject).value;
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
    view_options_need(&options, key_range(KEY_MODULE, KEY_PATH));
    /* The input may also come first.  */
    if (count - optind == 2 && is_input(arguments[optind]) && !is_input(arguments[optind + 1])) {
        char *input = arguments[optind];
        arguments[optind] = arguments[optind + 1];
        arguments[optind + 1] = input;
    }

    const bool is_only_input = count - optind == 1 && access(DEFAULT_RECORDING, F_OK) != 0 &&
                               access(arguments[optind], F_OK) == 0;
    const char *subject = optind < count && !is_only_input && !is_input(arguments[optind])
                              ? arguments[optind++]
                              : NULL;
    const bool whole =
        view_load_sparingly(&view, &options, count - optind, arguments + optind, is_tag, subject);
    const int status =
        view.profile.run.count ? write_annotation(&view, &options, subject) : EXIT_FAILURE;

    view_free(&view);
    view_options_free(&options);
    return status == EXIT_SUCCESS && !whole ? EXIT_FAILURE : status;
}
