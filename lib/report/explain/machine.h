/* A machine's figures, for people.  */
#ifndef TAGPROF_REPORT_EXPLAIN_MACHINE_H
#define TAGPROF_REPORT_EXPLAIN_MACHINE_H

#include "lib/model/cache/machine.h"
#include "lib/output/plot.h"

/* What a sentence calls MACHINE.  */
const char *machine_name(const tagprof_machine *machine);

/* MEASURED_LINES may be null, or have what each level's granularity seemed to be.  */
void machine_print(const tagprof_machine *machine, const double *measured_lines, FILE *out,
                   bool with_colour);

/* Points against their fit: for every curve, or only for the main ones.  */
plot_array machine_plots(const tagprof_machine *machine, bool wants_all);

#endif
