#include "runtime/recorder/count/counting.h"

#include <sys/eventfd.h>

/* A process that has not ended this long after it said it would gets its threads back.  */
static const uint64_t longest_stop = 100000000;

static bool agents_take_samples(const struct counting *counting)
{
    return counting->session->control->sample_period != 0;
}

/* Without perf there is no news of processes, and a slab's owner is first heard of by its slab.  */
struct process *process_of_slab(struct counting *counting, const struct slab_entry *entry)
{
    struct process *process = process_of(counting->processes, entry->pid);
    struct program *program = program_of(counting->processes, entry->program);

    if (process->program != program) {
        struct process *parent =
            process_of(counting->processes, (pid_t)proc_status_number(entry->tid, "PPid"));

        if (parent->program == program)
            process_forked(counting->processes, process, parent);
        else if (process->program)
            process_executed(counting->processes, entry->pid);
        process_join(counting->processes, process, program);
        process_refresh(counting->processes, entry->pid, entry->tid);
    }
    if (!program->registry)
        program->registry = session_map_registry(counting->session, entry->program);
    return process;
}

/* The oldest that slab INDEX has, or null.  */
static const struct agent_sample *next_agent_sample(struct counting *counting, uint32_t index)
{
    struct slab *slab = session_slab(counting->session, index);

    if (!slab)
        return NULL;
    counting->sampler->lost += __atomic_exchange_n(&slab->lost, 0, __ATOMIC_RELAXED);
    return slab->read == __atomic_load_n(&slab->written, __ATOMIC_ACQUIRE)
               ? NULL
               : &slab->samples[slab->read % SAMPLE_RING];
}

static void take_agent_sample(struct counting *counting, uint32_t index)
{
    const struct slab_entry *entry = &counting->session->control->slabs[index];
    struct slab *slab = session_slab(counting->session, index);
    const struct agent_sample *taken = &slab->samples[slab->read % SAMPLE_RING];
    struct sample sample = {1,           entry->pid,
                            entry->tid,  taken->cpu,
                            taken->time, {taken->state, taken->stack, false, 0},
                            false,       0};

    if (sample.stack.state.stack_size > sizeof taken->stack)
        sample.stack.state.stack_size = 0;
    if (!process_mapping(process_of_slab(counting, entry), taken->state.registers[MACHINE_PC]))
        process_refresh(counting->processes, entry->pid, entry->tid);
    journal_advance(&counting->sampler->attributor->journal, sample.time);
    for (uint32_t period = 0; period < taken->periods && period < SAMPLE_RING; period++)
        attribute_sample(counting->sampler->attributor, &sample);
    __atomic_store_n(&slab->read, slab->read + 1, __ATOMIC_RELEASE);
}

/* In order of time, up to NOW.  */
static void drain_agent_samples(struct counting *counting, uint64_t now)
{
    index_array waiting = {0};

    for (uint32_t slab = 0; slab < session_slab_count(counting->session); slab++)
        if (session_slab_state(counting->session, slab) == SLAB_THREAD &&
            next_agent_sample(counting, slab))
            array_push(&waiting, slab);
    for (size_t most = waiting.count * SAMPLE_RING; most; most--) {
        uint32_t first = NO_INDEX;
        uint64_t earliest = now;

        ARRAY_EACH (slab, &waiting) {
            const struct agent_sample *sample = next_agent_sample(counting, *slab);
            if (sample && sample->time <= earliest) {
                first = *slab;
                earliest = sample->time;
            }
        }
        if (first == NO_INDEX)
            break;
        take_agent_sample(counting, first);
    }
    array_free(&waiting);
}

void catch_up(struct counting *counting)
{
    struct journal *journal = &counting->sampler->attributor->journal;

    journal_synchronise(journal);
    sampler_drain(counting->sampler);
    if (counting->session->control && agents_take_samples(counting))
        drain_agent_samples(counting, journal->latest.time);
    journal_advance(journal, journal->latest.time);
}

