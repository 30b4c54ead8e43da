/* What a recording says about the run: where, when and what.  */
#ifndef TAGPROF_RECORDER_WRITE_METADATA_H
#define TAGPROF_RECORDER_WRITE_METADATA_H

#include "runtime/recorder/write/output.h"

#include <sys/types.h>

/* Returns PATTERN with %p, %h, %r and %% replaced, or null.  */
char *expand_output_name(const char *pattern, pid_t pid, struct failure *failure);

void write_metadata(struct output *output, char *const *command, pid_t pid);

/* The same, for a process that is running its command already.  */
void write_process_metadata(struct output *output, pid_t pid);

#endif
