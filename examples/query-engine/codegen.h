/* Turns a plan into C. */

#ifndef CODEGEN_H
#define CODEGEN_H

#include "plan.h"

/* A compiled query, which appends its rows to RESULT. */
typedef void query_function(struct rows *const tables[TABLE_COUNT], struct rows *result);

/* The generated code exports an array of this name, with one query_function pointer per query. */
#define QUERIES_SYMBOL "compiled_queries"

/* Writes one self-contained C file for all of PLAN's queries. */
void codegen_write(const struct plan *plan, FILE *file);

#endif
