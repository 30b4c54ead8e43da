/* What TAU's three formats share: the conventions of its names.  */
#ifndef TAGPROF_IMPORT_TAU_TAU_NAMES_H
#define TAGPROF_IMPORT_TAU_TAU_NAMES_H

#include "lib/import/common/xml.h"

/* The place of the timer or call path NAME, with no thread or phase yet.  */
struct place tau_timer(struct import *import, const char *name, const char *groups);

/* A counter with just its name, and its code if NAME is "counter : path".  */
struct counter tau_counter(struct import *import, const char *name);

/* Takes a number from *TEXT, which is NaN where tagprof wrote one that it does not know.  */
double tau_take_amount(struct import *import, char **text);

/* Takes the statistics of COUNTER in THREAD from *TEXT, and adds it.  */
void tau_add_counter(struct import *import, struct counter counter, uint32_t thread, char **text);

/* UNIT may be null.  */
uint32_t tau_metric(struct import *import, const char *name, const char *unit);

void tau_metadata(struct import *import, uint32_t thread, const char *key, const char *value);
void tau_metadata_element(struct import *import, uint32_t thread, const struct element *metadata);

#endif
