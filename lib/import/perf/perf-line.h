/* The lines that `perf script` prints, whichever fields it was asked for.

   A sample's line has any of these, in this order:

       THREAD-NAME PID/TID [CPU] MODE DATE TIME: PERIOD EVENT: ... ADDRESS SYMBOL (MODULE) ...

   With a stack, the address and what belongs to it stand on a further line for each frame.  Nothing
   is quoted, and a thread may have a name such as "pool 12" or "x 1.5:".  So each place where the
   name could end is tried.  The reading that explains most of the line wins, and then the one that
   best fits the widths of perf's columns.  What a line leaves open, the file's others decide.  */
#ifndef TAGPROF_IMPORT_PERF_PERF_LINE_H
#define TAGPROF_IMPORT_PERF_PERF_LINE_H

#include "lib/import/common/import.h"

/* The fields between the thread's name and the address, as bits in the order of the line.  */
enum perf_field {
    PERF_TASK = 1 << 0,
    PERF_CPU = 1 << 1,
    PERF_MODE = 1 << 2,
    PERF_DATE = 1 << 3,
    PERF_TIME = 1 << 4,
    PERF_PERIOD = 1 << 5,
    PERF_EVENT = 1 << 6,
    PERF_NO_FIELD = 1 << 7, /* Stands for the first field of a line that has none.  */
    PERF_ANY_FIELD = 0xff,
};

/* What is not there is 0, or empty.  */
struct perf_sample {
    unsigned fields;
    const char *thread_name;
    uint32_t pid;
    uint32_t tid;
    bool has_unpadded_task; /* So it might as well be the end of the name.  */
    uint32_t cpu;           /* Or NO_INDEX.  */
    uint64_t time;
    uint64_t period;
    const char *event;
    char *frame; /* The text from the address on, or null.  */
};

struct perf_frame {
    struct frame frame;
    uint64_t address;
};

/* If LINE is a sample's, returns the fields that could be the first after the thread's name, and
   otherwise 0.  HAS_STACK says that the next line is a frame.  */
unsigned perf_first_fields(const char *line, bool has_stack);

enum perf_verdict {
    PERF_NO_SAMPLE,
    PERF_SAMPLE,
    PERF_OTHER_FIELDS, /* A sample whose first field cannot be the one that was asked for.  */
};

/* Cuts up LINE, if it is that of a sample whose FIRST field is this.  */
enum perf_verdict perf_parse_sample(char *line, bool has_stack, unsigned first,
                                    struct perf_sample *sample);

/* Whether LINE starts with an indented address.  It may be followed by further lines.  */
bool perf_is_frame(const char *line);

/* Cuts up "ADDRESS SYMBOL+OFFSET (MODULE)".  */
struct perf_frame perf_parse_frame(char *text);

/* Whether LINE is what the field srcline puts below a frame, and the reading of it into FRAME.  */
bool perf_is_source(const char *line);
void perf_parse_source(char *line, struct frame *frame);

#endif
