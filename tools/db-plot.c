/* A history as bars on a terminal, and as a line in SVG.  Both scales of values include 0.  */
#include "tools/db.h"

#include "lib/output/escape.h"

enum {
    LONGEST_BAR = 50
};

/* In pixels.  */
enum {
    WIDTH = 800,
    HEIGHT = 450,
    LEFT = 110,
    RIGHT = WIDTH - 30,
    TOP = 50,
    BOTTOM = HEIGHT - 110,
    LABEL_SPACING = 18
};

struct range {
    double low;
    double high;
};

static struct range range_of_values(const struct plot *plot)
{
    struct range range = {0, 0};

    ARRAY_EACH (point, &plot->points)
        if (isfinite(point->y))
            range = (struct range){fmin(range.low, point->y), fmax(range.high, point->y)};
    return range.high > range.low ? range : (struct range){0, 1};
}

static double part_of(struct range range, double value)
{
    return range.high > range.low ? (value - range.low) / (range.high - range.low) : 0.5;
}

void plot_as_text(const struct plot *plot)
{
    const struct range range = range_of_values(plot);
    struct grid grid = {0};

    print_line(stdout, wants_colour(stdout), STYLE_HEADING, "%s, by %s", plot->title, plot->x_name);
    ARRAY_EACH (point, &plot->points) {
        const size_t length =
            isfinite(point->y) ? (size_t)lround(LONGEST_BAR * part_of(range, point->y)) : 0;

        add_text(&grid, point->label);
        grid_add_number(&grid, STYLE_PLAIN, spell_amount(point->y, plot->unit));
        grid_add_text(&grid, STYLE_WARM, memset(MEMORY_NEW(char, length + 1), '#', length));
        grid_end_row(&grid);
    }
    grid_print(&grid, stdout, wants_colour(stdout));
}

static void print_escaped(const char *text)
{
    char *safe = escape_for_terminal(text);

    for (const char *c = safe; *c; c++)
        if (strchr("<>&", *c))
            printf("&#%d;", *c);
        else
            putchar(*c);
    free(safe);
}

static void print_label(double x, double y, const char *anchor, int angle, const char *text)
{
    printf("<text transform=\"translate(%.1f %.1f) rotate(%d)\" text-anchor=\"%s\">", x, y, angle,
           anchor);
    print_escaped(text);
    puts("</text>");
}

/* Numbers that span a factor of 8 or more, as in most scaling studies, get a logarithmic scale.  */
static double x_of(const struct plot *plot, const struct plot_point *point)
{
    const double low = plot->points.items[0].x;
    const double high = array_last(&plot->points)->x;
    const double part = isnan(point->x) ? part_of((struct range){0, (double)plot->points.count - 1},
                                                  (double)(point - plot->points.items))
                        : low > 0 && high >= 8 * low
                            ? part_of((struct range){log(low), log(high)}, log(point->x))
                            : part_of((struct range){low, high}, point->x);

    return LEFT + (RIGHT - LEFT) * (0.03 + 0.94 * part);
}

static double y_of(struct range range, double value)
{
    return BOTTOM - (BOTTOM - TOP) * part_of(range, value);
}

/* Widens RANGE to round numbers.  */
static void print_value_axis(const struct plot *plot, struct range *range)
{
    const double rough = (range->high - range->low) / 5;
    const double power = pow(10, floor(log10(rough)));
    const double step = power * (rough > 5 * power   ? 10
                                 : rough > 2 * power ? 5
                                 : rough > power     ? 2
                                                     : 1);
    const long first = lround(floor(range->low / step));
    const long last = lround(ceil(range->high / step));

    *range = (struct range){(double)first * step, (double)last * step};
    for (long i = first; i <= last; i++) {
        const double y = y_of(*range, (double)i * step);
        char *label = spell_amount((double)i * step, plot->unit);

        printf("<path d=\"M%d %.1fH%d\" stroke=\"%s\"/>\n", LEFT, y, RIGHT, i ? "#ddd" : "#444");
        print_label(LEFT - 8, y + 4, "end", 0, label);
        free(label);
    }
}

static void print_point(const struct plot *plot, struct range range, const struct plot_point *point)
{
    char *amount = spell_amount(point->y, plot->unit);

    printf("<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4\" fill=\"#1f6fb2\"><title>", x_of(plot, point),
           y_of(range, point->y));
    print_escaped(point->label);
    printf(": %s</title></circle>\n", amount);
    free(amount);
}

void plot_as_svg(const struct plot *plot)
{
    struct range range = range_of_values(plot);
    double labelled = 0;

    printf("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
           "font-family=\"sans-serif\" font-size=\"12\">\n"
           "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
           WIDTH, HEIGHT);
    print_label(WIDTH / 2.0, TOP / 2.0, "middle", 0, plot->title);
    print_label((LEFT + RIGHT) / 2.0, HEIGHT - 10, "middle", 0, plot->x_name);
    print_value_axis(plot, &range);
    fputs("<polyline fill=\"none\" stroke=\"#1f6fb2\" stroke-width=\"2\" points=\"", stdout);
    ARRAY_EACH (point, &plot->points)
        if (isfinite(point->y))
            printf("%.1f,%.1f ", x_of(plot, point), y_of(range, point->y));
    puts("\"/>");
    ARRAY_EACH (point, &plot->points) {
        if (isfinite(point->y))
            print_point(plot, range, point);
        if (x_of(plot, point) < labelled + LABEL_SPACING)
            continue;
        labelled = x_of(plot, point);
        print_label(labelled + 4, BOTTOM + 16, "end", -35, point->label);
    }
    puts("</svg>");
}
