/* The workers, which all the threads of a process share.  They start when first needed, also in a
   forked child, and stay until every thread that used them has ended.  */
#ifndef TAGPROF_SPLIT_POOL_H
#define TAGPROF_SPLIT_POOL_H

#include <stddef.h>

/* Calls WORK here, and on up to HELPERS workers that are free before that call returns; then waits
   for those.  So WORK must go on until nothing is left to start.  Its SEAT is 0 here, and up to
   HELPERS on the workers, each of which always has the same.

   The workers take on the caller's tags and floating-point modes, and the exceptions that they
   raise become the caller's.  */
void pool_run(void (*work)(void *data, size_t seat), void *data, size_t helpers);

#endif
