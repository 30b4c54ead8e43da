/* Samples, and news of processes and their mappings, from perf_event_open.  An unprivileged user
   can follow a process's children only with one event for each CPU, so that is what this opens.  */
#ifndef TAGPROF_RECORDER_SAMPLER_H
#define TAGPROF_RECORDER_SAMPLER_H

#include "runtime/recorder/attribute.h"
#include "runtime/recorder/events.h"
#include "runtime/recorder/ring.h"

struct sampled_cpu {
    int number;
    int descriptor; /* Of the event that owns the ring and reports the news.  */
    struct ring ring;
};

struct sampler {
    struct attributor *attributor;
    ARRAY(struct sampled_cpu) cpus;
    ARRAY(int) descriptors;
    struct table events; /* The recording's number for each of the kernel's ids.  */
    uint64_t lost;
    uint64_t throttled;
};

/* Starts when PID executes its program.  EVENTS may be empty.  */
bool sampler_open(struct sampler *sampler, const event_array *events, pid_t pid,
                  struct failure *failure);

/* Handles, in order of time, everything that has happened so far.  */
void sampler_drain(struct sampler *sampler);
void sampler_close(struct sampler *sampler);

#endif
