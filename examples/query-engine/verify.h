/* Checks compiled queries against an interpreter. */

#ifndef VERIFY_H
#define VERIFY_H

#include "plan.h"

/* Returns whether RESULT holds the rows that QUERY should yield, and, if the query ends with a
   sort, in that order. May reorder RESULT. */
bool verify_result(const struct query *query, struct rows *const tables[TABLE_COUNT],
                   struct rows *result);

#endif
