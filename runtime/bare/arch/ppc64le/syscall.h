#ifndef TAGPROF_BARE_PPC64LE_SYSCALL_H
#define TAGPROF_BARE_PPC64LE_SYSCALL_H

/* The kernel flags an error, and gives its number as it is.  */
static inline long system_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long call __asm__("r0") = number;
    register long first __asm__("r3") = a;
    register long second __asm__("r4") = b;
    register long third __asm__("r5") = c;
    register long fourth __asm__("r6") = d;
    register long fifth __asm__("r7") = e;
    register long sixth __asm__("r8") = f;

    __asm__ volatile("sc\n\tbns 1f\n\tneg 3, 3\n1:"
                     : "+r"(call), "+r"(first), "+r"(second), "+r"(third), "+r"(fourth),
                       "+r"(fifth), "+r"(sixth)
                     :
                     : "r9", "r10", "r11", "r12", "ctr", "xer", "cr0", "memory");
    return first;
}

/* GCC jumps only to functions that it takes to share its table of contents, as it does this one. */
#define TAIL_CALL(function, a, b, c) jump_to(a, b, c, (const void *)(function))
static __attribute__((noipa, unused)) unsigned long jump_to(const void *a, const void *b, int c,
                                                            const void *function)
{
    register unsigned long result __asm__("r3");

    (void)a, (void)b, (void)c, (void)function;
    __asm__ volatile("mr 12, 6\n\tmtctr 12\n\tbctr" : "=r"(result));
    return result;
}

#endif
