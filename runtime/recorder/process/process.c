#include "runtime/recorder/process/process.h"

#include "runtime/recorder/process/registry.h"
#include "runtime/recorder/process/unwind.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

struct process *process_of(struct processes *processes, pid_t pid)
{
    struct process *process = TABLE_GET(&processes->by_pid, pid, struct process);

    process->pid = pid;
    return process;
}

struct program *program_of(struct processes *processes, uint32_t number)
{
    struct program *program = TABLE_GET(&processes->programs, number, struct program);

    program->number = number;
    return program;
}

static void write_name(struct processes *processes, const struct thread *thread)
{
    if (thread->number && thread->name[0])
        output_write(
            processes->output,
            (struct record){RECORD_THREAD_NAME, .thread_name = {thread->number, thread->name}});
}

struct thread *thread_of(struct processes *processes, pid_t pid, pid_t tid)
{
    struct thread *thread = TABLE_GET(&processes->threads, tid, struct thread);

    if (thread->pid != pid)
        *thread = (struct thread){.pid = pid};
    return thread;
}

uint32_t thread_number(struct processes *processes, pid_t pid, pid_t tid)
{
    struct thread *thread = thread_of(processes, pid, tid);

    if (!thread->number) {
        thread->number =
            output_write(processes->output,
                         (struct record){RECORD_THREAD, .thread = {(uint64_t)pid, (uint64_t)tid}});
        write_name(processes, thread);
    }
    return thread->number;
}

const struct mapping *process_mapping(const struct process *process, uint64_t address)
{
    const struct mapping *mapping = array_floor(&process->mappings, address);

    return mapping && address < mapping->end ? mapping : NULL;
}

const struct stand_in *process_stand_in(const struct process *process, uint64_t address)
{
    const struct stand_in *found = array_floor(&process->stand_ins, address);

    return found && address < found->end ? found : NULL;
}

bool process_is_in_agent(const struct process *process, uint64_t address)
{
    ARRAY_EACH (loaded, &process->loaded)
        if (address - loaded->call_annex < loaded->call_annex_size)
            return true;
    return process->program && process->program->agent &&
           address - process->program->agent < AGENT_SIZE;
}

bool process_is_in_hook(const struct process *process, uint64_t address)
{
    if (process->program)
        ARRAY_EACH (annex, &process->program->hook_annexes)
            if (address - *annex < HOOK_ANNEX_SIZE)
                return true;
    return false;
}

uint64_t process_unhooked_address(const struct process *process, uint64_t address)
{
    if (process_is_in_hook(process, address))
        ARRAY_EACH (end, &process->program->call_ends)
            if (end->start == address)
                return end->original;
    return address;
}

/* The kernel does not report unmapping, so a mapping lasts until another covers it.  */
static void add_mapping(struct process *process, struct mapping added)
{
    __typeof__(process->mappings) kept = {0};

    ARRAY_EACH (old, &process->mappings) {
        if (old->start < added.start)
            array_push(&kept, {old->start, old->end < added.start ? old->end : added.start,
                               old->bias, old->module});
        if (old->end > added.end)
            array_push(&kept, {old->start > added.end ? old->start : added.end, old->end, old->bias,
                               old->module});
    }
    array_push(&kept, added);
    array_sort(&kept, array_compare_keys);
    array_free(&process->mappings);
    process->mappings = kept;
}

static bool *announcement(struct process *process, struct module *module)
{
    return TABLE_GET(&process->announced, module, bool);
}

/* Whether MAPPED, which is of no ELF file, has taken the place of some code in a module that is
   still loaded.  The agent does that where it cannot patch otherwise, and programs do it to get
   huge pages.  */
