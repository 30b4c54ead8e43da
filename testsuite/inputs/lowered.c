/* What a generator might write: only tasks are marked, and links lead from them to the rest.  */
#include "faults.h"

#define ROWS 4096

#pragma tagprof link(task, "probe", operator, "Join", id = 7, at = "query.sql:3")
#pragma tagprof link(task, "build", operator, "Join", id = 7, at = "query.sql:3")
#pragma tagprof link(task, "fused", operator, "Filter")
#pragma tagprof link(task, "fused", operator, "Project")
#pragma tagprof link(task, "scan", id = 1, operator, "Scan left")
#pragma tagprof link(task, "scan", id = 2, operator, "Scan right")
#pragma tagprof link(operator, "Join", query, "Q1")
#pragma tagprof link(operator, "Filter", query, "Q1")
#pragma tagprof link(operator, "Project", query, "Q1")
#pragma tagprof link(operator, "Project", query, "Q2")

#pragma tagprof tag(task, "fused")
static __attribute__((noipa)) void fused(void)
{
    inlined_faults(1);
}

int main(void)
{
#pragma tagprof tag(task, "build")
    distant_faults(1);
#pragma tagprof tag(task, "probe", rows = ROWS)
    distant_faults(2);
#pragma tagprof tag(task, "probe", rows = -1)
    distant_faults(4);
#pragma tagprof tag(task, "scan", id = 1)
    faults(8);
#pragma tagprof tag(task, "scan", id = 2)
    faults(16);
    for (int i = 0; i < 200; i++)
        fused();
    return 0;
}
