/* Usage: deny perf|ptrace|extras COMMAND...  Runs COMMAND as a container would, with
   perf_event_open or ptrace refused; or as a service manager might, so that it is killed for some
   system calls that a plain program does not make.  */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct sock_filter rules[32] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
static struct sock_fprog filter = {1, rules};

static void forbid(unsigned call, unsigned action)
{
    rules[filter.len++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1);
    rules[filter.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, action);
}

int main(int count, char **arguments)
{
    static const unsigned extras[] = {SYS_memfd_create, SYS_geteuid, SYS_getpid, SYS_gettid,
                                      SYS_madvise,      SYS_mremap,  SYS_prctl};

    if (count < 3)
        return 99;
    if (strcmp(arguments[1], "extras") == 0)
        for (size_t i = 0; i < sizeof extras / sizeof *extras; i++)
            forbid(extras[i], SECCOMP_RET_KILL_PROCESS);
    else
        forbid(strcmp(arguments[1], "ptrace") == 0 ? SYS_ptrace : SYS_perf_event_open,
               SECCOMP_RET_ERRNO | EPERM);
    rules[filter.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0)
        execvp(arguments[2], arguments + 2);
    return 99;
}
