/* Plots of points and a line, for a terminal or as SVG.  */
#ifndef TAGPROF_OUTPUT_PLOT_H
#define TAGPROF_OUTPUT_PLOT_H

#include "lib/output/grid.h"

struct plot_point {
    double x;
    double y;    /* NAN leaves a gap.  */
    char *label; /* Either all of a plot's points have one, and are in order of X, or none has.  */
};

typedef ARRAY(struct plot_point) point_array;

struct plot {
    char *title;
    const char *unit; /* Of Y, as figure_in_unit takes it.  Null is for short, plain numbers.  */
    bool x_is_logarithmic;
    bool x_is_size;
    bool y_is_logarithmic; /* Otherwise its scale includes 0.  */
    point_array points;
    point_array line; /* In order of X.  */
};

typedef ARRAY(struct plot) plot_array;

/* Draws a plot whose points have labels as bars, and any other as points in a frame.  */
void plots_print(const plot_array *plots, FILE *out, bool with_colour);

/* Writes one well-formed document, whatever bytes the titles and labels hold.  */
void plots_write_svg(const plot_array *plots, FILE *out);

/* Also frees the titles and the labels.  */
void plots_free(plot_array *plots);

#endif
