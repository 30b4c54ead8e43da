#include "runtime/recorder/count/endings.h"

#include "runtime/recorder/arch/arch.h"
#include "runtime/recorder/kernel/proc.h"

#include <signal.h>

struct ending *ending_of(struct endings *endings, uint32_t process)
{
    return TABLE_GET(&endings->by_process, process, struct ending);
}

void ending_note_handlers(struct ending *ending, pid_t tid)
{
    /* The C library takes the first two real-time signals, and the agent's sampling one more.  */
    const uint64_t cancellation = 1ULL << (__SIGRTMIN - 1);
    const uint64_t not_the_programs = cancellation | cancellation << 1 | 1ULL << (SIGURG - 1);
    char *text = proc_status(tid, "SigCgt");
    uint64_t caught = text ? strtoull(text, NULL, 16) : UINT64_MAX;

    ending->handles_signals = caught & ~not_the_programs;
    ending->cancels_threads = caught & cancellation;
    free(text);
}

void endings_judge(const struct endings *endings, struct output *output)
{
    for (uint32_t i = 0; i < table_count(&endings->by_process); i++) {
        const struct ending *ending = table_value(&endings->by_process, i);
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
