#include "runtime/recorder/sample/sampler.h"

#include "runtime/recorder/sample/feeds.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    USUAL_RING = 4 << 20,
    WAKING_SIZE =
        512 << 10, /* The recorder wakes when a ring has this much, or is a quarter full.  */
    NEWS_RING = 512 << 10,
    SMALLEST_RING = 32 << 10,
    ALL_RINGS = 256 << 20,
};

/* SIZE, or less if that is too much for every CPU to have.  */
static size_t affordable_ring_size(size_t size)
{
    while (size * (size_t)sysconf(_SC_NPROCESSORS_CONF) > ALL_RINGS)
        size /= 2;
    return size;
}

/* Each ring belongs to an idle event of the recorder's own, and so outlasts any sampled thread.
   Returns 0 or an errno, which is ENOMEM if rings of this SIZE are refused.  */
static int open_rings_of_size(struct sampler *sampler, size_t size)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    struct event owner = news_event;

    owner.attributes.watermark = true;
    owner.attributes.wakeup_watermark = size / 4 < WAKING_SIZE ? (uint32_t)size / 4 : WAKING_SIZE;
    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
        int descriptor = event_open(&owner, 0, cpu, START_NEVER);
        if (descriptor < 0 && errno == ENODEV) /* Offline.  */
            continue;
        if (descriptor < 0)
            return errno;

        uint8_t *memory =
            mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
        if (memory == MAP_FAILED) {
            close(descriptor);
            return ENOMEM;
        }
        array_push(&sampler->cpus, {cpu,
                                    descriptor,
                                    {(void *)memory, memory + page, size, sampler->with_stacks,
                                     .lock = PTHREAD_MUTEX_INITIALIZER}});
    }
    return sampler->cpus.count ? 0 : ENOSYS; /* To gVisor, every CPU is offline.  */
}

static bool open_rings(struct sampler *sampler, const event_array *events, struct failure *failure)
{
    const size_t needed = sampler->with_stacks ? ring_size_for_stacks(events) : 0;
    size_t size = events->count || sampler->with_switches ? USUAL_RING : NEWS_RING;

    while (events->count && size < needed)
        size *= 2;
    for (size = affordable_ring_size(size); size >= SMALLEST_RING; size /= 2) {
        int error = open_rings_of_size(sampler, size);
        if (error != ENOMEM)
            return !error || FAIL(failure, "%s", event_refusal(error));
        sampler_close(sampler);
    }
    return FAIL(failure, "the kernel grants no memory for samples; raise 'ulimit -l' or "
                         "kernel.perf_event_mlock_kb");
}

/* They must not use up the descriptors that the usual events need, or the program's files.  */
static bool can_afford_substitutes(const struct sampler *sampler, const event_array *events,
                                   const index_array *threads, uint64_t descriptors)
{
    const uint64_t usual = sampler->cpus.count * (1 + threads->count * (1 + 2 * events->count));

    return usual <= descriptors / 4;
}

static bool follow_threads(struct sampler *sampler, const event_array *events,
                           const index_array *threads, enum event_start start,
                           struct failure *failure)
{
    struct rlimit files = {0};

    if (events->count && strcmp(events->items[0].name, CPU_TIMER_NAME) == 0)
        return FAIL(failure, "'-e " CPU_TIMER_NAME "' has instrumented code sample itself");
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

    bool opened = open_rings(sampler, events, failure);
    sampler->copies = sampler->cpus.count && sampler->with_stacks
                          ? copy_sizes_for(events, sampler->cpus.items[0].ring.size)
                          : (struct copy_sizes){STACK_COPY, STACK_COPY};
    if (opened && sampler->cpus.count &&
        can_afford_substitutes(sampler, events, threads, files.rlim_max))
        brief_choose_substitute(&sampler->brief, events, sampler->cpus.items[0].number);
    opened = opened && feeds_follow_cpus(sampler, events, failure);
    ARRAY_EACH (tid, threads)
        opened = opened && feeds_follow_thread(sampler, events, (pid_t)*tid, start, failure);
    if (opened)
        spooler_start(&sampler->spooler, &sampler->cpus);
    else
        sampler_close(sampler);
    return opened;
}

bool sampler_open(struct sampler *sampler, const event_array *events, pid_t pid,
                  struct failure *failure)
{
    uint32_t only = (uint32_t)pid;

    return follow_threads(sampler, events, &(index_array){&only, 1, 1}, START_AT_EXEC, failure);
}

bool sampler_attach(struct sampler *sampler, const event_array *events, const index_array *threads,
                    struct failure *failure)
{
    return follow_threads(sampler, events, threads, START_NOW, failure);
}

bool sampler_add_threads(struct sampler *sampler, const event_array *events,
                         const index_array *threads, struct failure *failure)
{
    ARRAY_EACH (tid, threads)
        if (sampler->cpus.count &&
            !feeds_follow_thread(sampler, events, (pid_t)*tid, START_NOW, failure))
            return false;
    return true;
}

