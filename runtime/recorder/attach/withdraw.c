/* Taking an agent out of a process.  The order matters, since the recorder may be killed after any
   step: first the ways into the agent's code are closed, then the threads are let out of it, and
   only then is it unmapped.  */
#include "runtime/recorder/attach/attach.h"

#include "runtime/recorder/count/standstill.h"
#include "runtime/recorder/count/windows.h"
#include "runtime/recorder/kernel/family.h"
#include "runtime/recorder/kernel/memory.h"

#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_in_agent(const struct remote_survey *survey, const struct stack_frame *frame)
{
    return survey->agent && frame->pc - survey->agent < AGENT_SIZE;
}

/* A sheet's offset in a register is harmless while the site is off.  But the next recorder may
   switch that on before the thread has run, and the offset would then lead to other memory.  */
static bool holds_offset(const struct call_stack *stack)
{
    const struct thread_state *state = stack->states.items;

    ARRAY_EACH (frame, &stack->frames) {
        if (frame->interrupted && frame->range &&
            arch_holds_offset(frame->function, frame->address, state->registers))
            return true;
        state += frame->interrupted;
    }
    return false;
}

/* Unwinding can pass through the agent and the detours.  It ends in the rest of tagprof's code.  */
static bool is_in_tagprof(const struct remote *remote, const struct remote_survey *survey,
                          pid_t tid, const struct call_stack *stack)
{
    const struct stack_frame *last = array_last(&stack->frames);

    /* The handler that a thread is about to enter may be the agent's.  */
    ARRAY_EACH (frame, &stack->frames)
        if (frame->in_detour || is_in_agent(survey, frame) ||
            (frame->interrupted && arch_enters_handler(tid, frame->pc)))
            return true;
    if (stack->is_in_hook || holds_offset(stack) || last->pc - survey->room < ROOM_SIZE)
        return true;
    if (stack->is_complete || !survey->agent)
        return false;

    const bool may_be_in_stub =
        last->interrupted && !last->range && last->module && module_is_instrumented(last->module);
    return may_be_in_stub ||
           remote_call_agent(remote, survey->agent, OPERATION_OWNS_CODE, last->pc);
}

/* Whether the thread is carrying out a recorder's order.  It then has all its signals blocked.  */
static bool is_on_errand(const struct remote *remote, const struct remote_survey *survey, pid_t tid,
                         const struct call_stack *stack)
{
    const uint64_t unblockable = SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP);
    const struct stack_frame *first = stack->frames.items;

    (void)remote;
    if (!is_in_agent(survey, first))
        return first->pc - survey->room < ROOM_SIZE;
    return first->pc - (survey->agent + AGENT_ERRAND) < ROOM_SIZE ||
           (thread_signals(tid).blocked | unblockable) == UINT64_MAX;
}

typedef bool place_test(const struct remote *remote, const struct remote_survey *survey, pid_t tid,
                        const struct call_stack *stack);

static bool let_out(const struct remote *remote, const struct remote_survey *survey,
                    place_test *is_inside, struct halted_thread *thread)
{
    struct process *process = process_of(remote->processes, remote->pid);
    struct call_stack stack = {.wants_states = true};
    byte_array bytes = {0};
    bool is_out = false;

    for (unsigned tries = 0; !is_out; tries++) {
        struct stack_copy copy;
        if (thread_read(thread, &copy, &bytes)) {
            unwind(process, &copy, EXIT_STACK_COPY / sizeof(uint64_t), &stack);
            is_out = !is_inside(remote, survey, thread->tid, &stack);
        }
        is_out |= thread->stop == THREAD_GONE;
        if (!is_out && !thread_nudge(thread, tries))
            break;
    }
    call_stack_free(&stack);
    array_free(&bytes);
    return is_out;
}

/* Threads that are let out may make others.  */
static bool evacuate(const struct remote *remote, const struct remote_survey *survey,
                     place_test *is_inside)
{
    struct halt *halt = remote->halt;

    for (size_t done = 0; done < halt->threads.count;) {
        for (; done < halt->threads.count; done++)
            if (halt->threads.items[done].pid == remote->pid &&
                !let_out(remote, survey, is_inside, &halt->threads.items[done]))
                return false;
        if (!halt_process(halt, remote->pid, &(struct failure){0}))
            return false;
    }
    return true;
}

