/* Compiles a plan into a shared library, and loads it. */

#ifndef MODULE_H
#define MODULE_H

#include "codegen.h"

/* Returns a function for each of PLAN's queries. COMPILER is a null-terminated command, to which
   the file names and the flags for a shared library are added. Call this once: the library stays
   loaded, and its files stay in a temporary folder, until the program exits. */
query_function *const *module_load(const struct plan *plan, char *const *compiler);

#endif
