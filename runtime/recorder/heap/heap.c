#include "runtime/recorder/heap/heap.h"

#include "lib/base/memory.h"
#include "runtime/recorder/heap/paths.h"

#include <stdlib.h>

enum {
    /* Live bytes are read less often as the run goes on, and so as to take a fiftieth of a CPU at
     * most.  */
    READINGS_A_RUN = 500,
    PAUSE_FOR_EACH_SPENT = 50,
};

struct process_heap {
    struct heap_paths paths;
    struct slab_entry owner;
    struct heap_log *log;
    struct table levels; /* By set of tags: the live bytes that the recording has.  */
};

static struct processes *processes_of(const struct heap *heap)
{
    return heap->attributor->processes;
}

static bool is_in_state(const struct heap *heap, uint32_t slab, enum slab_state state)
{
    return session_slab_state(heap->session, slab) == state;
}

/* The one whose log is in SLAB, or null if that is none.  */
static struct process_heap *heap_in(struct heap *heap, uint32_t slab)
{
    if (!is_in_state(heap, slab, SLAB_HEAP_LOG) || !session_slab(heap->session, slab))
        return NULL;
    if (slab >= heap->by_slab.count)
        array_extend(&heap->by_slab, slab + 1 - heap->by_slab.count);
    if (!heap->by_slab.items[slab]) {
        const struct slab_entry owner = heap->session->control->slabs[slab];

        heap->by_slab.items[slab] = MEMORY_NEW(struct process_heap, 1);
        *heap->by_slab.items[slab] = (struct process_heap){
            {heap->attributor, .pid = owner.pid}, owner, .log = session_slab(heap->session, slab)};
    }
    return heap->by_slab.items[slab];
}

static struct process_heap *heap_of_process(struct heap *heap, uint32_t process)
{
    for (uint32_t slab = 0; slab < session_slab_count(heap->session); slab++)
        if (heap->session->control->slabs[slab].process == process && heap_in(heap, slab))
            return heap_in(heap, slab);
    return NULL;
}

static bool is_left_out(const struct heap *heap, const struct process_heap *each)
{
    return process_of(processes_of(heap), each->owner.pid)->is_left_out;
}

static void read_log(struct heap *heap, struct process_heap *each)
{
    struct heap_log *log = each->log;
    const uint64_t end = __atomic_load_n(&log->written, __ATOMIC_RELAXED);

    /* A child's news may not have come yet, or there may be none.  */
    if (log->read != end && !process_of(processes_of(heap), each->owner.pid)->program)
        process_of_slab(heap->session, processes_of(heap), &each->owner);
    while (log->read < end) {
        const struct heap_event *event = heap_event_at(log, log->read);

        if (__atomic_load_n(&event->seal, __ATOMIC_ACQUIRE) != heap_event_seal(log->read) ||
            !event->length || (event->origin && event->state.stack_size > sizeof event->stack))
            break;
        if (!is_left_out(heap, each))
            paths_add_event(&each->paths, event);
        __atomic_store_n(&log->read, log->read + event->length, __ATOMIC_RELEASE);
    }
}

void heap_catch_up(struct heap *heap)
{
    for (uint32_t slab = 0; heap->attributor && slab < session_slab_count(heap->session); slab++)
        if (heap_in(heap, slab))
            read_log(heap, heap_in(heap, slab));
}

/* A process's stacks must be unwound while its mappings are known.  */
static void hear(void *listener, const struct thread_news *news)
{
    struct heap *heap = listener;

    if (news->kind != NEWS_ENDED || process_of(processes_of(heap), news->pid)->threads != 1)
        return;
    for (uint32_t slab = 0; slab < session_slab_count(heap->session); slab++)
        if (heap->session->control->slabs[slab].pid == news->pid && heap_in(heap, slab))
            read_log(heap, heap_in(heap, slab));
}

void heap_start(struct heap *heap, struct session *session, struct attributor *attributor)
{
    *heap = (struct heap){session, .attributor = attributor};
    array_push(&attributor->processes->listeners, {hear, heap});
}

/* The counts in SLAB if they are those of a thread of EACH, or null.  */
static const struct heap_counts *counts_in(struct heap *heap, uint32_t slab,
                                           const struct process_heap *each)
{
    return heap->session->control->slabs[slab].process == each->owner.process &&
                   is_in_state(heap, slab, SLAB_HEAP_COUNTS) && !is_left_out(heap, each)
               ? session_slab(heap->session, slab)
               : NULL;
}

