#include "lib/output/plot.h"

#include "lib/output/escape.h"

#include <math.h>
#include <string.h>

enum {
    TICKS = 5,
    /* In characters.  */
    COLUMNS = 64,
    ROWS = 11,
    LABEL_WIDTH = 8,
    LONGEST_BAR = 50,
    /* In pixels.  */
    PANEL_WIDTH = 440,
    PANEL_HEIGHT = 260,
    LABEL_SPACING = 18,
};

/* Its ends are logarithms if it is logarithmic.  */
struct axis {
    bool is_logarithmic;
    double least;
    double most;
};

static double scaled(const struct axis *axis, double value)
{
    return axis->is_logarithmic ? log2(fmax(value, 1e-3)) : value;
}

/* The axis that spans the plot's points and line.  */
static struct axis axis_of(const struct plot *plot, bool is_x)
{
    struct axis axis = {is_x ? plot->x_is_logarithmic : plot->y_is_logarithmic, NAN, NAN};
    const point_array *both[] = {&plot->points, &plot->line};

    if (!is_x && !axis.is_logarithmic)
        axis.least = axis.most = 0;
    for (size_t i = 0; i < COUNT_OF(both); i++)
        ARRAY_EACH (point, both[i]) {
            const double value = is_x ? point->x : point->y;

            if (isfinite(value)) {
                axis.least = fmin(axis.least, scaled(&axis, value));
                axis.most = fmax(axis.most, scaled(&axis, value));
            }
        }
    axis.most = axis.most > axis.least ? axis.most : axis.least + 1;
    return axis;
}

/* From 0 to 1.  */
static double place_on(const struct axis *axis, double value)
{
    return fmin(1, fmax(0, (scaled(axis, value) - axis->least) / (axis->most - axis->least)));
}

static double value_at(const struct axis *axis, double place)
{
    const double value = axis->least + place * (axis->most - axis->least);

    return axis->is_logarithmic ? exp2(value) : value;
}

static struct figure x_label(const struct plot *plot, const struct axis *x, int tick)
{
    return (plot->x_is_size ? figure_of_size : figure_of_amount)(value_at(x, tick / (TICKS - 1.0)));
}

static struct figure y_label(const struct plot *plot, double value)
{
    return plot->unit ? figure_in_unit(value, plot->unit) : figure_of_amount(value);
}

static bool has_labels(const struct plot *plot)
{
    return plot->points.count && plot->points.items->label;
}

static void draw(const struct plot *plot, const struct axis *x, const struct axis *y,
                 char canvas[ROWS][COLUMNS + 1])
{
    memset(canvas, ' ', ROWS * sizeof *canvas);
    for (size_t i = 1; i < plot->line.count; i++) {
        const struct plot_point *from = &plot->line.items[i - 1];
        const long first = lround(place_on(x, from->x) * COLUMNS);
        const long last = lround(place_on(x, from[1].x) * COLUMNS);

        for (long column = first; column <= last; column++) {
            const double part =
                last > first ? (double)(column - first) / (double)(last - first) : 0;
            const double height = place_on(y, from->y) * (1 - part) + place_on(y, from[1].y) * part;
            canvas[lround(height * (ROWS - 1))][column] = '-';
        }
    }
    ARRAY_EACH (point, &plot->points)
        if (isfinite(point->y))
            canvas[lround(place_on(y, point->y) * (ROWS - 1))]
                  [lround(place_on(x, point->x) * COLUMNS)] = 'o';
}

static void print_frame(const struct plot *plot, FILE *out)
{
    const struct axis x = axis_of(plot, true);
    const struct axis y = axis_of(plot, false);
    const int gap = COLUMNS / (TICKS - 1);
    char canvas[ROWS][COLUMNS + 1];

    draw(plot, &x, &y, canvas);
    for (int row = ROWS; row--;) {
        int length = COLUMNS + 1;

        while (length && canvas[row][length - 1] == ' ')
            length--;
        fprintf(out, "%*s |%.*s\n", LABEL_WIDTH,
                row % 2 ? "" : y_label(plot, value_at(&y, row / (ROWS - 1.0))).text, length,
                canvas[row]);
    }
    fprintf(out, "%*s +", LABEL_WIDTH, "");
    for (int column = 0; column <= COLUMNS; column++)
        putc(column % gap ? '-' : '+', out);
    fprintf(out, "\n%*s", LABEL_WIDTH, "");
    for (int tick = 0; tick < TICKS; tick++)
        fprintf(out, "%-*s", tick + 1 < TICKS ? gap - (tick == TICKS - 2 ? 3 : 0) : 0,
                x_label(plot, &x, tick).text);
    putc('\n', out);
}

static void print_bars(const struct plot *plot, FILE *out, bool with_colour)
{
    const struct axis y = axis_of(plot, false);
    struct grid grid = {0};
    char bar[LONGEST_BAR];

    memset(bar, '#', sizeof bar);
    ARRAY_EACH (point, &plot->points) {
        const int length = (int)lround(LONGEST_BAR * place_on(&y, point->y));

        grid_add_text(&grid, STYLE_PLAIN, "%s", point->label);
        grid_add_number(&grid, STYLE_PLAIN, "%s", y_label(plot, point->y).text);
        grid_add_text(&grid, STYLE_WARM, "%.*s", length, bar);
        grid_end_row(&grid);
    }
    grid_print(&grid, out, with_colour);
}

void plots_print(const plot_array *plots, FILE *out, bool with_colour)
{
    ARRAY_EACH (plot, plots) {
        fputs(has_labels(plot) ? "" : "\n", out);
        print_line(out, with_colour, STYLE_HEADING, "%s", plot->title);
        if (has_labels(plot))
            print_bars(plot, out, with_colour);
        else
            print_frame(plot, out);
    }
}

