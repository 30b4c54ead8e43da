/* A rules file, which tags code without editing it.  doc/tagging.md has the syntax.  */
#ifndef TAGPROF_FORMAT_RULES_H
#define TAGPROF_FORMAT_RULES_H

#include "lib/base/failure.h"
#include "lib/base/table.h"

enum rule_kind {
    RULE_FUNCTION,
    RULE_FILE,
    RULE_SWITCH,
    RULE_LINE,
    RULE_KIND_COUNT
};

struct rule {
    enum rule_kind kind;
    const char *pattern;
    const char *variable; /* What a switch is on.  */
    const char *level;
    const char *name;  /* Null for the kinds that make names of their own.  */
    const char *title; /* How messages speak of it.  */
};

/* Of the rules for one level, the first that matches wins.  A zeroed set is empty.  */
struct rules {
    ARRAY(struct rule) list;
    struct table strings;
};

/* Free RULES either way.  */
bool rules_read(struct rules *rules, const char *path, struct failure *failure);
void rules_free(struct rules *rules);

/* Whether RULE gives its tag to the whole of a function, by its SYMBOL or by the FILE that
   defines it, or the PHYSICAL_FILE.  Any of them may be null.  */
bool rule_covers(const struct rule *rule, const char *symbol, const char *file,
                 const char *physical_file);

#endif
