/* One compiled function, while it is being explained.  */
#ifndef TAGPROF_MODEL_ROUTINE_H
#define TAGPROF_MODEL_ROUTINE_H

#include "lib/isa/instruction.h"
#include "lib/model/explain/explain.h"
#include "lib/profile/listing.h"

/* What is known of each instruction of the listing.  */
struct step {
    struct effect effect;
    double ns;          /* Of the samples at it, which mostly stand for the instruction before.  */
    uint32_t use;       /* In its block's stretch, or NO_INDEX.  */
    bool loads_target;  /* Of a jump or a call.  */
    bool shows_refills; /* Only a branch that is random some of the time leads to it.  */
};

/* Whether it goes to data that are neither the stack's nor a constant, as those do whose addresses
   are sampled.  */
static inline bool reaches_heap(const struct effect *effect)
{
    const struct data_operand *place = &effect->place;

    return place->is_present && place->base != STACK_REGISTER &&
           (place->base != NO_REGISTER || place->index != NO_REGISTER);
}

struct block {
    index_array steps;                     /* Without tagprof's own.  */
    ARRAY(const struct listed_edge) edges; /* Its ways on: a part of the listing's array.  */
    double runs;                           /* 0 without counts.  */
    uint32_t loop;                         /* The innermost.  */
    double ns;
    bool has_counter; /* Or other instructions of tagprof's.  */
};

/* Loop 0 is the whole function.  */
struct loop {
    uint32_t header;
    uint32_t parent;
    index_array blocks;      /* Its own.  */
    struct stretch *stretch; /* Null if it has no samples.  */
};

struct sampled_address {
    uint64_t place; /* Of the instruction.  */
    uint64_t address;
    enum access_kind access;
};

/* The samples of one event at one place.  */
struct samples {
    struct place place;
    uint32_t event; /* Its position among the events.  */
    double count;
    double ns; /* 0 for all but the first event.  */
    /* The caller of the place's code is then where the thread entered the kernel, and the samples
       belong to the stretch there.  */
    bool is_in_kernel;
    /* Explaining their routine sets these.  */
    struct stretch *stretch;
    uint32_t step;      /* That they count for, or NO_INDEX.  */
    bool shows_refills; /* As that step does.  */
};

/* One sample of the first event.  */
struct timed_sample {
    uint32_t place;
    uint32_t routine;  /* NO_INDEX if it is not selected.  */
    uint32_t previous; /* The one before it in its thread, or NO_INDEX.  */
};

typedef ARRAY(struct timed_sample) timed_sample_array;

struct routine {
    struct hot_function hot;
    double samples; /* Of the first event, outside the kernel.  */
    ARRAY(struct samples) sampled;
    ARRAY(struct sampled_address) addresses;
    double stays; /* Its samples that follow another of its own in their thread,  */
    double turns; /* and those that follow one elsewhere.  */
    double call_length;
    double streaming_share; /* Of a library function's time: see chains.c.  */
    bool has_gotos;         /* Computed ones, or jumps to other functions through pointers.  */
    /* These last only while it is being explained.  */
    struct listing listing;
    struct step *steps;
    struct block *blocks;
    ARRAY(struct loop) loops;
    struct table places; /* The step at each address.  */
};

typedef ARRAY(struct routine) routine_array;

/* Lists and decodes its code, and finds its loops.  */
void routine_open(struct routine *routine, struct profile *profile,
                  const condition_array *conditions);
void routine_close(struct routine *routine);

/* The step at an ADDRESS, or NO_INDEX; and the loop of that, which is 0 for none.  */
uint32_t routine_step_at(const struct routine *routine, uint64_t address);
uint32_t routine_loop_at(const struct routine *routine, uint64_t address);
bool routine_loop_has(const struct routine *routine, uint32_t loop, uint32_t block);

/* How often a loop was entered; 0 without counts.  */
double routine_entries(const struct routine *routine, uint32_t loop);

/* The code that stands for a loop: its `for` or `while`, or for loop 0 the function's start.
   NO_INDEX if it has no instructions.  */
uint32_t find_loop_line(const struct routine *routine, const struct profile *profile,
                        uint32_t number);

/* Marks the loads of their targets, and returns how many it made whose ends the graph does not
   show.  */
double find_pointer_jumps(struct routine *routine);

/* Fills in the arrivals of what is outside its loops.  */
void find_arrivals(struct routine *routine, const tagprof_machine *machine);

/* The time at the start of a BLOCK, where the wait for a misprediction shows.  */
double refill_time(const struct routine *routine, const struct block *block);

/* Once its time is split, and all the CALLS and jumps through pointers are known.  */
void blame_pointer_calls(struct stretch *stretch, const tagprof_machine *machine, double calls);

/* These fill in a loop's stretch, and must be called in this order.  The first follows its code, to
   find how it walks through data; the second adds the sampled addresses to that; the third finds
   the pragmas of all its loops.  The last must have inner loops before outer ones.  */
void trace_loop(struct routine *routine, uint32_t loop, double line);
void find_footprints(struct routine *routine, uint32_t loop);
void apply_stated_patterns(struct routine *routine, struct explanation *explanation);
void split_time(struct routine *routine, uint32_t loop, const tagprof_machine *machine);

/* Puts its uses and branches in order, the costliest first, after which steps no longer find them.
 */
void rank_details(struct stretch *stretch);

/* What the model gives for a stretch's data, beside instructions that take so long; data of unknown
   size are taken to be in no cache.  Also fills in the misses.  */
double memory_time(struct stretch *stretch, const tagprof_machine *machine, double instructions);

/* What it would add if others took all of the shared cache, as they may at any time.  */
double eviction_time(const struct stretch *stretch, const tagprof_machine *machine);

/* What it would take if no irregular miss overlapped another, as after a misprediction or a return.
 */
double serial_time(const struct stretch *stretch, const tagprof_machine *machine);

/* The time just after the accesses whose data may not fit the first cache.  */
double suspect_time(const struct stretch *stretch, const tagprof_machine *machine);

/* Sums up the samples that the conditions select: in all, by tag, and for each stretch.  */
void sum_up(struct explanation *explanation, const routine_array *routines);
void add_samples(struct breakdown *breakdown, const struct samples *at);
double *new_events(struct explanation *explanation);

/* The first of these comes before the routines are explained, and the second after.  */
void find_call_lengths(routine_array *routines, const struct explanation *explanation);
void find_chains(struct explanation *explanation, routine_array *routines,
                 const timed_sample_array *samples);

#endif
