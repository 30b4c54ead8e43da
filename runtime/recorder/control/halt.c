#include "runtime/recorder/control/halt.h"

#include "lib/abi/channel.h"
#include "runtime/recorder/kernel/memory.h"
#include "runtime/recorder/kernel/proc.h"

#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <unistd.h>

enum {
    SYSTEM_CALL_TRAP = SIGTRAP | 0x80,
    QUICK_NUDGES = 100,
    ALL_NUDGES = 200,
};

/* In nanoseconds.  A thread stops at once unless it waits for a disk, or for a vfork child.  */
static const uint64_t patience = 2000000000;

static void resume(const struct halted_thread *thread, int request, int signal)
{
    ptrace(request, thread->tid, NULL, (void *)(long)signal);
}

static bool is_sample(const siginfo_t *cause)
{
    return cause->si_signo == SAMPLE_SIGNAL && cause->si_code == SI_TIMER;
}

/* A stop takes CPU time, so the agent's timer may expire in it.  The handler would end the call
   that the stop has cut.  */
static int signal_to_pass(const siginfo_t *cause)
{
    return is_sample(cause) ? 0 : cause->si_signo;
}

/* Asking for the signal rather than waiting for it leaves it pending, should the recorder die.  */
static void look_at(struct halted_thread *thread, int request)
{
    siginfo_t cause;

    if (ptrace(PTRACE_GETSIGINFO, thread->tid, NULL, &cause) != 0)
        return;
    if (cause.si_code >> 8 == PTRACE_EVENT_STOP) {
        thread->stop = cause.si_signo == SIGTRAP ? THREAD_STOPPED : THREAD_SUSPENDED;
        call_continue(thread->pid, thread->tid, &thread->call);
    } else if (cause.si_signo == SIGTRAP && cause.si_code == SYSTEM_CALL_TRAP) {
        thread->stop = THREAD_AT_SYSTEM_CALL;
    } else {
        /* Any stop uses up an interruption.  */
        if (request == PTRACE_CONT)
            ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
        resume(thread, request, signal_to_pass(&cause));
    }
}

/* False if no thread has stopped within DURATION, which is less than a second.  */
static bool await_any_stop(uint64_t duration)
{
    sigset_t news;

    sigemptyset(&news);
    sigaddset(&news, SIGCHLD);
    return sigtimedwait(&news, NULL, &(struct timespec){0, (long)duration}) > 0;
}

static void await(struct halted_thread *thread, int request, uint64_t deadline)
{
    while (thread->stop == THREAD_RUNNING) {
        look_at(thread, request);
        if (thread->stop != THREAD_RUNNING || await_any_stop(1000000))
            continue;
        if (thread_has_ended(thread->pid, thread->tid))
            thread->stop = THREAD_GONE;
        else if (monotonic_time() > deadline)
            return;
    }
}

static bool has_sample_pending(pid_t tid)
{
    struct __ptrace_peeksiginfo_args next = {.nr = 1};
    siginfo_t cause;

    for (; ptrace(PTRACE_PEEKSIGINFO, tid, &next, &cause) == 1; next.off++)
        if (is_sample(&cause))
            return true;
    return false;
}

static bool is_in_cut_call(const struct halted_thread *thread)
{
    return (thread->stop == THREAD_STOPPED || thread->stop == THREAD_SUSPENDED) &&
           call_is_cut(thread->tid);
}

/* The thread runs until it has had a signal, or begins its call again.  If the signal is blocked,
   it stays.  */
static void shed_sample(struct halted_thread *thread)
{
    while (has_sample_pending(thread->tid) && is_in_cut_call(thread)) {
        resume(thread, PTRACE_SYSCALL, 0);
        thread->stop = THREAD_RUNNING;
        await(thread, PTRACE_CONT, UINT64_MAX);
        if (thread->stop == THREAD_AT_SYSTEM_CALL) {
            thread_interrupt(thread);
            return;
        }
    }
}

struct halted_thread *halt_find(const struct halt *halt, pid_t tid)
{
    ARRAY_EACH (thread, &halt->threads)
        if (thread->tid == tid)
            return thread;
    return NULL;
}

bool halt_add(struct halt *halt, pid_t pid, pid_t tid)
{
    if (halt_find(halt, tid))
        return true;
    /* Without the option, a stop at a system call would outlive the recorder as a SIGTRAP.  */
    if (ptrace(PTRACE_SEIZE, tid, NULL, PTRACE_O_TRACESYSGOOD) != 0)
        return thread_has_ended(pid, tid);
    array_push(&halt->threads, {pid, tid, THREAD_RUNNING, call_note(tid)});
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    return true;
}

bool halt_await(struct halt *halt, pid_t pid)
{
    const uint64_t deadline = monotonic_time() + patience;
    bool all = true;

    /* The sleepers stop first, and until they have been looked at they hold an EINTR.  */
    ARRAY_EACH (thread, &halt->threads)
        if (thread->stop == THREAD_RUNNING)
            look_at(thread, PTRACE_CONT);
    ARRAY_EACH (thread, &halt->threads) {
        if (thread->pid == pid) {
            await(thread, PTRACE_CONT, deadline);
            all &= thread->stop != THREAD_RUNNING;
        }
    }
    return all;
}

static long yama_scope(void)
{
    FILE *file = fopen("/proc/sys/kernel/yama/ptrace_scope", "re");
    int digit = file ? getc(file) : '0';

    if (file)
        fclose(file);
    return digit - '0';
}

