/* From the tallies of a module to facts about its source; see plugin/source/tally.h.  */
#ifndef TAGPROF_IMPORT_RECORDING_SOURCE_COUNTS_H
#define TAGPROF_IMPORT_RECORDING_SOURCE_COUNTS_H

#include "lib/profile/recorded-module.h"

/* Adds what FUNCTION's tallies gained, given its reading and its FREQUENCIES.  */
void source_counts_add(struct recorded_module *module, const struct dictionary_function *function,
                       const struct counters_record *record, const int64_t *frequencies,
                       struct fact place);

/* Adds to UNCOUNTED the tags that MODULE may enter unseen.  */
void source_counts_find_uncounted(struct recorded_module *module, struct profile *profile,
                                  struct table *uncounted);

/* Adds the facts, once all readings are in.  False if a graph is damaged.  *IS_CONSISTENT becomes
   false if the counters describe no possible run.  */
bool source_counts_finish(struct recorded_module *module, struct profile *profile,
                          const struct table *uncounted, bool *is_consistent);

#endif
