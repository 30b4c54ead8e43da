/* The bytes of the dictionary in an ELF file, linked or not.  */
#ifndef TAGPROF_FORMAT_OBJECT_H
#define TAGPROF_FORMAT_OBJECT_H

#include "lib/base/array.h"

#include <gelf.h>

/* Appends them to OUT.  In an object file, they are relocated as if its section N were at the
   address N << 32.  */
void object_read_dictionary(Elf *elf, byte_array *out);

#endif
