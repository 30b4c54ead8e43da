/* For x86-64.  Calls restart_syscall again and again, so that samples come just before it.  Prints
   "kept" if that changes none of the things that the kernel changes for a signal's handler.  */
#include <fenv.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>

enum {
    AUTODISARM = -0x7fffffff - 1
};

static bool keeps_registers(void)
{
    double real = 1.5;
    long first = 11;
    long second = 22;
    long rounds = 10000;

    /* An interrupt tends to come after a slow instruction.  */
    __asm__ volatile("1: mov %4, %%eax; pause; syscall; dec %3; jnz 1b"
                     : "+x"(real), "+D"(first), "+d"(second), "+b"(rounds)
                     : "i"(SYS_restart_syscall)
                     : "rax", "rcx", "r11");
    return real == 1.5 && first == 11 && second == 22;
}

int main(void)
{
    static char room[1 << 16];
    stack_t stack = {room, AUTODISARM, sizeof room};
    sigset_t blocked;
    bool is_kept = sigaltstack(&stack, NULL) == 0;

    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    fesetround(FE_UPWARD);
    while (is_kept && clock() < CLOCKS_PER_SEC)
        is_kept = keeps_registers();
    sigaltstack(NULL, &stack);
    sigprocmask(SIG_SETMASK, NULL, &blocked);
    is_kept &= fegetround() == FE_UPWARD && stack.ss_sp == room && sigismember(&blocked, SIGUSR1) &&
               !sigismember(&blocked, SIGUSR2);
    puts(is_kept ? "kept" : "changed");
    return 0;
}
