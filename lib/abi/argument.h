/* How an `argument` rule gets from a parameter to the name of a tag.  The plugin writes this, and
   the namer (runtime/stub/namer.c) of the same release reads it.  */
#ifndef TAGPROF_ABI_ARGUMENT_H
#define TAGPROF_ABI_ARGUMENT_H

#include <stdint.h>

enum argument_kind {
    ARGUMENT_TEXT, /* The address of characters, of which there are at most LONGEST.  */
    ARGUMENT_VIEW, /* The address of a std::string_view.  */
    ARGUMENT_SIGNED,
    ARGUMENT_UNSIGNED,
};

enum {
    ARGUMENT_STEPS = 8,
    LONGEST_ARGUMENT = 900
};

/* The value is an address, to which this adds OFFSET.  It then loads SIZE bytes, unless that is 0.
 */
struct __attribute__((packed)) argument_step {
    uint32_t offset;
    uint8_t size;
};

struct __attribute__((packed)) argument_enumerator {
    int64_t value;
    uint32_t name;
};

/* It is followed by its enumerators, in order of value, and then by texts.  Those are given as
   offsets from its start.  */
struct __attribute__((packed)) argument_form {
    uint8_t kind;
    uint8_t is_statement; /* The constants in a text are replaced by `?`.  */
    uint8_t step_count;
    struct argument_step steps[ARGUMENT_STEPS];
    uint32_t longest;
    uint32_t level;
    uint32_t enumerator_count;
};

#endif
