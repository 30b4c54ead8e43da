// The regions that rules files give to code.
#ifndef TAGPROF_PLUGIN_TAGS_RULES_H
#define TAGPROF_PLUGIN_TAGS_RULES_H

#include "plugin/tags/regions.h"

namespace tagprof
{

// Adds those of FILE, and reports what is wrong with it.
void read_rules(const char *file);

const std::vector<const char *> &rules_paths();

// Called when FUNCTION is parsed, since its switches and labels do not last.
void find_arms(tree function);

// Called once all functions are parsed, and before any is marked.
void survey_origins();

// Those that rules give to a function; they lie outside those of its pragmas.
region_map rule_regions(const function *fun);

// Adds the code of the `argument` rules, before -flto has GCC forget the members of types.
void apply_argument_rules();

// Has the unit's dictionary say what the rules matched.
void note_rules();

} // namespace tagprof

#endif
