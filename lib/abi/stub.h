/* The stub is the few hundred instructions that the plugin puts in every executable and shared
   library.  This is what it expects of the code around it and of `tagprof record`.  Stubs live
   on in users' binaries, so nothing here may change; a new stub gets a new STUB_NAME, and
   works in one process with the earlier ones.  */
#ifndef TAGPROF_ABI_STUB_H
#define TAGPROF_ABI_STUB_H

#include "lib/abi/registry.h"

#define STUB_NAME "__tagprof_2"

/* The stub has one entry, at its first byte:

       uint64_t stub(first, second, enum stub_operation, third, fourth)

   STUB_LOAD    (contexts, struct context_bits *table, _, struct stub_module *, char ***environ)
   STUB_INTERN  (level, name, _, struct stub_module *, char ***environ)
   STUB_ENTER   (tag, struct stub_frame *, _, struct stub_module *, the tag register)
   STUB_LEAVE   (tag, struct stub_frame *, _, struct stub_module *)
   STUB_CURRENT (_, _, _, struct stub_module *, the tag register)
   STUB_ADOPT   (context, struct stub_frame *, _, _, the tag register)
   STUB_RESTORE (context, struct stub_frame *, _, _, the tag register), to undo the last
   STUB_RESUME  (struct coroutine_tags *, struct stub_frame *, _, struct stub_module *, whether
                the coroutine has run before)

   Any other operation goes to the agent, if there is one, with the arguments of the function in
   tagprof.h and the stub_module third.  More of those can be added.

   The keeper is a second piece of code with the same kind of entry, in the modules that use it:

   STUB_KEEP      (_, _, _, struct stub_module *), at load
   STUB_SET       (tag, _, _, struct stub_module *)
   STUB_MAP_CODE  (start, size, _, struct stub_module *, tag)

   So is the namer:

   STUB_NAME_ARGUMENT  (struct argument_form *, value, _, struct stub_module *, uint64_t *tags)

   STUB_LOAD may come before the module is relocated, with no ENVIRON.

   CONTEXTS is null, or has the strings "LEVEL\0NAME\0" of each context's tags, an empty string
   after each context, and one more at the end.  */
enum stub_operation {
    STUB_LOAD,
    STUB_INTERN,
    STUB_ENTER,
    STUB_LEAVE,
    STUB_UNLOAD, /* From the module's last destructor, with an address in its code.  */
    STUB_START,
    STUB_STOP,
    STUB_SNAPSHOT,
    STUB_METADATA,
    STUB_THREAD_METADATA,
    STUB_PHASE_METADATA,
    STUB_KEEP,
    STUB_SET,
    STUB_MAP_CODE,
    STUB_CURRENT,
    STUB_ADOPT,
    STUB_RESTORE,
    STUB_RESUME,
    STUB_NAME_ARGUMENT,
};

/* A context is applied as (register | mask) ^ flip, so zeros leave the register alone.  */
struct context_bits {
    uint64_t mask;
    uint64_t flip;
};

enum {
    COROUTINE_DEPTH = 6
};

/* Part of a coroutine's frame: what its stub_frame had when it was suspended.  Each of its BASES
   has the top byte of the tag that was entered at that depth.  The first is 0 unless it adopted. */
struct coroutine_tags {
    uint64_t depth;
    uint64_t bases[COROUTINE_DEPTH + 1];
    uint64_t
        starts[COROUTINE_DEPTH]; /* When each tag was entered, in ticks; 0 if nothing records.  */
};

/* Part of the stack frame of a function that enters run-time tags, or adopts others'.  It starts
   with the register as its base, and zeros in the next three members.  */
enum {
    STUB_FRAME_DEPTH = 14,
    STUB_FRAME_LIMIT = 66,
};
struct stub_frame {
    uint64_t base; /* The register's value outside the function's own regions.  */
    uint64_t depth;
    struct coroutine_tags *coroutine;
    uint64_t replaced; /* The register and the base before an adoption at which they differed.  */
    uint64_t replaced_base;
    uint64_t saved[STUB_FRAME_DEPTH];
    uint16_t deeper[STUB_FRAME_LIMIT -
                    STUB_FRAME_DEPTH]; /* For these, just the field that was replaced.  */
};

/* A run-time tag: its level's number plus one, above its value in the register.  */
enum {
    TAG_LEVEL_SHIFT = REGISTER_CHECK_SHIFT
};

/* The modules of a process meet at its anchor, which they find in /proc/self/maps by a label on the
   page before; see STUB_PAGE in machine.h.  In a process that is recorded from its start, or that
   stub 1 came to first, the label is an empty file of this name, the anchor has a page to itself
   and the registry follows.  */
#define ANCHOR_LABEL "tagprof-anchor-1"

/* Any other has a small anchor, which keeps its names in a tree until a recorder attaches.  Its
   label is any file, mapped from this offset.  That takes no system call but the dynamic linker's,
   which the seccomp filter of a service or a sandbox has to allow.  */
#define SMALL_LABEL_DIGITS "74616700000"
#define SMALL_LABEL_OFFSET 0x74616700000

