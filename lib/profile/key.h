/* The keys that places can be grouped and filtered by.  */
#ifndef TAGPROF_PROFILE_KEY_H
#define TAGPROF_PROFILE_KEY_H

#include "lib/profile/names.h"
#include "lib/profile/tags.h"

enum key_kind {
    KEY_LEVEL, /* Or a parameter.  */
    /* From the code.  */
    KEY_MODULE,
    KEY_GROUP,
    KEY_SYMBOL,
    KEY_FUNCTION,
    KEY_FILE,
    KEY_LINE,
    KEY_PHYSICAL_LINE,
    KEY_USER_LINE,
    KEY_BLOCK,
    KEY_CALLER,
    KEY_PATH,
    /* From where and when it ran.  */
    KEY_THREAD,
    KEY_THREAD_NAME,
    KEY_PROCESS,
    KEY_RANK,
    KEY_HOST,
    KEY_CPU,
    KEY_PHASE,
    KEY_KIND_COUNT,
};

struct key {
    const char *name; /* As the user wrote it.  */
    enum key_kind kind;
    uint32_t level;
};

typedef ARRAY(struct key) key_array;

/* A set of kinds, as bits: those from FIRST to LAST.  */
static inline unsigned key_range(enum key_kind first, enum key_kind last)
{
    return (2u << last) - (1u << first);
}

static inline bool key_is_code(enum key_kind kind)
{
    return kind >= KEY_MODULE && kind <= KEY_PATH;
}

static inline bool key_is_line(enum key_kind kind)
{
    return kind >= KEY_LINE && kind <= KEY_USER_LINE;
}

struct key key_of_kind(enum key_kind kind);

/* The kind that is called NAME, or KEY_LEVEL.  */
enum key_kind key_kind_named(const char *name);

/* Whether a level or a parameter that has KIND's name takes its place.  */
static inline bool key_yields(enum key_kind kind)
{
    return kind == KEY_GROUP || kind == KEY_FILE;
}

/* One for each level, outermost first.  */
key_array key_levels(const struct profile *profile);

/* The level that KEY is, or is a parameter of; or NO_INDEX.  */
uint32_t key_level(const struct profile *profile, const struct key *key);

bool key_parse(struct profile *profile, const char *name, struct key *key, struct failure *failure);

/* The call path that ends in the code INNERMOST, as a string of the profile.  */
uint32_t key_path(struct profile *profile, uint32_t innermost);

/* Remembers the values that are costly to spell.  A zeroed one is empty.  */
struct key_cache {
    index_array values[KEY_KIND_COUNT];
};

/* PLACE's value of KEY, as a string of the profile.  */
uint32_t key_value(struct profile *profile, struct key_cache *cache, const struct key *key,
                   const struct place *place);
void key_cache_free(struct key_cache *cache);

#endif
