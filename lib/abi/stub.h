/* The stub is the few hundred instructions that the plugin puts in every executable and shared
   library.  This is what it expects of the code around it and of `tagprof record`.  Stubs live
   on in users' binaries, so nothing here may change; a new stub gets a new STUB_NAME.  */
#ifndef TAGPROF_ABI_STUB_H
#define TAGPROF_ABI_STUB_H

#include "lib/abi/registry.h"

#define STUB_NAME "__tagprof_1"

/* The stub has one entry, at its first byte:

       uint64_t stub(first, second, enum stub_operation, third, fourth)

   STUB_LOAD    (contexts, struct context_bits *table, _, struct stub_module *, char ***environ)
   STUB_INTERN  (level, name, _, struct stub_module *, char ***environ)
   STUB_ENTER   (tag, struct stub_frame *, _, struct stub_module *, the tag register)
   STUB_LEAVE   (tag, struct stub_frame *, _, struct stub_module *)

   Any later operation goes to the agent, if there is one, with the arguments of the function in
   tagprof.h and the stub_module third.  More of those can be added.

   The keeper is a second piece of code with the same kind of entry, in the modules that use it:

   STUB_KEEP     (_, _, _, struct stub_module *), at load, before the program can forbid system
   calls STUB_SET      (tag, _, _, struct stub_module *) STUB_MAP_CODE (start, size, _, struct
   stub_module *, tag)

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
};

/* A context is applied as (register | mask) ^ flip, so zeros leave the register alone.  */
struct context_bits {
    uint64_t mask;
    uint64_t flip;
};

/* Part of the stack frame of a function that enters run-time tags.  */
enum {
    STUB_FRAME_DEPTH = 14
};
struct stub_frame {
    uint64_t base; /* The register's value outside the function's own regions.  */
    uint64_t depth;
    uint64_t saved[STUB_FRAME_DEPTH];
};

/* A run-time tag: its level's number plus one, above its value in the register.  */
enum {
    TAG_LEVEL_SHIFT = REGISTER_CHECK_SHIFT
};

/* The modules of a process meet at its anchor: a page of STUB_PAGE bytes (see machine.h), followed
   by the registry.  They find it in /proc/self/maps by the empty file that is mapped on the page
   before.  */
#define ANCHOR_LABEL "tagprof-anchor-1"

/* A run-time tag in fewer bits, which are zero for none.  */
static inline uint32_t short_tag(uint64_t tag)
{
    const uint64_t level = (tag >> TAG_LEVEL_SHIFT) - 1;

    return level < REGISTER_LEVELS ? (uint32_t)level << FIELD_BITS | field_of(tag, (unsigned)level)
                                   : 0;
}

struct kept_code {
    uint64_t start;
    uint64_t size;
    uint32_t tag;    /* A short one.  */
    uint32_t number; /* Of this call of tagprof_map_code, from 1.  It is written last.  */
};

enum {
    KEPT_THREADS = 1 << 22, /* The most that Linux can number.  */
    KEPT_CODES = 1 << 18,
};

/* What a recorder that attaches later needs to know.  It is sparse, and private to its process.  */
struct kept_tags {
    int64_t id_offset; /* From the thread pointer to where libc keeps the thread's id, or 0.  */
    uint64_t code_count;
    struct kept_code codes[KEPT_CODES]; /* The latest, as a ring.  */
    uint16_t threads[KEPT_THREADS];     /* By id: the short tag from tagprof_set.  */
};

/* The agent sets the functions, and a recorder clears them when it leaves.  */
struct anchor {
    /* Each module also calls it once with STUB_LOAD and an address in its code.  */
    uint64_t (*agent)(const void *first, const void *second, enum stub_operation operation);

    /* For STUB_ENTER and STUB_LEAVE, with the caller's STACK pointer and its stub_frame's DEPTH. */
    void (*timer)(enum stub_operation operation, uint64_t tag, uintptr_t stack, uint64_t depth);

    /* For STUB_SET, where START is the thread's id, and STUB_MAP_CODE.  */
    void (*journal)(enum stub_operation operation, uint64_t tag, uint64_t start, uint64_t size);

    struct kept_tags *kept; /* Made on first use.  */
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

struct session_header {
    char token[SESSION_TOKEN_SIZE];
    uint64_t agent_offset;
    uint64_t agent_size;
};

typedef void agent_entry(struct anchor *anchor, int session);

#endif
