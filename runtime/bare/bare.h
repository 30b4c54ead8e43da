/* For the code that runs inside users' programs.  It uses no C library, since there may be none
   yet and the program must not notice it: errno, locks and the heap are left alone.  */
#ifndef TAGPROF_BARE_H
#define TAGPROF_BARE_H

#include "syscall.h" /* From arch/.  */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

/* Makes a system call, and yields its result or a negated errno.  */
#define SYSTEM_CALLER system_call
#define SYSTEM(...) SYSTEM_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_PADDED(name, a, b, c, d, e, f, ...) \
    SYSTEM_CALLER(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* The function at an image's first byte.  */
#define IMAGE_ENTRY __attribute__((section(".text.entry"), used))

/* The stack pointer of the caller of the function that this is written in.  */
#define CALLER_STACK ((char *)__builtin_dwarf_cfa() - MACHINE_CFA_OFFSET)

/* A back end may have its own ways to pass an entry its fifth argument, and to jump to a FUNCTION
   of another module.  */
#ifndef FIFTH_ARGUMENT
#define FIFTH_ARGUMENT(parameter) (parameter)
#endif
#ifndef TAIL_CALL
#define TAIL_CALL(function, a, b, c) function(a, b, c)
#endif

static inline bool failed(long result)
{
    return result < 0 && result > -4096;
}

#ifndef HAS_OWN_COPY
static inline void copy_bytes(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = ((const char *)from)[i];
}
#endif

static inline size_t text_length(const char *text)
{
    size_t length = 0;

    while (text[length])
        length++;
    return length;
}

static inline int hex_digit(char digit)
{
    return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

static inline bool same_bytes(const void *left, const void *right, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (((const char *)left)[i] != ((const char *)right)[i])
            return false;
    return true;
}

#endif
