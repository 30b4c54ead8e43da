#include "runtime/recorder/count/site-code.h"

#include "runtime/recorder/count/guards.h"

#include <string.h>

struct switching {
    struct loaded_module *loaded;
    enum site_form form;
    struct sheet_access access;
    bool on;
    patch_array *patches;
    struct annex annex;
    size_t size; /* The most that the annex needs.  */
};

/* IS_WANTED is false for a site that is to stay off.  */
typedef bool site_visitor(struct switching *switching, const struct site_plan *plan,
                          bool is_wanted);

struct sheet_access sheet_access_of(const struct target *target, const struct loaded_module *loaded)
{
    return (struct sheet_access){target->message->counters - sizeof(struct sheet_head),
                                 target->message->settler, target->process->form == FORM_BY_OFFSET,
                                 loaded->capacity};
}

static bool checks(const struct switching *switching, size_t site)
{
    return switching->form != FORM_PLAIN && switching->loaded->mapping.module->checks.items[site];
}

static bool is_chosen(const struct module *module, size_t function)
{
    return module->function_states && module->function_states[function] != FUNCTION_LEFT_OUT;
}

static bool visit_counters(struct switching *switching, site_visitor *visit)
{
    const struct module *module = switching->loaded->mapping.module;
    const struct dictionary *dictionary = &module->binary.dictionary;
    size_t first = 0;

    for (size_t i = 0; i < dictionary->functions.count; i++) {
        const struct dictionary_function *function = &dictionary->functions.items[i];

        for (size_t j = 0; j < function->sites.count && is_chosen(module, i); j++) {
            const struct dictionary_site *site = &function->sites.items[j];
            const uint64_t slot = module->first_counters.items[i] + site->counter;
            const struct site_plan plan = {
                site->address, site->kind,
                site->needs,   switching->loaded->counters + slot * sizeof(uint64_t),
                site->reg,     switching->access.capacity || checks(switching, first + j),
                SETTLE_CHECK,  0};

            if (!visit(switching, &plan, true))
                return false;
        }
        first += function->sites.count + function->turns.count;
    }
    return true;
}

/* The turns that set tags are needed in functions that are not counted too.  */
static bool visit_turns(struct switching *switching, site_visitor *visit)
{
    const struct module *module = switching->loaded->mapping.module;
    size_t site = 0;
    uint32_t way = 0;

    ARRAY_EACH (function, &module->binary.dictionary.functions) {
        site += function->sites.count;
        ARRAY_EACH (turn, &function->turns) {
            const bool is_check = turn->kind == TURN_CHECK || turn->kind == TURN_CALL;
            const struct site_plan plan = {turn->address,
                                           turn->kind == TURN_CALL ? SITE_RETARGET : SITE_JUMP,
                                           turn->needs,
                                           .settles = true,
                                           is_check                   ? SETTLE_CHECK
                                           : turn->kind == TURN_ENTRY ? SETTLE_ENTRY
                                                                      : SETTLE_TURN,
                                           turn_follows_setting(turn) && switching->loaded->ways
                                               ? way++ % switching->loaded->ways
                                               : 0};

            if (!visit(switching, &plan,
                       is_check ? checks(switching, site) : switching->form != FORM_PLAIN))
                return false;
            site++;
        }
    }
    return true;
}

static bool add_size(struct switching *switching, const struct site_plan *plan, bool is_wanted)
{
    switching->size += is_wanted ? arch_detour_size(&switching->access, plan) : 0;
    return true;
}

/* The agent knows what to undo by the first patch and the stretch of all.  So a site that stays off
   has one too, if it is not the first, in case it comes on in a later form.  */
static bool add_patches(struct switching *switching, const struct site_plan *plan, bool is_wanted)
{
    struct site_code code;

    if (!is_wanted && !switching->patches->count)
        return true;
    if (!arch_find_site(&switching->loaded->mapping.module->binary, plan, &code) ||
        (switching->on && is_wanted &&
         !arch_make_site(&switching->access, plan, &switching->annex, &code)))
        return false;
    for (size_t done = 0; done < code.size;) {
        struct code_patch patch = {code.address + done, {0}};
        const size_t most = sizeof patch.content.bytes;

        patch.content.size = (uint8_t)(code.size - done < most ? code.size - done : most);
        memcpy(patch.content.bytes, code.bytes + done, patch.content.size);
        array_push(switching->patches, patch);
        done += patch.content.size;
    }
    return true;
}

/* An annex_maker, which also replaces the switching's patches.  */
static bool make_code(void *state, uint64_t address, byte_array *code, struct failure *failure)
{
    struct switching *switching = state;
    struct loaded_module *loaded = switching->loaded;
    struct module *module = loaded->mapping.module;

    switching->annex = (struct annex){address - loaded->mapping.bias, code,
                                      &module->detours[switching->form][loaded->capacity != 0]};
    switching->patches->count = 0;
    if (switching->on)
        switching->annex.detours->count = 0;
    if (module->function_states)
        array_reserve(switching->patches, 2 * *array_last(&module->first_counters));
    put_bytes(code, &switching->access.settler, sizeof switching->access.settler);
    return (visit_counters(switching, add_patches) && visit_turns(switching, add_patches)) ||
           FAIL(failure, UNEXPECTED_CODE);
}

static bool make_annex(void *state, uint64_t address, byte_array *code, struct failure *failure)
{
    const struct switching *switching = state;
    const bool is_made = make_code(state, address, code, failure);

    switching->loaded->annexes[switching->form].address = address;
    switching->loaded->annexes[switching->form].size = code->count;
    return is_made;
}

bool switch_counters(struct target *target, struct loaded_module *loaded, bool on,
                     patch_array *patches, struct failure *failure)
{
    const enum site_form form = target->process->form;
    struct switching switching = {loaded, form, sheet_access_of(target, loaded), on,
                                  .patches = patches};
    byte_array unused = {0};

    if (form != FORM_PLAIN)
        choose_checks(loaded->mapping.module);
    if (on && !loaded->annexes[form].size) {
        visit_counters(&switching, add_size);
        visit_turns(&switching, add_size);
    }
    if (switching.size) {
        const bool is_added =
            target_add_annex(target, &loaded->mapping, switching.size + sizeof(uint64_t),
                             make_annex, &switching, failure);

        loaded->annexes[form].size = is_added ? loaded->annexes[form].size : 0;
        return is_added;
    }

    const bool is_made = make_code(&switching, loaded->annexes[form].address, &unused, failure);
    array_free(&unused);
    return is_made;
}
