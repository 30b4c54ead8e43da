#include "runtime/recorder/wait/waits.h"

#include "lib/base/memory.h"
#include "runtime/recorder/process/registry.h"
#include "runtime/recorder/control/target.h"
#include "runtime/recorder/wait/trail.h"

#include <stdlib.h>
#include <string.h>

enum {
    LOOKS_AT_ONCE = 8,
    LONGEST_PAUSE = 8,         /* In periods, while there is nothing to look at.  */
    PAUSE_FOR_EACH_SPENT = 20, /* So looking and settling each take a twentieth of a CPU at most. */
    FREE_LOOKING = 200000000,  /* The first so many nanoseconds of it earn no pause.  */
    ROUNDS_AVERAGED = 16,      /* So one slow round of looks leaves no long gap.  */
    SETTLING_INTERVAL = 50000000,
    /* A wait that goes on is recorded in parts, for the sake of checkpoints.  They grow with its
     * age.  */
    SHORTEST_PART = 1000000000,
    PARTS_A_WAIT = 8,
};

struct watched_thread {
    struct ledger ledger;
    const struct thread *thread;
    size_t position;            /* Among the threads.  */
    enum thread_activity state; /* Running, runnable or unseen.  */
    uint64_t began;             /* That state.  */
    uint64_t charged;           /* Up to here, its time is in the ledger.  */
    struct scene scene;         /* Of this wait.  It holds if the wait outlasted the look.  */
    uint64_t looked_at;
    struct trail trail;  /* Only without news of switches.  */
    uint64_t asks_until; /* A wait that begins before this is for the recorder.  */
    size_t stack_depth;
    bool is_hidden;
};

static struct processes *processes_of(const struct waits *waits)
{
    return waits->book.attributor->processes;
}

static bool hears_switches(const struct waits *waits)
{
    return waits->sampler->cpus.count;
}

/* The CPU time between the samples that agents take, or between looks if they take none.  */
static uint64_t agents_period(const struct waits *waits)
{
    const struct control *control = waits->session->control;

    return control && control->sample_period ? control->sample_period : waits->period;
}

static uint32_t number_set_tag(struct waits *waits, const struct watched_thread *watched)
{
    struct processes *processes = processes_of(waits);
    const struct program *program =
        watched->thread->tag ? process_of(processes, watched->ledger.pid)->program : NULL;

    if (!program)
        return 0;

    const uint32_t key[] = {program->number, watched->thread->tag};
    uint32_t *number = TABLE_GET(&waits->set_tags, key, uint32_t);
    const struct tag_record tag =
        *number ? (struct tag_record){0} : registry_tag(program->registry, key[1]);

    if (tag.name)
        *number = output_tag_set(
            processes->output,
            &(number_array){&(uint64_t){output_tag(processes->output, tag.level, tag.name)}, 1, 1});
    return *number;
}

/* Puts the time up to END in the ledger, and returns its piece.  */
static struct time_piece *charge(struct waits *waits, struct watched_thread *watched, uint64_t end)
{
    const bool is_blocked = watched->state == STATE_UNSEEN;

    end = end > watched->charged ? end : watched->charged;
    array_push(&watched->ledger.pieces,
               {watched->charged, end, is_blocked ? end - watched->began + 1 : 0,
                .set_tags = number_set_tag(waits, watched),
                .scene = watched->scene.frame && end >= watched->looked_at
                             ? watched->scene
                             : (struct scene){0, 0, watched->state}});
    watched->charged = end;

    struct time_piece *piece = array_last(&watched->ledger.pieces);
    piece->is_unique = is_blocked && watched->began < watched->asks_until;
    if (piece->is_unique)
        piece->scene = (struct scene){attributor_own_frame(waits->book.attributor), piece->set_tags,
                                      STATE_OTHER};
    if (!hears_switches(waits) && !is_blocked) {
        piece->may_have_delay = piece->is_unique = true;
        trail_spend(&watched->trail, piece->end - piece->start);
    }
    return piece;
}

