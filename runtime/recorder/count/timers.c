/* The sites of the level that `record --latency` times.  */
#include "runtime/recorder/count/latency.h"

#include <string.h>

/* The name of the tag that TIMER's context has at LEVEL, or null.  */
static const char *name_at(const struct dictionary_unit *unit, const struct dictionary_timer *timer,
                           const char *level)
{
    ARRAY_EACH (tag, &unit->contexts.items[timer->context])
        if (strcmp(unit->strings.items[tag->level], level) == 0)
            return unit->strings.items[tag->name];
    return NULL;
}

static void note_omission(struct latency *latency, const struct dictionary_unit *unit,
                          const struct dictionary_function *function, const char *name)
{
    const uint32_t known = table_count(&latency->omitted);

    if (table_intern_string(&latency->omitted, name) == known)
        output_notice(latency->processes->output, 0,
                      "'%.*s' is not timed, since that would cost %s a vectorised loop or a tail "
                      "call; -fplugin-arg-tagprof-timers=all times it anyway",
                      (int)(strchrnul(name, PARAMETER_MARK) - name), name,
                      unit->strings.items[function->symbol]);
}

static void add_step(struct latency *latency, struct module *module,
                     const struct dictionary_timer *timer, const char *name)
{
    static const enum timing_step steps[TIMER_KIND_COUNT] = {
        [TIMER_ENTER] = STEP_ENTER,     [TIMER_LEAVE] = STEP_LEAVE,
        [TIMER_RESUME] = STEP_RESUME,   [TIMER_RETURN] = STEP_RETURN,
        [TIMER_SUSPEND] = STEP_SUSPEND, [TIMER_CONTINUE] = STEP_CONTINUE};
    const uint32_t tag = name ? latency_number(latency, name) : 0;

    if (timer->kind != TIMER_OMITTED &&
        (tag || timer->kind == TIMER_RESUME || timer->kind == TIMER_RETURN ||
         timer->kind == TIMER_SUSPEND))
        array_push(&module->timers, {timer->address, timing_word(steps[timer->kind], tag,
                                                                 (uint32_t)module->timers.count)});
}

bool choose_timers(struct latency *latency, struct module *module)
{
    const struct dictionary *dictionary = &module->binary.dictionary;

    /* A tag that some function omits is timed in none.  */
    for (int pass = 0; pass < 2 && latency->level && !module->has_chosen_timers; pass++) {
        ARRAY_EACH (function, &dictionary->functions) {
            const struct dictionary_unit *unit = dictionary_unit_of(dictionary, function);
            if (!dictionary_expand(dictionary, (size_t)(function - dictionary->functions.items)))
                continue;
            ARRAY_EACH (timer, &function->timers) {
                const char *name = name_at(unit, timer, latency->level);
                if (pass == 1)
                    add_step(latency, module, timer, name);
                else if (name && timer->kind == TIMER_OMITTED)
                    note_omission(latency, unit, function, name);
            }
        }
    }
    module->has_chosen_timers = true;
    return module->timers.count;
}
