#include "runtime/recorder/count/standstill.h"

#include <sys/syscall.h>

/* The kernel resumes these where they were.  */
static bool survives_stop(long system_call)
{
    switch (system_call) {
#ifdef SYS_poll
    case SYS_poll:
    case SYS_select:
    case SYS_pause:
#endif
    case SYS_futex:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_restart_syscall:
    case SYS_wait4:
    case SYS_waitid:
        return true;
    default:
        return false;
    }
}

static bool is_known(const struct edge *edge, pid_t tid)
{
    ARRAY_EACH (sleeper, &edge->sleepers)
        if (sleeper->tid == tid)
            return true;
    /* An emulator has threads of its own.  */
    if (is_emulated() && session_slab_of_thread(edge->counting->session,
                                                edge->target->asker.process, tid) == NO_INDEX)
        return true;
    return (target_is_asking(edge->target) && tid == edge->target->asker.tid) ||
           halt_find(&edge->counting->halt, tid);
}

static void hold_thread(struct edge *edge, pid_t tid, enum edge_force force)
{
    const pid_t pid = edge->target->asker.pid;
    const struct sleep sleep = force == STOP_ALL ? (struct sleep){0} : thread_sleep(tid);

    if (force != STOP_NONE && (!sleep.mark || survives_stop(sleep.system_call)) &&
        halt_add(&edge->counting->halt, pid, tid) == 0)
        return;
    if (sleep.mark && force != STOP_NONE)
        array_push(&edge->sleepers, {tid, sleep.mark});
    else
        edge->is_clean &= thread_has_ended(pid, tid);
}

/* Returns whether any was new.  */
static bool hold_threads(struct edge *edge, enum edge_force force)
{
    struct halt *halt = &edge->counting->halt;
    const size_t before = halt->threads.count + edge->sleepers.count;
    index_array threads = proc_list(edge->target->asker.pid, "task");

    ARRAY_EACH (tid, &threads)
        if (!is_known(edge, (pid_t)*tid))
            hold_thread(edge, (pid_t)*tid, force);
    array_free(&threads);
    edge->is_clean &= halt_await(halt, edge->target->asker.pid);
    return halt->threads.count + edge->sleepers.count != before;
}

static bool measure_asker(struct edge *edge, pid_t tid, const struct message *message)
{
    const struct stack_copy copy = {
        message->state, message->stack,
        message->request < REQUEST_EXITING || message->request == REQUEST_JOINING, 0};

    return copy.state.stack_size <= sizeof message->stack &&
           flight_measure(edge->target->process, tid, &copy, &edge->debts);
}

/* The message of a thread that waits for the recorder, or null.  */
static const struct message *message_from(struct session *session, pid_t tid)
{
    for (uint32_t slab = 0; slab < session_slab_count(session); slab++)
        if (session_slab_state(session, slab) == SLAB_ASKING &&
            session->control->slabs[slab].tid == tid)
            return session_slab(session, slab);
    return NULL;
}

/* Sets *HAS_RUN if the thread had to be moved on.  */
static bool measure_thread(struct edge *edge, struct halted_thread *thread, bool *has_run)
{
    byte_array bytes = {0};
    bool is_measured = false;

    for (unsigned tries = 0; !is_measured; tries++) {
        const struct message *message = message_from(edge->counting->session, thread->tid);
        struct stack_copy copy;

        if (message) {
            is_measured = measure_asker(edge, thread->tid, message);
            break;
        }
        is_measured = thread->stop == THREAD_GONE ||
                      (thread_read(thread, &copy, &bytes) &&
                       flight_measure(edge->target->process, thread->tid, &copy, &edge->debts));
        if (!is_measured && !thread_nudge(thread, tries))
            break;
        *has_run |= !is_measured;
    }
    array_free(&bytes);
    return is_measured;
}

bool shares_memory(const struct session *session, const struct slab_entry *asker)
{
    for (uint32_t slab = 0; slab < session_slab_count(session); slab++) {
        const struct slab_entry *entry = &session->control->slabs[slab];
        if (is_slab_of(session, slab, asker->process) && entry->pid != asker->pid &&
            !thread_has_ended(entry->pid, entry->tid))
            return true;
    }
    return false;
}

struct edge edge_begin(struct counting *counting, const struct target *target,
                       enum edge_force force)
{
    struct edge edge = {counting, target, .is_clean = true};
    size_t measured = 0;

    for (bool has_run = true; has_run;) {
        while (hold_threads(&edge, force))
            continue;
        for (has_run = false; measured < counting->halt.threads.count; measured++) {
            struct halted_thread *thread = &counting->halt.threads.items[measured];
            if (thread->pid == target->asker.pid)
                edge.is_clean &= measure_thread(&edge, thread, &has_run);
        }
    }
    if (target_is_asking(target))
        edge.is_clean &= measure_asker(&edge, target->asker.tid, target->message);
    edge.is_clean &= !shares_memory(counting->session, &target->asker);
    return edge;
}

static void settle(struct edge *edge, uint64_t sign)
{
    ARRAY_EACH (debt, &edge->debts) {
        uint32_t slab =
            session_slab_of_thread(edge->counting->session, edge->target->asker.process, debt->tid);
        if (slab == NO_INDEX)
            edge->is_clean = false;
        else
            credit_slab(edge->counting, slab, debt, sign * debt->amount);
    }
}

void edge_close_window(struct edge *edge)
{
    settle(edge, 1);
}

void edge_open_window(struct edge *edge)
{
    settle(edge, (uint64_t)-1);
}

bool edge_dismiss_sleepers(struct edge *edge)
{
    ARRAY_EACH (sleeper, &edge->sleepers)
        if (sleeper->mark != thread_sleep(sleeper->tid).mark)
            return false;
    edge->sleepers.count = 0;
    return true;
}

bool edge_end(struct edge *edge)
{
    edge->is_clean &= edge_dismiss_sleepers(edge);
    array_free(&edge->sleepers);
    array_free(&edge->debts);
    return edge->is_clean;
}
