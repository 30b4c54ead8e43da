/* Why a recording's hottest code took the time that it did.  doc/models.md has the method.  Times
   are in nanoseconds.  The loading must keep code and moments.  */
#ifndef TAGPROF_MODEL_EXPLAIN_H
#define TAGPROF_MODEL_EXPLAIN_H

#include "lib/model/cache/machine.h"
#include "lib/profile/select.h"
#include "lib/format/recording.h"

enum cause {
    CAUSE_INSTRUCTIONS,
    CAUSE_MISPREDICTIONS,
    CAUSE_MEMORY,
    CAUSE_KERNEL, /* Page faults and system calls.  This one is measured.  */
    CAUSE_UNEXPLAINED,
    CAUSE_COUNTERS, /* tagprof's own, which are nobody's bottleneck.  */
    CAUSE_COUNT
};

extern const char *const cause_names[CAUSE_COUNT];

struct breakdown {
    double ns; /* Measured.  All else but the events is estimated.  */
    double causes[CAUSE_COUNT];
    double mispredictions;
    double misses[TAGPROF_LEVEL_COUNT];
    bool lacks_misses; /* The size of some of its data is unknown.  */
    double unsized;    /* In a sum, the time of the stretches for which that is so.  */
    double *events;    /* The samples of each.  */
};

/* The largest cause, unless that explains little; or the kernel if it has a third of the time,
   since that time is sure, and can mostly be avoided.  */
enum cause breakdown_bottleneck(const struct breakdown *breakdown);

/* In order of how much each says: the accesses to one array take the last that any of them has.  */
enum walk {
    WALK_NONE, /* It stays in one place.  */
    WALK_SEQUENTIAL,
    WALK_STRIDED, /* By a line or more, or by a distance that only the run knew.  */
    WALK_RANDOM,
    WALK_CURSORS,
    WALK_CHASE,
    WALK_COUNT
};

extern const char *const walk_names[WALK_COUNT];

/* The accesses of a loop to one array, or to the fields of one record.  */
struct data_use {
    uint32_t code;
    enum walk walk;
    bool writes;
    bool is_atomic;
    double width;     /* The bytes that it uses at each step.  */
    double stride;    /* 0 if it has none, or if that is unknown.  */
    double steps;     /* 0 without counts.  */
    double footprint; /* In bytes; 0 if it is unknown.  */
    bool is_sampled;  /* Otherwise the footprint is only that of one pass.  */
    double range;     /* The bytes that a masked index can reach, or 0.  */
    double band;      /* The bytes of a stride that passes cover, if each starts further on.  */
    double stalled;   /* The time measured just after its instructions.  */
    bool follows;     /* Another use sweeps the same data, a little ahead.  */
    uint32_t feeder;  /* The use that loads its cursors.  */
    number_array addresses;
    double grain;      /* The largest number that divides their distances.  */
    bool goes_one_way; /* They mostly rise, or mostly fall, in the course of time.  */
};

struct branch_use {
    uint32_t code;
    double runs;
    double taken; /* With many ways, the share of the likeliest; 0 if that is unknown.  */
    bool has_many_ways;
    bool is_call; /* It stands for the calls of its function.  */
    bool leaves_loop;
    bool is_regular; /* It took far less time than it would if it were random.  */
    double mispredictions;
    double ns;
};

/* Calls through pointers and computed gotos: no count tells which way they went.  */
static inline bool branch_lacks_ways(const struct branch_use *branch)
{
    return branch->has_many_ways && branch->taken == 0;
}

/* At code that no counted edge leads to.  */
struct arrivals {
    double runs;
    double wait; /* Beyond what the first instructions there take.  */
};

/* A loop without its inner loops, or what a function does outside its loops.  */
struct stretch {
    uint32_t code; /* Where it is.  */
    bool is_loop;
    bool has_code;
    bool is_counted;
    struct breakdown breakdown; /* Of all its samples that its counts are of, bar the kernel's.  */
    struct breakdown shown;     /* Of those that are selected.  */
    double stalled;             /* The time just after its accesses to moving data.  */
    double counting;            /* That just after tagprof's own instructions.  */
    /* The parts of its samples and of its instructions that are at steps that show refills.  */
    double refills;
    double usual_refills;
    struct arrivals calls;
    struct arrivals gotos; /* Computed ones.  */
    double rounds;
    double entries;
    double instructions;
    double divisions;
    double round_length; /* In instructions.  */
    double recurrence;   /* The cycles that each round must wait for the one before.  */
    double call_length;  /* Of its function, as far as that is known; or 0.  */
    ARRAY(struct data_use) uses;
    ARRAY(struct branch_use) branches;
    const char *stated; /* Its pattern, if a pragma gives one.  */
    double stated_ns;
};

struct explained_tag {
    struct profile_tag tag;
    struct breakdown breakdown;
    size_t depth;                /* Of its level.  */
    size_t rank;                 /* Within that.  */
    const struct stretch *worst; /* That has the most of its bottleneck.  */
    bool is_averaged;            /* That stretch also ran for others of its level.  */
};

/* A call of a library function.  */
struct library_call {
    uint32_t name; /* As the caller knows it, if the stack has that; or NO_INDEX.  */
    uint32_t code; /* Of the call; or without a stack, of the function.  */
    bool has_stack;
};

/* Library calls that each stream whole arrays through memory, one after another.  */
struct call_chain {
    uint32_t caller; /* The code of one of the calls, or NO_INDEX without stacks.  */
    ARRAY(struct library_call) calls;
    double ns;
    double memory;
};

/* Where some of a tag's time is blocked.  */
struct wait_place {
    enum thread_activity state;
    const char *line; /* The user's own, or null.  */
    double ns;
};

/* A tag, or with no level the whole selection, that is blocked for longer than it runs.  */
struct waiting_tag {
    struct profile_tag tag;
    double wall;
    double blocked;
    struct wait_place places[3]; /* The longest first.  */
};

struct explanation {
    struct profile *profile;
    const condition_array *conditions;
    const tagprof_machine *machine;
    struct breakdown whole;
    ARRAY(struct stretch *) stretches; /* The hottest first, as are the tags of each level.  */
    ARRAY(struct explained_tag) tags;
    ARRAY(struct call_chain) chains;
    ARRAY(struct waiting_tag) waiting;
    ARRAY(char *) mistakes; /* Why stated patterns were ignored.  */
    struct arena arena;
};

/* Why the profile cannot be explained, or null.  */
const char *explanation_lack(const struct profile *profile);

/* Explains the samples that CONDITIONS select.  The arguments must outlast EXPLANATION.  */
void explain(struct explanation *explanation, struct profile *profile,
             const condition_array *conditions, const tagprof_machine *machine);
void explanation_free(struct explanation *explanation);

/* waiting.c: the first is part of explain.  The second gives null for a TAG that mostly runs.  */
void find_waiting_tags(struct explanation *explanation);
const struct waiting_tag *waiting_tag_of(const struct explanation *explanation,
                                         struct profile_tag tag);

#endif
