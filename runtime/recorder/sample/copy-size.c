#include "runtime/recorder/sample/copy-size.h"

#include "lib/abi/channel.h"

#include <sys/param.h>

enum {
    /* How long the recorder can be busy elsewhere before samples are lost, in milliseconds.  */
    EASY_DELAY = 125,
    LEAST_DELAY = 8,
    LONGEST_QUEUE = 512 /* In samples.  */
};

/* How many samples a CPU may take in DELAY milliseconds.  */
static size_t queue_length(const event_array *events, uint64_t delay)
{
    uint64_t rate = 0;

    ARRAY_EACH (event, events)
        rate += event_peak_rate(event);
    return MAX(1, MIN(rate * delay / 1000, LONGEST_QUEUE));
}

size_t ring_size_for_stacks(const event_array *events)
{
    return queue_length(events, EASY_DELAY) * LARGE_STACK_COPY;
}

/* The kernel wants a whole number of words, and less than 64 KB.  */
static uint32_t size_for(size_t ring_size, size_t samples)
{
    const size_t word = sizeof(uint64_t);

    return (uint32_t)MAX(STACK_COPY, MIN(ring_size / samples, LARGE_STACK_COPY - 1) / word * word);
}

struct copy_sizes copy_sizes_for(const event_array *events, size_t ring_size)
{
    return (struct copy_sizes){size_for(ring_size, queue_length(events, EASY_DELAY)),
                               size_for(ring_size, queue_length(events, LEAST_DELAY))};
}
