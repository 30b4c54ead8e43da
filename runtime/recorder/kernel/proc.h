/* What /proc and the kernel say about other processes.  Any of them may be gone at any time.  */
#ifndef TAGPROF_RECORDER_KERNEL_PROC_H
#define TAGPROF_RECORDER_KERNEL_PROC_H

#include "lib/base/array.h"

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

/* A mapping of code, or in a listing of /proc, any mapping.  */
struct mapped_file {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t inode;
    bool executable;
    const char *path;
};

typedef void mapping_visitor(void *state, const struct mapped_file *mapped);

/* In order of address.  False if they cannot be read.  */
bool proc_visit_mappings(pid_t pid, mapping_visitor *visit, void *state);

/* Whether this is qemu-user, under which the kernel sees no code as executable.  */
bool is_emulated(void);

/* The inode of what is mapped at ADDRESS, or 0.  */
uint64_t proc_inode_at(pid_t pid, uint64_t address);

/* /proc/PID/NAME, for reading; or null.  */
FILE *proc_open(pid_t pid, const char *name);

/* The target of the link /proc/PID/NAME, to be freed; or null.  */
char *proc_link(pid_t pid, const char *name);

/* The entries of /proc/PID/FOLDER, which are numbers: threads for "task", descriptors for "fd".  */
index_array proc_list(pid_t pid, const char *folder);

/* Returns a descriptor for the open file that is DESCRIPTOR to process PID; or -1, with errno.  */
int borrow_descriptor(pid_t pid, int descriptor);

/* The value on the line "NAME: value" of the file at PATH, to be freed; or null.  */
char *proc_field(const char *path, const char *name);
char *proc_status(pid_t tid, const char *name);

/* The same, as a number; or 0.  */
long proc_status_number(pid_t tid, const char *name);

#define SIGNAL_BIT(number) (1ULL << ((number)-1))

struct thread_signals {
    uint64_t pending;
    uint64_t pending_for_process;
    uint64_t blocked;
    uint64_t caught;
};

struct thread_signals thread_signals(pid_t tid);

/* A number that grows with each seccomp filter.  Before Linux 5.9, only with the first.  */
long thread_confinement(pid_t tid);

/* Whether the mapping at ADDRESS has FLAG among the VmFlags of smaps.  */
bool proc_mapping_has_flag(pid_t tid, uint64_t address, const char *flag);

/* A thread's name, to be freed; or null.  */
char *proc_thread_name(pid_t pid, pid_t tid);

/* A process's arguments, each with its zero byte.  */
byte_array proc_arguments(pid_t pid);

struct cpu_times {
    uint64_t user; /* In nanoseconds.  */
    uint64_t system;
};

/* Those of a process and the children that it has waited for.  Unchanged if it is gone.  */
void proc_cpu_times(pid_t pid, struct cpu_times *times);

/* Whether the kernel has forgotten the thread, so that it will touch no memory again.  */
bool thread_is_gone(pid_t pid, pid_t tid);

/* Whether it is gone, or has left the program for the last time.  */
bool thread_has_ended(pid_t pid, pid_t tid);

/* The kernel adds threads of its own to a process, as for io_uring.  Those run none of its code.
   This is false for one that is gone; the second goes by the NAME that io_uring gives.  */
bool thread_is_kernels(pid_t pid, pid_t tid);
bool is_name_of_io_worker(const char *name);

/* All of a process's other threads.  */
index_array program_threads(pid_t pid);

/* The first of its threads that has not ended, or 0.  */
pid_t living_thread(pid_t pid);

/* The CPU that it ran on last.  */
int thread_cpu(pid_t tid);

/* The clock of samples, in nanoseconds.  */
uint64_t monotonic_time(void);

#endif
