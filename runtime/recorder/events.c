#include "runtime/recorder/events.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* How many of each kind of event a busy second has, roughly.  The odd figures keep the period
   from dividing that of a loop.  */
static const uint64_t clock_rate = 1000000000;
static const uint64_t cycle_rate = 3000017000;
static const uint64_t hardware_rate = 20011000;
static const uint64_t software_rate = 31000;

static uint64_t usual_rate(const char *name, const struct perf_event_attr *attributes)
{
    if (attributes->type == PERF_TYPE_SOFTWARE)
        return attributes->config == PERF_COUNT_SW_CPU_CLOCK ||
                       attributes->config == PERF_COUNT_SW_TASK_CLOCK
                   ? clock_rate
                   : software_rate;
    if (attributes->type == PERF_TYPE_TRACEPOINT)
        return software_rate;
    return strcasestr(name, "cycles") || strcasestr(name, "clk") || strcasestr(name, "inst")
               ? cycle_rate
               : hardware_rate;
}

bool event_encode(const char *name, unsigned frequency, struct event *event,
                  struct failure *failure)
{
    struct perf_event_attr *attributes = &event->attributes;
    pfm_perf_encode_arg_t request = {.attr = attributes, .size = sizeof request};

    *event = (struct event){.name = name, .attributes.size = sizeof *attributes};

    /* libpfm4 would drop whatever follows a comma.  */
    if (strchr(name, ','))
        return FAIL(failure, "event '%s': give each event its own -e", name);

    int error = pfm_initialize();
    if (error == PFM_SUCCESS)
        error = pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &request);
    if (error != PFM_SUCCESS)
        return FAIL(failure,
                    "event '%s': %s; use a name that libpfm4 knows, such as cycles, instructions, "
                    "cache-misses, cpu-clock or page-faults",
                    name, pfm_strerror(error));

    uint64_t rate = usual_rate(name, attributes);
    if (attributes->freq)
        attributes->sample_period = attributes->sample_freq ? rate / attributes->sample_freq : 0;
    if (!attributes->sample_period)
        attributes->sample_period = rate > frequency ? rate / frequency : 1;
    attributes->freq = false;
    event->unit = rate == clock_rate ? "ns" : "events";
    return true;
}

bool event_is_available(const struct event *event)
{
    struct perf_event_attr attributes = event->attributes;

    attributes.disabled = true;

    int descriptor = perf_event_open(&attributes, 0, -1, -1, 0);
    if (descriptor >= 0)
        close(descriptor);
    return descriptor >= 0;
}

const char *event_refusal(int error)
{
    switch (error) {
    case EACCES:
    case EPERM:
    case ENOSYS:
        return "perf_event_open is denied; set kernel.perf_event_paranoid to 2 or less, or in a "
               "container allow that system call";
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
        return "this machine has no such counter, as most virtual machines have none; cpu-clock "
               "works without one";
    default:
        return strerror(error);
    }
}
