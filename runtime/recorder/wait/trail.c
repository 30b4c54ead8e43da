#include "runtime/recorder/wait/trail.h"

/* Ticks that come at random miss so many periods of a thread's time about once in a hundred.  */
enum {
    PERIODS_OF_CREDIT = 5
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

struct scene trail_guess_awake(const struct trail *trail)
{
    if (trail->sample_credit || !trail->wait_credit)
        return (struct scene){0};
    return (struct scene){trail->last_wait.frame, trail->last_wait.tag_set, STATE_RUNNING};
}
