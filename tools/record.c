#include "tools/tools.h"

#include "lib/output/grid.h"
#include "runtime/recorder/recorder.h"

#include <string.h>
#include <unistd.h>

/* As env and timeout do, so that it stands out from the command's own statuses.  */
enum {
    EXIT_RECORDER = 125
};

static const struct syntax syntax = {
    "record",
    "+:o:e:F:p:gh",
    (const struct option[]){{"output", required_argument, NULL, 'o'},
                            {"event", required_argument, NULL, 'e'},
                            {"frequency", required_argument, NULL, 'F'},
                            {"call-stacks", no_argument, NULL, 'g'},
                            {"pid", required_argument, NULL, 'p'},
                            {"cgroup", required_argument, NULL, 'R'},
                            {"no-children", no_argument, NULL, 'N'},
                            {"duration", required_argument, NULL, 'D'},
                            {"for-caller", no_argument, NULL, 'c'},
                            {"no-counters", no_argument, NULL, 'C'},
                            {"no-samples", no_argument, NULL, 'S'},
                            {"no-stacks", no_argument, NULL, 'G'},
                            {"no-tag-counts", no_argument, NULL, 'T'},
                            {"paused", no_argument, NULL, 'P'},
                            {"only", required_argument, NULL, 'O'},
                            {"except", required_argument, NULL, 'X'},
                            {"memory", no_argument, NULL, 'm'},
                            {"waits", no_argument, NULL, 'W'},
                            {"heap", no_argument, NULL, 'H'},
                            {"latency", required_argument, NULL, 'L'},
                            {"embed-source", required_argument, NULL, 'E'},
                            {"source-map", required_argument, NULL, 'M'},
                            {"help", no_argument, NULL, 'h'},
                            {0}},
    "Usage: tagprof record [OPTION]... -- COMMAND [ARGUMENT]...\n"
    "   or: tagprof record [OPTION]... -p PID[,PID]... [--duration SECONDS]\n"
    "   or: tagprof record [OPTION]... --cgroup PATH [--duration SECONDS]\n"
    "Record samples and exact counts for COMMAND, or running processes, and all their children.\n"
    "\n"
    "  -o, --output FILE    write FILE (default: " DEFAULT_RECORDING "); %p, %h and %r stand\n"
    "                       for the process id, the host and the MPI rank\n"
    "  -e, --event EVENT    sample EVENT, by its libpfm4 name; may be repeated\n"
    "                       (default: cycles, else cpu-clock, else a CPU-time timer)\n"
    "  -F, --frequency HZ   take about HZ samples a second (default: 1000)\n"
    "  -p, --pid PID        attach to these processes, until they end or you press Ctrl-C\n"
    "      --no-children    leave out their descendants\n"
    "      --cgroup PATH    attach to every process of this control group\n"
    "      --duration S     leave after S seconds\n"
    "      --no-counters    leave the counters off\n"
    "      --no-tag-counts  do not keep counts apart by their callers' tags\n"
    "      --no-samples     take no samples\n"
    "      --no-stacks      keep no call stacks; -g, the default, keeps them\n"
    "      --paused         wait for the program to call tagprof_start\n"
    "      --only PATTERN   count only the functions with this name, file or tag\n"
    "      --except PATTERN count all but those; both may be repeated\n"
    "      --memory         keep the data address of each sample that has one\n"
    "      --waits          also record where threads wait, and for what\n"
    "      --heap           also record what is allocated, at its peak and at the end\n"
    "      --latency LEVEL  time each entry to this level's tags, waiting included\n"
    "      --embed-source GLOB  keep these source files in the recording; may be repeated\n"
    "      --source-map OLD=NEW look for those that were in OLD in NEW\n"
    "  -h, --help           print this\n"
    "\n"
    "The exit status is COMMAND's, or 128 + N after signal N, or 125 if recording failed.\n",
};

static void add_event(struct record_options *options, const char *name)
{
    ARRAY_EACH (event, &options->events)
        if (strcmp(*event, name) == 0)
            usage_error(syntax.command, "event '%s' is given twice", name);
    array_push(&options->events, name);
}

static void set_timed_level(struct record_options *options, const char *level)
{
    const size_t longest = 255;

    if (options->timed_level || !*level || strlen(level) > longest)
        usage_error(syntax.command, "--latency takes the name of one level, of at most %zu bytes",
                    longest);
    options->timed_level = level;
}

static struct record_options parse(int count, char **arguments)
{
    struct record_options options = {.output = DEFAULT_RECORDING,
                                     .frequency = USUAL_FREQUENCY,
                                     .with_stacks = true,
                                     .with_counters = true,
                                     .with_tag_counts = true,
                                     .with_samples = true};
    bool asks_for_stacks = false;

