/* Switching a module's sites on and off.  */
#ifndef TAGPROF_RECORDER_COUNT_SITES_H
#define TAGPROF_RECORDER_COUNT_SITES_H

#include "runtime/recorder/count/latency.h"
#include "runtime/recorder/count/selection.h"

/* Which sites are wanted.  */
struct sites {
    struct processes *processes;
    bool with_counters;
    bool with_tag_counts;
    struct selection selection;
    struct latency *latency;
};

static inline bool has_sites(const struct sites *sites)
{
    return sites->with_counters || sites->latency->level;
}

/* Gives the module at MAPPING its place in the slabs and, unless the process is paused, switches it
   on.  Here and below, a module that cannot be counted gets a notice that says why.  */
void module_loaded(struct sites *sites, struct target *target, const struct mapping *mapping,
                   bool is_announced);
void switch_modules(struct sites *sites, struct target *target, bool on);

/* Changes the sites that are on to FORM_BY_OFFSET, while the threads run on.  */
void change_to_offsets(struct sites *sites, struct target *target);

/* Switches all off for good: with the program's own value in the register that selects a slab, a
   site would write into the program's data.  */
void yield_slab_base(struct sites *sites, struct target *target);

/* Tells the recording which of MODULE's functions are counted.  */
void write_counting(struct module *module, struct output *output);

#endif
