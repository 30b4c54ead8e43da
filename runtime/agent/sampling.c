/* Sampling where perf_event_open is denied, by a timer on each thread's own clock.  The recorder
   chooses the clock (runtime/recorder/sample/cpu-timer.h).  */
#include "runtime/agent/signals.h"

#include <time.h>
#include <ucontext.h>

enum {
    KERNEL_SA_RESTORER = 0x04000000,
    KERNEL_SS_AUTODISARM = INT32_MIN,
    TIMER_MARK = 0x7a670000, /* Tells the agent's timers from the program's.  */
};

static bool installed;
static struct kernel_sigaction shared_action; /* The C library's, for the same signal.  */

/* The timer of each slab's last owner.  A forked process inherits none.  */
static struct timer {
    uint32_t process;
    int timer;
} timers[SLAB_LIMIT];

static uintptr_t main_stack_top;

/* How much to copy of a stack from SP to TOP, given ROOM bytes in the ring.  A copy that could not
   be whole is small, and so is one that would leave no room for the samples to come.  */
static uint64_t choose_copy(uintptr_t sp, uintptr_t top, uint64_t room)
{
    const uint64_t whole = top - sp;

    return whole > STACK_COPY && whole <= LARGE_STACK_COPY && room > SAMPLE_RING / 4 ? whole
                                                                                     : STACK_COPY;
}

static void write_sample(struct slab *slab, uint32_t periods, const void *context)
{
    const uint64_t room =
        SAMPLE_RING - (slab->written - __atomic_load_n(&slab->read, __ATOMIC_ACQUIRE));
    if (room < agent_sample_size(STACK_COPY)) {
        slab->lost++;
        return;
    }

    struct agent_sample *sample = slab_sample(slab, slab->written);
    uint64_t registers[MACHINE_REGISTERS];

    SYSTEM(getcpu, &sample->cpu);
    sample->ticks = own_ticks();
    sample->periods = periods;
    machine_signal_registers(context, registers);
    capture_thread(registers, &sample->state, sample->stack,
                   choose_copy(registers[MACHINE_SP], slab->stack_top, room));
    __atomic_store_n(&slab->written, slab->written + agent_sample_size(sample->state.stack_size),
                     __ATOMIC_RELEASE);
}

static void take_sample(int signal, siginfo_t *info, void *context)
{
    const unsigned index = (unsigned)info->si_value.sival_int - TIMER_MARK;

    if (info->si_code != SI_TIMER) {
        if (is_handler(&shared_action))
            shared_action.handler(signal, info, context);
        return;
    }
    if (index < SLAB_LIMIT && timers[index].process == agent.process)
        write_sample(slab_memory(index), 1 + (uint32_t)info->si_overrun, context);
    machine_resume_sleep(context);
}

bool restore_signal_state(const void *context)
{
    const ucontext_t *saved = context;

    return (!(saved->uc_stack.ss_flags & KERNEL_SS_AUTODISARM) ||
            !failed(SYSTEM(sigaltstack, &saved->uc_stack))) &&
           !failed(SYSTEM(rt_sigprocmask, SIG_SETMASK, &saved->uc_sigmask, 0, sizeof(uint64_t)));
}

void install_sample_handler(void)
{
    struct kernel_sigaction action = {0};

    if (!agent.control->sample_period)
        return;
    /* One by one: from an initialiser the compiler would make data with addresses in it.  */
    action.handler = take_sample;
    action.flags = SA_SIGINFO | SA_RESTART | KERNEL_SA_RESTORER;
    action.restorer = machine_signal_return;
    action.mask = ~0ULL;
    installed =
        !failed(SYSTEM(rt_sigaction, SAMPLE_SIGNAL, &action, &shared_action, sizeof action.mask));
}

bool is_sample_handler(signal_handler *handler)
{
    return handler == take_sample;
}

bool change_shared_action(const struct kernel_sigaction *wanted, struct kernel_sigaction *old)
{
    struct kernel_sigaction before;

    if (!installed)
        return false;
    copy_bytes(&before, &shared_action, sizeof before);
    if (wanted)
        copy_bytes(&shared_action, wanted, sizeof shared_action);
    if (old)
        copy_bytes(old, &before, sizeof before);
    return true;
}

/* A thread that starts its own sampling is near the top of its stack, unless it has just forked.
   Then it is still on the stack that it had in its parent.  */
static uintptr_t stack_top_of(long tid)
{
    const uintptr_t top = (uintptr_t)__builtin_frame_address(0) + STACK_COPY;

    if (tid == SYSTEM(getpid) && main_stack_top)
        return main_stack_top;
    if (tid != SYSTEM(gettid))
        return 0;
    if (tid == SYSTEM(getpid))
        main_stack_top = top;
    return top;
}

static struct timespec as_timespec(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / 1000000000), (long)(nanoseconds % 1000000000)};
}

void start_sampling(uint32_t slab, long tid)
{
    struct timer *timer = &timers[slab];

    if (!installed)
        return;
    if (timer->process == agent.process)
        SYSTEM(timer_delete, timer->timer);
    timer->process = 0;

    struct sigevent event = {.sigev_value.sival_int = (int)(TIMER_MARK + slab),
                             .sigev_signo = SAMPLE_SIGNAL,
                             .sigev_notify = SIGEV_THREAD_ID,
                             ._sigev_un._tid = (pid_t)tid};
    /* A timer fires at the first tick after it is due.  Being due a tick early gives a short thread
       its chance of a sample.  */
    const uint64_t period = agent.control->sample_period;
    const struct itimerspec schedule = {as_timespec(period),
                                        as_timespec(period - agent.control->tick + 1)};
    const int clock = thread_clock_id(tid, agent.control->sample_clock);

    if (failed(SYSTEM(timer_create, clock, &event, &timer->timer)))
        return;
    timer->process = agent.process;
    ((struct slab *)slab_memory(slab))->stack_top = stack_top_of(tid);
    SYSTEM(timer_settime, timer->timer, 0, &schedule, 0);
}

void stop_sampling(void)
{
    struct kernel_sigaction action = {0};

    if (!installed)
        return;
    installed = false;
    /* A child that was forked after the recorder had gone has its parent's number.  */
    for (uint32_t slab = 0; slab < SLAB_LIMIT && is_known_process(); slab++)
        if (timers[slab].process == agent.process)
            SYSTEM(timer_delete, timers[slab].timer);
    SYSTEM(rt_sigaction, SAMPLE_SIGNAL, 0, &action, sizeof action.mask);
    if (action.handler != take_sample)
        return;
    /* One that is still pending would be fatal.  Ignoring it drops it.  */
    action.handler = (signal_handler *)(uintptr_t)SIG_IGN;
    if (!is_handler(&shared_action))
        SYSTEM(rt_sigaction, SAMPLE_SIGNAL, &action, 0, sizeof action.mask);
    SYSTEM(rt_sigaction, SAMPLE_SIGNAL, &shared_action, 0, sizeof action.mask);
}
