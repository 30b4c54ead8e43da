/* The tags that a thread's stack shows it to be under.  */
#ifndef TAGPROF_RECORDER_SAMPLE_STACK_TAGS_H
#define TAGPROF_RECORDER_SAMPLE_STACK_TAGS_H

#include "runtime/recorder/process/unwind.h"

/* Outermost first.  The last at each level is the one in force.  Names may be pieces of longer
   texts, and last until the next record from the kernel or an agent.  */
struct nested_tag {
    const char *level;
    const char *name;
    size_t length;
};

typedef ARRAY(struct nested_tag) nested_tag_array;

bool nested_tags_are_same(const struct nested_tag *one, const struct nested_tag *other);

/* The tag that tagprof_map_code gave to FRAME's code, if any.  */
struct tag_record mapped_tag(const struct process *process, const struct stack_frame *frame);

/* Replaces TAGS.  SET_TAG is the thread's short one from tagprof_set, and STACK was unwound from
   COPY.  Returns whether that showed enough to be sure of them.  */
bool find_stack_tags(const struct process *process, uint32_t set_tag,
                     const struct call_stack *stack, const struct stack_copy *copy,
                     nested_tag_array *tags);

/* For a COPY that came without the tag register: fills that in where a frame has kept its value. */
void recall_tag_register(struct call_stack *stack, const struct stack_copy *copy);

/* Replaces NUMBERS with those of the TAGS that are in force.  Each has those that enclose it as its
   parameter WITHIN_KEY.  */
void number_tags(struct output *output, const nested_tag_array *tags, number_array *numbers);

#endif
