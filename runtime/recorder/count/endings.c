#include "runtime/recorder/count/endings.h"

#include "runtime/recorder/arch/arch.h"

struct ending *ending_of(struct endings *endings, uint32_t process)
{
    return TABLE_GET(&endings->by_process, process, struct ending);
}

static void judge(const struct ending *ending, struct output *output)
{
    if (!ending->has_counted)
        return;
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

void endings_judge(const struct endings *endings, struct output *output)
{
    for (uint32_t i = 0; i < table_count(&endings->by_process); i++)
        judge(table_value(&endings->by_process, i), output);
}

struct judging {
    const struct table *present;
    struct output *output;
};

static bool keep_or_judge(void *state, const void *process, void *ending)
{
    const struct judging *judging = state;

    if (table_find(judging->present, process, sizeof(uint32_t)) != NO_INDEX)
        return true;
    judge(ending, judging->output);
    return false;
}

void endings_judge_past(struct endings *endings, const struct table *present, struct output *output)
{
    table_keep(&endings->by_process, keep_or_judge, &(struct judging){present, output});
}
