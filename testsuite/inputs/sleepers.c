/* Usage: sleepers CALL.  Its threads sleep in each of the ways that the kernel resumes by
   restart_syscall.  It answers each line that it reads, and obeys "snapshot", "switch" and
   "forbid".  The last takes a seccomp filter that kills it for CALL, which it never makes.  */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <tagprof.h>
#include <time.h>
#include <unistd.h>

enum {
    HOUR = 3600
};

static void *in_sleep(void *unused)
{
    sleep(HOUR);
    return unused;
}

static void *in_poll(void *unused)
{
    poll(NULL, 0, HOUR * 1000);
    return unused;
}

static void *in_futex(void *unused)
{
    sem_t never;

    sem_init(&never, 0, 0);
    sem_timedwait(&never, &(struct timespec){time(NULL) + HOUR, 0});
    return unused;
}

static int forbid(unsigned call)
{
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};

    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                   &(struct sock_fprog){sizeof rules / sizeof *rules, rules});
}

static __attribute__((noipa)) void answer(void)
{
    usleep(100000);
    puts("alive");
}

int main(int count, char **arguments)
{
    void *(*const jobs[])(void *) = {in_sleep, in_poll, in_futex};
    char line[64];

    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    setlinebuf(stdout);
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++)
        pthread_create(&(pthread_t){0}, NULL, jobs[i], NULL);
    while (count > 1 && fgets(line, sizeof line, stdin)) {
        if (strcmp(line, "forbid\n") == 0 &&
            forbid(strcmp(arguments[1], "munmap") == 0           ? SYS_munmap
                   : strcmp(arguments[1], "rt_sigprocmask") == 0 ? SYS_rt_sigprocmask
                                                                 : SYS_restart_syscall))
            return 1;
        if (strcmp(line, "snapshot\n") == 0)
            tagprof_snapshot("phase");
        if (strcmp(line, "switch\n") == 0) {
            tagprof_stop();
            tagprof_start();
        }
        answer();
    }
    return 0;
}
