#include "runtime/recorder/count/following.h"

#include "runtime/recorder/process/registry.h"

#include <string.h>

enum {
    /* Beyond this much shared memory, a thread that wants more sheets has its own cleared.  */
    MOST_MEMORY = 160 << 20,
    /* Clearing writes their readings.  After so many, it would go on for as long as the program. */
    MOST_CLEARED_READINGS = 1 << 25,
    /* Offsets are used from the start if only one site in so many then needs a detour.  */
    NARROW_SHARE = 10,
};

bool module_sets_tags(const struct module *module)
{
    ARRAY_EACH (function, &module->binary.dictionary.functions) {
        if (function->flags & (FUNCTION_SETS_TAG | FUNCTION_HIDES_TAGS))
            return true;
        /* Then it only passes on what tags other code may set.  */
        if ((function->flags & (FUNCTION_ADOPTS | FUNCTION_ENTERS_TAGS)) == FUNCTION_ADOPTS &&
            !module->has_tags)
            continue;
        ARRAY_EACH (turn, &function->turns)
            if (turn_follows_setting(turn))
                return true;
    }
    return false;
}

static void write_uncounted(struct output *output, struct tag_record tag)
{
    if (tag.name)
        output_write(output,
                     (struct record){RECORD_UNCOUNTED,
                                     .uncounted = {output_tag(output, tag.level, tag.name)}});
}

/* What is known of all the instrumented code that a process has mapped.  */
struct survey {
    const struct module *old; /* One with some code from release 0.1.  */
    bool has_old_tags;
    bool sets_tags;
    size_t sites;
    size_t narrow_sites;
};

static void survey_module(struct survey *survey, const struct module *module)
{
    survey->sets_tags |= module_sets_tags(module);
    ARRAY_EACH (function, &module->binary.dictionary.functions) {
        if (!(function->flags & FUNCTION_FOLLOWS_TAGS)) {
            survey->old = module;
            survey->has_old_tags |= module->has_tags || (function->flags & FUNCTION_ENTERS_TAGS);
        }
        survey->sites += function->sites.count;
        ARRAY_EACH (site, &function->sites)
            survey->narrow_sites += site->kind <= SITE_ADD_REGISTER && !site->needs.is_wide;
    }
}

static enum site_form choose_form(struct output *output, const struct process *process)
{
    const struct module *previous = NULL;
    struct survey survey = {0};

    ARRAY_EACH (mapping, &process->mappings) {
        if (mapping->module != previous)
            survey_module(&survey, mapping->module);
        previous = mapping->module;
    }
    if (survey.old && (survey.sets_tags || survey.has_old_tags))
        output_notice(
            output, 0,
            "%s was built by tagprof 0.1, so a tag's counts leave out the functions that it "
            "calls; build it again",
            survey.old->path);
    if (survey.old || !survey.sets_tags || !survey.sites)
        return FORM_PLAIN;
    return arch_has_offsets &&
                   (!arch_can_move_base() || survey.narrow_sites * NARROW_SHARE < survey.sites)
               ? FORM_BY_OFFSET
               : FORM_BY_BASE;
}

static void note_tagged(struct program *program, struct module *module)
{
    ARRAY_EACH (known, &program->tagged)
        if (*known == module)
            return;
    if (module->has_tags)
        array_push(&program->tagged, module);
}

bool follow_module(struct processes *processes, struct target *target, struct loaded_module *loaded)
{
    struct process *process = target->process;
    struct module *module = loaded->mapping.module;
    const bool was_plain = process->form == FORM_PLAIN;
    struct survey survey = {0};

    survey_module(&survey, module);
    note_tagged(process->program, module);
    /* Only tags, or the first counters, can change the choice.  */
    if (was_plain && (survey.sets_tags || survey.old || process->program->tagged.count))
        process->form = choose_form(processes->output, process);
    if (process->form == FORM_PLAIN)
        return false;
    if (survey.has_old_tags)
        output_notice(processes->output, NOTICE_INEXACT,
                      "%s has tags and was built by tagprof 0.1, so counts do not follow them; "
                      "build it again",
                      module->path);

    const uint64_t needed = process->program->slots_used > ENTRY_COUNTERS
                                ? process->program->slots_used
                                : ENTRY_COUNTERS;
    const uint32_t least = target_fit_sheets(target, needed);
    /* One that is loaded again keeps the code that was made for it.  */
    if (!loaded->ways)
        loaded->capacity = least < needed ? (uint32_t)needed : 0;
    ARRAY_EACH (each, &process->loaded)
        each->ways = each->ways ? each->ways : sheet_ways(least);
    if (was_plain)
        output_write(processes->output,
                     (struct record){RECORD_METADATA, .metadata = {TAG_COUNTS_KEY, "yes"}});
    return was_plain;
}

