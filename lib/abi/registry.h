/* The tag register, and the registry that gives meaning to its contents.

   Modules built by different releases share one process and one registry, so nothing here may
   change.  It is included by code that runs without a C library.  */
#ifndef TAGPROF_ABI_REGISTRY_H
#define TAGPROF_ABI_REGISTRY_H

#include <stdbool.h>
#include <stdint.h>

/* The register has a field for each of four levels, and a constant top byte that pointers,
   counts and text do not have.  */
enum {
    REGISTER_LEVELS = 4,
    FIELD_BITS = 14,
    FIELD_VALUES = 1 << FIELD_BITS,
    REGISTER_CHECK_SHIFT = REGISTER_LEVELS * FIELD_BITS,
    REGISTER_CHECK = 0xa7,

    FIELD_NONE = 0,
    FIELD_OTHER = FIELD_VALUES - 2,    /* A tag that found its level full.  */
    FIELD_CHANGING = FIELD_VALUES - 1, /* Seen between the instructions that set a field.  */

    LEVEL_CAPACITY = 15000,
    REGISTRY_SIZE = 8 << 20,
};

/* The register's value outside all regions.  */
#define NO_TAGS ((uint64_t)REGISTER_CHECK << REGISTER_CHECK_SHIFT)

static inline bool passes_check(uint64_t value)
{
    return value >> REGISTER_CHECK_SHIFT == REGISTER_CHECK;
}

/* In a tag's name, this comes before each of its parameters, which are KEY=VALUE.  */
#define PARAMETER_MARK '\037'

/* A sample's tag has this parameter if others of its level enclose it: their names, outermost
   first. The separator has no-break spaces, which keep it apart from the text of a name.  */
#define WITHIN_KEY "within"
#define WITHIN_SEPARATOR "\u00a0>\u00a0"

/* Metadata with this key is a flow that was found at run time.  Its value has a level, a tag that
   data flow from, and one that they flow to.  */
#define FLOW_KEY "\037flow"
#define FLOW_SEPARATOR "\036"

static inline uint64_t field_mask(unsigned level)
{
    return (uint64_t)(FIELD_VALUES - 1) << (level * FIELD_BITS);
}

static inline unsigned field_of(uint64_t tags, unsigned level)
{
    return (unsigned)(tags >> (level * FIELD_BITS)) & (FIELD_VALUES - 1);
}

/* Each level's NAMES is a hash table, and a tag's place in it is its value in the register.
   Names are offsets into TEXT plus one.  Entries are added by compare-and-swap and never
   removed, so neither a signal, a fork nor a kill can leave the registry locked.  */
struct registry {
    uint32_t text_used;
    uint32_t refused_level; /* The name of a level that came after the fourth.  */
    uint32_t levels[REGISTER_LEVELS];
    uint32_t counts[REGISTER_LEVELS];
    uint32_t overflowed[REGISTER_LEVELS];
    uint32_t names[REGISTER_LEVELS][FIELD_VALUES];
    char text[];
};

#define REGISTRY_TEXT_SIZE (REGISTRY_SIZE - sizeof(struct registry))

#endif
