#include "runtime/recorder/control/target.h"

#include "runtime/recorder/kernel/family.h"
#include "runtime/recorder/kernel/memory.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static uint32_t *turn_of(const struct target *target)
{
    return &target->session->control->slabs[target->slab].state;
}

static void send_command(struct target *target, enum command command)
{
    target->message->command = command;
    session_set_slab_state(target->session, target->slab, SLAB_ANSWERED);
    syscall(SYS_futex, turn_of(target), FUTEX_WAKE, 1);
}

/* Returns the agent's result, or a negated errno.  */
static int64_t perform(struct target *target, enum command command)
{
    const struct timespec patience = {0, 10000000};

    if (target->remote) {
        target->message->command = command;
        return remote_call_agent(target->remote, target->process->program->agent, OPERATION_OBEY,
                                 target->slab);
    }
    send_command(target, command);
    while (session_slab_state(target->session, target->slab) == SLAB_ANSWERED)
        if (syscall(SYS_futex, turn_of(target), FUTEX_WAIT, SLAB_ANSWERED, &patience) != 0 &&
            errno == ETIMEDOUT && thread_has_ended(target->asker.pid, target->asker.tid))
            return -ESRCH;
    return target->message->result;
}

void target_finish(struct target *target)
{
    send_command(target, COMMAND_DONE);
}

static bool is_within(const struct binary_segment *segment, const struct code_patch *patch)
{
    return patch->address - segment->header.p_vaddr < segment->header.p_memsz;
}

/* Sends those of the COUNT PATCHES that are for SEGMENT.  */
static int send_patches(struct target *target, const struct mapping *mapping,
                        const struct binary_segment *segment, const struct code_patch *patches,
                        size_t count)
{
    const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    struct message *message = target->message;
    uint64_t start = UINT64_MAX;
    uint64_t end = 0;

    for (const struct code_patch *patch = patches; patch < patches + count; patch++) {
        if (is_within(segment, patch) && patch->address < start)
            start = patch->address & -page;
        if (is_within(segment, patch) && patch->address + patch->content.size > end)
            end = patch->address + patch->content.size;
    }
    if (!end)
        return 0;
    if (!(segment->header.p_flags & PF_X))
        return EFAULT;

    message->count = 0;
    for (const struct code_patch *patch = patches; patch < patches + count; patch++) {
        if (is_within(segment, patch)) {
            message->patches[message->count] = patch->content;
            message->patches[message->count++].offset = (uint32_t)(patch->address - start);
        }
    }
    message->address = mapping->bias + start;
    message->size = (end - start + page - 1) & -page;
    message->offset = start - segment->header.p_vaddr + segment->header.p_offset;
    /* An allocator's diverted entry has lost its mark.  */
    message->guard = 0;
    if (MACHINE_GUARDED_CODE && !mapping->module->diverted.count &&
        proc_mapping_has_flag(target->asker.tid, message->address, "bt"))
        message->guard = MACHINE_GUARDED_CODE;
    return (int)-perform(target, COMMAND_PATCH);
}

/* ERROR is 0 or an errno.  */
static bool check(int error, struct failure *failure)
{
    if (error == EPERM)
        return FAIL(failure, "the process may not change its code, which is sealed by mseal or "
                             "guarded by a seccomp filter; turn that off to count");
    return !error || FAIL(failure, "%s", strerror(error));
}

bool drop_sites(patch_array *patches,
                bool (*is_unwanted)(const void *state, const struct code_patch *patch),
                const void *state)
{
    const size_t count = patches->count;
    uint64_t dropped_end = 0; /* Of the last piece that was taken out, if its site goes on.  */

    patches->count = 0;
    for (const struct code_patch *patch = patches->items; patch < patches->items + count; patch++) {
        if (patch->address == dropped_end || is_unwanted(state, patch))
            dropped_end = patch->content.size == sizeof patch->content.bytes
                              ? patch->address + patch->content.size
                              : 0;
        else
            patches->items[patches->count++] = *patch;
    }
    return patches->count < count;
}

struct debugged_code {
    pid_t tid;
    const struct mapping *mapping;
};

static bool has_breakpoint(const void *state, const struct code_patch *patch)
{
    const struct debugged_code *code = state;
    const uint8_t *file =
        binary_bytes(&code->mapping->module->binary, patch->address, arch_breakpoint_size);
    uint8_t held[sizeof(uint64_t)] = {0};

    thread_read_memory(code->tid, code->mapping->bias + patch->address, held, arch_breakpoint_size);
    return file && memcmp(held, arch_breakpoint, arch_breakpoint_size) == 0 &&
           memcmp(held, file, arch_breakpoint_size) != 0;
}

