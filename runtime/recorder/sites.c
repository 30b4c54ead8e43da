/* Getting a process ready to count, and switching a module's sites on.

   A new thread or process inherits its parent's slab, so the agent must run in it first.  Wrapping
   pthread_create and its kin would miss static programs and the C library's own threads; hooking
   the few places where the library makes the system call misses neither.  */
#include "runtime/recorder/counting.h"

#include "runtime/recorder/arch/arch.h"

#include <errno.h>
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
    uint64_t page = target_free_space_near(target, mapping, STUB_PAGE);
    byte_array code = {0};
    patch_array patches = {0};
    bool hooked = arch_hook_system_calls(mapping, page, target->message->hook, &code, &patches);

    if (patches.count)
        hooked &= page && code.count <= STUB_PAGE && target_map_code(target, page, &code) == 0 &&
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

static size_t annex_size(const struct dictionary *dictionary)
{
    size_t size = 0;

    ARRAY_EACH (function, &dictionary->functions)
        ARRAY_EACH (site, &function->sites)
            size += site_has_detour(site) ? DETOUR_SIZE : 0;
    return size;
}

struct module_code {
    patch_array patches;
    byte_array annex;
};

/* False if some site is not what the dictionary says.  */
static bool make_code(const struct annex *annex, uint64_t counters, struct module_code *code)
{
    struct module *module = annex->module;
    const struct dictionary *dictionary = &module->binary.dictionary;

    module->detours.count = 0;
    for (size_t i = 0; i < dictionary->functions.count; i++) {
        ARRAY_EACH (site, &dictionary->functions.items[i].sites) {
            uint64_t slot = module->first_counters.items[i] + site->counter;
            struct site_patch patch;
            if (!arch_make_site(&module->binary, site, counters + slot * sizeof(uint64_t),
                                annex->start + code->annex.count - annex->bias, &patch))
                return false;
            array_push(&code->patches, patch.on);
            if (site_has_detour(site)) {
                put_bytes(&code->annex, patch.detour, DETOUR_SIZE);
                array_push(&module->detours, {patch.on.address, patch.is_call});
            }
        }
    }
    return true;
}

/* Another thread may take the space that was found for the annex before the agent does.  */
static int install(struct target *target, const struct mapping *mapping, uint64_t counters)
{
    const size_t size = annex_size(&mapping->module->binary.dictionary);
    struct annex annex = {mapping->module, mapping->bias, 0};
    struct module_code code = {0};
    int error = EEXIST;

    /* A module that is loaded again where it was finds its annex still there.  */
    ARRAY_EACH (known, &target->process->annexes)
        if (known->module == annex.module && known->bias == annex.bias)
            annex = *known;

    const bool is_mapped = annex.start || size == 0;
    for (int tries = 0; error == EEXIST && tries < 10; tries++) {
        code.patches.count = code.annex.count = 0;
        if (!is_mapped)
            annex.start = target_free_space_near(target, mapping, size);
        if (!make_code(&annex, counters, &code))
            error = ENOEXEC;
        else if (is_mapped)
            error = 0;
        else
            error = annex.start ? target_map_code(target, annex.start, &code.annex) : ENOMEM;
    }
    if (!error && !is_mapped)
        array_push(&target->process->annexes, annex);
    if (!error)
        error = target_patch(target, mapping, &code.patches);
    array_free(&code.patches);
    array_free(&code.annex);
    return error;
}

/* Returns null, or why the sites are not on.  */
static const char *patch_sites(struct target *target, const struct mapping *mapping)
{
    if (!target->message->counters)
        return "the program uses the gs base itself, or has no address space left below 2 GB";

    const struct counted_module *counted = assign_slots(target->process->program, mapping->module);
    if (!counted)
        return "its process has more counters than a slab holds";

    int error = install(target, mapping, target->message->counters + counted->first_slot * sizeof(uint64_t));
    if (error == ENOEXEC)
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
