/* Reading and writing the registers of a stopped thread, a set at a time.  */
#ifndef TAGPROF_RECORDER_ARCH_REGISTER_SETS_H
#define TAGPROF_RECORDER_ARCH_REGISTER_SETS_H

#include <elf.h>
#include <stdbool.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

/* Returns the size that was read, or 0.  */
static inline size_t get_register_set(pid_t tid, long set, void *values, size_t size)
{
    struct iovec buffer = {values, size};

    return ptrace(PTRACE_GETREGSET, tid, set, &buffer) == 0 ? buffer.iov_len : 0;
}

static inline bool put_register_set(pid_t tid, long set, void *values, size_t size)
{
    return ptrace(PTRACE_SETREGSET, tid, set, &(struct iovec){values, size}) == 0;
}

#endif
