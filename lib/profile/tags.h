/* A profile's levels, and its sets of tags.  NO_INDEX is the empty set.

   Code with several parents at one level has a set with "shares": other sets, each with one of
   those parents, which take equal parts of its cost.  */
#ifndef TAGPROF_PROFILE_TAGS_H
#define TAGPROF_PROFILE_TAGS_H

#include "lib/profile/profile.h"

/* The level of a set's members whose names are its shares.  They come last.  */
#define SHARE_LEVEL NO_INDEX

/* A parameter and its value take this form too.  */
struct profile_tag {
    uint32_t level;
    uint32_t name;
};

typedef ARRAY(struct profile_tag) tag_array;

/* Reports know it as OWNER.KEY.  Its owner is a level, or a scope of metadata.  */
struct parameter {
    uint32_t owner;
    uint32_t key;
};

/* Data flow from a tag to another of its level.  Each is a set, with any parameters.  */
struct data_flow {
    uint32_t level;
    uint32_t from;
    uint32_t to;
};

/* Reports take time and memory for each level in each row.  */
enum {
    MOST_LEVELS = 256
};

bool profile_has_level(const struct profile *profile, uint32_t level);
bool profile_is_timed(const struct profile *profile, uint32_t level);

/* Levels beyond MOST_LEVELS are left out, with a notice.  */
void profile_add_level(struct profile *profile, uint32_t level);
void profile_declare_levels(struct profile *profile, const index_array *levels);

/* The levels, outermost first: as declared, and otherwise by how much of the run they cover.  */
index_array profile_ordered_levels(const struct profile *profile);

/* Makes the levels of TAGS known, and parameters of what their names carry.  */
uint32_t profile_tag_set(struct profile *profile, const struct profile_tag *tags, size_t count);

/* The set of just these MEMBERS, which it frees.  */
uint32_t profile_set_of(struct profile *profile, tag_array *members);

/* A set of one parameter.  */
uint32_t profile_parameter_set(struct profile *profile, uint32_t owner, const char *key,
                               const char *value);

/* The set TAGS, with those of OTHERS that are at other levels.  */
uint32_t profile_join_tags(struct profile *profile, uint32_t tags, uint32_t others);

uint32_t profile_with_shares(struct profile *profile, uint32_t tags, const index_array *shares);
uint32_t profile_without_shares(struct profile *profile, uint32_t tags);

bool profile_includes_tags(const struct profile *profile, uint32_t tags, uint32_t part);

/* These belong to the profile.  */
tag_array profile_members(const struct profile *profile, uint32_t tags);
tag_array profile_shares(const struct profile *profile, uint32_t tags);

/* The name that the set has at LEVEL, or the value that it has for that parameter.  */
uint32_t profile_tag_at(const struct profile *profile, uint32_t tags, uint32_t level);

/* Replaces NAMES with those of the tags that enclose the set's tag at LEVEL, outermost first.  */
void profile_enclosing_tags(struct profile *profile, uint32_t tags, uint32_t level,
                            index_array *names);

/* Null if NAME is no parameter's.  */
const struct parameter *profile_parameter(const struct profile *profile, uint32_t name);

/* The name of OWNER's parameter KEY, or NO_INDEX.  */
uint32_t profile_parameter_of(const struct profile *profile, uint32_t owner, const char *key);

#endif
