/* Writes indented C in which every line is attributed, by #line, to a line of the plan. */

#ifndef WRITER_H
#define WRITER_H

#include <stdio.h>

struct writer {
    FILE *file;
    const char *origin;
    int depth;
};

/* Names the file that the lines written from now on come from. */
void write_origin(struct writer *out, const char *path);

/* Writes one line of C for the plan's line LINE. A brace at either end of FORMAT indents. */
__attribute__((format(printf, 3, 4))) void write_code(struct writer *out, int line,
                                                      const char *format, ...);

/* Open and close a tagged region. NAME must need no escapes in a C string. */
void write_begin(struct writer *out, const char *level, const char *name);
void write_end(struct writer *out, const char *level);

/* A task is a piece of an operator's work, and is known by its NAME and ID. This opens its region.
 */
void write_task(struct writer *out, const char *name, int id);

/* Says that a task was made from the operator at the plan's line LINE. */
void write_link(struct writer *out, const char *task, int id, const char *operator_name, int line);

/* Says that the operator at the line FROM passes its rows to the one at TO. */
void write_flow(struct writer *out, const char *from_name, int from, const char *to_name, int to);

#endif
