/* Where perf_event_open is denied, agents take the samples (runtime/agent/sampling.c), and leave
   them in their threads' slabs.  */
#include "runtime/recorder/sample/sampler.h"

#include "runtime/recorder/control/target.h"

#include <stddef.h>

enum {
    MOST_PERIODS = 120, /* That one sample may stand for.  */
    MOST_SAMPLES = SAMPLE_RING / offsetof(struct agent_sample, stack)
};

/* The oldest that slab INDEX has, or null.  */
static const struct agent_sample *next_agent_sample(struct sampler *sampler,
                                                    struct session *session, uint32_t index)
{
    struct slab *slab = session_slab(session, index);

    if (!slab)
        return NULL;
    sampler->lost += __atomic_exchange_n(&slab->lost, 0, __ATOMIC_RELAXED);
    return slab->read == __atomic_load_n(&slab->written, __ATOMIC_ACQUIRE)
               ? NULL
               : slab_sample(slab, slab->read);
}

static void take_agent_sample(struct sampler *sampler, struct session *session, uint32_t index)
{
    const struct slab_entry *entry = &session->control->slabs[index];
    struct slab *slab = session_slab(session, index);
    const struct agent_sample *taken = slab_sample(slab, slab->read);
    struct sample sample = {.event = 1,
                            .pid = entry->pid,
                            .tid = entry->tid,
                            .cpu = taken->cpu,
                            .time = journal_time_of(&sampler->attributor->journal, taken->ticks),
                            .stack = {.state = taken->state, .bytes = taken->stack}};

    if (sample.stack.state.stack_size > sizeof taken->stack)
        sample.stack.state.stack_size = 0;
    if (!process_mapping(process_of_slab(session, sampler->attributor->processes, entry),
                         taken->state.registers[MACHINE_PC]))
        process_refresh(sampler->attributor->processes, entry->pid, entry->tid);
    journal_advance(&sampler->attributor->journal, sample.time);
    for (uint32_t period = 0; period < taken->periods && period < MOST_PERIODS; period++)
        attribute_sample(sampler->attributor, &sample);
    __atomic_store_n(&slab->read, slab->read + agent_sample_size(sample.stack.state.stack_size),
                     __ATOMIC_RELEASE);
}

/* In order of time, up to the tick NOW.  */
static void drain_agent_samples(struct sampler *sampler, struct session *session, uint64_t now)
{
    index_array waiting = {0};

    for (uint32_t slab = 0; slab < session_slab_count(session); slab++)
        if (session_slab_state(session, slab) == SLAB_THREAD &&
            next_agent_sample(sampler, session, slab))
            array_push(&waiting, slab);
    for (size_t most = waiting.count * MOST_SAMPLES; most; most--) {
        uint32_t first = NO_INDEX;
        uint64_t earliest = now;

        ARRAY_EACH (slab, &waiting) {
            const struct agent_sample *sample = next_agent_sample(sampler, session, *slab);
            if (sample && sample->ticks <= earliest) {
                first = *slab;
                earliest = sample->ticks;
            }
        }
        if (first == NO_INDEX)
            break;
        take_agent_sample(sampler, session, first);
    }
    array_free(&waiting);
}

void sampler_catch_up(struct sampler *sampler, struct session *session)
{
    struct journal *journal = &sampler->attributor->journal;

    journal_synchronise(journal);
    sampler_drain(sampler);
    if (session->control && session->control->sample_period)
        drain_agent_samples(sampler, session, journal->latest.ticks);
    journal_advance(journal, journal->latest.time);
}
