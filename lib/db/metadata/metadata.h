/* A trial's metadata in memory: a forest, in which parents come before their children.

   It changes by additions.  Each entry belongs to a batch, and replaces those of earlier batches
   that have its owner and its key; objects are merged instead.  A zeroed one is empty.  */
#ifndef TAGPROF_DB_METADATA_METADATA_H
#define TAGPROF_DB_METADATA_METADATA_H

#include "lib/db/engine/session.h"
#include "lib/profile/profile.h"

enum origin {
    ORIGIN_INPUT,
    ORIGIN_USER,
    ORIGIN_STORE /* What every trial gets, such as its number of threads.  */
};

enum owner_kind {
    OWNER_THREAD,
    OWNER_TIMER,
    OWNER_PHASE,
    OWNER_TRIAL
};

/* Of all but the last; they are also the names of their tables.  */
extern const char *const owner_kind_names[OWNER_TRIAL];

struct owner {
    enum owner_kind kind;
    const char *name;
};

struct entry {
    uint32_t parent;
    const char *name;
    const char *value;
    enum tagprof_db_kind kind;
    enum origin origin;
    struct owner owner;
    bool is_removal; /* It replaces, and then is gone.  */
    const char *key; /* metadata_add sets these two.  */
    uint32_t batch;
};

struct metadata {
    ARRAY(struct entry) entries;
    struct table strings;
    uint32_t batch; /* That new entries get.  */
};

/* Copies ENTRY's text, but for the credentials in its value, and returns its index.  */
uint32_t metadata_add(struct metadata *metadata, struct entry entry);

/* Adds, as later batches, the entries of OTHER whose origins have their bits in ORIGINS.  */
void metadata_append(struct metadata *metadata, const struct metadata *other, unsigned origins);

/* Drops what has been replaced.  */
void metadata_settle(struct metadata *metadata);

/* The trial's first value of KEY, or null.  */
const char *metadata_value(const struct metadata *metadata, const char *key);

/* The second leaves out what the store added.  */
void metadata_take_from_profile(struct metadata *metadata, const struct profile *profile);
void metadata_give_to_profile(const struct metadata *metadata, struct profile *profile);

/* Adds the JSON or XML file at PATH.  */
bool metadata_add_file(struct metadata *metadata, struct owner owner, const char *path,
                       struct failure *failure);

/* The first adds to METADATA.  The second replaces the stored entries by settled ones.  */
void metadata_read(struct tagprof_db *db, int64_t trial, struct metadata *metadata);
void metadata_write(struct tagprof_db *db, int64_t trial, const struct metadata *metadata);

void metadata_free(struct metadata *metadata);

#endif