    for (int option; (option = next_option(count, arguments, &syntax)) != -1;) {
        if (option == 'o')
            options.output = optarg;
        if (option == 'e')
            add_event(&options, optarg);
        if (option == 'F')
            options.frequency = (unsigned)positive_argument(&syntax, "-F", HIGHEST_FREQUENCY);
        if (option == 'O' || option == 'X')
            array_push(option == 'O' ? &options.only : &options.except, optarg);
        if (option == 'L')
            set_timed_level(&options, optarg);
        if (option == 'E')
            array_push(&options.embedded, optarg);
        if (option == 'M')
            array_push(&options.source_maps, pair_argument(&syntax, "--source-map", "OLD=NEW"));
        if (option == 'p')
            add_pid_arguments(&syntax, &options.pids);
        if (option == 'R')
            options.group = optarg;
        if (option == 'D')
            options.duration = seconds_argument(&syntax, "--duration");
        options.is_for_caller |= option == 'c';
        options.leaves_children |= option == 'N';
        options.is_paused |= option == 'P';
        options.with_addresses |= option == 'm';
        options.with_waits |= option == 'W';
        options.with_heap |= option == 'H';
        if (option == 'g' || option == 'G')
            options.with_stacks = asks_for_stacks = option == 'g';
        options.with_tag_counts &= option != 'T';
        options.with_counters &= option != 'C';
        options.with_samples &= option != 'S';
    }

    const bool is_attaching = options.pids.count || options.group;
    if (optind == count && !is_attaching)
        usage_error(syntax.command, "no command to record");
    if (optind < count && is_attaching)
        usage_error(syntax.command, "give a command or -p, not both; --duration sets the time");
    if (options.leaves_children && !options.pids.count)
        usage_error(syntax.command, "--no-children goes with -p");
    if (options.duration && !is_attaching)
        usage_error(syntax.command, "--duration goes with -p; a command is recorded to its end");
    if (!*options.output)
        usage_error(syntax.command, "-o needs a file name");
    if (!options.with_samples &&
        (options.events.count || asks_for_stacks || options.with_addresses))
        usage_error(syntax.command,
                    "-e, -g and --memory are about samples, and --no-samples takes none");
    if (!options.with_counters && (options.only.count || options.except.count))
        usage_error(syntax.command,
                    "--only and --except choose counters, and --no-counters has none");
    options.command = arguments + optind;
    return options;
}

/* The program must not find a child that it did not make, nor one that holds its descriptors.  */
static void leave_caller(void)
{
    if (fork() != 0)
        _exit(EXIT_SUCCESS);
    setsid();
    closefrom(STDERR_FILENO + 1);
}

/* It reads this from a pipe; see runtime/start.  */
static void answer_caller(const char *address)
{
    printf("%d %s", (int)getpid(), address);
    fflush(stdout);
    dup2(STDIN_FILENO, STDOUT_FILENO);
}

/* Said once, by the first rank.  */
static void warn_of_shared_output(const char *output)
{
    static const char *const launchers[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                               {"PMI_RANK", "PMI_SIZE"}};

    for (size_t i = 0; i < COUNT_OF(launchers) && !strchr(output, '%'); i++) {
        const char *rank = getenv(launchers[i][0]);
        const char *size = getenv(launchers[i][1]);

        if (rank && size && strcmp(rank, "0") == 0 && strcmp(size, "1") != 0) {
            complain("note: if all %s ranks write %s, only one is kept; give each its own, as with "
                     "-o run.%%r.data",
                     size, output);
            return;
        }
    }
}

int record_main(int count, char **arguments)
{
    struct record_options options = parse(count, arguments);
    struct record_result result;
    struct failure failure;

    options.answer_caller = answer_caller;
    if (!options.is_for_caller)
        warn_of_shared_output(options.output);
    if (options.is_for_caller)
        leave_caller();
    else if (!*options.command && !options.duration && isatty(STDERR_FILENO))
        complain("recording; press Ctrl-C to finish");

    bool recorded = record_run(&options, &result, &failure);
    ARRAY_EACH (notice, &result.notices)
        complain("note: %s", *notice);
    /* A script gets only the command's own output, unless there is something to warn of.  */
    if (!recorded)
        complain("%s", failure.message);
    else if (isatty(STDERR_FILENO) && !options.is_for_caller)
        complain("wrote %s, with %s samples; see it with 'tagprof report'", result.path,
                 figure_of_count(result.samples).text);

    int status = recorded || result.status > 0 ? result.status : EXIT_RECORDER;
    record_result_free(&result);
    array_free(&options.pids);
    array_free(&options.events);
    array_free(&options.embedded);
    array_free(&options.source_maps);
    array_free(&options.only);
    array_free(&options.except);
    return status;
}
