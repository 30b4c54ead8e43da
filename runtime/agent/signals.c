/* Watching the program's signal handlers.

   One that does not return, but jumps, throws or switches stacks, leaves the code that it
   interrupted in mid-flight for good, and no counter shows that.  So the kernel is given an entry
   of the agent's in place of each handler.  That adds the interrupted address to a sum and jumps
   on, leaving no frame; and the hook for rt_sigreturn takes the address off again.  A thread in a
   system call has nothing in flight, and is left out.  */
#include "runtime/agent/signals.h"

enum {
    SIGNAL_LIMIT = 65
};

static signal_handler *handlers[SIGNAL_LIMIT];
static bool is_watching;

static uint64_t weight_of(const void *context, bool is_fault)
{
    uint64_t registers[MACHINE_REGISTERS];

    machine_signal_registers(context, registers);
    return machine_is_in_system_call(registers, is_fault) ? 0 : registers[MACHINE_PC];
}

/* The count for PC, or null if that has never faulted.  */
static uint64_t *count_of_faults(uint64_t pc, bool is_fault)
{
    for (unsigned i = 0; i < FAULT_PLACES; i++) {
        struct fault_place *place = &agent.interruptions.faults[(pc + i) % FAULT_PLACES];
        uint64_t held = 0;

        if (is_fault)
            __atomic_compare_exchange_n(&place->pc, &held, pc, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED);
        held = __atomic_load_n(&place->pc, __ATOMIC_RELAXED);
        if (!held || held == pc)
            return held ? &place->count : NULL;
    }
    return NULL;
}

static void add_interruption(uint64_t pc, bool is_fault, uint64_t sign)
{
    uint64_t *count = pc ? count_of_faults(pc, is_fault) : NULL;

    __atomic_fetch_add(&agent.interruptions.sum, sign * pc, __ATOMIC_RELAXED);
    if (count)
        __atomic_fetch_add(count, sign, __ATOMIC_RELAXED);
}

signal_handler *signal_arrived(int signal, const void *context)
{
    const bool is_fault =
        signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE;

    if (context)
        add_interruption(weight_of(context, is_fault), is_fault, 1);
    return __atomic_load_n(&handlers[(unsigned)signal % SIGNAL_LIMIT], __ATOMIC_ACQUIRE);
}

void signal_returns(const void *context)
{
    add_interruption(weight_of(context, false), false, (uint64_t)-1);
}

void forget_interruptions(void)
{
    agent.interruptions.sum = 0;
    for (unsigned i = 0; i < FAULT_PLACES; i++)
        if (agent.interruptions.faults[i].count)
            agent.interruptions.faults[i].count = 0;
}

struct held_signals hold_signals(void)
{
    const uint64_t all = UINT64_MAX;
    struct held_signals held = {false, 0};

    held.are_held = !failed(SYSTEM(rt_sigprocmask, SIG_BLOCK, &all, &held.mask, sizeof all));
    return held;
}

void release_signals(struct held_signals held)
{
    if (held.are_held)
        SYSTEM(rt_sigprocmask, SIG_SETMASK, &held.mask, 0, sizeof held.mask);
}

static bool is_own_handler(const struct kernel_sigaction *action)
{
    return is_handler(action) && action->handler != machine_signal_entry;
}

long change_action(const long *arguments)
{
    const unsigned signal = (unsigned)arguments[0];
    const struct kernel_sigaction *wanted = (const struct kernel_sigaction *)arguments[1];
    struct kernel_sigaction *old = (struct kernel_sigaction *)arguments[2];
    struct kernel_sigaction action = {0};

    if (signal >= SIGNAL_LIMIT || arguments[3] != sizeof action.mask ||
        (wanted && is_unmapped((uintptr_t)wanted)))
        return program_system_call(SYS_rt_sigaction, arguments);
    if (signal == SAMPLE_SIGNAL && !is_vfork_child() && change_shared_action(wanted, old))
        return 0;

    signal_handler *const previous = handlers[signal];
    if (wanted)
        copy_bytes(&action, wanted, sizeof action);

    const bool replaces = is_watching && is_own_handler(&action) && !is_vfork_child();
    if (replaces) {
        __atomic_store_n(&handlers[signal], action.handler, __ATOMIC_RELEASE);
        action.handler = machine_signal_entry;
    }

    const long result = system_call(SYS_rt_sigaction, signal, wanted ? (long)&action : 0, (long)old,
                                    sizeof action.mask, 0, 0);
    if (!failed(result) && old && old->handler == machine_signal_entry)
        old->handler = previous;
    return result;
}

void watch_signals(bool on)
{
    if (on == is_watching)
        return;
    is_watching = on;
    for (int signal = 1; signal < SIGNAL_LIMIT; signal++) {
        struct kernel_sigaction action = {0};

        SYSTEM(rt_sigaction, signal, 0, &action, sizeof action.mask);
        if (on ? !is_own_handler(&action) || is_sample_handler(action.handler)
               : action.handler != machine_signal_entry)
            continue;
        if (on)
            __atomic_store_n(&handlers[signal], action.handler, __ATOMIC_RELEASE);
        action.handler = on ? machine_signal_entry : handlers[signal];
        SYSTEM(rt_sigaction, signal, &action, 0, sizeof action.mask);
    }
}
