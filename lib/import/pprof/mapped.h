/* Names for addresses, from a process's /proc/self/maps and the files that it lists.  */
#ifndef TAGPROF_IMPORT_PPROF_MAPPED_H
#define TAGPROF_IMPORT_PPROF_MAPPED_H

#include "lib/import/common/import.h"

#include <elfutils/libdwfl.h>

struct mapped_file {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t inode;
    const char *path;
    bool is_tried;
    Dwfl *session;
    Dwfl_Module *module; /* Null unless the very file is still there.  */
};

struct mappings {
    ARRAY(struct mapped_file) files;
    struct table frames; /* Those that were asked for.  */
};

/* TEXT is changed, and must outlast the result.  */
struct mappings mapped_parse(char *text);

/* What is known of ADDRESS.  Without a function's name, it is its own.  */
struct frame mapped_frame(struct import *import, struct mappings *mappings, uint64_t address,
                          bool is_return);
void mapped_free(struct mappings *mappings);

#endif