static bool is_copy_of_code(const struct process *process, const struct mapped_file *mapped)
{
    const struct mapping *covered = process_mapping(process, mapped->start);

    if (!covered || !covered->module->binary.segments.count)
        return false;
    if (covered->module == process->executable || strstr(mapped->path, "memfd:" PATCHED_CODE_NAME))
        return true;

    struct stat status = {0};
    fstat(covered->module->descriptor, &status);
    return proc_inode_at(process->pid,
                         covered->bias +
                             array_last(&covered->module->binary.segments)->header.p_vaddr) ==
           status.st_ino;
}

void process_mapped(struct processes *processes, pid_t pid, const struct mapped_file *mapped)
{
    processes_close_idle_modules(processes);

    struct process *process = process_of(processes, pid);
    struct module *module = module_find(&processes->modules, pid, mapped);

    if (!module->binary.segments.count && is_copy_of_code(process, mapped))
        return;
    if (!process->mappings.count && !process->program)
        process->executable = module;
    add_mapping(process,
                (struct mapping){mapped->start, mapped->end, module_bias(module, mapped), module});
    /* A paused process may end before its agent has told of the module, and nothing is missed.  */
    if (module_is_instrumented(module))
        *announcement(process, module) |= process->program && process_is_paused(processes, process);
}

void process_announce(struct process *process, struct module *module)
{
    *announcement(process, module) = true;
}

struct refresh {
    struct processes *processes;
    pid_t pid;
    uint64_t inode; /* Of the last file, and where that starts.  */
    uint64_t start;
};

/* A file that was deleted after it was mapped could not be opened again, and code that the
   agent has patched may no longer name its file.  */
static bool is_better_known(const struct process *process, const struct mapped_file *mapped)
{
    const struct mapping *known = process_mapping(process, mapped->start);

    return known && known->end >= mapped->end && known->module->descriptor >= 0 &&
           (mapped->inode == 0 || strstr(mapped->path, " (deleted)"));
}

/* A module's code comes first, and is all that is at its distance from the file's start.  */
static bool holds_emulated_code(struct refresh *refresh, const struct mapped_file *mapped)
{
    if (mapped->executable || mapped->path[0] != '/')
        return false;
    if (mapped->inode != refresh->inode) {
        refresh->inode = mapped->inode;
        refresh->start = mapped->start;
    }

    const struct module *module = module_find(&refresh->processes->modules, refresh->pid, mapped);
    ARRAY_EACH (segment, &module->binary.segments)
        if ((segment->header.p_flags & PF_X) && mapped->start - mapped->offset == refresh->start &&
            mapped->offset < segment->header.p_offset + segment->header.p_filesz)
            return true;
    return false;
}

static void refresh_mapping(void *state, const struct mapped_file *mapped)
{
    struct refresh *refresh = state;

    if ((is_emulated() ? holds_emulated_code(refresh, mapped) : mapped->executable) &&
        !is_better_known(process_of(refresh->processes, refresh->pid), mapped))
        process_mapped(refresh->processes, refresh->pid, mapped);
}

void process_refresh(struct processes *processes, pid_t pid, pid_t tid)
{
    proc_visit_mappings(tid, refresh_mapping, &(struct refresh){processes, pid, 0, 0});
}

static void release_registry(struct processes *processes, struct program *program)
{
    if (program->registry) {
        registry_warn_of_overflow(program->registry, processes->output);
        munmap((void *)program->registry, REGISTRY_SIZE);
        program->registry = NULL;
    }
}

void process_join(struct processes *processes, struct process *process, struct program *program)
{
    struct program *left = process->program;

    if (program)
        program->users++;
    process->program = program;
    if (left && --left->users == 0)
        release_registry(processes, left);
}

/* Its slabs may be harvested later, with the addresses of functions in them.  */
static void leave_mappings(struct process *process, pid_t pid)
{
    ARRAY_EACH (loaded, &process->loaded) {
        if (process->program && loaded->tables && loaded->mapping.module->probes.count) {
            mapping_array *last = TABLE_GET(&process->program->last_mappings, pid, mapping_array);
            const mapping_array older = *last;

            *last = process->mappings;
            process->mappings = older;
            return;
        }
    }
}

