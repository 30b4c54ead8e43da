#include "lib/report/explain/sweep.h"

#include "lib/output/csv.h"
#include "lib/output/json.h"
#include "lib/report/explain/machine.h"

#include <math.h>

static const char *method_name(const struct sweep *sweep)
{
    return sweep->method == TAGPROF_NUMERICAL && sweep->machine->has_ladders ? "numerical"
                                                                             : "analytical";
}

static void add_count(struct grid *grid, double count)
{
    if (count < 1e18)
        grid_add_number(grid, STYLE_PLAIN, "%s", figure_of_count((uint64_t)llround(count)).text);
    else
        grid_add_number(grid, STYLE_PLAIN, "%.3g", count);
}

static bool has_mispredictions(const struct sweep *sweep)
{
    ARRAY_EACH (each, &sweep->cases)
        if (each->cost.mispredictions > 0)
            return true;
    return false;
}

static void add_heading(struct grid *grid, const struct sweep *sweep)
{
    if (*sweep->name)
        grid_add_number(grid, STYLE_HEADING, "%s", sweep->name);
    for (size_t i = 0; !sweep->is_of_branch && i < TAGPROF_LEVEL_COUNT; i++)
        if (sweep->machine->levels[i].capacity > 0)
            grid_add_number(grid, STYLE_HEADING, "%s misses", level_names[i]);
    if (sweep->is_of_branch)
        GRID_ADD_HEADINGS(grid, "miss rate", "cost");
    else if (has_mispredictions(sweep))
        GRID_ADD_HEADINGS(grid, "mispredictions", "time");
    else
        GRID_ADD_HEADINGS(grid, "time");
    grid_end_row(grid);
}

static void add_case(struct grid *grid, const struct sweep *sweep, const struct sweep_case *each,
                     bool has_branches)
{
    if (*sweep->name && each->value >= 1000)
        add_count(grid, each->value);
    else if (*sweep->name)
        grid_add_number(grid, STYLE_PLAIN, "%.4g", each->value);
    for (size_t i = 0; !sweep->is_of_branch && i < TAGPROF_LEVEL_COUNT; i++)
        if (sweep->machine->levels[i].capacity > 0)
            add_count(grid, each->cost.misses[i]);
    if (sweep->is_of_branch)
        grid_add_number(grid, STYLE_PLAIN, "%.4f", each->cost.mispredictions);
    else if (has_branches)
        add_count(grid, each->cost.mispredictions);
    grid_add_number(grid, STYLE_PLAIN, "%s", figure_of_time(each->cost.ns).text);
    grid_end_row(grid);
}

static void print_distribution(const struct sweep_case *each, FILE *out, bool with_colour)
{
    double shares[MOST_STATES];
    struct grid grid = {0};

    tagprof_branch_distribution(each->p, each->states, shares);
    GRID_ADD_HEADINGS(&grid, "state", "share");
    grid_add_text(&grid, STYLE_HEADING, "predicts");
    grid_end_row(&grid);
    for (unsigned state = 0, above = each->states - 1; state < each->states; state++, above--) {
        grid_add_number(&grid, STYLE_PLAIN, "%u", state);
        grid_add_number(&grid, STYLE_PLAIN, "%.4f", shares[state]);
        grid_add_text(&grid, STYLE_PLAIN, "%s",
                      state < above   ? "not taken"
                      : state > above ? "taken"
                                      : "either");
        grid_end_row(&grid);
    }
    grid_print(&grid, out, with_colour);
    putc('\n', out);
}

void sweep_write_text(const struct sweep *sweep, FILE *out, bool with_colour)
{
    const tagprof_machine *machine = sweep->machine;
    const char *name = machine_name(machine);
    const bool has_branches = has_mispredictions(sweep);
    struct grid grid = {0};

    if (sweep->is_of_branch && !*sweep->name)
        print_distribution(sweep->cases.items, out, with_colour);
    add_heading(&grid, sweep);
    ARRAY_EACH (each, &sweep->cases)
        add_case(&grid, sweep, each, has_branches);
    grid_print(&grid, out, with_colour);
    if (sweep->is_of_branch)
        print_line(out, with_colour, STYLE_FAINT,
                   "Estimates for each run of the branch, at %.2f ns a misprediction on %s.",
                   machine->penalty, name);
    else
        print_line(out, with_colour, STYLE_FAINT, "Estimates by the %s model of %s.",
                   method_name(sweep), name);
}

