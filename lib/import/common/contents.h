/* A file's bytes, unpacked if they are gzipped, and as text.  */
#ifndef TAGPROF_IMPORT_COMMON_CONTENTS_H
#define TAGPROF_IMPORT_COMMON_CONTENTS_H

#include "lib/base/array.h"
#include "lib/base/failure.h"

#include <zlib.h>

/* A zeroed one is empty.  */
struct contents {
    gzFile file;
    byte_array bytes; /* A zero follows them.  */
    bool is_whole;
    bool is_plain; /* A regular file, not gzipped.  */

    /* After contents_decode: without colours or a byte-order mark, and in UTF-8 if it had one.  */
    char *text;
    size_t length;
    bool had_mark;
    char *converted;
};

/* Reads enough of PATH to tell its format.  The messages of these do not name the file.  */
bool contents_open(struct contents *contents, const char *path, struct failure *failure);
bool contents_read_rest(struct contents *contents, struct failure *failure);
bool contents_decode(struct contents *contents, struct failure *failure);
bool contents_start_with(const struct contents *contents, const void *magic, size_t size);
void contents_free(struct contents *contents);

/* Appends what a zlib or gzip stream holds to OUT, and a zero that is not counted.  */
bool unpack(const uint8_t *bytes, size_t size, byte_array *out, struct failure *failure);

#endif
