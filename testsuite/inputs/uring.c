/* Threads that wait for io_uring, beside threads that the kernel has made for them.  The program
   prints "ready", and takes a snapshot for each line that it reads.  At the end of its input it
   prints for each wait its result, how many requests were complete, and how many tenths of its
   timeout it took.  With the argument "check", it only tells whether it can run.  */
#include <errno.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <tagprof.h>
#include <time.h>
#include <unistd.h>

enum {
    SECONDS = 4,
    PAGE = 4096,
};

struct wait {
    const char *name;
    unsigned setup;
    unsigned submitted; /* One request, or none.  */
    int is_prompt;      /* A worker does it at once.  Otherwise it is done when the input ends.  */
    unsigned awaited;
    int has_timeout;
    char outcome[64];
    pthread_t thread;
};

static int ends[2];
static pthread_barrier_t all_ready;

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *map(int ring, off_t offset)
{
    return mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, ring, offset);
}

static __attribute__((noipa)) void *make_wait(void *state)
{
    struct wait *wait = state;
    struct io_uring_params layout = {.flags = wait->setup, .sq_thread_idle = 1};
    const int ring = (int)syscall(SYS_io_uring_setup, 2, &layout);
    char *queues = map(ring, IORING_OFF_SQ_RING);
    struct io_uring_sqe *request = map(ring, IORING_OFF_SQES);
    struct __kernel_timespec timeout = {SECONDS, 0};
    struct io_uring_getevents_arg extras = {.ts = wait->has_timeout ? (size_t)&timeout : 0};
    char byte;

    if (wait->is_prompt)
        *request = (struct io_uring_sqe){IORING_OP_NOP, .flags = IOSQE_ASYNC};
    else
        *request =
            (struct io_uring_sqe){IORING_OP_READ, .fd = ends[0], .addr = (size_t)&byte, .len = 1};
    *(unsigned *)(queues + layout.sq_off.tail) = wait->submitted;
    pthread_barrier_wait(&all_ready);

    const double start = now();
    const long result =
        syscall(SYS_io_uring_enter, ring, wait->submitted, wait->awaited,
                IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG | IORING_ENTER_SQ_WAKEUP, &extras,
                sizeof extras);
    snprintf(wait->outcome, sizeof wait->outcome, "%ld,%u,%d", result < 0 ? -errno : result,
             *(unsigned *)(queues + layout.cq_off.tail),
             wait->has_timeout ? (int)((now() - start) * 10 / SECONDS + 0.01) : 0);
    return NULL;
}

int main(int argument_count, char **arguments)
{
    static struct wait waits[] = {
        {"idle", .awaited = 1, .has_timeout = 1},
        {"half", .submitted = 1, .is_prompt = 1, .awaited = 2, .has_timeout = 1},
        {"read", .submitted = 1, .awaited = 1},
        {"polled", IORING_SETUP_SQPOLL, .submitted = 1, .awaited = 1}};
    const unsigned count = sizeof waits / sizeof *waits;
    struct io_uring_params probe = {.flags = IORING_SETUP_SQPOLL};
    char line[16];

    if (syscall(SYS_io_uring_setup, 2, &probe) < 0 || !(probe.features & IORING_FEAT_EXT_ARG) ||
        pipe(ends) != 0)
        return 1;
    if (argument_count > 1)
        return strcmp(arguments[1], "check");
    pthread_barrier_init(&all_ready, NULL, count + 1);
    for (unsigned i = 0; i < count; i++)
        pthread_create(&waits[i].thread, NULL, make_wait, &waits[i]);
    pthread_barrier_wait(&all_ready);
    puts("ready");
    fflush(stdout);
    while (fgets(line, sizeof line, stdin))
        tagprof_snapshot("phase");
    close(ends[1]);
    for (unsigned i = 0; i < count; i++) {
        pthread_join(waits[i].thread, NULL);
        printf("%s=%s\n", waits[i].name, waits[i].outcome);
    }
    return 0;
}
