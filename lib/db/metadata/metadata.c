#include "lib/db/metadata/metadata.h"

#include "lib/format/secrets.h"

#include <string.h>

const char *const owner_kind_names[OWNER_TRIAL] = {"thread", "timer", "phase"};

uint32_t metadata_add(struct metadata *metadata, struct entry entry)
{
    const char *outer = entry.parent == NO_INDEX ? NULL : metadata->entries.items[entry.parent].key;
    char *key = memory_format("%s%s%s", outer ? outer : "", outer && entry.name ? "." : "",
                              entry.name ? entry.name : "");

    entry.key = table_pool(&metadata->strings, key);
    entry.name = table_pool(&metadata->strings, entry.name);
    entry.value = secrets_mask_in(&metadata->strings, key, entry.value);
    entry.owner.name = table_pool(&metadata->strings, entry.owner.name);
    entry.batch = metadata->batch;
    array_push(&metadata->entries, entry);
    free(key);
    return (uint32_t)metadata->entries.count - 1;
}

void metadata_append(struct metadata *metadata, const struct metadata *other, unsigned origins)
{
    const uint32_t first_batch = metadata->batch + 1;
    uint32_t *copies = MEMORY_NEW(uint32_t, other->entries.count);

    for (size_t i = 0; i < other->entries.count; i++) {
        struct entry entry = other->entries.items[i];

        entry.parent = entry.parent == NO_INDEX ? NO_INDEX : copies[entry.parent];
        metadata->batch = first_batch + entry.batch;
        copies[i] = origins & 1u << entry.origin ? metadata_add(metadata, entry) : NO_INDEX;
    }
    metadata->batch++;
    free(copies);
}

/* What is known of one key of one owner.  */
struct slot {
    uint32_t last_batch;
    uint32_t last_replacing_batch; /* With something other than an object.  */
    uint32_t object;               /* The index of the one that is kept, plus one.  */
};

static struct slot *slot_of(struct table *slots, const struct entry *entry)
{
    const uintptr_t key[] = {entry->owner.kind, (uintptr_t)entry->owner.name,
                             (uintptr_t)entry->key};

    return TABLE_GET(slots, key, struct slot);
}

/* The slot of each entry; null for those inside arrays, which go with their array.  */
static struct slot **find_slots(const struct metadata *metadata, struct table *table)
{
    struct slot **slots = MEMORY_NEW(struct slot *, metadata->entries.count);

    for (size_t i = 0; i < metadata->entries.count; i++) {
        const struct entry *entry = &metadata->entries.items[i];

        if (entry->parent != NO_INDEX && (!entry->name || !slots[entry->parent]))
            continue;
        slots[i] = slot_of(table, entry);
        slots[i]->last_batch = entry->batch;
        if (entry->kind != TAGPROF_DB_OBJECT)
            slots[i]->last_replacing_batch = entry->batch;
    }
    return slots;
}

static bool is_replaced(const struct entry *entry, const struct slot *slot)
{
    return slot && entry->batch < (entry->kind == TAGPROF_DB_OBJECT ? slot->last_replacing_batch
                                                                    : slot->last_batch);
}

void metadata_settle(struct metadata *metadata)
{
    struct table table = {0};
    struct slot **slots = find_slots(metadata, &table);
    uint32_t *places = MEMORY_NEW(uint32_t, metadata->entries.count);
    uint32_t kept = 0;

    for (size_t i = 0; i < metadata->entries.count; i++) {
        struct entry entry = metadata->entries.items[i];
        const bool is_orphan = entry.parent != NO_INDEX && places[entry.parent] == NO_INDEX;
        const bool is_merged = slots[i] && entry.kind == TAGPROF_DB_OBJECT;

        if (is_orphan || entry.is_removal || is_replaced(&entry, slots[i])) {
            places[i] = NO_INDEX;
        } else if (is_merged && slots[i]->object) {
            places[i] = slots[i]->object - 1;
        } else {
            entry.parent = entry.parent == NO_INDEX ? NO_INDEX : places[entry.parent];
            places[i] = kept;
            metadata->entries.items[kept++] = entry;
            if (is_merged)
                slots[i]->object = kept;
        }
    }
    metadata->entries.count = kept;
    free(places);
    free(slots);
    table_free(&table);
}

const char *metadata_value(const struct metadata *metadata, const char *key)
{
    ARRAY_EACH (entry, &metadata->entries)
        if (entry->owner.kind == OWNER_TRIAL && entry->value && strcmp(entry->key, key) == 0)
            return entry->value;
    return NULL;
}

static void take(struct metadata *metadata, struct owner owner, struct profile_metadata pair)
{
    metadata_add(metadata, (struct entry){NO_INDEX, pair.key, pair.value, .owner = owner});
}

void metadata_take_from_profile(struct metadata *metadata, const struct profile *profile)
{
    ARRAY_EACH (pair, &profile->run.metadata)
        take(metadata, (struct owner){OWNER_TRIAL, NULL}, *pair);
    ARRAY_EACH (scoped, &profile->run.scoped_metadata)
        for (enum owner_kind kind = 0; kind < OWNER_TRIAL; kind++)
            if (strcmp(scoped->scope, owner_kind_names[kind]) == 0)
                take(metadata, (struct owner){kind, scoped->owner}, scoped->entry);
}

void metadata_give_to_profile(const struct metadata *metadata, struct profile *profile)
{
    struct table *strings = &profile->strings;

    ARRAY_EACH (entry, &metadata->entries) {
        if (!entry->value || entry->origin == ORIGIN_STORE)
            continue;
        if (entry->owner.kind == OWNER_TRIAL)
            profile_add_metadata(profile, entry->key, entry->value);
        else
            array_push(&profile->run.scoped_metadata,
                       {owner_kind_names[entry->owner.kind],
                        table_pool(strings, entry->owner.name),
                        {table_pool(strings, entry->key), table_pool(strings, entry->value)}});
    }
}

void metadata_free(struct metadata *metadata)
{
    array_free(&metadata->entries);
    table_free(&metadata->strings);
    metadata->batch = 0;
}
