/* What it takes to leave the process as it was found.  The agent keeps this, and not the recorder,
   so that another recorder can clear up after one that was killed.  */
#include "runtime/agent/agent.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    MOST_NOTES = 4096
};

struct region {
    uintptr_t address;
    size_t size;
};

/* It is needed for as long as the WITNESS, one of the patches, is in place: after that the sites
   have been switched off, or their module is gone.  */
struct original {
    struct region region;
    long copy;
    uint64_t guard;
    struct patch witness;
};

static struct region added[MOST_NOTES];
static struct original originals[MOST_NOTES];
static size_t added_count;
static size_t original_count;
static bool is_incomplete;

void note_added_code(uintptr_t address, size_t size)
{
    if (added_count < MOST_NOTES)
        added[added_count++] = (struct region){address, size};
    else
        is_incomplete = true;
}

bool is_added_code(uintptr_t address)
{
    for (size_t i = 0; i < added_count; i++)
        if (address - added[i].address < added[i].size)
            return true;
    return false;
}

void unmap_added_code(void)
{
    for (; added_count; added_count--)
        SYSTEM(munmap, added[added_count - 1].address, added[added_count - 1].size);
}

bool is_kept_original(uintptr_t address)
{
    for (size_t i = 0; i < original_count; i++)
        if (address - (uintptr_t)originals[i].copy < originals[i].region.size)
            return true;
    return false;
}

static bool is_in_place(uintptr_t start, const struct patch *patch)
{
    const uintptr_t address = start + patch->offset;

    return is_readable(address & -sizeof(uint64_t)) &&
           is_readable((address + patch->size - 1) & -sizeof(uint64_t)) &&
           same_bytes((const void *)address, patch->bytes, patch->size);
}

void note_original(const struct message *message, long original)
{
    bool is_needed = !is_in_place(message->address, message->patches);

    drop_needless_originals();
    /* Sites that are on are being changed to another form.  */
    for (size_t i = 0; is_needed && i < original_count; i++) {
        if (originals[i].region.address == message->address &&
            originals[i].region.size == message->size &&
            originals[i].witness.offset == message->patches[0].offset) {
            originals[i].witness = message->patches[0];
            is_needed = false;
        }
    }
    if (!is_needed || original_count == MOST_NOTES) {
        is_incomplete |= is_needed;
        SYSTEM(munmap, original, message->size);
        return;
    }
    SYSTEM(mprotect, original, message->size, PROT_READ);
    originals[original_count] = (struct original){
        {message->address, message->size}, original, message->guard, message->patches[0]};
    original_count++;
}

void drop_needless_originals(void)
{
    size_t kept = 0;

    for (size_t i = 0; i < original_count; i++) {
        if (is_in_place(originals[i].region.address, &originals[i].witness))
            copy_bytes(&originals[kept++], &originals[i], sizeof *originals);
        else
            SYSTEM(munmap, originals[i].copy, originals[i].region.size);
    }
    original_count = kept;
}

/* The latest first, since regions overlap.  */
long restore_code(void)
{
    drop_needless_originals();
    while (original_count) {
        const struct original *original = &originals[--original_count];
        is_incomplete |= replace_code(original->region.address, original->region.size,
                                      original->copy, original->guard) != 0;
    }
    return is_incomplete ? -ENOMEM : 0;
}
