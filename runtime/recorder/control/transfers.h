/* The system calls that wait for the descriptor in their first argument, and what the makers of
   remainders share.  */
#ifndef TAGPROF_RECORDER_CONTROL_TRANSFERS_H
#define TAGPROF_RECORDER_CONTROL_TRANSFERS_H

#include "lib/abi/channel.h"
#include "runtime/recorder/control/remainder.h"
#include "runtime/recorder/kernel/memory.h"

struct transfer {
    long number;
    short direction;
    enum {
        NO_BYTES,
        BUFFER,  /* Its second argument, with the size in the third.  */
        VECTORS, /* The same, for an array of struct iovec.  */
        MESSAGE,
        MESSAGES,   /* As VECTORS, for struct mmsghdr.  The result counts those.  */
        OTHER_FILE, /* The size is its fourth argument.  */
    } shape;
    int flags; /* Which argument has the MSG_ flags, or 0.  */
};

/* Or null.  */
const struct transfer *transfer_of(long number);

/* In nanoseconds, or 0.  */
uint64_t socket_timeout(int descriptor, short direction);

static inline bool read_whole(pid_t tid, uint64_t address, void *to, size_t size)
{
    return thread_read_memory(tid, address, to, size) == size;
}

/* Gives REST room for SIZE bytes of data, and returns that.  */
static inline uint8_t *reserve(struct remainder *rest, size_t size)
{
    rest->data_address = (rest->call.sp - MACHINE_RED_ZONE - size) & -16ULL;
    return array_extend(&rest->data, size);
}

#endif
