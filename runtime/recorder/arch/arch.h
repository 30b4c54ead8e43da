/* What the recorder needs from each instruction set.  */
#ifndef TAGPROF_RECORDER_ARCH_H
#define TAGPROF_RECORDER_ARCH_H

#include "lib/abi/channel.h"
#include "lib/format/binary.h"

#include <sys/types.h>

/* A thread's registers, and a copy of the top of its stack.  */
struct stack_copy {
    struct thread_state state;
    const uint8_t *bytes;
    bool is_in_call; /* So that its address is a return address.  */
    size_t below;    /* How much of the red zone comes before BYTES.  */
};

struct code_patch {
    uint64_t address; /* In the module's file.  */
    struct patch content;
};

typedef ARRAY(struct code_patch) patch_array;

/* registers.c */
extern const uint64_t arch_sampled_registers;
void arch_order_sampled_registers(const uint64_t *sampled, uint64_t *registers);

/* These act on a stopped thread.  */
bool arch_read_registers(pid_t tid, uint64_t *registers);
uint64_t arch_slab_base(pid_t tid);
bool arch_set_slab_base(pid_t tid, uint64_t base);

struct pending_call {
    uint64_t pc; /* 0 if there is none.  */
    uint64_t argument;
};

/* Has a system call that the stop made fail with EINTR start again.  The first notes, before the
   thread is told to stop, whatever the kernel will have forgotten of that call.  */
struct pending_call arch_note_system_call(pid_t tid);
void arch_hide_interruption(pid_t tid, const struct pending_call *call);

/* errand.c: has a stopped thread make a call by way of this code, which then restores its signal
   mask and its registers from its stack.  So the thread needs no help to get back.  */
extern const uint8_t arch_errand_code[], arch_errand_code_end[];

struct errand {
    uint64_t code;     /* Where the process has it.  */
    uint64_t function; /* Or 0, for the system call of this NUMBER.  */
    uint64_t number;
    uint64_t arguments[6];
    const char *text; /* If there is one, its copy's address is the first argument.  */
};

struct saved_registers {
    uint64_t words[40];
};

bool arch_is_in_system_call(pid_t tid);
bool arch_start_errand(pid_t tid, const struct errand *errand, struct saved_registers *saved);

/* At a stop for a system call: whether that is the one that restores the signal mask.  */
bool arch_errand_is_done(pid_t tid, const struct errand *errand, int64_t *result);

/* Puts the thread back as it was, but for its slab base.  */
void arch_end_errand(pid_t tid, const struct saved_registers *saved);

/* code.c */
extern const uint64_t arch_jump_reach;

/* Whether SITE counts by way of its module's annex, rather than inline.  */
bool arch_has_detour(const struct dictionary_site *site);

/* Why the functions that make code for a site fail.  */
#define UNEXPECTED_CODE "its code is not what its dictionary describes"

struct site_patch {
    struct code_patch on;
    struct code_patch off;
    uint8_t detour[DETOUR_SIZE];
    bool is_call;
    uint64_t target; /* Where the detour leads, */
    uint8_t way_out; /* by the jump that is this far into it.  */
};

/* Makes the code for SITE, given where its COUNTER is and, as an address in the file, where its
   DETOUR would go.  False if the module has no such site.  */
bool arch_make_site(struct binary *binary, const struct dictionary_site *site, uint64_t counter,
                    uint64_t detour, struct site_patch *patch);

struct timer_step {
    uint64_t site;
    uint32_t word; /* See timing_word.  */
};

/* The same for a timer's site, whose COUNT STEPS it adds to an ANNEX that starts with the addresses
   of the agent's hooks for timers and for probes, and would be at START.  A step or a probe takes
   at most this much.  */
enum {
    CALL_SIZE = 96
};
bool arch_make_timer(struct binary *binary, const struct timer_step *steps, size_t count,
                     uint64_t start, byte_array *annex, struct site_patch *patch);
bool arch_make_probe(struct binary *binary, const struct dictionary_value *probe, uint32_t table,
                     uint64_t start, byte_array *annex, struct site_patch *patch);

/* Whether a signal can come between an increment's load and its store.  */
bool arch_increment_is_interruptible(void);

/* Reads a counted loop's SLOT, in a frame of COPY that has these REGISTERS.  */
bool arch_read_loop_slot(const struct stack_copy *copy, const uint64_t *registers, uint32_t slot,
                         uint64_t *value);

/* Makes a thread in a detour look as it did at the SITE.  */
void arch_leave_detour(struct stack_copy *copy, uint64_t site, bool is_call);

struct instruction_count {
    uint64_t count;
    bool branches_within; /* Or has bytes that are no instruction.  */
    bool ends_in_branch;
};

/* Counts the instructions that run when control goes through SIZE bytes of CODE.  */
struct instruction_count arch_count_instructions(const uint8_t *code, size_t size, bool is_padding);

/* moves.c: what an instruction does with whole registers, in DWARF's numbering.  */
enum {
    NOT_A_REGISTER = UINT8_MAX
};

struct register_moves {
    size_t count;
    struct register_move {
        enum move_kind {
            MOVE_SUM,  /* REG becomes BASE + OFFSET.  */
            MOVE_LOAD, /* It is loaded from that address, or stored there.  */
            MOVE_STORE
        } kind;
        uint8_t reg;
        uint8_t base; /* NOT_A_REGISTER if the sum is not known.  */
        int64_t offset;
    } items[3];
};

static inline void add_register_move(struct register_moves *moves, enum move_kind kind, uint8_t reg,
                                     uint8_t base, int64_t offset)
{
    if (reg != NOT_A_REGISTER)
        moves->items[moves->count++] = (struct register_move){kind, reg, base, offset};
}

/* Those of the instruction that is the SIZE bytes of CODE, in their order.  It has none unless it
   is a plain move, push, pop, addition or return.  */
struct register_moves arch_register_moves(const uint8_t *code, size_t size);

/* hooks.c: finds where BINARY, loaded with BIAS, makes the system calls that start and end threads
   and processes. Adds to CODE, which is to be mapped at PAGE, trampolines that call the agent's
   HOOK there, and to PATCHES the jumps to them.  */
void arch_hook_system_calls(struct binary *binary, uint64_t bias, uint64_t page, uint64_t hook,
                            byte_array *code, patch_array *patches);

#endif
