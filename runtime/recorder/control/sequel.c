#include "runtime/recorder/control/sequel.h"

#include "lib/abi/channel.h"
#include "runtime/recorder/control/remainder.h"
#include "runtime/recorder/kernel/memory.h"
#include "runtime/recorder/kernel/proc.h"

#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum {
    CODE_ROOM = 64
};

struct code {
    uint8_t bytes[CODE_ROOM];
};

static struct code sequel_code(void)
{
    struct code code = {0};

    memcpy(code.bytes, arch_sequel_code, (size_t)(arch_sequel_code_end - arch_sequel_code));
    return code;
}

static bool has_at(pid_t tid, uint64_t address, struct code expected)
{
    struct code found;

    return thread_read_memory(tid, address, &found, sizeof found) == sizeof found &&
           memcmp(&found, &expected, sizeof found) == 0;
}

static void measure_vdso(void *size, const struct mapped_file *mapped)
{
    if (strcmp(mapped->path, "[vdso]") == 0)
        *(uint64_t *)size = mapped->end - mapped->start;
}

/* Or 0.  Every process has the same vDSO, and the list of its mappings can be long.  */
static uint64_t vdso_end(pid_t tid)
{
    static uint64_t size;
    FILE *file = proc_open(tid, "auxv");
    Elf64_auxv_t entry = {0};
    struct code start;

    while (file && entry.a_type != AT_SYSINFO_EHDR && fread(&entry, sizeof entry, 1, file) == 1)
        continue;
    if (file)
        fclose(file);
    if (!size)
        proc_visit_mappings(getpid(), measure_vdso, &size);
    if (!size || entry.a_type != AT_SYSINFO_EHDR)
        return 0;
    memcpy(&start, (const void *)getauxval(AT_SYSINFO_EHDR), sizeof start);
    return has_at(tid, entry.a_un.a_val, start) ? entry.a_un.a_val + size : 0;
}

/* Returns the address of the code, or 0.  It stays there, since nobody sees a sequel end.  */
static uint64_t install_code(pid_t tid)
{
    const struct code code = sequel_code();
    const uint64_t end = vdso_end(tid);
    const uint64_t address = end - CODE_ROOM;
    struct code found;

    if (!end || thread_read_memory(tid, address, &found, sizeof found) != sizeof found)
        return 0;
    /* A recorder that was killed may have written a part.  */
    for (size_t i = 0; i < CODE_ROOM; i++)
        if (found.bytes[i] && found.bytes[i] != code.bytes[i])
            return 0;
    return thread_write(tid, address, &code, sizeof code) ? address : 0;
}

static bool read_frame(pid_t tid, const struct system_call *call, struct sequel_frame *frame)
{
    return has_at(tid, call->pc - arch_system_call_size, sequel_code()) &&
           thread_read_memory(tid, call->sp, frame, sizeof *frame) == sizeof *frame;
}

static struct sequel_frame frame_for(const struct system_call *original,
                                     const struct remainder *rest, uint64_t deadline)
{
    const struct outcome as_it_is = {UINT64_MAX, 0, original->pc};
    struct sequel_frame frame = {as_it_is, as_it_is, as_it_is, *original, deadline};

    if (rest->kind == REMAINDER_OF_BYTES) {
        frame.negative = frame.zero = (struct outcome){0, original->result, original->pc};
        frame.positive.addend = original->result;
    } else if (rest->kind == REMAINDER_AFTER_CALL) {
        frame.negative = frame.zero = (struct outcome){0, original->result, original->pc};
    } else if (rest->kind == REMAINDER_BEFORE_CALL) {
        frame.zero = (struct outcome){0, rest->timed_out, original->pc};
        frame.positive =
            (struct outcome){0, original->number, original->pc - arch_system_call_size};
    }
    return frame;
}