/* Takes out of PATCHES the sites that a debugger has a breakpoint on, and returns whether there
   were any.  It has kept the bytes that were there, and will put them back.  */
static bool spare_breakpoints(const struct target *target, const struct mapping *mapping,
                              patch_array *patches)
{
    const long tracer = patches->count ? proc_status_number(target->asker.tid, "TracerPid") : 0;

    return tracer && tracer != getpid() &&
           drop_sites(patches, has_breakpoint, &(struct debugged_code){target->asker.tid, mapping});
}

bool target_patch(struct target *target, const struct mapping *mapping, patch_array *patches,
                  bool undoes, struct failure *failure)
{
    const bool has_breakpoints = spare_breakpoints(target, mapping, patches);
    struct message *message = target->message;
    struct stat status = {0};
    int error = 0;

    fstat(mapping->module->descriptor, &status);
    snprintf(message->path, sizeof message->path, "%s", mapping->module->path);
    message->inode = status.st_ino;
    message->undoes = undoes;
    for (size_t done = 0, count; done < patches->count; done += count) {
        count = patches->count - done < PATCH_LIMIT ? patches->count - done : PATCH_LIMIT;
        /* A site of several patches must change all at once.  */
        while (done + count < patches->count &&
               patches->items[done + count - 1].content.size ==
                   sizeof patches->items->content.bytes &&
               count > 1)
            count--;
        ARRAY_EACH (segment, &mapping->module->binary.segments)
            error = error ? error
                          : send_patches(target, mapping, segment, patches->items + done, count);
    }
    return check(error, failure) &&
           (!has_breakpoints || FAIL(failure, "a debugger's breakpoint is in the way of some of "
                                              "it; set that once the program is running"));
}

/* Returns 0 or an errno.  */
static int map_code(struct target *target, uint64_t address, const byte_array *code)
{
    struct message *message = target->message;
    int error = 0;

    for (size_t done = 0; done < code->count && !error; done += CODE_LIMIT) {
        message->address = address + done;
        message->size = code->count - done < CODE_LIMIT ? code->count - done : CODE_LIMIT;
        memcpy(message->code, code->items + done, message->size);
        error = (int)-perform(target, COMMAND_MAP_CODE);
    }
    return error;
}

void target_time_run_time_tags(struct target *target, bool on)
{
    target->message->count = on;
    perform(target, COMMAND_TIME);
}

void target_watch_signals(struct target *target)
{
    perform(target, COMMAND_WATCH_SIGNALS);
}

bool target_watch_heap(struct target *target, unsigned watching)
{
    target->message->count = watching;
    return perform(target, COMMAND_WATCH_HEAP) == 0;
}

void target_yield_base(struct target *target)
{
    perform(target, COMMAND_YIELD_BASE);
}

uint32_t target_fit_sheets(struct target *target, uint64_t counters)
{
    target->message->count = counters;
    return (uint32_t)perform(target, COMMAND_FIT_SHEETS);
}

void target_follow_tags(struct target *target, uint32_t following)
{
    target->message->count = following;
    perform(target, COMMAND_FOLLOW_TAGS);
}

void target_seed_thread(struct target *target, uint32_t slab, uint64_t tags)
{
    const pid_t tid = target->session->control->slabs[slab].tid;

    target->message->count = slab;
    target->message->address = tags;

    const int64_t base = perform(target, COMMAND_SEED);
    if (base >= 0 && halt_find(target->halt, tid))
        arch_set_slab_base(tid, (uint64_t)base);
}

void target_release_threads(struct target *target)
{
    if (!target->remote)
        halt_release(target->halt, target->asker.pid);
}

struct gap_search {
    uint64_t near;
    uint64_t lowest; /* These two bound what jumps can reach.  */
    uint64_t highest;
    uint64_t size;
    uint64_t last_end;
    uint64_t found;
};

/* Takes the nearest gap below, or else the first above.  Its top is out of the way of a heap that
   grows into it, and the lowest addresses stay unmapped so that null pointers still fault.  Of the
   gap that the stack grows into, it takes only the bottom.  */
static void find_gap(void *state, const struct mapped_file *mapped)
{
    struct gap_search *search = state;
    const uint64_t end =
        strcmp(mapped->path, "[stack]") == 0 ? search->last_end + search->size : mapped->start;
    const uint64_t top = end < search->highest ? end : search->highest;

    if (top >= search->last_end + search->size && (top <= search->near || !search->found) &&
        top >= search->lowest + search->size && end <= mapped->start)
        search->found = top - search->size;
    search->last_end = mapped->end;
}

/* SIZE free bytes that jumps from MAPPING can reach, or 0.  They may go on to the code around it.
 */
