/* The rules of frames that are not plain: they have DWARF expressions, or keep one register in
   another.  Such are the PLT, realigned stacks, and the way back from a signal's handler.  */
#ifndef TAGPROF_RECORDER_PROCESS_FRAME_EXPRESSIONS_H
#define TAGPROF_RECORDER_PROCESS_FRAME_EXPRESSIONS_H

#include "runtime/recorder/process/module.h"

/* Replaces REGISTERS, which are those of a frame in COPY at ADDRESS in MODULE's file, with its
   caller's; those that are lost become 0.  False if the caller cannot be found.  */
bool frame_evaluate(struct module *module, uint64_t address, const struct stack_copy *copy,
                    uint64_t *registers);

#endif
