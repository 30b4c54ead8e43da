#include "runtime/recorder/kernel/proc.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    PATH_SIZE = 64,
    STAT_SIZE = 1024,
};

static bool visit_mappings(const char *path, mapping_visitor *visit, void *state)
{
    char *line = NULL;
    size_t capacity = 0;
    bool any = false;

    FILE *file = fopen(path, "re");
    while (file && getline(&line, &capacity, file) > 0) {
        struct mapped_file mapped;
        char access[5];
        int name = 0;

        line[strcspn(line, "\n")] = '\0';
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
                   &mapped.start, &mapped.end, access, &mapped.offset, &mapped.inode, &name) != 5)
            continue;
        mapped.executable = access[2] == 'x';
        mapped.path = line + name;
        visit(state, &mapped);
        any = true;
    }
    if (file)
        fclose(file);
    free(line);
    return any;
}

bool proc_visit_mappings(pid_t pid, mapping_visitor *visit, void *state)
{
    char path[PATH_SIZE];

    snprintf(path, sizeof path, "/proc/%d/maps", (int)pid);
    return visit_mappings(path, visit, state);
}

static void find_mapping(void *state, const struct mapped_file *mapped)
{
    struct mapped_file *wanted = state;

    if (mapped->start <= wanted->start && wanted->start < mapped->end) {
        wanted->inode = mapped->inode;
        wanted->executable = mapped->executable;
    }
}

/* The emulator does not recognise this way of naming the file, and lets the kernel answer.  */
bool is_emulated(void)
{
    static struct mapped_file own = {.executable = true};

    if (!own.start) {
        own.start = (uintptr_t)is_emulated;
        visit_mappings("/proc/thread-self/maps", find_mapping, &own);
    }
    return !own.executable;
}

uint64_t proc_inode_at(pid_t pid, uint64_t address)
{
    struct mapped_file wanted = {.start = address};

    proc_visit_mappings(pid, find_mapping, &wanted);
    return wanted.inode;
}

FILE *proc_open(pid_t pid, const char *name)
{
    char path[PATH_SIZE];

    snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, name);
    return fopen(path, "re");
}

char *proc_link(pid_t pid, const char *name)
{
    char path[PATH_SIZE];
    char target[PATH_MAX];

    snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, name);

    ssize_t size = readlink(path, target, sizeof target);
    return size < 0 ? NULL : memory_format("%.*s", (int)size, target);
}

index_array proc_list(pid_t pid, const char *folder)
{
    char path[PATH_SIZE];
    index_array numbers = {0};

    snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, folder);

    DIR *listing = opendir(path);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            array_push(&numbers, (uint32_t)strtoul(entry->d_name, NULL, 10));
    if (listing)
        closedir(listing);
    return numbers;
}

int borrow_descriptor(pid_t pid, int descriptor)
{
    const int process = (int)syscall(SYS_pidfd_open, pid, 0);
    const int copy = process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, descriptor, 0);

    if (process >= 0)
        close(process);
    return copy;
}

char *proc_field(const char *path, const char *name)
{
    FILE *file = fopen(path, "re");
    char *line = NULL;
    char *value = NULL;
    size_t capacity = 0;

    while (file && !value && getline(&line, &capacity, file) > 0) {
        char *colon = strchr(line, ':');
        if (colon && strncmp(line, name, strlen(name)) == 0) {
            colon += 1 + strspn(colon + 1, " \t");
            value = memory_format("%.*s", (int)strcspn(colon, "\n"), colon);
        }
    }
    if (file)
        fclose(file);
    free(line);
    return value;
}

char *proc_status(pid_t tid, const char *name)
{
    char path[PATH_SIZE];

    snprintf(path, sizeof path, "/proc/%d/status", (int)tid);
    return proc_field(path, name);
}

long proc_status_number(pid_t tid, const char *name)
{
    char *text = proc_status(tid, name);
    long number = text ? strtol(text, NULL, 10) : 0;

    free(text);
    return number;
}

char *proc_thread_name(pid_t pid, pid_t tid)
{
    char path[PATH_SIZE];
    char name[64];

    snprintf(path, sizeof path, "/proc/%d/task/%d/comm", (int)pid, (int)tid);

    FILE *file = fopen(path, "re");
    const size_t size = file ? fread(name, 1, sizeof name, file) : 0;
    if (file)
        fclose(file);
    return size ? memory_format("%.*s", (int)size - 1, name) : NULL; /* Less its newline.  */
}

byte_array proc_arguments(pid_t pid)
{
    char path[PATH_SIZE];
    byte_array arguments = {0};

    snprintf(path, sizeof path, "/proc/%d/cmdline", (int)pid);

    FILE *file = fopen(path, "re");
    for (int c; file && (c = getc(file)) != EOF;)
        array_push(&arguments, (uint8_t)c);
    if (file)
        fclose(file);
    if (!arguments.count || *array_last(&arguments))
        array_push(&arguments, 0);
    return arguments;
}

