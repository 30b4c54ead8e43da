#include "runtime/recorder/control/blocked-calls.h"

#include "lib/abi/channel.h"
#include "runtime/recorder/control/remainders.h"
#include "runtime/recorder/control/timeouts.h"
#include "runtime/recorder/kernel/proc.h"

#include <errno.h>
#include <string.h>

static const struct sleep unseen;

static bool is_interrupted(const struct system_call *call)
{
    return call->result == RESTART || call->result == RESTART_ANYWAY;
}

/* A thread that has woken but has yet to run is still in its call, whose time may be up.  */
struct call_note call_note(pid_t tid)
{
    struct call_note note = {.sleep = thread_sleep(tid)};
    struct system_call call = {.number = note.sleep.call.system_call};

    memcpy(call.arguments, note.sleep.call.arguments, sizeof call.arguments);
    if (!note.sleep.mark || may_forget_timeout(arch_direct_call(tid, &call).number))
        note.latest = thread_latest_sleep(tid, &note.sleep);
    note.sleep.has_mask = arch_restarts_early;
    if (note.sleep.has_mask)
        note.sleep.mask = thread_signals(tid).blocked;
    return note;
}

/* If the sequel CALL has moved something, or has a timeout that is now out of date, turns it into
   its original, with all that has been moved.  So stops do not pile up sequels.  */
static bool take_back(struct system_call *call, const struct sequel_frame *frame)
{
    const int64_t result = call->result;
    const bool has_moved = result > 0 && frame->success.mask;

    if (!has_moved && (!frame->deadline || frame->kind == SEQUEL_BEFORE ||
                       !(is_interrupted(call) || may_have_cut_wait(call))))
        return false;
    *call = frame->original;
    if (has_moved)
        call->result = result + frame->success.addend;
    return true;
}

/* Takes back what can be of the thread's sequels, and returns the deadline that they had, or 0.
   This is done first so that, whenever the recorder is killed, the program gets a true result.  */
static uint64_t take_back_all(struct chain *chain)
{
    struct sequel_frame frame;
    uint64_t deadline = 0;

    while (!chain->kind && sequel_read_frame(chain->tid, &chain->last, &frame)) {
        deadline = deadline ? deadline : frame.deadline;
        if (take_back(&chain->last, &frame))
            chain->has_failed |= !arch_write_call(chain->tid, &chain->last);
        else
            chain->kind = (enum sequel_kind)frame.kind;
    }
    return deadline;
}

/* Or 0, if the call needs no sequel for its wait.  The rest of a transfer needs one even without a
   timeout: a handler with SA_RESTART would have ended the whole, and must end that.  */
static uint64_t find_deadline(const struct chain *chain, const struct call_note *note)
{
    const uint64_t timeout = timeout_of(chain);
    const uint64_t waited = timeout ? time_in_call(chain->tid, &note->latest) : 0;
    const bool has_result = !is_interrupted(&chain->call);

    if (!timeout)
        return has_result || chain->kind ? NO_DEADLINE : 0;
    /* A call that has a result, and was not seen asleep, may have waited all its time.  */
    if (has_result && !(note->sleep.mark && waited))
        return 0;
    return monotonic_time() + (waited < timeout ? timeout - waited : 0);
}

/* Returns whether the thread is now in a sequel.  */
static bool add_sequels(pid_t pid, pid_t tid, const struct system_call *call,
                        const struct call_note *note)
{
    struct chain chain = {pid, tid, .last = *call};
    uint64_t deadline = take_back_all(&chain);

    chain.call = arch_direct_call(tid, &chain.last);
    if (chain.call.number != chain.last.number && !chain_is_unconfined(&chain))
        return false;
    if (chain.call.result > 0)
        continue_transfer(&chain);
    if (is_interrupted(&chain.call) || may_have_cut_wait(&chain.call)) {
        deadline = deadline ? deadline : find_deadline(&chain, note);
        if (deadline)
            continue_wait(&chain, deadline);
    }
    return chain_start(&chain);
}

void call_continue(pid_t pid, pid_t tid, struct call_note *note)
{
    struct system_call call;
    bool ends_at_handler = note->ends_at_handler;

    if (arch_read_call(tid, &note->sleep, &call)) {
        const bool has_failed = call.result == -EINTR;

        call.result = has_failed ? RESTART : call.result;
        if (has_failed || (arch_restarts_early && call.result == RESTART_BY_BLOCK))
            arch_write_call(tid, &call);
        ends_at_handler |= add_sequels(pid, tid, &call, note) || call.result == RESTART;
    }
    *note = (struct call_note){.ends_at_handler = ends_at_handler};
}

bool call_is_cut(pid_t tid)
{
    struct system_call call;

    return arch_read_call(tid, &unseen, &call) && is_restart(call.result);
}

/* A signal for the whole process goes to its first thread, unless that blocks it.  */
static bool is_handler_due(pid_t pid, pid_t tid)
{
    const struct thread_signals own = thread_signals(tid);
    const uint64_t left_to_it = tid == pid ? UINT64_MAX : thread_signals(pid).blocked;

    return (own.pending | (own.pending_for_process & left_to_it)) & own.caught & ~own.blocked;
}

void call_refresh(pid_t pid, pid_t tid, const struct call_note *note)
{
    struct system_call call;
    struct sequel_frame frame;

    if (!note->ends_at_handler || !arch_read_call(tid, &unseen, &call) || !is_interrupted(&call))
        return;
    if (sequel_read_frame(tid, &call, &frame) && frame.deadline)
        add_sequels(pid, tid, &call, note);
    if (arch_restarts_early && is_handler_due(pid, tid) && arch_read_call(tid, &unseen, &call)) {
        call.result = -EINTR;
        arch_write_call(tid, &call);
    }
}

void call_see_through(pid_t tid, uint64_t *registers)
{
    struct system_call call;
    struct sequel_frame frame;

    if (!arch_read_call(tid, &unseen, &call))
        return;
    for (; sequel_read_frame(tid, &call, &frame); call = frame.original) {
        registers[MACHINE_LINK] = frame.original.link;
        registers[MACHINE_PC] = frame.original.pc;
        registers[MACHINE_SP] = frame.original.sp;
    }
}
