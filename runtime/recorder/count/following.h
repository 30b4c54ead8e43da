/* Having counts follow the tags: whether and how a process does, and what its threads ask about it.
   See lib/abi/sheet.h, and runtime/agent/follow.c for their side.  */
#ifndef TAGPROF_RECORDER_COUNT_FOLLOWING_H
#define TAGPROF_RECORDER_COUNT_FOLLOWING_H

#include "runtime/recorder/control/target.h"
#include "runtime/recorder/count/harvest.h"

/* Whether MODULE gives tags to code other than their own.  */
bool module_sets_tags(const struct module *module);

/* Makes room in the sheets for LOADED, which has its slots.  Returns whether the process has only
   now begun to follow tags, so that all its sites need their new form.  */
bool follow_module(struct processes *processes, struct target *target,
                   struct loaded_module *loaded);

/* Tells the agent the form of the sites, and whether they are ON.  */
void tell_following(struct target *target, bool on);

/* Tells the agent of a process that was running before it came what tagprof_set and
   tagprof_map_code have done there.  */
void recall_tags(struct processes *processes, const struct target *target);

/* The answers to REQUEST_ROOM and REQUEST_TAGS.  */
enum room make_room(struct harvester *harvester, const struct target *target);
uint64_t find_asker_tags(const struct target *target);

/* Writes which tags have had work counted without them, in the program with that FALLBACK slab.  */
void write_uncounted_tags(struct harvester *harvester, uint32_t fallback);

#endif
