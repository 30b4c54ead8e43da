/* A string that is built piece by piece.  */
#ifndef TAGPROF_OUTPUT_BUFFER_H
#define TAGPROF_OUTPUT_BUFFER_H

#include "lib/base/array.h"

/* Its items are the string, or null until it has a piece.  Its count is the string's length.  */
typedef ARRAY(char) text_buffer;

/* Appends a piece, with SEPARATOR before it unless it is the first.  */
void buffer_add(text_buffer *buffer, const char *separator, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
