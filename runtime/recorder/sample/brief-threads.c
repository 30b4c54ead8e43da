#include "runtime/recorder/sample/brief-threads.h"

#include <sys/param.h>
#include <unistd.h>

enum {
    HIGHEST_RATE = 4000,
    DEBT_OF_THREAD = 20,              /* The loss of one sample in fewer than so many matters, */
    FIRST_DEBT = 16 * DEBT_OF_THREAD, /* once it is more than chance.  */
    HIGHEST_DEBT = 100 * DEBT_OF_THREAD
};

/* A program that has gone to sleep takes no samples to pay with, and must not keep whole CPUs
   sampled for ever.  */
static const uint64_t longest_calm = 10000000000;

bool brief_substitutes_for(const struct brief_threads *brief, const struct event *event)
{
    return brief->substitute != FEED_CONSTANT && event_peak_rate(event) <= HIGHEST_RATE;
}

void brief_choose_substitute(struct brief_threads *brief, const event_array *events, int cpu)
{
    brief->substitute = FEED_OF_CPU;
    ARRAY_EACH (event, events) {
        const int descriptor = event_open(event, EVERY_THREAD, cpu, START_NEVER);

        if (descriptor >= 0)
            close(descriptor);
        else
            brief->substitute = FEED_FINER;
    }
}

void brief_note_end(struct brief_threads *brief, uint64_t time)
{
    brief->ended++;
    brief->last_end = time;
    brief->debt = MIN(brief->debt + DEBT_OF_THREAD, HIGHEST_DEBT);
    brief->are_many |= brief->debt >= FIRST_DEBT;
}

void brief_note_sample(struct brief_threads *brief)
{
    if (brief->debt && --brief->debt == 0)
        brief->are_many = false;
}

bool brief_need_substitutes(const struct brief_threads *brief, uint64_t time)
{
    return brief->substitute != FEED_CONSTANT && brief->are_many &&
           time < brief->last_end + longest_calm;
}

/* A thread that executes a program takes the id of its process, whose first thread has ended.  */
static bool is_followed(const struct processes *processes, pid_t pid, pid_t tid)
{
    const struct thread *thread = table_look_up(&processes->threads, &tid, sizeof tid);
    const struct process *process = table_look_up(&processes->by_pid, &pid, sizeof pid);

    return thread && process && thread->pid == pid &&
           (thread->born || (tid == pid && process->threads));
}

/* A sample stands for half a period on either side, so a thread's first has to answer for its first
   half period too.  */
static bool wins_draw(struct thread *thread, uint32_t event)
{
    const uint32_t mark = 1U << event % 32;
    const int halves = thread->finely_sampled & mark ? 2 : 3;

    thread->finely_sampled |= mark;
    return random() % (2L * FINER) < halves;
}

bool sample_is_kept(struct processes *processes, const struct sample *sample, enum feed_role role)
{
    if (role == FEED_OF_CPU)
        return is_followed(processes, sample->pid, sample->tid);
    return role != FEED_FINER ||
           wins_draw(thread_of(processes, sample->pid, sample->tid), sample->event);
}
