#include "runtime/recorder/count/guards.h"

#include <string.h>

struct survey {
    const struct module *module;
    const struct dictionary *dictionary;
    struct table own_functions;    /* Their numbers, by their units and their names there.  */
    struct table public_functions; /* By their names.  */
    struct table taken;            /* Names.  */
    bool *ends_elsewhere; /* For each function, whether its callers may be returned to by other
                             code.  */
    bool is_all_counted;
};

static bool is_counted(const struct survey *survey, const struct dictionary_function *function)
{
    const uint32_t needed = FUNCTION_COUNTED | FUNCTION_FOLLOWS_TAGS;

    return (function->flags & needed) == needed && survey->module->function_states &&
           survey->module->function_states[function - survey->dictionary->functions.items] !=
               FUNCTION_LEFT_OUT;
}

static const char *text_of(const struct survey *survey, const struct dictionary_function *function,
                           uint32_t string)
{
    return dictionary_unit_of(survey->dictionary, function)->strings.items[string];
}

static void add_name(struct survey *survey, const struct dictionary_function *function,
                     uint32_t name)
{
    const uint32_t number = (uint32_t)(function - survey->dictionary->functions.items);
    const uint32_t key[] = {function->unit, name};
    const char *text = text_of(survey, function, name);

    *TABLE_GET(&survey->own_functions, key, uint32_t) = number;
    if (function->flags & FUNCTION_PUBLIC)
        *(uint32_t *)table_get(&survey->public_functions, text, strlen(text) + 1, sizeof number) =
            number;
}

/* Whether CALLER's call of that NAME may come back from code without counters.  */
static bool may_end_elsewhere(const struct survey *survey, const struct dictionary_function *caller,
                              uint32_t name)
{
    const uint32_t key[] = {caller->unit, name};
    const char *text = text_of(survey, caller, name);
    const uint32_t *callee = table_look_up(&survey->own_functions, key, sizeof key);

    if (!callee)
        callee = table_look_up(&survey->public_functions, text, strlen(text) + 1);
    return !callee || survey->ends_elsewhere[*callee];
}

static void follow_tail_calls(struct survey *survey)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        ARRAY_EACH (function, &survey->dictionary->functions) {
            bool *ends_elsewhere =
                &survey->ends_elsewhere[function - survey->dictionary->functions.items];

            ARRAY_EACH (callee, &function->tail_callees)
                if (!*ends_elsewhere && may_end_elsewhere(survey, function, *callee))
                    has_changed = *ends_elsewhere = true;
        }
    }
}

static bool is_taken(const struct survey *survey, const struct dictionary_function *function,
                     uint32_t name)
{
    return table_find_string(&survey->taken, text_of(survey, function, name)) != NO_INDEX;
}

/* Whether code without counters may call FUNCTION.  In a program that is counted from main on, such
   code is taken to call only through pointers.  */
static bool is_open(const struct survey *survey, const struct dictionary_function *function)
{
    if (!survey->is_all_counted || (function->flags & FUNCTION_TAKEN))
        return true;
    if (!(function->flags & FUNCTION_PUBLIC))
        return false;
    ARRAY_EACH (alias, &function->aliases)
        if (is_taken(survey, function, *alias))
            return true;
    return is_taken(survey, function, function->symbol) ||
           table_find_string(&survey->public_functions, "main") == NO_INDEX;
}

static bool must_check(const struct survey *survey, const struct dictionary_function *function,
                       uint32_t guard)
{
    if (guard >= GUARD_CALLEE)
        return may_end_elsewhere(survey, function, guard - GUARD_CALLEE);
    return guard == GUARD_ENTRY
               ? is_open(survey, function)
               : guard == GUARD_ALWAYS || !(function->flags & FUNCTION_FOLLOWS_TAGS);
}

void choose_checks(struct module *module)
{
    const struct dictionary *dictionary = &module->binary.dictionary;

    if (module->checks.count)
        return;

    struct survey survey = {module, dictionary,
                            .ends_elsewhere = MEMORY_NEW(bool, dictionary->functions.count),
                            .is_all_counted = true};
    ARRAY_EACH (unit, &dictionary->units)
        ARRAY_EACH (note, &unit->notes)
            if (note->kind == NOTE_TAKEN)
                table_intern_string(&survey.taken, unit->strings.items[note->strings[0]]);
    ARRAY_EACH (function, &dictionary->functions) {
        survey.is_all_counted &= is_counted(&survey, function);
        survey.ends_elsewhere[function - dictionary->functions.items] =
            !is_counted(&survey, function);
        add_name(&survey, function, function->symbol);
        ARRAY_EACH (alias, &function->aliases)
            add_name(&survey, function, *alias);
    }
    follow_tail_calls(&survey);
    ARRAY_EACH (function, &dictionary->functions) {
        ARRAY_EACH (site, &function->sites)
            array_push(&module->checks, must_check(&survey, function, site->needs.guard));
        ARRAY_EACH (turn, &function->turns)
            array_push(&module->checks, must_check(&survey, function, turn->needs.guard));
    }
    table_free(&survey.own_functions);
    table_free(&survey.public_functions);
    table_free(&survey.taken);
    free(survey.ends_elsewhere);
}
