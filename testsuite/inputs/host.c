/* Usage: host LIBRARY...  Loads each, runs it in two threads at once, and unloads it.  One of the
   threads is older than any library, and waits in a call that a careless profiler would interrupt.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

static void (*volatile library_main)(void);
static pthread_barrier_t finished;
static int wake;

static void *older_thread(void *unused)
{
    struct epoll_event event = {.events = EPOLLIN};
    int watched = epoll_create1(0);
    eventfd_t count;

    epoll_ctl(watched, EPOLL_CTL_ADD, wake, &event);
    while (epoll_wait(watched, &event, 1, -1) == 1 && eventfd_read(wake, &count) == 0) {
        library_main();
        pthread_barrier_wait(&finished);
    }
    perror("epoll_wait");
    exit(1);
    return unused;
}

int main(int count, char **arguments)
{
    pthread_t older;

    wake = eventfd(0, 0);
    pthread_barrier_init(&finished, NULL, 2);
    pthread_create(&older, NULL, older_thread, NULL);
    usleep(20000);
    for (int i = 1; i < count; i++) {
        void *library = dlopen(arguments[i], RTLD_NOW);
        if (!library)
            return 2;
        library_main = (void (*)(void))dlsym(library, "library_main");
        eventfd_write(wake, 1);
#pragma tagprof tag(operator, "Shared")
        library_main();
        pthread_barrier_wait(&finished);
        dlclose(library);
    }
    usleep(20000);
    return 0;
}
