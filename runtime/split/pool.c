/* Everything that passes between threads passes through the one mutex.  So ThreadSanitizer follows
   a program's pipelines even though this library is not built with it.  */
#include "runtime/split/pool.h"

#include "runtime/split/clock.h"
#include "runtime/split/profile.h"
#include "runtime/split/settings.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

enum {
    /* About what it takes to sleep and be woken.  The next stage often comes sooner.  */
    SPIN_NANOSECONDS = 50000
};

struct job {
    void (*work)(void *data, size_t seat);
    void *data;
    uint64_t tags;
    fenv_t environment;
    int raised;
    size_t last_seat;      /* That a worker may take; 0 once nothing is left to start.  */
    atomic_size_t helpers; /* At work now.  */
    struct job *next;
};

static struct pool {
    pthread_mutex_t mutex; /* It is held so briefly that to sleep on it would cost far more.  */
    pthread_cond_t posted;
    pthread_cond_t finished;
    struct job *jobs;
    atomic_size_t postings;
    size_t users;     /* The live threads that have posted, apart from workers.  */
    uintptr_t season; /* A worker leaves when this is no longer what it started with.  */
    size_t worker_count;
    pthread_t workers[MOST_THREADS];
} pool = {.mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
          .posted = PTHREAD_COND_INITIALIZER,
          .finished = PTHREAD_COND_INITIALIZER};

static pthread_key_t user_key;
static atomic_bool has_user_key;
static _Thread_local bool is_worker;

/* Lets go of the mutex until WORD changes, or for a short time.  Only an idle worker can afford to
   yield, which on a busy machine gives away a whole time slice.  */
static void spin_on(const atomic_size_t *word, bool yields)
{
    const size_t old = *word;

    pthread_mutex_unlock(&pool.mutex);
    for (const int64_t start = now(); *word == old && now() - start < SPIN_NANOSECONDS;)
        if (yields)
            sched_yield();
    pthread_mutex_lock(&pool.mutex);
}

static struct job *open_job(size_t seat)
{
    struct job *job = pool.jobs;

    while (job && job->last_seat < seat)
        job = job->next;
    return job;
}

/* Called with the mutex, as the next is.  */
static size_t own_seat(void)
{
    size_t index = 0;

    while (index < pool.worker_count && !pthread_equal(pool.workers[index], pthread_self()))
        index++;
    return index + 1;
}

static void help(struct job *job, size_t seat)
{
    job->helpers++;
    pthread_mutex_unlock(&pool.mutex);

    fesetenv(&job->environment);
    profile_set_tags(job->tags);
    job->work(job->data, seat);
    profile_set_tags(0);

    pthread_mutex_lock(&pool.mutex);
    job->raised |= fetestexcept(FE_ALL_EXCEPT);
    job->last_seat = 0;
    if (--job->helpers == 0)
        pthread_cond_broadcast(&pool.finished);
}

static void *serve(void *season)
{
    const uint64_t callers_register = profile_tags();
    bool has_spun = false;

    is_worker = true;
    profile_set_tags(0);
    pthread_setname_np(pthread_self(), "tagprof-split");
    pthread_mutex_lock(&pool.mutex);
    for (const size_t seat = own_seat(); pool.season == (uintptr_t)season;) {
        struct job *job = open_job(seat);

        if (job)
            help(job, seat);
        else if (!has_spun)
            spin_on(&pool.postings, true);
        else
            pthread_cond_wait(&pool.posted, &pool.mutex);
        has_spun = !job && !has_spun;
    }
    pthread_mutex_unlock(&pool.mutex);
    profile_set_tags(callers_register);
    return NULL;
}

/* The program's signals are for its own threads.  Faults are the workers' own, and SIGURG and
   SIGPROF are how profilers sample them.  */