uint64_t sampler_running_time(const struct sampler *sampler)
{
    return feeds_totals(sampler, 0).running;
}

/* With many CPUs the usual limit makes rings smaller too, which matters only if they overflow.  */
static void check_ring_size(const struct sampler *sampler, struct output *output)
{
    const size_t size = sampler->cpus.items[0].ring.size;
    struct rlimit locked = {0};

    getrlimit(RLIMIT_MEMLOCK, &locked);
    if (size < affordable_ring_size(USUAL_RING) && (sampler->lost || locked.rlim_cur < USUAL_RING))
        output_notice(output, 0,
                      "each CPU had room for only %zu KB of samples, so they %s lost; raise "
                      "'ulimit -l' or kernel.perf_event_mlock_kb",
                      size >> 10, sampler->lost ? "were soon" : "are easily");
}

/* The part of the time on a CPU in which EVENT is sampled.  */
static double share_of_modes(const struct event *event, const struct summary_record *summary)
{
    const double user =
        summary->system ? (double)summary->user / (double)(summary->user + summary->system) : 1;

    return event->attributes.exclude_kernel ? user : event->attributes.exclude_user ? 1 - user : 1;
}

/* Those of EVENT, which has this NUMBER.  A substitute may count other programs too, so its share
   is told by the samples that were kept.  */
static struct event_totals totals_of(const struct sampler *sampler, const struct event *event,
                                     uint32_t number)
{
    struct event_totals totals = feeds_totals(sampler, number);
    const uint64_t *kept = table_look_up(&sampler->substitute_samples, &number, sizeof number);

    if (brief_substitutes_for(&sampler->brief, event))
        totals.running += feeds_substituted_time(sampler);
    if (kept)
        totals.count += *kept * event->attributes.sample_period;
    return totals;
}

/* And how many of them went missing at the ends of threads; see brief-threads.h.  */
static void find_samples_due(const struct sampler *sampler, const struct event *first,
                             struct summary_record *summary)
{
    uint64_t periods[2];
    const double occurrences =
        strcmp(first->unit, "ns") == 0
            ? share_of_modes(first, summary) * (double)sampler_running_time(sampler)
            : (double)totals_of(sampler, first, 1).count;
    const uint64_t due = (uint64_t)(occurrences / (double)first->attributes.sample_period);
    const uint64_t come = sampler->taken + sampler->lost;
    const uint64_t most =
        sampler->brief.ended * sampler->cpus.count * event_periods(first, periods);

    summary->due_samples = due;
    summary->cut_short = due > come ? MIN(due - come, most) : 0;
}

void sampler_finish(struct sampler *sampler, const event_array *events,
                    struct summary_record *summary, struct output *output)
{
    if (!sampler->cpus.count || !events->count)
        return;

    /* The news needs no counter, so it runs whenever the threads do.  */
    const struct event_totals whole = feeds_totals(sampler, 0);
    uint64_t lost = 0;

    for (uint32_t i = 0; i < events->count; i++) {
        const struct event *event = &events->items[i];
        const struct event_totals totals = totals_of(sampler, event, i + 1);

        lost += totals.lost;
        if (event_counts_cycles(event) && totals.count) {
            const double share = share_of_modes(event, summary);

            output_write(output, (struct record){
                                     RECORD_EVENT_TIME,
                                     .event_time = {i + 1, totals.count,
                                                    (uint64_t)(share * (double)totals.running)}});
        }
        if (event->attributes.type != PERF_TYPE_SOFTWARE &&
            totals.running < whole.running - whole.running / 20)
            output_notice(output, 0,
                          "event '%s' was sampled for only %.0f%% of the time: it took turns with "
                          "other events for a counter, or some cores do not have it",
                          event->name, 100.0 * (double)totals.running / (double)whole.running);
    }

    /* A ring tells of a loss only with its next record, and there may have been none.  */
    if (lost > sampler->lost)
        sampler->lost = lost;
    find_samples_due(sampler, events->items, summary);
    if (whole.lost)
        output_notice(output, 0,
                      "the recorder fell behind and missed news of threads or libraries, so some "
                      "samples may have the wrong names%s; take fewer samples",
                      sampler->with_switches ? ", and some waits the wrong lengths" : "");
    check_ring_size(sampler, output);
}

void sampler_close(struct sampler *sampler)
{
    spooler_stop(&sampler->spooler);
    ARRAY_EACH (feed, &sampler->feeds)
        close(feed->descriptor);
    ARRAY_EACH (cpu, &sampler->cpus) {
        munmap(cpu->ring.page,
               (size_t)(cpu->ring.data - (uint8_t *)cpu->ring.page) + cpu->ring.size);
        close(cpu->descriptor);
        ring_free(&cpu->ring);
    }
    array_free(&sampler->cpus);
    array_free(&sampler->feeds);
    table_free(&sampler->feeds_by_id);
    table_free(&sampler->substitute_samples);
}
