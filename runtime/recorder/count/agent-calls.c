/* The sites that call the agent, by way of an annex of their own: timers and probes.  */
#include "runtime/recorder/count/counting.h"

#include "lib/abi/value-table.h"
#include "runtime/recorder/arch/arch.h"

#include <errno.h>

struct calls {
    const struct loaded_module *loaded;
    bool on;
    byte_array annex;
    patch_array *patches;
};

static uint64_t start_in_file(const struct calls *calls)
{
    return calls->loaded->call_annex - calls->loaded->mapping.bias;
}

static bool add_timers(struct calls *calls)
{
    struct module *module = calls->loaded->mapping.module;
    const struct timer_step *end = module->timers.items + module->timers.count;

    for (const struct timer_step *first = module->timers.items, *next; first < end; first = next) {
        struct site_patch patch;
        for (next = first; next < end && next->site == first->site;)
            next++;
        if (!arch_make_timer(&module->binary, first, (size_t)(next - first), start_in_file(calls),
                             &calls->annex, &patch))
            return false;
        array_push(calls->patches, calls->on ? patch.on : patch.off);
    }
    return true;
}

static bool add_probes(struct calls *calls)
{
    struct module *module = calls->loaded->mapping.module;
    uint64_t table = calls->loaded->tables;

    for (size_t i = 0; table && i < module->probes.count;
         i++, table += sizeof(struct value_table)) {
        const struct probe *probe = &module->probes.items[i];
        struct site_patch patch;
        if (table > INT32_MAX ||
            !arch_make_probe(&module->binary, &probe->function->values.items[probe->index],
                             (uint32_t)table, start_in_file(calls), &calls->annex, &patch))
            return false;
        array_push(calls->patches, calls->on ? patch.on : patch.off);
    }
    return true;
}

/* Makes the annex afresh, and adds to the patches.  */
static bool make_calls(struct calls *calls, const struct message *message)
{
    calls->annex.count = 0;
    put_fixed(&calls->annex, message->timer, sizeof message->timer);
    put_fixed(&calls->annex, message->probe, sizeof message->probe);
    return add_timers(calls) && add_probes(calls);
}

static int add_annex(struct target *target, struct loaded_module *loaded, size_t count)
{
    patch_array patches = {0};
    struct calls calls = {loaded, true, {0}, &patches};
    int error = EEXIST;

    /* Another thread may take the space that was found before the agent does.  */
    for (int tries = 0; error == EEXIST && tries < 10; tries++) {
        loaded->call_annex =
            target_free_space_near(target, &loaded->mapping, (count + 1) * CALL_SIZE);
        error = !loaded->call_annex ? ENOMEM
                : !make_calls(&calls, target->message)
                    ? ENOEXEC
                    : target_map_code(target, loaded->call_annex, &calls.annex);
    }
    loaded->call_annex_size = error ? 0 : calls.annex.count;
    array_free(&calls.annex);
    array_free(&patches);
    return error;
}

int switch_calls(struct target *target, struct loaded_module *loaded, bool on, patch_array *patches)
{
    const struct module *module = loaded->mapping.module;
    const size_t count = module->timers.count + (loaded->tables ? module->probes.count : 0);
    struct calls calls = {loaded, on, {0}, patches};
    int error = on && count && !loaded->call_annex_size ? add_annex(target, loaded, count) : 0;

    if (loaded->call_annex_size && !make_calls(&calls, target->message))
        error = ENOEXEC;
    array_free(&calls.annex);
    return error;
}
