/* Reading the records in the sampler's rings.  Their layout follows from the fields that
   events.c asks for; see perf_event_open(2), and ring.h for the end of a sample.  */
#include "runtime/recorder/sample/feeds.h"

#include "runtime/recorder/arch/arch.h"
#include "runtime/recorder/kernel/memory.h"

#include <sys/param.h>

enum {
    RECORD_OF_SWITCH = 14, /* PERF_RECORD_SWITCH, which libpfm4's header may lack.  */
    TIME_IN_SAMPLE = 24,
    TIME_BEFORE_END = 24 /* Of every other record.  */
};

static uint64_t get_native(struct cursor *in, size_t size)
{
    return get_word(in, size, BYTE_ORDER == BIG_ENDIAN);
}

static pid_t get_pid(struct cursor *in)
{
    return (pid_t)get_native(in, 4);
}

/* The kernel's chain starts with a mark for user mode, and the address of the interrupt.  */
static void get_chain(struct cursor *in, struct sample *sample)
{
    const struct cursor bytes = get_bytes(in, get_native(in, 8) * sizeof(uint64_t));
    const uint64_t *addresses = (const uint64_t *)bytes.next;
    const size_t count = bytes.left / sizeof(uint64_t);

    if (count >= 2) {
        sample->interrupted_at = addresses[1];
        sample->chain = (struct return_chain){addresses + 2, count - 2};
    }
}

/* Sees to it that the samples after SAMPLE, whose stack was cut, have theirs up to END.  Its copy
   was too small, or the kernel stopped at a page that the program has not touched.  */
static void extend_copies(struct sampler *sampler, const struct sample *sample, uint64_t end)
{
    const uint64_t sp = sample->stack.state.registers[MACHINE_SP];
    const uint64_t copied = sample->stack.state.stack_size;

    if (end - sp <= copied || end - sp > sampler->copies.larger)
        return;
    if (end - sp > sampler->copies.current)
        feeds_enlarge_copies(sampler);
    thread_fault_in(sample->tid, sp + copied, end);
}

static void count_sample(struct sampler *sampler, const struct feed *feed)
{
    if (feed->role == FEED_OF_CPU || feed->role == FEED_FINER)
        ++*TABLE_GET(&sampler->substitute_samples, feed->event, uint64_t);
    if (feed->event == 1) {
        sampler->taken++;
        brief_note_sample(&sampler->brief);
    }
}

static void handle_sample(struct sampler *sampler, struct cursor *in, bool is_in_kernel)
{
    uint64_t id = get_native(in, 8);
    const struct feed *feed = TABLE_GET(&sampler->feeds_by_id, id, struct feed);
    struct sample sample = {.event = feed->event, .is_in_kernel = is_in_kernel};
    uint64_t registers[64];

    sample.pid = get_pid(in);
    sample.tid = get_pid(in);
    if (!sample_is_kept(sampler->attributor->processes, &sample, feed->role))
        return;
    count_sample(sampler, feed);
    sample.time = get_native(in, 8);
    sample.address = get_native(in, 8);
    sample.cpu = (uint32_t)get_native(in, 4);
    get_bytes(in, 4);
    if (sampler->with_stacks)
        get_chain(in, &sample);
    if (get_native(in, 8) == PERF_SAMPLE_REGS_ABI_NONE) /* It has no user state left.  */
        return;
    for (int i = 0; i < __builtin_popcountll(arch_sampled_registers); i++)
        registers[i] = get_native(in, 8);
    arch_order_sampled_registers(registers, sample.stack.state.registers);

    const struct cursor stack = get_bytes(in, get_native(in, 8));
    sample.stack.bytes = stack.next;
    sample.stack.state.stack_size = stack.left;
    if (sample.event && !in->damaged)
        extend_copies(sampler, &sample, attribute_sample(sampler->attributor, &sample));
}

static void handle_mapping(struct processes *processes, struct cursor *in)
{
    struct mapped_file mapped = {.executable = true};
    pid_t pid = get_pid(in);

    get_pid(in);
    mapped.start = get_native(in, 8);
    mapped.end = mapped.start + get_native(in, 8);
    mapped.offset = get_native(in, 8);
    get_bytes(in, 8); /* The device.  */
    mapped.inode = get_native(in, 8);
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

static void handle_task(struct sampler *sampler, struct cursor *in, bool is_birth)
{
    struct processes *processes = sampler->attributor->processes;
    pid_t pid = get_pid(in);
    pid_t parent_pid = get_pid(in);
    pid_t tid = get_pid(in);
    pid_t parent_tid = get_pid(in);
    uint64_t time = get_native(in, 8);

    if (is_birth) {
        thread_born(processes, pid, tid, parent_pid, parent_tid, time);
    } else {
        thread_ended(processes, pid, tid, time);
        brief_note_end(&sampler->brief, time);
    }
}

static void handle_switch(struct processes *processes, struct cursor *in, uint16_t flags)
{
    const uint16_t is_out = 1 << 13;
    const uint16_t is_preempted = 1 << 14; /* Since Linux 4.17.  */
    struct thread_news news = {.kind = !(flags & is_out)      ? NEWS_SWITCHED_IN
                                       : flags & is_preempted ? NEWS_PREEMPTED
                                                              : NEWS_BLOCKED};

    news.pid = get_pid(in);
    news.tid = get_pid(in);
    news.time = get_native(in, 8);
    processes_tell(processes, news);
}

/* Most of a finer substitute's samples would not have been kept.  */
static void handle_loss(struct sampler *sampler, struct cursor *in)
{
    const bool is_finer = sampler->is_substituting && sampler->brief.substitute == FEED_FINER;

    get_bytes(in, 8); /* The id of the event that found room again.  */

    const uint64_t lost = get_native(in, 8);
    sampler->lost += is_finer ? howmany(lost, FINER) : lost;
}

static void handle_record(struct sampler *sampler, const struct perf_event_header *header)
{
    struct processes *processes = sampler->attributor->processes;
    struct cursor in = {(const uint8_t *)(header + 1), header->size - sizeof *header, false};

    switch (header->type) {
    case PERF_RECORD_SAMPLE:
        handle_sample(sampler, &in,
                      (header->misc & PERF_EVENT_MISC_CPUMODE_MASK) == PERF_EVENT_MISC_KERNEL);
        break;
    case PERF_RECORD_MMAP2:
        handle_mapping(processes, &in);
        break;
    case PERF_RECORD_COMM:
        handle_name(processes, &in, header->misc & PERF_RECORD_MISC_COMM_EXEC);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        handle_task(sampler, &in, header->type == PERF_RECORD_FORK);
        break;
    case RECORD_OF_SWITCH:
        handle_switch(processes, &in, header->misc);
        break;
    case PERF_RECORD_LOST:
        handle_loss(sampler, &in);
        break;
    case PERF_RECORD_LOST_SAMPLES: /* By the hardware, rather than for want of room.  */
        sampler->lost += get_native(&in, 8);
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
            break;
        journal_advance(&sampler->attributor->journal, earliest);
        handle_record(sampler, ring_peek(first));
        ring_drop(first);
    }
    feeds_review(sampler, now);
}
