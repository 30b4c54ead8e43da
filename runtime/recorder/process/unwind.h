/* Unwinding a copy of a thread's stack.  Most frames need only plain rules (frame-rules.h), and a
   few need expressions (frame-expressions.h).  One that has no rules is left by the code's own way
   out (epilogue.h), or by a frame pointer.  */
#ifndef TAGPROF_RECORDER_PROCESS_UNWIND_H
#define TAGPROF_RECORDER_PROCESS_UNWIND_H

#include "lib/abi/channel.h"
#include "runtime/recorder/process/process.h"

struct stack_frame {
    struct module *module; /* Null if the address is in no known mapping.  */
    uint64_t address;      /* In the module's file; for a caller, within its call.  */
    uint64_t pc;           /* In the process.  */
    uint64_t tags;         /* The tag register, as this frame has it.  */
    uint64_t sp;
    uint64_t fp;      /* These three are 0 if they are not known.  */
    bool interrupted; /* By the sample or by a signal, rather than in a call.  */
    bool in_detour;   /* ADDRESS is that of its site.  */
    const struct dictionary_function *function;
    const struct dictionary_range *range; /* Null outside instrumented code.  */
};

struct call_stack {
    ARRAY(struct stack_frame) frames; /* The innermost first.  */
    bool is_complete;
    bool is_in_hook; /* Of an allocator.  The frames of those are left out.  */
    bool is_strict;  /* No frame is to be guessed.  */
    bool wants_states;
    ARRAY(struct thread_state) states; /* If wanted, the registers of each interrupted frame.  */
};

/* Replaces STACK's frames with at least one and at most DEPTH.  */
void unwind(struct process *process, const struct stack_copy *sampled, size_t depth,
            struct call_stack *stack);

/* The same for a thread whose site or stub has called the agent, with one more frame for
   that.  False, with STACK unchanged, for any other.  */
bool unwind_from_agent(struct process *process, const struct stack_copy *sampled, size_t depth,
                       struct call_stack *stack);

/* Adds the frame that has these REGISTERS to the outer end of STACK.  */
void call_stack_add_caller(struct call_stack *stack, const struct process *process,
                           const uint64_t *registers, bool interrupted);

/* The address up to which a copy must reach for STACK to gain another frame, as far as can be told.
   For a frame without rules it may be any number.  */
uint64_t call_stack_needed_end(const struct call_stack *stack);

/* Makes a thread that has only the jump out of a detour left look as it will after that.  */
void finish_detour(const struct process *process, struct stack_copy *copy);

/* The tags in the register of the FIRST frame, or else of its nearest caller that has any.  0 if
   the stack is cut before that.  */
uint64_t call_stack_tags(const struct call_stack *stack, size_t first);

void call_stack_free(struct call_stack *stack);

#endif
