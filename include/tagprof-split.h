/* Split annotations: what a program needs for split types of its own, and to set up the workers.
   Pipelines that use only the built-in types need no header.  Without -fplugin=tagprof.so this
   needs no library.  See tagprof-split(7).  */
#ifndef TAGPROF_SPLIT_H
#define TAGPROF_SPLIT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    TAGPROF_SPLIT_PARAMETERS = 8
};

struct tagprof_split_size {
    size_t elements;     /* Of the kind that START and END count, such as rows.  */
    size_t element_size; /* In bytes.  */
    const void *memory;  /* With BYTES, a range that holds them all.  */
    size_t bytes;
};

/* Each VALUE and PIECE points to an object of the parameter's own type: for a `struct image *`,
   it is a `struct image **`.  Each PARAMETERS has TAGPROF_SPLIT_PARAMETERS numbers.

   `split` and `finish` run on several threads at once, each with a range of its own.  A function
   that is not needed may be null.  */
struct tagprof_split_type {
    /* PARAMETERS holds the annotation's arguments, with pointers as integers, and then zeros.  This
       may replace them.  Two values have the same split type if their parameters are equal.  */
    void (*construct)(int64_t *parameters);

    /* Needed for arguments.  It may read the value's shape, but not its elements, which a captured
       call may have yet to write.  So may `construct`.  */
    void (*size)(const void *value, const int64_t *parameters, struct tagprof_split_size *size);

    /* Needed for arguments.  Makes PIECE a view or a copy of the elements from START up to END.  */
    void (*split)(const void *value, const int64_t *parameters, size_t start, size_t end,
                  void *piece);

    /* Needed for results.  Makes VALUE of an array of COUNT results, at least two, in order, and
       frees those.  */
    void (*merge)(void *value, const int64_t *parameters, void *pieces, size_t count);

    /* Frees what `split` made, once the stage's calls have had it.  If it is a copy and
       IS_WRITTEN, this also copies it back.  */
    void (*finish)(const void *value, const int64_t *parameters, size_t start, size_t end,
                   void *piece, int is_written);
};

/* TAGPROF_SPLIT_TYPE(Name) = {...}; defines a split type for the annotations that follow.  */
#define TAGPROF_SPLIT_TYPE(name) \
    static const struct tagprof_split_type name __attribute__((__unused__))

#ifdef __TAGPROF__

/* These override TAGPROF_SPLIT_THREADS and TAGPROF_SPLIT_BATCH for the whole process, and 0 undoes
   that.  The thread that runs a pipeline is one of the THREADS.  */
void tagprof_split_set_threads(size_t threads);
void tagprof_split_set_batch(size_t elements);

#else

#define tagprof_split_set_threads(threads) ((void)(threads))
#define tagprof_split_set_batch(elements) ((void)(elements))

#endif

#ifdef __cplusplus
}
#endif

#endif
