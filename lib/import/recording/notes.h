/* What the dictionaries of one recording say of its program as a whole: links, flows and rules.  */
#ifndef TAGPROF_IMPORT_RECORDING_NOTES_H
#define TAGPROF_IMPORT_RECORDING_NOTES_H

#include "lib/format/dictionary.h"
#include "lib/profile/tags.h"

/* A zeroed one is empty.  */
struct notes {
    struct table rules;    /* Whether each has matched.  */
    struct table links;    /* For each tag, those that it may be the child of.  */
    struct table resolved; /* For each set, the same with its ancestors.  */
};

void notes_add(struct notes *notes, struct profile *profile, const struct dictionary_unit *unit);

/* STRINGS are a level, a tag that data flow from, and one that they flow to.  */
void notes_add_flow(struct profile *profile, const uint32_t *strings);

/* TAGS with the ancestors that links give them.  */
uint32_t notes_resolve(struct notes *notes, struct profile *profile, uint32_t tags);

/* Adds a notice for each rule that matched nothing.  */
void notes_report_rules(const struct notes *notes, struct profile *profile);
void notes_free(struct notes *notes);

#endif
