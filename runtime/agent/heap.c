/* The memory for `record --heap`, and the log of sampled blocks.  */

#include "runtime/agent/heap.h"

#include <sys/mman.h>
#include <errno.h>

enum {

    CRAMPED_ORIGINS = 1 << 14, /* That a thread counts for, where address space is limited.  */

    /* The interval between samples grows by one of its parts each time.  */
    LONGEST_INTERVAL = 2 << 20,
    INTERVAL_PARTS = 256,
    MOST_TRIES = 1000, /* To get room in the log.  */

    /* Threads that collide so often in so many ticks start to keep some bytes to themselves.  */
    MANY_COLLISIONS = 1 << 15,
    HASTY_TICKS = 1 << 26,
    SLACK = 16 << 10,
};

struct heap *heap;
bool watches_allocations;

static void *map_memory(size_t size, int at_fork)
{
    const long memory = SYSTEM(mmap, 0, size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);

    if (failed(memory))
        return NULL;
    SYSTEM(madvise, memory, size, MADV_NOHUGEPAGE);
    if (!failed(SYSTEM(madvise, memory, size, at_fork)))
        return (void *)memory;
    SYSTEM(munmap, memory, size);
    return NULL;
}

static void *miss_allocation(void)
{
    agent.control->has_missed_allocations |= watches_allocations;
    return NULL;
}

long watch_heap(uint64_t watching)
{
    if (watching && !frame_steps)
        frame_steps = map_memory(sizeof *frame_steps, MADV_DOFORK);
    if (watching && !heap && frame_steps)
        heap = map_memory(sizeof *heap, WIPE_ON_FORK);
    watches_allocations = heap && (watching & HEAP_ALLOCATIONS);
    if (watching & HEAP_HAS_THREADS)
        note_heap_thread();
    return heap ? 0 : -ENOMEM;
}

void note_heap_thread(void)
{
    if (heap)
        heap->has_threads = true;
}

void forget_heap_counts(uint32_t slab)
{
    if (heap && heap->counts[slab + 1])
        heap->counts[slab + 1] = NULL;
}

/* A slab of which SIZE bytes are needed, or NO_SLAB.  */
static uint32_t claim_room(long tid, size_t size, void **memory)
{
    const uint32_t slab =
        recorder_listens() && is_known_process() ? claim_slab(tid, memory) : NO_SLAB;

    if (slab != NO_SLAB && lacks_address_space())
        trim_slab(slab, size, SLAB_ROOM);
    return slab;
}

static bool start_log(void)
{
    struct heap_log *none = NULL;
    void *memory;
    const uint32_t slab = claim_room(agent.pid, sizeof *none, &memory);

    if (slab != NO_SLAB)
        set_slab_state(slab, __atomic_compare_exchange_n(&heap->log, &none, memory, false,
                                                         __ATOMIC_RELEASE, __ATOMIC_ACQUIRE)
                                 ? SLAB_HEAP_LOG
                                 : SLAB_FREE);
    return heap->log;
}

struct heap_counts *start_heap_counts(void)
{
    struct slab *own = own_slab();

    watches_allocations &= recorder_listens();
    if (!own || (!heap->log && (!watches_allocations || !start_log())))
        return miss_allocation();

    const uint32_t capacity = lacks_address_space() ? CRAMPED_ORIGINS : MOST_ORIGINS;
    void *memory;
    const uint32_t slab = claim_room(
        own_tid(), offsetof(struct heap_counts, origins) + capacity * sizeof(struct origin_counts),
        &memory);
    if (slab == NO_SLAB)
        return miss_allocation();

    struct heap_counts *counts = memory;
    counts->set_tag = &own->set_tag;
    counts->capacity = capacity;
    set_slab_state(slab, SLAB_HEAP_COUNTS);
    return heap->counts[based_head()->owner] = counts;
}

/* The memory that PLACE points to, which is mapped if there is none.  */
static void *need_memory(void **place, size_t size)
{
    void *known = __atomic_load_n(place, __ATOMIC_ACQUIRE);
    void *memory = known ? NULL : map_memory(size, MADV_DONTFORK);

    if (!memory)
        return known;
    if (__atomic_compare_exchange_n(place, &known, memory, false, __ATOMIC_RELEASE,
                                    __ATOMIC_ACQUIRE))
        return memory;
    SYSTEM(munmap, memory, size);
    return known;
}

uint64_t *add_shadow(uintptr_t address)
{
    void **branch = need_memory((void **)&heap->shadow[leaf_of(address) >> BRANCH_BITS],
                                sizeof(void *) << BRANCH_BITS);

    return branch && need_memory(&branch[leaf_of(address) % (1 << BRANCH_BITS)], sizeof(uint64_t)
                                                                                     << LEAF_BITS)
               ? shadow_of(address)
               : miss_allocation();
}

/* Returns whether ADDRESS is in the SIZE bytes of MEMORY; or if it is 0, unmaps them.  */
static bool search_or_unmap(uintptr_t address, const void *memory, size_t size)
{
    if (memory && !address)
        SYSTEM(munmap, memory, size);
    return memory && address - (uintptr_t)memory < size;
}

static bool visit_memory(uintptr_t address)
{
    bool is_found = false;

    for (size_t i = 0; heap && i < 1 << ROOT_BITS; i++) {
        for (size_t j = 0; heap->shadow[i] && j < 1 << BRANCH_BITS; j++)
            is_found |= search_or_unmap(address, heap->shadow[i][j], sizeof(uint64_t) << LEAF_BITS);
        is_found |=
            search_or_unmap(address, (void *)heap->shadow[i], sizeof(void *) << BRANCH_BITS);
    }
    is_found |= search_or_unmap(address, frame_steps, sizeof *frame_steps);
    return search_or_unmap(address, heap, sizeof *heap) || is_found;
}

