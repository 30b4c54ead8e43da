/* Moving a process's registry into the session's file, with the tags that it has already, and out
   again.  */
#include "runtime/agent/agent.h"

#include <sys/mman.h>

/* Returns its offset plus one, or 0 if there is no room.  */
static uint32_t store_name(struct registry *registry, struct name_node *node)
{
    const size_t size = node ? text_length(node->name) + 1 : 0;
    const uint32_t used = registry->text_used;

    if (!node || used + size > REGISTRY_TEXT_SIZE)
        return 0;
    copy_bytes(registry->text + used, node->name, size);
    registry->text_used += (uint32_t)size;
    node->is_shared = true;
    return used + 1;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the bits of a hash.  */
static void store_tags(struct registry *registry, unsigned level, struct name_node *parent)
{
    for (size_t i = 0; i < 2; i++) {
        struct name_node *node = parent->children[i];

        if (node) {
            registry->names[level][node->value % FIELD_VALUES] = store_name(registry, node);
            registry->counts[level]++;
            store_tags(registry, level, node);
        }
    }
}

static void store_tree(struct registry *registry, struct name_tree *tree)
{
    registry->refused_level = store_name(registry, tree->refused_level);
    for (unsigned level = 0; level < REGISTER_LEVELS && tree->levels[level]; level++) {
        registry->levels[level] = store_name(registry, tree->levels[level]);
        registry->overflowed[level] = tree->overflowed[level];
        store_tags(registry, level, tree->levels[level]);
    }
}

struct registry *registry_of_anchor(struct anchor *anchor)
{
    return anchor->names.chunk ? anchor->registry : (struct registry *)((char *)anchor + STUB_PAGE);
}

enum {
    OWNED_SIZE = REGISTER_LEVELS * FIELD_VALUES / 8
};

/* All that REGISTRY has so far is this process's.  */
static void start_owning(struct anchor *anchor, const struct registry *registry)
{
    const long made = anchor->owned ? -1
                                    : SYSTEM(mmap, 0, OWNED_SIZE, PROT_READ | PROT_WRITE,
                                             MAP_PRIVATE | MAP_ANONYMOUS, -1);

    if (failed(made))
        return;
    for (uint32_t level = 0; level < REGISTER_LEVELS; level++)
        for (uint32_t value = 0; registry->counts[level] && value < FIELD_VALUES; value++)
            if (registry->names[level][value])
                ((uint64_t *)made)[(level << FIELD_BITS | value) / 64] |= (uint64_t)1 << value % 64;
    __atomic_store_n(&anchor->owned, (uint64_t *)made, __ATOMIC_RELEASE);
}

/* Copies the text at ENTRY of one registry to another, and returns its entry there.  */
static uint32_t copy_text(struct registry *to, const struct registry *from, uint32_t entry)
{
    const uint32_t used = to->text_used;
    const size_t size =
        entry && entry <= REGISTRY_TEXT_SIZE ? text_length(from->text + entry - 1) + 1 : 0;

    if (!size || used + size > REGISTRY_TEXT_SIZE)
        return 0;
    copy_bytes(to->text + used, from->text + entry - 1, size);
    to->text_used += (uint32_t)size;
    return used + 1;
}

void unshare_registry(struct anchor *anchor)
{
    const struct registry *shared = registry_of_anchor(anchor);
    uint64_t *owned = anchor->owned;
    const long made = shared && owned ? SYSTEM(mmap, 0, REGISTRY_SIZE, PROT_READ | PROT_WRITE,
                                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1)
                                      : -1;
    struct registry *own = (struct registry *)made;

    if (failed(made))
        return;
    own->refused_level = copy_text(own, shared, shared->refused_level);
    for (uint32_t level = 0; level < REGISTER_LEVELS; level++) {
        own->levels[level] = copy_text(own, shared, shared->levels[level]);
        for (uint32_t value = 0; own->levels[level] && value < FIELD_VALUES; value++) {
            if (!(owned[(level << FIELD_BITS | value) / 64] >> value % 64 & 1))
                continue;
            own->names[level][value] = copy_text(own, shared, shared->names[level][value]);
            own->counts[level] += own->names[level][value] != 0;
            own->overflowed[level] |= value == FIELD_OTHER;
        }
    }
    if (failed(SYSTEM(mremap, made, REGISTRY_SIZE, REGISTRY_SIZE, MREMAP_MAYMOVE | MREMAP_FIXED,
                      shared))) {
        SYSTEM(munmap, made, REGISTRY_SIZE);
        return;
    }
    anchor->owned = NULL;
    SYSTEM(munmap, owned, OWNED_SIZE);
}

bool share_registry(struct anchor *anchor, int session)
{
    const struct registry *own = registry_of_anchor(anchor);
    long shared = SYSTEM(mmap, 0, REGISTRY_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, session,
                         registry_offset(agent.program));

    if (failed(shared))
        return false;
    if (!own) {
        store_tree((struct registry *)shared, &anchor->names);
        start_owning(anchor, (struct registry *)shared);
        __atomic_store_n(&anchor->registry, (struct registry *)shared, __ATOMIC_SEQ_CST);
        return true;
    }
    if (own->text_used && own->text_used <= REGISTRY_TEXT_SIZE)
        copy_bytes((void *)shared, own, sizeof *own + own->text_used);
    start_owning(anchor, (struct registry *)shared);
    return !failed(
        SYSTEM(mremap, shared, REGISTRY_SIZE, REGISTRY_SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, own));
}
