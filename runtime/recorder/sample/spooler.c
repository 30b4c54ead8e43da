#include "runtime/recorder/sample/spooler.h"

#include <malloc.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Beyond so many bytes, the recorder is not just late but too slow, and samples must be lost.  */
enum {
    LONGEST_BACKLOG = 32 << 20
};

static void spool_all(const cpu_array *cpus)
{
    size_t backlog = 0;

    ARRAY_EACH (cpu, cpus)
        backlog += ring_spooled_bytes(&cpu->ring);
    if (backlog < LONGEST_BACKLOG)
        ARRAY_EACH (cpu, cpus)
            ring_spool(&cpu->ring);
}

static void *spool(void *state)
{
    const struct spooler *spooler = state;
    ARRAY(struct pollfd) watched = {0};

    array_push(&watched, {spooler->dismissal, POLLIN, 0});
    ARRAY_EACH (cpu, spooler->cpus)
        array_push(&watched, {cpu->descriptor, POLLIN, 0});
    while (!watched.items[0].revents) {
        poll(watched.items, watched.count, -1);
        spool_all(spooler->cpus);
        eventfd_write(spooler->delivery, 1);
    }
    array_free(&watched);
    return NULL;
}

static void close_spooler(struct spooler *spooler)
{
    close(spooler->delivery);
    close(spooler->dismissal);
    spooler->cpus = NULL;
}

void spooler_start(struct spooler *spooler, const cpu_array *cpus)
{
    /* A heap of its own would take 64 MB of what 'ulimit -v' allows.  */
    mallopt(M_ARENA_MAX, 1);
    spooler->cpus = cpus;
    spooler->delivery = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    spooler->dismissal = eventfd(0, EFD_CLOEXEC);
    if (spooler->delivery < 0 || spooler->dismissal < 0 ||
        pthread_create(&spooler->thread, NULL, spool, spooler) != 0)
        close_spooler(spooler);
}

void spooler_stop(struct spooler *spooler)
{
    if (!spooler->cpus)
        return;
    eventfd_write(spooler->dismissal, 1);
    pthread_join(spooler->thread, NULL);
    close_spooler(spooler);
}

int spooler_expect(const struct spooler *spooler)
{
    eventfd_t deliveries;

    if (!spooler->cpus)
        return -1;
    eventfd_read(spooler->delivery, &deliveries);
    return spooler->delivery;
}
