#include "runtime/recorder/process/registry.h"

#include "lib/abi/channel.h"

#include <string.h>

/* The program can write to its registry, so nothing in it is taken on trust.  */
static const char *registry_text(const struct registry *registry, uint32_t entry)
{
    if (entry == 0 || entry > REGISTRY_TEXT_SIZE ||
        !memchr(registry->text + entry - 1, 0, REGISTRY_TEXT_SIZE - (entry - 1)))
        return NULL;
    return registry->text + entry - 1;
}

static bool is_set(unsigned field)
{
    return field != FIELD_NONE && field != FIELD_CHANGING;
}

static struct tag_record field_tag(const struct registry *registry, unsigned level, unsigned field)
{
    return (struct tag_record){
        registry_text(registry, registry->levels[level]),
        field == FIELD_OTHER ? "(other)" : registry_text(registry, registry->names[level][field])};
}

struct tag_record registry_tag(const struct registry *registry, uint32_t tag)
{
    const struct tag_record found =
        registry && tag >> FIELD_BITS < REGISTER_LEVELS && is_set(tag % FIELD_VALUES)
            ? field_tag(registry, tag >> FIELD_BITS, tag % FIELD_VALUES)
            : (struct tag_record){0};

    return found.level && found.name ? found : (struct tag_record){0};
}

const char *registry_level(const struct registry *registry, unsigned level)
{
    return registry_text(registry, registry->levels[level]);
}

bool registry_holds_tags(const struct registry *registry, uint64_t value)
{
    if (value >> REGISTER_CHECK_SHIFT != REGISTER_CHECK)
        return false;
    for (unsigned level = 0; level < REGISTER_LEVELS; level++) {
        if (!is_set(field_of(value, level)))
            continue;
        struct tag_record tag = field_tag(registry, level, field_of(value, level));
        if (!tag.level || !tag.name)
            return false;
    }
    return true;
}

void registry_warn_of_overflow(const struct registry *registry, struct output *output)
{
    const char *refused = registry_text(registry, registry->refused_level);

    if (refused)
        output_notice(
            output, 0,
            "the tag register holds %d levels, and '%s' came after them: run-time tags at "
            "such levels are ignored, and others reach only the callees whose samples have them in "
            "their stacks",
            REGISTER_LEVELS, refused);
    for (unsigned level = 0; level < REGISTER_LEVELS; level++) {
        const char *name = registry_text(registry, registry->levels[level]);
        if (name && registry->overflowed[level])
            output_notice(output, 0,
                          "level '%s' has more tags than the tag register holds (%d, with %d MB of "
                          "names in all): where the later ones cannot be told apart, they show as "
                          "\"(other)\"",
                          name, LEVEL_CAPACITY, REGISTRY_SIZE >> 20);
    }
}
