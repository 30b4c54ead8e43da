/* Keeps a program's own timers in tagprof's database, and follows one of them across runs.

       gcc database.c $(pkg-config --cflags --libs tagprof-db) -o database
       ./database runs.db  */
#include <tagprof-db.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Stores a run in which RANKS ranks share 64 seconds of solving, and each waits for the others.  */
static int64_t store_run(tagprof_db *db, uint32_t ranks)
{
    tagprof_db_draft *draft = tagprof_db_draft_new(db);

    tagprof_db_draft_name(draft, "heat");
    tagprof_db_draft_metadata(draft, NULL, "application", "heat");
    for (uint32_t rank = 0; rank < ranks; rank++) {
        struct tagprof_db_measurement measurement = {
            .place = {.path = (const char *[]){"main", "solve", NULL}, .rank = rank},
            .metric = "time",
            .unit = "s",
            .exclusive = 64.0 / ranks,
            .calls = 100};

        tagprof_db_draft_measure(draft, &measurement);
        measurement.place.path = (const char *[]){"main", "solve", "exchange", NULL};
        measurement.exclusive = 0.25 * rank;
        tagprof_db_draft_measure(draft, &measurement);
    }

    /* This fails if anything before it did.  */
    const int64_t trial = tagprof_db_insert(draft);
    tagprof_db_draft_free(draft);
    return trial;
}

static bool make_view(tagprof_db *db)
{
    const struct tagprof_db_condition conditions[] = {{"application", "=", "heat", NULL},
                                                      {"date", "within", "30 days", NULL}};
    const struct tagprof_db_view view = {"recent heat",
                                         {.conditions = conditions, .condition_count = 2}};

    return tagprof_db_update_view(db, view.name, &view) || tagprof_db_insert_view(db, &view);
}

static bool print_scaling(tagprof_db *db)
{
    struct tagprof_db_point **points =
        tagprof_db_history(db, &(struct tagprof_db_filter){.view = "recent heat"},
                           &(struct tagprof_db_subject){"function", "solve", "time"}, "ranks");

    if (!points)
        return false;
    for (struct tagprof_db_point **point = points; *point; point++)
        if ((*point)->summary)
            printf("trial %" PRId64 ": the slowest of %s ranks solves in %g s\n", (*point)->trial,
                   (*point)->value, (*point)->summary->inclusive.maximum);
    tagprof_db_free(points);
    return true;
}

int main(int count, char **arguments)
{
    tagprof_db *db = tagprof_db_open(count > 1 ? arguments[1] : "runs.db", TAGPROF_DB_CREATE);
    const bool succeeded = store_run(db, 2) && store_run(db, 16) && store_run(db, 4) &&
                           make_view(db) && print_scaling(db);

    if (!succeeded)
        fprintf(stderr, "database: %s\n", tagprof_db_error(db));
    tagprof_db_close(db);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
