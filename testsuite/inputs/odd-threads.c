/* Threads whose names look like the fields that perf prints after them.  Each takes page faults. */
#include <pthread.h>
#include <sys/mman.h>

enum {
    PAGE = 1 << 16,
    PAGES = 40
};

/* Its name could be an address.  */
__attribute__((noipa)) static void add(volatile char *page)
{
    *page = 1;
}

static void *run(void *name)
{
    char *pages = mmap(0, PAGES * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    pthread_setname_np(pthread_self(), name);
    for (int i = 0; i < PAGES; i++)
        add(pages + i * PAGE);
    return 0;
}

int main(void)
{
    static char *names[] = {
        "Web Content", "pool 12",   "job 12345", "42",       "a: b",    "[003]", "1/2 [3] 4.0:",
        "#hash",       "dead beef", "a;b 7",     "GC (x) U", "cycles:", 0};

    for (char **name = names; *name; name++) {
        pthread_t thread;

        pthread_create(&thread, 0, run, *name);
        pthread_join(thread, 0);
    }
    return 0;
}
