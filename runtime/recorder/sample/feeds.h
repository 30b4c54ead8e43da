/* The perf events that fill the sampler's rings, and which of them are on.  A thread can only
   inherit events that exist, so each that might be wanted later is opened from the start.  */
#ifndef TAGPROF_RECORDER_SAMPLE_FEEDS_H
#define TAGPROF_RECORDER_SAMPLE_FEEDS_H

#include "runtime/recorder/sample/sampler.h"

/* The news of threads and mappings, which is event 0.  */
extern const struct event news_event;

/* For thread TID and all that it goes on to create.  It is no failure if that has ended.  */
bool feeds_follow_thread(struct sampler *sampler, const event_array *events, pid_t tid,
                         enum event_start start, struct failure *failure);

/* The substitutes for whole CPUs, if that is the sampler's kind.  */
bool feeds_follow_cpus(struct sampler *sampler, const event_array *events, struct failure *failure);

/* Has all samples from now on take the larger copy of their stacks, if they do not already.  */
void feeds_enlarge_copies(struct sampler *sampler);

/* Changes to the substitutes, or back, if it is TIME to.  */
void feeds_review(struct sampler *sampler, uint64_t time);

/* Those of the recording's event with this NUMBER.  The count and the time leave out the
   substitutes.  */
struct event_totals feeds_totals(const struct sampler *sampler, uint32_t number);

/* The part of sampler_running_time for which the substitutes were on.  */
uint64_t feeds_substituted_time(const struct sampler *sampler);

#endif
