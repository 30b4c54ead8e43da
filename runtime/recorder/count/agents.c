#include "runtime/recorder/count/agents.h"

#include "runtime/recorder/count/following.h"
#include "runtime/recorder/count/thread-hooks.h"
#include "runtime/recorder/count/windows.h"
#include "runtime/recorder/kernel/memory.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* How often names are read without perf events, in case their process is killed.  */
static const uint64_t naming_interval = 250000000;

/* While it collects, the recorder answers requests this often; and once it has spent the second of
   these times on that in one round, it is behind.  Those that wait to end hold their resources,
   such as a place among a server's clients, so it is those about to begin that are held up.  */
static const uint64_t answering_interval = 2000000;
static const uint64_t longest_collection = 25000000;

/* A round asks about programs until so many of them have not ended.  */
enum {
    PROGRAMS_PER_ROUND = 8
};

static void catch_up(struct agents *agents)
{
    sampler_catch_up(agents->counting->sampler, agents->session);
    heap_catch_up(&agents->counting->heap);
}

/* Does what each program needs once, before any of its modules is counted.  */
static void prepare_program(struct agents *agents, struct target *target)
{
    struct program *program = target->process->program;

    if (program->is_prepared)
        return;
    program->is_prepared = true;
    array_push(&agents->programs, program->number);
    program->agent = target->message->agent;
    program->interruptions_at = target->message->interruptions_at;
    program->signal_entry = target->message->signal_entry;
    /* So that not even the first samples stop at the unused part of a local buffer.  */
    const uint64_t sp = target->message->state.registers[MACHINE_SP];
    if (agents->counting->sampler->copies.larger > STACK_COPY)
        thread_fault_in(target->asker.tid, sp - LARGE_STACK_COPY, sp);
    if (!hook_threads(target, agents->processes->output))
        yield_slab_base(&agents->counting->sites, target);
    heap_watch_program(&agents->counting->heap, target);
    if (program->is_hooked)
        switch_run_time_timing(&agents->counting->latency, target,
                               !process_is_paused(agents->processes, target->process));
}

static void greet_module(struct agents *agents, struct target *target,
                         const struct mapping *mapping, bool is_announced)
{
    if (mapping && module_is_instrumented(mapping->module)) {
        process_announce(target->process, mapping->module);
        sources_embed(&agents->sources, mapping->module, target->asker.pid);
        if (has_sites(&agents->counting->sites))
            module_loaded(&agents->counting->sites, target, mapping, is_announced);
        array_push(&agents->greeted, mapping->module);
    } else {
        output_notice(agents->processes->output, NOTICE_INEXACT,
                      "%s was built with the plugin, but its dictionary cannot be found; keep its "
                      "sections " DICTIONARY_SECTION " and " DICTIONARY_UNIT_SECTION,
                      mapping ? mapping->module->path : "a module");
    }
}

void agents_greet_modules(struct agents *agents, struct target *target)
{
    __typeof__(target->process->mappings) instrumented = {0};

    ARRAY_EACH (mapping, &target->process->mappings)
        if (module_is_instrumented(mapping->module) &&
            (!instrumented.count || array_last(&instrumented)->module != mapping->module))
            array_push(&instrumented, *mapping);
    prepare_program(agents, target);
    ARRAY_EACH (mapping, &instrumented)
        greet_module(agents, target, mapping, false);
    array_free(&instrumented);
}

/* The dynamic linker has just mapped its code.  */
static void greet_library(struct agents *agents, struct target *target)
{
    process_refresh(agents->processes, target->asker.pid, target->asker.tid);

    const struct mapping *found = process_mapping(target->process, target->message->address);
    const struct mapping mapping = found ? *found : (struct mapping){0};

    if (found && !hook_module(target, &mapping, agents->processes->output))
        yield_slab_base(&agents->counting->sites, target);
    if (found)
        heap_watch_module(&agents->counting->heap, target, &mapping);
    if (found && module_is_instrumented(mapping.module))
        greet_module(agents, target, &mapping, false);
}

void agents_excuse_libraries(struct agents *agents, pid_t pid)
{
    for (uint32_t slab = 0; slab < session_slab_count(agents->session); slab++) {
        const struct message *message = session_slab_state(agents->session, slab) == SLAB_ASKING &&
                                                agents->session->control->slabs[slab].pid == pid
                                            ? session_slab(agents->session, slab)
                                            : NULL;
        if (!message || message->request != REQUEST_MAPPED)
            continue;
        catch_up(agents);

        struct process *process = process_of(agents->processes, pid);
        const struct mapping *mapping = process_mapping(process, message->address);
        if (mapping && module_is_instrumented(mapping->module))
            process_announce(process, mapping->module);
    }
}

