/* Looking at a process's threads as it ends; see struct ending.  */
#include "runtime/recorder/counting.h"

#include <signal.h>

struct ending *ending_of(struct counting *counting, uint32_t process)
{
    return TABLE_GET(&counting->endings, process, struct ending);
}

static bool may_stay_in_call(const struct stack_frame *frame)
{
    const struct dictionary_function *function = frame->function;

    /* Only a segment's last instruction can be such a call.  */
    if (frame->interrupted || frame->address + 1 != frame->range->end ||
        (frame->range != array_last(&function->ranges) && frame->range[1].kind == RANGE_CODE &&
         frame->range[1].edge == frame->range->edge))
        return false;
    for (size_t i = 0; i < function->link_kinds.count; i++)
        if (function->graph.edges.items[function->segment_count + i].from ==
                segment_end_node(frame->range->edge) &&
            (function->link_kinds.items[i] == LINK_CALL ||
             function->link_kinds.items[i] == LINK_SETJMP))
            return true;
    return false;
}

static bool is_at_rest(struct process *process, const struct stack_copy *copy)
{
    struct call_stack stack = {0};
    bool at_rest = true;

    unwind(process, copy, EXIT_STACK_COPY / sizeof(uint64_t), &stack);
    ARRAY_EACH (frame, &stack.frames)
        if (frame->range && (frame->function->flags & FUNCTION_COUNTED))
            at_rest &= may_stay_in_call(frame);
    array_free(&stack.frames);
    return at_rest;
}

/* The thread stays stopped: resumed, it could see the interruption in its last moments.  */
static bool stop_at_rest(struct counting *counting, struct process *process, pid_t tid)
{
    struct stopped_thread stopped;
    struct stack_copy copy = {0};
    byte_array bytes = {0};

    if (thread_has_ended(process->pid, tid))
        return true;
    if (!thread_stop(process->pid, tid, &stopped))
        return thread_has_ended(process->pid, tid);
    array_push(&counting->stopped, stopped);
    counting->stopped_at = monotonic_time();

    bool at_rest = thread_read(&stopped, &copy, &bytes) && is_at_rest(process, &copy);
    array_free(&bytes);
    return at_rest;
}

static void note_handlers(struct ending *ending, pid_t tid)
{
    /* The C library takes the first two real-time signals, and the agent's timer one more.  */
    const uint64_t cancellation = 1ULL << (__SIGRTMIN - 1);
    const uint64_t not_the_programs = cancellation | cancellation << 1 | 1ULL << (SIGURG - 1);
    char *text = proc_status(tid, "SigCgt");
    uint64_t caught = text ? strtoull(text, NULL, 16) : UINT64_MAX;

    ending->handles_signals = caught & ~not_the_programs;
    ending->cancels_threads = caught & cancellation;
    free(text);
}

bool asker_is_at_rest(const struct target *target)
{
    const struct message *message = target->message;
    struct stack_copy own = {message->state, message->stack, message->request < REQUEST_EXITING};

    return own.state.stack_size <= sizeof message->stack && is_at_rest(target->process, &own);
}

void witness_ending(struct counting *counting, struct target *target)
{
    const struct slab_entry *asker = &target->asker;
    const bool may_stop_others = target->message->request == REQUEST_EXITING;
    const bool is_paused = process_is_paused(counting->processes, target->process);
    bool at_rest = is_paused || asker_is_at_rest(target);

    for (uint32_t slab = 0; slab < session_slab_count(counting->session); slab++) {
        const struct slab_entry *entry = &counting->session->control->slabs[slab];
        if (is_paused || !is_slab_of(counting->session, slab, asker->process))
            continue;
        if (entry->tid != asker->tid)
            at_rest = at_rest && (may_stop_others && entry->pid == asker->pid
                                      ? stop_at_rest(counting, target->process, entry->tid)
                                      : thread_has_ended(entry->pid, entry->tid));
        seal_slab(counting, slab);
    }

    struct ending *ending = ending_of(counting, asker->process);
    ending->was_seen = at_rest;
    note_handlers(ending, asker->tid);
}

void resume_stopped_threads(struct counting *counting)
{
    ARRAY_EACH (stopped, &counting->stopped)
        thread_resume(stopped);
    counting->stopped.count = 0;
}

void judge_endings(struct counting *counting)
{
    struct output *output = counting->processes->output;

    for (uint32_t i = 0; i < table_count(&counting->endings); i++) {
        const struct ending *ending = table_value(&counting->endings, i);
        if (ending->has_counted && !ending->was_seen)
            output_notice(output, NOTICE_INEXACT,
                          "a process was killed, or ended or outlived the command with a thread "
                          "in mid-flight: the work in flight is missing or counted early");
        else if (ending->made_long_jump && ending->handles_signals)
            output_notice(
                output, NOTICE_INEXACT,
                "a process handles signals, and made a long jump or ended a thread: if it "
                "did so in a handler, the interrupted work is miscounted");
        else if (ending->was_cancellable && ending->cancels_threads)
            output_notice(output, NOTICE_INEXACT,
                          "a thread may have been cancelled asynchronously: its work in flight is "
                          "miscounted");
    }
}
