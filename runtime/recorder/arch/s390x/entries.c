/* A jump replaces a function's first six bytes, whose instructions move to the annex.  */
#include "runtime/recorder/arch/entries.h"

#include "runtime/recorder/arch/s390x/instruction.h"

const uint64_t arch_diversion_reach = JUMP_SIZE;

static uint64_t here(const struct diversions *diversions)
{
    return diversions->annex + diversions->code->count;
}

/* Whether a branch among the SIZE bytes of CODE goes to one of the first few, but for the first. */
static bool has_branch_into_patch(const uint8_t *code, size_t size)
{
    for (size_t at = 0; at < size && size_of(code + at) <= size - at; at += size_of(code + at))
        if (branch_mask(code + at) && distance_size(code + at) &&
            at + distance_of(code + at) - 1 < JUMP_SIZE - 1)
            return true;
    return false;
}

uint64_t arch_divert(struct diversions *diversions, const struct diversion *diversion)
{
    const uint8_t *code = binary_bytes(diversions->binary, diversion->function, diversion->size);
    const uint64_t site = diversions->bias + diversion->function;
    const uint64_t original = here(diversions);
    size_t moved = 0;

    if (!code || has_branch_into_patch(code, diversion->size))
        return 0;
    for (; moved < JUMP_SIZE; moved += size_of(code + moved)) {
        const uint64_t start = here(diversions);

        if (size_of(code + moved) > diversion->size - moved || is_call(code + moved))
            return 0;
        put_moved(diversions->code, diversions->annex, code + moved, site + moved);
        note_stand_in(diversions, start, diversion->function + moved);
    }
    put(diversions->code, relative(JUMP, ALWAYS, here(diversions), site + moved));
    note_stand_in(diversions, here(diversions) - JUMP_SIZE, diversion->function + moved);

    /* See machine_wrapper.  */
    const uint64_t words[] = {diversion->hook, original, diversion->sixth};
    array_extend(diversions->code, -diversions->code->count % sizeof *words);

    const uint64_t diverted = here(diversions) + sizeof words;
    put_bytes(diversions->code, words, sizeof words);
    put(diversions->code, relative(ADDRESS_OF, 0, diverted, diverted - sizeof words));
    put_constant(diversions->code, 1, diversion->wrapper);
    put(diversions->code, 0x07f1); /* br r1 */
    note_stand_in(diversions, diverted, diversion->function);
    array_push(&diversions->patches,
               patch_of(diversion->function, relative(JUMP, ALWAYS, site, diverted)));
    return original;
}
