/* The lines that `perf script` prints, whichever fields it was asked for.  */
#ifndef TAGPROF_IMPORT_PERF_PERF_LINE_H
#define TAGPROF_IMPORT_PERF_PERF_LINE_H

#include "lib/import/common/import.h"

/* "COMMAND PID/TID [CPU] TIME: PERIOD EVENT: REST".  What is not there is 0, or empty.  */
struct perf_sample {
    const char *command;
    uint32_t pid;
    uint32_t tid;
    uint32_t cpu; /* Or NO_INDEX.  */
    uint64_t time;
    uint64_t period;
    const char *event;
    char *rest;
};

/* These cut LINE up, if it is what they look for.  */
bool perf_parse_sample(char *line, struct perf_sample *sample);
bool perf_parse_frame(char *line, struct frame *frame);  /* "ADDRESS SYMBOL+OFFSET (MODULE)".  */
bool perf_parse_source(char *line, struct frame *frame); /* "FILE:LINE".  */

#endif
