/* The hooks for an allocator's functions; see enum allocator_kind.

   A block is noted after it has been allocated, and forgotten before it is freed.  So only the
   thread that owns an address touches its shadow.  */

#include "runtime/agent/heap.h"

typedef uintptr_t allocator(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d);

HOT_INLINE uint64_t read_tag_register(void)
{
    register uint64_t tags __asm__(MACHINE_TAG_REGISTER);

    __asm__ volatile("" : "=r"(tags));
    return tags;
}

/* The caller of the hook that this is written in.  */
#define CALLER_SP ((uintptr_t)CALLER_STACK + MACHINE_WRAPPER)
#if MACHINE_WRAPPER
#define CALLER_PC (((const uintptr_t *)CALLER_SP)[-2])
#define CALLER_FP (((const uintptr_t *)CALLER_SP)[-1])
#else
#define CALLER_PC ((uintptr_t)__builtin_return_address(0))
#define CALLER_FP (*(uintptr_t *)__builtin_frame_address(0))
#endif
#define CALLER CALLER_PC, CALLER_SP, CALLER_FP

enum {
    ALLOCATOR_STACK = 32 << 10 /* More than any allocator uses.  */
};

HOT_INLINE struct heap_counts *own_counts(void)
{
    struct heap_counts *counts = agent.has_yielded ? NULL : heap->counts[based_head()->owner];

    return counts ? counts : start_heap_counts();
}

HOT_INLINE void change_live_bytes(struct heap_counts *counts, uint32_t origin, int64_t bytes)
{
    struct heap_log *log = heap->log;

    if (origin >= counts->used)
        counts->used = origin + 1;
    change_holding(&counts->origins[origin].holding, log->peak, bytes);
    if (heap->has_threads) {
        counts->unshared += bytes;
        if ((uint64_t)counts->unshared + log->slack > 2 * log->slack)
            share_live_bytes(counts);
    } else {
        log->live += bytes;
        if (bytes > 0 && log->live > (int64_t)log->peak)
            log->peak = (uint64_t)log->live;
    }
}

/* For a block whose shadow had this WORD.  A sampled one has been logged as freed.  */
HOT_INLINE void count_release(struct heap_counts *counts, uint64_t word)
{
    const uint32_t origin = (word >> 1) % MOST_ORIGINS;

    change_live_bytes(counts, origin < counts->capacity ? origin : STRAY_ORIGIN,
                      -(int64_t)(word >> SHADOW_SIZE_SHIFT));
}

HOT_INLINE void count_allocation(struct heap_counts *counts, const struct caller *caller,
                                 uintptr_t address, uint64_t size)
{
    uint64_t *shadow = shadow_of(address);

    if (!shadow && !(shadow = add_shadow(address)))
        return;

    uint32_t origin = origin_of(caller, (uint16_t)*counts->set_tag);
    /* The recorder may have left while it was being asked for the way to the tags.  */
    if (!watches_allocations)
        return;

    /* It was freed by a function that has no hook.  */
    if (*shadow)
        count_release(counts, *shadow);

    const uint64_t peak = heap->log->peak;
    origin = origin < counts->capacity ? origin : STRAY_ORIGIN;
    counts->origins[origin].allocations++;
    counts->origins[origin].bytes += size;
    change_live_bytes(counts, origin, (int64_t)size);
    counts->countdown -= (int64_t)size + SAMPLING_BONUS;
    *shadow = size << SHADOW_SIZE_SHIFT | origin << 1 |
              ((counts->countdown < 0 || !heap->origins[origin].is_sampled) &&
               log_allocation(counts, caller, origin, address, size, peak));
}

/* Null if this call is not to be counted, as when it is the allocator's own.  */
HOT_INLINE struct heap_counts *begin_call(uintptr_t sp)
{
    struct heap_counts *counts = watches_allocations ? own_counts() : NULL;

    if (!counts || counts->inside - sp - 1 < ALLOCATOR_STACK)
        return NULL;
    counts->inside = sp;
    return counts;
}

/* Returns BLOCK, which is null if there is none.  */
HOT_INLINE uintptr_t end_call(struct heap_counts *counts, const struct caller *caller,
                              uintptr_t block, uint64_t size)
{
    if (counts && block)
        count_allocation(counts, caller, block, size);
    if (counts)
        counts->inside = 0;
    return block;
}

/* One copy for all but the commonest.  These two take no structure, which would keep their callers
 * from making tail calls.  */
static __attribute__((noinline)) uintptr_t end_rare_call(struct heap_counts *counts, uintptr_t pc,
                                                         uintptr_t sp, uintptr_t fp,
                                                         uintptr_t block, uint64_t size)
{
    return end_call(counts, &(struct caller){pc, sp, fp, read_tag_register()}, block, size);
}

static __attribute__((noinline)) void release_sampled(uintptr_t pc, uintptr_t sp, uintptr_t fp,
                                                      uintptr_t block)
{
    log_release(&(struct caller){pc, sp, fp, read_tag_register()}, block);
}

