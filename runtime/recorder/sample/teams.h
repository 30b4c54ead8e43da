/* The samples of OpenMP's workers.  A worker has its team's tags only within a region's body.  It
   waits for the others, and for the next region, in the OpenMP library; that goes under the tags in
   which the team's first thread was last seen.  */
#ifndef TAGPROF_RECORDER_SAMPLE_TEAMS_H
#define TAGPROF_RECORDER_SAMPLE_TEAMS_H

#include "runtime/recorder/sample/stack-tags.h"

/* A zeroed one is empty.  */
struct teams {
    struct table last_tags; /* By thread, a nested_tag_array.  */
    struct table names;
    pid_t last_process; /* Whether it has the library, while it has so many mappings.  */
    size_t last_mappings;
    bool has_library;
};

/* Adds to the TAGS of a worker's STACK what only its team's first thread has, and remembers those
   of any other thread.  */
void teams_complete(struct teams *teams, struct processes *processes, pid_t pid, pid_t tid,
                    const struct call_stack *stack, nested_tag_array *tags);

/* Whether STACK ends in a loop in which the OpenMP library waits without sleeping.  */
bool is_spinning(const struct call_stack *stack);

/* Forgets the threads that are not among THREADS, a table by their numbers.  */
void teams_keep(struct teams *teams, struct table *threads);
void teams_free(struct teams *teams);

#endif