static uint32_t origins_used(const struct heap_counts *counts)
{
    return !counts ? 0 : counts->used < MOST_ORIGINS ? counts->used : MOST_ORIGINS;
}

/* Records what the thread with the counts in SLAB has allocated since the last time.  */
static void write_allocations(struct heap *heap, struct process_heap *each, uint32_t slab)
{
    const struct heap_counts *counts = counts_in(heap, slab, each);
    const uint32_t used = origins_used(counts);

    if (!used)
        return;

    number_array *recorded = TABLE_GET(&heap->recorded, slab, number_array);
    const uint32_t thread =
        thread_number(processes_of(heap), each->owner.pid, heap->session->control->slabs[slab].tid);

    if (recorded->count < 2 * (size_t)used)
        array_extend(recorded, 2 * (size_t)used - recorded->count);
    for (uint32_t i = 0; i < used; i++) {
        uint64_t *before = &recorded->items[2 * (size_t)i];
        const struct heap_record sums = {thread,
                                         .allocations = counts->origins[i].allocations - before[0],
                                         .bytes = counts->origins[i].bytes - before[1]};

        if (!sums.allocations && !sums.bytes)
            continue;
        heap->is_incomplete |= i == STRAY_ORIGIN;
        paths_write_allocations(&each->paths, paths_origin(&each->paths, i), sums);
        if (!processes_of(heap)->output->is_previewing) {
            before[0] += sums.allocations;
            before[1] += sums.bytes;
        }
    }
}

static void add_holding(struct holding *sum, const struct holding *part, uint64_t peak)
{
    *sum = (struct holding){sum->live + part->live,
                            held_at_peak(sum, peak) + held_at_peak(part, peak), peak};
}

typedef ARRAY(struct holding) holding_array;

/* Those of each origin, in all threads.  To be freed.  */
static holding_array sum_holdings(struct heap *heap, struct process_heap *each, uint64_t peak)
{
    holding_array sums = {0};

    ARRAY_EACH (origin, &each->paths.origins)
        add_holding(array_extend(&sums, 1), &origin->retired, peak);
    for (uint32_t slab = 0; slab < session_slab_count(heap->session); slab++) {
        const struct heap_counts *counts = counts_in(heap, slab, each);

        for (uint32_t i = 0, used = origins_used(counts); i < used && i < sums.count; i++)
            add_holding(&sums.items[i], &counts->origins[i].holding, peak);
    }
    return sums;
}

static uint32_t first_thread(struct heap *heap, const struct process_heap *each)
{
    return thread_number(processes_of(heap), each->owner.pid, each->owner.pid);
}

/* Records how the live bytes of each set of tags have changed, to what SUMS has.  */
static void write_changes(struct heap *heap, struct process_heap *each, const holding_array *sums)
{
    struct level {
        int64_t recorded;
        int64_t now;
    };
    const uint64_t time = monotonic_time() - heap->attributor->start_time;

    for (size_t i = 0; i < sums->count; i++) {
        const uint32_t tag_set = origin_tag_set(&each->paths.origins.items[i]);

        if (sums->items[i].live > 0)
            TABLE_GET(&each->levels, tag_set, struct level)->now += sums->items[i].live;
    }
    for (uint32_t i = 0; i < table_count(&each->levels); i++) {
        struct level *level = table_value(&each->levels, i);

        if (level->now != level->recorded)
            output_write(
                processes_of(heap)->output,
                (struct record){RECORD_HEAP_CHANGE,
                                .heap_change = {first_thread(heap, each),
                                                *(const uint32_t *)table_key(&each->levels, i),
                                                time, level->now - level->recorded}});
        *level = (struct level){level->now, 0};
    }
}

void heap_attend(struct heap *heap)
{
    const uint64_t now = monotonic_time();

    if (!heap->attributor || now < heap->reading_due)
        return;
    for (uint32_t slab = 0; slab < session_slab_count(heap->session); slab++) {
        struct process_heap *each = heap_in(heap, slab);
        holding_array sums = each ? sum_holdings(heap, each, 0) : (holding_array){0};

        if (each)
            write_changes(heap, each, &sums);
        array_free(&sums);
    }
    heap->reading_due = now + (now - heap->attributor->start_time) / READINGS_A_RUN +
                        (monotonic_time() - now) * PAUSE_FOR_EACH_SPENT;
}

