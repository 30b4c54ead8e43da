/* Sampling threads and processes that end within a few periods.

   The kernel gives each new thread a whole period to go, and drops what is left of one at its end.
   So a thread loses about one sample, and a brief one all that it had.  While that matters,
   substitutes take over from the usual events.  Where that is permitted they sample each CPU as a
   whole, which misses nothing.  Elsewhere they sample the threads more often, and only a part of
   their samples is kept, so that each stands for the usual period.  */
#ifndef TAGPROF_RECORDER_SAMPLE_BRIEF_THREADS_H
#define TAGPROF_RECORDER_SAMPLE_BRIEF_THREADS_H

#include "runtime/recorder/sample/attribute.h"

enum {
    FINER = 4 /* How many times more often.  With the default frequency, that is perf's own.  */
};

enum feed_role {
    FEED_CONSTANT, /* It has no substitute.  */
    FEED_USUAL,
    FEED_OF_CPU, /* These two are the substitutes.  */
    FEED_FINER
};

struct brief_threads {
    enum feed_role substitute; /* FEED_CONSTANT if there is none.  */
    uint64_t ended;            /* Threads of any length.  */
    uint64_t last_end;         /* Its time.  */
    uint32_t debt; /* The samples that must come before those that were lost do not matter.  */
    bool are_many;
};

/* An event that is sampled very often needs none, and a change would spoil an exact count.  */
bool brief_substitutes_for(const struct brief_threads *brief, const struct event *event);

/* Sees which kind this user may have for EVENTS, which are tried on CPU.  */
void brief_choose_substitute(struct brief_threads *brief, const event_array *events, int cpu);

void brief_note_end(struct brief_threads *brief, uint64_t time);
void brief_note_sample(struct brief_threads *brief);

/* Whether the substitutes should be sampling at TIME.  */
bool brief_need_substitutes(const struct brief_threads *brief, uint64_t time);

/* Whether SAMPLE, from a feed with that ROLE, belongs in the recording.  */
bool sample_is_kept(struct processes *processes, const struct sample *sample, enum feed_role role);

#endif
