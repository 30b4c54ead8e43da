/* Sampling where perf_event_open is denied, by a timer on each thread's own clock.  The recorder
   chooses one that interrupts no system call (runtime/recorder/sample/cpu-timer.h).  */
#include "runtime/agent/signals.h"

#include <time.h>

enum {
    KERNEL_SA_RESTORER = 0x04000000,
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

/* 0 is the calling thread.  */
static int clock_of(long tid)
{
    return thread_clock_id(tid, agent.control->sample_clock);
}

static uint64_t time_of(long tid)
{
    struct timespec time = {0};

    SYSTEM(clock_gettime, clock_of(tid), &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* A sample stands for all the periods since the last, however long it was postponed.  */
static uint64_t take_periods(struct slab *slab)
{
    const uint64_t period = agent.control->sample_period;
    const uint64_t now = time_of(0);
    const uint64_t periods = now < slab->sample_due ? 0 : (now - slab->sample_due) / period + 1;

    slab->sample_due += periods * period;
    return periods;
}

static void take_sample(int signal, siginfo_t *info, void *context)
{
    const unsigned index = (unsigned)info->si_value.sival_int - TIMER_MARK;

    if (info->si_code != SI_TIMER && is_handler(&shared_action))
        shared_action.handler(signal, info, context);
    if (info->si_code != SI_TIMER || index >= SLAB_LIMIT || timers[index].process != agent.process)
        return;

    struct slab *slab = slab_memory(index);
    const uint64_t periods = take_periods(slab);
    if (!periods)
        return;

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
    sample->periods = (uint32_t)periods;
    machine_signal_registers(context, registers);
    capture_thread(registers, &sample->state, sample->stack,
                   choose_copy(registers[MACHINE_SP], slab->stack_top, room));
    __atomic_store_n(&slab->written, slab->written + agent_sample_size(sample->state.stack_size),
                     __ATOMIC_RELEASE);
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

static void set_timer(const struct timer *timer, uint64_t first)
{
    struct itimerspec schedule = {as_timespec(agent.control->sample_period), as_timespec(first)};

    SYSTEM(timer_settime, timer->timer, 0, &schedule, 0);
}

void start_sampling(uint32_t slab, long tid)
{
    struct timer *timer = &timers[slab];
    struct slab *memory = slab_memory(slab);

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
    const uint64_t first = agent.control->sample_period - agent.control->tick + 1;

    if (failed(SYSTEM(timer_create, clock_of(tid), &event, &timer->timer)))
        return;
    timer->process = agent.process;
    memory->sample_due = time_of(tid) + first;
    memory->stack_top = stack_top_of(tid);
    set_timer(timer, first);
}

void schedule_sample(uint32_t slab, uint64_t least_delay)
{
    if (!installed || timers[slab].process != agent.process)
        return;

    const uint64_t due = ((struct slab *)slab_memory(slab))->sample_due;
    const uint64_t now = time_of(agent.control->slabs[slab].tid);
    set_timer(&timers[slab], due > now + least_delay ? due - now : least_delay);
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
