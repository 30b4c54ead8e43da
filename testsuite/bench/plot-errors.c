/* Plots lines of KIND X MEASURED PREDICTED as SVG, with a panel for each kind.  */
#include "lib/output/plot.h"

#include <string.h>

static void start_plot(struct plot *plot, const char *kind)
{
    const bool is_scan = strcmp(kind, "scan") == 0;
    const bool is_selection = strcmp(kind, "select") == 0;
    const bool is_partitioning = strcmp(kind, "partition") == 0;

    plot->x_is_logarithmic = !is_selection;
    plot->x_is_size = !is_selection && !is_partitioning;
    plot->title = memory_format("%s, by %s: measured ns (o) and predicted (-)", kind,
                                is_scan           ? "stride"
                                : is_selection    ? "percentage"
                                : is_partitioning ? "parts"
                                                  : "size");
}

int main(void)
{
    plot_array plots = {0};
    char last[32] = "";
    char line[256];

    while (fgets(line, sizeof line, stdin)) {
        char *rest = line;
        const char *kind = strsep(&rest, " ");
        const double x = strtod(rest, &rest);

        if (!plots.count || strcmp(kind, last) != 0)
            start_plot(array_extend(&plots, 1), kind);
        snprintf(last, sizeof last, "%.31s", kind);
        array_push(&array_last(&plots)->points, {x, .y = strtod(rest, &rest)});
        array_push(&array_last(&plots)->line, {x, .y = strtod(rest, &rest)});
    }
    plots_write_svg(&plots, stdout);
    plots_free(&plots);
    return 0;
}
