/* Names for addresses, from a process's /proc/self/maps and the files that it lists.  */
#ifndef TAGPROF_IMPORT_MAPPED_H
#define TAGPROF_IMPORT_MAPPED_H

#include "lib/import/import.h"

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

typedef ARRAY(struct mapped_file) mapped_array;

/* TEXT is changed, and must outlast the result.  */
mapped_array mapped_parse(char *text);

/* What is known of ADDRESS.  Its names last as long as FILES.  */
struct frame mapped_frame(mapped_array *files, uint64_t address);
void mapped_free(mapped_array *files);

#endif