/* A level, whose children are its tags; or a tag.  The bits of a name's hash lead down to it.  */
struct name_node {
    struct name_node *children[2];
    uint16_t value;
    bool is_shared; /* The anchor's registry has it too.  */
    char name[];
};

enum {
    NAME_CHUNK_SIZE = 24 << 10
};

/* Nodes follow it.  */
struct name_chunk {
    uint64_t size;
    uint64_t used;
};

struct name_tree {
    struct name_chunk *chunk; /* Null unless the anchor is small.  */
    uint64_t text_used;
    struct name_node *levels[REGISTER_LEVELS];
    struct name_node *refused_level;
    uint32_t counts[REGISTER_LEVELS];
    bool overflowed[REGISTER_LEVELS];
};

/* A run-time tag in fewer bits, which are zero for none.  */
static inline uint32_t short_tag(uint64_t tag)
{
    const uint64_t level = (tag >> TAG_LEVEL_SHIFT) - 1;

    return level < REGISTER_LEVELS ? (uint32_t)level << FIELD_BITS | field_of(tag, (unsigned)level)
                                   : 0;
}

/* A tagprof_context is the register's fields.  */
#define CONTEXT_MASK (((uint64_t)1 << REGISTER_CHECK_SHIFT) - 1)

struct kept_code {
    uint64_t start;
    uint64_t size;
    uint32_t tag;    /* A short one.  */
    uint32_t number; /* Of this call of tagprof_map_code, from 1.  It is written last.  */
};

enum {
    KEPT_THREADS = 1 << 22, /* The most that Linux can number.  */
    KEPT_CODES = 1 << 18,
    THREADS_A_PAGE = 4096,
    CODES_A_PAGE = 512,
};

/* What a recorder that attaches later needs to know.  Each page is mapped when it is first used. */
struct kept_pages {
    int64_t id_offset; /* From the thread pointer to where libc keeps the thread's id, or 0.  */
    uint64_t code_count;
    void *codes[KEPT_CODES / CODES_A_PAGE]; /* The latest struct kept_code, as a ring.  */
    void *threads[KEPT_THREADS /
                  THREADS_A_PAGE]; /* By id: the short tag from tagprof_set, in 16 bits.  */
};

/* The same, as stub 1 has it.  */
struct kept_tags {
    int64_t id_offset;
    uint64_t code_count;
    struct kept_code codes[KEPT_CODES];
    uint16_t threads[KEPT_THREADS];
};

/* The agent sets the functions, and a recorder clears them when it leaves.  */
struct anchor {
    /* Each module also calls it once with STUB_LOAD and an address in its code.  */
    uint64_t (*agent)(const void *first, const void *second, enum stub_operation operation);

    /* For STUB_ENTER and STUB_LEAVE, with the caller's STACK pointer and its stub_frame's DEPTH.
       For STUB_RESUME, DEPTH is instead the tag's start, with a low bit that is set if it is the
       first.  */
    void (*timer)(enum stub_operation operation, uint64_t tag, uintptr_t stack, uint64_t depth);

    /* For STUB_SET, where START is the thread's id, and STUB_MAP_CODE.  */
    void (*journal)(enum stub_operation operation, uint64_t tag, uint64_t start, uint64_t size);

    struct kept_tags *kept; /* These two are made on first use.  */
    struct kept_pages *pages;

    struct name_tree names;
    struct registry *registry; /* A small anchor's, which the agent makes.  */

    /* While the registry is shared with other processes: a bit for each short tag that this one
       has been given, or that its parent had been.  */
    uint64_t *owned;

    bool lacks_clock; /* The program has made it fatal to read that.  */
};

struct stub_module {
    struct anchor *anchor;
    uint64_t started;
};

/* SESSION_VARIABLE is "TOKEN:PATH".  If the file at PATH starts with this header and that
   token, the stub maps the agent that it holds and calls its first byte.  */
#define SESSION_VARIABLE "TAGPROF_SESSION"
enum {
    SESSION_TOKEN_SIZE = 32
};

/* A program may be started with another environment, but keeps its limits.  So a recorder also
   names its file in that on locks, which Linux has not used since 2.4: it becomes this many, in
   place of unlimited. The token's first digits are in it, and the file must belong to the program's
   user.  */
enum {
    SESSION_LIMIT = 10, /* RLIMIT_LOCKS */
    LIMIT_MARK = 0x5a,
    LIMIT_MARK_SHIFT = 56,
    LIMIT_TOKEN_DIGITS = 6,
    LIMIT_TOKEN_SHIFT = 32,
    LIMIT_DESCRIPTOR_SHIFT = 22, /* Below it is the pid.  */
};

struct session_header {
    char token[SESSION_TOKEN_SIZE];
    uint64_t agent_offset;
    uint64_t agent_size;
    /* The sum of Seccomp and Seccomp_filters in the recorder's status.  A process with more has a
       filter that the agent knows nothing of, and might be killed for the agent's system calls. Its
       stub loads none, and says so.  */
    uint32_t confinement;
    uint32_t has_confined_program;
};

typedef void agent_entry(struct anchor *anchor, int session);

#endif