static const char *cure_for_refusal(pid_t pid)
{
    if (geteuid() != 0 && proc_status_number(pid, "Uid") != (long)geteuid())
        return "it is another user's; run tagprof as that user, or as root";
    if (yama_scope() == 3)
        return "kernel.yama.ptrace_scope is 3, which forbids that until the next boot; start the "
               "program with 'tagprof record --paused' instead";
    if (geteuid() != 0 && yama_scope() > 0)
        return "the kernel lets only a process's ancestors do that; run tagprof as root, or "
               "'sudo sysctl kernel.yama.ptrace_scope=0'";
    return "ptrace is denied; run tagprof as root or, in a container, with the capability "
           "SYS_PTRACE";
}

static bool explain_refusal(pid_t pid, struct failure *failure)
{
    const long tracer = proc_status_number(pid, "TracerPid");

    if (tracer && tracer != getpid())
        return FAIL(failure, "process %ld traces it already; leave the debugger first", tracer);
    return FAIL(failure, "%s", cure_for_refusal(pid));
}

bool halt_process(struct halt *halt, pid_t pid, struct failure *failure)
{
    /* A thread may make another before it stops.  */
    for (size_t known = SIZE_MAX; known != halt->threads.count;) {
        index_array threads = program_threads(pid);
        bool is_allowed = true;

        known = halt->threads.count;
        ARRAY_EACH (tid, &threads)
            is_allowed = is_allowed && halt_add(halt, pid, (pid_t)*tid);
        array_free(&threads);

        const bool has_stopped = halt_await(halt, pid);
        if (!is_allowed)
            return explain_refusal(pid, failure);
        if (!has_stopped)
            return FAIL(failure, "one of its threads does not stop, as when it waits for a disk");
    }
    return true;
}

void halt_release(struct halt *halt, pid_t pid)
{
    size_t kept = 0;

    ARRAY_EACH (thread, &halt->threads) {
        const bool is_chosen = !pid || thread->pid == pid;

        if (is_chosen) {
            await(thread, PTRACE_CONT, 0);
            shed_sample(thread);
        }
        if (!is_chosen || thread->stop == THREAD_RUNNING) {
            halt->threads.items[kept++] = *thread;
        } else if (thread->stop != THREAD_GONE) {
            call_refresh(thread->pid, thread->tid, &thread->call);
            resume(thread, PTRACE_DETACH, 0);
        }
    }
    halt->threads.count = kept;
}

void halt_forget_ended(struct halt *halt)
{
    size_t kept = 0;

    ARRAY_EACH (thread, &halt->threads)
        if (!thread_is_gone(thread->pid, thread->tid))
            halt->threads.items[kept++] = *thread;
    halt->threads.count = kept;
}

/* Each signal stops a traced thread.  Unless it is passed on at once, a fast timer has the next one
   waiting, and the thread gets nowhere.  One that is in a system call is left to look_at, which
   sees to it that the call goes on.  */
static void pass_on_signals(const struct halted_thread *thread, uint64_t duration)
{
    const uint64_t end = monotonic_time() + duration;

    for (uint64_t now; (now = monotonic_time()) < end;) {
        siginfo_t cause;

        await_any_stop(end - now);
        if (ptrace(PTRACE_GETSIGINFO, thread->tid, NULL, &cause) == 0 &&
            cause.si_code >> 8 != PTRACE_EVENT_STOP && !arch_is_in_system_call(thread->tid))
            resume(thread, PTRACE_CONT, signal_to_pass(&cause));
    }
}

bool thread_nudge(struct halted_thread *thread, unsigned tries)
{
    if (thread->stop != THREAD_STOPPED || tries >= ALL_NUDGES)
        return false;
    shed_sample(thread);
    if (thread->stop == THREAD_GONE)
        return true;
    resume(thread, PTRACE_CONT, 0);
    if (tries < QUICK_NUDGES)
        usleep(10);
    else
        pass_on_signals(thread, 2000000);
    thread->call = call_note(thread->tid);
    ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
    thread->stop = THREAD_RUNNING;
    await(thread, PTRACE_CONT, monotonic_time() + patience);
    return thread->stop != THREAD_RUNNING;
}

void thread_interrupt(struct halted_thread *thread)
{
    ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
    resume(thread, PTRACE_CONT, 0);
    thread->stop = THREAD_RUNNING;
    await(thread, PTRACE_CONT, UINT64_MAX);
}

void thread_run_to_system_call(struct halted_thread *thread)
{
    resume(thread, PTRACE_SYSCALL, 0);
    thread->stop = THREAD_RUNNING;
    await(thread, PTRACE_SYSCALL, UINT64_MAX);
}

bool thread_read(const struct halted_thread *thread, struct stack_copy *copy, byte_array *bytes)
{
    *copy = (struct stack_copy){0};
    if (!arch_read_registers(thread->tid, copy->state.registers))
        return false;
    call_see_through(thread->tid, copy->state.registers);

    const uint64_t top = copy->state.registers[MACHINE_SP];
    bytes->count = 0;

    uint8_t *memory = array_extend(bytes, MACHINE_RED_ZONE + EXIT_STACK_COPY);
    copy->bytes = memory + MACHINE_RED_ZONE;
    if (thread_read_memory(thread->tid, top - MACHINE_RED_ZONE, memory, MACHINE_RED_ZONE) ==
        MACHINE_RED_ZONE)
        copy->below = MACHINE_RED_ZONE;
    copy->state.stack_size =
        thread_read_memory(thread->tid, top, memory + MACHINE_RED_ZONE, EXIT_STACK_COPY);
    return copy->state.stack_size > 0;
}
