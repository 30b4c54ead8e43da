/* From the tables that probes fill to the recording.  */
#ifndef TAGPROF_RECORDER_COUNT_PROBES_H
#define TAGPROF_RECORDER_COUNT_PROBES_H

#include "runtime/recorder/process/process.h"

/* Lists the probes in the functions of MODULE that are counted.  */
void choose_probes(struct module *module);

/* Records the values in a probe's TABLE, given its GAINS since the last harvest.  */
void harvest_probe(struct processes *processes, const struct slab_entry *owner, uint32_t tag_set,
                   struct module *module, const struct probe *probe, const uint64_t *table,
                   const uint64_t *gains);

#endif
