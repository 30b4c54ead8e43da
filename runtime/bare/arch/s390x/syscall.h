#ifndef TAGPROF_BARE_S390X_SYSCALL_H
#define TAGPROF_BARE_S390X_SYSCALL_H

#include <sys/syscall.h>

/* mmap takes the address of its arguments.  */
static inline long system_call(long number, long a, long b, long c, long d, long e, long f)
{
    long block[6];

    if (number == SYS_mmap) {
        block[0] = a, block[1] = b, block[2] = c, block[3] = d, block[4] = e, block[5] = f;
        a = (long)block;
    }

    register long call __asm__("r1") = number;
    register long first __asm__("r2") = a;
    register long second __asm__("r3") = b;
    register long third __asm__("r4") = c;
    register long fourth __asm__("r5") = d;
    register long fifth __asm__("r6") = e;
    register long sixth __asm__("r7") = f;

    __asm__ volatile("svc 0"
                     : "+d"(first)
                     : "d"(call), "d"(second), "d"(third), "d"(fourth), "d"(fifth), "d"(sixth)
                     : "memory");
    return first;
}

/* Its register is one that the caller must get back, so the code that jumps to an entry leaves it
   in the save area instead.  */
#define FIFTH_ARGUMENT(parameter) (*(__typeof__(parameter) *)(CALLER_STACK + 16))

#endif
