/* The predictions of `tagprof model`, in each of its formats.  */
#ifndef TAGPROF_REPORT_EXPLAIN_SWEEP_H
#define TAGPROF_REPORT_EXPLAIN_SWEEP_H

#include "lib/model/cache/sweep.h"
#include "lib/output/plot.h"

void sweep_write_text(const struct sweep *sweep, FILE *out, bool with_colour);
void sweep_write_json(const struct sweep *sweep, FILE *out);
void sweep_write_csv(const struct sweep *sweep, FILE *out);
plot_array sweep_plots(const struct sweep *sweep);

#endif
