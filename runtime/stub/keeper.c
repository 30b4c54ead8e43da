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

    const int64_t offset = (int64_t)((uintptr_t)id - (uintptr_t)MACHINE_THREAD_POINTER);
    return id && -farthest < offset && offset < farthest && *id == SYSTEM(gettid) ? offset : 0;
}

/* What is at PLACE, which gets SIZE bytes of zeros if it has nothing; or null.  */
static __attribute__((noinline)) void *make_page(void **place, size_t size)
{
    const long made =
        SYSTEM(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    void *held = NULL;

    if (failed(made))
        return NULL;
    if (__atomic_compare_exchange_n(place, &held, (void *)made, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
        return (void *)made;
    SYSTEM(munmap, made, size);
    return held;
}

static void *page_at(void **place, size_t size)
{
    void *held = __atomic_load_n(place, __ATOMIC_ACQUIRE);

    return held ? held : make_page(place, size);
}

/* The calling thread's place, or null.  */
static uint16_t *own_tag(struct kept_pages *kept, long *id)
{
    *id = own_thread_id(kept);

    uint16_t *page = page_at(&kept->threads[(unsigned long)*id % KEPT_THREADS / THREADS_A_PAGE],
                             THREADS_A_PAGE * sizeof *page);
    return page ? page + (unsigned long)*id % THREADS_A_PAGE : NULL;
}

static void tell_journal(const struct anchor *anchor, enum stub_operation operation, uint64_t tag,
                         uint64_t start, uint64_t size)
{
    const __typeof__(anchor->journal) journal = __atomic_load_n(&anchor->journal, __ATOMIC_RELAXED);

    if (journal)
        journal(operation, tag, start, size);
}

static uint64_t set(const struct anchor *anchor, struct kept_pages *kept, uint64_t tag)
{
    long id;
    uint16_t *held = own_tag(kept, &id);
    const uint32_t last = held ? *held : 0;

    if (held)
        *held = (uint16_t)short_tag(tag);
    tell_journal(anchor, STUB_SET, tag, (uint64_t)id, 0);
    return long_tag(last);
}

static void map_code(const struct anchor *anchor, struct kept_pages *kept, uint64_t start,
                     uint64_t size, uint64_t tag)
{
    const uint64_t earlier = __atomic_fetch_add(&kept->code_count, 1, __ATOMIC_RELAXED);
    struct kept_code *page =
        page_at(&kept->codes[earlier % KEPT_CODES / CODES_A_PAGE], CODES_A_PAGE * sizeof *page);

    if (page) {
        struct kept_code *code = &page[earlier % CODES_A_PAGE];

        code->start = start;
        code->size = size;
        code->tag = short_tag(tag);
        __atomic_store_n(&code->number, (uint32_t)earlier + 1, __ATOMIC_RELEASE);
    }
    tell_journal(anchor, STUB_MAP_CODE, tag, start, size);
}

IMAGE_ENTRY uint64_t keeper(uint64_t first, uint64_t second, enum stub_operation operation,
                            const struct stub_module *module, uint64_t fifth)
{
    struct kept_pages *kept =
        module->anchor ? page_at((void **)&module->anchor->pages, sizeof *kept) : NULL;

    if (kept && operation == STUB_SET)
        return set(module->anchor, kept, first);
    if (kept && operation == STUB_MAP_CODE) {
        map_code(module->anchor, kept, first, second, FIFTH_ARGUMENT(fifth));
    } else if (kept) {
        /* Before the program can forbid system calls.  */
        kept->id_offset = find_id_offset();
        own_tag(kept, &(long){0});
    }
    return 0;
}
