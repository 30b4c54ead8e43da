/* A small compiling query engine. It reads plans, turns them into tagged C, compiles and loads
   that, and runs it on generated data. codegen.c is the part to read first.

   The engine's own steps are tagged at the outermost level too, so that a report lists them beside
   the queries. */

#include "module.h"
#include "options.h"
#include "support.h"
#include "verify.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#pragma tagprof levels(query, pipeline, operator)

enum {
    ROWS_SHOWN = 3,
    COLUMN_WIDTH = 12
};

static double seconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void print_result(const struct query *query, const struct rows *result)
{
    const struct columns *columns = &query->root->columns;

    printf("%s: %zu row%s\n", query->name, result->count, result->count == 1 ? "" : "s");
    for (size_t column = 0; column < columns->count; column++)
        printf("%*s", COLUMN_WIDTH, columns->names[column]);
    putchar('\n');
    for (size_t row = 0; row < result->count && row < ROWS_SHOWN; row++) {
        for (size_t column = 0; column < columns->count; column++)
            printf(" %*" PRId64, COLUMN_WIDTH - 1, rows_at(result, row)[column]);
        putchar('\n');
    }
}

#pragma tagprof tag(query, "(verify)")
static void verify(const struct query *query, struct rows *const *tables, struct rows *result)
{
    if (!verify_result(query, tables, result))
        fail("%s: the result differs from the interpreter's", query->name);
    printf("%s: verified\n", query->name);
}

/* Returns the seconds spent in FUNCTION, the compiled form of QUERY. */
static double run_query(const struct options *options, const struct query *query,
                        query_function *function, struct rows *const *tables)
{
    struct rows *result = rows_new(query->root->columns.count);
    double start = seconds_now();

    for (size_t round = 0; round < options->repeat; round++) {
        result->count = 0;
        function(tables, result);
    }

    double seconds = seconds_now() - start;
    print_result(query, result);
    if (options->verify)
        verify(query, tables, result);
    rows_free(result);
    return seconds;
}

static void run_plan(const struct options *options, const struct plan *plan)
{
    struct rows *tables[TABLE_COUNT];
    double seconds = 0;

#pragma tagprof begin(query, "(compile)")
    query_function *const *functions = module_load(plan, options->compiler);
#pragma tagprof end(query)

#pragma tagprof tag(query, "(generate data)")
    data_generate(tables, options->rows);

    for (size_t i = 0; i < plan->query_count; i++)
        seconds += run_query(options, &plan->queries[i], functions[i], tables);
    if (options->time)
        fprintf(stderr, "elapsed %.6f s\n", seconds);
    data_free(tables);
}

int main(int argc, char **argv)
{
    (void)argc;
    struct options options = options_parse(argv);
    struct plan plan = plan_read(options.plan_path);

    if (options.print_code)
        codegen_write(&plan, stdout);
    else
        run_plan(&options, &plan);
    plan_free(&plan);

    if (fflush(stdout) != 0 || ferror(stdout))
        fail("cannot write the output: %s", strerror(errno));
    return EXIT_SUCCESS;
}
