/* Makes the data for the benchmark of the database.

   db-data profiles THREADS   writes TAU profiles in this folder: 1,000 rows and 2 metrics a thread.
   db-data trials COUNT       adds small trials, with metadata, to $TAGPROF_DB.  */
#include "include/tagprof-db.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

/* main, the stages and the kernels are flat timers, and the rest of the rows are paths.  */
enum {
    ROWS = 1000,
    STAGES = 30,
    KERNELS = 32
};

static double next_value(void)
{
    static uint64_t state = 1;

    state = state * 6364136223846793005u + 1442695040888963407u;
    return (double)(state >> 36) / 64;
}

static bool write_profile(const char *metric, long thread)
{
    char path[128];

    snprintf(path, sizeof path, "MULTI__%s", metric);
    mkdir(path, 0777);
    snprintf(path, sizeof path, "MULTI__%s/profile.%ld.0.0", metric, thread);

    FILE *out = fopen(path, "w");
    if (!out)
        return false;
    fprintf(out, "%d templated_functions_MULTI_%s\n# Name Calls Subrs Excl Incl ProfileCalls #\n",
            ROWS, metric);
    for (int row = 0; row < ROWS; row++) {
        const int call = row - 1 - STAGES - KERNELS;
        const double own = next_value();

        if (call >= 0)
            fprintf(out, "\"main => stage_%d => kernel_%d\"", call / KERNELS, call % KERNELS);
        else if (row)
            fprintf(out, row > STAGES ? "\"kernel_%d\"" : "\"stage_%d\"",
                    row > STAGES ? row - 1 - STAGES : row - 1);
        else
            fputs("\"main\"", out);
        fprintf(out, " %d 0 %.16g %.16g 0 GROUP=\"%s\"\n", row + 1, own, own + next_value(),
                call >= 0 ? "TAU_CALLPATH" : "TAU_DEFAULT");
    }
    fputs("0 aggregates\n", out);
    return fclose(out) == 0;
}

static bool add_trial(tagprof_db *db, long number)
{
    const time_t when = time(NULL) - number % 365 * 86400 - 3600;
    tagprof_db_draft *draft = tagprof_db_draft_new(db);
    char text[32];

    tagprof_db_draft_metadata(draft, NULL, "application", number % 3 ? "XYZ" : "ABC");
    tagprof_db_draft_metadata(draft, NULL, "machine", number % 2 ? "Y" : "X");
    snprintf(text, sizeof text, "%d", 256 << number % 7);
    tagprof_db_draft_metadata(draft, NULL, "processes", text);
    strftime(text, sizeof text, "%FT%TZ", gmtime(&when));
    tagprof_db_draft_metadata(draft, NULL, "date", text);
    for (int i = 0; i < 16; i++) {
        snprintf(text, sizeof text, "setting_%d", i);
        tagprof_db_draft_metadata(draft, NULL, text, "some value");
    }
    tagprof_db_draft_measure(
        draft, &(struct tagprof_db_measurement){.place.path = (const char *[]){"join", NULL},
                                                .metric = "time",
                                                .unit = "us",
                                                .exclusive = next_value()});

    const bool is_added = tagprof_db_insert(draft);
    if (!is_added)
        fprintf(stderr, "db-data: %s\n", tagprof_db_error(db));
    tagprof_db_draft_free(draft);
    return is_added;
}

int main(int count, char **arguments)
{
    const long number = count == 3 ? strtol(arguments[2], NULL, 10) : 0;
    tagprof_db *db = number && strcmp(arguments[1], "trials") == 0
                         ? tagprof_db_open(NULL, TAGPROF_DB_CREATE)
                         : NULL;
    bool is_done = number > 0;

    for (long i = 0; i < number && is_done; i++)
        is_done =
            db ? add_trial(db, i) : write_profile("TIME", i) && write_profile("PAPI_TOT_CYC", i);
    tagprof_db_close(db);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
