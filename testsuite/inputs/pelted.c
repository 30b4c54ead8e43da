/* One thread waits and gets a signal every 100 microseconds, while another takes
   snapshots.  The program prints how many signals there were.  */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <tagprof.h>
#include <unistd.h>

static volatile long ticks;

static void tick(int signal)
{
    ticks += signal == SIGALRM;
}

static void block_alarms(void)
{
    sigset_t alarms;

    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarms, NULL);
}

static void *take_snapshots(void *unused)
{
    block_alarms();
    for (int i = 0; i < 200; i++)
        tagprof_snapshot("round");
    return unused;
}

int main(void)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, take_snapshots, NULL) != 0)
        return 1;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick, .sa_flags = SA_RESTART}, NULL);
    ualarm(100, 100);
    pthread_join(thread, NULL);
    block_alarms();
    printf("%ld\n", ticks);
    return 0;
}
