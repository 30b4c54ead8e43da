/* The selected costs one by one, for views that draw stacks, calls or time rather than rows.  */
#ifndef TAGPROF_PROFILE_COSTS_H
#define TAGPROF_PROFILE_COSTS_H

#include "lib/profile/select.h"

typedef void fact_visitor(void *state, const struct fact *fact);

/* Visits FACT, or if its tags have shares, each of those: with an equal part of a cost, or the
   whole of a count.  */
void selector_divide(struct selector *selector, const struct fact *fact, fact_visitor *visit,
                     void *state);

/* Visits the selected self amounts of the costs that can be summed, divided.  Each amount comes
   once, on the longest path that is known for it.  What cannot be shown so gets a notice.  */
void select_costs(struct selector *selector, fact_visitor *visit, void *state);

/* The same for the instructions of each tag, in a profile with parted tags.  */
void select_tags_instructions(struct selector *selector, fact_visitor *visit, void *state);

/* Visits the selected samples, divided, with their addresses.  The loading must keep code.  */
void select_details(struct selector *selector, fact_visitor *visit, void *state);

/* Sets PLACE to MOMENT's, with one of its shares, and returns whether that is selected.  */
bool select_moment(struct selector *selector, const struct moment *moment, struct place *place);

/* The metric that timelines show: the main one if moments have it, or else the first event.  */
uint32_t profile_timeline_metric(const struct profile *profile);

/* The function that a flat place or a path ends in, whatever its line: its key in a table.  */
struct flat_key {
    uint32_t function;
    uint32_t thread;
    uint32_t phase;
};

struct flat_key flat_key_of(const struct profile *profile, const struct place *place);

#endif
