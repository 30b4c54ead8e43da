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

static inline bool failed(long result)
{
    return result < 0 && result > -4096;
}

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
