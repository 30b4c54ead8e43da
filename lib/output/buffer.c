#include "lib/output/buffer.h"

#include <stdio.h>
#include <string.h>

void buffer_add(text_buffer *buffer, const char *separator, const char *format, ...)
{
    const char *before = buffer->items ? separator : "";
    va_list arguments;

    va_start(arguments, format);
    char *piece = memory_vformat(format, arguments);
    va_end(arguments);

    const size_t length = strlen(before) + strlen(piece);
    array_reserve(buffer, length + 1);
    snprintf(buffer->items + buffer->count, length + 1, "%s%s", before, piece);
    buffer->count += length;
    free(piece);
}
