#ifndef TAGPROF_STUB_STUB_H
#define TAGPROF_STUB_STUB_H

#include "lib/abi/stub.h"
#include "machine.h" /* From lib/abi/arch.  */
#include "runtime/bare/bare.h"

/* A recorder's file.  */
struct session_name {
    const char *path; /* Null if there is none.  */
    char token[SESSION_TOKEN_SIZE];
    size_t token_size;
    char room[32]; /* For the path.  */
};

/* Fills in NAME from the VALUE of SESSION_VARIABLE or, if that is null, from SESSION_LIMIT.  */
void name_session(struct session_name *name, const char *value);

/* Finds the process's anchor, or makes it and loads the agent of SESSION, which may be null.
   Null without /proc: two modules could then not agree on a registry.  */
struct anchor *find_anchor(const struct session_name *session);
void load_agent(struct anchor *anchor, const struct session_name *session);

static inline uint32_t hash_of(const char *name)
{
    uint32_t hash = 2166136261U; /* FNV-1a */

    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 16777619U;
    return hash;
}

static inline long own_thread_id(const struct kept_pages *kept)
{
    return kept->id_offset ? *(const int *)(MACHINE_THREAD_POINTER + kept->id_offset)
                           : SYSTEM(gettid);
}

/* The inverse of short_tag.  */
static inline uint64_t long_tag(uint32_t tag)
{
    const uint64_t level = tag >> FIELD_BITS;
    const uint64_t field = tag % FIELD_VALUES;

    return tag ? (level + 1) << TAG_LEVEL_SHIFT | field << level * FIELD_BITS : 0;
}

/* These return the run-time form of a tag, or 0 if the register has no field for LEVEL.  */
uint64_t anchor_intern(struct anchor *anchor, const char *level, const char *name);
uint64_t registry_intern(struct registry *registry, const char *level, const char *name);

#endif
