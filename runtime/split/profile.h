/* What a recording gets to see of pipelines: a tag for each stage and each call, and the flows
   between them.  None of it depends on whether anything records.  */
#ifndef TAGPROF_SPLIT_PROFILE_H
#define TAGPROF_SPLIT_PROFILE_H

#include "machine.h" /* From lib/abi/arch.  */
#include "runtime/split/stage.h"

/* The library is built to leave the tag register alone, so it always has the program's tags.  */
static inline uint64_t profile_tags(void)
{
    register uint64_t tags __asm__(MACHINE_TAG_REGISTER);

    __asm__ volatile("" : "=r"(tags));
    return tags;
}

static inline void profile_set_tags(uint64_t value)
{
    register uint64_t tags __asm__(MACHINE_TAG_REGISTER) = value;

    __asm__ volatile("" : : "r"(tags) : "memory");
}

struct stage_name {
    const struct split_site *first;
    const struct split_site *last;
};

enum {
    NAME_SIZE = 600,
    REMEMBERED_WRITES = 128
};

struct stage_name name_of_stage(const struct stage *stage);

/* Returns TEXT, which has NAME_SIZE bytes.  */
char *spell_stage(struct stage_name name, char *text);

uint64_t profile_stage_tag(const struct stage *stage);

/* The library's own work.  */
enum task {
    TASK_SPLIT,
    TASK_MERGE,
    TASK_COUNT
};

/* What the register is to hold during a call or a task.  Setting it costs a piece far less than
   tagprof_enter would.  */
uint64_t profile_call_tags(struct split_site *site);
uint64_t profile_task_tags(const struct stage *stage, enum task task);

/* The latest writes of a pipeline, as a ring.  With a zero count it is empty.  */
struct flow_history {
    size_t count;
    struct past_write {
        struct shape memory;
        const struct split_site *site;
        struct stage_name stage;
    } writes[REMEMBERED_WRITES];
};

/* Declares a flow to each call of STAGE from the last that wrote each of its arguments.  */
void profile_flows(struct flow_history *history, const struct stage *stage);

#endif
