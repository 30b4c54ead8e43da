/* Usage: events CASE.  Programs whose events are known.  */
#include "faults.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void move_to(int cpu)
{
    cpu_set_t only;

    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    if (sched_setaffinity(0, sizeof only, &only) != 0)
        exit(1);
}

static __attribute__((noinline)) void branch_on(unsigned mask)
{
    unsigned long random = 1;

    for (long i = 0; i < 20000000; i++) {
        random = random * 6364136223846793005 + 1442695040888963407;
        if (random >> 40 & mask)
            __asm__ volatile("nop");
    }
}

static void spin(void)
{
    for (long i = 0; i < 30000000; i++)
        __asm__ volatile("");
}

static void two_cores(void)
{
    move_to(0);
    faults(30);
    spin();
    move_to(1);
    faults(50);
    spin();
}

/* Fills the first CPU's ring while the recorder cannot drain it, and never goes back there.  */
static void overflow(void)
{
    move_to(0);
    kill(getppid(), SIGSTOP);
    faults(5000);
    move_to(1);
    kill(getppid(), SIGCONT);
}

/* Half of 20,000,000 random branches are mispredicted.  */
static void branches(void)
{
#pragma tagprof tag(branches, "steady")
    branch_on(0);
#pragma tagprof tag(branches, "random")
    branch_on(1);
}

int main(int count, char **arguments)
{
    if (count == 2 && strcmp(arguments[1], "two_cores") == 0)
        two_cores();
    else if (count == 2 && strcmp(arguments[1], "overflow") == 0)
        overflow();
    else
        branches();
    return 0;
}
