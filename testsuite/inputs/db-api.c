/* Uses every function of tagprof-db.h on the empty database $TAGPROF_DB.  */
#include <tagprof-db.h>

#include <assert.h>
#include <math.h>
#include <string.h>

#define TEXTS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SAME(left, right) (strcmp((left), (right)) == 0)

static tagprof_db *db;

/* Frees LIST.  */
static size_t length_of(void *list)
{
    size_t length = 0;

    assert(list);
    while (((void **)list)[length])
        length++;
    tagprof_db_free(list);
    return length;
}

static void measure(tagprof_db_draft *draft, uint32_t rank, const char *timer, double seconds)
{
    const struct tagprof_db_measurement measurement = {
        {TEXTS("main", timer), TEXTS("stage", "Build"), "warm", "node7", rank, 0, 0},
        .metric = "time",
        .unit = "s",
        .exclusive = seconds,
        .calls = (1ULL << 60) + 1};

    tagprof_db_draft_measure(draft, &measurement);
}

static int64_t insert(double scale)
{
    tagprof_db_draft *draft = tagprof_db_draft_new(db);

    measure(draft, 0, "join", 1 * scale);
    measure(draft, 1, "join", 3 * scale);
    measure(draft, 1, "sort", 8);
    tagprof_db_draft_count(draft, NULL, "bytes", 10);
    tagprof_db_draft_count(draft, NULL, "bytes", 30);
    tagprof_db_draft_metadata(draft, &(struct tagprof_db_owner){.timer = "join"}, "kind", "hash");
    tagprof_db_draft_derive(draft, "twice=2 * time");
    tagprof_db_draft_omit_recordings(draft);

    const int64_t trial = tagprof_db_insert(draft);
    assert(trial && !tagprof_db_error(db));
    tagprof_db_draft_free(draft);
    return trial;
}

static void check_parts(int64_t trial)
{
    struct tagprof_db_thread **threads = tagprof_db_threads(db, trial);
    struct tagprof_db_counter **counters = tagprof_db_counters(db, trial);
    struct tagprof_db_metric **metrics = tagprof_db_metrics(db, trial);
    struct tagprof_db_metadata **metadata = tagprof_db_metadata_of(db, trial);

    assert(SAME(threads[1]->label, "1.0.0") && SAME(threads[1]->host, "node7"));
    assert(length_of(threads) == 2);
    assert(counters[0]->count == 2 && counters[0]->mean == 20 && counters[0]->deviation == 10);
    assert(length_of(counters) == 1);
    assert(metrics[0]->is_main && metrics[1]->is_derived && SAME(metrics[2]->name, "calls"));
    assert(length_of(metrics) == 3);
    assert(SAME(metadata[0]->owner.timer, "join") && SAME(metadata[0]->value, "hash"));
    tagprof_db_free(metadata);
    assert(length_of(tagprof_db_timers(db, trial)) == 3);
    assert(length_of(tagprof_db_phases(db, trial)) == 1);
    assert(length_of(tagprof_db_levels(db, trial)) == 1);
    assert(length_of(tagprof_db_notices(db, trial)) == 0);
}

static void check_numbers(int64_t trial)
{
    struct tagprof_db_summary **times = tagprof_db_summaries(db, trial, "function", "time");
    struct tagprof_db_summary **calls = tagprof_db_summaries(db, trial, "path", "calls");
    struct tagprof_db_value **values = tagprof_db_values(db, trial, TEXTS("path", "thread"));

    assert(SAME(times[0]->name, "sort") && times[0]->exclusive.mean == 8);
    assert(times[0]->exclusive.mean_of_all == 4 && times[0]->exclusive.deviation_of_all == 4);
    assert(times[1]->exclusive.total == 4 && times[1]->exclusive.deviation == 1);
    assert(times[2]->inclusive.minimum == 1 && times[2]->inclusive.maximum == 11);
    assert(SAME(calls[1]->name, "main => join") && calls[1]->whole == (1ULL << 61) + 2);
    assert(SAME(values[0]->keys[0], "main => sort") && SAME(values[0]->keys[1], "1.0.0"));
    assert(values[0]->exclusive == 8 && values[1]->exclusive == 16);
    tagprof_db_free(times);
    tagprof_db_free(calls);
    tagprof_db_free(values);
}

