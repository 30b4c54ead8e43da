/* The plain rules of .eh_frame and .debug_frame, by which nearly every frame finds its caller.
   libdw reads each once, and its module keeps it in a form that takes a few loads to apply.  */
#ifndef TAGPROF_RECORDER_PROCESS_FRAME_RULES_H
#define TAGPROF_RECORDER_PROCESS_FRAME_RULES_H

#include "runtime/recorder/process/module.h"

struct frame_rule {
    enum rule_kind {
        RULE_UNREAD,
        RULE_NONE,      /* The code has no unwind information.  */
        RULE_PLAIN,     /* The members below describe it.  */
        RULE_OUTERMOST, /* It has no caller.  */
        RULE_SIGNAL,    /* It is the code that a signal's handler returns to.  */
        RULE_INTRICATE  /* It needs more, as the PLT does; see frame-expressions.h.  */
    } kind;
    uint8_t base; /* The caller's stack pointer is this register plus OFFSET.  */
    uint8_t link; /* The register that has the return address, once the saved ones are back.  */
    uint8_t saved_count;
    int64_t offset;
    struct saved_register {
        uint8_t number;
        int32_t offset; /* From the caller's stack pointer.  */
    } saved[MACHINE_SAVED_REGISTERS];
};

/* All that libdw knows of the frame at ADDRESS in MODULE's file, to be freed; or null.  */
Dwarf_Frame *frame_read(struct module *module, uint64_t address);

/* The register that such rules know by this COLUMN, or -1 if it is none that is followed.  */
int register_of_column(uint64_t column);

/* The rule at ADDRESS in MODULE's file.  MODULE may be null.  */
const struct frame_rule *frame_rule_at(struct module *module, uint64_t address);

/* Replaces REGISTERS, which are those of a frame in COPY, with its caller's, by a plain RULE.
   False if that needs more of the stack than COPY has.  */
bool frame_rule_apply(const struct frame_rule *rule, const struct stack_copy *copy,
                      uint64_t *registers);

/* Reads the word that the thread had at ADDRESS.  False if that is outside COPY.  */
bool stack_copy_read(const struct stack_copy *copy, uint64_t address, uint64_t *value);

#endif
