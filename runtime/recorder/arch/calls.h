/* The system call that a stopped thread is in, and code through which it can go on with another. */
#ifndef TAGPROF_RECORDER_ARCH_CALLS_H
#define TAGPROF_RECORDER_ARCH_CALLS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct system_call {
    uint64_t arguments[6];
    uint64_t sp;
    uint64_t pc; /* After its instruction.  */
    int64_t number;
    int64_t result;
};

/* Results that only the kernel sees.  It starts such a call again, unless a signal's handler runs
   first; after RESTART_ANYWAY it does so even then, if the handler has SA_RESTART.  */
enum {
    RESTART_BY_BLOCK = -516,
    RESTART = -514,
    RESTART_ANYWAY = -512,
};

/* Whether the kernel would start a call that has this RESULT again, if no handler ran.  */
static inline bool is_restart(int64_t result)
{
    return result <= RESTART_ANYWAY && result >= RESTART_BY_BLOCK;
}

/* False if the thread is in no call, or the architecture has no sequel's code.  */
bool arch_read_call(pid_t tid, struct system_call *call);
bool arch_write_call(pid_t tid, const struct system_call *call);

/* What the program gets for a sequel's result: (result & MASK) + ADDEND, at PC.  */
struct outcome {
    uint64_t mask;
    int64_t addend;
    uint64_t pc;
};

/* This code starts with a system call's instruction, and has one of these at its stack pointer.
   After the call it restores the ORIGINAL's arguments and stack pointer, and takes an outcome.  */
struct sequel_frame {
    struct outcome negative, zero, positive;
    struct system_call original;
    uint64_t deadline; /* Of the original's timeout, or 0.  */
};

extern const uint8_t arch_sequel_code[], arch_sequel_code_end[];
extern const uint64_t arch_system_call_size;

struct pending_call {
    uint64_t pc; /* 0 if there is none.  */
    uint64_t argument;
};

/* Has a system call that the stop made fail with EINTR start again.  The first notes, before the
   thread is told to stop, whatever the kernel will have forgotten of that call.  */
struct pending_call arch_note_system_call(pid_t tid);
void arch_hide_interruption(pid_t tid, const struct pending_call *call);

#endif
