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

/* Gives a coroutine its frame's state, with MARK as the top byte.  Its last base stands for all the
   deeper ones.  */
static void keep_in_coroutine(const struct stub_frame *frame, uint64_t mark)
{
    frame->coroutine->depth = frame->depth;
    frame->coroutine->bases[frame->depth < COROUTINE_DEPTH ? frame->depth : COROUTINE_DEPTH] =
        (frame->base & CONTEXT_MASK) | (mark & ~CONTEXT_MASK);
}

static void enter(uint64_t tag, struct stub_frame *frame, uint64_t current,
                  const struct anchor *anchor)
{
    if (frame->depth < STUB_FRAME_DEPTH)
        frame->saved[frame->depth] = frame->base;
    else if (frame->depth < STUB_FRAME_LIMIT)
        frame->deeper[frame->depth - STUB_FRAME_DEPTH] =
            (uint16_t)field_of(frame->base, short_tag(tag) >> FIELD_BITS);
    if (frame->coroutine && frame->depth < COROUTINE_DEPTH)
        frame->coroutine->starts[frame->depth] =
            anchor && anchor->timer && !anchor->lacks_clock ? machine_ticks() : 0;
    frame->depth++;
    frame->base = (current & ~mask_of(tag)) | (tag & mask_of(tag));
    if (frame->coroutine)
        keep_in_coroutine(frame, tag);
}

/* Past the frame's limit, the tag to go back to is not known.  */
static void leave(uint64_t tag, struct stub_frame *frame)
{
    if (frame->depth == 0)
        return;
    if (--frame->depth < STUB_FRAME_DEPTH) {
        frame->base = frame->saved[frame->depth];
    } else {
        const uint64_t value = frame->depth < STUB_FRAME_LIMIT
                                   ? frame->deeper[frame->depth - STUB_FRAME_DEPTH]
                                   : FIELD_OTHER;
        frame->base = (frame->base & ~mask_of(tag)) |
                      (value << (short_tag(tag) >> FIELD_BITS) * FIELD_BITS & mask_of(tag));
    }
    if (frame->coroutine && frame->depth >= COROUTINE_DEPTH)
        keep_in_coroutine(frame, tag);
    else if (frame->coroutine)
        frame->coroutine->depth = frame->depth;
}

static uint64_t context_in(uint64_t tags)
{
    return passes_check(tags) ? tags & CONTEXT_MASK : 0;
}

/* The register's TAGS, and that of tagprof_set where they leave room for it.  */
static uint64_t current(const struct anchor *anchor, uint64_t tags)
{
    const struct kept_pages *kept = anchor ? anchor->pages : NULL;
    const uint64_t context = context_in(tags);
    const unsigned long id = kept ? (unsigned long)own_thread_id(kept) : 0;
    const uint16_t *page = kept ? kept->threads[id % KEPT_THREADS / THREADS_A_PAGE] : NULL;
    const uint64_t set = page ? long_tag(page[id % THREADS_A_PAGE]) : 0;

    return context & mask_of(set) ? context : context | (set & CONTEXT_MASK);
}

/* The register's TAGS have those of the function's own regions, which the base must not be left
   with when they are restored.  */
static uint64_t adopt(uint64_t context, struct stub_frame *frame, uint64_t tags, bool restores)
{
    const uint64_t adopted = (context & CONTEXT_MASK) | NO_TAGS;

    if (!restores && tags != frame->base) {
        frame->replaced = tags;
        frame->replaced_base = frame->base;
    }
    frame->base = restores && adopted == frame->replaced ? frame->replaced_base : adopted;
    if (frame->coroutine && frame->depth)
        keep_in_coroutine(
            frame, frame->coroutine
                       ->bases[frame->depth < COROUTINE_DEPTH ? frame->depth : COROUTINE_DEPTH]);
    else if (frame->coroutine)
        frame->coroutine->bases[0] = frame->base;
    return context_in(tags);
}

static void tell_timer(const struct anchor *anchor, enum stub_operation operation, uint64_t tag,
                       const void *stack, uint64_t depth)
{
    const __typeof__(anchor->timer) timer =
        anchor ? __atomic_load_n(&anchor->timer, __ATOMIC_RELAXED) : NULL;

    if (timer)
        timer(operation, tag, (uintptr_t)stack, depth);
}

static __attribute__((noinline)) void resume(struct coroutine_tags *kept, struct stub_frame *frame,
                                             const struct anchor *anchor, const void *stack)
{
    frame->coroutine = kept;
    if (kept->bases[0])
        frame->base = kept->bases[0];
    while (frame->depth < kept->depth && frame->depth < STUB_FRAME_DEPTH) {
        frame->saved[frame->depth++] = frame->base;

        const uint64_t base =
            kept->bases[frame->depth < COROUTINE_DEPTH ? frame->depth : COROUTINE_DEPTH];
        frame->base = (base & CONTEXT_MASK) | NO_TAGS;
        if (frame->depth <= COROUTINE_DEPTH)
            tell_timer(anchor, STUB_RESUME, base, stack,
                       (kept->starts[frame->depth - 1] & ~(uint64_t)1) | (frame->depth == 1));
    }
}

/* There is no frame in a function that could not have the tag register.  */
IMAGE_ENTRY uint64_t stub(void *first, void *second, enum stub_operation operation,
                          struct stub_module *module, void *fifth)
{
    void *fourth = FIFTH_ARGUMENT(fifth);
    struct stub_frame *frame = second;

    if (operation == STUB_ADOPT || operation == STUB_RESTORE)
        return frame ? adopt((uintptr_t)first, frame, (uintptr_t)fourth, operation == STUB_RESTORE)
                     : 0;
    if (operation == STUB_ENTER || operation == STUB_LEAVE) {
        if (frame && operation == STUB_ENTER)
            enter((uintptr_t)first, frame, (uintptr_t)fourth, module->anchor);
        else if (frame)
            leave((uintptr_t)first, frame);
        tell_timer(module->anchor, operation, (uintptr_t)first, CALLER_STACK,
                   frame ? frame->depth : 0);
        return 0;
    }
    if (operation == STUB_CURRENT)
        return current(module->anchor, (uintptr_t)fourth);
    if (operation == STUB_INTERN)
        return intern(first, second, module, fourth);
    if (operation == STUB_LOAD)
        return load(first, second, module, fourth);
    if (operation == STUB_RESUME) {
        struct coroutine_tags *kept = first;

        if (!fourth)
            kept->depth = kept->bases[0] = 0;
        if (frame)
            resume(kept, frame, module->anchor, CALLER_STACK);
        return 0;
    }

    /* By a tail call, so that the recorder can unwind from the program's own frame.  */
    const struct anchor *anchor = module->anchor;
    return anchor && anchor->agent ? TAIL_CALL(anchor->agent, first, second, operation) : 0;
}
