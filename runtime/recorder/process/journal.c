#include "runtime/recorder/process/journal.h"

#include "runtime/recorder/kernel/memory.h"

/* The quickest of a few tries, in case one is interrupted.  */
struct moment moment_now(void)
{
    struct moment best = {0};
    uint64_t least = UINT64_MAX;

    for (int tries = 0; tries < 4; tries++) {
        const uint64_t before = monotonic_time();
        const uint64_t ticks = machine_ticks();
        const uint64_t took = monotonic_time() - before;
        if (took < least) {
            least = took;
            best = (struct moment){before + took / 2, ticks};
        }
    }
    return best;
}

void journal_synchronise(struct journal *journal)
{
    journal->latest = moment_now();
    if (!journal->first.time)
        journal->first = journal->latest;
}

static uint64_t ticks_at(const struct journal *journal, uint64_t time)
{
    const double rate = (double)(journal->latest.ticks - journal->first.ticks) /
                        (double)(journal->latest.time - journal->first.time + 1);

    return journal->latest.ticks +
           (uint64_t)(int64_t)((double)(int64_t)(time - journal->latest.time) * rate);
}

uint64_t journal_time_of(const struct journal *journal, uint64_t ticks)
{
    const double period = (double)(journal->latest.time - journal->first.time) /
                          (double)(journal->latest.ticks - journal->first.ticks + 1);

    return journal->latest.time +
           (uint64_t)(int64_t)((double)(int64_t)(ticks - journal->latest.ticks) * period);
}

static void apply(struct journal *journal, uint32_t ring, uint64_t position,
                  const struct journal_entry *entry)
{
    if (ring == CODE_JOURNAL) {
        regions_add(&process_of(journal->processes, entry->pid)->generated,
                    (struct code_region){entry->start, entry->start + entry->size, entry->tag});
        return;
    }

    struct thread *thread = thread_of(journal->processes, entry->pid, (pid_t)entry->start);
    if (position >= thread->tag_position) {
        processes_tell(journal->processes,
                       (struct thread_news){NEWS_SETTING_TAG, entry->pid, (pid_t)entry->start,
                                            .time = journal_time_of(journal, entry->ticks)});
        thread->tag = entry->tag;
        thread->tag_position = position + 1;
    }
}

static void lose_up_to(struct journal *journal, uint32_t ring, uint64_t position)
{
    if (journal->readers[ring].lost_before < position)
        journal->readers[ring].lost_before = position;
    output_notice(
        journal->processes->output, 0,
        ring == CODE_JOURNAL
            ? "tagprof_map_code was called faster than the recorder could follow, so some "
              "generated code has no tag, or an earlier one"
            : "tagprof_set was called faster than the recorder could follow, so some "
              "samples are unattributed; tagprof_enter has no such limit");
}

enum entry_state {
    ENTRY_DONE,
    ENTRY_UNFINISHED,
    ENTRY_TOO_LATE
};

static struct journal_entry copy_entry(const struct journal_ring *shared, uint64_t position)
{
    const struct journal_entry *place = &shared->entries[position % JOURNAL_SIZE];
    const uint32_t number = __atomic_load_n(&place->number, __ATOMIC_ACQUIRE);
    struct journal_entry entry = *place;

    entry.number = number;
    return entry;
}

/* Tells which of the copies so far may have been written over.  Each reading takes the cache
   line from the writers, so one serves many copies.  */
static uint64_t written_by_now(const struct journal_ring *shared)
{
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return __atomic_load_n(&shared->written, __ATOMIC_RELAXED);
}

/* Applies ENTRY, copied from POSITION before so many were WRITTEN, unless it came after TICKS.  */
static enum entry_state take(struct journal *journal, uint32_t ring, uint64_t position,
                             const struct journal_entry *entry, uint64_t written, uint64_t ticks)
{
    if (written - position > JOURNAL_SIZE)
        lose_up_to(journal, ring, position + 1);
    else if (entry->number != (uint32_t)position + 1)
        return ENTRY_UNFINISHED;
    else if (entry->ticks > ticks)
        return ENTRY_TOO_LATE;
    else
        apply(journal, ring, position, entry);
    return ENTRY_DONE;
}

/* Takes some of the entries before END.  Returns whether more may be due.  */
static bool take_batch(struct journal *journal, uint32_t ring, uint64_t end, uint64_t ticks)
{
    const struct journal_ring *shared = &journal->rings[ring];
    struct journal_reader *reader = &journal->readers[ring];
    struct journal_entry batch[256];
    size_t count = 0;

    for (; count < COUNT_OF(batch) && reader->next + count < end &&
           (!count || batch[count - 1].ticks <= ticks);
         count++)
        batch[count] = copy_entry(shared, reader->next + count);

    const uint64_t written = count ? written_by_now(shared) : end;
    for (size_t i = 0; i < count; i++, reader->next++) {
        const enum entry_state state = take(journal, ring, reader->next, &batch[i], written, ticks);
        if (state == ENTRY_TOO_LATE)
            return false;
        if (state == ENTRY_UNFINISHED)
            array_push(&reader->unfinished, reader->next);
    }
    return reader->next < end;
}