static bool restore(const struct remote *remote, const struct remote_survey *survey)
{
    return !survey->agent || remote_call_agent(remote, survey->agent, OPERATION_RESTORE, 0) == 0;
}

/* The stub of release 0.1 does not note which of a shared registry's tags its process has.  */
static bool knows_own_tags(const struct remote *remote)
{
    ARRAY_EACH (mapping, &process_of(remote->processes, remote->pid)->mappings)
        ARRAY_EACH (function, &mapping->module->binary.dictionary.functions)
            if (!(function->flags & FUNCTION_FOLLOWS_TAGS))
                return false;
    return true;
}

static bool remove_agent(const struct remote *remote, const struct remote_survey *survey)
{
    const uint64_t none = 0;

    if (!evacuate(remote, survey, is_in_tagprof))
        return false;
    /* A thread that was let out may have ended the process, or made it another program.  */
    if (!survey->agent || remote_survey(remote).agent != survey->agent)
        return true;
    if (survey->anchor && !thread_write(remote_thread(remote), survey->anchor, &none, sizeof none))
        return false;
    ARRAY_EACH (thread, &remote->halt->threads)
        if (thread->pid == remote->pid &&
            remote_call_agent(remote, survey->agent, OPERATION_OWNS_BASE,
                              arch_slab_base(thread->tid)) == 1)
            arch_set_slab_base(thread->tid, 0);
    return remote_call_agent(remote, survey->agent, OPERATION_RELEASE, knows_own_tags(remote)) ==
               0 &&
           remote_system_call(remote, SYS_munmap, (uint64_t[6]){survey->agent, AGENT_SIZE}, NULL) ==
               0;
}

static void close_leftover_descriptors(const struct remote *remote)
{
    index_array descriptors = proc_list(remote_thread(remote), "fd");

    ARRAY_EACH (descriptor, &descriptors) {
        char *name = memory_format("fd/%u", *descriptor);
        char *file = proc_link(remote_thread(remote), name);
        if (file && strcmp(file, "/memfd:" ATTACHED_SESSION_NAME " (deleted)") == 0)
            remote_system_call(remote, SYS_close, (uint64_t[6]){*descriptor}, NULL);
        free(file);
        free(name);
    }
    array_free(&descriptors);
}

bool withdraw_agent(const struct remote *remote)
{
    const struct remote_survey survey = remote_survey(remote);

    if (!restore(remote, &survey) || !remove_agent(remote, &survey))
        return false;
    close_leftover_descriptors(remote);
    return true;
}

bool withdraw_leftovers(const struct remote *remote, struct failure *failure)
{
    const struct remote_survey survey = remote_survey(remote);

    if (survey.agent && remote_call_agent(remote, survey.agent, OPERATION_IS_ORPHAN, 0) == 0)
        return FAIL(failure, "another tagprof is recording it");
    /* A killed recorder's last order may be half done, and can be undone only when it is whole.  */
    return (evacuate(remote, &survey, is_on_errand) && withdraw_agent(remote)) ||
           FAIL(failure, "an earlier tagprof has left code in it that is still in use; if the "
                         "process is suspended, continue it");
}

static bool has_owner(const owner_array *owners, pid_t pid)
{
    ARRAY_EACH (owner, owners)
        if (owner->pid == pid)
            return true;
    return false;
}

owner_array living_owners(const struct session *session)
{
    owner_array owners = {0};

    for (uint32_t slab = 0; slab < session_slab_count(session); slab++) {
        const struct slab_entry entry = session->control->slabs[slab];
        if (session_slab_state(session, slab) == SLAB_THREAD && !has_owner(&owners, entry.pid) &&
            !thread_has_ended(entry.pid, entry.tid))
            array_push(&owners, entry);
    }
    return owners;
}

static void regret(struct agents *agents, pid_t pid, const char *what)
{
    output_notice(agents->processes->output, 0,
                  "process %d runs on with %s; attaching to it again will clear that away",
                  (int)pid, what);
}

