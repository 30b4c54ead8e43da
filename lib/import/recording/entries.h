/* How often tags were entered, as far as the counts of the machine code tell, and which tags have
   no counts.  A region is entered as often as the block that has its timer runs, whether or not
   that is on.  Run-time tags are counted by the agent.  */
#ifndef TAGPROF_IMPORT_RECORDING_ENTRIES_H
#define TAGPROF_IMPORT_RECORDING_ENTRIES_H

#include "lib/import/recording/loader.h"

/* The code of a fact in ROLE_ENTRIES.  IS_PLACED says that it has all the tags that it was under.
 */
struct code code_of_entries(uint32_t level, bool is_placed);

/* Adds COUNT entries at PLACE to the tag at LEVEL of the set TAGS.  */
void entries_add(struct loader *loader, struct place place, uint32_t tags, uint32_t level,
                 uint64_t count);
void entries_add_regions(struct loader *loader, struct profile_module *module,
                         const struct dictionary_function *function,
                         const struct loaded_function *sum);
void entries_add_uncounted(struct loader *loader, struct profile_tag tag);

/* Makes facts of the entries to those tags that cannot have been entered unseen.  */
void entries_finish(struct loader *loader);

#endif
