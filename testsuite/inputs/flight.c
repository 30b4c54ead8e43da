/* Work that is in flight at the edge of a window.  The first argument names a case.  */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <tagprof.h>
#include <unistd.h>

enum {
    PAGE = 4096
};

static volatile char *cells;
static volatile unsigned long *progress;

static __attribute__((noipa)) void wide(unsigned long count)
{
    for (unsigned long i = 0; i < count; i++)
        cells[i] = 1;
}

static __attribute__((noipa)) void rising(int count)
{
    for (int i = 0; i != count; i++)
        cells[(unsigned)i & 0xffff] = 1;
}

static __attribute__((noipa)) void falling(unsigned count)
{
    for (unsigned left = count; left; left--)
        cells[count - left] = 1;
}

static __attribute__((noipa)) void nested(unsigned long rows, unsigned long columns)
{
    for (unsigned long row = 0; row < rows; row++)
        for (unsigned long column = 0; column < columns; column++)
            cells[row * columns + column] = 1;
}

static __attribute__((noipa)) void strided(unsigned long count, unsigned long stride)
{
    for (unsigned long i = 0; i < count; i += stride)
        cells[i / 4] = 1;
}

static __attribute__((noinline)) void store(unsigned long i)
{
    cells[i] = 1;
}

static __attribute__((noipa)) void calling(unsigned long count)
{
    for (unsigned long i = 0; i < count; i++)
        store(i);
}

static void at_guard(int signal)
{
    (void)signal;
    tagprof_snapshot("before");
    /* NOLINTNEXTLINE(bugprone-signal-handler): on Linux it is a plain system call.  */
    mprotect((char *)cells + PAGE, PAGE, PROT_READ | PROT_WRITE);
}

static void guard(void)
{
    tagprof_snapshot("after");
    mprotect((char *)cells + PAGE, PAGE, PROT_NONE);
}

/* Each loop makes 10,000 stores, and a phase ends in the middle of the 4,097th.  */
static void guarded(void)
{
    cells = mmap(NULL, 1 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, at_guard);
    guard(), wide(10000);
    guard(), rising(10000);
    guard(), falling(10000);
    guard(), nested(100, 100);
    guard(), strided(40000, 4);
    guard(), calling(10000);
    guard();
}

static void leave(int signal)
{
    _exit(signal);
}

static void exit_in_handler(void)
{
    cells = mmap(NULL, 1 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, leave);
    guard(), wide(10000);
}

static __attribute__((noipa)) void *endless(void *limit)
{
    for (unsigned long i = 1; i != (unsigned long)limit; i++)
        *progress = i;
    return NULL;
}

/* Leaves in the file at PATH how far a thread had got when the process ended.  */
static void cut_off(const char *path)
{
    int file = open(path, O_RDWR | O_CREAT, 0600);
    pthread_t other;

    if (ftruncate(file, sizeof *progress) != 0)
        abort();
    progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    pthread_create(&other, NULL, endless, NULL);
    while (*progress < 1000)
        usleep(100);
    for (int i = 0; i < 100; i++)
        tagprof_snapshot("part");
}

int main(int count, char **arguments)
{
    if (count > 2 && strcmp(arguments[1], "cut_off") == 0)
        cut_off(arguments[2]);
    else if (count > 1 && strcmp(arguments[1], "exit_in_handler") == 0)
        exit_in_handler();
    else
        guarded();
    return 0;
}