static void enter_state(struct watched_thread *watched, enum thread_activity state)
{
    watched->state = state;
    watched->began = watched->charged;
    watched->scene = (struct scene){0};
}

static struct watched_thread **entry_of(struct waits *waits, pid_t tid)
{
    return TABLE_GET(&waits->by_tid, tid, struct watched_thread *);
}

/* A thread that is not older than the recording has yet to run.  */
static void watch(struct waits *waits, pid_t pid, pid_t tid, uint64_t time, bool is_older)
{
    struct watched_thread *watched = MEMORY_NEW(struct watched_thread, 1);
    struct scheduled_times times = {0};
    struct blockage blockage;

    if (is_older)
        thread_scheduled_times(tid, &times);

    *watched = (struct watched_thread){{pid, tid, .runnable = times.runnable},
                                       thread_of(processes_of(waits), pid, tid),
                                       waits->threads.count,
                                       .charged = time,
                                       .looked_at = time};
    enter_state(watched, !is_older                                       ? STATE_RUNNABLE
                         : thread_blockage(tid, &blockage) == IS_BLOCKED ? STATE_UNSEEN
                                                                         : STATE_RUNNING);
    array_push(&waits->threads, watched);
    *entry_of(waits, tid) = watched;
}

static void forget(struct waits *waits, struct watched_thread *watched, uint64_t end)
{
    struct watched_thread *last = waits->threads.items[--waits->threads.count];

    charge(waits, watched, end);
    ledger_settle(&watched->ledger, &waits->book);
    *entry_of(waits, watched->ledger.tid) = NULL;
    last->position = watched->position;
    waits->threads.items[last->position] = last;
    ledger_free(&watched->ledger);
    free(watched);
}

/* A thread that does anything is running, whatever was thought: news may have been lost, or the
   recording may have begun since it woke.  */
static struct time_piece *charge_running(struct waits *waits, struct watched_thread *watched,
                                         uint64_t end)
{
    enter_state(watched, STATE_RUNNING);
    return charge(waits, watched, end);
}

static void hear_of_thread(struct waits *waits, struct watched_thread *watched,
                           const struct thread_news *news)
{
    const struct scene sampled = {news->frame, news->tag_set, STATE_RUNNING};

    if (news->kind == NEWS_ENDED) {
        forget(waits, watched, news->time);
    } else if (!hears_switches(waits)) {
        if (news->kind == NEWS_SAMPLED) {
            array_push(&watched->ledger.pieces,
                       {watched->charged, watched->charged,
                        .set_tags = number_set_tag(waits, watched), .scene = sampled});
            trail_note_sample(&watched->trail, agents_period(waits));
        }
    } else if (news->kind == NEWS_ASKING) {
        watched->asks_until = news->time;
    } else if (news->kind == NEWS_SWITCHED_IN) {
        charge(waits, watched, news->time)->may_have_delay = watched->state == STATE_UNSEEN;
        enter_state(watched, STATE_RUNNING);
    } else if (news->kind == NEWS_SAMPLED) {
        charge_running(waits, watched, news->time)->scene = sampled;
    } else if (news->kind != NEWS_SETTING_TAG) {
        charge_running(waits, watched, news->time);
        enter_state(watched, news->kind == NEWS_BLOCKED ? STATE_UNSEEN : STATE_RUNNABLE);
    } else if (watched->state == STATE_RUNNING) {
        charge(waits, watched, news->time);
    }
}

static void hear(void *listener, const struct thread_news *news)
{
    struct waits *waits = listener;

    if (!waits->onlooker)
        return;

    struct watched_thread *watched =
        news->kind == NEWS_TURNING_POINT ? NULL : *entry_of(waits, news->tid);

    if (news->kind == NEWS_TURNING_POINT) {
        ARRAY_EACH (each, &waits->threads) {
            if ((*each)->ledger.pid == news->pid) {
                charge(waits, *each, news->time);
                ledger_settle(&(*each)->ledger, &waits->book);
            }
        }
    } else if (news->kind == NEWS_BORN || news->kind == NEWS_FOUND) {
        if (watched)
            forget(waits, watched, watched->charged);
        if (!process_of(processes_of(waits), news->pid)->is_left_out)
            watch(waits, news->pid, news->tid, news->time, news->kind == NEWS_FOUND);
    } else if (watched) {
        hear_of_thread(waits, watched, news);
    }
}

