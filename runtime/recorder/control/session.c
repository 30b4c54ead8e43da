#include "runtime/recorder/control/session.h"

#include "runtime/recorder/arch/arch.h"
#include "runtime/recorder/kernel/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The agent's machine code.  */
extern const unsigned char agent_image[], agent_image_end[];

_Static_assert(sizeof(pthread_mutex_t) <= sizeof((struct control *)0)->listener, "it must fit");

static void *map_part(const struct session *session, uint64_t offset, size_t size, int access)
{
    void *part = mmap(NULL, size, access, MAP_SHARED, session->descriptor, (off_t)offset);

    return part == MAP_FAILED ? NULL : part;
}

static bool fill_file(struct session *session)
{
    struct session_header header = {.agent_offset = AGENT_OFFSET,
                                    .agent_size = AGENT_SIZE,
                                    .confinement = (uint32_t)thread_confinement(getpid())};
    const ssize_t agent_size = agent_image_end - agent_image;
    const ssize_t errand_size = arch_errand_code_end - arch_errand_code;

    if (getentropy(header.token, sizeof header.token) != 0)
        return false;
    for (size_t i = 0; i < sizeof header.token; i++)
        header.token[i] = "0123456789abcdef"[header.token[i] & 15];
    session->address = memory_format("%.*s:/proc/%d/fd/%d", SESSION_TOKEN_SIZE, header.token,
                                     (int)getpid(), session->descriptor);

    return fchmod(session->descriptor, S_IRUSR | S_IWUSR) == 0 &&
           ftruncate(session->descriptor, (off_t)registry_offset(PROGRAM_LIMIT)) == 0 &&
           pwrite(session->descriptor, &header, sizeof header, 0) == sizeof header &&
           pwrite(session->descriptor, agent_image, agent_size, AGENT_OFFSET) == agent_size &&
           pwrite(session->descriptor, arch_errand_code, errand_size,
                  AGENT_OFFSET + AGENT_ERRAND) == errand_size;
}

bool session_has_confined_program(const struct session *session)
{
    struct session_header header;

    return pread(session->descriptor, &header, sizeof header, 0) == sizeof header &&
           header.has_confined_program;
}

bool session_may_stop(const struct session *session, pid_t tid)
{
    return !__atomic_load_n(&session->control->touchy_filters, __ATOMIC_SEQ_CST) ||
           thread_confinement(tid) <= thread_confinement(getpid());
}

bool session_create(struct session *session, struct failure *failure)
{
    return session_adopt(session, memfd_create(SESSION_NAME, MFD_CLOEXEC), failure);
}