/* A plot within an SVG document, and the edges of its frame in pixels.  */
struct panel {
    const struct plot *plot;
    FILE *out;
    struct axis x, y;
    double left, right, top, bottom;
};

static double across(const struct panel *panel, double x)
{
    return panel->left + place_on(&panel->x, x) * (panel->right - panel->left);
}

static double down(const struct panel *panel, double y)
{
    return panel->bottom - place_on(&panel->y, y) * (panel->bottom - panel->top);
}

static void write_text(FILE *out, double x, double y, const char *attributes, const char *text)
{
    char *safe = escape_for_xml(text);

    fprintf(out, "<g transform=\"translate(%.0f %.0f)\"><text %s>%s</text></g>\n", x, y, attributes,
            safe);
    free(safe);
}

/* Widens a linear AXIS to multiples of a round step.  Returns the number of steps.  */
static long round_off(struct axis *axis)
{
    const double rough = (axis->most - axis->least) / TICKS;
    const double power = pow(10, floor(log10(rough)));
    const double step = power * (rough > 5 * power   ? 10
                                 : rough > 2 * power ? 5
                                 : rough > power     ? 2
                                                     : 1);

    axis->least = step * floor(axis->least / step);
    axis->most = step * ceil(axis->most / step);
    return lround((axis->most - axis->least) / step);
}

static void write_y_axis(struct panel *panel)
{
    const long steps = panel->y.is_logarithmic ? TICKS - 1 : round_off(&panel->y);

    for (long i = 0; i <= steps; i++) {
        const double value = value_at(&panel->y, (double)i / (double)steps);

        fprintf(panel->out, "<path d=\"M%.0f %.0fH%.0f\" stroke=\"#ddd\"/>", panel->left,
                down(panel, value), panel->right);
        write_text(panel->out, panel->left - 6, down(panel, value) + 4, "text-anchor=\"end\"",
                   y_label(panel->plot, value).text);
    }
}

/* Writes the points' labels where there is room for them, or if they have none, a scale.  */
static void write_x_axis(const struct panel *panel)
{
    double labelled = 0;

    ARRAY_EACH (point, &panel->plot->points)
        if (point->label && across(panel, point->x) >= labelled + LABEL_SPACING) {
            labelled = across(panel, point->x);
            write_text(panel->out, labelled + 4, panel->bottom + 16,
                       "text-anchor=\"end\" transform=\"rotate(-35)\"", point->label);
        }
    for (int tick = 0; tick < TICKS && !has_labels(panel->plot); tick++) {
        const double x = panel->left + (panel->right - panel->left) * tick / (TICKS - 1);

        fprintf(panel->out, "<path d=\"M%.0f %.0fV%.0f\" stroke=\"#ddd\"/>", x, panel->top,
                panel->bottom);
        write_text(panel->out, x, panel->bottom + 16, "text-anchor=\"middle\"",
                   x_label(panel->plot, &panel->x, tick).text);
    }
}

static void write_point(const struct panel *panel, const struct plot_point *point)
{
    char *label = point->label ? escape_for_xml(point->label) : NULL;

    fprintf(panel->out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\" fill=\"#1b6ca8\">",
            across(panel, point->x), down(panel, point->y));
    if (label)
        fprintf(panel->out, "<title>%s: %s</title>", label, y_label(panel->plot, point->y).text);
    fputs("</circle>\n", panel->out);
    free(label);
}

static void write_panel(const struct plot *plot, FILE *out, double width, double height)
{
    struct panel panel = {plot,
                          out,
                          axis_of(plot, true),
                          axis_of(plot, false),
                          .left = has_labels(plot) ? 110 : 48,
                          .right = width - 36,
                          .top = 36,
                          .bottom = height - (has_labels(plot) ? 110 : 36)};

    write_text(out, 8, 20, "font-weight=\"bold\"", plot->title);
    write_y_axis(&panel);
    write_x_axis(&panel);
    fputs("<polyline fill=\"none\" stroke=\"#d95f02\" stroke-width=\"1.5\" points=\"", out);
    ARRAY_EACH (point, &plot->line)
        if (isfinite(point->y))
            fprintf(out, "%.1f,%.1f ", across(&panel, point->x), down(&panel, point->y));
    fputs("\"/>\n", out);
    ARRAY_EACH (point, &plot->points)
        if (isfinite(point->y))
            write_point(&panel, point);
}

void plots_write_svg(const plot_array *plots, FILE *out)
{
    /* Several plots stand in two columns, and a single one takes the room of four.  */
    const size_t columns = plots->count > 1 ? 2 : 1;
    const size_t width = 2 / columns * PANEL_WIDTH;
    const size_t height = 2 / columns * PANEL_HEIGHT;

    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%zu\" height=\"%zu\" "
            "font-family=\"sans-serif\" font-size=\"11\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
            columns * width, (plots->count + columns - 1) / columns * height);
    for (size_t i = 0; i < plots->count; i++) {
        fprintf(out, "<g transform=\"translate(%zu %zu)\">\n", i % columns * width,
                i / columns * height);
        write_panel(&plots->items[i], out, (double)width, (double)height);
        fputs("</g>\n", out);
    }
    fputs("</svg>\n", out);
}

void plots_free(plot_array *plots)
{
    ARRAY_EACH (plot, plots) {
        ARRAY_EACH (point, &plot->points)
            free(point->label);
        free(plot->title);
        array_free(&plot->points);
        array_free(&plot->line);
    }
    array_free(plots);
}