void waits_start(struct waits *waits, struct sampler *sampler, struct session *session,
                 uint64_t period)
{
    *waits = (struct waits){sampler,
                            session,
                            MEMORY_NEW(struct onlooker, 1),
                            .book.attributor = sampler->attributor,
                            .period = period,
                            .pause = period};
    waits->onlooker->attributor = sampler->attributor;
    sampler->with_switches = true;
    array_push(&processes_of(waits)->listeners, {hear, waits});
}

static enum blockage_verdict look(struct waits *waits, struct watched_thread *watched,
                                  struct blockage *blockage)
{
    const struct ledger *ledger = &watched->ledger;
    const enum blockage_verdict verdict = thread_blockage(ledger->tid, blockage);

    if (verdict == IS_BLOCKED && blockage->sp)
        watched->scene = look_at_thread(waits->onlooker, ledger->pid, ledger->tid, blockage,
                                        &watched->stack_depth);
    watched->looked_at = monotonic_time();
    watched->is_hidden = verdict == IS_HIDDEN;
    if (watched->is_hidden && !thread_has_ended(ledger->pid, ledger->tid))
        output_notice(processes_of(waits)->output, 0,
                      "some waits have no kind and no stack, since that takes the right to trace "
                      "their process");
    return verdict;
}

/* For want of news, each look stands for the time that is nearer to it than to any other.  */
static void poll_thread(struct waits *waits, struct watched_thread *watched)
{
    const pid_t tid = watched->ledger.tid;
    struct blockage before;
    struct blockage after;

    charge(waits, watched, (watched->looked_at + monotonic_time()) / 2);
    enter_state(watched, STATE_RUNNING);

    const enum blockage_verdict verdict = look(waits, watched, &before);
    if (verdict == IS_RUNNABLE) {
        watched->scene = trail_guess_awake(&watched->trail, tid);
    } else if (verdict == IS_BLOCKED) {
        if (thread_blockage(tid, &after) == IS_BLOCKED && !memcmp(&before, &after, sizeof after))
            trail_note_wait(&watched->trail, watched->scene, agents_period(waits));
        watched->state = STATE_UNSEEN;
        watched->scene = watched->trail.last_wait;
    } else if (thread_has_ended(watched->ledger.pid, tid)) {
        forget(waits, watched, watched->charged);
    }
}

/* Without news of births, the threads that are known are those with slabs.  */
static void find_threads(struct waits *waits, uint64_t now)
{
    for (uint32_t slab = 0; slab < session_slab_count(waits->session); slab++) {
        const struct slab_entry *entry = &waits->session->control->slabs[slab];

        if (session_slab_state(waits->session, slab) == SLAB_THREAD &&
            !*entry_of(waits, entry->tid) && !thread_has_ended(entry->pid, entry->tid)) {
            process_of_slab(waits->session, processes_of(waits), entry);
            watch(waits, entry->pid, entry->tid, now, true);
        }
    }
}

static bool is_worth_a_look(struct waits *waits, const struct watched_thread *watched)
{
    return (!hears_switches(waits) ||
            (watched->state == STATE_UNSEEN && !watched->scene.frame && !watched->is_hidden)) &&
           !process_is_paused(processes_of(waits),
                              process_of(processes_of(waits), watched->ledger.pid));
}

