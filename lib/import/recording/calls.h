/* From the frequencies of call instructions to the edges of the call graph.

   A direct call runs as often as its segment, so edges cost nothing at run time.  The dictionary
   names a callee as the linker sees it, and the name is resolved among the functions that ran in
   the same thread and phase.  What is left of a function's calls came through pointers, or from
   code that is not counted.  */
#ifndef TAGPROF_IMPORT_RECORDING_CALLS_H
#define TAGPROF_IMPORT_RECORDING_CALLS_H

#include "lib/import/recording/loader.h"

/* Notes the calls that FUNCTION made and had in SUM.  */
void calls_add(struct loader *loader, struct profile_module *module,
               const struct dictionary_function *function, const struct loaded_function *sum);

/* Adds the edges, once all sums have been noted.  */
void calls_finish(struct loader *loader);

/* Before that, names the targets of the calls that RECORD, which is sound, is of.  */
void calls_add_targets(struct loader *loader, const struct values_record *record,
                       struct place place);

#endif
