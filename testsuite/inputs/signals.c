/* Prints the number of each signal that it gets, and a value that was sent with it, until the last
   real-time one.  With an argument, it first makes a process group of its own.  */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    sigset_t all;
    siginfo_t got;

    (void)arguments;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    if (count > 1)
        setpgid(0, 0);
    setlinebuf(stdout);
    puts("ready");
    for (int number; (number = sigwaitinfo(&all, &got)) != SIGRTMAX;) {
        if (number > 0 && got.si_code == SI_QUEUE)
            printf("%d=%d\n", number, got.si_value.sival_int);
        else if (number > 0)
            printf("%d\n", number);
    }
    return 0;
}
