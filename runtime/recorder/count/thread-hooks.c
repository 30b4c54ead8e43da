#include "runtime/recorder/count/thread-hooks.h"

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

struct hooking {
    const struct mapping *mapping;
    uint64_t hook;
    patch_array patches;
};

static bool make_trampolines(void *state, uint64_t address, byte_array *code,
                             struct failure *failure)
{
    struct hooking *hooking = state;

    hooking->patches.count = 0;
    arch_hook_system_calls(&hooking->mapping->module->binary, hooking->mapping->bias, address,
                           hooking->hook, code, &hooking->patches);
    if (!hooking->patches.count)
        code->count = 0;
    return code->count <= STUB_PAGE || FAIL(failure, "it makes too many system calls");
}

static bool hook_module(struct target *target, const struct mapping *mapping,
                        struct failure *failure)
{
    struct hooking hooking = {mapping, target->message->hook, {0}};
    const bool is_hooked =
        target_add_annex(target, mapping, STUB_PAGE, make_trampolines, &hooking, failure) &&
        target_patch(target, mapping, &hooking.patches, false, failure);

    array_free(&hooking.patches);
    return is_hooked;
}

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

void hook_threads(struct target *target, struct output *output)
{
    struct program *program = target->process->program;
    const struct module *previous = NULL;
    struct failure failure;

    if (!target->message->counters)
        return;

    program->is_hooked = true;
    ARRAY_EACH (mapping, &target->process->mappings) {
        if (mapping->module != previous && may_make_threads(mapping->module) &&
            !hook_module(target, mapping, &failure))
            output_notice(output, NOTICE_INEXACT,
                          "%s could not be patched to give new threads counters of their own: %s",
                          mapping->module->path, failure.message);
        previous = mapping->module;
    }
    adopt_older_threads(target);
}
