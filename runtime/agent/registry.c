/* Moving a process's registry into the session's file, with the tags that it has already.  */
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

bool share_registry(struct anchor *anchor, int session)
{
    const struct registry *own = registry_of_anchor(anchor);
    long shared = SYSTEM(mmap, 0, REGISTRY_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, session,
                         registry_offset(agent.program));

    if (failed(shared))
        return false;
    if (!own) {
        store_tree((struct registry *)shared, &anchor->names);
        __atomic_store_n(&anchor->registry, (struct registry *)shared, __ATOMIC_SEQ_CST);
        return true;
    }
    if (own->text_used && own->text_used <= REGISTRY_TEXT_SIZE)
        copy_bytes((void *)shared, own, sizeof *own + own->text_used);
    return !failed(
        SYSTEM(mremap, shared, REGISTRY_SIZE, REGISTRY_SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, own));
}
