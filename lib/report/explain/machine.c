#include "lib/report/explain/machine.h"

#include "lib/model/calibrate/calibration.h"

#include <math.h>

enum {
    LINE_POINTS = 128
};

const char *machine_name(const tagprof_machine *machine)
{
    return machine->is_typical ? "a typical machine" : *machine->cpu ? machine->cpu : machine->host;
}

static void add_size(struct grid *grid, enum style style, double bytes)
{
    grid_add_number(grid, style, "%s", bytes > 0 ? figure_of_size(bytes).text : "-");
}

static void add_costs(struct grid *grid, const double *costs, const char *sign)
{
    for (size_t cost = 0; cost < COST_COUNT; cost++)
        grid_add_number(grid, STYLE_PLAIN, "%s%.2f", sign, costs[cost]);
    grid_end_row(grid);
}

static void print_levels(const tagprof_machine *machine, const double *measured_lines, FILE *out,
                         bool with_colour)
{
    struct grid grid = {0};

    grid_add_text(&grid, STYLE_HEADING, "level");
    GRID_ADD_HEADINGS(&grid, "capacity", "hwloc", "granule", "hwloc");
    GRID_ADD_HEADINGS(&grid, "sequential", "random", "dependent", "seq. write", "rnd. write");
    grid_end_row(&grid);
    grid_add_text(&grid, STYLE_PLAIN, "hit");
    grid_add_blanks(&grid, 4);
    add_costs(&grid, machine->hits, "");
    for (size_t i = 0; i < TAGPROF_LEVEL_COUNT; i++) {
        const struct machine_level *level = &machine->levels[i];

        if (level->capacity == 0)
            continue;
        grid_add_text(&grid, STYLE_PLAIN, "%s", level_names[i]);
        add_size(&grid, STYLE_PLAIN, level->capacity);
        add_size(&grid, STYLE_FAINT, level->reported_capacity);
        add_size(&grid, STYLE_PLAIN, measured_lines ? measured_lines[i] : level->line);
        add_size(&grid, STYLE_FAINT, level->reported_line);
        add_costs(&grid, level->costs, "+");
    }
    grid_print(&grid, out, with_colour);
}

static void print_remarks(const tagprof_machine *machine, const double *measured_lines, FILE *out)
{
    const enum tagprof_level last = machine_last_cache(machine);
    const struct machine_level *level = &machine->levels[last];

    fputs("Costs are in ns for an access: of a hit, and what a miss at each level adds.\n", out);
    if (level->capacity < level->reported_capacity / 2)
        fprintf(out,
                "One core got far less of %s than hwloc reports, as is usual where it is shared.\n",
                level_names[last]);
    if (measured_lines && measured_lines[last] > level->line)
        fprintf(out, "%s seems to fetch several lines at once; the models count single ones.\n",
                level_names[last]);
    if (machine->page > machine->levels[TAGPROF_TLB].line)
        fprintf(out, "Large allocations get pages of %s here, and the models assume so.\n",
                figure_of_size(machine->page).text);
}

void machine_print(const tagprof_machine *machine, const double *measured_lines, FILE *out,
                   bool with_colour)
{
    const struct machine_level *tlb = &machine->levels[TAGPROF_TLB];

    print_line(out, with_colour, STYLE_HEADING, "%s on %s, %s",
               *machine->cpu ? machine->cpu : "A processor", machine->host, machine->date);
    putc('\n', out);
    print_levels(machine, measured_lines, out, with_colour);
    print_remarks(machine, measured_lines, out);
    fprintf(out,
            "\nTLB               %.0f entries\n"
            "memory bandwidth  %.1f GB/s for one core; writing slows beyond %.0f cursors\n"
            "misprediction     %.2f ns (%.0f cycles)\n"
            "predictor states  %u\n"
            "core              %.2f GHz, %.1f simple instructions a cycle; %.0f go on past a read "
            "that misses\n",
            tlb->capacity / tlb->line, machine->bandwidth, machine->streams, machine->penalty,
            machine->penalty / machine->cycle, machine->states, 1 / machine->cycle,
            machine->cycle / machine->instruction, machine->overlap.window[false]);
}

static struct plot plot_of(const tagprof_machine *machine, enum curve_kind kind,
                           const char *subject)
{
    const struct curve *curve = &machine->curves[kind];
    const double first = curve->x[0];
    const double last = curve->x[curve->count - 1];
    struct plot plot = {.x_is_logarithmic = kind != CURVE_BRANCH,
                        .x_is_size = kind < CURVE_CURSORS,
                        .y_is_logarithmic = kind <= CURVE_WRITE_STRIDE};

    plot.title = memory_format("%s: ns (o) and fit (-), %.0f%% apart", subject,
                               100 * fit_error(machine, kind));
    for (size_t i = 0; i < curve->count; i++)
        array_push(&plot.points, {curve->x[i], .y = curve->ns[i]});
    for (int i = 0; i <= LINE_POINTS; i++) {
        const double part = (double)i / LINE_POINTS;
        const double x =
            plot.x_is_logarithmic ? first * pow(last / first, part) : first + (last - first) * part;
        array_push(&plot.line, {x, .y = machine_equation(machine, kind, x)});
    }
    return plot;
}

plot_array machine_plots(const tagprof_machine *machine, bool wants_all)
{
    static const struct {
        const char *subject;
        bool is_main;
    } curves[CURVE_COUNT] = {{"Sequential reads, by size", false},
                             {"Random reads, by size", true},
                             {"Dependent reads, by size", true},
                             {"Sequential writes, by size", false},
                             {"Random writes, by size", false},
                             {"A sweep, by stride", true},
                             {"A sweep that writes, by stride", false},
                             {"A cached sweep, by stride", false},
                             {"The TLB for random reads, by size", false},
                             {"The TLB for dependent reads, by size", false},
                             {"A line written, by cursors at random", false},
                             {"A line read, by cursors in turn", false},
                             {"A line written, by cursors in turn", false},
                             {"A random branch, by probability", true}};
    plot_array plots = {0};

    for (enum curve_kind kind = 0; kind < CURVE_COUNT; kind++)
        if (machine->curves[kind].count && (wants_all || curves[kind].is_main))
            array_push(&plots, plot_of(machine, kind, curves[kind].subject));
    return plots;
}
