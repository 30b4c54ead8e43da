/* The state of loading one recording, which records.c fills and recording.c finishes.  */
#ifndef TAGPROF_IMPORT_RECORDING_LOADER_H
#define TAGPROF_IMPORT_RECORDING_LOADER_H

#include "lib/import/recording/values.h"

struct sample_key {
    uint32_t event;
    uint32_t thread;
    uint32_t cpu;
    uint32_t frame;
    uint32_t tags;
    uint32_t phase;
};

/* An event's samples are scaled if an earlier input had it with another period.  */
struct loaded_event {
    uint32_t number;
    double scale;
    double remainder;
};

/* Metadata of a thread, or of a phase by its number.  */
struct scoped_entry {
    enum metadata_scope scope;
    uint32_t owner;
    struct profile_metadata entry;
};

/* The arrays are indexed by the recording's numbers less one.  */
struct loader {
    struct profile *profile;
    const char *path;
    FILE *file;
    uint64_t start; /* In the profile's time.  */
    uint64_t time;  /* Of the last sample.  */
    uint64_t records;
    ARRAY(struct loaded_event) events;
    ARRAY(struct recorded_module) modules;
    ARRAY(struct profile_tag) tags;
    ARRAY(struct frame_record) frames;
    index_array depths; /* Of the frames.  */
    index_array tag_sets;
    index_array threads;
    struct table samples;
    index_array phases;       /* Their names, which come after what they hold.  */
    struct table open_phases; /* The number of each process's, by pid.  */
    ARRAY(struct scoped_entry) scoped;
    unnamed_target_array targets;
    uint32_t host;
    uint32_t rank;
    bool is_exact;
    bool is_consistent;
    bool has_flight; /* A window began or ended in the middle of a block.  */
    struct failure *failure;
};

static inline struct recorded_module *module_numbered(const struct loader *loader, uint64_t number)
{
    return number - 1 < loader->modules.count ? &loader->modules.items[number - 1] : NULL;
}

static inline uint32_t translated(const index_array *numbers, uint64_t number)
{
    return number - 1 < numbers->count ? numbers->items[number - 1] : NO_INDEX;
}

/* A record_visitor, whose state is a loader.  */
bool load_record(void *state, const struct record *record, struct failure *failure);

#endif