static void greet_module(struct counting *counting, struct target *target,
                         const struct mapping *mapping)
{
    if (!target->process->program->is_prepared)
        prepare_program(counting, target);
    if (mapping && module_is_instrumented(mapping->module)) {
        process_announce(target->process, mapping->module);
        sources_embed(&counting->sources, mapping->module, target->asker.pid);
        if (has_sites(counting))
            module_loaded(counting, target, mapping);
        array_push(&counting->greeted, mapping->module);
    } else {
        output_notice(counting->processes->output, NOTICE_INEXACT,
                      "%s was built with the plugin, but its dictionary cannot be found; keep its "
                      "sections " DICTIONARY_SECTION " and " DICTIONARY_UNIT_SECTION,
                      mapping ? mapping->module->path : "a module");
    }
}

void greet_all_modules(struct counting *counting, struct target *target)
{
    __typeof__(target->process->mappings) instrumented = {0};

    ARRAY_EACH (mapping, &target->process->mappings)
        if (module_is_instrumented(mapping->module) &&
            (!instrumented.count || array_last(&instrumented)->module != mapping->module))
            array_push(&instrumented, *mapping);
    if (!target->process->program->is_prepared)
        prepare_program(counting, target);
    ARRAY_EACH (mapping, &instrumented)
        greet_module(counting, target, mapping);
    array_free(&instrumented);
}

void write_greeted_modules(struct counting *counting)
{
    ARRAY_EACH (each, &counting->greeted) {
        struct module *module = *each;
        module_number(module, counting->processes->output);
        if (module->function_states && !module->is_known_as_counted)
            write_counting(module, counting->processes->output);
    }
    counting->greeted.count = 0;
}

/* Its code is about to go, and must not be patched any more.  */
static void part_from_module(struct target *target)
{
    const struct mapping *mapping = process_mapping(target->process, target->message->address);

    ARRAY_EACH (loaded, &target->process->loaded)
        if (mapping && loaded->mapping.module == mapping->module &&
            loaded->mapping.bias == mapping->bias)
            loaded->is_present = false;
}

static const char *text_argument(struct message *message, int index)
{
    message->texts[index][sizeof message->texts[index] - 1] = '\0';
    return message->texts[index];
}

static void write_scoped_metadata(struct counting *counting, struct target *target,
                                  enum metadata_scope scope)
{
    const struct scoped_metadata_record record = {
        scope, thread_number(counting->processes, target->asker.pid, target->asker.tid),
        text_argument(target->message, 0), text_argument(target->message, 1)};

    output_write(counting->processes->output,
                 (struct record){RECORD_SCOPED_METADATA, .scoped = record});
}

static void serve(struct counting *counting, struct target *target)
{
    struct message *message = target->message;

    switch (message->request) {
    case STUB_LOAD:
        process_refresh(counting->processes, target->asker.pid, target->asker.tid);
        greet_module(counting, target, process_mapping(target->process, message->address));
        break;
    case STUB_UNLOAD:
        part_from_module(target);
        break;
    case STUB_START:
    case STUB_STOP:
        switch_process(counting, target, message->request == STUB_STOP);
        break;
    case STUB_SNAPSHOT:
        end_phase(counting, target, text_argument(message, 0));
        break;
    case STUB_METADATA:
        output_write(counting->processes->output,
                     (struct record){RECORD_METADATA, .metadata = {text_argument(message, 0),
                                                                   text_argument(message, 1)}});
        break;
    case STUB_THREAD_METADATA:
    case STUB_PHASE_METADATA:
        write_scoped_metadata(counting, target,
                              message->request == STUB_THREAD_METADATA ? SCOPE_THREAD
                                                                       : SCOPE_PHASE);
        break;
    case REQUEST_TAKING_BASE:
        yield_slab_base(counting, target);
        break;
    case REQUEST_JOINING:
        process_refresh(counting->processes, target->asker.pid, target->asker.tid);
        greet_all_modules(counting, target);
        switch_process(counting, target, false);
        break;
    case REQUEST_EXITING:
    case REQUEST_EXECUTING:
        if (counting->with_counters)
            witness_ending(counting, target);
        visit_slabs(counting, target, close_timing);
        break;
    default: /* From a module built by a later release.  */
        break;
    }
}

