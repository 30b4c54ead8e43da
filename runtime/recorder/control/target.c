#include "runtime/recorder/control/target.h"

#include "runtime/recorder/arch/arch.h"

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
    return (int)-perform(target, COMMAND_PATCH);
}

int target_patch(struct target *target, const struct mapping *mapping, const patch_array *patches,
                 bool undoes)
{
    struct message *message = target->message;
    struct stat status = {0};
    int error = 0;

    fstat(mapping->module->descriptor, &status);
    snprintf(message->path, sizeof message->path, "%s", mapping->module->path);
    message->inode = status.st_ino;
    message->undoes = undoes;
    for (size_t done = 0; done < patches->count; done += PATCH_LIMIT) {
        const size_t count =
            patches->count - done < PATCH_LIMIT ? patches->count - done : PATCH_LIMIT;
        ARRAY_EACH (segment, &mapping->module->binary.segments)
            error = error ? error
                          : send_patches(target, mapping, segment, patches->items + done, count);
    }
    return error;
}

int target_map_code(struct target *target, uint64_t address, const byte_array *code)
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

int target_time_run_time_tags(struct target *target, bool on)
{
    target->message->count = on;
    return (int)-perform(target, COMMAND_TIME);
}

struct gap_search {
    uint64_t near;
    uint64_t size;
    uint64_t last_end;
    uint64_t found;
};

/* Takes the nearest gap below, or else the first above.  Its top is out of the way of a heap that
   grows into it, and the lowest addresses stay unmapped so that null pointers still fault.  */
static void find_gap(void *state, const struct mapped_file *mapped)
{
    struct gap_search *search = state;
    uint64_t farthest = search->near + (arch_jump_reach + 1) / 2;
    uint64_t top = mapped->start < farthest ? mapped->start : farthest;

    if (top >= search->last_end + search->size && (top <= search->near || !search->found) &&
        top + arch_jump_reach / 2 > search->near && strcmp(mapped->path, "[stack]") != 0)
        search->found = top - search->size;
    search->last_end = mapped->end;
}

uint64_t target_free_space_near(const struct target *target, const struct mapping *mapping,
                                size_t size)
{
    const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    struct gap_search search = {mapping->start, (size + page - 1) & -page, 1 << 20, 0};

    proc_visit_mappings(target->asker.tid, find_gap, &search);
    return search.found;
}

int target_adopt_thread(struct target *target, pid_t tid)
{
    const int error = halt_add(target->halt, target->asker.pid, tid);

    if (error)
        return error;
    halt_await(target->halt, target->asker.pid);
    target->message->count = (uint64_t)tid;

    const int64_t base = perform(target, COMMAND_GIVE_SLAB);
    if (base < 0)
        return (int)-base;
    return arch_set_slab_base(tid, (uint64_t)base) ? 0 : errno;
}
