/* The register alone would not do: libraries borrow it, and call back with their own value in
   it.  So the stack is followed from the outermost frame in.  Each instrumented frame adds the
   fields that it changed in the register, which is how run-time tags and the callers beyond the
   end of the stack copy are known, and the tags that the dictionary has for its address.  */
#include "runtime/recorder/sample/stack-tags.h"

#include "lib/abi/stub.h"
#include "runtime/recorder/process/registry.h"
#include "runtime/recorder/process/frame-rules.h"

#include <string.h>

enum {
    LONGEST_NEST = 64 /* Past this many tags, one that recurs is listed once.  */
};

struct walk {
    const struct registry *registry;
    nested_tag_array *tags;
    struct tag_record set_tag;
    uint64_t before; /* The register, in the last frame that had tags in it.  */
};

static const struct registry *registry_of(const struct process *process)
{
    return process->program ? process->program->registry : NULL;
}

struct tag_record mapped_tag(const struct process *process, const struct stack_frame *frame)
{
    return registry_tag(registry_of(process),
                        regions_find(&process->generated, frame->pc - !frame->interrupted));
}

bool nested_tags_are_same(const struct nested_tag *one, const struct nested_tag *other)
{
    return one->length == other->length && memcmp(one->name, other->name, one->length) == 0 &&
           strcmp(one->level, other->level) == 0;
}

static const struct nested_tag *in_force(const nested_tag_array *tags, const char *level)
{
    for (size_t i = tags->count; i--;)
        if (strcmp(tags->items[i].level, level) == 0)
            return &tags->items[i];
    return NULL;
}

/* Drops the tags at TAG's level, or with IS_ALONE only those that are the same.  */
static void drop(nested_tag_array *tags, struct nested_tag tag, bool is_alone)
{
    size_t kept = 0;

    ARRAY_EACH (held, tags)
        if (is_alone ? !nested_tags_are_same(held, &tag) : strcmp(held->level, tag.level) != 0)
            tags->items[kept++] = *held;
    tags->count = kept;
}

static void add_piece(nested_tag_array *tags, struct nested_tag tag)
{
    const struct nested_tag *last = in_force(tags, tag.level);

    if (last && nested_tags_are_same(last, &tag))
        return;
    if (tags->count >= LONGEST_NEST)
        drop(tags, tag, true);
    array_push(tags, tag);
}

static void add_tag(nested_tag_array *tags, struct tag_record tag)
{
    if (tag.name)
        add_piece(tags, (struct nested_tag){tag.level, tag.name, strlen(tag.name)});
}

/* The tag that the dictionary has for FRAME at LEVEL, or null.  */
static const struct dictionary_tag *written_tag(const struct stack_frame *frame, const char *level)
{
    const struct dictionary_unit *unit =
        frame->range && level
            ? dictionary_unit_of(&frame->module->binary.dictionary, frame->function)
            : NULL;

    if (unit)
        ARRAY_EACH (tag, &unit->contexts.items[frame->range->context])
            if (strcmp(unit->strings.items[tag->level], level) == 0)
                return tag;
    return NULL;
}

/* Adds those of FRAME's tags in the dictionary that YIELD to run-time ones, or the others.  */
static void add_written_tags(struct walk *walk, const struct stack_frame *frame, bool yield)
{
    const struct dictionary_unit *unit =
        dictionary_unit_of(&frame->module->binary.dictionary, frame->function);

    ARRAY_EACH (tag, &unit->contexts.items[frame->range->context]) {
        const char *level = unit->strings.items[tag->level];

        if (tag->yields != yield)
            continue;
        for (const char *name = unit->strings.items[tag->within], *end; *name;
             name = end + (*end != '\0')) {
            end = name + strcspn(name, FLOW_SEPARATOR);
            add_piece(walk->tags, (struct nested_tag){level, name, (size_t)(end - name)});
        }
        add_tag(walk->tags, (struct tag_record){level, unit->strings.items[tag->name]});
    }
}

static struct tag_record tag_in(const struct walk *walk, uint64_t value, unsigned level)
{
    return registry_tag(walk->registry, level << FIELD_BITS | field_of(value, level));
}

