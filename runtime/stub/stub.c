/* The code that every instrumented module carries; lib/abi/stub.h has its interface.  In a
   program that has no tags and is not being recorded, it looks for a recorder and returns.  */
#include "runtime/stub/stub.h"

static const char *find_session(char ***environment)
{
    static const char prefix[] = SESSION_VARIABLE "=";

    for (char **entry = environment ? *environment : NULL; entry && *entry; entry++)
        if (same_bytes(*entry, prefix, sizeof prefix - 1))
            return *entry + sizeof prefix - 1;
    return NULL;
}

/* Without HAS_TAGS, only a recorded process needs an anchor.  */
static struct anchor *join(struct stub_module *module, char ***environment, bool has_tags)
{
    struct session_name session;

    if (module->started)
        return module->anchor;
    name_session(&session, find_session(environment));
    if (!session.path && !has_tags)
        return NULL;
    module->anchor = find_anchor(session.path ? &session : NULL);
    module->started = true;
    if (module->anchor && module->anchor->agent)
        module->anchor->agent((const void *)join, NULL, STUB_LOAD);
    return module->anchor;
}

static uint64_t mask_of(uint64_t tag)
{
    uint64_t level = (tag >> TAG_LEVEL_SHIFT) - 1;

    return level < REGISTER_LEVELS ? field_mask((unsigned)level) : 0;
}

static __attribute__((noinline)) uint64_t load(const char *contexts, struct context_bits *bits,
                                               struct stub_module *module, char ***environment)
{
    struct anchor *anchor = join(module, environment, contexts);

    for (; anchor && contexts && *contexts; contexts++, bits++) {
        while (*contexts) {
            const char *name = contexts + text_length(contexts) + 1;
            uint64_t tag = anchor_intern(anchor, contexts, name);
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
    struct anchor *anchor = level && name ? join(module, environment, true) : NULL;

    return anchor ? anchor_intern(anchor, level, name) : 0;
}

static void enter(uint64_t tag, struct stub_frame *frame, uint64_t current)
{
    if (frame->depth < STUB_FRAME_DEPTH)
        frame->saved[frame->depth] = frame->base;
    else if (frame->depth < STUB_FRAME_LIMIT)
        frame->deeper[frame->depth - STUB_FRAME_DEPTH] =
            (uint16_t)field_of(frame->base, short_tag(tag) >> FIELD_BITS);
    frame->depth++;
    frame->base = (current & ~mask_of(tag)) | (tag & mask_of(tag));
}

/* Past the frame's limit, the tag to go back to is not known.  */
static void leave(uint64_t tag, struct stub_frame *frame)
{
    if (frame->depth == 0)
        return;
    if (--frame->depth < STUB_FRAME_DEPTH) {
        frame->base = frame->saved[frame->depth];
        return;
    }

    const uint64_t value = frame->depth < STUB_FRAME_LIMIT
                               ? frame->deeper[frame->depth - STUB_FRAME_DEPTH]
                               : FIELD_OTHER;
    frame->base = (frame->base & ~mask_of(tag)) |
                  (value << (short_tag(tag) >> FIELD_BITS) * FIELD_BITS & mask_of(tag));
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