static json_t *branch_object(const struct sweep *sweep, const struct sweep_case *each)
{
    double shares[MOST_STATES];
    json_t *distribution = json_array();

    tagprof_branch_distribution(each->p, each->states, shares);
    for (unsigned state = 0; state < each->states; state++)
        json_array_append_new(distribution, json_real(shares[state]));
    return json_pack("{sf sf sf si sf so}", "miss_rate", each->cost.mispredictions, "ns",
                     each->cost.ns, "p", each->p, "states", (int)each->states, "penalty_ns",
                     sweep->machine->penalty, "distribution", distribution);
}

static json_t *case_object(const struct sweep *sweep, const struct sweep_case *each)
{
    if (sweep->is_of_branch)
        return branch_object(sweep, each);

    json_t *misses = json_object();
    for (size_t i = 0; i < TAGPROF_LEVEL_COUNT; i++)
        json_object_set_new(misses, level_names[i], json_real(each->cost.misses[i]));
    return json_pack("{sf so sf ss}", "ns", each->cost.ns, "misses", misses, "mispredictions",
                     each->cost.mispredictions, "method", method_name(sweep));
}

void sweep_write_json(const struct sweep *sweep, FILE *out)
{
    json_t *whole = *sweep->name ? json_pack("{ss s[]}", "sweep", sweep->name, "rows")
                                 : case_object(sweep, sweep->cases.items);

    for (size_t i = 0; *sweep->name && i < sweep->cases.count; i++) {
        json_t *row = case_object(sweep, &sweep->cases.items[i]);

        json_object_set_new(row, "value", json_real(sweep->cases.items[i].value));
        json_array_append_new(json_object_get(whole, "rows"), row);
    }
    json_object_set_new(whole, "calibrated", json_boolean(!sweep->machine->is_typical));
    json_write(out, "", whole, JSON_REAL_PRECISION(10));
    putc('\n', out);
}

void sweep_write_csv(const struct sweep *sweep, FILE *out)
{
    struct csv_writer writer = {.out = out};

    if (*sweep->name)
        csv_add_text(&writer, sweep->name);
    csv_add_headings(&writer,
                     sweep->is_of_branch ? "ns,miss_rate" : "ns,L1,L2,L3,TLB,mispredictions");
    csv_end_row(&writer);
    ARRAY_EACH (each, &sweep->cases) {
        if (*sweep->name)
            csv_add_amount(&writer, each->value);
        csv_add_amount(&writer, each->cost.ns);
        for (size_t i = 0; !sweep->is_of_branch && i < TAGPROF_LEVEL_COUNT; i++)
            csv_add_amount(&writer, each->cost.misses[i]);
        csv_add_amount(&writer, each->cost.mispredictions);
        csv_end_row(&writer);
    }
}

static int by_x(const void *left, const void *right)
{
    return COMPARE(((const struct plot_point *)left)->x, ((const struct plot_point *)right)->x);
}

plot_array sweep_plots(const struct sweep *sweep)
{
    plot_array plots = {0};
    struct plot *plot = array_extend(&plots, 1);

    plot->x_is_logarithmic = sweep->is_logarithmic;
    plot->title = memory_format("Estimated ns, by %s", sweep->name);
    ARRAY_EACH (each, &sweep->cases) {
        array_push(&plot->points, {.x = each->value, .y = each->cost.ns});
        array_push(&plot->line, {.x = each->value, .y = each->cost.ns});
    }
    array_sort(&plot->line, by_x);
    plot->y_is_logarithmic =
        sweep->is_logarithmic && array_last(&plot->line)->y > 100 * plot->line.items->y;
    return plots;
}
