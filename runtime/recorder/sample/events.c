#include "runtime/recorder/sample/events.h"

#include "runtime/recorder/arch/arch.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    FORMAT_LOST = 1 << 4 /* PERF_FORMAT_LOST, which libpfm4's header may lack.  */
};

/* How many of each kind of event a busy second has, roughly.  The odd figures keep the period
   from dividing that of a loop.  */
#define CLOCK_RATE 1000000000
#define CYCLE_RATE 3000017000
#define ACCESS_RATE 500009000
#define MISS_RATE 20011000
#define SOFTWARE_RATE 31000
#define SOFTWARE_BURST_RATE 1000000

/* The first word that a hardware event's name contains decides.  */
static const struct {
    const char *word;
    uint64_t rate;
} hardware_rates[] = {
    {"cycle", CYCLE_RATE},    {"clk", CYCLE_RATE},     {"mis", MISS_RATE},
    {"llc", MISS_RATE},       {"br", ACCESS_RATE},     {"load", ACCESS_RATE},
    {"store", ACCESS_RATE},   {"access", ACCESS_RATE}, {"inst", CYCLE_RATE},
    {"ops", CYCLE_RATE},      {"slots", CYCLE_RATE},   {"stall", CYCLE_RATE},
    {"retired", ACCESS_RATE},
};

static uint64_t usual_rate(const struct event *event)
{
    const struct perf_event_attr *attributes = &event->attributes;

    if (attributes->type == PERF_TYPE_SOFTWARE && (attributes->config == PERF_COUNT_SW_CPU_CLOCK ||
                                                   attributes->config == PERF_COUNT_SW_TASK_CLOCK))
        return CLOCK_RATE;
    if (attributes->type == PERF_TYPE_SOFTWARE || attributes->type == PERF_TYPE_TRACEPOINT)
        return SOFTWARE_RATE;
    for (size_t i = 0; i < COUNT_OF(hardware_rates); i++)
        if (strcasestr(event->name, hardware_rates[i].word))
            return hardware_rates[i].rate;
    return MISS_RATE;
}

static void fix_period(struct event *event, unsigned frequency)
{
    struct perf_event_attr *attributes = &event->attributes;
    const uint64_t rate = usual_rate(event);
    const uint64_t wanted =
        attributes->freq && attributes->sample_freq ? attributes->sample_freq : frequency;

    if (attributes->freq || !attributes->sample_period) {
        attributes->sample_period = rate > wanted ? rate / wanted : 1;
        event->is_dithered = rate == CLOCK_RATE;
    }
    attributes->freq = false;
    event->unit = rate == CLOCK_RATE ? "ns" : "events";
}

/* Returns libpfm4's error code.  */
static int encode(const char *name, int modes, struct perf_event_attr *attributes)
{
    pfm_perf_encode_arg_t request = {.attr = attributes, .size = sizeof request};
    int error = pfm_initialize();

    *attributes = (struct perf_event_attr){.size = sizeof *attributes};
    return error != PFM_SUCCESS
               ? error
               : pfm_get_os_event_encoding(name, modes, PFM_OS_PERF_EVENT_EXT, &request);
}

bool event_encode(const char *name, unsigned frequency, struct event *event,
                  struct failure *failure)
{
    *event = (struct event){.name = name};

    /* libpfm4 would drop whatever follows a comma.  */
    if (strchr(name, ','))
        return FAIL(failure, "event '%s': give each event its own -e", name);

    int error = encode(name, PFM_PLM3, &event->attributes);
    if (error != PFM_SUCCESS)
        return FAIL(failure,
                    "event '%s': %s; use a name that libpfm4 knows, such as cycles, instructions, "
                    "cache-misses, cpu-clock or page-faults",
                    name, pfm_strerror(error));
    fix_period(event, frequency);
    return true;
}

static void try_kernel(struct event *event)
{
    event->attributes.exclude_kernel = false;
    event->attributes.exclude_kernel = !event_is_available(event, &(struct failure){0});
}

bool event_counts_cycles(const struct event *event)
{
    const uint32_t generic = (uint32_t)event->attributes.config; /* The rest may name a PMU.  */

    return event->attributes.type == PERF_TYPE_HARDWARE
               ? generic == PERF_COUNT_HW_CPU_CYCLES || generic == PERF_COUNT_HW_REF_CPU_CYCLES
               : strcasestr(event->name, "cpu_cycles") || strcasestr(event->name, "unhalted") ||
                     strcasestr(event->name, "not_in_halt");
}

void event_include_kernel(struct event *event)
{
    struct perf_event_attr both;

    if ((strcmp(event->unit, "ns") == 0 || event_counts_cycles(event)) &&
        event->attributes.exclude_kernel &&
        encode(event->name, PFM_PLM0 | PFM_PLM3, &both) == PFM_SUCCESS && !both.exclude_kernel)
        try_kernel(event);
}

void event_ask_for_addresses(struct event *event)
{
    if (!MACHINE_HAS_PRECISE_EVENTS || event->attributes.type == PERF_TYPE_SOFTWARE ||
        event->attributes.type == PERF_TYPE_HARDWARE || event->attributes.precise_ip)
        return;
    for (event->attributes.precise_ip = 3;
         event->attributes.precise_ip && !event_is_available(event, &(struct failure){0});)
        event->attributes.precise_ip--;
}

