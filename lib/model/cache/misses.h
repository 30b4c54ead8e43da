/* The misses of a whole pattern in one cache.  */
#ifndef TAGPROF_MODEL_CACHE_MISSES_H
#define TAGPROF_MODEL_CACHE_MISSES_H

#include "lib/model/cache/basic.h"

/* A leaf of the pattern, and what is known of it in the phase at hand.  */
struct stream {
    const struct pattern_leaf *leaf;
    struct layout layout;
    size_t region;       /* The first stream of its region, which has the last four members.  */
    bool is_follower;    /* It touches the lines that another has just touched.  */
    double part;         /* Of its run, in this phase.  */
    double reused;       /* The lines that it finds cached by earlier ones.  */
    struct stream *next; /* Active one.  */
    double untouched;    /* The part of the region that a window leaves alone.  */
    double cached;       /* The part of it that earlier phases left in the cache.  */
    size_t last_used;
    bool was_chased; /* When it was last used.  */
};

/* A pattern, cut into phases wherever a leaf starts or ends.  */
struct schedule {
    struct stream *streams;
    size_t count;
    double *bounds; /* One more than the phases.  */
    size_t phase_count;
    struct stream *active; /* Those of the phase at hand that touch lines of their own.  */
};

/* False if memory runs out; free it either way.  */
bool schedule_init(struct schedule *schedule, const tagprof_pattern *pattern);
void schedule_free(struct schedule *schedule);

/* The part of a stream's run that falls in a PHASE.  */
double schedule_part(const struct schedule *schedule, size_t stream, size_t phase);

/* Fills in the MISSES of each stream.  */
void schedule_misses(struct schedule *schedule, struct cache_shape cache, double *misses);

#endif