bool session_adopt(struct session *session, int descriptor, struct failure *failure)
{
    *session = (struct session){.descriptor = descriptor,
                                .doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    if (session->descriptor >= 0 && session->doorbell >= 0 && fill_file(session))
        session->control =
            map_part(session, CONTROL_OFFSET, sizeof(struct control), PROT_READ | PROT_WRITE);
    if (!session->control)
        return FAIL(failure, "cannot make the memory to share with the program: %s",
                    errno == EFBIG ? "it is a large sparse file, and 'ulimit -f' forbids that"
                                   : strerror(errno));
    if (is_emulated())
        snprintf(session->control->path, sizeof session->control->path, "%s",
                 session->address + SESSION_TOKEN_SIZE + 1);
    session->control->can_move_base = arch_can_move_base();
    return true;
}

bool session_has_process(const struct session *session, pid_t pid)
{
    for (uint32_t slab = 0; session->control && slab < session_slab_count(session); slab++)
        if (session_slab_state(session, slab) == SLAB_THREAD &&
            session->control->slabs[slab].pid == pid &&
            !thread_is_gone(pid, session->control->slabs[slab].tid))
            return true;
    return false;
}

void session_pass_on(const struct session *session)
{
    struct rlimit limit;
    uint64_t digits = 0;

    setenv(SESSION_VARIABLE, session->address, true);
    _Static_assert(LIMIT_TOKEN_DIGITS == 6, "as in the format");
    sscanf(session->address, "%6" SCNx64, &digits);
    if (getrlimit(RLIMIT_LOCKS, &limit) != 0 || limit.rlim_max != RLIM_INFINITY ||
        session->descriptor >= 1 << (LIMIT_TOKEN_SHIFT - LIMIT_DESCRIPTOR_SHIFT))
        return;
    limit.rlim_cur = (uint64_t)LIMIT_MARK << LIMIT_MARK_SHIFT | digits << LIMIT_TOKEN_SHIFT |
                     (uint64_t)session->descriptor << LIMIT_DESCRIPTOR_SHIFT | (uint64_t)getppid();
    setrlimit(RLIMIT_LOCKS, &limit);
}

/* poll cannot wait for a futex, so this thread does.  */
static void *answer_doorbell(void *state)
{
    struct session *session = state;
    uint32_t *doorbell = &session->control->doorbell;

    for (;;) {
        uint32_t rings = __atomic_load_n(doorbell, __ATOMIC_ACQUIRE);
        if (!__atomic_load_n(&session->is_listening, __ATOMIC_ACQUIRE))
            return NULL;
        eventfd_write(session->doorbell, 1);
        syscall(SYS_futex, doorbell, FUTEX_WAIT, rings, NULL);
    }
}

void session_listen(struct session *session)
{
    pthread_mutex_t *listener = (pthread_mutex_t *)session->control->listener;
    pthread_mutexattr_t robust;

    /* If the recorder is killed, the kernel marks the mutex, and agents stop waiting.  */
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setpshared(&robust, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(listener, &robust);
    pthread_mutexattr_destroy(&robust);
    pthread_mutex_lock(listener);

    /* Without the thread, agents are answered at the recorder's next tick.  */
    session->is_listening = true;
    if (pthread_create(&session->doorman, NULL, answer_doorbell, session) != 0)
        session->is_listening = false;
}

void session_stop_listening(struct session *session)
{
    pthread_mutex_unlock((pthread_mutex_t *)session->control->listener);
    if (!__atomic_exchange_n(&session->is_listening, false, __ATOMIC_ACQ_REL))
        return;
    __atomic_fetch_add(&session->control->doorbell, 1, __ATOMIC_RELEASE);
    syscall(SYS_futex, &session->control->doorbell, FUTEX_WAKE, 1);
    pthread_join(session->doorman, NULL);
}

void session_free(struct session *session)
{
    ARRAY_EACH (slab, &session->slabs)
        if (*slab)
            munmap(*slab, SLAB_ROOM);
    if (session->control) {
        /* A process that lives on keeps the file, for the sake of its registry.  */
        fallocate(session->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)preface_offset(0), (off_t)SLAB_LIMIT * SLAB_SIZE);
        munmap(session->control, sizeof *session->control);
    }
    close(session->descriptor);
    close(session->doorbell);
    array_free(&session->slabs);
    free(session->address);
}

uint32_t session_slab_count(const struct session *session)
{
    uint32_t used =
        session->control ? __atomic_load_n(&session->control->slabs_used, __ATOMIC_ACQUIRE) : 0;

    return used < SLAB_LIMIT ? used : SLAB_LIMIT;
}

enum slab_state session_slab_state(const struct session *session, uint32_t slab)
{
    return __atomic_load_n(&session->control->slabs[slab].state, __ATOMIC_ACQUIRE);
}

void session_set_slab_state(struct session *session, uint32_t slab, enum slab_state state)
{
    __atomic_store_n(&session->control->slabs[slab].state, state, __ATOMIC_RELEASE);
}

uint32_t session_slab_of_thread(const struct session *session, uint32_t process, pid_t tid)
{
    for (uint32_t slab = 0; slab < session_slab_count(session); slab++)
        if (is_slab_of(session, slab, process) && session->control->slabs[slab].tid == tid)
            return slab;
    return NO_INDEX;
}

void *session_slab(struct session *session, uint32_t slab)
{
    if (slab >= session->slabs.count)
        array_extend(&session->slabs, slab + 1 - session->slabs.count);
    if (!session->slabs.items[slab])
        session->slabs.items[slab] =
            map_part(session, slab_offset(slab), SLAB_ROOM, PROT_READ | PROT_WRITE);
    return session->slabs.items[slab];
}

const struct registry *session_map_registry(const struct session *session, uint32_t program)
{
    return program < PROGRAM_LIMIT
               ? map_part(session, registry_offset(program), REGISTRY_SIZE, PROT_READ)
               : NULL;
}

bool session_read_extent(const struct session *session, uint32_t slab, size_t limit,
                         struct extent_of_slab *extent, uint8_t *copy)
{
    const off_t first = (off_t)slab_offset(slab);
    const off_t data = extent->end < limit
                           ? lseek(session->descriptor, first + (off_t)extent->end, SEEK_DATA)
                           : -1;

    if (data < 0 || (size_t)(data - first) >= limit)
        return false;

    const size_t hole = (size_t)(lseek(session->descriptor, data, SEEK_HOLE) - first);
    *extent = (struct extent_of_slab){(size_t)(data - first), hole < limit ? hole : limit};
    if (pread(session->descriptor, copy + extent->start, extent->end - extent->start, data) < 0)
        session->control->slabless++;
    return true;
}

uint64_t session_memory(const struct session *session)
{
    struct stat status = {0};

    fstat(session->descriptor, &status);
    return (uint64_t)status.st_blocks * 512;
}

bool session_program_has_ended(const struct session *session, uint32_t program)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = program, .l_len = 1};

    return !session->control->lacks_locks && fcntl(session->descriptor, F_OFD_GETLK, &lock) == 0 &&
           lock.l_type == F_UNLCK;
}

void session_clear_registry(const struct session *session, uint32_t program)
{
    fallocate(session->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
              (off_t)registry_offset(program), REGISTRY_SIZE);
}

bool session_clear(const struct session *session, uint32_t slab)
{
    return fallocate(session->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                     (off_t)preface_offset(slab), SLAB_SIZE) == 0;
}

index_array session_sheet_slabs(const struct session *session, uint32_t slab)
{
    index_array slabs = {0};

    /* The program can write to the list.  */
    while (slabs.count < SLAB_LIMIT &&
           (slab = __atomic_load_n(&session->control->slabs[slab].sheets, __ATOMIC_ACQUIRE) - 1) <
               SLAB_LIMIT &&
           session_slab_state(session, slab) == SLAB_SHEETS)
        array_push(&slabs, slab);
    return slabs;
}

void session_recycle(struct session *session, uint32_t slab)
{
    index_array slabs = session_sheet_slabs(session, slab);

    array_push(&slabs, slab);
    /* A slab that cannot be cleared is never used again.  */
    ARRAY_EACH (each, &slabs)
        session_set_slab_state(session, *each,
                               session_clear(session, *each) ? SLAB_FREE : SLAB_CLAIMED);
    array_free(&slabs);
}