size_t event_periods(const struct event *event, uint64_t periods[2])
{
    const double golden_ratio = 1.6180339887498949;

    periods[0] = event->attributes.sample_period;
    if (!event->is_dithered)
        return 1;
    periods[0] = (uint64_t)((double)event->attributes.sample_period * golden_ratio);
    periods[1] = periods[0] + event->attributes.sample_period;
    return 2;
}

uint64_t event_peak_rate(const struct event *event)
{
    const uint64_t rate = usual_rate(event);

    return (rate == SOFTWARE_RATE ? SOFTWARE_BURST_RATE : rate) / event->attributes.sample_period;
}

/* Not through libpfm4, which knows no event at all where /proc/sys hides perf_event_paranoid.  */
static struct event generic_event(const char *name, uint32_t type, uint64_t config,
                                  unsigned frequency)
{
    struct event event = {name, .attributes = {.type = type,
                                               .config = config,
                                               .exclude_kernel = true,
                                               .exclude_hv = true,
                                               .exclude_guest = true}};

    fix_period(&event, frequency);
    try_kernel(&event);
    return event;
}

struct event event_default(unsigned frequency)
{
    struct event cycles =
        generic_event("cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, frequency);

    return event_is_available(&cycles, &(struct failure){0})
               ? cycles
               : generic_event("cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, frequency);
}

static int open_encoding(const struct event *event, struct perf_event_attr attributes, pid_t tid,
                         int cpu, enum event_start start)
{
    attributes.size = sizeof attributes;
    attributes.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                             PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_REGS_USER |
                             PERF_SAMPLE_STACK_USER |
                             (event->with_chain ? PERF_SAMPLE_CALLCHAIN : 0);
    attributes.exclude_callchain_kernel = true;
    attributes.sample_regs_user = arch_sampled_registers;
    attributes.sample_stack_user = event->stack_copy;
    attributes.sample_id_all = true;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | FORMAT_LOST;
    attributes.disabled = start != START_NOW;
    attributes.enable_on_exec = start == START_AT_EXEC;
    attributes.inherit = start != START_NEVER && tid != EVERY_THREAD;
    attributes.use_clockid = true;
    attributes.clockid = CLOCK_MONOTONIC;

    int descriptor = perf_event_open(&attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor >= 0 || errno != EINVAL)
        return descriptor;
    attributes.read_format &= ~FORMAT_LOST;
    return perf_event_open(&attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* How the PMU with this NUMBER encodes EVENT, if it is the PMU of some cores here.  */
static bool encode_for_pmu(const struct event *event, pfm_pmu_t number,
                           struct perf_event_attr *attributes)
{
    pfm_pmu_info_t pmu = {.size = sizeof pmu};

    if (pfm_get_pmu_info(number, &pmu) != PFM_SUCCESS || !pmu.is_present ||
        pmu.type != PFM_PMU_TYPE_CORE)
        return false;

    char *name = memory_format("%s::%s", pmu.name, event->name);
    bool is_known = encode(name, event->attributes.exclude_kernel ? PFM_PLM3 : PFM_PLM0 | PFM_PLM3,
                           attributes) == PFM_SUCCESS;
    free(name);
    attributes->freq = false;
    attributes->sample_period = event->attributes.sample_period;
    return is_known;
}

/* A hybrid processor has a PMU for each kind of core.  Given a CPU, the kernel finds the right one
   for a generic event such as cycles.  A model's own event has an encoding for each.  */
int event_open(const struct event *event, pid_t tid, int cpu, enum event_start start)
{
    int descriptor = open_encoding(event, event->attributes, tid, cpu, start);
    int error = errno;

    for (pfm_pmu_t pmu = PFM_PMU_NONE; descriptor < 0 && error == ENOENT && pmu < PFM_PMU_MAX;
         pmu++) {
        struct perf_event_attr attributes;
        if (encode_for_pmu(event, pmu, &attributes))
            descriptor = open_encoding(event, attributes, tid, cpu, start);
    }
    errno = error;
    return descriptor;
}

bool event_is_available(const struct event *event, struct failure *failure)
{
    int descriptor = event_open(event, 0, -1, START_NEVER);

    if (descriptor >= 0)
        close(descriptor);
    return descriptor >= 0 || FAIL(failure, "%s", event_refusal(errno));
}

const char *event_refusal(int error)
{
    switch (error) {
    case EACCES:
    case EPERM:
        return "perf_event_open is denied; set kernel.perf_event_paranoid to 2 or less (1 to "
               "sample the kernel), or in a container allow that system call";
    case ENOSYS:
        return "this kernel, sandbox or emulator has no perf_event_open; in a container, "
               "allow that system call";
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
        return "this machine has no such counter, as most virtual machines have none; cpu-clock "
               "works without one";
    case EINVAL:
        return "the kernel cannot sample it in a process, or not with these modifiers";
    case EBUSY:
        return "another program has the PMU to itself";
    case EMFILE:
        return "each event takes a descriptor for each thread on each CPU; raise 'ulimit -Hn'";
    default:
        return strerror(error);
    }
}
