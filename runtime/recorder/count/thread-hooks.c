/* Getting a process ready to count.

   A new thread or process inherits its parent's slab, so the agent must run in it first.  Wrapping
   pthread_create and its kin would miss static programs and the C library's own threads; hooking
   the few places where the library makes the system call misses neither.  */
#include "runtime/recorder/count/counting.h"

#include "runtime/recorder/arch/arch.h"

#include <fnmatch.h>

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

    arch_hook_system_calls(mapping, page, target->message->hook, &code, &patches);

    bool hooked = patches.count == 0 ||
                  (page && code.count <= STUB_PAGE && target_map_code(target, page, &code) == 0 &&
                   target_patch(target, mapping, &patches, false) == 0);
    array_free(&code);
    array_free(&patches);
    return hooked;
}

/* A thread that cannot be given a slab uses the fallback, which tells if it counts anything.  */
static void adopt_older_threads(struct target *target)
{
    index_array threads = proc_list(target->asker.pid, "task");

    ARRAY_EACH (tid, &threads)
        if (session_slab_of_thread(target->session, target->asker.process, (pid_t)*tid) == NO_INDEX)
            target_adopt_thread(target, (pid_t)*tid);
    array_free(&threads);
    if (!target->remote)
        halt_release(target->halt, target->asker.pid);
}

void prepare_program(struct counting *counting, struct target *target)
{
    struct program *program = target->process->program;
    const struct module *previous = NULL;

    program->is_prepared = true;
    program->agent = target->message->agent;
    if (!target->message->counters)
        return;

    program->is_hooked = true;
    ARRAY_EACH (mapping, &target->process->mappings) {
        if (mapping->module != previous && may_make_threads(mapping->module) &&
            !hook_module(target, mapping))
            output_notice(counting->processes->output, NOTICE_INEXACT,
                          "%s could not be patched to give new threads counters of their own",
                          mapping->module->path);
        previous = mapping->module;
    }
    adopt_older_threads(target);
    switch_run_time_timing(counting, target,
                           !process_is_paused(counting->processes, target->process));
}
