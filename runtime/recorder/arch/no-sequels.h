/* For the calls.c of a back end that has no sequels, where an interrupted wait starts again as it
   was.  */
#ifndef TAGPROF_RECORDER_ARCH_NO_SEQUELS_H
#define TAGPROF_RECORDER_ARCH_NO_SEQUELS_H

#include "runtime/recorder/arch/calls.h"

__asm__(".section .rodata\n"
        ".balign 4\n"
        ".globl arch_sequel_code, arch_sequel_code_end\n"
        "arch_sequel_code:\n"
        "arch_sequel_code_end:\n"
        ".previous\n");

bool arch_read_call(pid_t tid, struct system_call *call)
{
    (void)tid, (void)call;
    return false;
}

bool arch_write_call(pid_t tid, const struct system_call *call)
{
    (void)tid, (void)call;
    return false;
}

#endif
