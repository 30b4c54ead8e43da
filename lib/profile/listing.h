/* A function's machine code and flow graph, with their counts.  The loading must keep code.  */
#ifndef TAGPROF_PROFILE_LISTING_H
#define TAGPROF_PROFILE_LISTING_H

#include "lib/isa/instruction.h"
#include "lib/profile/costs.h"
#include "lib/profile/module.h"

#define UNKNOWN_COUNT (-1)

struct listed_instruction {
    uint64_t address;
    const char *text; /* Lasts as long as the profile.  */
    uint32_t code;
    uint32_t tags;
    uint32_t block;      /* NO_INDEX outside instrumented code.  */
    bool is_added;       /* By tagprof.  */
    bool is_conditional; /* A branch that may not be taken.  */
    int64_t count;
    double taken;         /* How often it was, as a part of COUNT; or below 0.  */
    const uint8_t *bytes; /* These too last as long as the profile.  */
    size_t size;
    uint64_t target;    /* Of a jump or a call, or 0.  */
    bool falls_through; /* At once, or after a call.  */
    uint32_t edge;      /* Of its function's graph, which has its count.  */
};

struct listed_block {
    int64_t count;
    uint32_t counter; /* Or NO_INDEX.  */
    bool is_present;  /* Otherwise it only stands for a counted loop.  */
    double taken;     /* The chance of its conditional branch, or below 0.  */
    double trips;     /* If it heads a loop that ran, the rounds for each entry; or 0.  */
};

/* Between two blocks.  */
struct listed_edge {
    uint32_t from;
    uint32_t to;
    int64_t count;
    uint32_t counter; /* NO_INDEX if it is in the spanning tree.  */
    bool is_branch;
    bool leads_back;
    uint32_t number; /* In its function's graph.  */
};

struct listing {
    const struct isa *isa;                         /* Null if the code cannot be decoded.  */
    ARRAY(struct listed_instruction) instructions; /* None if the code is missing.  */
    ARRAY(struct listed_block) blocks;
    ARRAY(struct listed_edge) edges;
};

/* Tells compiled functions apart.  It has no padding.  */
struct compiled_function {
    uint32_t module;
    uint32_t symbol;
    uint32_t copy;
};

static inline struct compiled_function compiled_function_of(const struct code *code)
{
    return (struct compiled_function){code->module, code->symbol, code->copy};
}

struct hot_function {
    struct compiled_function function;
    uint32_t label;
    uint64_t address;      /* Of a sample in it, or 0.  */
    double cost;           /* In the main metric.  */
    uint64_t instructions; /* If those are not the main metric.  */
};

typedef ARRAY(struct hot_function) hot_function_array;

/* Those that have accepted costs, the costliest first.  */
hot_function_array find_hot_functions(struct selector *selector);

/* Those of CONDITIONS that choose among the runs of FUNCTION, to be freed: the ones on threads, on
   phases, and on its callers' tags.  A tag that is written in it marks some of its instructions,
   and those are shown among the rest.  */
condition_array conditions_on_runs(struct profile *profile, const condition_array *conditions,
                                   struct compiled_function function);

/* Its counts are those of the runs that CONDITIONS choose.  */
void listing_make(struct listing *listing, struct profile *profile,
                  const condition_array *conditions, const struct hot_function *hot);
void listing_free(struct listing *listing);

/* Gives code that was not instrumented the blocks and edges that its jumps show, without counts. */
void listing_guess_blocks(struct listing *listing);

/* Why a listing has no instructions.  */
const char *listing_absence(const struct profile *profile);

#endif
