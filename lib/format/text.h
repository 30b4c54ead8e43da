/* Reading the text files that people edit and pass around.  */
#ifndef TAGPROF_FORMAT_TEXT_H
#define TAGPROF_FORMAT_TEXT_H

#include "lib/base/array.h"

#include <stdbool.h>
#include <stdio.h>

/* Replaces LINE with the next one of IN, as a string without its end.  That may be LF, CRLF or CR,
   and a byte-order mark before it is dropped.  False at the end of the file, or on an error.  */
bool text_read_line(FILE *in, byte_array *line);

#endif
