/* Diverting a function to the agent at its entry.  */

#ifndef TAGPROF_RECORDER_ARCH_ENTRIES_H
#define TAGPROF_RECORDER_ARCH_ENTRIES_H

#include "runtime/recorder/arch/arch.h"

/* Some added code, which is in the state of the instruction at ORIGINAL.  */
struct stand_in {
    uint64_t start;
    uint64_t end;
    uint64_t original;
};

typedef ARRAY(struct stand_in) stand_in_array;

/* The diverting of some of a module's functions.  Addresses are the process's.  */
struct diversions {
    struct binary *binary;
    uint64_t bias;
    uint64_t annex; /* Where CODE is to be mapped.  */
    byte_array *code;
    patch_array patches;
    stand_in_array stand_ins;
};

struct diversion {
    uint64_t function; /* In the module's file.  */
    uint64_t size;
    uint64_t hook; /* It gets a fifth argument that runs the function, and then this sixth.  */
    uint64_t sixth;
    uint64_t wrapper; /* See MACHINE_WRAPPER.  */
};

enum {
    DIVERSION_SIZE = 160 /* The most that one adds to the code.  */
};

extern const uint64_t arch_diversion_reach; /* No patch for one changes more bytes.  */

/* Returns that fifth argument, or 0 if the function's first instructions cannot be moved.  */
uint64_t arch_divert(struct diversions *diversions, const struct diversion *diversion);

/* Notes that the code from START on stands in for the instruction at ORIGINAL in the file.  */
static inline void note_stand_in(struct diversions *diversions, uint64_t start, uint64_t original)
{
    array_push(&diversions->stand_ins,
               {start, diversions->annex + diversions->code->count, diversions->bias + original});
}

#endif
