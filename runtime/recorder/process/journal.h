/* Reading the agents' journal, in step with the samples; see struct journal_entry.  */
#ifndef TAGPROF_RECORDER_PROCESS_JOURNAL_H
#define TAGPROF_RECORDER_PROCESS_JOURNAL_H

#include "lib/abi/channel.h"
#include "runtime/recorder/process/process.h"

/* The two clocks at one moment.  */
struct moment {
    uint64_t time;
    uint64_t ticks;
};

struct moment moment_now(void);

struct journal_reader {
    uint64_t next;
    uint64_t lost_before;    /* The position after the last entry that was written over unread.  */
    number_array unfinished; /* The positions before NEXT whose writers were interrupted.  */
};

struct journal {
    struct processes *processes;
    const struct journal_ring *rings; /* Null if there are no agents.  */
    struct journal_reader readers[JOURNAL_RINGS];
    struct moment first;
    struct moment latest;
};

/* Compares the clocks afresh.  */
void journal_synchronise(struct journal *journal);

/* An agent's TICKS on the recorder's clock, which its own may be set off from.  */
uint64_t journal_time_of(const struct journal *journal, uint64_t ticks);

/* Tells the threads and processes what happened up to TIME.  */
void journal_advance(struct journal *journal, uint64_t time);

/* False if a call of tagprof_set by this thread may have been lost since its last.  */
bool journal_knows(const struct journal *journal, pid_t tid, const struct thread *thread);

/* Reads what the stopped process PID has kept, through its thread TID.  */
void journal_recall(struct journal *journal, pid_t pid, pid_t tid, uint64_t anchor);
void journal_free(struct journal *journal);

#endif
