/* What the heading of a column in a table of timers means.  */
#ifndef TAGPROF_IMPORT_TABLE_TABLE_HEADING_H
#define TAGPROF_IMPORT_TABLE_TABLE_HEADING_H

#include "lib/import/common/import.h"

enum role {
    ROLE_NAME,
    ROLE_RANK,
    ROLE_PROCESS,
    ROLE_THREAD,
    ROLE_HOST,
    ROLE_PHASE,
    ROLE_GROUP,
    ROLE_FILE,
    ROLE_LINE,
    ROLE_CALLS,
    ROLE_SUBROUTINES,
    /* Several columns may have these.  */
    ROLE_METRIC,
    ROLE_PARAMETER,
    ROLE_NONE,
};

enum side {
    SIDE_UNSTATED,
    SIDE_EXCLUSIVE,
    SIDE_INCLUSIVE,
};

/* Never a parameter or none: only the cells can tell those.  */
enum role role_of_heading(const char *heading);

/* The metric that HEADING names, as "Inclusive time (ms)" and "self_ms" do.  */
uint32_t metric_of_heading(struct import *import, const char *heading, enum side *side);

#endif
