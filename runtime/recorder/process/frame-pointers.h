/* Unwinding by frame pointers.  Each points to two words: the caller's frame pointer, and the
   return address.  Optimised code has other uses for that register, so it is followed only where
   the unwind rules, or the call at the return address, bear it out.  */
#ifndef TAGPROF_RECORDER_PROCESS_FRAME_POINTERS_H
#define TAGPROF_RECORDER_PROCESS_FRAME_POINTERS_H

#include "runtime/recorder/process/unwind.h"

/* The return addresses that the kernel found by following frame pointers, the innermost first.  */
struct return_chain {
    const uint64_t *items;
    size_t count;
};

/* Replaces REGISTERS, which are those of FRAME in COPY, with its caller's; those that are lost
   become 0.  False if FRAME does not seem to have a frame pointer, or COPY does not reach it.  */
bool unwind_by_frame_pointer(const struct process *process, const struct stack_copy *copy,
                             const struct stack_frame *frame, uint64_t *registers);

/* For a COPY that came without the frame pointer, and whose STACK ends at a frame that needs it:
   the first value above AFTER that it may have, or 0.  */
uint64_t guess_frame_pointer(const struct process *process, const struct stack_copy *copy,
                             const struct call_stack *stack, uint64_t after);

/* Adds to STACK, which was unwound to the end of COPY, the callers that CHAIN has beyond that.  */
void unwind_by_chain(const struct process *process, const struct stack_copy *copy,
                     struct return_chain chain, struct call_stack *stack);

#endif