static uint64_t free_space_near(const struct target *target, const struct mapping *mapping,
                                size_t size)
{
    const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    const uint64_t reach = (arch_jump_reach - arch_jump_reach / 8) & -page;
    struct gap_search search = {mapping->start, mapping->end > reach ? mapping->end - reach : 0,
                                mapping->start + reach, (size + page - 1) & -page,
                                .last_end = 1 << 20};

    proc_visit_mappings(target->asker.tid, find_gap, &search);
    return search.found;
}

bool target_add_annex(struct target *target, const struct mapping *mapping, size_t size,
                      annex_maker *make, void *state, struct failure *failure)
{
    byte_array code = {0};
    bool is_made = true;
    int error = EEXIST;

    /* Another thread may take the space that was found before the agent does.  */
    for (int tries = 0; error == EEXIST && tries < 10; tries++) {
        const uint64_t address = free_space_near(target, mapping, size);

        code.count = 0;
        is_made = make(state, address, &code, failure);
        if (!address && (!is_made || code.count))
            error = ENOMEM;
        else
            error = is_made ? map_code(target, address, &code) : 0;
    }
    array_free(&code);
    return check(error, failure) && is_made;
}

bool target_halt_thread(const struct target *target, pid_t tid)
{
    return session_may_stop(target->session, tid) && halt_add(target->halt, target->asker.pid, tid);
}

void target_adopt_thread(struct target *target, pid_t tid)
{
    if (!target_halt_thread(target, tid))
        return;
    halt_await(target->halt, target->asker.pid);
    target->message->count = (uint64_t)tid;

    const int64_t base = perform(target, COMMAND_GIVE_SLAB);
    if (base >= 0)
        arch_set_slab_base(tid, (uint64_t)base);
}

uint32_t target_next_slab(const struct target *target, uint32_t first)
{
    for (uint32_t slab = first; slab < session_slab_count(target->session); slab++)
        if (is_slab_of(target->session, slab, target->asker.process))
            return slab;
    return NO_INDEX;
}

/* Without perf there is no news of processes, and a slab's owner is first heard of by its slab.  */
struct process *process_of_slab(struct session *session, struct processes *processes,
                                const struct slab_entry *entry)
{
    struct process *process = process_of(processes, entry->pid);
    struct program *program = program_of(processes, entry->program);

    if (process->program != program) {
        struct process *parent =
            process_of(processes, (pid_t)proc_status_number(entry->tid, "PPid"));

        if (parent->program == program) {
            process_found_forked(processes, process, parent, entry->tid);
        } else {
            if (process->program)
                process_executed(processes, entry->pid);
            process_join(processes, process, program);
            process_refresh(processes, entry->pid, entry->tid);
        }
    }
    if (!program->registry)
        program->registry = session_map_registry(session, entry->program);
    return process;
}

void target_find_children(const struct target *target, struct processes *processes)
{
    const struct program *program = target->process->program;
    index_array children = {0};

    add_children(&children, target->asker.pid);

    const uint64_t agent = children.count ? proc_inode_at(target->asker.tid, program->agent) : 0;
    ARRAY_EACH (pid, &children) {
        struct process *child = process_of(processes, (pid_t)*pid);

        if (agent && !child->program && proc_inode_at(child->pid, program->agent) == agent)
            process_found_forked(processes, child, target->process, child->pid);
    }
    array_free(&children);
}

static bool is_within_patch(const patch_array *patches, uint64_t bias, pid_t tid)
{
    uint64_t registers[MACHINE_REGISTERS];

    if (arch_read_registers(tid, registers))
        ARRAY_EACH (patch, patches)
            if (registers[MACHINE_PC] - bias - patch->address - 1 < patch->content.size - 1U)
                return true;
    return false;
}

bool target_clear_the_way(struct target *target, const struct mapping *mapping,
                          const patch_array *patches, struct failure *failure)
{
    const pid_t pid = target->asker.pid;
    index_array threads = target->remote || is_emulated() ? (index_array){0} : program_threads(pid);
    bool is_clear = true;

    ARRAY_EACH (tid, &threads)
        if ((pid_t)*tid != target->asker.tid)
            is_clear &= target_halt_thread(target, (pid_t)*tid);
    is_clear &= halt_await(target->halt, pid);
    array_free(&threads);
    ARRAY_EACH (thread, &target->halt->threads)
        for (unsigned tries = 0;
             is_clear && thread->pid == pid && is_within_patch(patches, mapping->bias, thread->tid);
             tries++)
            is_clear = thread_nudge(thread, tries);
    return is_clear || FAIL(failure, "its other threads could not be stopped");
}
