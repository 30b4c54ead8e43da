/* Included ahead of duktape.c, to change one setting of its stock configuration.

   Duktape picks its sort's pivots at random, and seeds its own generator from the time and from
   its heap's address. Given another generator, it reads neither. */

#define DUK_COMPILING_DUKTAPE
#include <duktape.h>

double repeatable_random(void);
#define DUK_USE_GET_RANDOM_DOUBLE(user_data) ((void)(user_data), repeatable_random())
