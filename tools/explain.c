#include "tools/modelling.h"
#include "tools/viewing.h"

#include "lib/report/explain/explanation.h"

static const struct syntax syntax = {
    "explain",
    ":o:h",
    (const struct option[]){{"machine", required_argument, NULL, 'M'},
                            {"format", required_argument, NULL, 'f'},
                            VIEWING_OPTIONS,
                            {0}},
    "Usage: tagprof explain [OPTION]... [RECORDING]...\n"
    "Say why the hottest tags and loops are slow: their measured time, its estimated split into\n"
    "instructions, mispredictions, memory and the kernel, and what to try. The estimates are\n"
    "sharpest after 'tagprof calibrate', on a recording made with --memory.\n"
    "\n" MACHINE_HELP "      --format FORMAT       text (default) or json\n" VIEWING_HELP,
};

/* Returns the exit status.  */
static int write_explanation(struct view *view, const struct view_options *options,
                             const tagprof_machine *machine, bool as_json)
{
    const char *lack = explanation_lack(&view->profile);
    struct explanation explanation;

    if (!view_resolve_keys(view, options))
        return EXIT_USAGE;
    if (lack)
        complain("%s", lack);
    if (lack || !view_open_output(view, options))
        return EXIT_FAILURE;
    explain(&explanation, &view->profile, &view->report.conditions, machine);
    if (as_json) {
        json_write(view->report.out, "", explanation_json(&explanation, &view->report),
                   JSON_INDENT(1) | JSON_REAL_PRECISION(9));
        putc('\n', view->report.out);
    } else {
        explanation_print(&explanation, &view->report);
    }
    explanation_free(&explanation);
    return view_close_output(view, options) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int explain_main(int count, char **arguments)
{
    struct view_options options = {.loading = {.keeps_moments = true, .keeps_code = true}};
    const char *path = NULL;
    bool as_json = false;
    struct view view;

    for (int option; (option = next_option(count, arguments, &syntax)) != -1;) {
        if (option == 'M')
            path = optarg;
        else if (option == 'f')
            as_json = format_argument(&syntax, (const char *[]){"text", "json", NULL});
        else
            take_view_option(&options, &syntax, option);
    }

    view_options_need(&options, key_range(KEY_MODULE, KEY_PATH));

    tagprof_machine *machine = open_machine(path);
    int status = EXIT_FAILURE;
    if (machine) {
        const bool whole = view_load(&view, &options, count - optind, arguments + optind);

        if (view.profile.run.count)
            status = write_explanation(&view, &options, machine, as_json);
        status = status == EXIT_SUCCESS && !whole ? EXIT_FAILURE : status;
        view_free(&view);
    }
    tagprof_machine_free(machine);
    view_options_free(&options);
    return status;
}
