#include "lib/format/text.h"

#include <string.h>

bool text_read_line(FILE *in, byte_array *line)
{
    static const char mark[] = "\xef\xbb\xbf";
    int byte;

    line->count = 0;
    while ((byte = getc_unlocked(in)) != EOF && byte != '\n' && byte != '\r') {
        array_push(line, (uint8_t)byte);
        if (line->count == strlen(mark) && memcmp(line->items, mark, line->count) == 0)
            line->count = 0;
    }
    if (byte == '\r' && (byte = getc_unlocked(in)) != '\n')
        ungetc(byte, in);
    else if (byte == EOF && !line->count)
        return false;
    array_push(line, 0);
    return true;
}
