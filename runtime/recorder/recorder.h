/* Records a command, or running processes.  All the work is done from outside their processes,
   but for the little that runtime/agent does inside those with instrumented code.  */
#ifndef TAGPROF_RECORDER_RECORDER_H
#define TAGPROF_RECORDER_RECORDER_H

#include "lib/base/array.h"
#include "lib/base/failure.h"

#include <sys/types.h>

struct record_options {
    char *const *command;
    index_array pids;  /* Or else these, */
    const char *group; /* and the members of this control group.  */
    bool leaves_children;
    bool is_for_caller;  /* The one process has started the recorder; see runtime/start.  */
    uint64_t duration;   /* In nanoseconds; 0 for as long as any of them lives.  */
    const char *output;  /* With %p, %h and %r still in it.  */
    string_array events; /* Empty for the best clock that the machine has.  */
    string_array only;   /* Patterns; see selection.h.  */
    string_array except;
    string_array embedded; /* Patterns of source files.  */
    string_array source_maps;
    const char *timed_level;
    unsigned frequency;
    bool is_paused;
    bool with_stacks;
    bool with_addresses;
    bool with_counters;
    bool with_tag_counts;
    bool with_samples;
    bool with_waits;
    bool with_heap;

    /* With IS_FOR_CALLER: passes the session's ADDRESS to that process.  */
    void (*answer_caller)(const char *address);

    /* If there is SHOW, it gets a recording of each INTERVAL in place of OUTPUT, until it returns
       false.  */
    bool (*show)(void *viewer, const char *path);
    void *viewer;
    uint64_t interval;
};

struct record_result {
    int status; /* As a shell gives it, or -1 if the command was never tried.  */
    char *path;
    uint64_t samples;
    ARRAY(char *) notices;
};

/* Once the command has started it runs to its end, whatever fails here.  */
bool record_run(const struct record_options *options, struct record_result *result,
                struct failure *failure);
void record_result_free(struct record_result *result);

#endif
