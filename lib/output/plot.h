/* Plots of points against a line, for a terminal or as SVG.  */
#ifndef TAGPROF_OUTPUT_PLOT_H
#define TAGPROF_OUTPUT_PLOT_H

#include "lib/output/grid.h"

struct plot_point {
    double x;
    double y;
};

typedef ARRAY(struct plot_point) point_array;

struct plot {
    char title[160];
    bool x_is_logarithmic;
    bool x_is_size;
    bool y_is_logarithmic;
    point_array points;
    point_array line; /* By X.  */
};

typedef ARRAY(struct plot) plot_array;

void plots_print(const plot_array *plots, FILE *out);
void plots_write_svg(const plot_array *plots, FILE *out);
void plots_free(plot_array *plots);

/* With three digits or so: "1.25 MiB", and "2.5M" for two and a half million.  */
struct figure figure_of_size(double bytes);
struct figure figure_of_amount(double amount);

#endif
