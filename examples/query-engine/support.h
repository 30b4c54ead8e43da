/* Errors and memory. The engine is a short-lived command, so every error ends it. */

#ifndef SUPPORT_H
#define SUPPORT_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Prints a message after the program's name, and exits with status 1. */
__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);

/* Like calloc and reallocarray, but they never return null. */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);
__attribute__((returns_nonnull)) void *resize(void *memory, size_t count, size_t size);

#endif