/* Takes away the shadow of BLOCK, and returns what that was; 0 for a block that is not known.  */
HOT_INLINE uint64_t take_shadow(uintptr_t block)
{
    uint64_t *shadow = shadow_of(block);
    const uint64_t word = shadow ? *shadow : 0;

    if (word)
        *shadow = 0;
    return word;
}

static uintptr_t hook_malloc(uintptr_t size, uintptr_t b, uintptr_t c, uintptr_t d,
                             allocator *original)
{
    const struct caller caller = {CALLER, read_tag_register()};
    struct heap_counts *counts = begin_call(caller.sp);

    return end_call(counts, &caller, original(size, b, c, d), size);
}

static uintptr_t hook_memalign(uintptr_t alignment, uintptr_t size, uintptr_t c, uintptr_t d,
                               allocator *original)
{
    struct heap_counts *counts = begin_call(CALLER_SP);

    return end_rare_call(counts, CALLER, original(alignment, size, c, d), size);
}

static uintptr_t hook_calloc(uintptr_t count, uintptr_t size, uintptr_t c, uintptr_t d,
                             allocator *original)
{
    struct heap_counts *counts = begin_call(CALLER_SP);

    return end_rare_call(counts, CALLER, original(count, size, c, d), count * size);
}

static uintptr_t hook_posix_memalign(const uintptr_t *block, uintptr_t alignment, uintptr_t size,
                                     uintptr_t d, allocator *original)
{
    struct heap_counts *counts = begin_call(CALLER_SP);
    const uintptr_t error = original((uintptr_t)block, alignment, size, d);

    end_rare_call(counts, CALLER, (int)error ? 0 : *block, size);
    return error;
}

/* As memcheck does, this counts a free and an allocation.  */
static uintptr_t hook_realloc(uintptr_t old, uintptr_t size, uintptr_t c, uintptr_t d,
                              allocator *original)
{
    struct heap_counts *counts = begin_call(CALLER_SP);
    const uint64_t word = take_shadow(old);

    if (word & SHADOW_IS_SAMPLED)
        release_sampled(CALLER, old);

    const uintptr_t block = original(old, size, c, d);
    if (word && !block && size)
        *shadow_of(old) = word & ~(uint64_t)SHADOW_IS_SAMPLED;
    else if (word && own_counts())
        count_release(own_counts(), word);
    return end_rare_call(counts, CALLER, block, size);
}

static uintptr_t hook_free(uintptr_t block, uintptr_t b, uintptr_t c, uintptr_t d,
                           allocator *original)
{
    const uint64_t word = take_shadow(block);
    struct heap_counts *counts = word ? own_counts() : NULL;

    if (word & SHADOW_IS_SAMPLED)
        release_sampled(CALLER, block);
    if (counts)
        count_release(counts, word);
    return original(block, b, c, d);
}

/* An exception cannot pass the agent's frames.  So operator new is left, by a tail call, to do only
   what it does when there is no memory.  Where there is a wrapper, that makes the call.  */
static uintptr_t hook_new(uintptr_t size, uintptr_t b, uintptr_t c, uintptr_t d,
                          allocator *original, allocator *allocate)
{
    struct heap_counts *counts = begin_call(CALLER_SP);
    const uintptr_t block = end_rare_call(counts, CALLER, allocate(size, 0, 0, 0), size);

    return block || MACHINE_WRAPPER ? block : original(size, b, c, d);
}

static uintptr_t hook_aligned_new(uintptr_t size, uintptr_t alignment, uintptr_t c, uintptr_t d,
                                  allocator *original, allocator *allocate)
{
    struct heap_counts *counts = begin_call(CALLER_SP);
    const uintptr_t block = end_rare_call(counts, CALLER, allocate(alignment, size, 0, 0), size);

    return block || MACHINE_WRAPPER ? block : original(size, alignment, c, d);
}

void list_allocator_hooks(uint64_t *addresses)
{
    volatile uint64_t *each = addresses; /* A table of them would need relocations.  */

    each[ALLOCATOR_MALLOC] = (uintptr_t)hook_malloc;
    each[ALLOCATOR_MEMALIGN] = (uintptr_t)hook_memalign;
    each[ALLOCATOR_CALLOC] = (uintptr_t)hook_calloc;
    each[ALLOCATOR_POSIX_MEMALIGN] = (uintptr_t)hook_posix_memalign;
    each[ALLOCATOR_REALLOC] = (uintptr_t)hook_realloc;
    each[ALLOCATOR_FREE] = (uintptr_t)hook_free;
    each[ALLOCATOR_NEW] = (uintptr_t)hook_new;
    each[ALLOCATOR_ALIGNED_NEW] = (uintptr_t)hook_aligned_new;
#if MACHINE_WRAPPER
    each[ALLOCATOR_KINDS] = (uintptr_t)machine_wrapper;
#endif
}
