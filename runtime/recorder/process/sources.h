/* `record --embed-source`.  A generator may remove its output before it even loads the result, so
   the files that match are also looked for while the program runs.  */
#ifndef TAGPROF_RECORDER_PROCESS_SOURCES_H
#define TAGPROF_RECORDER_PROCESS_SOURCES_H

#include "runtime/recorder/process/module.h"

struct sources {
    const string_array *patterns;
    const string_array *maps;
    struct output *output;
    struct table seen;    /* By real path.  */
    struct table written; /* The checksum of each name and text.  */
    struct table matched; /* The patterns that have.  */
};

/* Reads the files that are new or have changed.  */
void sources_watch(struct sources *sources);

/* Writes those that match among the files of MODULE, which process PID has just loaded.  */
void sources_embed(struct sources *sources, struct module *module, pid_t pid);

/* Writes those that were seen, and that no module named.  */
void sources_finish(struct sources *sources);
void sources_free(struct sources *sources);

#endif
