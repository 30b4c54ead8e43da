/* A profile's facts, and the builder that every input adds them through.

   A fact is an amount of one metric at one place.  An importer that has read "solve took 2.5 s in 3
   calls on rank 4" says:

       const uint32_t code = profile_code(profile, code_of_function(solve, NO_INDEX));
       const uint32_t thread = profile_numbered_thread(profile, 4, 0, 0);
       const uint32_t place = profile_place(profile, place_of(code, thread, EXTENT_FLAT));

       profile_add_amount(profile, place, profile_measure(profile, "time", "s"),
                          (struct amount){2.5, NAN});
       profile_add_calls(profile, place, 3, UNKNOWN_CALLS);

   Facts of one place and metric are combined as they come, so memory follows the variety of a run
   and not its length.  */
#ifndef TAGPROF_PROFILE_FACTS_H
#define TAGPROF_PROFILE_FACTS_H

#include "lib/profile/metric.h"

/* How a place's amounts relate to those of others.  Many formats give the same time twice, by
   function and by path.  The whole run is the sum of the self amounts of the first two.  */
enum extent {
    EXTENT_STACK, /* The code has all the callers that are known.  Totals are found by summing.  */
    EXTENT_FLAT,  /* The code has no caller, and stands for all its calls.  */
    EXTENT_PATH,  /* A part of a flat one, told apart by its nearest callers: a call edge.  */
    EXTENT_OVERLAP, /* Like a flat one, but of time that others have too.  */
    EXTENT_TIMED,   /* The entries to one tag, which know nothing of code or other levels.  */
    EXTENT_DETAIL,  /* A stack's samples again, with their addresses and moments.  */
    EXTENT_TAGS,    /* Instructions again, by their tags alone; see profile_fold_tags.  */
};

/* Where an amount arose.  Any of the numbers may be NO_INDEX, for unknown or none.  */
struct place {
    uint32_t code;
    uint32_t thread;
    uint32_t tags;
    uint32_t phase; /* A string.  A snapshot is a phase, and has what was added since the last.  */
    uint32_t cpu;
    uint32_t extent;
};

static inline struct place place_of(uint32_t code, uint32_t thread, enum extent extent)
{
    return (struct place){code, thread, NO_INDEX, NO_INDEX, NO_INDEX, extent};
}

struct fact {
    struct place place;
    uint32_t metric;
    struct amount amount; /* Its total is known only if a file states it.  */
};

typedef ARRAY(struct fact) fact_array;

/* One sample, in a profile that keeps them apart.  */
struct moment {
    uint64_t time;    /* In nanoseconds; each run starts where the one before ended.  */
    uint64_t weight;  /* The units of its event that it stands for.  */
    uint64_t address; /* Of the data that it used.  */
    uint32_t place;
    uint16_t metric;
    uint16_t access; /* An access_kind.  */
};

/* An amount that arose evenly over a stretch of time.  */
struct span {
    uint64_t start;
    uint64_t length;
    double amount;
    uint32_t place;
    uint32_t metric;
};

/* The number of PLACE, which is added if it is new.  */
uint32_t profile_place(struct profile *profile, struct place place);

/* These add to what is at PLACE.  A METRIC of NO_INDEX and an UNKNOWN_CALLS are ignored.  */
#define UNKNOWN_CALLS UINT64_MAX
void profile_add_amount(struct profile *profile, uint32_t place, uint32_t metric,
                        struct amount amount);
void profile_add_calls(struct profile *profile, uint32_t place, uint64_t calls,
                       uint64_t subroutines);

/* Drops the amount of METRIC at PLACE, so that the next one replaces it.  */
void profile_drop_amount(struct profile *profile, uint32_t place, uint32_t metric);

/* Adds COUNT samples of the event METRIC, which were taken every PERIOD.  They are scaled to its
   own period, unless it has a twin to take their weight.  */
void profile_add_samples(struct profile *profile, struct place place, uint32_t metric,
                         uint64_t count, uint64_t period);

/* Adds one sample at PLACE, whose code may have addresses, if its time is among those wanted.
   Returns whether it was.  */
bool profile_add_moment(struct profile *profile, struct place place, struct moment moment);

/* The same for an amount of a measure that has no time, and for as much of a SPAN as is wanted.  */
void profile_add_to_stack(struct profile *profile, struct place place, uint32_t metric,
                          double amount);
void profile_add_span(struct profile *profile, struct place place, struct span span);

/* Adds what a counter counted, in no more detail than the loading asks for; see fold.h.  */
void profile_add_count(struct profile *profile, struct place place, enum role role, uint64_t count);

/* Joins to the tags of each place those that TAGS has for its code.  Nothing may be added later. */
void profile_tag_places(struct profile *profile, const uint32_t *tags);

uint32_t profile_place_count(const struct profile *profile);
const struct place *profile_place_at(const struct profile *profile, uint32_t place);
struct amount profile_amount(const struct profile *profile, uint32_t place, uint32_t metric);

/* Replaces FACTS by those at PLACE.  */
void profile_facts_at(const struct profile *profile, uint32_t place, fact_array *facts);

/* Goes through the facts, place by place.  A zeroed one is at the start.  */
struct fact_cursor {
    uint32_t places; /* How many have been begun; the last is the fact's.  */
    uint32_t next;
    uint32_t number; /* Unique to the fact.  */
    struct fact fact;
};

bool profile_next_fact(const struct profile *profile, struct fact_cursor *cursor);

/* NOLINTBEGIN(bugprone-macro-parentheses): AT is the name of a new cursor.  */
#define FACT_EACH(at, profile) for (struct fact_cursor at = {0}; profile_next_fact(profile, &at);)
/* NOLINTEND(bugprone-macro-parentheses) */

/* What MOMENT adds to METRIC, which is nothing unless that is its event or the event's twin.  */
double moment_amount(const struct profile *profile, const struct moment *moment, uint32_t metric);

#endif
