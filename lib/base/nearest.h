/* The names that a user may have meant, for a message about a name that matched nothing.

       struct nearest nearest = {.wanted = "jion"};
       for (each name) nearest_offer(&nearest, name);
       FAIL(failure, "there is no 'jion'%s", nearest_hint(&nearest));  */
#ifndef TAGPROF_BASE_NEAREST_H
#define TAGPROF_BASE_NEAREST_H

#include <stddef.h>

enum {
    NEAREST_COUNT = 3,
    NEAREST_NAME_SIZE = 120
};

/* It owns no memory.  */
struct nearest {
    const char *wanted;
    size_t count;
    struct near_name {
        size_t distance;
        char text[NEAREST_NAME_SIZE];
    } names[NEAREST_COUNT + 1]; /* The nearest first.  The last is room for a new one.  */
    char hint[NEAREST_COUNT * (NEAREST_NAME_SIZE + 4) + 32];
};

/* Keeps a copy of NAME if it is among the nearest so far.  A name may be offered many times.  */
void nearest_offer(struct nearest *nearest, const char *name);

/* The end of a sentence, such as "; the nearest are 'join', 'main'"; empty if none was offered.  */
const char *nearest_hint(struct nearest *nearest);

#endif
