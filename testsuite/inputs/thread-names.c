/* Threads that get their names in different ways, and call step 1, 2, 3, 4 and 5 times.  With an
   argument, it makes a file of that name once all have theirs, and then waits to be killed.  */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

static sem_t named;
static sem_t worked;

__attribute__((noipa)) static void step(void)
{
}

static void work(int steps)
{
    while (steps--)
        step();
}

static void *name_first(void *unused)
{
    pthread_setname_np(pthread_self(), "first");
    work(1);
    return unused;
}

static void *name_last(void *unused)
{
    work(2);
    prctl(PR_SET_NAME, "last");
    return unused;
}

static void *be_named(void *unused)
{
    sem_wait(&named);
    work(3);
    return unused;
}

static void *outlive(void *endless)
{
    pthread_setname_np(pthread_self(), " a\\b: c");
    work(4);
    sem_post(&worked);
    for (;; usleep(1000))
        work(endless != NULL);
}

int main(int count, char **arguments)
{
    void *(*const bodies[])(void *) = {name_first, name_last, be_named, outlive};
    pthread_t threads[4];

    sem_init(&named, 0, 0);
    sem_init(&worked, 0, 0);
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, bodies[i], arguments[1]);
    pthread_setname_np(threads[2], "by main");
    sem_post(&named);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    sem_wait(&worked);
    work(5);
    if (count > 1) {
        fclose(fopen(arguments[1], "w"));
        pause();
    }
    return 0;
}
