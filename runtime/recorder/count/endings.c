#include "runtime/recorder/count/endings.h"

#include "runtime/recorder/arch/arch.h"

struct ending *ending_of(struct endings *endings, uint32_t process)
{
    return TABLE_GET(&endings->by_process, process, struct ending);
}

void endings_judge(const struct endings *endings, struct output *output)
{
    for (uint32_t i = 0; i < table_count(&endings->by_process); i++) {
        const struct ending *ending = table_value(&endings->by_process, i);

        if (!ending->has_counted)
            continue;
        if (!ending->was_seen)
            output_notice(output, NOTICE_INEXACT,
                          "a process was killed, or ended or outlived the command with a thread "
                          "in mid-flight: the work in flight is missing or counted early");
        else if (ending->has_left_handler && MACHINE_SEES_SIGNAL_RETURN)
            output_notice(
                output, NOTICE_INEXACT,
                "a signal interrupted running code, and its handler did not return there, as "
                "with a long jump, a throw or a cancellation: the interrupted work is miscounted");
        else if (ending->has_left_handler)
            output_notice(
                output, NOTICE_INEXACT,
                "a signal interrupted running code, and on this architecture it cannot be seen "
                "whether its handler returned: if not, the interrupted work is miscounted");
    }
}
