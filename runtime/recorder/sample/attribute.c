#include "runtime/recorder/sample/attribute.h"

#include "runtime/recorder/process/frame-rules.h"
#include "runtime/recorder/sample/data-address.h"

#include <string.h>

enum {
    DEEPEST_STACK = 4000 /* Readers take 4,096 frames.  */
};

static const struct registry *registry_of(const struct process *process)
{
    return process->program ? process->program->registry : NULL;
}

/* A frame for code that has a NAME but no file.  NUMBER tells the names in its MODULE apart.  */
static struct frame_record named_frame(struct attributor *attributor, const char *module_name,
                                       uint64_t number, const char *name)
{
    struct output *output = attributor->processes->output;
    struct module *module =
        module_find(&attributor->processes->modules, 0, &(struct mapped_file){.path = module_name});
    const struct frame_record frame = {0, module_number(module, output), number};
    const uint32_t known = table_count(&module->unnamed);

    if (table_intern(&module->unnamed, &number, sizeof number) == known) {
        char *bare = memory_format("%.*s", (int)(strchrnul(name, PARAMETER_MARK) - name), name);
        output_write(output, (struct record){RECORD_SYMBOL,
                                             .symbol = {frame.module, number, bare, NULL, 0}});
        free(bare);
    }
    return frame;
}

static struct frame_record own_frame(struct attributor *attributor)
{
    return named_frame(attributor, "[tagprof]", 0, "[tagprof]");
}

uint32_t attributor_own_frame(struct attributor *attributor)
{
    return output_frame(attributor->processes->output, own_frame(attributor));
}

/* The agent runs from the session's file before the recorder has heard where it is.  */
static bool is_in_agent(const struct process *process, const struct stack_frame *frame)
{
    return process_is_in_agent(process, frame->pc) || process_is_in_hook(process, frame->pc) ||
           (frame->module && strstr(frame->module->path, "memfd:" SESSION_NAME));
}

static struct frame_record describe_frame(struct attributor *attributor, struct process *process,
                                          const struct stack_frame *frame)
{
    struct output *output = attributor->processes->output;
    const struct tag_record mapped = mapped_tag(process, frame);
    struct module *module = frame->module;

    if (is_in_agent(process, frame))
        return own_frame(attributor);
    if (mapped.name && !frame->range)
        return named_frame(attributor, "[generated]", output_tag(output, mapped.level, mapped.name),
                           mapped.name);
    if (!module || !module->binary.segments.count)
        return (struct frame_record){
            0,
            sampled_code_add(&process->sampled_code, &attributor->processes->modules, process->pid,
                             module ? module->path : "[anonymous]", frame->address),
            frame->address};
    if (frame->range)
        table_intern(&module->shown, &frame->function->entry, sizeof frame->function->entry);
    else
        table_intern(&module->unnamed, &frame->address, sizeof frame->address);
    return (struct frame_record){0, module_number(module, output), frame->address};
}

/* Whether SAMPLE lacks callers that it should have.  The agent works for tagprof and not for its
   callers, and a thread that the kernel is starting or ending has no stack.  */
static bool is_cut(const struct attributor *attributor, const struct process *process,
                   const struct sample *sample)
{
    const struct stack_frame *last = array_last(&attributor->stack.frames);

    return attributor->with_stacks && !attributor->stack.is_complete &&
           !is_in_agent(process, last) &&
           !(sample->is_in_kernel && !sample->stack.state.stack_size);
}

/* While the kernel executes a program, the thread's registers are still those of the last one.  */
static bool is_between_programs(const struct process *process, const struct stack_frame *frame)
{
    return !frame->module && !is_in_agent(process, frame) && !mapped_tag(process, frame).name;
}

static uint32_t write_frames(struct attributor *attributor, struct process *process,
                             bool is_in_kernel, bool lacks_callers)
{
    struct output *output = attributor->processes->output;

    if (is_in_kernel && !lacks_callers &&
        is_between_programs(process, attributor->stack.frames.items))
        return output_frame(output, named_frame(attributor, "[kernel]", 0, "[kernel]"));

    uint32_t written =
        lacks_callers ? output_frame(output, named_frame(attributor, CUT_FRAME, 0, CUT_FRAME)) : 0;

    for (size_t i = attributor->with_stacks ? attributor->stack.frames.count : 1; i--;) {
        struct frame_record record =
            describe_frame(attributor, process, &attributor->stack.frames.items[i]);
        record.caller = written;
        written = output_frame(output, record);
    }
    if (!is_in_kernel && !is_spinning(&attributor->stack))
        return written;

    const char *name = is_in_kernel ? "[kernel]" : "[OpenMP spinning]";
    struct frame_record last = named_frame(attributor, name, 0, name);
    last.caller = written;
    return output_frame(output, last);
}

uint32_t attributor_lone_frame(struct attributor *attributor, pid_t pid, size_t n,
                               const char *caller)
{
    struct output *output = attributor->processes->output;
    struct frame_record record = describe_frame(attributor, process_of(attributor->processes, pid),
                                                &attributor->stack.frames.items[n]);

    record.caller = output_frame(output, named_frame(attributor, caller, 0, caller));
    return output_frame(output, record);
}

bool process_has_tags(const struct process *process)
{
    const struct registry *registry = registry_of(process);

    if (registry && registry->levels[0])
        return true;
    for (uint32_t i = 0; i < table_count(&process->announced); i++)
        if ((*(struct module *const *)table_key(&process->announced, i))->has_tags)
            return true;
    return false;
}

