/* The recorder's end of the memory that it shares with agents; see lib/abi/channel.h.  */
#ifndef TAGPROF_RECORDER_CONTROL_SESSION_H
#define TAGPROF_RECORDER_CONTROL_SESSION_H

#include "lib/abi/channel.h"
#include "lib/base/array.h"
#include "lib/base/failure.h"

#include <pthread.h>

struct session {
    int descriptor;
    int doorbell;  /* Readable when an agent has rung.  */
    char *address; /* The value of SESSION_VARIABLE.  */
    struct control *control;
    ARRAY(void *) slabs; /* Those mapped so far.  */
    pthread_t doorman;
    bool is_listening;
};

/* The file has no name, and only this user can open it, through /proc.  */
bool session_create(struct session *session, struct failure *failure);

/* The same in an empty file that another process has made, whose DESCRIPTOR it takes over.  */
bool session_adopt(struct session *session, int descriptor, struct failure *failure);

/* Whether a living thread of process PID has a slab.  */
bool session_has_process(const struct session *session, pid_t pid);

/* Whether a stub has stayed away; see struct session_header.  */
bool session_has_confined_program(const struct session *session);

/* False if a seccomp filter might kill thread TID for going on after a stop.  */
bool session_may_stop(const struct session *session, pid_t tid);

/* In a child of the recorder: lets the programs that it starts find the session.  */
void session_pass_on(const struct session *session);

/* Agents wait for answers between these two.  The first starts a thread.  */
void session_listen(struct session *session);
void session_stop_listening(struct session *session);
void session_free(struct session *session);

uint32_t session_slab_count(const struct session *session);
enum slab_state session_slab_state(const struct session *session, uint32_t slab);
void session_set_slab_state(struct session *session, uint32_t slab, enum slab_state state);

/* Whether SLAB is that of a thread of the process that agents number PROCESS.  */
static inline bool is_slab_of(const struct session *session, uint32_t slab, uint32_t process)
{
    return session_slab_state(session, slab) == SLAB_THREAD &&
           session->control->slabs[slab].process == process;
}

/* The slab of that process's thread TID, or NO_INDEX.  */
uint32_t session_slab_of_thread(const struct session *session, uint32_t process, pid_t tid);

/* These two return null if memory cannot be mapped.  */
void *session_slab(struct session *session, uint32_t slab);
const struct registry *session_map_registry(const struct session *session, uint32_t program);

/* The bytes from START to END have memory.  */
struct extent_of_slab {
    size_t start;
    size_t end;
};

/* Moves EXTENT, which starts zeroed, to SLAB's next one below LIMIT, and reads that into the same
   place of COPY.  False if there is none.  The slab gets no pages that its thread never touched. */
bool session_read_extent(const struct session *session, uint32_t slab, size_t limit,
                         struct extent_of_slab *extent, uint8_t *copy);

/* The slabs with the sheets of the thread that has SLAB, to be freed.  */
index_array session_sheet_slabs(const struct session *session, uint32_t slab);

/* The bytes that all slabs and registries take.  */
uint64_t session_memory(const struct session *session);

/* Whether it is certain that no process runs PROGRAM, so that none can touch its memory again.  */
bool session_program_has_ended(const struct session *session, uint32_t program);

/* Frees the memory of such a program's registry.  */
void session_clear_registry(const struct session *session, uint32_t program);

/* The second also makes the slab free, with those of its sheets.  */
bool session_clear(const struct session *session, uint32_t slab);
void session_recycle(struct session *session, uint32_t slab);

#endif
