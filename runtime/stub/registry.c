/* Interning tags without a lock; lib/abi/registry.h has the layout.  */
#include "runtime/stub/stub.h"

/* Copies TEXT into the registry and returns its offset plus one, or 0 if there is no room.  */
static uint32_t store(struct registry *registry, const char *text)
{
    size_t size = text_length(text) + 1;
    uint32_t used = __atomic_load_n(&registry->text_used, __ATOMIC_RELAXED);

    do {
        if (used + size > REGISTRY_TEXT_SIZE)
            return 0;
    } while (!__atomic_compare_exchange_n(&registry->text_used, &used, used + (uint32_t)size, true,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    copy_bytes(registry->text + used, text, size);
    return used + 1;
}

/* Puts TEXT in ENTRY if that is empty.  Returns whether ENTRY then holds TEXT.  */
static bool claim(struct registry *registry, uint32_t *entry, const char *text)
{
    uint32_t held = __atomic_load_n(entry, __ATOMIC_ACQUIRE);
    size_t size = text_length(text) + 1;

    if (!held) {
        uint32_t stored = store(registry, text);
        if (__atomic_compare_exchange_n(entry, &held, stored, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
            return stored;
    }
    return held - 1 + size <= REGISTRY_TEXT_SIZE &&
           same_bytes(registry->text + held - 1, text, size);
}

static unsigned find_value(struct registry *registry, unsigned level, const char *name)
{
    const uint32_t hash = hash_of(name);

    /* An odd stride visits every entry.  */
    for (uint32_t tried = 0, stride = hash >> 16 | 1; tried < FIELD_VALUES; tried++) {
        unsigned value = (hash + tried * stride) % FIELD_VALUES;
        if (value == FIELD_NONE || value >= FIELD_OTHER)
            continue;

        uint32_t *entry = &registry->names[level][value];
        bool is_new = !__atomic_load_n(entry, __ATOMIC_RELAXED);
        if (is_new && __atomic_load_n(&registry->counts[level], __ATOMIC_RELAXED) >= LEVEL_CAPACITY)
            break;
        if (claim(registry, entry, name)) {
            if (is_new)
                __atomic_fetch_add(&registry->counts[level], 1, __ATOMIC_RELAXED);
            return value;
        }
        if (!__atomic_load_n(entry, __ATOMIC_RELAXED)) /* No room for its name.  */
            break;
    }
    __atomic_store_n(&registry->overflowed[level], true, __ATOMIC_RELAXED);
    return FIELD_OTHER;
}

uint64_t registry_intern(struct registry *registry, const char *level, const char *name)
{
    for (unsigned i = 0; i < REGISTER_LEVELS; i++)
        if (claim(registry, &registry->levels[i], level))
            return (uint64_t)(i + 1) << TAG_LEVEL_SHIFT | (uint64_t)find_value(registry, i, name)
                                                              << (i * FIELD_BITS);
    claim(registry, &registry->refused_level, level);
    return 0;
}
