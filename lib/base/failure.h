/* The one way to report an error: a function returns false or null and describes the cause in
   its caller's failure.  Only tools/ prints it.  */
#ifndef TAGPROF_BASE_FAILURE_H
#define TAGPROF_BASE_FAILURE_H

#include <stdbool.h>

struct failure {
    char message[1024];
};

/* The arguments may include FAILURE's own message, to put a file's name before it.  */
void failure_set(struct failure *failure, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Sets the message, and is false.  */
#define FAIL(failure, ...) (failure_set((failure), __VA_ARGS__), false)

#endif
