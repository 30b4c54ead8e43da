/* What `calibrate`, `model` and `explain` share.  These complain themselves.  */
#ifndef TAGPROF_TOOLS_MODELLING_H
#define TAGPROF_TOOLS_MODELLING_H

#include "lib/model/cache/default-machine.h"
#include "lib/output/plot.h"
#include "tools/tools.h"

#define MACHINE_HELP \
    "      --machine FILE        use this file of 'tagprof calibrate', not the default one\n"

/* The place of the option's argument among FORMATS, which end with a null.  */
int format_argument(const struct syntax *syntax, const char *const *formats);

/* As machine_choose.  */
tagprof_machine *open_machine(const char *path);

bool write_svg_file(const plot_array *plots, const char *path);

#endif
