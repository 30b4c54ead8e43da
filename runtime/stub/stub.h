#ifndef TAGPROF_STUB_STUB_H
#define TAGPROF_STUB_STUB_H

#include "lib/abi/stub.h"
#include "machine.h" /* From lib/abi/arch.  */
#include "runtime/bare/bare.h"

/* Finds the process's anchor, or makes it and loads the agent that SESSION names, if any.
   Null without /proc: two modules could then not agree on a registry.  */
struct anchor *find_anchor(const char *session);

/* Does nothing unless SESSION names a recorder's file.  */
void load_agent(struct anchor *anchor, const char *session);

/* Returns the run-time form of a tag, or 0 if the register has no field for LEVEL.  */
uint64_t registry_intern(struct registry *registry, const char *level, const char *name);

#endif
