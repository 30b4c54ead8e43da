/* What the heading of a column in a table of timers means.  */
#ifndef TAGPROF_IMPORT_TABLE_TABLE_HEADING_H
#define TAGPROF_IMPORT_TABLE_TABLE_HEADING_H

#include "lib/import/common/import.h"

enum column_role {
    COLUMN_NAME,
    COLUMN_RANK,
    COLUMN_PROCESS,
    COLUMN_THREAD,
    COLUMN_HOST,
    COLUMN_PHASE,
    COLUMN_GROUP,
    COLUMN_FILE,
    COLUMN_LINE,
    COLUMN_CALLS,
    COLUMN_SUBROUTINES,
    /* Several columns may have these.  */
    COLUMN_METRIC,
    COLUMN_PARAMETER,
    COLUMN_NONE,
};

enum side {
    SIDE_UNSTATED,
    SIDE_EXCLUSIVE,
    SIDE_INCLUSIVE,
};

/* Never a parameter or none: only the cells can tell those.  */
enum column_role role_of_heading(const char *heading);

/* The metric that HEADING names, as "Inclusive time (ms)" and "self_ms" do.  */
uint32_t metric_of_heading(struct import *import, const char *heading, enum side *side);

#endif
