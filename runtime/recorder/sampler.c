#include "runtime/recorder/sampler.h"

#include "runtime/recorder/arch/arch.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    LARGEST_RING = 4 << 20,
    SMALLEST_RING = 32 << 10,
    ALL_RINGS = 256 << 20,
    CLOSE_ON_EXEC = 8, /* PERF_FLAG_FD_CLOEXEC */
};

/* These are the fields of every sample, and of the trailer of every other record.  */
static const uint64_t common_fields =
    PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
enum {
    TIME_IN_SAMPLE = 24,
    TIME_BEFORE_END = 24
};

static int open_event(struct sampler *sampler, struct perf_event_attr attributes, pid_t pid,
                      int cpu)
{
    attributes.size = sizeof attributes;
    attributes.sample_type |= common_fields;
    attributes.sample_id_all = true;
    attributes.disabled = true;
    attributes.enable_on_exec = true;
    attributes.inherit = true;
    attributes.use_clockid = true;
    attributes.clockid = CLOCK_MONOTONIC;

    int descriptor = perf_event_open(&attributes, pid, cpu, -1, CLOSE_ON_EXEC);
    if (descriptor >= 0)
        array_push(&sampler->descriptors, descriptor);
    return descriptor;
}

/* Returns 0 or an errno, which is ENOMEM if rings of this SIZE are refused.  */
static int open_rings(struct sampler *sampler, pid_t pid, size_t size)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const struct perf_event_attr news = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .exclude_kernel = true,
        .exclude_hv = true,
        .mmap = true,
        .mmap2 = true,
        .comm = true,
        .comm_exec = true,
        .task = true,
        .watermark = true,
        .wakeup_watermark = (uint32_t)size / 4,
    };

    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
        int descriptor = open_event(sampler, news, pid, cpu);
        if (descriptor < 0 && errno == ENODEV) /* Offline.  */
            continue;
        if (descriptor < 0)
            return errno;

        uint8_t *memory =
            mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
        if (memory == MAP_FAILED)
            return ENOMEM;
        array_push(
            &sampler->cpus,
            {cpu, descriptor, {.page = (void *)memory, .data = memory + page, .size = size}});
    }
    return 0;
}

static bool open_samples(struct sampler *sampler, const struct event *event, uint32_t number,
                         pid_t pid, struct failure *failure)
{
    struct perf_event_attr attributes = event->attributes;

    attributes.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes.sample_regs_user = arch_sampled_registers;
    attributes.sample_stack_user = STACK_COPY;
    ARRAY_EACH (cpu, &sampler->cpus) {
        uint64_t id;
        int descriptor = open_event(sampler, attributes, pid, cpu->number);
        if (descriptor < 0 || ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, cpu->descriptor) != 0 ||
            ioctl(descriptor, PERF_EVENT_IOC_ID, &id) != 0)
            return FAIL(failure, "event '%s': %s", event->name, event_refusal(errno));
        *TABLE_GET(&sampler->events, id, uint32_t) = number;
    }
    return true;
}

bool sampler_open(struct sampler *sampler, const event_array *events, pid_t pid,
                  struct failure *failure)
{
    size_t size = LARGEST_RING;
    int error;

    while (size * (size_t)sysconf(_SC_NPROCESSORS_CONF) > ALL_RINGS)
        size /= 2;
    while ((error = open_rings(sampler, pid, size)) == ENOMEM && size > SMALLEST_RING) {
        sampler_close(sampler);
        size /= 2;
    }

    bool opened = !error || FAIL(failure, "%s",
                                 error == ENOMEM ? "the kernel grants no memory for samples; raise "
                                                   "'ulimit -l' or kernel.perf_event_mlock_kb"
                                                 : event_refusal(error));
    for (uint32_t i = 0; i < events->count && opened; i++)
        opened = open_samples(sampler, &events->items[i], i + 1, pid, failure);
    if (!opened)
        sampler_close(sampler);
    return opened;
}

void sampler_close(struct sampler *sampler)
{
    ARRAY_EACH (cpu, &sampler->cpus) {
        munmap(cpu->ring.page,
               (size_t)(cpu->ring.data - (uint8_t *)cpu->ring.page) + cpu->ring.size);
        array_free(&cpu->ring.joined);
    }
    ARRAY_EACH (descriptor, &sampler->descriptors)
        close(*descriptor);
    array_free(&sampler->cpus);
    array_free(&sampler->descriptors);
    table_free(&sampler->events);
}

