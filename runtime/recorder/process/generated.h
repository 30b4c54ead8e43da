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

/* A module that stands for the code at PATH, which is no ELF file, in process PID alone.  */
struct module *generated_module(struct module_cache *cache, pid_t pid, const char *path);

/* Writes what its process's perf-PID.map says of its sampled addresses.  */
void generated_write_symbols(struct module_cache *cache, struct module *module);

#endif
