/* What a thread's sheets hold, without their zeros.  */
#ifndef TAGPROF_RECORDER_COUNT_READINGS_H
#define TAGPROF_RECORDER_COUNT_READINGS_H

#include "runtime/recorder/control/session.h"
#include "runtime/recorder/process/process.h"

/* A stretch of slots under some tags: a function's counters, a probe's table, or ENTRY_COUNTERS.
   A table of these has so many numbers as each one's value.  */
struct reading_key {
    uint64_t tags;
    uint32_t set_tag;
    uint32_t slot;
    uint32_t size;
    /* A thread may have had several sheets for the same tags.  Their counters are summed, but a
       probe's tables cannot be, and have their sheet's capacity here.  */
    uint32_t sheet;
};

/* The parts of a thread's counters, which are cleared at different times.  */
enum slab_part {
    PART_OWN,    /* The sheet for no tags.  */
    PART_SHEETS, /* All the others.  */
    PART_COUNT,
};

/* What a slot belongs to: one of MODULE's functions or probes, or with no module, the entries.  */
struct slot_owner {
    struct module *module;
    bool is_probe;
    size_t index;
    uint32_t first;
    uint32_t size;
};

struct slot_owner owner_of_slot(const struct program *program, uint32_t slot);

/* The key for FUNCTION of MODULE.  Its size is 0 if it has no counters in PROGRAM.  */
struct reading_key key_of_function(const struct program *program, const struct module *module,
                                   const struct dictionary_function *function, uint64_t tags,
                                   uint32_t set_tag);

static inline uint64_t *reading_in(struct table *readings, const struct reading_key *key)
{
    return table_get(readings, key, sizeof *key, key->size * sizeof(uint64_t));
}

struct slab_reader {
    uint8_t *copy; /* Room for a slab, which is all zeros between readings.  */
    ARRAY(struct extent_of_slab) extents;
};

/* Adds that PART of SLAB to READINGS, unless that is null, and returns a checksum of it.  */
uint64_t read_slab(struct slab_reader *reader, const struct session *session,
                   const struct program *program, uint32_t slab, enum slab_part part,
                   struct table *readings);
void slab_reader_free(struct slab_reader *reader);

#endif