const struct mapping *program_mapping(struct processes *processes, struct program *program,
                                      pid_t pid, uint64_t address)
{
    const struct process *process = process_of(processes, pid);
    const mapping_array *mappings = process->program == program
                                        ? &process->mappings
                                        : TABLE_GET(&program->last_mappings, pid, mapping_array);
    const struct mapping *mapping = array_floor(mappings, address);

    return mapping && address < mapping->end ? mapping : NULL;
}

static void write_uncounted(const struct processes *processes, const struct process *process)
{
    for (uint32_t i = 0; i < table_count(&process->announced); i++) {
        const struct module *module = *(struct module *const *)table_key(&process->announced, i);
        if (!*(bool *)table_value(&process->announced, i) && processes->why_uncounted)
            output_notice(processes->output, NOTICE_INEXACT, "%s was loaded but not counted: %s",
                          module->path, processes->why_uncounted);
    }
}

void processes_end_counting(struct processes *processes)
{
    for (uint32_t i = 0; i < table_count(&processes->by_pid); i++)
        write_uncounted(processes, table_value(&processes->by_pid, i));
    processes->why_uncounted = NULL;
}

void process_executed(struct processes *processes, pid_t pid)
{
    struct process *process = process_of(processes, pid);

    write_uncounted(processes, process);
    table_free(&process->announced);
    leave_mappings(process, pid);
    array_free(&process->mappings);
    array_free(&process->loaded);
    process->form = FORM_PLAIN;
    process->executable = NULL;
    array_free(&process->generated);
    sampled_code_finish(&process->sampled_code, &processes->modules, pid);
    array_free(&process->stand_ins);
    TABLE_GET(&processes->threads, pid, struct thread)->tag = 0;
    process_join(processes, process, NULL);
}

void process_forked(struct processes *processes, struct process *child,
                    const struct process *parent)
{
    process_executed(processes, child->pid);
    ARRAY_EACH (mapping, &parent->mappings)
        array_push(&child->mappings, *mapping);
    ARRAY_EACH (loaded, &parent->loaded)
        array_push(&child->loaded, *loaded);
    ARRAY_EACH (region, &parent->generated)
        array_push(&child->generated, *region);
    ARRAY_EACH (stand_in, &parent->stand_ins)
        array_push(&child->stand_ins, *stand_in);
    /* The parent answers for its modules, even for one that another thread was still loading.  */
    for (uint32_t i = 0; i < table_count(&parent->announced); i++)
        process_announce(child, *(struct module *const *)table_key(&parent->announced, i));
    child->state = parent->state;
    child->is_left_out = processes->leaves_children;
    child->form = parent->form;
    child->executable = parent->executable;
    process_join(processes, child, parent->program);
}

void process_found_forked(struct processes *processes, struct process *child,
                          const struct process *parent, pid_t tid)
{
    process_forked(processes, child, parent);
    process_refresh(processes, child->pid, tid);
    for (uint32_t i = 0; i < table_count(&child->announced); i++)
        *(bool *)table_value(&child->announced, i) = true;
}

void thread_born(struct processes *processes, pid_t pid, pid_t tid, pid_t parent_pid,
                 pid_t parent_tid, uint64_t time)
{
    struct process *process = process_of(processes, pid);
    const struct process *parent = process_of(processes, parent_pid);
    struct thread born = {.pid = pid, .creator = pid == parent_pid ? parent_tid : 0, .born = time};

    if (process != parent)
        process_forked(processes, process, parent);
    if (process->is_left_out)
        born.born = 0;
    process->threads++;
    born.is_hooked_birth = parent->program && parent->program->is_hooked &&
                           !(process == parent && thread_is_kernels(pid, tid));
    processes->hooked_births += born.is_hooked_birth;
    memcpy(born.name, TABLE_GET(&processes->threads, parent_tid, struct thread)->name,
           sizeof born.name);
    *TABLE_GET(&processes->threads, tid, struct thread) = born;
    processes_tell(processes, (struct thread_news){NEWS_BORN, pid, tid, .time = time});
}