static double join_total(int64_t trial)
{
    struct tagprof_db_point **points =
        tagprof_db_history(db, NULL, &(struct tagprof_db_subject){.name = "join"}, NULL);
    double total = NAN;

    for (struct tagprof_db_point **point = points; *point; point++)
        total = (*point)->trial == trial ? (*point)->summary->exclusive.total : total;
    tagprof_db_free(points);
    return total;
}

static void check_update(void)
{
    tagprof_db_draft *draft = tagprof_db_draft_new(db);

    tagprof_db_draft_read(draft, "db:2");
    tagprof_db_draft_name(draft, "changed");
    measure(draft, 0, "join", 37);
    assert(tagprof_db_update(draft, 2));
    assert(join_total(1) == 4 && join_total(2) == 40);
    check_parts(2);

    /* A failure sticks to the draft, and not to the handle.  */
    assert(!tagprof_db_draft_metadata_file(draft, NULL, "absent.json"));
    assert(!tagprof_db_insert(draft) && strstr(tagprof_db_error(db), "absent.json"));
    assert(length_of(tagprof_db_trials(db, NULL, NULL)) == 2 && !tagprof_db_error(db));
    tagprof_db_draft_free(draft);

    struct tagprof_db_verdict **verdicts = tagprof_db_check(db, 2, NULL, NULL);
    assert(verdicts[0]->value == 48 && verdicts[0]->mean == 12 && verdicts[0]->change == 1);
    tagprof_db_free(verdicts);
    assert(tagprof_db_accept(db, 2, NULL) && !tagprof_db_accept(db, 99, "absent"));
    verdicts = tagprof_db_check(db, 2, NULL, NULL);
    assert(verdicts[0]->change == 0 && verdicts[0]->is_accepted && verdicts[0]->baseline == 1);
    tagprof_db_free(verdicts);
}

static void check_views(void)
{
    char text[] = "name prefix chang";
    struct tagprof_db_condition condition;
    const struct tagprof_db_filter inner = {.view = "inner"};

    assert(tagprof_db_parse_condition(db, text, &condition));
    assert(tagprof_db_insert_view(db, &(struct tagprof_db_view){.name = "outer"}));
    assert(tagprof_db_insert_view(db, &(struct tagprof_db_view){"inner", {.view = "outer"}}));
    assert(length_of(tagprof_db_trials(db, &inner, NULL)) == 2);
    assert(tagprof_db_update_view(
        db, "outer",
        &(struct tagprof_db_view){"renamed", {.conditions = &condition, .condition_count = 1}}));
    assert(length_of(tagprof_db_trials(db, &inner, TEXTS("date"))) == 1);
    assert(!tagprof_db_delete_view(db, "renamed") && tagprof_db_delete_view(db, "inner"));
    assert(length_of(tagprof_db_views(db)) == 1);
}

int main(void)
{
    db = tagprof_db_open("/dev/null/none.db", TAGPROF_DB_CREATE);
    assert(!tagprof_db_views(db) && strstr(tagprof_db_error(db), tagprof_db_name(db)));
    tagprof_db_close(db);

    db = tagprof_db_open(NULL, TAGPROF_DB_CREATE);
    assert(insert(1) == 1);
    assert(insert(1) == 2);
    check_parts(1);
    check_numbers(1);
    check_update();
    check_views();
    assert(!tagprof_db_delete(db, (int64_t[]){1, 3}, 2) && join_total(1) == 4);
    assert(tagprof_db_delete(db, (int64_t[]){2, 1}, 2) && !tagprof_db_timers(db, 1));
    assert(insert(2) == 3);
    tagprof_db_close(db);
    return 0;
}
