/* Looking at a process's threads as it ends; see struct ending.  */
#include "runtime/recorder/count/standstill.h"

#include "runtime/recorder/arch/arch.h"

#include <signal.h>

struct ending *ending_of(struct counting *counting, uint32_t process)
{
    return TABLE_GET(&counting->endings, process, struct ending);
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

/* The other threads stay stopped: resumed, they could see the interruption in their last moments.
   An exec may fail, and so must find nothing in flight.  */
static bool see_threads(struct counting *counting, struct target *target)
{
    const bool is_exit = target->message->request == REQUEST_EXITING;
    struct edge edge = edge_begin(counting, target, is_exit ? STOP_ALL : STOP_NONE);
    const bool is_settled = is_exit || !edge.debts.count;

    counting->halted_at = monotonic_time();
    if (is_exit)
        edge_close_window(&edge);
    for (uint32_t slab = 0; slab < session_slab_count(counting->session); slab++)
        if (is_slab_of(counting->session, slab, target->asker.process))
            seal_slab(counting, slab);
    return edge_end(&edge) && is_settled;
}

void witness_ending(struct counting *counting, struct target *target)
{
    struct ending *ending = ending_of(counting, target->asker.process);

    ending->was_seen =
        process_is_paused(counting->processes, target->process) || see_threads(counting, target);
    note_handlers(ending, target->asker.tid);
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
        else if (ending->has_counted && ending->handles_signals &&
                 arch_increment_is_interruptible())
            output_notice(output, NOTICE_INEXACT,
                          "a process handles signals, and this processor has no atomic addition: a "
                          "handler that ran the code it interrupted may have lost counts");
        else if (ending->was_cancellable && ending->cancels_threads)
            output_notice(output, NOTICE_INEXACT,
                          "a thread may have been cancelled asynchronously: its work in flight is "
                          "miscounted");
    }
}
