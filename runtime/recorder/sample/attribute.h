/* From a sample's registers and stack to its tags.  */
#ifndef TAGPROF_RECORDER_SAMPLE_ATTRIBUTE_H
#define TAGPROF_RECORDER_SAMPLE_ATTRIBUTE_H

#include "runtime/recorder/process/frame-pointers.h"
#include "runtime/recorder/process/journal.h"
#include "runtime/recorder/sample/teams.h"
#include "runtime/recorder/sample/events.h"

struct sample {
    uint32_t event;
    pid_t pid;
    pid_t tid;
    uint32_t cpu;
    uint64_t time;
    struct stack_copy stack; /* In user mode.  */
    struct return_chain chain;
    uint64_t interrupted_at; /* If the kernel says so; a precise event is taken a little earlier. */
    bool is_in_kernel;
    uint64_t address; /* Of data, if the event gives one.  */
};

struct attributor {
    struct processes *processes;
    struct journal journal;
    bool with_stacks;
    bool with_addresses;
    const event_array *events;
    uint64_t start_time;
    uint64_t last_time;
    struct call_stack stack;
    nested_tag_array tags;
    struct teams teams;
    number_array tag_numbers;
};

/* Writes SAMPLE to the recording.  Its stack goes no further.  If the stack is cut, returns the
   address up to which the copy should have gone (see call_stack_needed_end), and otherwise 0.  */
uint64_t attribute_sample(struct attributor *attributor, const struct sample *sample);
/* The two steps of that, for stacks that were not taken by an event.  The first replaces the
   attributor's stack, which may be edited before the second.  SET_TAG is a short one.  */
struct attribution {
    uint32_t frame; /* These two are the recording's numbers.  */
    uint32_t tag_set;
    enum sample_flags flags;
};

uint64_t attributor_unwind(struct attributor *attributor, const struct sample *sample);
struct attribution attributor_describe(struct attributor *attributor, const struct sample *sample,
                                       uint32_t set_tag);

/* The recording's number for the Nth frame of that stack, as called from the made-up CALLER.  */
uint32_t attributor_lone_frame(struct attributor *attributor, pid_t pid, size_t n,
                               const char *caller);

/* And for the frame of what tagprof does in a process.  */
uint32_t attributor_own_frame(struct attributor *attributor);

/* Whether PROCESS has a tag, or code that has.  */
bool process_has_tags(const struct process *process);

void attributor_free(struct attributor *attributor);

#endif
