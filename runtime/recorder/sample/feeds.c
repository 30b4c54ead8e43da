#include "runtime/recorder/sample/feeds.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A thread that is made during a change may inherit the earlier state, so the change is made once
   more, after so many nanoseconds.  */
enum {
    SETTLING_TIME = 10000000
};

const struct event news_event = {.name = "dummy",
                                 .attributes = {.type = PERF_TYPE_SOFTWARE,
                                                .config = PERF_COUNT_SW_DUMMY,
                                                .exclude_kernel = true,
                                                .exclude_hv = true,
                                                .mmap = true,
                                                .mmap2 = true,
                                                .comm = true,
                                                .comm_exec = true,
                                                .task = true}};

static bool is_wanted(const struct sampler *sampler, const struct feed *feed)
{
    return !feed->event || (feed->stack_copy == sampler->copies.current &&
                            (feed->role == FEED_CONSTANT ||
                             (feed->role != FEED_USUAL) == sampler->is_substituting));
}

/* Sends EVENT in thread TID to the ring of each CPU that has it.  Returns 0 or an errno.  */
static int open_on_cpus(struct sampler *sampler, const struct event *event, struct feed feed,
                        pid_t tid, enum event_start start)
{
    int error = ENOENT;

    feed.stack_copy = event->stack_copy;
    ARRAY_EACH (cpu, &sampler->cpus) {
        uint64_t id;

        feed.descriptor = event_open(event, tid, cpu->number,
                                     is_wanted(sampler, &feed) ? start : START_ON_REQUEST);
        if (feed.descriptor < 0 && errno == ENOENT)
            continue;
        if (feed.descriptor < 0)
            return errno;
        array_push(&sampler->feeds, feed);
        if (ioctl(feed.descriptor, PERF_EVENT_IOC_SET_OUTPUT, cpu->descriptor) != 0 ||
            ioctl(feed.descriptor, PERF_EVENT_IOC_ID, &id) != 0)
            return errno;
        *TABLE_GET(&sampler->feeds_by_id, id, struct feed) = feed;
        error = 0;
    }
    return error;
}

/* The same for each of its periods, and each size of copy.  */
static int open_variants(struct sampler *sampler, struct event event, struct feed feed, pid_t tid,
                         enum event_start start)
{
    uint64_t periods[2];
    int error = 0;

    if (feed.role == FEED_FINER) {
        event.attributes.sample_period /= FINER;
        event.is_dithered = false;
    }
    event.with_chain = sampler->with_stacks;
    for (size_t left = event_periods(&event, periods); left && !error; left--) {
        event.attributes.sample_period = periods[left - 1];
        event.stack_copy = sampler->copies.current;
        error = open_on_cpus(sampler, &event, feed, tid, start);
        event.stack_copy = sampler->copies.larger;
        if (!error && sampler->copies.larger > sampler->copies.current)
            error = open_on_cpus(sampler, &event, feed, tid, start);
    }
    return error;
}

/* Opens those of EVENTS that have a feed with this ROLE.  */
static bool open_role(struct sampler *sampler, const event_array *events, enum feed_role role,
                      pid_t tid, enum event_start start, struct failure *failure)
{
    for (uint32_t i = 0; i < events->count; i++) {
        const struct event *event = &events->items[i];
        const struct feed feed = {.event = i + 1, .role = role};
        const int error = brief_substitutes_for(&sampler->brief, event) == (role != FEED_CONSTANT)
                              ? open_variants(sampler, *event, feed, tid, start)
                              : 0;

        if (error && error != ESRCH)
            return FAIL(failure, "event '%s': %s", event->name, event_refusal(error));
    }
    return true;
}

bool feeds_follow_thread(struct sampler *sampler, const event_array *events, pid_t tid,
                         enum event_start start, struct failure *failure)
{
    struct event news = news_event;

    news.attributes.context_switch = sampler->with_switches;

    const int error = open_on_cpus(sampler, &news, (struct feed){0}, tid, start);
    if (error)
        return error == ESRCH || FAIL(failure, "%s", event_refusal(error));
    return open_role(sampler, events, FEED_CONSTANT, tid, start, failure) &&
           open_role(sampler, events, FEED_USUAL, tid, start, failure) &&
           (sampler->brief.substitute != FEED_FINER ||
            open_role(sampler, events, FEED_FINER, tid, start, failure));
}

bool feeds_follow_cpus(struct sampler *sampler, const event_array *events, struct failure *failure)
{
    return sampler->brief.substitute != FEED_OF_CPU ||
           open_role(sampler, events, FEED_OF_CPU, EVERY_THREAD, START_NOW, failure);
}

/* Those that go off are first, and leave their counters to the others.  */
static void switch_feeds(struct sampler *sampler)
{
    ARRAY_EACH (feed, &sampler->feeds)
        if (!is_wanted(sampler, feed))
            ioctl(feed->descriptor, PERF_EVENT_IOC_DISABLE, 0);
    ARRAY_EACH (feed, &sampler->feeds)
        if (feed->event && is_wanted(sampler, feed))
            ioctl(feed->descriptor, PERF_EVENT_IOC_ENABLE, 0);
}

static void begin_change(struct sampler *sampler)
{
    switch_feeds(sampler);
    sampler->settling_until = monotonic_time() + SETTLING_TIME;
}

void feeds_enlarge_copies(struct sampler *sampler)
{
    if (sampler->copies.current == sampler->copies.larger)
        return;
    sampler->copies.current = sampler->copies.larger;
    begin_change(sampler);
}

void feeds_review(struct sampler *sampler, uint64_t time)
{
    if (brief_need_substitutes(&sampler->brief, time) != sampler->is_substituting) {
        sampler->substituted = feeds_substituted_time(sampler);
        sampler->changed_at = sampler_running_time(sampler);
        sampler->is_substituting = !sampler->is_substituting;
        begin_change(sampler);
    } else if (sampler->settling_until && time > sampler->settling_until) {
        switch_feeds(sampler);
        sampler->settling_until = 0;
    }
}

struct event_totals feeds_totals(const struct sampler *sampler, uint32_t number)
{
    struct event_totals sum = {0};

    ARRAY_EACH (feed, &sampler->feeds) {
        struct event_totals part = {0};

        if (feed->event != number || read(feed->descriptor, &part, sizeof part) <= 0)
            continue;
        sum.lost += feed->role == FEED_FINER ? part.lost / FINER : part.lost;
        if (feed->role == FEED_CONSTANT || feed->role == FEED_USUAL) {
            sum.count += part.count;
            sum.running += part.running;
        }
    }
    return sum;
}

uint64_t feeds_substituted_time(const struct sampler *sampler)
{
    return sampler->substituted +
           (sampler->is_substituting ? sampler_running_time(sampler) - sampler->changed_at : 0);
}