static enum access_kind access_of(const struct attributor *attributor, const struct sample *sample,
                                  uint64_t *address)
{
    if (sample->is_in_kernel)
        return ACCESS_NONE;
    *address = sample->address;
    if (sample->address)
        return ACCESS_REPORTED;
    /* A precise event's registers are from after the sampled instruction.  */
    return MACHINE_HAS_PRECISE_EVENTS &&
                   attributor->events->items[sample->event - 1].attributes.precise_ip
               ? ACCESS_NONE
               : find_access(attributor->stack.frames.items, sample->stack.state.registers,
                             address);
}

static const struct frame_rule *rule_in(const struct process *process, uint64_t address)
{
    const struct mapping *mapping = process_mapping(process, address);

    return frame_rule_at(mapping ? mapping->module : NULL, mapping ? address - mapping->bias : 0);
}

/* With IBS and PEBS, the stack and often the other registers are from a later moment than the
   address. They fit it unless a function was entered or left meanwhile, or its frame changed.  */
static bool has_later_stack(const struct attributor *attributor, const struct process *process,
                            const struct sample *sample)
{
    const uint64_t address = sample->stack.state.registers[MACHINE_PC];
    const struct mapping *mapping = process_mapping(process, address);

    if (!sample->interrupted_at || sample->interrupted_at == address || !mapping ||
        !attributor->events->items[sample->event - 1].attributes.precise_ip)
        return false;

    const struct frame_rule then = *rule_in(process, address);
    const struct frame_rule *now = rule_in(process, sample->interrupted_at);
    struct binary *binary = &mapping->module->binary;
    return then.base != now->base || then.offset != now->offset ||
           binary_function_start(binary, address - mapping->bias) !=
               binary_function_start(binary, sample->interrupted_at - mapping->bias);
}

/* A thread in a system call stands just after it, where there may be no unwind information: in a
   hook, or past the end of the code that returns from a signal's handler.  */
static uint64_t address_to_unwind(const struct process *process, const struct sample *sample)
{
    const uint64_t address =
        process_unhooked_address(process, sample->stack.state.registers[MACHINE_PC]);

    return address - (sample->is_in_kernel && rule_in(process, address - 1)->kind == RULE_SIGNAL &&
                      rule_in(process, address)->kind != RULE_SIGNAL);
}

uint64_t attributor_unwind(struct attributor *attributor, const struct sample *sample)
{
    struct process *process = process_of(attributor->processes, sample->pid);
    const size_t depth = (attributor->with_stacks || process_has_tags(process)) &&
                                 !has_later_stack(attributor, process, sample)
                             ? DEEPEST_STACK
                             : 1;
    struct call_stack *stack = &attributor->stack;
    struct stack_copy copy = sample->stack;

    copy.state.registers[MACHINE_PC] = address_to_unwind(process, sample);
    if (!unwind_from_agent(process, &copy, depth, stack))
        unwind(process, &copy, depth, stack);
    if (stack->is_complete || stack->frames.count >= depth)
        return 0;

    const uint64_t needed_end = call_stack_needed_end(stack);
    if (sample->chain.count > depth - stack->frames.count)
        return needed_end;
    unwind_by_chain(process, &sample->stack, sample->chain, stack);
    return stack->is_complete ? 0 : needed_end;
}

struct attribution attributor_describe(struct attributor *attributor, const struct sample *sample,
                                       uint32_t set_tag)
{
    struct output *output = attributor->processes->output;
    struct process *process = process_of(attributor->processes, sample->pid);
    const bool is_sure =
        find_stack_tags(process, set_tag, &attributor->stack, &sample->stack, &attributor->tags);
    const bool lacks_callers = is_cut(attributor, process, sample);

    if (process_has_tags(process))
        teams_complete(&attributor->teams, attributor->processes, sample->pid, sample->tid,
                       &attributor->stack, &attributor->tags);
    number_tags(output, &attributor->tags, &attributor->tag_numbers);

    const uint32_t frame = write_frames(attributor, process, sample->is_in_kernel, lacks_callers);
    return (struct attribution){frame, output_tag_set(output, &attributor->tag_numbers),
                                (!is_sure && process_has_tags(process) ? SAMPLE_UNATTRIBUTED : 0) |
                                    (lacks_callers ? SAMPLE_CUT : 0)};
}

uint64_t attribute_sample(struct attributor *attributor, const struct sample *sample)
{
    struct processes *processes = attributor->processes;
    const struct process *process = process_of(processes, sample->pid);

    if (process_is_paused(processes, process))
        return 0;

    const uint64_t needed_end = attributor_unwind(attributor, sample);
    const struct thread *thread = thread_of(processes, sample->pid, sample->tid);
    const bool knows_tag = journal_knows(&attributor->journal, sample->tid, thread);
    const struct attribution found =
        attributor_describe(attributor, sample, knows_tag ? thread->tag : 0);
    struct sample_record record = {
        .event = sample->event,
        .thread = thread_number(processes, sample->pid, sample->tid),
        .cpu = sample->cpu + 1ULL,
        .frame = found.frame,
        .tag_set = found.tag_set,
        .flags = found.flags | (!knows_tag && process_has_tags(process) ? SAMPLE_UNATTRIBUTED : 0),
        .elapsed = (int64_t)(sample->time - attributor->last_time),
    };

    if (attributor->with_addresses)
        record.access = access_of(attributor, sample, &record.address);
    output_write(processes->output, (struct record){RECORD_SAMPLE, .sample = record});
    attributor->last_time = sample->time;
    if (sample->event == 1)
        processes_tell(processes, (struct thread_news){NEWS_SAMPLED, sample->pid, sample->tid,
                                                       sample->time, found.frame, found.tag_set});
    return needed_end;
}

void attributor_free(struct attributor *attributor)
{
    journal_free(&attributor->journal);
    teams_free(&attributor->teams);
    call_stack_free(&attributor->stack);
    array_free(&attributor->tags);
    array_free(&attributor->tag_numbers);
}
