/* The sites of the level that `record --latency` times.  */
#include "runtime/recorder/counting.h"

#include "runtime/recorder/arch/arch.h"

#include <errno.h>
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

static void note_omission(struct counting *counting, const struct dictionary_unit *unit,
                          const struct dictionary_function *function, const char *name)
{
    const uint32_t known = table_count(&counting->latency.omitted);

    if (table_intern_string(&counting->latency.omitted, name) == known)
        output_notice(counting->processes->output, 0,
                      "'%.*s' is not timed, since that would cost %s a vectorised loop or a tail "
                      "call; -fplugin-arg-tagprof-timers=all times it anyway",
                      (int)(strchrnul(name, PARAMETER_MARK) - name), name,
                      unit->strings.items[function->symbol]);
}

static void add_step(struct counting *counting, struct module *module,
                     const struct dictionary_timer *timer, const char *name)
{
    static const enum timing_step steps[TIMER_KIND_COUNT] = {[TIMER_ENTER] = STEP_ENTER,
                                                             [TIMER_LEAVE] = STEP_LEAVE,
                                                             [TIMER_RESUME] = STEP_RESUME,
                                                             [TIMER_RETURN] = STEP_RETURN};
    const uint32_t tag = name ? latency_number(counting, name) : 0;

    if (timer->kind != TIMER_OMITTED &&
        (tag || timer->kind == TIMER_RESUME || timer->kind == TIMER_RETURN))
        array_push(&module->timers, {timer->address, timing_word(steps[timer->kind], tag,
                                                                 (uint32_t)module->timers.count)});
}

bool choose_timers(struct counting *counting, struct module *module)
{
    const struct dictionary *dictionary = &module->binary.dictionary;

    /* A tag that some function omits is timed in none.  */
    for (int pass = 0; pass < 2 && counting->latency.level && !module->has_chosen_timers; pass++) {
        ARRAY_EACH (function, &dictionary->functions) {
            const struct dictionary_unit *unit = dictionary_unit_of(dictionary, function);
            if (!dictionary_expand(dictionary, (size_t)(function - dictionary->functions.items)))
                continue;
            ARRAY_EACH (timer, &function->timers) {
                const char *name = name_at(unit, timer, counting->latency.level);
                if (pass == 1)
                    add_step(counting, module, timer, name);
                else if (name && timer->kind == TIMER_OMITTED)
                    note_omission(counting, unit, function, name);
            }
        }
    }
    module->has_chosen_timers = true;
    return module->timers.count;
}

/* Replaces ANNEX, which starts with the address of the agent's HOOK, and adds to PATCHES.  */
static bool make_timers(const struct loaded_module *loaded, uint64_t hook, bool on,
                        byte_array *annex, patch_array *patches)
{
    struct module *module = loaded->mapping.module;
    const struct timer_step *end = module->timers.items + module->timers.count;

    annex->count = 0;
    put_fixed(annex, hook, sizeof hook);
    for (const struct timer_step *first = module->timers.items, *next; first < end; first = next) {
        struct site_patch patch;

        for (next = first; next < end && next->site == first->site;)
            next++;
        if (!arch_make_timer(&module->binary, first, (size_t)(next - first),
                             loaded->timer_annex - loaded->mapping.bias, annex, &patch))
            return false;
        array_push(patches, on ? patch.on : patch.off);
    }
    return true;
}

static int add_annex(struct target *target, struct loaded_module *loaded, byte_array *annex)
{
    const size_t most_bytes = (loaded->mapping.module->timers.count + 1) * TIMER_STEP_SIZE;
    patch_array patches = {0};
    int error = EEXIST;

    /* Another thread may take the space that was found before the agent does.  */
    for (int tries = 0; error == EEXIST && tries < 10; tries++) {
        loaded->timer_annex = target_free_space_near(target, &loaded->mapping, most_bytes);
        error = !loaded->timer_annex ? ENOMEM
                : !make_timers(loaded, target->message->timer, true, annex, &patches)
                    ? ENOEXEC
                    : target_map_code(target, loaded->timer_annex, annex);
    }
    loaded->timer_annex_size = error ? 0 : annex->count;
    array_free(&patches);
    return error;
}

int switch_timers(struct target *target, struct loaded_module *loaded, bool on,
                  patch_array *patches)
{
    byte_array annex = {0};
    int error = 0;

    if (on && loaded->mapping.module->timers.count && !loaded->timer_annex_size)
        error = add_annex(target, loaded, &annex);
    if (loaded->timer_annex_size &&
        !make_timers(loaded, target->message->timer, on, &annex, patches))
        error = ENOEXEC;
    array_free(&annex);
    return error;
}
