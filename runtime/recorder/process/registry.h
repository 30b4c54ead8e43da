/* Reading a program's registry, which names the values in its tag register.  */
#ifndef TAGPROF_RECORDER_PROCESS_REGISTRY_H
#define TAGPROF_RECORDER_PROCESS_REGISTRY_H

#include "lib/abi/registry.h"
#include "runtime/recorder/write/output.h"

/* Whether VALUE can be the tag register's, rather than something that a library put there.  */
bool registry_holds_tags(const struct registry *registry, uint64_t value);

/* The level and name of a short TAG; null if REGISTRY has none.  */
struct tag_record registry_tag(const struct registry *registry, uint32_t tag);

/* Says so if a program had more levels or tags than the register holds.  */
void registry_warn_of_overflow(const struct registry *registry, struct output *output);

/* The name of the level that has this field of the register, or null.  */
const char *registry_level(const struct registry *registry, unsigned level);

#endif
