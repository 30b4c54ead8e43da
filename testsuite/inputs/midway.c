/* For x86-64.  On SIGUSR1 it steps until it stands in the middle of a site, with the offset of its
   sheet in a register.  It says so, and goes on only once that site has been changed.  */
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <tagprof.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    TRAP_FLAG = 0x100,
    MAIN_SIZE = 4096, /* At most.  The detours are elsewhere.  */
};

static volatile sig_atomic_t has_gone_on;

int main(void);

/* These two have no sites, since theirs would be narrow, and then no offsets would be used.  */
static __attribute__((no_profile_instrument_function)) void step(int signal, siginfo_t *cause,
                                                                 void *context)
{
    const char increment[] = "\x65\x48\xff\x80"; /* incq %gs:counter(%rax) */
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const char *code = (const char *)registers[REG_RIP];
    char seen[sizeof(uint64_t)];

    (void)signal, (void)cause;
    registers[REG_EFL] |= TRAP_FLAG;
    memcpy(seen, code, sizeof seen);
    if ((uintptr_t)code - (uintptr_t)main >= MAIN_SIZE ||
        memcmp(seen, increment, sizeof increment - 1) != 0 || !registers[REG_RAX])
        return;

    registers[REG_EFL] &= ~TRAP_FLAG;
    write(STDOUT_FILENO, "midway\n", 7);
    while (memcmp(seen, code, sizeof seen) == 0)
        usleep(100);
    has_gone_on = 1;
}

static __attribute__((noipa, no_profile_instrument_function)) void work(void)
{
    __asm__ volatile("");
}

int main(void)
{
    const struct sigaction stepping = {.sa_sigaction = step, .sa_flags = SA_SIGINFO};

    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    sigaction(SIGUSR1, &stepping, NULL);
    sigaction(SIGTRAP, &stepping, NULL);
    write(STDOUT_FILENO, "ready\n", 6);
    TAGPROF_PRAGMA(begin(stage, "busy"))
    while (!has_gone_on)
        work();
    TAGPROF_PRAGMA(end(stage))
    while (read(STDIN_FILENO, &(char){0}, 1) > 0)
        continue;
    return 0;
}
