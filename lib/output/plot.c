#include "lib/output/plot.h"

#include "lib/output/escape.h"

#include <math.h>
#include <string.h>

enum {
    COLUMNS = 64,
    ROWS = 11,
    TICKS = 5,
    LABEL_WIDTH = 8,
    /* In pixels.  */
    PANEL_WIDTH = 440,
    PANEL_HEIGHT = 260,
    MARGIN = 48,
};

static struct figure figure_in(double amount, double step, const char *const *units)
{
    struct figure figure;

    for (; amount >= step - 0.5 && units[1]; units++)
        amount /= step;
    snprintf(figure.text, sizeof figure.text, amount < 999.5 ? "%.3g%s" : "%.0f%s", amount, *units);
    return figure;
}

struct figure figure_of_size(double bytes)
{
    return figure_in(bytes, 1024, (const char *[]){" B", " KiB", " MiB", " GiB", " TiB", NULL});
}

struct figure figure_of_amount(double amount)
{
    return figure_in(amount, 1000, (const char *[]){"", "k", "M", "G", "T", NULL});
}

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

static struct axis axis_of(const struct plot *plot, bool is_x)
{
    struct axis axis = {is_x ? plot->x_is_logarithmic : plot->y_is_logarithmic, INFINITY,
                        -INFINITY};
    const point_array *both[] = {&plot->points, &plot->line};

    for (size_t i = 0; i < COUNT_OF(both); i++)
        ARRAY_EACH (point, both[i]) {
            axis.least = fmin(axis.least, scaled(&axis, is_x ? point->x : point->y));
            axis.most = fmax(axis.most, scaled(&axis, is_x ? point->x : point->y));
        }
    axis.least = is_x || axis.is_logarithmic ? axis.least : 0;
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
        canvas[lround(place_on(y, point->y) * (ROWS - 1))]
              [lround(place_on(x, point->x) * COLUMNS)] = 'o';
}

static void print_plot(const struct plot *plot, FILE *out)
{
    const struct axis x = axis_of(plot, true);
    const struct axis y = axis_of(plot, false);
    const int gap = COLUMNS / (TICKS - 1);
    char canvas[ROWS][COLUMNS + 1];

    draw(plot, &x, &y, canvas);
    putc('\n', out);
    print_line(out, false, STYLE_PLAIN, "%s", plot->title);
    for (int row = ROWS; row--;) {
        int length = COLUMNS + 1;

        while (length && canvas[row][length - 1] == ' ')
            length--;
        fprintf(out, "%*s |%.*s\n", LABEL_WIDTH,
                row % 2 ? "" : figure_of_amount(value_at(&y, row / (ROWS - 1.0))).text, length,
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

void plots_print(const plot_array *plots, FILE *out)
{
    ARRAY_EACH (plot, plots)
        print_plot(plot, out);
}

static double across(double place)
{
    return MARGIN + place * (PANEL_WIDTH - 1.75 * MARGIN);
}

static double down(double place)
{
    return PANEL_HEIGHT - MARGIN * 0.75 - place * (PANEL_HEIGHT - 1.5 * MARGIN);
}

static void write_panel(const struct plot *plot, FILE *out)
{
    const struct axis x = axis_of(plot, true);
    const struct axis y = axis_of(plot, false);
    char *title = escape_for_line(plot->title, "<>&");

    fprintf(out, "<text x=\"8\" y=\"20\" font-weight=\"bold\">%s</text>\n", title);
    free(title);
    for (int tick = 0; tick < TICKS; tick++) {
        const double place = tick / (TICKS - 1.0);

        fprintf(out,
                "<path d=\"M%.0f %.0fH%.0fM%.0f %.0fV%.0f\" stroke=\"#ddd\"/>"
                "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"middle\">%s</text>"
                "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"end\">%s</text>\n",
                across(0), down(place), across(1), across(place), down(0), down(1), across(place),
                down(0) + 16, x_label(plot, &x, tick).text, across(0) - 5, down(place) + 4,
                figure_of_amount(value_at(&y, place)).text);
    }
    fputs("<polyline fill=\"none\" stroke=\"#d95f02\" stroke-width=\"1.5\" points=\"", out);
    ARRAY_EACH (point, &plot->line)
        fprintf(out, "%.1f,%.1f ", across(place_on(&x, point->x)), down(place_on(&y, point->y)));
    fputs("\"/>\n", out);
    ARRAY_EACH (point, &plot->points)
        fprintf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.5\" fill=\"#1b6ca8\"/>",
                across(place_on(&x, point->x)), down(place_on(&y, point->y)));
}

void plots_write_svg(const plot_array *plots, FILE *out)
{
    const size_t columns = plots->count > 1 ? 2 : 1;

    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%zu\" height=\"%zu\" "
            "font-family=\"sans-serif\" font-size=\"11\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
            columns * PANEL_WIDTH, (plots->count + columns - 1) / columns * PANEL_HEIGHT);
    for (size_t i = 0; i < plots->count; i++) {
        fprintf(out, "<g transform=\"translate(%zu %zu)\">\n", i % columns * PANEL_WIDTH,
                i / columns * PANEL_HEIGHT);
        write_panel(&plots->items[i], out);
        fputs("</g>\n", out);
    }
    fputs("</svg>\n", out);
}

void plots_free(plot_array *plots)
{
    ARRAY_EACH (plot, plots) {
        array_free(&plot->points);
        array_free(&plot->line);
    }
    array_free(plots);
}
