/* A thread's table of the most frequent values at one probe, which lies among its counters.

   It is Metwally's Space-Saving, in sets.  A value that is not in its set takes the place of the
   rarest one there, with that one's count, which it keeps as its DOUBT.  So a value occurred at
   least COUNT - DOUBT times, and no value of a set is short by more than the set's least count.  */
#ifndef TAGPROF_ABI_VALUE_TABLE_H
#define TAGPROF_ABI_VALUE_TABLE_H

#include <stdint.h>

enum {
    VALUE_SET_BITS = 3,
    VALUE_SETS = 1 << VALUE_SET_BITS,
    VALUE_WAYS = 4,
    VALUE_HASH = 0x61c88647 /* The top bits of a value's 32-bit product with this choose its set. */
};

struct value_entry {
    uint64_t value;
    uint64_t count;
    uint64_t doubt;
};

struct value_table {
    struct value_entry sets[VALUE_SETS][VALUE_WAYS];
};

enum {
    VALUE_TABLE_WORDS = sizeof(struct value_table) / sizeof(uint64_t)
};

#endif
