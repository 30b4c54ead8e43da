#include "runtime/recorder/count/agent-calls.h"

#include "lib/abi/value-table.h"
#include "runtime/recorder/count/site-code.h"

struct calls {
    struct loaded_module *loaded;
    const struct target *target;
    bool on;
    byte_array *annex;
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
                             calls->annex, &patch))
            return false;
        array_push(calls->patches, calls->on ? patch.on : patch.off);
    }
    return true;
}

static bool add_probes(struct calls *calls)
{
    struct module *module = calls->loaded->mapping.module;
    const struct sheet_access access = sheet_access_of(calls->target, calls->loaded);
    uint64_t table = calls->loaded->tables;

    for (size_t i = 0; table && i < module->probes.count;
         i++, table += sizeof(struct value_table)) {
        const struct probe *probe = &module->probes.items[i];
        struct site_patch patch;
        if (table > INT32_MAX ||
            !arch_make_probe(&module->binary, &probe->function->values.items[probe->index],
                             (uint32_t)table, &access, start_in_file(calls), calls->annex, &patch))
            return false;
        array_push(calls->patches, calls->on ? patch.on : patch.off);
    }
    return true;
}

/* Fills the annex, and adds the patches.  */
static bool make_calls(struct calls *calls, struct failure *failure)
{
    put_bytes(calls->annex, &calls->target->message->timer, sizeof(uint64_t));
    put_bytes(calls->annex, &calls->target->message->probe, sizeof(uint64_t));
    return (add_timers(calls) && add_probes(calls)) || FAIL(failure, UNEXPECTED_CODE);
}

static bool make_annex(void *state, uint64_t address, byte_array *code, struct failure *failure)
{
    const struct calls *wanted = state;
    patch_array unused = {0};

    wanted->loaded->call_annex = address;

    const bool is_made =
        make_calls(&(struct calls){wanted->loaded, wanted->target, true, code, &unused}, failure);
    wanted->loaded->call_annex_size = code->count;
    array_free(&unused);
    return is_made;
}

bool switch_agent_calls(struct target *target, struct loaded_module *loaded, bool on,
                        patch_array *patches, struct failure *failure)
{
    const struct module *module = loaded->mapping.module;
    const size_t count = module->timers.count + (loaded->tables ? module->probes.count : 0);
    byte_array annex = {0};
    struct calls calls = {loaded, target, on, &annex, patches};

    if (on && count && !loaded->call_annex_size &&
        !target_add_annex(target, &loaded->mapping, (count + 1) * CALL_SIZE, make_annex, &calls,
                          failure)) {
        loaded->call_annex_size = 0;
        return false;
    }

    const bool is_made = !loaded->call_annex_size || make_calls(&calls, failure);
    array_free(&annex);
    return is_made;
}
