/* Things that programs do to their own process.  The first argument names one.  Each then calls
   step() STEPS times under a tag, and prints what a plain build prints.  */
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    STEPS = 2000
};

static char **rest; /* Of the arguments.  */

static __attribute__((noipa)) void step(void)
{
    for (volatile int i = 0; i < 100000; i++)
        continue;
}

void *steps(void *unused)
{
#pragma tagprof tag(part, "steps")
    for (int i = 0; i < STEPS; i++)
        step();
    return unused;
}

static int allow_list(void)
{
    const unsigned allowed[] = {SYS_write, SYS_exit_group, SYS_rt_sigreturn};
    struct sock_filter rules[8] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)};
    unsigned short count = 1;

    for (size_t i = 0; i < sizeof allowed / sizeof *allowed; i++) {
        rules[count++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, allowed[i], 0, 1);
        rules[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    }
    rules[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){count, rules}) != 0)
        return 1;
    steps(NULL);
    return write(STDOUT_FILENO, "alive\n", 6) != 6;
}

static int lock_memory(void)
{
    printf("%d\n", mlockall(MCL_CURRENT | MCL_FUTURE));
    steps(NULL);
    return 0;
}

static void *sleep_on(void *unused)
{
    pause();
    return unused;
}

static int many_threads(void)
{
    pthread_attr_t small;
    pthread_t thread;
    int made = 0;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 18);
    for (int i = 0; i < 300; i++)
        made += pthread_create(&thread, &small, sleep_on, NULL) == 0;
    steps(NULL);

    void *volatile block = malloc(200 << 20);
    printf("%d %d\n", made, block != NULL);
    free(block);
    return 0;
}

static int block_signals(void)
{
    sigset_t all;
    pthread_t thread;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    return pthread_create(&thread, NULL, steps, NULL) || pthread_join(thread, NULL);
}

/* As programs do to get huge pages.  */
static int move_text(void)
{
    extern char start[] __asm__("__executable_start") __attribute__((weak));
    extern char etext[];
    const size_t size = (size_t)(etext - start);
    void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    memcpy(copy, start, size);
    if (mprotect(copy, size, PROT_READ | PROT_EXEC) != 0 ||
        mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED)
        return 1;
    steps(NULL);
    return 0;
}

/* The library is a build of this file.  */
static int lose_library(void)
{
    const int copy = open("copy.so", O_CREAT | O_WRONLY | O_TRUNC, 0700);

    sendfile(copy, open(rest[0], O_RDONLY), NULL, 1 << 24);
    close(copy);

    void *(*const run)(void *) = (void *(*)(void *))dlsym(dlopen("./copy.so", RTLD_NOW), "steps");
    unlink("copy.so");
    return !run || run(NULL);
}

static int just_steps(void)
{
    return steps(NULL) != NULL;
}

/* Runs the rest as systemd's MemoryDenyWriteExecute does.  */
static int deny_new_code(void)
{
    const int set_mdwe = 65;

    return prctl(set_mdwe, 1L, 0L, 0L, 0L) != 0 || execvp(rest[0], rest);
}

static int address_space(void)
{
    FILE *file = fopen("/proc/self/statm", "r");
    char pages[32] = "";

    fgets(pages, sizeof pages, file);
    fclose(file);
    printf("%ld\n", strtol(pages, NULL, 10) * getpagesize() / 1024);
    return 0;
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        int (*run)(void);
    } cases[] = {{"allow_list", allow_list},      {"lock_memory", lock_memory},
                 {"many_threads", many_threads},  {"block_signals", block_signals},
                 {"move_text", move_text},        {"lose_library", lose_library},
                 {"just_steps", just_steps},      {"deny_new_code", deny_new_code},
                 {"address_space", address_space}};

    rest = arguments + 2;
    for (size_t i = 0; count > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(arguments[1], cases[i].name) == 0)
            return cases[i].run();
    return 99;
}
