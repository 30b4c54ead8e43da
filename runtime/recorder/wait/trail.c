#include "runtime/recorder/wait/trail.h"

enum {
    /* Ticks that come at random miss so many periods of a thread about once in a hundred.  */
    PERIODS_OF_CREDIT = 5,
    /* In nanoseconds.  Much of a shorter turn goes on leaving one wait and entering the next.  */
    BRIEF_TURN = 100000,
};

void trail_note_sample(struct trail *trail, uint64_t period)
{
    trail->sample_credit = PERIODS_OF_CREDIT * period;
}

void trail_note_wait(struct trail *trail, struct scene scene, uint64_t period)
{
    trail->last_wait = scene;
    trail->wait_credit = PERIODS_OF_CREDIT * period;
}

void trail_spend(struct trail *trail, uint64_t time_awake)
{
    trail->sample_credit -= time_awake < trail->sample_credit ? time_awake : trail->sample_credit;
    trail->wait_credit -= time_awake < trail->wait_credit ? time_awake : trail->wait_credit;
}

static bool runs_briefly(struct trail *trail, pid_t tid)
{
    struct scheduled_times times;

    if (thread_scheduled_times(tid, &times) && times.turns > trail->times.turns) {
        trail->runs_briefly =
            times.running - trail->times.running < (times.turns - trail->times.turns) * BRIEF_TURN;
        trail->times = times;
    }
    return trail->runs_briefly;
}

struct scene trail_guess_awake(struct trail *trail, pid_t tid)
{
    if (trail->sample_credit || !trail->wait_credit || !runs_briefly(trail, tid))
        return (struct scene){0};
    return (struct scene){trail->last_wait.frame, trail->last_wait.tag_set, STATE_RUNNING};
}
