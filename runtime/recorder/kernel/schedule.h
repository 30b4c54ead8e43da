/* What the kernel's scheduler knows about another process's thread.  */
#ifndef TAGPROF_RECORDER_KERNEL_SCHEDULE_H
#define TAGPROF_RECORDER_KERNEL_SCHEDULE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Where a thread is blocked.  It has no padding.  */
struct blockage {
    int64_t system_call; /* Or -1 outside any.  */
    uint64_t arguments[6];
    uint64_t sp;
    uint64_t pc;
};

enum blockage_verdict {
    IS_BLOCKED,
    IS_RUNNABLE,
    IS_HIDDEN, /* It is gone, or the recorder has no right to look.  */
};

/* This does not wake the thread.  */
enum blockage_verdict thread_blockage(pid_t tid, struct blockage *blockage);

struct sleep {
    uint64_t mark; /* 0 unless it is in a system call.  Otherwise it grows with each sleep.  */
    struct blockage call;
    bool has_mask; /* Whether the caller has added the signals that it blocks.  */
    uint64_t mask;
};

struct sleep thread_sleep(pid_t tid);

/* The mark of its latest sleep, in a system call or not.  */
uint64_t thread_sleep_mark(pid_t tid);

/* A thread's nanoseconds so far.  */
struct scheduled_times {
    uint64_t running;
    uint64_t runnable; /* Waiting for a CPU.  */
    uint64_t turns;    /* How often it has got one.  */
};

bool thread_scheduled_times(pid_t tid, struct scheduled_times *times);

/* The nanoseconds that the calling thread has run.  */
uint64_t own_cpu_time(void);

/* Asks that the calling thread be run soon after it wakes, and for no greater share.  That takes
   Linux 6.12, and is passed on to children.  */
void ask_for_prompt_wakings(void);

/* The nanoseconds that a hypervisor has kept this machine's CPUs from it.  */
uint64_t machine_stolen_time(void);

#endif
