/* tagprof's cache and branch models, for query optimisers.  Link with
   `pkg-config --libs tagprof-model`; tagprof-model(3) has an example.

   Sizes are in bytes, and times in nanoseconds.  Nothing here prints, exits or keeps global state.
   Once made, machines and patterns may be shared by any number of threads.  */
#ifndef TAGPROF_MODEL_H
#define TAGPROF_MODEL_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct tagprof_machine tagprof_machine;
typedef struct tagprof_pattern tagprof_pattern;

/* A function that fails returns null or false, and fills this in if it is given one.  */
struct tagprof_model_error {
    char message[512];
    size_t offset; /* Of the mistake in a pattern's text.  */
};

/* Reads a file that `tagprof calibrate` wrote; with a null PATH, the one in its default place.  */
tagprof_machine *tagprof_machine_load(const char *path, struct tagprof_model_error *error);

/* For want of a file: this machine's cache sizes as the system has them, with typical costs.  */
tagprof_machine *tagprof_machine_typical(void);
void tagprof_machine_free(tagprof_machine *machine);

enum tagprof_level {
    TAGPROF_L1,
    TAGPROF_L2,
    TAGPROF_L3,
    TAGPROF_TLB,
    TAGPROF_LEVEL_COUNT
};

/* These are 0 for a level that the machine lacks.  The TLB's line is a page.  */
double tagprof_machine_capacity(const tagprof_machine *machine, enum tagprof_level level);
double tagprof_machine_line(const tagprof_machine *machine, enum tagprof_level level);

enum tagprof_basic_kind {
    TAGPROF_S_TRAV,  /* Every item once, in order.  */
    TAGPROF_R_TRAV,  /* Every item once, in random order.  */
    TAGPROF_RS_TRAV, /* R sweeps in order.  */
    TAGPROF_RR_TRAV, /* R sweeps, each in a random order of its own.  */
    TAGPROF_RR_ACC,  /* R items picked at random.  */
    TAGPROF_NEST,    /* M cursors, each sweeping its own part.  */
    TAGPROF_CHASE,   /* R laps of a list that is linked in random order.  */
    TAGPROF_BRANCH,  /* N runs of a branch that is taken at random, with probability P.  */
    TAGPROF_WORK,    /* N simple instructions.  */
};

/* How rs_trav's sweeps follow each other, and how nest picks among its cursors.  */
enum tagprof_order {
    TAGPROF_USUAL_ORDER, /* One way for rs_trav, and at random for nest.  */
    TAGPROF_ONE_WAY,
    TAGPROF_BOTH_WAYS,
    TAGPROF_AT_RANDOM,
};

/* Leave at zero what does not apply.  */
struct tagprof_basic {
    enum tagprof_basic_kind kind;
    unsigned region; /* Patterns with the same number share their data; 0 shares with none.  */
    double n;        /* Items.  */
    double w;        /* The width of one; 0 for 8.  */
    double u;        /* The bytes of it that are used; 0 for all.  */
    double r;
    double m;
    double p;
    enum tagprof_order order;
    bool writes;
    bool is_dependent; /* Each address is known only once the item before has been loaded.  */
};

tagprof_pattern *tagprof_pattern_new(const struct tagprof_basic *basic,
                                     struct tagprof_model_error *error);

/* These take their arguments over, and are null if either is or if memory runs out.  */
tagprof_pattern *tagprof_pattern_then(tagprof_pattern *first, tagprof_pattern *second);
tagprof_pattern *tagprof_pattern_with(tagprof_pattern *one, tagprof_pattern *other);

/* TEXT is as `tagprof model` takes it.  Its regions are its own.  */
tagprof_pattern *tagprof_pattern_parse(const char *text, struct tagprof_model_error *error);
void tagprof_pattern_free(tagprof_pattern *pattern);

enum tagprof_method {
    TAGPROF_NUMERICAL,  /* Interpolates the measured points, if the machine has any.  */
    TAGPROF_ANALYTICAL, /* Uses the fitted equations: coarser, and faster.  */
};

struct tagprof_cost {
    double ns;
    double misses[TAGPROF_LEVEL_COUNT];
    double mispredictions;
};

/* The cost of PATTERN on one core, starting with empty caches.  False if MACHINE or PATTERN is
   null, or if memory runs out.  */
bool tagprof_predict(const tagprof_machine *machine, const tagprof_pattern *pattern,
                     enum tagprof_method method, struct tagprof_cost *cost);

/* A saturating counter of two or more STATES, on a branch that is taken at random with probability
   P.  It predicts "taken" in its upper half, and either way in a middle state.  The first function
   fills in each state's SHARE of the time, lowest first.  Arguments out of range give NaN.  */
void tagprof_branch_distribution(double p, unsigned states, double *shares);
double tagprof_branch_miss_rate(double p, unsigned states);

/* The states of the counter that fits the machine best, and what one misprediction costs.  */
unsigned tagprof_machine_states(const tagprof_machine *machine);
double tagprof_machine_penalty(const tagprof_machine *machine);

/* The time that mispredictions add to each run of such a branch.  */
double tagprof_branch_cost(const tagprof_machine *machine, double p);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