void tell_following(struct target *target, bool on)
{
    const enum site_form form = target->process->form;

    if (form != FORM_PLAIN)
        target_follow_tags(target, (on ? FOLLOWING_ON : 0) |
                                       (arch_can_move_base() ? FOLLOWING_BY_BASE : 0) |
                                       (form == FORM_BY_OFFSET ? FOLLOWING_BY_OFFSET
                                        : arch_has_offsets     ? FOLLOWING_MAY_CHANGE
                                                               : 0));
}

void recall_tags(struct processes *processes, const struct target *target)
{
    const struct registry *registry = target->process->program->registry;

    SLAB_EACH (number, target) {
        struct slab *slab = session_slab(target->session, number);
        const uint32_t tag =
            thread_of(processes, target->asker.pid, target->session->control->slabs[number].tid)
                ->tag;

        if (slab && tag)
            slab->set_tag = tag;
    }
    ARRAY_EACH (region, &target->process->generated)
        write_uncounted(processes->output, registry_tag(registry, region->tag));
}

enum room make_room(struct harvester *harvester, const struct target *target)
{
    const uint32_t slab =
        session_slab_of_thread(target->session, target->asker.process, target->asker.tid);

    if (!target->message->address && session_memory(target->session) < MOST_MEMORY)
        return ROOM_MORE;
    return slab != NO_INDEX && harvester->cleared_readings < MOST_CLEARED_READINGS &&
                   clear_sheets(harvester, slab)
               ? ROOM_CLEARED
               : ROOM_NONE;
}

uint64_t find_asker_tags(const struct target *target)
{
    const struct stack_copy copy = {target->message->state, target->message->stack, false, 0};
    struct call_stack stack = {0};

    if (copy.state.stack_size > sizeof target->message->stack)
        return 0;
    unwind(target->process, &copy, EXIT_STACK_COPY / sizeof(uint64_t), &stack);

    const uint64_t tags = call_stack_tags(&stack, 0);
    call_stack_free(&stack);
    return tags;
}

static bool has_field(const struct registry *registry, const char *level)
{
    for (uint32_t field = 0; field < REGISTER_LEVELS; field++) {
        const char *name = registry_tag(registry, field << FIELD_BITS | FIELD_OTHER).level;
        if (name && strcmp(name, level) == 0)
            return true;
    }
    return false;
}

/* The tags of MODULE's calls that do not get into the register.  */
static void write_hidden_tags(struct output *output, const struct registry *registry,
                              const struct module *module)
{
    const struct dictionary *dictionary = &module->binary.dictionary;

    ARRAY_EACH (function, &dictionary->functions) {
        const struct dictionary_unit *unit = dictionary_unit_of(dictionary, function);
        const bool hides_all = function->flags & FUNCTION_HIDES_TAGS;

        if ((!hides_all && !(registry && registry->refused_level)) ||
            !dictionary_expand(dictionary, (size_t)(function - dictionary->functions.items)))
            continue;
        ARRAY_EACH (call, &function->calls) {
            ARRAY_EACH (
                tag, &unit->contexts.items[dictionary_range_at(function, call->address)->context]) {
                const char *level = unit->strings.items[tag->level];
                if (hides_all || !has_field(registry, level))
                    write_uncounted(output,
                                    (struct tag_record){level, unit->strings.items[tag->name]});
            }
        }
    }
}

void write_uncounted_tags(struct harvester *harvester, uint32_t fallback)
{
    struct output *output = harvester->processes->output;
    struct program *program =
        program_of(harvester->processes, harvester->session->control->slabs[fallback].program);
    const struct slab *slab = session_slab(harvester->session, fallback);
    const struct registry *registry = harvester_registry(harvester, program);

    for (uint32_t tag = 0;
         slab && registry && registry->levels[0] && tag < sizeof slab->uncounted * 8; tag++)
        if (slab->uncounted[tag / 8] >> tag % 8 & 1)
            write_uncounted(output, registry_tag(registry, tag));
    ARRAY_EACH (module, &program->tagged)
        write_hidden_tags(output, registry, *module);
}
