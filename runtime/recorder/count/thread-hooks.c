#include "runtime/recorder/count/thread-hooks.h"

#include "runtime/recorder/arch/hooks.h"

#include <fnmatch.h>

static bool has_path(const struct module *module, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, module->path, 0) != 0)
        patterns++;
    return *patterns;
}

/* Threads and signals are the business of the C library, of the sanitizers, which make their own
   system calls, and of whatever instrumented module may have either linked into it.  */
static unsigned sets_for(const struct target *target, const struct module *module)
{
    static const char *const libraries[] = {"*/libc.so*",    "*/libc-*.so", "*/libpthread[.-]*",
                                            "*/lib?san.so*", "*/ld-musl-*", NULL};

    if (!target->message->counters)
        return HOOKS_OF_RESTRAINTS;
    if (module_is_linker(module))
        return HOOKS_OF_LOADING;
    return HOOKS_OF_RESTRAINTS | HOOKS_OF_BASE |
           (has_path(module, libraries) || module_is_instrumented(module) ? HOOKS_OF_LIFE : 0);
}

struct hooker {
    struct hooking hooking;
    uint64_t hook;
};

static bool make_trampolines(void *state, uint64_t address, byte_array *code,
                             struct failure *failure)
{
    struct hooker *hooker = state;

    hooker->hooking.page = address;
    hooker->hooking.code = code;
    hooker->hooking.patches.count = hooker->hooking.call_ends.count = 0;
    put_bytes(code, &hooker->hook, sizeof hooker->hook);
    arch_hook_system_calls(&hooker->hooking);
    if (!hooker->hooking.patches.count)
        code->count = 0;
    return code->count <= HOOK_ANNEX_SIZE || FAIL(failure, "it makes too many system calls");
}

static void note_annex(struct program *program, const struct hooking *hooking)
{
    array_push(&program->hook_annexes, hooking->page);
    ARRAY_EACH (end, &hooking->call_ends)
        array_push(&program->call_ends, *end);
}

bool hook_module(struct target *target, const struct mapping *mapping, struct output *output)
{
    struct module *module = mapping->module;
    struct hooker hooker = {
        {&module->binary, mapping->bias, sets_for(target, module), .code = NULL},
        target->message->hook};
    struct hooking *hooking = &hooker.hooking;
    struct failure failure;

    if (!(hooking->sets & ~module->absent_hooks) || module->descriptor < 0 ||
        module->path[0] != '/')
        return true;

    const bool is_hooked =
        target_add_annex(target, mapping, HOOK_ANNEX_SIZE, make_trampolines, &hooker, &failure) &&
        (!hooking->spans_instructions ||
         target_clear_the_way(target, mapping, &hooking->patches, &failure)) &&
        target_patch(target, mapping, &hooking->patches, false, &failure);
    if (hooking->spans_instructions)
        target_release_threads(target);
    if (!is_hooked)
        output_notice(output, target->message->counters ? NOTICE_INEXACT : 0,
                      "%s could not be patched to follow its threads and signals: %s", module->path,
                      failure.message);
    else if (!hooking->patches.count && !hooking->takes_base)
        module->absent_hooks |= hooking->sets;
    else if (hooking->sets & HOOKS_OF_LIFE)
        note_annex(target->process->program, hooking);
    array_free(&hooking->patches);
    array_free(&hooking->call_ends);
    return !hooking->takes_base;
}

static void adopt_older_threads(struct target *target)
{
    index_array threads = program_threads(target->asker.pid);

    ARRAY_EACH (tid, &threads)
        if (session_slab_of_thread(target->session, target->asker.process, (pid_t)*tid) == NO_INDEX)
            target_adopt_thread(target, (pid_t)*tid);
    array_free(&threads);
    target_release_threads(target);
}

bool hook_threads(struct target *target, struct output *output)
{
    const struct module *previous = NULL;
    bool leaves_base = true;

    ARRAY_EACH (mapping, &target->process->mappings) {
        if (mapping->module != previous)
            leaves_base &= hook_module(target, mapping, output);
        previous = mapping->module;
    }
    if (target->message->counters) {
        target->process->program->is_hooked = true;
        target_watch_signals(target);
        adopt_older_threads(target);
    }
    return leaves_base;
}
