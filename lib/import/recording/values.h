/* From what a recording has of probes to a profile's values.  */
#ifndef TAGPROF_IMPORT_RECORDING_VALUES_H
#define TAGPROF_IMPORT_RECORDING_VALUES_H

#include "lib/import/recording/loader.h"

/* Those of FUNCTION's values that follow from the frequencies in SUM.  */
void values_add_fixed(struct loader *loader, struct profile_module *module,
                      const struct dictionary_function *function,
                      const struct loaded_function *sum);

/* False if RECORD does not fit the dictionary.  */
bool values_add(struct loader *loader, const struct values_record *record, struct place place);

#endif
