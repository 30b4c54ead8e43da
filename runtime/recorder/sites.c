/* Getting a process ready to count, and switching a module's sites on.

   A new thread or process inherits its parent's slab, so the agent must run in it first.  Wrapping
   pthread_create and its kin would miss static programs and the C library's own threads; hooking
   the few places where the library makes the system call misses neither.  */
#include "runtime/recorder/counting.h"

#include "runtime/recorder/arch/arch.h"

#include <fnmatch.h>
#include <string.h>

/* The C library, the sanitizers, which make their own system calls, and whatever instrumented
   module may have either linked into it.  */
static bool may_make_threads(const struct module *module)
{
    static const char *const patterns[] = {"*/libc.so*", "*/libc-*.so", "*/libpthread[.-]*",
                                           "*/lib?san.so*", "*/ld-musl-*"};

    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], module->path, 0) == 0)
            return true;
    return module_is_instrumented(module);
}

static bool hook_module(struct target *target, const struct mapping *mapping)
{
    uint64_t page = target_free_page_near(target, mapping);
    byte_array code = {0};
    patch_array patches = {0};
    bool hooked = arch_hook_system_calls(mapping, page, target->message->hook, &code, &patches);

    if (patches.count)
        hooked &= page && target_map_code(target, page, &code) == 0 &&
                  target_patch(target, mapping, &patches) == 0;
    array_free(&code);
    array_free(&patches);
    return hooked;
}

static bool has_slab(const struct session *session, const struct slab_entry *asker, pid_t tid)
{
    for (uint32_t slab = 0; slab < session_slab_count(session); slab++)
        if (session_slab_state(session, slab) == SLAB_THREAD &&
            session->control->slabs[slab].process == asker->process &&
            session->control->slabs[slab].tid == tid)
            return true;
    return false;
}

/* A thread that cannot be given a slab uses the fallback, which tells if it counts anything.  */
static void adopt_older_threads(struct target *target)
{
    index_array threads = proc_list(target->asker.pid, "task");

    ARRAY_EACH (tid, &threads)
        if (!has_slab(target->session, &target->asker, (pid_t)*tid))
            target_adopt_thread(target, (pid_t)*tid);
    array_free(&threads);
}

void prepare_program(struct counting *counting, struct target *target)
{
    struct program *program = target->process->program;
    const struct module *previous = NULL;

    program->is_prepared = true;
    if (!target->message->counters)
        return;

    ARRAY_EACH (mapping, &target->process->mappings) {
        if (mapping->module != previous && may_make_threads(mapping->module))
            program->is_hooked |= hook_module(target, mapping);
        previous = mapping->module;
    }
    adopt_older_threads(target);

    /* A static program that never starts a thread may have no code to do so.  */
    if (!program->is_hooked && counting->sampler->cpus.count)
        program->is_hooked = true;
    else if (!program->is_hooked && counting->with_counters)
        output_notice(counting->processes->output, NOTICE_INEXACT,
                      "new threads and processes could not be given counters of their own");
}

static uint64_t number_counters(struct module *module)
{
    if (!module->first_counters.count) {
        array_push(&module->first_counters, 0);
        ARRAY_EACH (function, &module->binary.dictionary.functions)
            array_push(&module->first_counters,
                       *array_last(&module->first_counters) + function->steps.count);
    }
    return *array_last(&module->first_counters);
}

/* A module that is loaded again gets the slots that it had.  Null if there is no room.  */
static const struct counted_module *assign_slots(struct program *program, struct module *module)
{
    uint64_t needed = number_counters(module);

    ARRAY_EACH (counted, &program->counted)
        if (counted->module == module)
            return counted;
    if (program->slots_used + needed > SLAB_COUNTERS)
        return NULL;
    array_push(&program->counted, {program->slots_used, module});
    program->slots_used += needed;
    return array_last(&program->counted);
}

/* Returns null, or why the sites are not on.  */
static const char *patch_sites(struct target *target, const struct mapping *mapping)
{
    struct module *module = mapping->module;
    const struct dictionary *dictionary = &module->binary.dictionary;

    if (!target->message->counters)
        return "the program uses the gs base itself, or has no address space left below 2 GB";

    const struct counted_module *counted = assign_slots(target->process->program, module);
    if (!counted)
        return "its process has more counters than a slab holds";

    patch_array patches = {0};
    bool matches = true;
    for (size_t i = 0; i < dictionary->functions.count; i++) {
        uint64_t first = counted->first_slot + module->first_counters.items[i];
        ARRAY_EACH (site, &dictionary->functions.items[i].sites)
            matches &=
                arch_site_on(&module->binary, site,
                             target->message->counters + sizeof(uint64_t) * (first + site->counter),
                             array_extend(&patches, 1));
    }

    int error = matches ? target_patch(target, mapping, &patches) : 0;
    array_free(&patches);
    if (!matches)
        return "its code is not what its dictionary describes";
    return error ? strerror(error) : NULL;
}

void switch_module_on(struct counting *counting, struct target *target,
                      const struct mapping *mapping)
{
    struct output *output = counting->processes->output;
    struct module *module = mapping->module;

    if (number_counters(module) == 0)
        return;

    const char *obstacle = patch_sites(target, mapping);
    if (obstacle) {
        output_notice(output, NOTICE_INEXACT, "%s is not counted: %s", module->path, obstacle);
    } else if (!module->described) {
        module->described = MEMORY_NEW(bool, module->binary.dictionary.functions.count);
        output_write(output, (struct record){RECORD_COUNTING, .counting = {module->number}});
    }
}
