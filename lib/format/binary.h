/* An executable or shared library: its segments, build id and dictionary.  */
#ifndef TAGPROF_FORMAT_BINARY_H
#define TAGPROF_FORMAT_BINARY_H

#include "lib/format/dictionary.h"

#include <gelf.h>

struct binary_segment {
    GElf_Phdr header;
    const uint8_t *bytes; /* Read on first use.  */
};

struct binary {
    Elf *elf;
    ARRAY(struct binary_segment) segments; /* The loadable ones.  */
    struct cursor build_id;
    byte_array encoded;           /* The dictionary's bytes; empty without one.  */
    struct dictionary dictionary; /* Skimmed.  */
    number_array functions;
    bool has_read_functions;
};

/* Even on failure BINARY is usable, with whatever could be read, and is to be freed.  The
   descriptor must outlast it.  */
bool binary_open(struct binary *binary, int descriptor, struct failure *failure);
void binary_free(struct binary *binary);

/* The first lets go of the file, and keeps only the dictionary and the tables of segments and
   functions.  The second takes up the same file again.  */
void binary_suspend(struct binary *binary);
void binary_resume(struct binary *binary, int descriptor);

/* The file's SIZE bytes at ADDRESS, or null.  */
const uint8_t *binary_bytes(struct binary *binary, uint64_t address, size_t size);

/* The segment that holds ADDRESS, or null.  */
struct binary_segment *binary_segment_at(const struct binary *binary, uint64_t address);

/* The section called NAME, or null.  */
Elf_Scn *binary_section(const struct binary *binary, const char *name, GElf_Shdr *header);

/* The functions that have unwind information, by address.  */
const number_array *binary_functions(struct binary *binary);

/* The start of the last of those that does not start after ADDRESS, or 0.  */
uint64_t binary_function_start(struct binary *binary, uint64_t address);

#endif
