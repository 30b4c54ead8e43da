/* The names that a process interns before anything records it; lib/abi/stub.h has the layout.
   Nothing is ever removed, and all is added by compare-and-swap.  */
#include "runtime/stub/stub.h"

#include <sys/mman.h>

/* SIZE bytes of zeros, or null.  */
static void *allocate(struct name_tree *tree, size_t size)
{
    size = (size + sizeof(void *) - 1) & -sizeof(void *);
    for (;;) {
        struct name_chunk *chunk = __atomic_load_n(&tree->chunk, __ATOMIC_ACQUIRE);
        const uint64_t used = __atomic_fetch_add(&chunk->used, size, __ATOMIC_RELAXED);

        if (used + size <= chunk->size)
            return (char *)(chunk + 1) + used;

        const size_t wanted = size + NAME_CHUNK_SIZE - size % STUB_PAGE;
        const long made =
            SYSTEM(mmap, 0, wanted, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
        if (failed(made))
            return NULL;
        ((struct name_chunk *)made)->size = wanted - sizeof *chunk;
        if (!__atomic_compare_exchange_n(&tree->chunk, &chunk, (struct name_chunk *)made, false,
                                         __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
            SYSTEM(munmap, made, wanted);
    }
}

/* Makes a node for NAME, within the limits of a registry.  With IS_TAG it gets a value at LEVEL. */
static struct name_node *make_node(struct name_tree *tree, const char *name, unsigned level,
                                   bool is_tag)
{
    const size_t size = text_length(name) + 1;
    const bool has_room = (!is_tag || tree->counts[level] < LEVEL_CAPACITY) &&
                          tree->text_used + size <= REGISTRY_TEXT_SIZE;
    struct name_node *node =
        has_room ? allocate(tree, offsetof(struct name_node, name) + size) : NULL;

    if (!node)
        return NULL;
    __atomic_fetch_add(&tree->text_used, size, __ATOMIC_RELAXED);
    if (is_tag)
        node->value = (uint16_t)__atomic_add_fetch(&tree->counts[level], 1, __ATOMIC_RELAXED);
    copy_bytes(node->name, name, size);
    return node;
}

/* What PLACE holds, after a node for NAME has been put there if it was empty and ADDS.  */
static struct name_node *held_at(struct name_tree *tree, struct name_node **place, const char *name,
                                 unsigned level, bool adds)
{
    struct name_node *held = __atomic_load_n(place, __ATOMIC_ACQUIRE);
    struct name_node *made =
        !held && adds ? make_node(tree, name, level, level < REGISTER_LEVELS) : NULL;

    return made && __atomic_compare_exchange_n(place, &held, made, false, __ATOMIC_SEQ_CST,
                                               __ATOMIC_ACQUIRE)
               ? made
               : held;
}

static bool is_named(const struct name_node *node, const char *name)
{
    return same_bytes(node->name, name, text_length(name) + 1);
}

/* The node of a tag, or null.  Sets *FIELD to its level's number, or else to REGISTER_LEVELS.  */
static const struct name_node *find_node(struct name_tree *tree, const char *level,
                                         const char *name, bool adds, unsigned *field)
{
    struct name_node *node = NULL;

    for (*field = 0; *field < REGISTER_LEVELS; ++*field) {
        node = held_at(tree, &tree->levels[*field], level, REGISTER_LEVELS, adds);
        if (node && is_named(node, level))
            break;
    }
    if (*field == REGISTER_LEVELS) {
        held_at(tree, &tree->refused_level, level, REGISTER_LEVELS, adds);
        return NULL;
    }
    for (uint32_t hash = hash_of(name); node; hash = hash >> 1 | hash << 31) {
        node = held_at(tree, &node->children[hash & 1], name, *field, adds);
        if (node && is_named(node, name))
            break;
    }
    return node;
}

static uint64_t tag_of(unsigned level, uint64_t value)
{
    return (uint64_t)(level + 1) << TAG_LEVEL_SHIFT | value << (level * FIELD_BITS);
}

static uint64_t find_tag(struct anchor *anchor, const char *level, const char *name)
{
    if (!anchor->names.chunk)
        return registry_intern((struct registry *)((char *)anchor + STUB_PAGE), level, name);

    unsigned field;
    const struct name_node *node =
        find_node(&anchor->names, level, name, !anchor->registry, &field);
    /* A recorder may have attached meanwhile.  */
    struct registry *registry = __atomic_load_n(&anchor->registry, __ATOMIC_SEQ_CST);

    if (registry)
        return node && node->is_shared ? tag_of(field, node->value)
                                       : registry_intern(registry, level, name);
    if (field == REGISTER_LEVELS)
        return 0;
    anchor->names.overflowed[field] |= !node;
    return tag_of(field, node ? node->value : FIELD_OTHER);
}

uint64_t anchor_intern(struct anchor *anchor, const char *level, const char *name)
{
    const uint64_t tag = find_tag(anchor, level, name);
    uint64_t *owned = __atomic_load_n(&anchor->owned, __ATOMIC_ACQUIRE);
    const uint64_t bit = (uint64_t)1 << short_tag(tag) % 64;

    if (owned && !(owned[short_tag(tag) / 64] & bit))
        __atomic_fetch_or(&owned[short_tag(tag) / 64], bit, __ATOMIC_RELAXED);
    return tag;
}
