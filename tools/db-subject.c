/* What a user meant by the subject of a history that no trial has under just that name.  */
#include "tools/db.h"

#include "lib/base/nearest.h"
#include "lib/base/table.h"
#include "lib/format/names.h"

struct search {
    tagprof_db *db;
    const struct tagprof_db_subject *subject;
    char *spelling; /* Its name, demangled.  */
    struct table seen;
    enum name_fit fit;
    string_array fitting; /* The names that have that fit.  */
    struct nearest nearest;
};

static void search_key(struct search *search, int64_t trial, const char *key)
{
    struct tagprof_db_summary **summaries = tagprof_db_summaries(search->db, trial, key, NULL);
    const bool is_function = strcmp(key, "function") == 0 || strcmp(key, "symbol") == 0;

    for (struct tagprof_db_summary **summary = summaries; summary && *summary; summary++) {
        if (!(*summary)->name || table_find_string(&search->seen, (*summary)->name) != NO_INDEX)
            continue;

        const char *name = table_pool(&search->seen, (*summary)->name);
        const enum name_fit fit = is_function ? name_fit(search->spelling, name, false)
                                  : strcmp(search->spelling, name) == 0 ? FIT_EXACT
                                                                        : FIT_NONE;
        if (fit > search->fit) {
            search->fit = fit;
            search->fitting.count = 0;
        }
        if (fit == search->fit && fit != FIT_NONE)
            array_push(&search->fitting, name);
        nearest_offer(&search->nearest, name);
    }
    tagprof_db_free(summaries);
}

static void search_trial(struct search *search, int64_t trial)
{
    const char *key = search->subject->key;
    const char **levels = key ? NULL : tagprof_db_levels(search->db, trial);

    search_key(search, trial, key ? key : "function");
    for (const char **level = levels; level && *level; level++)
        search_key(search, trial, *level);
    tagprof_db_free(levels);
}

static void complain_of_metric(tagprof_db *db, int64_t trial,
                               const struct tagprof_db_subject *subject)
{
    struct tagprof_db_metric **metrics = tagprof_db_metrics(db, trial);
    struct nearest nearest = {.wanted = subject->metric};

    for (struct tagprof_db_metric **metric = metrics; subject->metric && metric && *metric;
         metric++)
        nearest_offer(&nearest, plain_name((*metric)->name));
    complain("no trial has %s for %s%s", subject->metric ? subject->metric : "the main metric",
             subject->name ? subject->name : "the whole run", nearest_hint(&nearest));
    tagprof_db_free(metrics);
}

static void complain_of_name(struct search *search, int64_t trial)
{
    const char *key = search->subject->key;

    /* The key itself may be what is wrong.  */
    tagprof_db_free(tagprof_db_summaries(search->db, trial, key, NULL));
    if (!search->nearest.count && tagprof_db_error(search->db))
        complain("%s", tagprof_db_error(search->db));
    else if (search->fitting.count)
        complain("'%s' fits several functions; name one of them in full:", search->subject->name);
    else
        complain("no trial has a value for %s '%s'%s", key ? key : "a function or tag",
                 search->subject->name, nearest_hint(&search->nearest));
    ARRAY_EACH (name, &search->fitting)
        print_line(stderr, false, STYLE_PLAIN, "  %s", *name);
}

char *db_full_name(tagprof_db *db, struct tagprof_db_trial **trials, size_t count,
                   const struct tagprof_db_subject *subject)
{
    struct search search = {db, subject, subject->name ? readable_name(subject->name) : NULL,
                            .nearest.wanted = subject->name};
    char *name = NULL;

    for (size_t i = count; subject->name && search.fit == FIT_NONE && i--;)
        search_trial(&search, trials[i]->id);
    if (!subject->name ||
        (search.fitting.count == 1 && strcmp(*search.fitting.items, subject->name) == 0))
        complain_of_metric(db, trials[count - 1]->id, subject);
    else if (search.fitting.count == 1)
        name = memory_format("%s", *search.fitting.items);
    else
        complain_of_name(&search, trials[count - 1]->id);
    array_free(&search.fitting);
    table_free(&search.seen);
    free(search.spelling);
    return name;
}
