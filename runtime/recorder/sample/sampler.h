/* Samples, and news of processes and their mappings, from perf_event_open.  An unprivileged user
   can follow a process's children only with one event for each CPU, so that is what this opens.  */
#ifndef TAGPROF_RECORDER_SAMPLE_SAMPLER_H
#define TAGPROF_RECORDER_SAMPLE_SAMPLER_H

#include "runtime/recorder/control/session.h"
#include "runtime/recorder/sample/brief-threads.h"
#include "runtime/recorder/sample/copy-size.h"
#include "runtime/recorder/sample/spooler.h"

struct feed {
    int descriptor;
    uint32_t event; /* Its number in the recording, or 0 for the news.  */
    enum feed_role role;
    uint32_t stack_copy;
};

struct sampler {
    struct attributor *attributor;
    bool with_stacks; /* Whole ones.  Without, a copy need only reach the tags.  */
    bool with_switches;
    cpu_array cpus;
    struct spooler spooler;
    ARRAY(struct feed) feeds;
    struct table feeds_by_id; /* The kernel's.  */
    struct copy_sizes copies;
    uint64_t settling_until; /* Or 0, if the feeds have not changed lately.  */

    struct brief_threads brief;
    bool is_substituting;
    uint64_t changed_at;  /* When that changed, by sampler_running_time, */
    uint64_t substituted; /* and how much of that time the substitutes had had by then.  */
    struct table substitute_samples; /* How many were kept, for each event's number.  */

    uint64_t taken; /* Of the first event, even while paused.  */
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
