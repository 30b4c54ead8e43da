/* Timing the entries to one level's tags, in the thread that makes them.

   Each thread has a stack of open entries.  An exception or a long jump leaves some without a word.
   Where it lands in a file with tags, they end there.  Otherwise they are noticed later, by their
   place on the machine's stack, and their time is unknown.  */
#include "runtime/agent/agent.h"

#include <time.h>

#define HOT static inline __attribute__((always_inline))

/* The CPU clock takes a system call, so it is read only after this long.  A longer wait therefore
   lies in the stretch that ends with the reading.  */
enum {
    CHECK_INTERVAL = 20000,
    SHORTEST_WAIT = 1000,
};

static void check_cpu(struct timing *timing, struct timed_tag *tag, uint64_t now)
{
    struct timespec clock = {0, 0};

    SYSTEM(clock_gettime, CLOCK_THREAD_CPUTIME_ID, &clock);

    const uint64_t cpu = (uint64_t)clock.tv_sec * 1000000000 + (uint64_t)clock.tv_nsec;
    const int64_t waited = (int64_t)((now - timing->checked_at) - (cpu - timing->checked_cpu));
    if (waited >= SHORTEST_WAIT)
        tag->blocked +=
            (uint64_t)waited < now - timing->last ? (uint64_t)waited : now - timing->last;
    timing->checked_at = now;
    timing->checked_cpu = cpu;
}

/* Gives the time from the last charge until TICKS to the tag in CELL.  */
HOT void charge(struct timing *timing, uint32_t cell, uint64_t ticks)
{
    struct timed_tag *tag = &timing->cells[cell].tag;
    const uint64_t now = time_of_ticks(ticks, agent.tick_scale);

    if (now <= timing->last) /* The thread has moved to a processor whose clock is behind.  */
        return;
    if (now - timing->checked_at > CHECK_INTERVAL)
        check_cpu(timing, tag, now);
    tag->wall += now - timing->last;
    timing->last = now;
}

static uint16_t new_cell(struct timing *timing)
{
    if (timing->cells_used == TIMING_CELLS - 1) {
        timing->missed++;
        return 0;
    }
    for (int i = 0; i < OCTAVE_BUCKETS; i++)
        timing->cells[timing->cells_used + 1].buckets[i] = 0;
    return (uint16_t)++timing->cells_used;
}

HOT void begin(struct timing *timing, struct timed_entry *entry)
{
    uint16_t *cell = &timing->cell_of[entry->id];

    if (!*cell && entry->id)
        *cell = new_cell(timing);
    entry->cell = *cell;
    entry->start = timing->last;
    timing->cells[*cell].tag.entries += !entry->is_resumed;
    entry->first_start = entry->is_resumed ? entry->first_start : entry->start;
    timing->cells[*cell].tag.open++;
}

HOT void finish(struct timing *timing, const struct timed_entry *entry)
{
    struct timed_tag *tag = &timing->cells[entry->cell].tag;
    const bool is_measured = entry->first_start && entry->first_start <= timing->last;
    const uint64_t duration = timing->last - entry->first_start;
    const uint32_t bucket = bucket_of(duration);
    uint16_t *octave = &tag->octaves[bucket / OCTAVE_BUCKETS];

    if (!entry->cell)
        return;
    if (--tag->open == 0)
        tag->total_wall += timing->last - entry->start;
    timing->unmeasured += !is_measured && !entry->is_suspended;
    if (!is_measured || entry->is_suspended)
        return;
    if (duration > tag->longest)
        tag->longest = duration;
    if (!*octave)
        *octave = new_cell(timing);
    if (*octave)
        timing->cells[*octave].buckets[bucket % OCTAVE_BUCKETS]++;
}

HOT void pop(struct timing *timing)
{
    const struct timed_entry *entry = &timing->open[timing->depth];

    if (entry->start) {
        charge(timing, entry->cell, own_ticks());
        finish(timing, entry);
    }
    timing->depth--;
}

static void abandon_to(struct timing *timing, uint32_t depth)
{
    for (timing->excess = 0; timing->depth > depth; timing->depth--) {
        const struct timed_entry *entry = &timing->open[timing->depth];
        if (entry->start) {
            charge(timing, 0, own_ticks());
            timing->cells[entry->cell].tag.open--;
            timing->abandoned++;
        }
    }
}

/* IS_ONLY if the frame at STACK cannot have an open entry with the same WORD.  A coroutine
   CONTINUES an entry that has been counted, and that began at FIRST_START.  */
HOT void enter(struct timing *timing, uint32_t id, uint32_t word, uintptr_t stack, bool is_only,
               bool continues, uint64_t first_start)
{
    uint32_t depth = timing->depth;

    for (uint32_t i = depth; i && timing->open[i].stack <= stack; i--)
        if (timing->open[i].stack < stack || (is_only && timing->open[i].word == word))
            depth = i - 1;
    if (depth != timing->depth)
        abandon_to(timing, depth);

    const struct timed_entry *outer = &timing->open[depth];
    const bool is_new = outer->id != id || !depth || !word;
    if (depth == TIMING_DEPTH - 1) {
        timing->excess++;
        timing->missed += is_new;
        return;
    }

    struct timed_entry *entry = &timing->open[depth + 1];
    *entry = (struct timed_entry){0,           stack,     word,  (uint16_t)id,
                                  outer->cell, continues, false, first_start};
    if (is_new) {
        charge(timing, outer->cell, own_ticks());
        begin(timing, entry);
    }
    timing->depth++;
}