/* Adds the run-time tags that FRAME's function has entered around its innermost.  */
static void add_entered_tags(struct walk *walk, const struct stack_frame *frame,
                             uint64_t frame_address, const struct stack_copy *copy)
{
    const uint64_t offset = frame_address + MACHINE_CFA_OFFSET - frame->function->tag_frame -
                            copy->state.registers[MACHINE_SP];
    struct stub_frame entered;

    if (!frame->function->tag_frame || offset > copy->state.stack_size ||
        copy->state.stack_size - offset < sizeof entered)
        return;
    memcpy(&entered, copy->bytes + offset, sizeof entered);
    /* In its prologue, it still has whatever was there.  */
    if (frame->interrupted && entered.base != frame->tags)
        return;
    for (uint64_t i = 1; i <= entered.depth && i <= STUB_FRAME_DEPTH; i++) {
        const uint64_t value =
            i < entered.depth && i < STUB_FRAME_DEPTH ? entered.saved[i] : entered.base;

        for (unsigned level = 0; level < REGISTER_LEVELS; level++)
            if (passes_check(value) &&
                field_of(value, level) != field_of(entered.saved[i - 1], level))
                add_tag(walk->tags, tag_in(walk, value, level));
    }
}

void recall_tag_register(struct call_stack *stack, const struct stack_copy *copy)
{
    for (struct stack_frame *frame = stack->frames.items; frame < array_last(&stack->frames);
         frame++)
        if (!frame->tags && frame->range && frame->function->tag_frame)
            stack_copy_read(
                copy, frame[1].sp - frame->function->tag_frame + offsetof(struct stub_frame, base),
                &frame->tags);
}

/* The function's own instructions may run with some other of its regions in the register.  */
static void add_register(struct walk *walk, const struct stack_frame *frame)
{
    const bool adopts = frame->range && (frame->function->flags & FUNCTION_ADOPTS);

    for (unsigned level = 0; level < REGISTER_LEVELS; level++) {
        const struct tag_record tag = tag_in(walk, frame->tags, level);
        const char *name = registry_level(walk->registry, level);
        const struct dictionary_tag *written = written_tag(frame, name);

        if (written ? !written->yields
                    : field_of(frame->tags, level) == field_of(walk->before, level))
            continue;
        if (adopts && name && field_of(frame->tags, level) == FIELD_NONE) {
            drop(walk->tags, (struct nested_tag){.level = name}, false);
            if (walk->set_tag.name && strcmp(walk->set_tag.level, name) == 0)
                add_tag(walk->tags, walk->set_tag);
        }
        add_tag(walk->tags, tag);
    }
    walk->before = frame->tags;
}

bool find_stack_tags(const struct process *process, uint32_t set_tag,
                     const struct call_stack *stack, const struct stack_copy *copy,
                     nested_tag_array *tags)
{
    struct walk walk = {registry_of(process), tags,
                        .set_tag = registry_tag(registry_of(process), set_tag)};
    bool is_sure = stack->is_complete;
    bool hides_tags = false;

    tags->count = 0;
    add_tag(tags, walk.set_tag);
    for (size_t i = stack->frames.count; i--;) {
        const struct stack_frame *frame = &stack->frames.items[i];
        const struct tag_record mapped = mapped_tag(process, frame);

        if (frame->range)
            add_written_tags(&walk, frame, true);
        if (walk.registry && registry_holds_tags(walk.registry, frame->tags)) {
            if (frame->range && i + 1 < stack->frames.count)
                add_entered_tags(&walk, frame, frame[1].sp, copy);
            add_register(&walk, frame);
            is_sure = true;
        } else if (frame->range && frame->tags == UINT64_MAX) {
            /* So a PMU's sample in the kernel has it.  */
            hides_tags |= (frame->function->flags & (FUNCTION_ENTERS_TAGS | FUNCTION_ADOPTS)) != 0;
        }
        if (frame->range)
            add_written_tags(&walk, frame, false);
        add_tag(tags, mapped);
        is_sure |= frame->range || mapped.name || process_is_in_agent(process, frame->pc);
    }
    return is_sure && !hides_tags;
}

void number_tags(struct output *output, const nested_tag_array *tags, number_array *numbers)
{
    byte_array name = {0};

    numbers->count = 0;
    ARRAY_EACH (tag, tags) {
        const char *lead = "\037" WITHIN_KEY "=";

        if (tag != in_force(tags, tag->level))
            continue;
        name.count = 0;
        put_bytes(&name, tag->name, tag->length);
        for (const struct nested_tag *outer = tags->items; outer < tag; outer++) {
            const char *mark = memchr(outer->name, PARAMETER_MARK, outer->length);

            if (strcmp(outer->level, tag->level) != 0)
                continue;
            put_bytes(&name, lead, strlen(lead));
            put_bytes(&name, outer->name, mark ? (size_t)(mark - outer->name) : outer->length);
            lead = WITHIN_SEPARATOR;
        }
        put_string(&name, "");
        array_push(numbers, output_tag(output, tag->level, (const char *)name.items));
    }
    array_free(&name);
}
