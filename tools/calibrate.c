#include "tools/modelling.h"

#include "lib/format/recording.h"
#include "lib/model/calibrate/calibration.h"
#include "lib/report/explain/machine.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct syntax syntax = {
    "calibrate",
    ":o:h",
    (const struct option[]){{"output", required_argument, NULL, 'o'},
                            {"show", no_argument, NULL, 's'},
                            {"svg", required_argument, NULL, 'g'},
                            {"help", no_argument, NULL, 'h'},
                            {0}},
    "Usage: tagprof calibrate [-o FILE] [--svg FILE]\n"
    "       tagprof calibrate --show [--svg FILE] [FILE]\n"
    "Measure this machine's caches, TLB, memory and branch predictor, in under 30 seconds, for\n"
    "'tagprof model' and 'tagprof explain'. Run it while the machine is idle.\n"
    "\n"
    "  -o, --output FILE  write FILE instead of the default machine file, which is\n"
    "                     $TAGPROF_MACHINE or else ~/.local/share/tagprof/machine.json\n"
    "      --svg FILE     also plot every curve in FILE\n"
    "      --show         measure nothing, and print a machine file's figures\n"
    "  -h, --help         print this\n",
};

/* A log gets a line for each fifth of the work.  */
static void show_progress(const char *task, double part)
{
    static int fifths = -1;
    static const char *shown;
    const int percent = part < 0.99 ? (int)(100 * part) : 99;

    if (isatty(STDERR_FILENO) && task != shown)
        fprintf(stderr, "\rtagprof: calibrating, %d%%: %s\033[K", percent, task);
    else if (!isatty(STDERR_FILENO) && percent / 20 > fifths)
        complain("calibrating, %d%%: %s", percent, task);
    fifths = percent / 20;
    shown = task;
}

static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

/* Before the work, so that none is lost.  */
static bool can_write(const char *path)
{
    char *copy = memory_format("%s", path);
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    bool is_writable = false;

    if (exists && S_ISDIR(status.st_mode))
        complain("cannot write %s: it is a folder", path);
    else if (exists && S_ISREG(status.st_mode) && recording_is_at(path))
        complain("%s is a recording, and -o would overwrite it", path);
    else if (!(is_writable = access(exists ? path : dirname(copy), W_OK) == 0))
        complain("cannot write %s: %m", path);
    free(copy);
    return is_writable;
}

/* A plain file is replaced only once the new one is whole.  */
static bool save(const tagprof_machine *machine, const char *path)
{
    struct stat status;
    const bool is_plain = lstat(path, &status) != 0 || S_ISREG(status.st_mode);
    char *draft =
        is_plain ? memory_format("%s.%d", path, (int)getpid()) : memory_format("%s", path);
    FILE *out = fopen(draft, "we");
    bool is_saved = out && machine_write(machine, out);

    is_saved = out && fclose(out) == 0 && is_saved && (!is_plain || rename(draft, path) == 0);
    if (!is_saved)
        complain("cannot write %s: %m", path);
    if (!is_saved && is_plain)
        unlink(draft);
    free(draft);
    return is_saved;
}

static bool show(const tagprof_machine *machine, const double *measured_lines, const char *svg)
{
    plot_array main_plots = machine_plots(machine, false);
    plot_array all_plots = machine_plots(machine, true);
    const bool is_plotted = !svg || write_svg_file(&all_plots, svg);

    plots_print(&main_plots, stdout, wants_colour(stdout));
    putchar('\n');
    machine_print(machine, measured_lines, stdout, wants_colour(stdout));
    printf("noise             runs of a typical point differed by %.1f%%\n", 100 * machine->noise);
    if (machine->is_noisy)
        print_line(
            stdout, wants_colour(stdout), STYLE_HOT,
            "The machine was too noisy to trust these figures; calibrate again when it is idle.");
    plots_free(&main_plots);
    plots_free(&all_plots);
    return is_plotted;
}

static bool show_file(const char *path, const char *svg)
{
    struct tagprof_model_error error;
    tagprof_machine *machine = tagprof_machine_load(path, &error);
    const bool is_shown = machine && show(machine, NULL, svg);

    if (!machine)
        complain("%s", error.message);
    tagprof_machine_free(machine);
    return is_shown;
}

static void describe_noise(const struct calibration *result)
{
    const struct survey_quality *quality = &result->quality;

    if (result->machine.is_noisy)
        printf("Other work had the processor for %.0f%% of the time, and %.0f%% of the points were "
               "unsteady.\n",
               100 * result->waiting, 100 * quality->unsteady);
    if (!quality->rounds)
        puts("The core was hardly ever free of another thread, so these are a shared core's "
             "figures.");
    else if (quality->shared > 0.2)
        printf("Another thread shared the core in %.0f%% of the runs, which were left out; %u "
               "rounds remain.\nWhile it does, programs can take twice as long as predicted.\n",
               100 * quality->shared, quality->rounds);
}

/* Whether the file at PATH is a quiet calibration of the processor that this noisy MACHINE is of.
 */
static bool has_better(const char *path, const tagprof_machine *machine)
{
    tagprof_machine *old = machine->is_noisy ? tagprof_machine_load(path, NULL) : NULL;
    const bool is_better = old && !old->is_noisy && strcmp(old->cpu, machine->cpu) == 0 &&
                           strcmp(old->host, machine->host) == 0;

    tagprof_machine_free(old);
    return is_better;
}

static bool measure(const char *path, bool is_default, const char *svg)
{
    static struct calibration result;
    struct failure failure;
    const bool is_measured = calibrate(&result, show_progress, &failure);

    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
    if (!is_measured) {
        complain("%s", failure.message);
        return false;
    }

    const bool keeps_old = is_default && has_better(path, &result.machine);
    char *place = memory_format("%s%s", path, keeps_old ? ".noisy" : "");
    const bool is_saved = save(&result.machine, place);
    const bool is_shown = show(&result.machine, result.measured_lines, svg);
    describe_noise(&result);
    if (keeps_old)
        print_line(stdout, false, STYLE_PLAIN, "Kept %s, which is of a quieter calibration.", path);
    if (is_saved)
        print_line(stdout, false, STYLE_PLAIN, "Wrote %s, after %.0f s.", place, result.seconds);
    free(place);
    return is_saved && is_shown;
}

static bool measure_into_default(const char *svg)
{
    char *path = machine_default_path();

    if (path)
        make_folders(path);
    else
        complain("the machine file has no default place; use -o FILE, or set HOME");

    const bool is_done = path && can_write(path) && measure(path, true, svg);
    free(path);
    return is_done;
}

int calibrate_main(int count, char **arguments)
{
    const char *path = NULL;
    const char *svg = NULL;
    bool only_shows = false;

    for (int option; (option = next_option(count, arguments, &syntax)) != -1;) {
        path = option == 'o' ? optarg : path;
        svg = option == 'g' ? optarg : svg;
        only_shows |= option == 's';
    }
    if (only_shows && path)
        usage_error(syntax.command, "--show writes no machine file, so it takes no -o");
    if (count - optind > only_shows)
        usage_error(syntax.command, "unexpected argument '%s'", arguments[count - 1]);

    const bool is_done =
        (!svg || can_write(svg)) && (only_shows ? show_file(arguments[optind], svg)
                                     : path     ? can_write(path) && measure(path, false, svg)
                                                : measure_into_default(svg));
    return finish_output(stdout, "standard output") && is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
