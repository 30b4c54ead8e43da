/* Keeping the unfinished recording fit to be read, in case the recorder is killed.  */
#include "runtime/recorder/run.h"

enum {
    SHORTEST_PAUSE = 1000000000, /* Between checkpoints, in nanoseconds.  */
    PAUSE_FOR_EACH_TAKEN = 20,   /* So they take a twentieth of the recorder's time at most.  */
};

void recorder_checkpoint(struct recorder *recorder)
{
    struct output *output = &recorder->output;
    const uint64_t now = monotonic_time();
    struct summary_record summary = {.status = STATUS_UNKNOWN,
                                     .wall = now - recorder->attributor.start_time};

    if (!recorder->checkpoint_due)
        recorder->checkpoint_due = now + SHORTEST_PAUSE;
    if (now < recorder->checkpoint_due || !output->temporary)
        return;

    output_begin_checkpoint(output);
    counting_preview(&recorder->counting);
    processes_write_symbols(&recorder->processes);
    timekeeper_sum_up(&recorder->timekeeper, now, &summary);
    recorder_write_summary(recorder, summary);
    output_end_checkpoint(output);

    const uint64_t pause = (monotonic_time() - now) * PAUSE_FOR_EACH_TAKEN;
    recorder->checkpoint_due = now + (pause > SHORTEST_PAUSE ? pause : SHORTEST_PAUSE);
}