/* Reads a stat file into LINE, and returns what follows the name in it.  */
static const char *read_stat(const char *path, char line[STAT_SIZE])
{
    FILE *file = fopen(path, "re");

    line[file ? fread(line, 1, STAT_SIZE - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    return strrchr(line, ')') ? strrchr(line, ')') + 1 : "";
}

void proc_cpu_times(pid_t pid, struct cpu_times *times)
{
    const uint64_t tick = 1000000000 / (uint64_t)sysconf(_SC_CLK_TCK);
    char path[PATH_SIZE];
    char line[STAT_SIZE];
    uint64_t ticks[4];

    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    if (sscanf(read_stat(path, line),
               " %*c %*d %*d %*d %*d %*d %*u %*u %*u %*u %*u %" SCNu64 " %" SCNu64 " %" SCNu64
               " %" SCNu64,
               &ticks[0], &ticks[1], &ticks[2], &ticks[3]) == 4)
        *times = (struct cpu_times){(ticks[0] + ticks[2]) * tick, (ticks[1] + ticks[3]) * tick};
}

bool thread_is_gone(pid_t pid, pid_t tid)
{
    return tgkill(pid, tid, 0) != 0 && errno == ESRCH;
}

/* The kernel's PF_ flags, or 0.  The stat file is left in LINE.  */
static unsigned flags_of_thread(pid_t pid, pid_t tid, char line[STAT_SIZE])
{
    char path[PATH_SIZE];
    unsigned flags = 0;

    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", (int)pid, (int)tid);
    sscanf(read_stat(path, line), " %*c %*d %*d %*d %*d %*d %u", &flags);
    return flags;
}

bool thread_has_ended(pid_t pid, pid_t tid)
{
    const unsigned exiting = 4; /* PF_EXITING */
    char line[STAT_SIZE];

    return (flags_of_thread(pid, tid, line) & exiting) || thread_is_gone(pid, tid);
}

bool is_name_of_io_worker(const char *name)
{
    return strncmp(name, "iou-wrk-", 8) == 0 || strncmp(name, "iou-sqp-", 8) == 0;
}

bool thread_is_kernels(pid_t pid, pid_t tid)
{
    const unsigned user_worker = 0x4000; /* Since Linux 6.4.  */
    const unsigned io_worker = 0x10;     /* Old kernels gave this bit to virtual CPUs.  */
    char line[STAT_SIZE];
    const unsigned flags = flags_of_thread(pid, tid, line);

    return (flags & user_worker) ||
           ((flags & io_worker) && is_name_of_io_worker(strchr(line, '(') + 1));
}

index_array program_threads(pid_t pid)
{
    index_array threads = proc_list(pid, "task");
    size_t kept = 0;

    ARRAY_EACH (tid, &threads)
        if (!thread_is_kernels(pid, (pid_t)*tid))
            threads.items[kept++] = *tid;
    threads.count = kept;
    return threads;
}

pid_t living_thread(pid_t pid)
{
    index_array threads = proc_list(pid, "task");
    pid_t found = 0;

    for (size_t i = 0; i < threads.count && !found; i++)
        found = thread_has_ended(pid, (pid_t)threads.items[i]) ? 0 : (pid_t)threads.items[i];
    array_free(&threads);
    return found;
}

int thread_cpu(pid_t tid)
{
    const int fields_before = 36;
    char path[PATH_SIZE];
    char line[STAT_SIZE];

    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", (int)tid, (int)tid);

    const char *field = read_stat(path, line);
    for (int i = 0; i < fields_before && *field; i++)
        field = strchrnul(field + 1, ' ');
    return (int)strtol(field, NULL, 10);
}

/* How far a time namespace sets this process's clock ahead of the kernel's, which stamps samples.
 */
static int64_t clock_offset(void)
{
    FILE *file = fopen("/proc/self/timens_offsets", "re");
    int64_t seconds = 0;
    int64_t nanoseconds = 0;

    if (file && fscanf(file, "%*s %" SCNd64 " %" SCNd64, &seconds, &nanoseconds) != 2)
        seconds = 0;
    if (file)
        fclose(file);
    return seconds * 1000000000 + nanoseconds;
}

uint64_t monotonic_time(void)
{
    static int64_t offset = INT64_MIN;
    struct timespec now;

    if (offset == INT64_MIN)
        offset = clock_offset();
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)(now.tv_sec * 1000000000 + now.tv_nsec - offset);
}

struct thread_signals thread_signals(pid_t tid)
{
    struct thread_signals signals = {0};
    FILE *file = proc_open(tid, "status");
    char *line = NULL;

    for (size_t capacity = 0; file && getline(&line, &capacity, file) > 0;) {
        sscanf(line, "SigPnd: %" SCNx64, &signals.pending);
        sscanf(line, "ShdPnd: %" SCNx64, &signals.pending_for_process);
        sscanf(line, "SigBlk: %" SCNx64, &signals.blocked);
        sscanf(line, "SigCgt: %" SCNx64, &signals.caught);
    }
    if (file)
        fclose(file);
    free(line);
    return signals;
}

long thread_confinement(pid_t tid)
{
    return proc_status_number(tid, "Seccomp") + proc_status_number(tid, "Seccomp_filters");
}

bool proc_mapping_has_flag(pid_t tid, uint64_t address, const char *flag)
{
    char path[PATH_SIZE];
    char *line = NULL;
    size_t capacity = 0;
    bool is_there = false;
    bool has_flag = false;

    snprintf(path, sizeof path, "/proc/%d/smaps", tid);

    FILE *file = fopen(path, "re");
    while (file && getline(&line, &capacity, file) > 0) {
        char *rest;
        const uint64_t start = strtoull(line, &rest, 16);

        if (*rest == '-') {
            is_there = start <= address && address < strtoull(rest + 1, NULL, 16);
        } else if (is_there && strncmp(line, "VmFlags:", strlen("VmFlags:")) == 0) {
            has_flag = strstr(line + strlen("VmFlags:"), flag);
            break;
        }
    }
    if (file)
        fclose(file);
    free(line);
    return has_flag;
}