static void start_workers(size_t count)
{
    static const int wanted[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGURG, SIGPROF};
    sigset_t blocked;
    sigset_t own;

    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++)
        sigdelset(&blocked, wanted[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &own);
    while (pool.worker_count < count &&
           pthread_create(&pool.workers[pool.worker_count], NULL, serve, (void *)pool.season) == 0)
        pool.worker_count++;
    pthread_sigmask(SIG_SETMASK, &own, NULL);
}

/* Called with the mutex, which it releases.  */
static void dismiss_workers(void)
{
    const size_t count = pool.worker_count;
    pthread_t leaving[count + 1];

    memcpy(leaving, pool.workers, count * sizeof *leaving);
    pool.worker_count = 0;
    pool.season++;
    pthread_cond_broadcast(&pool.posted);
    pthread_mutex_unlock(&pool.mutex);
    for (size_t i = 0; i < count; i++)
        pthread_join(leaving[i], NULL);
}

/* Idle workers would keep a process alive after its own last thread has called pthread_exit.  */
static void forget_user(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&pool.mutex);
    if (--pool.users == 0)
        dismiss_workers();
    else
        pthread_mutex_unlock(&pool.mutex);
}

/* After dlclose, the workers' code is gone.  */
__attribute__((destructor)) static void unload(void)
{
    if (!atomic_exchange(&has_user_key, false))
        return;
    pthread_key_delete(user_key);
    /* This thread may hold the mutex itself, if a signal handler has called exit.  */
    for (const int64_t start = now(); pthread_mutex_trylock(&pool.mutex) != 0; sched_yield())
        if (now() - start > 1000 * SPIN_NANOSECONDS)
            return;
    if (pool.jobs)
        pthread_mutex_unlock(&pool.mutex);
    else
        dismiss_workers();
}

static void lock_for_fork(void)
{
    pthread_mutex_lock(&pool.mutex);
}

static void unlock_in_parent(void)
{
    pthread_mutex_unlock(&pool.mutex);
}

static void empty_in_child(void)
{
    pthread_cond_init(&pool.posted, NULL);
    pthread_cond_init(&pool.finished, NULL);
    pool.jobs = NULL;
    pool.worker_count = 0;
    pool.users = has_user_key && pthread_getspecific(user_key);
    pthread_mutex_unlock(&pool.mutex);
}

static void set_up(void)
{
    has_user_key = pthread_atfork(lock_for_fork, unlock_in_parent, empty_in_child) == 0 &&
                   pthread_key_create(&user_key, forget_user) == 0;
}

static void post(struct job *job)
{
    pthread_mutex_lock(&pool.mutex);
    if (!is_worker && !pthread_getspecific(user_key))
        pool.users += pthread_setspecific(user_key, &pool) == 0;
    if (pool.worker_count < job->last_seat)
        start_workers(job->last_seat);
    job->next = pool.jobs;
    pool.jobs = job;
    pool.postings++;
    pthread_mutex_unlock(&pool.mutex);
    pthread_cond_broadcast(&pool.posted);
}

static void withdraw(struct job *job)
{
    struct job **link = &pool.jobs;

    pthread_mutex_lock(&pool.mutex);
    job->last_seat = 0;
    if (job->helpers)
        spin_on(&job->helpers, false);
    while (job->helpers)
        pthread_cond_wait(&pool.finished, &pool.mutex);
    while (*link != job)
        link = &(*link)->next;
    *link = job->next;
    pthread_mutex_unlock(&pool.mutex);
}

void pool_run(void (*work)(void *data, size_t seat), void *data, size_t helpers)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct job job = {.work = work, .data = data, .tags = profile_tags(), .last_seat = helpers};

    if (helpers)
        pthread_once(&once, set_up);
    if (!helpers || !has_user_key) {
        work(data, 0);
        return;
    }
    fegetenv(&job.environment);
    post(&job);
    work(data, 0);
    withdraw(&job);
    if (job.raised & ~fetestexcept(FE_ALL_EXCEPT))
        feraiseexcept(job.raised & ~fetestexcept(FE_ALL_EXCEPT));
}