void heap_collect(struct heap *heap, uint32_t process)
{
    struct process_heap *each = heap->attributor ? heap_of_process(heap, process) : NULL;

    if (each)
        read_log(heap, each);
    for (uint32_t slab = 0; each && slab < session_slab_count(heap->session); slab++)
        write_allocations(heap, each, slab);
}

static void sum_up_process(struct heap *heap, struct process_heap *each)
{
    heap_collect(heap, each->owner.process);

    const uint64_t peak = each->log->peak;
    holding_array sums = sum_holdings(heap, each, peak);

    for (size_t i = 0; i < sums.count; i++) {
        const struct holding *sum = &sums.items[i];

        if (sum->at_peak > 0 || sum->live > 0)
            paths_write_holdings(
                &each->paths, &each->paths.origins.items[i],
                (struct heap_record){first_thread(heap, each),
                                     .flags = each->log->slack ? HEAP_ROUGH_PEAK : 0,
                                     .peak = sum->at_peak > 0 ? (uint64_t)sum->at_peak : 0,
                                     .leaked = sum->live > 0 ? (uint64_t)sum->live : 0},
                peak);
    }
    write_changes(heap, each, &sums);
    array_free(&sums);
}

static void forget_slab_of_heap(struct heap *heap, uint32_t slab)
{
    struct process_heap *each = slab < heap->by_slab.count ? heap->by_slab.items[slab] : NULL;
    number_array *recorded = table_look_up(&heap->recorded, &slab, sizeof slab);

    if (recorded)
        array_free(recorded);
    if (each) {
        paths_free(&each->paths);
        table_free(&each->levels);
        free(each);
        heap->by_slab.items[slab] = NULL;
    }
}

static void retire_thread(struct heap *heap, struct process_heap *each, uint32_t slab)
{
    const struct heap_counts *counts = counts_in(heap, slab, each);

    read_log(heap, each);
    write_allocations(heap, each, slab);
    for (uint32_t i = 0; i < origins_used(counts); i++)
        add_holding(&paths_origin(&each->paths, i)->retired, &counts->origins[i].holding,
                    each->log->peak);
    if (counts && counts->unshared)
        __atomic_fetch_add(&each->log->live, counts->unshared, __ATOMIC_RELAXED);
}

void heap_retire(struct heap *heap, uint32_t slab)
{
    const uint32_t process = heap->session->control->slabs[slab].process;
    struct process_heap *each = heap_of_process(heap, process);

    if (each && is_in_state(heap, slab, SLAB_HEAP_COUNTS)) {
        retire_thread(heap, each, slab);
    } else if (each) {
        sum_up_process(heap, each);
        write_changes(heap, each, &(holding_array){0});
    }
    forget_slab_of_heap(heap, slab);
    session_recycle(heap->session, slab);
}

void heap_sum_up(struct heap *heap)
{
    if (!heap->attributor)
        return;

    struct output *output = processes_of(heap)->output;
    const struct control *control = heap->session->control;

    for (uint32_t slab = 0; slab < session_slab_count(heap->session); slab++)
        if (heap_in(heap, slab))
            sum_up_process(heap, heap_in(heap, slab));
    if (heap->is_incomplete ||
        (control && (control->has_missed_allocations || control->slabless))) {
        heap->is_incomplete = true;
        output_notice(output, 0,
                      "some allocations were missed, or have the wrong tags: memory or slabs ran "
                      "out, a process had over %d pairs of a line and its tags or was in another "
                      "pid namespace, or the program took the " MACHINE_BASE_NAME,
                      MOST_ORIGINS);
    }
    if (heap->has_allocator)
        output_write(
            output,
            (struct record){RECORD_HEAP, .heap.flags = heap->is_incomplete || heap->lacks_allocator
                                                           ? HEAP_INCOMPLETE
                                                           : 0});
    else if (!output->is_previewing)
        output_notice(output, 0,
                      "--heap found no allocator to follow; it needs a process with some code that "
                      "was built with the plugin and, if that is static, its symbols");
}

void heap_free(struct heap *heap)
{
    for (uint32_t slab = 0; heap->attributor && slab < session_slab_count(heap->session); slab++)
        forget_slab_of_heap(heap, slab);
    array_free(&heap->by_slab);
    table_free(&heap->recorded);
}
