/* cmocka, and a seeded source of random numbers.  */
#ifndef TAGPROF_TESTSUITE_UNIT_H
#define TAGPROF_TESTSUITE_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

static inline uint32_t random_below(uint32_t limit)
{
    return (uint32_t)((uint64_t)random() * limit / ((uint64_t)RAND_MAX + 1));
}

#endif