HOT void leave(struct timing *timing, uint32_t id, uintptr_t stack)
{
    uint32_t found = timing->depth;

    if (timing->excess && stack <= timing->open[found].stack) {
        timing->excess--;
        return;
    }
    while (found && timing->open[found].id != id)
        found--;
    while (found && timing->depth >= found) {
        if (timing->depth > found && timing->open[timing->depth].stack < stack)
            abandon_to(timing, timing->depth - 1);
        else
            pop(timing);
    }
}

/* Ends the entries of deeper frames, and this frame's down to the one that it IS_IN.  */
static void unwind_to(struct timing *timing, uintptr_t stack, enum timing_step step, uint32_t id)
{
    for (; timing->depth; pop(timing), timing->excess = 0) {
        const struct timed_entry *top = &timing->open[timing->depth];
        const bool is_in = step == STEP_RETURN ? top->word : top->id == id || !top->word;
        if (top->stack > stack || (top->stack == stack && is_in))
            return;
    }
}

static void suspend(struct timing *timing, uintptr_t stack)
{
    for (timing->excess = 0; timing->depth && timing->open[timing->depth].stack <= stack;
         pop(timing))
        timing->open[timing->depth].is_suspended = true;
}

static void set(struct timing *timing, uint32_t id, uint64_t ticks)
{
    struct timed_entry *base = timing->open;

    charge(timing, timing->open[timing->depth].cell, ticks);
    finish(timing, base);
    base->id = (uint16_t)id;
    begin(timing, base);
}

static void start_afresh(struct timing *timing)
{
    for (uint32_t id = 0; id < TIMED_IDS && timing->cells_used; id++)
        timing->cell_of[id] = 0;
    timing->depth = timing->excess = timing->cells_used = 0;
    timing->missed = timing->abandoned = timing->unmeasured = 0;
    timing->open[0].id = timing->open[0].cell = 0;
    __atomic_store_n(&timing->is_current, true, __ATOMIC_RELEASE);
}

/* The calling thread's, until it is released.  Null if a signal has interrupted its use.  */
HOT struct timing *acquire(void)
{
    struct slab *slab = own_slab();
    struct timing *timing = slab ? &slab->timing : NULL;

    if (!timing || timing->is_busy) {
        __atomic_fetch_add(&agent.control->untimed, 1, __ATOMIC_RELAXED);
        return NULL;
    }
    timing->is_busy = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (!timing->is_current)
        start_afresh(timing);
    return timing;
}

HOT void release(struct timing *timing)
{
    __atomic_store_n(&timing->is_busy, false, __ATOMIC_RELEASE);
}

void time_site(uint32_t word, uintptr_t stack)
{
    const enum timing_step step = word % (1 << STEP_BITS);
    const uint32_t id = FIRST_STATIC_ID + (word >> STEP_BITS) % FIELD_VALUES;
    struct timing *timing = acquire();

    if (!timing)
        return;
    if (step == STEP_ENTER || step == STEP_CONTINUE)
        enter(timing, id, word, stack, true, step == STEP_CONTINUE, 0);
    else if (step == STEP_SUSPEND)
        suspend(timing, stack);
    else if (step == STEP_LEAVE)
        leave(timing, id, stack);
    else
        unwind_to(timing, stack, step, id);
    release(timing);
}

/* TAG's id, or 0 if it is of another level.  */
HOT uint32_t id_of(uint64_t tag)
{
    static enum {
        UNSEEN,
        TIMED,
        UNTIMED
    } levels[REGISTER_LEVELS];
    const uint32_t level = short_tag(tag) >> FIELD_BITS;

    if (short_tag(tag) && levels[level] == UNSEEN) {
        const struct registry *registry = registry_of_anchor(agent.anchor);
        const char *wanted = agent.control->timed_level;
        const size_t size = text_length(wanted) + 1;
        const uint32_t name = registry->levels[level] - 1;
        levels[level] =
            name <= REGISTRY_TEXT_SIZE - size && same_bytes(registry->text + name, wanted, size)
                ? TIMED
                : UNTIMED;
    }
    return levels[level] == TIMED ? short_tag(tag) % FIELD_VALUES : 0;
}

void time_call(enum stub_operation operation, uint64_t tag, uintptr_t stack, uint64_t depth)
{
    const uint32_t id = id_of(tag);
    struct timing *timing = id ? acquire() : NULL;

    if (!timing)
        return;
    if (operation == STUB_ENTER)
        enter(timing, id, 0, stack, depth == 1, false, 0);
    else if (operation == STUB_RESUME)
        enter(timing, id, 0, stack, depth & 1, true,
              depth > 1 ? time_of_ticks(depth, agent.tick_scale) : 0);
    else
        leave(timing, id, stack);
    release(timing);
}

HOT struct timing *acquire_if_on(void)
{
    return __atomic_load_n(&agent.is_timing, __ATOMIC_RELAXED) ? acquire() : NULL;
}

void time_set(uint64_t tag, uint64_t ticks)
{
    struct timing *timing = acquire_if_on();

    if (!timing)
        return;

    const uint32_t id = id_of(tag);
    if (id || timing->open[0].id)
        set(timing, id, ticks);
    release(timing);
}

void end_timing(void)
{
    struct timing *timing = acquire_if_on();

    if (!timing)
        return;
    while (timing->depth)
        pop(timing);
    if (timing->open[0].id)
        set(timing, 0, own_ticks());
    release(timing);
}
