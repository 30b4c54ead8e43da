/* How the recorded threads spent their lives: on a CPU, waiting for one, or blocked.

   No one source has it all.  A parent is told the CPU time of the children that it waits for, but
   not that of orphans.  Perf events have every thread's, but not what part was the kernel's.  Only
   /proc has the wait for a CPU, and only while a thread lives; so that is looked at now and then,
   and the time that was not seen is taken to have gone like the rest.  */
#ifndef TAGPROF_RECORDER_SAMPLE_TIMEKEEPER_H
#define TAGPROF_RECORDER_SAMPLE_TIMEKEEPER_H

#include "runtime/recorder/sample/sampler.h"

struct timekeeper {
    struct sampler *sampler;
    struct processes *processes;
    uint64_t stolen;                  /* The machine's, at the start.  */
    uint64_t due;                     /* When to look again.  */
    struct scheduled_times scheduled; /* What has been seen.  */
    struct cpu_times modes;
};

void timekeeper_start(struct timekeeper *keeper);

/* For a thread that is older than the recording: leaves out its time so far.  */
void timekeeper_adopt(struct timekeeper *keeper, pid_t pid, pid_t tid);

/* Looks at all threads, if it is time to; or at one, whatever the time.  */
void timekeeper_attend(struct timekeeper *keeper);
void timekeeper_look_at(struct timekeeper *keeper, pid_t pid, pid_t tid);

/* Completes the times in SUMMARY, as of END.  It has those of the processes that were waited for.
 */
void timekeeper_sum_up(struct timekeeper *keeper, uint64_t end, struct summary_record *summary);

#endif
