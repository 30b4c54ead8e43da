/* tagprof_set and tagprof_map_code.  Their tags fit in no register, so a recorder learns of them
   from its agent's journal, and one that attaches later from what is kept here.  */
#include "runtime/stub/stub.h"

#include <sys/mman.h>
#include <sys/prctl.h>

/* Asking the kernel for a thread's id takes ten times as long as the rest of tagprof_set.  */
static int64_t find_id_offset(void)
{
    const int64_t farthest = 1 << 16;
    const int *id = NULL;

    SYSTEM(prctl, PR_GET_TID_ADDRESS, &id);

    const int64_t offset = (int64_t)((uintptr_t)id - (uintptr_t)__builtin_thread_pointer());
    return id && -farthest < offset && offset < farthest && *id == SYSTEM(gettid) ? offset : 0;
}

static struct kept_tags *kept_tags(struct anchor *anchor)
{
    struct kept_tags *kept = __atomic_load_n(&anchor->kept, __ATOMIC_ACQUIRE);

    if (kept)
        return kept;

    const long made = SYSTEM(mmap, 0, sizeof *kept, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (failed(made))
        return NULL;
    SYSTEM(madvise, made, sizeof *kept, MADV_NOHUGEPAGE);
    ((struct kept_tags *)made)->id_offset = find_id_offset();
    if (__atomic_compare_exchange_n(&anchor->kept, &kept, (struct kept_tags *)made, false,
                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return (struct kept_tags *)made;
    SYSTEM(munmap, made, sizeof *kept);
    return kept;
}

static void tell_journal(const struct anchor *anchor, enum stub_operation operation, uint64_t tag,
                         uint64_t start, uint64_t size)
{
    const __typeof__(anchor->journal) journal = __atomic_load_n(&anchor->journal, __ATOMIC_RELAXED);

    if (journal)
        journal(operation, tag, start, size);
}

static uint64_t long_tag(uint32_t tag)
{
    const uint64_t level = tag >> FIELD_BITS;
    const uint64_t field = tag % FIELD_VALUES;

    return tag ? (level + 1) << TAG_LEVEL_SHIFT | field << level * FIELD_BITS : 0;
}

static uint64_t set(const struct anchor *anchor, struct kept_tags *kept, uint64_t tag)
{
    const long id = kept->id_offset
                        ? *(const int *)((char *)__builtin_thread_pointer() + kept->id_offset)
                        : SYSTEM(gettid);
    uint16_t *held = &kept->threads[(unsigned long)id % KEPT_THREADS];
    const uint32_t last = *held;

    *held = (uint16_t)short_tag(tag);
    tell_journal(anchor, STUB_SET, tag, (uint64_t)id, 0);
    return long_tag(last);
}

static void map_code(const struct anchor *anchor, struct kept_tags *kept, uint64_t start,
                     uint64_t size, uint64_t tag)
{
    const uint64_t earlier = __atomic_fetch_add(&kept->code_count, 1, __ATOMIC_RELAXED);
    struct kept_code *code = &kept->codes[earlier % KEPT_CODES];

    code->start = start;
    code->size = size;
    code->tag = short_tag(tag);
    __atomic_store_n(&code->number, (uint32_t)earlier + 1, __ATOMIC_RELEASE);
    tell_journal(anchor, STUB_MAP_CODE, tag, start, size);
}

IMAGE_ENTRY uint64_t keeper(uint64_t first, uint64_t second, enum stub_operation operation,
                            const struct stub_module *module, uint64_t fourth)
{
    struct kept_tags *kept = module->anchor ? kept_tags(module->anchor) : NULL;

    if (!kept || operation == STUB_KEEP)
        return 0;
    if (operation == STUB_MAP_CODE) {
        map_code(module->anchor, kept, first, second, fourth);
        return 0;
    }
    return set(module->anchor, kept, first);
}