void agents_write_modules(struct agents *agents)
{
    ARRAY_EACH (each, &agents->greeted) {
        struct module *module = *each;
        module_number(module, agents->processes->output);
        if (module->function_states && !module->is_known_as_counted)
            write_counting(module, agents->processes->output);
    }
    agents->greeted.count = 0;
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

static void write_scoped_metadata(struct agents *agents, struct target *target,
                                  enum metadata_scope scope)
{
    const struct scoped_metadata_record record = {
        scope, thread_number(agents->processes, target->asker.pid, target->asker.tid),
        text_argument(target->message, 0), text_argument(target->message, 1)};

    output_write(agents->processes->output,
                 (struct record){RECORD_SCOPED_METADATA, .scoped = record});
}

/* Without perf events there is no news of names.  SLAB's thread has left its name if it has ended,
   unless it was killed.  */
static void read_thread_name(struct agents *agents, uint32_t slab)
{
    const struct control *control = agents->session->control;
    const struct slab_entry *entry = &control->slabs[slab];

    if (control->last_names[slab][0])
        thread_named(agents->processes, entry->pid, entry->tid, control->last_names[slab]);
    else if (control->wants_names)
        thread_refresh_name(agents->processes, entry->pid, entry->tid);
}

/* Those of the threads of process PID, or if that is 0 of all.  */
static void read_thread_names(struct agents *agents, pid_t pid)
{
    const struct control *control = agents->session->control;

    for (uint32_t slab = 0;
         control && control->wants_names && slab < session_slab_count(agents->session); slab++)
        if (session_slab_state(agents->session, slab) == SLAB_THREAD &&
            (!pid || control->slabs[slab].pid == pid))
            read_thread_name(agents, slab);
}

static void serve(struct agents *agents, struct target *target)
{
    struct message *message = target->message;
    const uint64_t address = message->address; /* Commands write over it.  */

    switch (message->request) {
    case STUB_LOAD:
        process_refresh(agents->processes, target->asker.pid, target->asker.tid);
        /* The first to announce itself may be about to call any of the others.  */
        if (!target->process->program->is_prepared)
            agents_greet_modules(agents, target);
        greet_module(agents, target, process_mapping(target->process, address), true);
        break;
    case REQUEST_MAPPED:
        greet_library(agents, target);
        break;
    case STUB_UNLOAD:
        part_from_module(target);
        break;
    case STUB_START:
    case STUB_STOP:
        switch_process(agents->counting, target, message->request == STUB_STOP);
        break;
    case STUB_SNAPSHOT:
        end_phase(agents->counting, target, text_argument(message, 0));
        break;
    case STUB_METADATA:
        output_write(agents->processes->output,
                     (struct record){RECORD_METADATA, .metadata = {text_argument(message, 0),
                                                                   text_argument(message, 1)}});
        break;
    case STUB_THREAD_METADATA:
    case STUB_PHASE_METADATA:
        write_scoped_metadata(
            agents, target, message->request == STUB_THREAD_METADATA ? SCOPE_THREAD : SCOPE_PHASE);
        break;
    case REQUEST_TAKING_BASE:
        yield_slab_base(&agents->counting->sites, target);
        message->answer = true;
        break;
    case REQUEST_JOINING:
        process_refresh(agents->processes, target->asker.pid, target->asker.tid);
        agents_greet_modules(agents, target);
        switch_process(agents->counting, target, false);
        break;
    case REQUEST_HEAP:
        message->answer = heap_find_step(target);
        break;
    case REQUEST_ROOM:
        message->answer = make_room(&agents->counting->harvester, target);
        break;
    case REQUEST_OFFSETS:
        change_to_offsets(&agents->counting->sites, target);
        break;
    case REQUEST_TAGS:
        message->answer = find_asker_tags(target);
        break;
    case REQUEST_EXITING:
    case REQUEST_EXECUTING:
        read_thread_names(agents, target->asker.pid);
        close_last_window(agents->counting, target);
        agents_excuse_libraries(agents, target->asker.pid);
        agents->halted_at = monotonic_time();
        break;
    default: /* REQUEST_PAUSE, or one from a module built by a later release.  */
        break;
    }
}

/* Whether REQUEST changes what a child inherits, or ends it.  */
static bool changes_process(uint32_t request)
{
    return request == STUB_LOAD || request == STUB_UNLOAD || request == STUB_START ||
           request == STUB_STOP || request == REQUEST_MAPPED || request == REQUEST_OFFSETS ||
           request == REQUEST_TAKING_BASE || request == REQUEST_EXITING ||
           request == REQUEST_EXECUTING;
}

static void answer(struct agents *agents, uint32_t slab)
{
    struct target target = {agents->session,
                            slab,
                            agents->session->control->slabs[slab],
                            session_slab(agents->session, slab),
                            NULL,
                            &agents->halt,
                            NULL};

    if (!target.message) {
        /* The agent takes this for the recorder's end, and goes on.  */
        session_set_slab_state(agents->session, slab, SLAB_CLAIMED);
        return;
    }
    target.process = process_of_slab(agents->session, agents->processes, &target.asker);
    processes_tell(agents->processes, (struct thread_news){NEWS_ASKING, target.asker.pid,
                                                           target.asker.tid, .time = UINT64_MAX});
    if (!agents->counting->sampler->cpus.count && changes_process(target.message->request))
        target_find_children(&target, agents->processes);
    serve(agents, &target);
    processes_tell(agents->processes,
                   (struct thread_news){NEWS_ASKING, target.asker.pid, target.asker.tid,
                                        .time = monotonic_time()});
    if (target.message->request == REQUEST_EXITING && target.asker.pid == agents->held_at_exit)
        agents->held = target;
    else
        target_finish(&target);
    agents_write_modules(agents);
}

/* Records what is left in the slab of a thread that is done with it, and recycles that.  */
static void collect_thread(struct agents *agents, uint32_t slab)
{
    const pid_t pid = agents->session->control->slabs[slab].pid;

    catch_up(agents);
    read_thread_name(agents, slab);
    agents->session->control->last_names[slab][0] = '\0';
    harvest_slab(&agents->counting->harvester, slab);
    latency_close(&agents->counting->latency, slab);
    forget_slab(&agents->counting->harvester, slab);
    session_recycle(agents->session, slab);
    /* Without perf events there is no news of its process's end.  */
    if (!agents->counting->sampler->cpus.count && thread_is_gone(pid, pid))
        process_executed(agents->processes, pid);
}

/* Looking at the news is much cheaper than asking the kernel about each thread.  */
static bool may_have_ended(struct agents *agents, const struct slab_entry *entry)
{
    const struct sampler *sampler = agents->counting->sampler;

    return !sampler->cpus.count || sampler->lost ||
           !thread_of(agents->processes, entry->pid, entry->tid)->born;
}

/* A thread that was asking when another ended their process is held until it ends too.  */
static void attend_to_request(struct agents *agents, uint32_t slab)
{
    const struct slab_entry *asker = &agents->session->control->slabs[slab];

    catch_up(agents);
    if (may_have_ended(agents, asker) && thread_has_ended(asker->pid, asker->tid))
        session_recycle(agents->session, slab);
    else if (!halt_find(&agents->halt, asker->tid))
        answer(agents, slab);
}

/* Whether the thread or process that had SLAB is gone.  */
static bool is_abandoned(struct agents *agents, uint32_t slab)
{
    const struct slab_entry *entry = &agents->session->control->slabs[slab];
    const enum slab_state state = session_slab_state(agents->session, slab);

    if (state == SLAB_THREAD || state == SLAB_HEAP_COUNTS)
        return may_have_ended(agents, entry) && thread_is_gone(entry->pid, entry->tid);
    return (state == SLAB_SPARE || state == SLAB_HEAP_LOG) && may_have_ended(agents, entry) &&
           kill(entry->pid, 0) != 0 && errno == ESRCH;
}

static void collect(struct agents *agents, uint32_t slab)
{
    const enum slab_state state = session_slab_state(agents->session, slab);

    if (state == SLAB_THREAD)
        collect_thread(agents, slab);
    else if (state == SLAB_HEAP_COUNTS || state == SLAB_HEAP_LOG)
        heap_retire(&agents->counting->heap, slab);
    else
        session_recycle(agents->session, slab);
}

/* Its threads may live on in another program, after an exec.  */
static void collect_program(struct agents *agents, uint32_t program)
{
    catch_up(agents);
    for (uint32_t slab = 0; slab < session_slab_count(agents->session); slab++) {
        const enum slab_state state = session_slab_state(agents->session, slab);

        if (agents->session->control->slabs[slab].program != program)
            continue;
        if (state == SLAB_THREAD) {
            collect_thread(agents, slab);
        } else if (state == SLAB_HEAP_COUNTS || state == SLAB_HEAP_LOG) {
            heap_retire(&agents->counting->heap, slab);
        } else if (state == SLAB_FALLBACK) {
            counting_harvest(agents->counting, slab);
            forget_slab(&agents->counting->harvester, slab);
            session_recycle(agents->session, slab);
        }
    }
    program_ended(agents->processes, program_of(agents->processes, program));
    session_clear_registry(agents->session, program);
}

static void attend_to(const struct urgent_work *urgent)
{
    if (urgent)
        urgent->attend(urgent->state);
}

static void collect_programs(struct agents *agents, const struct urgent_work *urgent)
{
    index_array *programs = &agents->programs;

    for (size_t living = 0; living < PROGRAMS_PER_ROUND && living < programs->count;) {
        uint32_t *program = &programs->items[agents->next_program++ % programs->count];

        if (session_program_has_ended(agents->session, *program)) {
            collect_program(agents, *program);
            *program = programs->items[--programs->count];
            attend_to(urgent);
        } else {
            living++;
        }
    }
}

/* A process that has not ended this long after it said it would gets its threads back.  One that
   this might kill is given longer.  */
static uint64_t longest_stop(const struct agents *agents)
{
    ARRAY_EACH (thread, &agents->halt.threads)
        if (!session_may_stop(agents->session, thread->tid))
            return 10000000000;
    return 100000000;
}

static bool is_pausing(struct agents *agents, uint32_t slab)
{
    const struct message *message = session_slab(agents->session, slab);

    return message && message->request == REQUEST_PAUSE;
}

/* Later slabs wait for the next time.  Threads that keep asking take a new one for each request,
   and would otherwise keep this from ending, and their old ones from being recycled.  */
static void answer_all(struct agents *agents, bool with_pauses, const struct urgent_work *urgent)
{
    __atomic_store_n(&agents->session->control->exits, 0, __ATOMIC_RELAXED);
    for (uint32_t slab = 0, count = session_slab_count(agents->session); slab < count; slab++) {
        const enum slab_state state = session_slab_state(agents->session, slab);

        if (agents->held.message && slab == agents->held.slab)
            continue;
        if (state == SLAB_RETIRED) {
            session_recycle(agents->session, slab);
        } else if (state == SLAB_ASKING && (with_pauses || !is_pausing(agents, slab))) {
            attend_to_request(agents, slab);
            attend_to(urgent);
        }
    }
}

static void collect_all(struct agents *agents, const struct urgent_work *urgent)
{
    uint32_t *is_behind = &agents->session->control->is_behind;
    uint64_t answered_at = monotonic_time();
    uint64_t spent = 0;

    for (uint32_t slab = 0, count = session_slab_count(agents->session); slab < count; slab++) {
        if (!is_abandoned(agents, slab))
            continue;

        const uint64_t start = monotonic_time();
        collect(agents, slab);

        const uint64_t end = monotonic_time();
        spent += end - start;
        if (spent > longest_collection)
            __atomic_store_n(is_behind, true, __ATOMIC_RELAXED);
        attend_to(urgent);
        if (end - answered_at > answering_interval) {
            answer_all(agents, false, urgent);
            answered_at = monotonic_time();
        }
    }
    __atomic_store_n(is_behind, false, __ATOMIC_RELAXED);
}

void agents_attend(struct agents *agents, const struct urgent_work *urgent)
{
    eventfd_t rings;

    sources_watch(&agents->sources);
    catch_up(agents);
    if (!agents->session->control)
        return;
    eventfd_read(agents->session->doorbell, &rings);
    halt_forget_ended(&agents->halt);
    answer_all(agents, false, urgent);
    collect_all(agents, urgent);
    answer_all(agents, true, urgent);
    collect_programs(agents, urgent);
    heap_attend(&agents->counting->heap);
    if (monotonic_time() - agents->named_at > naming_interval) {
        read_thread_names(agents, 0);
        agents->named_at = monotonic_time();
    }
    if (!agents->held.message && monotonic_time() - agents->halted_at > longest_stop(agents))
        halt_release(&agents->halt, 0);
}

void agents_finish(struct agents *agents)
{
    catch_up(agents);
    read_thread_names(agents, 0);
    sources_finish(&agents->sources);
    counting_finish(agents->counting);
}

/* Its other threads have been stopped, and must not go on before it has ended them.  */
static void let_exit(struct agents *agents)
{
    const uint64_t deadline = monotonic_time() + longest_stop(agents);
    struct target *held = &agents->held;

    target_finish(held);
    while (!thread_has_ended(held->asker.pid, held->asker.tid) && monotonic_time() < deadline)
        usleep(1000);
}

void agents_free(struct agents *agents)
{
    if (agents->held.message)
        let_exit(agents);
    halt_release(&agents->halt, 0);
    sources_free(&agents->sources);
    array_free(&agents->halt.threads);
    array_free(&agents->greeted);
    array_free(&agents->programs);
}
