/* One basic pattern in one LRU cache.

   A line stays cached while fewer lines than the cache holds are touched.  So there is a window, a
   stretch of the run, in which all the patterns together touch just that many; what is used again
   within it hits, and all else misses (Che's approximation).  Windows are given here as parts of
   the pattern's own run, from 0 to 1.  */
#ifndef TAGPROF_MODEL_CACHE_BASIC_H
#define TAGPROF_MODEL_CACHE_BASIC_H

#include "lib/format/pattern.h"

/* A pattern in terms of lines of one size.  Its region starts at the start of one.  */
struct layout {
    const struct tagprof_basic *basic;
    double lines;    /* That it can touch.  */
    double per_item; /* The lines that an item lies in, on average.  */
    double touches;  /* In one sweep.  */
    double crowding; /* Each takes the room of so many, as when it can use only some of the sets. */
};

struct cache_shape {
    double capacity;
    double line;
    double sets;          /* That the low bits of an address choose among.  */
    double skipping_room; /* As in struct overlap; 0 if nothing is prefetched.  */
};

struct layout layout_of(const struct tagprof_basic *basic, struct cache_shape cache);

/* The distinct lines touched in a WINDOW.  */
double layout_footprint(const struct layout *layout, double window);

/* Those of the whole run, starting with none of its lines cached.  */
double layout_misses(const struct layout *layout, double window);

#endif
