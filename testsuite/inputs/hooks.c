/* What a server does: it tags threads from hooks, names requests freely, and works in the kernel.
 */
#include "faults.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tagprof.h>
#include <time.h>
#include <unistd.h>

static __attribute__((noipa)) tagprof_tag hook(const char *name)
{
    return tagprof_set(tagprof_intern("request", name));
}

static void *thread(void *unused)
{
    distant_faults(16);
    tagprof_thread_metadata("role", "helper");
    hook("in a thread");
    distant_faults(32);
    return unused;
}

static void hooks(void)
{
    pthread_t other;

    if (hook("first") != 0)
        abort();
    distant_faults(1);

    const tagprof_tag last = hook("second");
    distant_faults(2);
#pragma tagprof tag(request, "by pragma")
    distant_faults(4);
    tagprof_set(last);
    tagprof_phase_metadata("load", "light");
    tagprof_snapshot("round");
    distant_faults(8);
    pthread_create(&other, NULL, thread, NULL);
    pthread_join(other, NULL);
    tagprof_set(tagprof_intern_with("request", "read", "size", 4096));
    distant_faults(40);
    tagprof_set(tagprof_intern_with("request", "read", "size", 0));
    distant_faults(50);
    tagprof_set(0);
    distant_faults(60);
    tagprof_phase_metadata("load", "heavy");
    tagprof_snapshot("round");
}

static long resident_pages(void)
{
    char text[64] = "";
    const int file = open("/proc/self/statm", O_RDONLY);

    if (read(file, text, sizeof text - 1) < 0)
        abort();
    close(file);
    return strtol(strchr(text, ' '), NULL, 10);
}

static void names(void)
{
    const long before = resident_pages();
    char name[64];

    for (int i = 0; i < 1000000; i++) {
        snprintf(name, sizeof name, "GET /customers/%d/orders", i);

        const tagprof_tag tag = tagprof_intern("request", name);
        tagprof_enter(tag);
        faults(i % 250000 == 0);
        tagprof_leave(tag);
    }
    printf("%ld\n", (resident_pages() - before) * sysconf(_SC_PAGESIZE) >> 20);
}

static long now(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void kernel(void)
{
    static char zeros[1 << 20];
    const int file = open("/dev/zero", O_RDONLY);

#pragma tagprof tag(request, "reading")
    while (now(CLOCK_THREAD_CPUTIME_ID) < 300000000 && read(file, zeros, sizeof zeros) > 0)
        continue;
}

static __attribute__((noipa)) void spin_until(long end)
{
    while (now(CLOCK_MONOTONIC) < end)
        continue;
}

/* Three tenths of each millisecond are one tag's.  It prints that tag's share of the CPU time.  */
static void periodic(void)
{
    long first = 0;
    const long start = now(CLOCK_THREAD_CPUTIME_ID);

    for (long tick = now(CLOCK_MONOTONIC); now(CLOCK_THREAD_CPUTIME_ID) - start < 6000000000;
         tick += 1000000) {
        const long before = now(CLOCK_THREAD_CPUTIME_ID);
#pragma tagprof tag(part, "first")
        spin_until(tick + 300000);
        first += now(CLOCK_THREAD_CPUTIME_ID) - before;
#pragma tagprof tag(part, "second")
        spin_until(tick + 1000000);
    }
    printf("%f\n", (double)first / (double)(now(CLOCK_THREAD_CPUTIME_ID) - start));
}

/* On a busy machine, a thread that keeps reading its CPU time is preempted as it does so, and is
   hardly ever running at the ticks on which timers fire.  So this reads it less often than those.
 */
static void alternate(void)
{
    for (int i = 0; i < 4; i++) {
        hook(i % 2 ? "odd" : "even");
        for (const long end = now(CLOCK_THREAD_CPUTIME_ID) + (i % 2 ? 300000000 : 100000000);
             now(CLOCK_THREAD_CPUTIME_ID) < end;)
            spin_until(now(CLOCK_MONOTONIC) + 5000000);
    }
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"hooks", hooks},
                 {"names", names},
                 {"kernel", kernel},
                 {"periodic", periodic},
                 {"alternate", alternate}};

    for (size_t i = 0; count > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(arguments[1], cases[i].name) == 0)
            cases[i].run();
    return 0;
}
