/* What the recorder needs from each instruction set.  */
#ifndef TAGPROF_RECORDER_ARCH_H
#define TAGPROF_RECORDER_ARCH_H

#include "lib/abi/channel.h"
#include "lib/format/binary.h"

#include <string.h>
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

/* If the code at ADDRESS is the kernel's way back from a signal's handler, sets REGISTERS from the
   frame that starts the STACK.  A machine whose way back has unwind information need not.  */
bool arch_leave_handler(struct binary *binary, uint64_t address, struct cursor stack,
                        uint64_t *registers);

/* Whether the code at PC is the kernel's way into a signal's handler.  Most machines have none.  */
bool arch_enters_handler(pid_t tid, uint64_t pc);

/* These act on a stopped thread.  */
bool arch_read_registers(pid_t tid, uint64_t *registers);
uint64_t arch_slab_base(pid_t tid);
bool arch_set_slab_base(pid_t tid, uint64_t base);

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

/* Room for a back end's own structure.  */
struct saved_registers {
    uint64_t words[600];
};

bool arch_is_in_system_call(pid_t tid);
bool arch_start_errand(pid_t tid, const struct errand *errand, struct saved_registers *saved);

/* At a stop for a system call: whether that is the one that restores the signal mask.  */
bool arch_errand_is_done(pid_t tid, const struct errand *errand, int64_t *result);

/* Puts the thread back as it was, but for its slab base.  */
void arch_end_errand(pid_t tid, const struct saved_registers *saved);

/* Why the functions that make code for a site fail.  */
#define UNEXPECTED_CODE "its code is not what its dictionary describes"

/* How a module's sites get at their thread's sheet; see lib/abi/sheet.h.  */
struct sheet_access {
    uint64_t head;    /* That of the fallback slab.  */
    uint64_t settler; /* The agent's hook.  */
    bool by_offset;
    uint32_t capacity; /* If some sheets are too small for the module, what it needs; or 0.  */
};

/* What a site or a turn is to do.  */
struct site_plan {
    uint64_t address;
    enum site_kind kind;
    struct site_needs needs;
    uint64_t counter; /* Its address in the fallback slab, or 0 for none.  */
    uint32_t reg;
    bool settles; /* It first sees to its thread's sheet, for this reason.  */
    enum settling reason;
    uint32_t way;
};

/* A settling word of 24 bits, for a back end whose sites have no ways.  They are told apart by
   their addresses instead.  */
static inline uint32_t word_by_address(const struct site_plan *plan)
{
    return settling_word(plan->reason, false, (uint32_t)(plan->address / 4)) & 0xffffff;
}

/* The code at a site.  */
struct site_code {
    uint64_t address;
    uint64_t target; /* Where control goes from it.  */
    bool is_call;
    uint8_t size;
    uint8_t bytes[46];
};

/* A stretch of an annex, from START to the next one.  */
struct detour {
    uint64_t start;
    uint64_t site;
    uint64_t target; /* If all that is left is the jump to there; otherwise 0.  */
    uint32_t pushed; /* The bytes by which the stack has grown since the site.  */
    bool is_call;
};

typedef ARRAY(struct detour) detour_array;

/* Its START and the addresses in its DETOURS are as in the module's file, but for their own starts,
   which are in CODE.  That begins with the settler's address.  */
struct annex {
    uint64_t start;
    byte_array *code;
    detour_array *detours;
};

/* The address of a hook, from those that CODE starts with.  */
static inline uint64_t hook_in(const byte_array *code, size_t index)
{
    uint64_t hook;

    memcpy(&hook, code->items + index * sizeof hook, sizeof hook);
    return hook;
}

/* Cuts so many BYTES off the top of COPY.  False if it has fewer.  */
static inline bool stack_copy_pop(struct stack_copy *copy, size_t bytes)
{
    if (copy->state.stack_size < bytes)
        return false;
    copy->state.registers[MACHINE_SP] += bytes;
    copy->state.stack_size -= bytes;
    copy->bytes += bytes;
    return true;
}

static inline void annex_mark(struct annex *annex, const struct site_code *site, uint32_t pushed,
                              bool is_way_out)
{
    array_push(annex->detours, {annex->code->count, site->address, is_way_out ? site->target : 0,
                                pushed, site->is_call});
}

/* sites.c */

/* Whether a thread's base can be moved without a system call, and whether an offset is faster.  */
bool arch_can_move_base(void);
extern const bool arch_has_offsets;

/* Whether a thread at ADDRESS in FUNCTION is in the middle of a site, and has a sheet's offset in
   one of its REGISTERS for the rest of that to use.  */
bool arch_holds_offset(const struct dictionary_function *function, uint64_t address,
                       const uint64_t *registers);

/* The most that PLAN adds to its annex.  */
size_t arch_detour_size(const struct sheet_access *access, const struct site_plan *plan);

/* Reads the CODE that is there while the site is off.  False if the module has no such site.  */
bool arch_find_site(struct binary *binary, const struct site_plan *plan, struct site_code *code);

/* Changes that to the code that it has while it is on.  False if something is out of its reach.  */
bool arch_make_site(const struct sheet_access *access, const struct site_plan *plan,
                    struct annex *annex, struct site_code *code);

/* code.c */
extern const uint64_t arch_jump_reach;
extern const uint8_t arch_breakpoint[]; /* As debuggers write it.  */
extern const size_t arch_breakpoint_size;

struct site_patch {
    struct code_patch on;
    struct code_patch off;
};

struct timer_step {
    uint64_t site;
    uint32_t word; /* See timing_word.  */
};

/* Makes the PATCH for a timer's site, whose COUNT STEPS it adds to an ANNEX that starts with the
   addresses of the agent's hooks for timers and for probes, and would be at START.  A step or a
   probe takes at most this much.  */
enum {
    CALL_SIZE = 128
};
bool arch_make_timer(struct binary *binary, const struct timer_step *steps, size_t count,
                     uint64_t start, byte_array *annex, struct site_patch *patch);
bool arch_make_probe(struct binary *binary, const struct dictionary_value *probe, uint32_t table,
                     const struct sheet_access *access, uint64_t start, byte_array *annex,
                     struct site_patch *patch);

/* Makes a thread in a detour look as it did at its site.  */
void arch_leave_detour(struct stack_copy *copy, const struct detour *detour);

/* Whether ADDRESS is in a short loop with the instruction that tells a processor that it spins.  */
bool arch_is_in_spin_loop(struct binary *binary, uint64_t address);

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
    } items[MACHINE_MOVES];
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

#endif
