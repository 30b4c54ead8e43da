/* From the tallies of a module to facts about its source; see plugin/source/tally.h.  */
#ifndef TAGPROF_IMPORT_RECORDING_SOURCE_COUNTS_H
#define TAGPROF_IMPORT_RECORDING_SOURCE_COUNTS_H

#include "lib/import/recording/loader.h"

/* Adds what FUNCTION's tallies gained in the SUM of its readings.  */
void source_counts_add(struct profile *profile, struct loaded_module *loaded,
                       const struct dictionary_function *function,
                       const struct loaded_function *sum);

/* Adds the facts, once all readings are in.  False if a graph is damaged.  */
bool source_counts_finish(struct loader *loader);

#endif