static void advance_ring(struct journal *journal, uint32_t ring, uint64_t ticks)
{
    struct journal_reader *reader = &journal->readers[ring];
    const struct journal_ring *shared = &journal->rings[ring];
    const uint64_t written = __atomic_load_n(&shared->written, __ATOMIC_ACQUIRE);
    size_t kept = 0;

    ARRAY_EACH (position, &reader->unfinished) {
        const struct journal_entry entry = copy_entry(shared, *position);
        if (take(journal, ring, *position, &entry, written_by_now(shared), ticks) != ENTRY_DONE)
            reader->unfinished.items[kept++] = *position;
    }
    reader->unfinished.count = kept;

    /* Far enough from the writers to get ahead of them.  */
    if (written - reader->next > JOURNAL_SIZE) {
        reader->next = written - JOURNAL_SIZE / 2;
        lose_up_to(journal, ring, reader->next);
    }
    while (take_batch(journal, ring, written, ticks))
        continue;
}

void journal_advance(struct journal *journal, uint64_t time)
{
    const uint64_t ticks = ticks_at(journal, time);

    for (uint32_t ring = 0; journal->rings && ring < JOURNAL_RINGS; ring++)
        advance_ring(journal, ring, ticks);
}

bool journal_knows(const struct journal *journal, pid_t tid, const struct thread *thread)
{
    return thread->tag_position >= journal->readers[journal_of_thread((uint64_t)tid)].lost_before;
}

static uint64_t read_word(pid_t tid, uint64_t address)
{
    uint64_t word = 0;

    thread_read_memory(tid, address, &word, sizeof word);
    return word;
}

/* An array in another process, which stub 1 has in one piece.  */
struct kept_array {
    uint64_t address;
    size_t item_size;
    size_t items_a_page; /* If ADDRESS is that of its pages' addresses; or 0.  */
};

static void read_item(pid_t tid, const struct kept_array *array, size_t index, void *item)
{
    const uint64_t page =
        array->items_a_page
            ? read_word(tid, array->address + index / array->items_a_page * sizeof(void *))
            : array->address;

    if (page)
        thread_read_memory(tid,
                           page + (array->items_a_page ? index % array->items_a_page : index) *
                                      array->item_size,
                           item, array->item_size);
}

static void recall_code(struct journal *journal, pid_t pid, pid_t tid,
                        const struct kept_array *codes, uint64_t count)
{
    for (uint64_t i = count < KEPT_CODES ? 0 : count - KEPT_CODES; i < count; i++) {
        struct kept_code code = {0};

        read_item(tid, codes, i % KEPT_CODES, &code);
        if (code.number == (uint32_t)i + 1)
            regions_add(&process_of(journal->processes, pid)->generated,
                        (struct code_region){code.start, code.start + code.size, code.tag});
    }
    if (count > KEPT_CODES)
        output_notice(
            journal->processes->output, 0,
            "a process keeps only its last %d calls of tagprof_map_code, so older code has no tag",
            KEPT_CODES);
}

static void recall_threads(struct journal *journal, pid_t pid, pid_t tid,
                           const struct kept_array *tags)
{
    index_array threads = proc_list(pid, "task");

    ARRAY_EACH (each, &threads) {
        uint16_t tag = 0;

        read_item(tid, tags, *each % KEPT_THREADS, &tag);
        if (tag)
            thread_of(journal->processes, pid, (pid_t)*each)->tag = tag;
    }
    array_free(&threads);
}

void journal_recall(struct journal *journal, pid_t pid, pid_t tid, uint64_t anchor)
{
    const uint64_t whole = anchor ? read_word(tid, anchor + offsetof(struct anchor, kept)) : 0;
    const uint64_t pages = anchor ? read_word(tid, anchor + offsetof(struct anchor, pages)) : 0;

    if (whole) {
        recall_threads(
            journal, pid, tid,
            &(struct kept_array){whole + offsetof(struct kept_tags, threads), sizeof(uint16_t), 0});
        recall_code(journal, pid, tid,
                    &(struct kept_array){whole + offsetof(struct kept_tags, codes),
                                         sizeof(struct kept_code), 0},
                    read_word(tid, whole + offsetof(struct kept_tags, code_count)));
    }
    if (pages) {
        recall_threads(journal, pid, tid,
                       &(struct kept_array){pages + offsetof(struct kept_pages, threads),
                                            sizeof(uint16_t), THREADS_A_PAGE});
        recall_code(journal, pid, tid,
                    &(struct kept_array){pages + offsetof(struct kept_pages, codes),
                                         sizeof(struct kept_code), CODES_A_PAGE},
                    read_word(tid, pages + offsetof(struct kept_pages, code_count)));
    }
}

void journal_free(struct journal *journal)
{
    for (uint32_t ring = 0; ring < JOURNAL_RINGS; ring++)
        array_free(&journal->readers[ring].unfinished);
}
