/* From what a recording has of probes to a profile's values.  */
#ifndef TAGPROF_IMPORT_RECORDING_VALUES_H
#define TAGPROF_IMPORT_RECORDING_VALUES_H

#include "lib/profile/recorded-module.h"

/* A target gets its name at the end of the recording, where the symbols are.  */
struct unnamed_target {
    size_t profile; /* Among the values.  */
    size_t count;
    uint64_t module;
    uint64_t address;
};

typedef ARRAY(struct unnamed_target) unnamed_target_array;

/* Those of FUNCTION's values that follow from its FREQUENCIES.  */
void recorded_values_add_fixed(struct recorded_module *module, struct profile *profile,
                               const struct dictionary_function *function,
                               const int64_t *frequencies, struct fact place);

/* MODULES are all that the recording has so far.  False if RECORD does not fit them.  */
bool recorded_values_add(struct recorded_module *modules, size_t module_count,
                         struct profile *profile, const struct values_record *record,
                         struct fact place, unnamed_target_array *unnamed);
void recorded_values_name_targets(struct recorded_module *modules, struct profile *profile,
                                  const unnamed_target_array *unnamed);

#endif
