#include "runtime/recorder/count/selection.h"

#include "lib/abi/registry.h"
#include "lib/format/names.h"

#include <fnmatch.h>
#include <string.h>

static bool context_matches(const char *pattern, const struct dictionary_unit *unit,
                            uint32_t context)
{
    bool matches = false;

    ARRAY_EACH (tag, &unit->contexts.items[context]) {
        const char *whole = unit->strings.items[tag->name];
        char *name = memory_format("%.*s", (int)(strchrnul(whole, PARAMETER_MARK) - whole), whole);
        char *qualified = memory_format("%s=%s", unit->strings.items[tag->level], name);
        matches |= fnmatch(pattern, name, 0) == 0 || fnmatch(pattern, qualified, 0) == 0;
        free(qualified);
        free(name);
    }
    return matches;
}

static bool function_matches(const char *pattern, const struct dictionary_unit *unit,
                             const struct dictionary_function *function, bool with_inlined)
{
    const char *const *strings = unit->strings.items;
    uint32_t last_context = 0;

    for (size_t i = 0; i < (with_inlined ? function->frames.count : 1); i++)
        if (name_matches(pattern, strings[function->frames.items[i].function]) ||
            file_matches(pattern, strings[function->frames.items[i].file]))
            return true;
    ARRAY_EACH (range, &function->ranges) {
        if (range->context != last_context && context_matches(pattern, unit, range->context))
            return true;
        last_context = range->context;
    }
    return name_matches(pattern, strings[function->symbol]);
}

static bool any_matches(struct selection *selection, const string_array *patterns,
                        const struct dictionary_unit *unit,
                        const struct dictionary_function *function)
{
    bool any = false;

    ARRAY_EACH (pattern, patterns) {
        if (function_matches(*pattern, unit, function, patterns == selection->only)) {
            table_intern_string(&selection->matched, *pattern);
            any = true;
        }
    }
    return any;
}

bool selection_includes(struct selection *selection, const struct dictionary *dictionary,
                        const struct dictionary_function *function)
{
    if (!selection->only->count && !selection->except->count)
        return true;
    if (!dictionary_expand(dictionary, (size_t)(function - dictionary->functions.items)))
        return false;

    const struct dictionary_unit *unit = dictionary_unit_of(dictionary, function);
    bool is_wanted =
        selection->only->count == 0 || any_matches(selection, selection->only, unit, function);

    return !any_matches(selection, selection->except, unit, function) && is_wanted;
}

const char *selection_unmatched(const struct selection *selection)
{
    for (int excepting = 0; excepting < 2; excepting++)
        ARRAY_EACH (pattern, excepting ? selection->except : selection->only)
            if (table_find_string(&selection->matched, *pattern) == NO_INDEX)
                return *pattern;
    return NULL;
}
