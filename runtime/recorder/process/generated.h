/* Code that a program makes as it runs.  */
#ifndef TAGPROF_RECORDER_PROCESS_GENERATED_H
#define TAGPROF_RECORDER_PROCESS_GENERATED_H

#include "runtime/recorder/process/module.h"

struct code_region {
    uint64_t start;
    uint64_t end;
    uint32_t tag;
};

/* By address.  */
typedef ARRAY(struct code_region) region_array;

/* ADDED replaces whatever it covers.  */
void regions_add(region_array *regions, struct code_region added);

/* The tag at ADDRESS, or 0.  */
uint32_t regions_find(const region_array *regions, uint64_t address);

/* The sampled code of one process that is in no ELF file.  A zeroed one is empty.  */
struct sampled_code {
    struct table modules; /* By the path of their mappings.  */
    uid_t owner;          /* The process's.  */
    FILE *perf_map;
};

/* Notes a sample at ADDRESS, in a mapping of PATH.  Returns its module's number in the recording.
 */
uint32_t sampled_code_add(struct sampled_code *code, const struct module_cache *cache, pid_t pid,
                          const char *path, uint64_t address);

/* Writes what its process's perf-PID.map says of its addresses.  */
void sampled_code_write_symbols(struct sampled_code *code, const struct module_cache *cache,
                                pid_t pid);

/* For a new recording: forgets the samples and the numbers, and keeps the map.  */
void sampled_code_forget(struct sampled_code *code);

/* Writes the symbols, and leaves CODE empty.  */
void sampled_code_finish(struct sampled_code *code, const struct module_cache *cache, pid_t pid);

#endif
