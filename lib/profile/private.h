/* The tables that only lib/profile sees.  */
#ifndef TAGPROF_PROFILE_PRIVATE_H
#define TAGPROF_PROFILE_PRIVATE_H

#include "lib/profile/select.h"

/* The facts of a place are a list, from the highest metric down.  */
struct stored_fact {
    union {
        uint64_t whole;
        double real; /* For ROLE_MEASURE.  */
    } self;
    double total;
    uint32_t metric;
    uint32_t next; /* Its number plus one, or 0.  */
};

struct profile_tables {
    /* facts.c */
    struct table places; /* With the number of the first fact of each, plus one.  */
    ARRAY(struct stored_fact) facts;
    index_array without_address; /* For each code that has been met, plus one.  */

    /* fold.c */
    struct table thread_classes; /* With the thread that stands for each, plus one.  */
    index_array coarse_codes;    /* For each code that has been met, plus one.  */
    index_array folded_tags;     /* The same for each set of tags.  */
    uint32_t rejected_tags; /* The set that stands for those that are not selected, plus one.  */
    size_t readings;

    /* names.c */
    struct table files;         /* By path, with the name that was written for it.  */
    struct table functions;     /* By name, module and file.  */
    struct table linkage_names; /* Of the functions whose names were demangled.  */
    uint32_t named_codes;       /* How many codes, files and functions the labels below are for.  */
    uint32_t named_things;
    struct table labels; /* Of the files and functions that need more than their names.  */
    struct table paths;  /* By label.  */
    struct table merged; /* The names whose functions are not told apart.  */
};

/* The code that CODE and its callers become when CHANGE is applied to each.  CACHE remembers.  */
uint32_t profile_map_code(struct profile *profile, uint32_t code, void (*change)(struct code *),
                          index_array *cache);

#endif
