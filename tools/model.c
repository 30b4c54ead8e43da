#include "tools/modelling.h"

#include "lib/report/explain/sweep.h"

#include <string.h>

static const struct syntax syntax = {
    "model",
    ":h",
    (const struct option[]){{"machine", required_argument, NULL, 'm'},
                            {"format", required_argument, NULL, 'f'},
                            {"branch", required_argument, NULL, 'b'},
                            {"states", required_argument, NULL, 'n'},
                            {"sweep", required_argument, NULL, 's'},
                            {"plot", no_argument, NULL, 'p'},
                            {"analytical", no_argument, NULL, 'a'},
                            {"help", no_argument, NULL, 'h'},
                            {0}},
    "Usage: tagprof model [OPTION]... 'PATTERN'\n"
    "       tagprof model [OPTION]... --branch P [--states N]\n"
    "Predict the cache misses and the time of an access pattern, or a branch's mispredictions.\n"
    "\n"
    "  tagprof model 's_trav(n=1e6,w=4) & rr_acc(n=1e5,w=8,r=1e6)'\n"
    "  tagprof model --sweep N=1K..64M --plot 'rr_acc(n=N,w=8,r=1e6)'\n"
    "\n"
    "A region has n items of w bytes, of which u are used. A name, as in s_trav(A,n=100), lets\n"
    "patterns share one. 'X & Y' is at the same time, and 'X ; Y' one after another.\n"
    "  s_trav(n,w,u)      every item in order       r_trav(n,w,u)     in random order\n"
    "  rs_trav(n,w,u,r)   r sweeps; order=uni|bi    rr_trav(n,w,u,r)  r random sweeps\n"
    "  rr_acc(n,w,u,r)    r random items            chase(n,w,u,r)    r laps of a linked list\n"
    "  nest(n,w,u,m)      m cursors; order=random|uni|bi\n"
    "  branch(n,p)        a random branch           work(n)           n instructions\n"
    "Add write=1 for stores, and dependent=1 for random loads that wait for each other.\n"
    "\n" MACHINE_HELP "      --format FORMAT       text (default), json, csv, or for a sweep svg\n"
    "      --branch P            a branch that is taken at random, with probability P\n"
    "      --states N            of the predictor's counter (default: the machine's)\n"
    "      --sweep NAME=VALUES   vary a variable or a parameter: FROM..TO[:COUNT], or A,B,C\n"
    "      --plot                plot the sweep below its table\n"
    "      --analytical          use the fitted equations, not the measured points\n"
    "  -h, --help                print this\n",
};

enum format {
    AS_TEXT,
    AS_JSON,
    AS_CSV,
    AS_SVG
};

struct request {
    struct sweep sweep;
    const char *machine;
    const char *pattern;
    enum format format;
    bool plots;
    double p; /* Below 0 for a pattern.  */
    unsigned states;
};

static void take_option(struct request *request, int option)
{
    struct failure failure;

    if (option == 'm')
        request->machine = optarg;
    if (option == 'f')
        request->format =
            format_argument(&syntax, (const char *[]){"text", "json", "csv", "svg", NULL});
    if (option == 'b' && (!*optarg || *pattern_number(optarg, &request->p) || !(request->p <= 1)))
        usage_error(syntax.command, "--branch takes a probability from 0 to 1, not '%s'", optarg);
    if (option == 'n' && strcmp(optarg, "0") != 0)
        request->states = (unsigned)positive_argument(&syntax, "--states", MOST_STATES);
    if (option == 'n' && request->states < 2)
        usage_error(syntax.command, "--states takes a whole number from 2 to %d, not '%s'",
                    MOST_STATES, optarg);
    if (option == 's' && *request->sweep.name)
        usage_error(syntax.command, "one thing can be swept at a time");
    if (option == 's' && !sweep_parse(&request->sweep, optarg, &failure))
        usage_error(syntax.command, "%s", failure.message);
    if (option == 'a')
        request->sweep.method = TAGPROF_ANALYTICAL;
    request->plots |= option == 'p';
}

static void read_request(struct request *request, int count, char **arguments)
{
    for (int option; (option = next_option(count, arguments, &syntax)) != -1;)
        take_option(request, option);
    request->pattern = arguments[optind];
    if (count - optind > 1)
        usage_error(syntax.command, "put the whole pattern in quotes, as one argument");
    if (!request->pattern == (request->p < 0))
        usage_error(syntax.command, "give either a pattern or --branch P");
    if (request->pattern && request->states)
        usage_error(syntax.command, "--states goes with --branch");
    if ((request->plots || request->format == AS_SVG) && !*request->sweep.name)
        usage_error(syntax.command, "a plot needs --sweep");
    if (request->plots && request->format != AS_TEXT && request->format != AS_SVG)
        usage_error(syntax.command, "--plot goes with text");
}

/* Prints the line of TEXT that has OFFSET, and a caret under that.  */
static void point_at(const char *text, size_t offset)
{
    const char *newline = memrchr(text, '\n', offset);
    const char *start = newline ? newline + 1 : text;
    char *line = memory_format("%.*s", (int)(strchrnul(start, '\n') - start), start);
    int columns = 0;

    for (char *tab = line; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    for (const char *c = start; c < text + offset; c++)
        columns += (*c & 0xc0) != 0x80;
    print_line(stderr, false, STYLE_PLAIN, "  %s", line);
    fprintf(stderr, "  %*s^\n", columns, "");
    free(line);
}

static bool predict(struct request *request)
{
    struct sweep *sweep = &request->sweep;
    struct tagprof_model_error error;
    struct failure failure;

    if (!request->pattern) {
        const unsigned states = request->states ? request->states : sweep->machine->states;
        if (!sweep_branch(sweep, request->p, states, &failure))
            usage_error(syntax.command, "%s", failure.message);
    } else if (!sweep_pattern(sweep, request->pattern, &error)) {
        complain("%s", error.message);
        if (error.offset != SIZE_MAX)
            point_at(request->pattern, error.offset);
        return false;
    }
    return true;
}

static void write_answer(const struct request *request)
{
    const struct sweep *sweep = &request->sweep;
    plot_array plots = sweep_plots(sweep);

    if (machine_doubt(sweep->machine))
        complain("%s", machine_doubt(sweep->machine));
    if (request->format == AS_TEXT)
        sweep_write_text(sweep, stdout, wants_colour(stdout));
    if (request->format == AS_TEXT && request->plots)
        plots_print(&plots, stdout, wants_colour(stdout));
    if (request->format == AS_JSON)
        sweep_write_json(sweep, stdout);
    if (request->format == AS_CSV)
        sweep_write_csv(sweep, stdout);
    if (request->format == AS_SVG)
        plots_write_svg(&plots, stdout);
    plots_free(&plots);
}

int model_main(int count, char **arguments)
{
    struct request request = {.p = -1};
    int status = EXIT_FAILURE;

    read_request(&request, count, arguments);

    tagprof_machine *machine = open_machine(request.machine);
    request.sweep.machine = machine;
    if (machine && !predict(&request)) {
        status = EXIT_USAGE;
    } else if (machine) {
        write_answer(&request);
        status = finish_output(stdout, "standard output") ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    array_free(&request.sweep.cases);
    tagprof_machine_free(machine);
    return status;
}