/* Returns whether there were any to look at.  */
static bool look_at_some(struct waits *waits)
{
    ARRAY(struct watched_thread *) candidates = {0};
    size_t looks = 0;

    ARRAY_EACH (watched, &waits->threads)
        if (is_worth_a_look(waits, *watched))
            array_push(&candidates, *watched);
    for (; looks < LOOKS_AT_ONCE && candidates.count; looks++) {
        struct watched_thread **chosen = &candidates.items[(size_t)random() % candidates.count];

        if (hears_switches(waits))
            look(waits, *chosen, &(struct blockage){0});
        else
            poll_thread(waits, *chosen);
        *chosen = candidates.items[--candidates.count];
    }
    array_free(&candidates);
    return looks;
}

static void find_some_delays(struct waits *waits)
{
    const size_t count = waits->threads.count;

    for (size_t i = 0, first = (size_t)random(), found = 0; i < count && found < LOOKS_AT_ONCE;
         i++) {
        struct ledger *ledger = &waits->threads.items[(first + i) % count]->ledger;

        found += ledger->measured < ledger->pieces.count;
        ledger_find_delays(ledger);
    }
}

static void settle_all(struct waits *waits, uint64_t now)
{
    ARRAY_EACH (each, &waits->threads) {
        struct watched_thread *watched = *each;
        const uint64_t part = now > watched->charged ? now - watched->charged : 0;

        if (hears_switches(waits) && part > SHORTEST_PART &&
            part > (now - watched->began) / PARTS_A_WAIT)
            charge(waits, watched, now);
        if (watched->ledger.pieces.count)
            ledger_settle(&watched->ledger, &waits->book);
    }
}

/* The pause after something that has a COST in CPU time.  Time that the recorder was kept from a
   CPU is no cost, and a pause for it would only lengthen the gap.  */
static uint64_t pause_after(uint64_t cost, uint64_t shortest)
{
    return cost * PAUSE_FOR_EACH_SPENT > shortest ? cost * PAUSE_FOR_EACH_SPENT : shortest;
}

uint64_t waits_attend(struct waits *waits)
{
    const uint64_t now = monotonic_time();

    if (!waits->onlooker || now < waits->look_due)
        return waits->onlooker ? waits->look_due : UINT64_MAX;
    /* Otherwise looks on a busy machine would come just when threads block and free a CPU.  */
    if (!waits->look_due)
        ask_for_prompt_wakings();
    sampler_catch_up(waits->sampler, waits->session);

    const uint64_t start = monotonic_time();
    const uint64_t used_before = own_cpu_time();
    if (hears_switches(waits))
        find_some_delays(waits);
    else
        find_threads(waits, now);
    if (look_at_some(waits))
        waits->pause = waits->period;
    else if (waits->pause < LONGEST_PAUSE * waits->period)
        waits->pause += waits->period;

    /* At random, so as not to keep step with the program.  */
    const uint64_t pause = waits->pause / 2 + (uint64_t)random() % waits->pause;
    const uint64_t used = own_cpu_time();

    waits->spent += used - used_before;
    waits->usual_cost =
        (waits->usual_cost * (ROUNDS_AVERAGED - 1) + used - used_before) / ROUNDS_AVERAGED;
    waits->look_due =
        start + (waits->spent < FREE_LOOKING ? pause : pause_after(waits->usual_cost, pause));
    if (now >= waits->settling_due) {
        settle_all(waits, now);
        waits->settling_due = now + pause_after(own_cpu_time() - used, SETTLING_INTERVAL);
    }
    return waits->look_due;
}

void waits_finish(struct waits *waits, uint64_t end)
{
    if (!waits->onlooker)
        return;

    while (waits->threads.count)
        forget(waits, *array_last(&waits->threads), end);
    output_write(processes_of(waits)->output, (struct record){.kind = RECORD_WAIT});

    table_free(&waits->onlooker->causes);
    free(waits->onlooker);
    table_free(&waits->book.scenes);
    table_free(&waits->book.sure);
    table_free(&waits->by_tid);
    table_free(&waits->set_tags);
    array_free(&waits->threads);
    waits->onlooker = NULL;
}