/* REST's data lies just below the original's red zone, and the frame below that.  */
static void start_sequel(pid_t tid, const struct system_call *original, struct remainder *rest,
                         uint64_t deadline)
{
    const struct sequel_frame frame = frame_for(original, rest, deadline);
    const uint64_t code = install_code(tid);

    rest->call.sp = (rest->data_address - sizeof frame) & -16ULL;
    rest->call.pc = code + arch_system_call_size;
    rest->call.result = RESTART;
    if (code && thread_write(tid, rest->data_address, rest->data.items, rest->data.count) &&
        thread_write(tid, rest->call.sp, &frame, sizeof frame))
        arch_write_call(tid, &rest->call);
    array_free(&rest->data);
}

static bool is_interrupted(const struct system_call *call)
{
    return call->result == RESTART || call->result == RESTART_ANYWAY;
}

/* Takes the thread out of SEQUEL, and then gives it a new one for what is left now.  Whenever the
   recorder is killed, the program thus gets a true result.  */
static void renew_sequel(pid_t pid, pid_t tid, const struct system_call *sequel,
                         const struct sequel_frame *frame)
{
    struct system_call original = frame->original;
    struct remainder rest;

    if (!frame->deadline && sequel->result > 0)
        original.result = sequel->result + frame->positive.addend;
    else if (!frame->deadline || !(is_interrupted(sequel) || may_have_cut_wait(sequel)))
        return;
    if (arch_write_call(tid, &original) &&
        (frame->deadline ? remainder_of_wait(tid, &original, frame->deadline, &rest)
                         : remainder_of_transfer(pid, tid, &original, &rest)))
        start_sequel(tid, &original, &rest, frame->deadline);
}

struct call_note call_note(pid_t tid)
{
    const struct sleep sleep = thread_sleep(tid);
    struct call_note note = {arch_note_system_call(tid), sleep.mark, {0}};

    if (sleep.mark && may_forget_timeout(sleep.system_call))
        note.since = thread_last_ran(tid);
    return note;
}

/* If the stop is the only sleep that has begun since NOTE, its call is still the same one.  */
static uint64_t time_waited(pid_t tid, const struct call_note *note)
{
    return thread_sleep(tid).mark == note->mark + 1 ? time_since(note->since) : 0;
}

static void continue_wait(pid_t pid, pid_t tid, const struct system_call *call,
                          const struct call_note *note)
{
    const uint64_t timeout = timeout_of(pid, tid, call);
    const uint64_t waited = timeout ? time_waited(tid, note) : 0;
    const uint64_t deadline =
        timeout ? monotonic_time() + (waited < timeout ? timeout - waited : 0) : NO_DEADLINE;
    /* A call that has a result, and was not seen asleep, may have waited all its time.  */
    const bool needs_sequel = call->result == RESTART ? timeout != 0 : !timeout || waited;
    struct remainder rest;

    if (needs_sequel && remainder_of_wait(tid, call, deadline, &rest))
        start_sequel(tid, call, &rest, deadline);
}

void call_continue(pid_t pid, pid_t tid, const struct call_note *note)
{
    struct system_call call;
    struct sequel_frame frame;
    struct remainder rest;

    arch_hide_interruption(tid, &note->pending);
    if (!arch_read_call(tid, &call))
        return;
    if (read_frame(tid, &call, &frame)) {
        renew_sequel(pid, tid, &call, &frame);
    } else if (call.result > 0 && remainder_of_transfer(pid, tid, &call, &rest)) {
        start_sequel(tid, &call, &rest, 0);
    } else if (call.result == RESTART || may_have_cut_wait(&call)) {
        continue_wait(pid, tid, &call, note);
    }
}

void call_refresh(pid_t pid, pid_t tid)
{
    struct system_call call;
    struct sequel_frame frame;

    if (arch_read_call(tid, &call) && is_interrupted(&call) && read_frame(tid, &call, &frame))
        renew_sequel(pid, tid, &call, &frame);
}

void call_see_through(pid_t tid, uint64_t *registers)
{
    struct system_call call;
    struct sequel_frame frame;

    if (arch_read_call(tid, &call) && read_frame(tid, &call, &frame)) {
        registers[MACHINE_PC] = frame.original.pc;
        registers[MACHINE_SP] = frame.original.sp;
    }
}
