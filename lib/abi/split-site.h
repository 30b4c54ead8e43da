/* What the plugin and libtagprof-split agree on.  Compiled programs hold it, so a change needs a
   new SPLIT_ENTRY.

   An annotated call in a pipeline becomes

       frame = {arguments};
       graph = capture(graph, &site, &frame);
       if (!graph)
           the plain call;

   GRAPH is a variable of the function, and null while nothing is pending.  Before code that may
   touch the memory of a pending call comes `graph = load(graph, start, size)`, the same with
   `store`, or `graph = interrupt(graph, why)`.  At the pipeline's end it is `graph =
   evaluate(graph)`.

   Every member of these structures is one word, so that the plugin can write them as arrays.  */
#ifndef TAGPROF_ABI_SPLIT_SITE_H
#define TAGPROF_ABI_SPLIT_SITE_H

#include <stdint.h>

#define SPLIT_ENTRY(name) "__tagprof_split_1_" name

enum {
    SPLIT_PARAMETERS = 8,
    SPLIT_MOST_ARGUMENTS = 32,
    SPLIT_FRAME_ALIGNMENT = 64, /* The most that an argument may need.  */
};

/* With each, its parameters.  */
enum split_kind {
    SPLIT_VOID,    /* No result.  */
    SPLIT_VALUE,   /* `_`, and no pointer.  */
    SPLIT_POINTER, /* `_`: reads an array of unknown length.  */
    SPLIT_HANDLE,  /* `_`: leads to other pointers, and so may read anything.  */
    SPLIT_WHOLE,   /* A count.  */
    SPLIT_SIZE,    /* A count, and the most that a piece should have, or 0.  */
    SPLIT_ARRAY,   /* Those of enum split_array_parameter.  */
    SPLIT_REDUCE,  /* A count.  */
    SPLIT_USER,    /* Its own.  */
    SPLIT_UNKNOWN,
};

/* An array or a strided vector is a matrix of one column.  */
enum split_array_parameter {
    SPLIT_ROWS,
    SPLIT_COLUMNS,
    SPLIT_AXIS,
    SPLIT_STRIDE,
    SPLIT_WIDTH,
};

enum split_flag {
    SPLIT_MUT = 1 << 0,
    SPLIT_GENERIC = 1 << 1,   /* Its kind is the default, for when nothing is inferred.  */
    SPLIT_UNALIGNED = 1 << 2, /* A result whose pieces have unknown sizes.  */
    SPLIT_IS_POINTER = 1 << 3,
    SPLIT_IS_NEEDED = 1 << 4, /* Some parameter is computed from its value.  */
    SPLIT_OF_ITSELF = 1 << 5, /* It is its own type's only parameter.  */
    SPLIT_IN_PLACE = 1 << 6,  /* It is not in the frame but in its place, which may be pending.  */
    SPLIT_IN_OBJECT = 1 << 7, /* It points into its place.  */
};

enum split_operation {
    SPLIT_SUM,
    SPLIT_PRODUCT,
    SPLIT_MIN,
    SPLIT_MAX,
    SPLIT_NORM,
    SPLIT_AND,
    SPLIT_OR,
};

enum split_number {
    SPLIT_SIGNED,
    SPLIT_UNSIGNED,
    SPLIT_FLOATING,
};

/* An argument, or the result.  */
struct split_operand {
    const char *name;
    const struct tagprof_split_type *type; /* For SPLIT_USER.  */
    uintptr_t kind;
    uintptr_t flags;
    uintptr_t group;  /* The first operand with the same generic, or the same type as spelled.  */
    uintptr_t offset; /* In the frame, where each has a whole number of words.  */
    uintptr_t size;
    uintptr_t unit; /* The size of what it points to, or of each number in a reduction.  */
    uintptr_t operation;
    uintptr_t number;
    uintptr_t
        place_offset; /* Of a pointer in the frame.  A result goes there, unless it is null.  */
    uintptr_t place_size;
};

struct split_site {
    const char *callee;
    const char *caller;
    const char *file;
    uintptr_t line;
    uintptr_t frame_size;
    uintptr_t operand_count;              /* The arguments, and the result last.  */
    const struct split_operand *operands; /* That many for each of the callee's annotations.  */

    /* Returns the first annotation whose condition holds, or -1, and sets the parameters that it
       gives to each operand.  */
    intptr_t (*describe)(const void *frame, int64_t (*parameters)[SPLIT_PARAMETERS]);

    /* Makes the call, and puts its result in FRAME.  */
    void (*invoke)(void *frame);

    /* The functions of tagprof.h, which only code built with the plugin has.  */
    uint64_t (*intern)(const char *level, const char *name);
    void (*metadata)(const char *key, const char *value);
    void (*with_tag)(uint64_t tag, void (*work)(void *), void *data);

    /* The library's own, zero at first.  */
    uintptr_t tag;
    uintptr_t has_run;
    uintptr_t is_reported;
};

#endif
