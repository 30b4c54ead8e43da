/* Unwinding a frame that has no unwind information, as hand-written assembly often has none.

   A function must give its caller's registers back before it returns.  So this finds a path from
   the frame's address to a return, and carries out the moves of whole registers along it.  */
#ifndef TAGPROF_RECORDER_PROCESS_EPILOGUE_H
#define TAGPROF_RECORDER_PROCESS_EPILOGUE_H

#include "runtime/recorder/process/process.h"

/* Replaces REGISTERS, which are those of a frame in COPY, with its caller's; those that are lost
   become 0.  False unless that leads to a return address, further up in COPY.  */
bool unwind_by_epilogue(const struct process *process, const struct stack_copy *copy,
                        uint64_t *registers);

/* The same for all the frames of the agent, up to what called that.  False if it is not in there.
 */
bool unwind_agent(const struct process *process, const struct stack_copy *copy,
                  uint64_t *registers);

/* How far below its frame pointer the function at ADDRESS in MODULE has its stack pointer there, at
   the least.  */
uint64_t least_frame_depth(struct module *module, uint64_t address);

/* Whether a function can return to ADDRESS in PROCESS: a call ends there, or a signal's handler
   does.  Sets *CALLEE to where that call goes in its file, or to 0 if the code does not say.  */
bool is_return_address(const struct process *process, uint64_t address, uint64_t *callee);

#endif