bool is_heap_memory(uintptr_t address)
{
    return address && visit_memory(address);
}

void unmap_heap_memory(void)
{
    visit_memory(0);
    heap = NULL;
    frame_steps = NULL;
}

static void note_collision(struct heap_counts *counts)
{
    if (++counts->collisions % MANY_COLLISIONS)
        return;

    const uint64_t ticks = own_ticks() - counts->counted_from;
    counts->counted_from += ticks;
    if (ticks < HASTY_TICKS)
        heap->log->slack = SLACK;
}

void share_live_bytes(struct heap_counts *counts)
{
    struct heap_log *log = heap->log;
    const int64_t live = __atomic_add_fetch(&log->live, counts->unshared, __ATOMIC_RELAXED);
    uint64_t peak = __atomic_load_n(&log->peak, __ATOMIC_RELAXED);

    while (live > (int64_t)peak &&
           !__atomic_compare_exchange_n(&log->peak, &peak, (uint64_t)live, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
        continue;
    if (live - counts->unshared != counts->last_live && !log->slack)
        note_collision(counts);
    counts->last_live = live;
    counts->unshared = 0;
}

static void fill_registers(uint64_t *registers, const struct caller *caller)
{
    registers[MACHINE_PC] = caller->pc;
    registers[MACHINE_SP] = caller->sp;
    registers[MACHINE_FP] = caller->fp;
    registers[MACHINE_TAGS] = caller->tags;
}

uint64_t ask_about_heap(const struct caller *caller, uintptr_t address)
{
    uint64_t registers[MACHINE_REGISTERS] = {[MACHINE_FIRST_ARGUMENT] = address};

    fill_registers(registers, caller);

    const uint64_t answer =
        recorder_listens() && is_known_process() ? ask_recorder(REQUEST_HEAP, registers) : 0;
    watches_allocations &= recorder_listens();
    return answer;
}

/* Room for an event of LENGTH bytes, at the POSITION that this sets; or null.  */
static struct heap_event *begin_event(const struct caller *caller, size_t length,
                                      uint64_t *position)
{
    struct heap_log *log = heap->log;

    for (unsigned tries = 0; tries < MOST_TRIES; tries++) {
        const uint64_t read = __atomic_load_n(&log->read, __ATOMIC_ACQUIRE);

        *position = __atomic_load_n(&log->written, __ATOMIC_RELAXED);
        if (*position + length - read > HEAP_RING) {
            if (!ask_about_heap(caller, 0))
                break;
        } else if (__atomic_compare_exchange_n(&log->written, position, *position + length, false,
                                               __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            heap_event_at(log, *position)->length = (uint32_t)length;
            return heap_event_at(log, *position);
        }
    }
    return NULL;
}

static void end_event(struct heap_event *event, uint64_t position)
{
    const uint64_t quarter = HEAP_RING / 4;
    const bool is_due = position / quarter != (position + event->length) / quarter;

    __atomic_store_n(&event->seal, heap_event_seal(position), __ATOMIC_RELEASE);
    if (is_due)
        ring_doorbell();
}

/* How many further allocations, in 256ths, one of this COST stands for.  The next is chosen at
   random, so as not to keep step with the program.  */
static uint64_t restart_countdown(struct heap_counts *counts, uint64_t cost)
{
    const uint64_t further = counts->interval > cost ? (counts->interval - cost) * 256 / cost : 0;
    const uint64_t interval = heap->interval;

    if (interval < LONGEST_INTERVAL)
        heap->interval = interval + interval / INTERVAL_PARTS + 1;
    counts->interval = interval;
    counts->countdown =
        (int64_t)(interval / 2 + (interval * bucket_for(own_ticks()) >> BUCKET_BITS));
    return further;
}

bool log_allocation(struct heap_counts *counts, const struct caller *caller, uint32_t origin,
                    uintptr_t address, uint64_t size, uint64_t peak)
{
    const uint64_t further =
        counts->countdown < 0 ? restart_countdown(counts, size + SAMPLING_BONUS) : 0;
    const size_t stack_size =
        recorder_listens() ? readable_stack(caller->sp, LARGE_STACK_COPY) & -sizeof(uint64_t) : 0;
    uint64_t position;
    struct heap_event *event =
        begin_event(caller, offsetof(struct heap_event, stack) + stack_size, &position);

    if (!event)
        return false;
    event->origin = origin;
    event->address = address;
    event->peak = peak;
    event->size = size;
    event->stands_for = further;
    event->tags = heap->origins[origin].tags | NO_TAGS;
    event->set_tag = (uint32_t)*counts->set_tag;
    event->tid = (int32_t)own_tid();
    event->state = (struct thread_state){.stack_size = stack_size};
    fill_registers(event->state.registers, caller);
    copy_bytes(event->stack, (const void *)caller->sp, stack_size);
    end_event(event, position);
    return heap->origins[origin].is_sampled = true;
}

void log_release(const struct caller *caller, uintptr_t address)
{
    uint64_t position;
    struct heap_event *event = begin_event(caller, offsetof(struct heap_event, size), &position);

    if (event) {
        event->origin = 0;
        event->address = address;
        event->peak = heap->log->peak;
        end_event(event, position);
    }
}