static pid_t get_pid(struct cursor *in)
{
    return (pid_t)get_fixed(in, 4);
}

static void handle_sample(struct sampler *sampler, struct cursor *in)
{
    uint64_t id = get_fixed(in, 8);
    struct sample sample = {.event = *TABLE_GET(&sampler->events, id, uint32_t)};
    uint64_t registers[64];

    sample.pid = get_pid(in);
    sample.tid = get_pid(in);
    sample.time = get_fixed(in, 8);
    sample.cpu = (uint32_t)get_fixed(in, 8);
    if (get_fixed(in, 8) == PERF_SAMPLE_REGS_ABI_NONE) /* It has no user state left.  */
        return;
    for (int i = 0; i < __builtin_popcountll(arch_sampled_registers); i++)
        registers[i] = get_fixed(in, 8);
    arch_order_sampled_registers(registers, sample.stack.state.registers);

    struct cursor stack = get_bytes(in, get_fixed(in, 8));
    uint64_t filled = stack.left ? get_fixed(in, 8) : 0;
    sample.stack.bytes = stack.next;
    sample.stack.state.stack_size = filled < stack.left ? filled : stack.left;
    if (sample.event && !in->damaged)
        attribute_sample(sampler->attributor, &sample);
}

static void handle_mapping(struct processes *processes, struct cursor *in)
{
    struct mapped_file mapped = {.executable = true};
    pid_t pid = get_pid(in);

    get_pid(in);
    mapped.start = get_fixed(in, 8);
    mapped.end = mapped.start + get_fixed(in, 8);
    mapped.offset = get_fixed(in, 8);
    get_bytes(in, 8); /* The device.  */
    mapped.inode = get_fixed(in, 8);
    get_bytes(in, 16); /* The inode's generation, the protection and the flags.  */
    mapped.path = get_string(in);
    process_mapped(processes, pid, &mapped);
}

static void handle_name(struct processes *processes, struct cursor *in, bool by_exec)
{
    pid_t pid = get_pid(in);
    pid_t tid = get_pid(in);

    if (by_exec)
        process_executed(processes, pid);
    thread_named(processes, pid, tid, get_string(in));
}

static void handle_task(struct processes *processes, struct cursor *in, bool is_birth)
{
    pid_t pid = get_pid(in);
    pid_t parent_pid = get_pid(in);
    pid_t tid = get_pid(in);
    pid_t parent_tid = get_pid(in);
    uint64_t time = get_fixed(in, 8);

    if (is_birth)
        thread_born(processes, pid, tid, parent_pid, parent_tid, time);
    else
        thread_ended(processes, pid, tid, time);
}

static void handle_record(struct sampler *sampler, const struct perf_event_header *header)
{
    struct processes *processes = sampler->attributor->processes;
    struct cursor in = {(const uint8_t *)(header + 1), header->size - sizeof *header, false};

    switch (header->type) {
    case PERF_RECORD_SAMPLE:
        handle_sample(sampler, &in);
        break;
    case PERF_RECORD_MMAP2:
        handle_mapping(processes, &in);
        break;
    case PERF_RECORD_COMM:
        handle_name(processes, &in, header->misc & PERF_RECORD_MISC_COMM_EXEC);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        handle_task(processes, &in, header->type == PERF_RECORD_FORK);
        break;
    case PERF_RECORD_LOST:
        get_bytes(&in, 8); /* The event's id.  */
        sampler->lost += get_fixed(&in, 8);
        break;
    case PERF_RECORD_THROTTLE:
        sampler->throttled++;
        break;
    default:
        break;
    }
}

static uint64_t time_of(const struct perf_event_header *header)
{
    size_t offset =
        header->type == PERF_RECORD_SAMPLE ? TIME_IN_SAMPLE : header->size - TIME_BEFORE_END;

    return *(const uint64_t *)((const char *)header + offset);
}

void sampler_drain(struct sampler *sampler)
{
    /* What caused a record older than this is in some ring already.  */
    const uint64_t now = monotonic_time();

    for (;;) {
        struct ring *first = NULL;
        uint64_t earliest = now;

        ARRAY_EACH (cpu, &sampler->cpus) {
            const struct perf_event_header *header = ring_peek(&cpu->ring);
            if (header && time_of(header) <= earliest) {
                first = &cpu->ring;
                earliest = time_of(header);
            }
        }
        if (!first)
            return;
        handle_record(sampler, ring_peek(first));
        ring_drop(first);
    }
}
