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
    RULE_LABEL,
    RULE_ARGUMENT,
    RULE_STATEMENT,
    RULE_LEVELS,
    RULE_KIND_COUNT
};

struct rule {
    enum rule_kind kind;
    const char *pattern;
    const char
        *variable; /* What follows the function: what a switch is on, labels, or a parameter.  */
    const char *level;
    const char *name;    /* Null for the kinds that make names of their own.  */
    string_array levels; /* Those of RULE_LEVELS, which has nothing else but a title.  */
    const char *title;   /* How messages speak of it.  */
};

/* Of the rules for one level, the first that matches wins.  A zeroed set is empty.  */
struct rules {
    ARRAY(struct rule) list;
    struct table strings;
};

/* Adds those of the file at PATH.  Free RULES either way.  */
bool rules_read(struct rules *rules, const char *path, struct failure *failure);
void rules_free(struct rules *rules);

/* Whether RULE is for a file, and matches the FILE that defines a function or its PHYSICAL_FILE.
   Either may be null.  */
bool rule_covers_file(const struct rule *rule, const char *file, const char *physical_file);

/* The name of the tag that RULE gives to the function SYMBOL, to be freed.  */
char *rule_tag_name(const struct rule *rule, const char *symbol);

#endif
