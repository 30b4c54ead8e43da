/* The keys that facts can be grouped and filtered by.  */
#ifndef TAGPROF_PROFILE_KEY_H
#define TAGPROF_PROFILE_KEY_H

#include "lib/profile/profile.h"

enum key_kind {
    KEY_LEVEL, /* Or a parameter.  */
    /* From the code.  */
    KEY_MODULE,
    KEY_GROUP, /* Of timers.  A level or parameter of that name hides it.  */
    KEY_SYMBOL,
    KEY_FUNCTION,
    KEY_LINE,
    KEY_PHYSICAL_LINE,
    KEY_BLOCK,
    KEY_CALLER,
    KEY_PATH,
    /* From where and when it ran.  */
    KEY_THREAD,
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

static inline bool key_is_code(enum key_kind kind)
{
    return kind >= KEY_MODULE && kind <= KEY_PATH;
}

static inline bool key_is_line(enum key_kind kind)
{
    return kind == KEY_LINE || kind == KEY_PHYSICAL_LINE;
}

struct key key_of_kind(enum key_kind kind);

/* One for each level, outermost first.  */
key_array key_levels(const struct profile *profile);
bool key_parse(struct profile *profile, const char *name, struct key *key, struct failure *failure);

/* The call path that ends in the code INNERMOST, as a string of the profile.  */
uint32_t key_path(struct profile *profile, uint32_t innermost);

/* Remembers the values that are costly to spell.  A zeroed one is empty.  */
struct key_cache {
    index_array values[KEY_KIND_COUNT];
};

/* FACT's value of KEY, as a string of the profile.  */
uint32_t key_value(struct profile *profile, struct key_cache *cache, const struct key *key,
                   const struct fact *fact);
void key_cache_free(struct key_cache *cache);

#endif
