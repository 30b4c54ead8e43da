/* Whether a cut pays depends on the library, on where the data lie and on what else the machine is
   doing.  So a stage that runs again and again is sometimes raced against its simplest way of
   running, and goes the faster way until the next race.  */
#ifndef TAGPROF_SPLIT_RACE_H
#define TAGPROF_SPLIT_RACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    RACE_HEAT = 3, /* The runs that each way is judged by.  */

    /* The rival's runs before those, while workers wake and data move between caches.  */
    RACE_WARMING = 2,
    RACE_LAPS = 2 * RACE_HEAT + RACE_WARMING,
};

/* Times are in whole numbers, since the program may be watching for floating-point exceptions.  */
struct race {
    bool simple_leads;
    size_t rest;               /* The runs until the next race.  */
    size_t laps;               /* Those of this race so far: the leader's, then its rival's.  */
    uint64_t paces[RACE_LAPS]; /* Of each of them.  */
    uint64_t simple_pace;      /* In the last race, or 0.  */
};

/* Whether the next run is to go the simple way.  */
bool race_goes_simply(const struct race *race);

/* That run took so many NANOSECONDS.  */
void race_record(struct race *race, uint64_t nanoseconds, size_t elements);

/* The race under KEY, of a cut with so many THREADS; or null while another run has it.  */
struct race *race_claim(uint64_t key, size_t threads);
void race_release(struct race *race);

#endif
