/* The register alone would not do: libraries borrow it, and call back with their own value in
   it.  So the stack is followed from the outermost frame in.  Each instrumented frame adds the
   fields that it changed in the register, which is how run-time tags and the callers beyond the
   end of the stack copy are known, and then the tags that the dictionary has for its address.  */
#include "runtime/recorder/attribute.h"

#include <string.h>

enum {
    DEEPEST_STACK = 256
};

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

static bool holds_tags(const struct registry *registry, uint64_t value)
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

static void set_tag(struct attributor *attributor, struct tag_record tag, bool replaces)
{
    ARRAY_EACH (held, &attributor->tags) {
        if (strcmp(held->level, tag.level) == 0) {
            if (replaces)
                *held = tag;
            return;
        }
    }
    array_push(&attributor->tags, tag);
}

static void add_changed_fields(struct attributor *attributor, const struct registry *registry,
                               uint64_t before, uint64_t value)
{
    for (unsigned level = 0; level < REGISTER_LEVELS; level++) {
        unsigned field = field_of(value, level);
        if (is_set(field) && field != field_of(before, level))
            set_tag(attributor, field_tag(registry, level, field), true);
    }
}

static void add_dictionary_tags(struct attributor *attributor, const struct registry *registry,
                                const struct stack_frame *frame)
{
    const struct dictionary_unit *unit =
        dictionary_unit_of(&frame->module->binary.dictionary, frame->function);

    ARRAY_EACH (tag, &unit->contexts.items[frame->range->context])
        set_tag(
            attributor,
            (struct tag_record){unit->strings.items[tag->level], unit->strings.items[tag->name]},
            !tag->yields || !registry || !holds_tags(registry, frame->tags));
}

/* Collects the stack's tags.  Returns whether it showed enough to be sure of them.  */
static bool find_tags(struct attributor *attributor, const struct registry *registry)
{
    const struct call_stack *stack = &attributor->stack;
    bool is_sure = stack->is_complete;
    uint64_t before = 0;

    attributor->tags.count = 0;
    for (size_t i = stack->frames.count; i--;) {
        const struct stack_frame *frame = &stack->frames.items[i];
        if (registry && holds_tags(registry, frame->tags)) {
            add_changed_fields(attributor, registry, before, frame->tags);
            before = frame->tags;
            is_sure = true;
        }
        if (frame->range) {
            add_dictionary_tags(attributor, registry, frame);
            is_sure = true;
        }
    }
    return is_sure;
}

static uint32_t write_frames(struct attributor *attributor)
{
    struct output *output = attributor->processes->output;
    uint32_t written = 0;

    for (size_t i = attributor->with_stacks ? attributor->stack.frames.count : 1; i--;) {
        const struct stack_frame *frame = &attributor->stack.frames.items[i];
        struct frame_record record = {written, 0, frame->address};
        if (frame->module) {
            record.module = module_number(frame->module, output);
            if (!frame->range)
                table_intern(&frame->module->unnamed, &frame->address, sizeof frame->address);
        }
        written = output_frame(output, record);
    }
    return written;
}

static bool has_tags(const struct process *process)
{
    const struct registry *registry = process->program ? process->program->registry : NULL;

    if (registry && registry->levels[0])
        return true;
    for (uint32_t i = 0; i < table_count(&process->announced); i++)
        if ((*(struct module *const *)table_key(&process->announced, i))->has_tags)
            return true;
    return false;
}

void attribute_sample(struct attributor *attributor, const struct sample *sample)
{
    struct output *output = attributor->processes->output;
    struct process *process = process_of(attributor->processes, sample->pid);
    bool is_tagged = has_tags(process);

    if (process_is_paused(attributor->processes, process))
        return;
    unwind(process, &sample->stack, is_tagged || attributor->with_stacks ? DEEPEST_STACK : 1,
           &attributor->stack);

    bool is_sure = find_tags(attributor, process->program ? process->program->registry : NULL);
    attributor->tag_numbers.count = 0;
    ARRAY_EACH (tag, &attributor->tags)
        array_push(&attributor->tag_numbers, output_tag(output, tag->level, tag->name));

    struct sample_record record = {
        .event = sample->event,
        .thread = thread_number(attributor->processes, sample->pid, sample->tid),
        .cpu = sample->cpu + 1ULL,
        .flags = is_tagged && !is_sure ? SAMPLE_UNATTRIBUTED : 0,
        .elapsed = (int64_t)(sample->time - attributor->last_time),
    };
    record.frame = write_frames(attributor);
    record.tag_set = output_tag_set(output, &attributor->tag_numbers);
    output_write(output, (struct record){RECORD_SAMPLE, .sample = record});
    attributor->last_time = sample->time;
}

void attributor_free(struct attributor *attributor)
{
    call_stack_free(&attributor->stack);
    array_free(&attributor->tags);
    array_free(&attributor->tag_numbers);
}

void check_registry(const struct registry *registry, struct output *output)
{
    const char *refused = registry_text(registry, registry->refused_level);

    if (refused)
        output_notice(
            output, 0,
            "the tag register holds %d levels, and '%s' came after them: run-time tags at "
            "such levels are ignored, and others reach only the callees within %d bytes "
            "of stack",
            REGISTER_LEVELS, refused, STACK_COPY);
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
