/* Samples, and news of processes and their mappings, from perf_event_open.  An unprivileged user
   can follow a process's children only with one event for each CPU, so that is what this opens.  */
#ifndef TAGPROF_RECORDER_SAMPLE_SAMPLER_H
#define TAGPROF_RECORDER_SAMPLE_SAMPLER_H

#include "runtime/recorder/control/session.h"
#include "runtime/recorder/sample/attribute.h"
#include "runtime/recorder/sample/copy-size.h"
#include "runtime/recorder/sample/spooler.h"

struct event_source {
    int descriptor;
    uint32_t event;  /* Its number in the recording, or 0 for the news.  */
    bool is_reserve; /* It takes the larger copies, and is off until those are needed.  */
};

struct sampler {
    struct attributor *attributor;
    bool with_stacks; /* Whole ones.  Without, a copy need only reach the tags.  */
    bool with_switches;
    cpu_array cpus;
    struct spooler spooler;
    ARRAY(struct event_source) sources;
    struct table events; /* The recording's number for each of the kernel's ids.  */
    struct copy_sizes copies;
    uint64_t taken; /* Of the first event, even while paused.  */
    uint64_t ended_threads;
    uint64_t lost;
    uint64_t throttled;
};

/* Starts when PID executes its program.  EVENTS may be empty.  This raises the recorder's limit on
   descriptors, so the command must have been forked already.  */
bool sampler_open(struct sampler *sampler, const event_array *events, pid_t pid,
                  struct failure *failure);

/* Starts at once in each of THREADS that is still alive, and in all that they go on to create.
   There is no news of the threads and mappings that exist already.  */
bool sampler_attach(struct sampler *sampler, const event_array *events, const index_array *threads,
                    struct failure *failure);

/* The same for more threads, later.  It does nothing if the sampler could not be opened.  */
bool sampler_add_threads(struct sampler *sampler, const event_array *events,
                         const index_array *threads, struct failure *failure);

/* The nanoseconds for which the threads have had a CPU, whether they have ended or not.  */
uint64_t sampler_running_time(const struct sampler *sampler);

/* Has all samples from now on take the larger copy of their stacks, if they do not already.  */
void sampler_enlarge_copies(struct sampler *sampler);

/* Handles, in order of time, everything that has happened so far.  */
void sampler_drain(struct sampler *sampler);

/* The same, and then the agents' own samples and their journal.  An agent's request may be about to
   change what those mean, so this comes before each.  */
void sampler_catch_up(struct sampler *sampler, struct session *session);

/* After the last drain: completes the number lost, and tells OUTPUT what was missed, and why; and
   the pace of cycles.  SUMMARY has the times, and gets the samples that were due.  */
void sampler_finish(struct sampler *sampler, const event_array *events,
                    struct summary_record *summary, struct output *output);
void sampler_close(struct sampler *sampler);

#endif
