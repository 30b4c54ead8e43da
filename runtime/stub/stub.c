/* The code that every instrumented module carries; lib/abi/stub.h has its interface.  In a
   program that has no tags and is not being recorded, it reads the environment and returns.  */
#include "runtime/stub/stub.h"

static const char *find_session(char ***environment)
{
    static const char prefix[] = SESSION_VARIABLE "=";

    for (char **entry = environment ? *environment : NULL; entry && *entry; entry++)
        if (same_bytes(*entry, prefix, sizeof prefix - 1))
            return *entry + sizeof prefix - 1;
    return NULL;
}

static struct registry *join(struct stub_module *module, char ***environment)
{
    if (!module->started) {
        module->anchor = find_anchor(find_session(environment));
        module->started = true;
        if (module->anchor && module->anchor->agent)
            module->anchor->agent((const void *)join, NULL, STUB_LOAD);
    }
    return module->anchor ? (struct registry *)((char *)module->anchor + STUB_PAGE) : NULL;
}

static uint64_t mask_of(uint64_t tag)
{
    uint64_t level = (tag >> TAG_LEVEL_SHIFT) - 1;

    return level < REGISTER_LEVELS ? field_mask((unsigned)level) : 0;
}

static __attribute__((noinline)) uint64_t load(const char *contexts, struct context_bits *bits,
                                               struct stub_module *module, char ***environment)
{
    struct registry *registry =
        contexts || find_session(environment) ? join(module, environment) : NULL;

    for (; registry && contexts && *contexts; contexts++, bits++) {
        while (*contexts) {
            const char *name = contexts + text_length(contexts) + 1;
            uint64_t tag = registry_intern(registry, contexts, name);
            bits->mask |= mask_of(tag);
            bits->flip |= mask_of(tag) & ~tag;
            contexts = name + text_length(name) + 1;
        }
    }
    return 0;
}

static __attribute__((noinline)) uint64_t intern(const char *level, const char *name,
                                                 struct stub_module *module, char ***environment)
{
    struct registry *registry = level && name ? join(module, environment) : NULL;

    return registry ? registry_intern(registry, level, name) : 0;
}

/* Past the frame's depth, tags are still entered, but leaving them restores nothing.  */
static void enter(uint64_t tag, struct stub_frame *frame, uint64_t current)
{
    if (frame->depth < STUB_FRAME_DEPTH)
        frame->saved[frame->depth] = frame->base;
    frame->depth++;
    frame->base = (current & ~mask_of(tag)) | (tag & mask_of(tag));
}

static void leave(uint64_t tag, struct stub_frame *frame)
{
    if (frame->depth == 0)
        return;
    frame->depth--;
    frame->base =
        frame->depth < STUB_FRAME_DEPTH ? frame->saved[frame->depth] : frame->base & ~mask_of(tag);
}

static void tell_timer(const struct anchor *anchor, enum stub_operation operation, uint64_t tag,
                       const void *stack, uint64_t depth)
{
    const __typeof__(anchor->timer) timer =
        anchor ? __atomic_load_n(&anchor->timer, __ATOMIC_RELAXED) : NULL;

    if (timer)
        timer(operation, tag, (uintptr_t)stack, depth);
}

IMAGE_ENTRY uint64_t stub(void *first, void *second, enum stub_operation operation,
                          struct stub_module *module, void *fourth)
{
    if (operation == STUB_LOAD)
        return load(first, second, module, fourth);
    if (operation == STUB_INTERN)
        return intern(first, second, module, fourth);

    /* By a tail call, so that the recorder can unwind from the program's own frame.  */
    if (operation > STUB_LEAVE) {
        const struct anchor *anchor = module->anchor;
        return anchor && anchor->agent ? anchor->agent(first, second, operation) : 0;
    }

    /* There is no frame in a function that could not have the tag register.  */
    if (second && operation == STUB_ENTER)
        enter((uintptr_t)first, second, (uintptr_t)fourth);
    else if (second)
        leave((uintptr_t)first, second);
    tell_timer(module->anchor, operation, (uintptr_t)first, __builtin_dwarf_cfa(),
               second ? ((struct stub_frame *)second)->depth : 0);
    return 0;
}
