// The regions that a rules file gives to code.
#ifndef TAGPROF_PLUGIN_TAGS_RULES_H
#define TAGPROF_PLUGIN_TAGS_RULES_H

#include "plugin/tags/regions.h"

namespace tagprof
{

// Reports what is wrong with the file.
void read_rules(const char *file);

// Null if there is none.
const char *rules_path();

// Called when FUNCTION is parsed, since its switches do not last.
void find_switches(tree function);

// Called once all functions are parsed, and before any is marked.
void survey_origins();

// Those that rules give to a function; they lie outside those of its pragmas.
region_map rule_regions(const function *fun);

// Has the unit's dictionary say which rules matched.
void note_rules();

} // namespace tagprof

#endif