void thread_named(struct processes *processes, pid_t pid, pid_t tid, const char *name)
{
    struct thread *thread = thread_of(processes, pid, tid);

    /* It may have been gone by the time that its birth was known.  */
    if (thread->is_hooked_birth && is_name_of_io_worker(name)) {
        thread->is_hooked_birth = false;
        processes->hooked_births--;
    }
    if (strncmp(thread->name, name, sizeof thread->name - 1) == 0)
        return;
    snprintf(thread->name, sizeof thread->name, "%.*s", THREAD_NAME_SIZE - 1, name);
    write_name(processes, thread);
}

void thread_refresh_name(struct processes *processes, pid_t pid, pid_t tid)
{
    char *name = proc_thread_name(pid, tid);

    if (name)
        thread_named(processes, pid, tid, name);
    free(name);
}

static void end_lifetime(struct processes *processes, struct thread *thread, uint64_t time)
{
    if (thread->born && time > thread->born) {
        processes->thread_time += time - thread->born;
        thread->ended = time;
    }
    thread->born = 0;
}

void thread_ended(struct processes *processes, pid_t pid, pid_t tid, uint64_t time)
{
    struct process *process = process_of(processes, pid);

    processes_tell(processes, (struct thread_news){NEWS_ENDED, pid, tid, .time = time});
    end_lifetime(processes, TABLE_GET(&processes->threads, tid, struct thread), time);
    if (process->threads && --process->threads == 0)
        process_executed(processes, pid);
}

void processes_write_symbols(struct processes *processes)
{
    for (uint32_t i = 0; i < table_count(&processes->modules.modules); i++)
        module_write_symbols(module_at(&processes->modules, i), processes->output);
    for (uint32_t i = 0; i < table_count(&processes->by_pid); i++) {
        struct process *process = table_value(&processes->by_pid, i);
        sampled_code_write_symbols(&process->sampled_code, &processes->modules, process->pid);
    }
}

void processes_forget_numbers(struct processes *processes)
{
    for (uint32_t i = 0; i < table_count(&processes->threads); i++)
        ((struct thread *)table_value(&processes->threads, i))->number = 0;
    for (uint32_t i = 0; i < table_count(&processes->by_pid); i++)
        sampled_code_forget(&((struct process *)table_value(&processes->by_pid, i))->sampled_code);
    for (uint32_t i = 0; i < table_count(&processes->modules.modules); i++) {
        module_at(&processes->modules, i)->number = 0;
        table_free(&module_at(&processes->modules, i)->unnamed);
        table_free(&module_at(&processes->modules, i)->shown);
        module_at(&processes->modules, i)->shown_written = 0;
    }
}

void processes_finish(struct processes *processes)
{
    for (uint32_t i = 0; i < table_count(&processes->by_pid); i++)
        process_executed(processes, ((struct process *)table_value(&processes->by_pid, i))->pid);
    processes_write_symbols(processes);
}

static void free_program(struct program *program)
{
    for (uint32_t i = 0; i < table_count(&program->last_mappings); i++)
        array_free((mapping_array *)table_value(&program->last_mappings, i));
    table_free(&program->last_mappings);
    array_free(&program->counted);
    array_free(&program->tagged);
    array_free(&program->hook_annexes);
    array_free(&program->call_ends);
}

void program_ended(struct processes *processes, struct program *program)
{
    release_registry(processes, program);
    free_program(program);
    program->has_ended = true;
}

void processes_free(struct processes *processes)
{
    for (uint32_t i = 0; i < table_count(&processes->programs); i++)
        free_program(table_value(&processes->programs, i));
    table_free(&processes->programs);
    table_free(&processes->by_pid);
    table_free(&processes->threads);
    array_free(&processes->listeners);
    module_cache_free(&processes->modules);
}