static void answer(struct counting *counting, uint32_t slab)
{
    struct target target = {counting->session,
                            slab,
                            counting->session->control->slabs[slab],
                            session_slab(counting->session, slab),
                            NULL,
                            &counting->halt,
                            NULL};

    if (!target.message) {
        /* The agent takes this for the recorder's end, and goes on.  */
        session_set_slab_state(counting->session, slab, SLAB_CLAIMED);
        return;
    }
    catch_up(counting);
    target.process = process_of_slab(counting, &target.asker);
    serve(counting, &target);
    if (target.message->request == REQUEST_EXITING && target.asker.pid == counting->held_at_exit)
        counting->held = target;
    else
        target_finish(&target);
    write_greeted_modules(counting);
}

static void collect(struct counting *counting, uint32_t slab)
{
    const struct slab_entry *entry = &counting->session->control->slabs[slab];
    enum slab_state state = session_slab_state(counting->session, slab);

    if (state == SLAB_THREAD && thread_is_gone(entry->pid, entry->tid)) {
        catch_up(counting);
        harvest_slab(counting, slab);
        close_timing(counting, slab);
        forget_slab(counting, slab);
        session_recycle(counting->session, slab);
    } else if (state == SLAB_RETIRED) {
        session_recycle(counting->session, slab);
    }
}

void counting_attend(struct counting *counting)
{
    eventfd_t rings;

    sources_watch(&counting->sources);
    catch_up(counting);
    if (!counting->session->control)
        return;
    eventfd_read(counting->session->doorbell, &rings);
    for (uint32_t slab = 0; slab < session_slab_count(counting->session); slab++) {
        if (session_slab_state(counting->session, slab) == SLAB_ASKING)
            answer(counting, slab);
        else
            collect(counting, slab);
    }
    if (!counting->held.message && monotonic_time() - counting->halted_at > longest_stop)
        halt_release(&counting->halt, 0);
}

void counting_finish(struct counting *counting)
{
    const struct control *control = counting->session->control;
    struct output *output = counting->processes->output;

    catch_up(counting);
    sources_finish(&counting->sources);
    latency_finish(counting);
    if (!control || !counting->with_counters)
        return;
    for (uint32_t slab = 0; slab < session_slab_count(counting->session); slab++)
        if (session_slab_state(counting->session, slab) == SLAB_THREAD ||
            session_slab_state(counting->session, slab) == SLAB_FALLBACK)
            harvest_slab(counting, slab);

    judge_endings(counting);
    if (selection_unmatched(&counting->selection))
        output_notice(output, 0, "the pattern '%s' matched no function, file or tag",
                      selection_unmatched(&counting->selection));
    if (counting->processes->hooked_births > control->births)
        output_notice(output, NOTICE_INEXACT,
                      "a thread or process was made by a raw system call, and shared its parent's "
                      "counters");
    if (control->slabless)
        output_notice(output, NOTICE_INEXACT,
                      "some threads shared their counters: each needs %d MB of address space, and "
                      "at most %d can be alive",
                      SLAB_SIZE >> 20, SLAB_LIMIT);
}

void counting_free(struct counting *counting)
{
    if (counting->held.message)
        target_finish(&counting->held);
    halt_release(&counting->halt, 0);
    sources_free(&counting->sources);
    latency_free(&counting->latency);
    table_free(&counting->endings);
    for (uint32_t i = 0; i < table_count(&counting->histories); i++)
        forget_slab(counting, *(const uint32_t *)table_key(&counting->histories, i));
    table_free(&counting->histories);
    table_free(&counting->selection.matched);
    array_free(&counting->halt.threads);
    array_free(&counting->counters);
    array_free(&counting->greeted);
}