static bool may_stop_process(const struct session *session, pid_t pid)
{
    index_array threads = proc_list(pid, "task");
    bool may = true;

    ARRAY_EACH (tid, &threads)
        may &= session_may_stop(session, (pid_t)*tid);
    array_free(&threads);
    return may;
}

/* Returns whether the agent is there, and can be removed.  */
static bool stop_counting(struct agents *agents, const struct slab_entry *owner)
{
    const struct remote remote = {&agents->halt, agents->processes, owner->pid};
    struct target target = {
        .session = agents->session, .asker = *owner, .halt = remote.halt, .remote = &remote};

    if (!may_stop_process(agents->session, remote.pid)) {
        output_notice(agents->processes->output, 0,
                      "process %d runs on with its counters on: it has taken a seccomp filter, "
                      "which might kill it for the system calls that clear them away",
                      (int)remote.pid);
        return false;
    }
    if (!halt_process(remote.halt, remote.pid, &(struct failure){0})) {
        regret(agents, remote.pid, "its counters on, since it could not be stopped");
        return false;
    }
    sampler_catch_up(agents->counting->sampler, agents->session);
    target.process = process_of(agents->processes, owner->pid);

    /* After an exec it has no agent, or that of another recorder.  */
    const struct remote_survey survey = remote_survey(&remote);
    if (!survey.agent || !target.process->program || survey.agent != target.process->program->agent)
        return false;
    close_window(agents->counting, &target);
    agents_excuse_libraries(agents, owner->pid);
    if (restore(&remote, &survey))
        return !shares_memory(agents->session, owner);
    ending_of(&agents->counting->harvester.endings, owner->process)->was_seen = false;
    regret(agents, remote.pid, "some of its counters on");
    return false;
}

static void find_agent(void *has_agent, const struct mapped_file *mapped)
{
    *(bool *)has_agent |= is_agent_mapping(mapped);
}

/* A child that process PID forked just before it was stopped may have yet to run and claim a slab.
 */
static void await_newborn(const struct session *session, pid_t pid)
{
    const uint64_t deadline = monotonic_time() + 1000000000;
    index_array children = {0};

    add_children(&children, pid);
    ARRAY_EACH (child, &children) {
        while (session->control->wants_slabs && !session_has_process(session, (pid_t)*child) &&
               monotonic_time() < deadline) {
            bool has_agent = false;

            proc_visit_mappings((pid_t)*child, find_agent, &has_agent);
            if (!has_agent)
                break;
            usleep(1000);
        }
    }
    array_free(&children);
}

void withdraw_all(struct agents *agents, const index_array *pids)
{
    owner_array seen = {0};
    index_array stopped = {0};

    /* Until it is stopped, a process may fork.  */
    for (size_t known = SIZE_MAX; known != seen.count;) {
        owner_array owners = living_owners(agents->session);

        known = seen.count;
        ARRAY_EACH (pid, pids)
            if (!has_owner(&owners, (pid_t)*pid) &&
                process_of(agents->processes, (pid_t)*pid)->program)
                array_push(&owners, {.pid = (pid_t)*pid, .tid = (pid_t)*pid});
        ARRAY_EACH (owner, &owners) {
            if (has_owner(&seen, owner->pid))
                continue;
            array_push(&seen, *owner);
            if (owner->process)
                process_of_slab(agents->session, agents->processes, owner);
            if (stop_counting(agents, owner))
                array_push(&stopped, (uint32_t)owner->pid);
            await_newborn(agents->session, owner->pid);
        }
        array_free(&owners);
    }

    /* No agent will see the births and the libraries from here on.  */
    sampler_catch_up(agents->counting->sampler, agents->session);
    processes_end_counting(agents->processes);
    ARRAY_EACH (number, &agents->programs)
        program_of(agents->processes, *number)->is_hooked = false;
    session_stop_listening(agents->session);
    ARRAY_EACH (each, &stopped) {
        const struct remote remote = {&agents->halt, agents->processes, (pid_t)*each};
        const struct remote_survey survey = remote_survey(&remote);
        if (!remove_agent(&remote, &survey))
            regret(agents, remote.pid, "its own code restored, and tagprof's still mapped");
        halt_release(remote.halt, remote.pid);
    }
    halt_release(&agents->halt, 0);
    array_free(&seen);
    array_free(&stopped);
}
