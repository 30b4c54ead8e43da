/* A program's own values, given to a draft one by one.  */
#include "lib/db/draft.h"

#include "lib/profile/statistics.h"

#include <string.h>

static uint32_t tags_of(struct tagprof_db_draft *draft, const char *const *names)
{
    struct profile *profile = &draft->profile;
    tag_array tags = {0};

    for (; names && names[0] && names[1]; names += 2)
        array_push(&tags, {profile_string(profile, names[0]), profile_string(profile, names[1])});
    if (names && names[0])
        db_fail(draft->db, "the level '%s' has no tag after it", names[0]);

    const uint32_t set = profile_tag_set(profile, tags.items, tags.count);
    array_free(&tags);
    return set;
}

/* The code that an input has for NAME as called from CALLER, whatever its position; or a new one.
 */
static uint32_t code_named(struct tagprof_db_draft *draft, uint32_t name, uint32_t caller)
{
    struct profile *profile = &draft->profile;

    for (; draft->named_codes < table_count(&profile->codes); draft->named_codes++) {
        const struct code *code = profile_code_at(profile, draft->named_codes);
        const uint32_t call[] = {code->function, code->caller};
        uint32_t *first = TABLE_GET(&draft->codes, call, uint32_t);
        *first = *first ? *first : draft->named_codes + 1;
    }

    const uint32_t call[] = {name, caller};
    const uint32_t known = *TABLE_GET(&draft->codes, call, uint32_t);
    return known ? known - 1 : profile_code(profile, code_of_function(name, caller));
}

/* The thread that an input has under the numbers GIVEN; or a new one.  */
static uint32_t thread_named(struct tagprof_db_draft *draft, const struct tagprof_db_place *given)
{
    struct profile *profile = &draft->profile;

    for (; draft->named_threads < profile->threads.count; draft->named_threads++) {
        const struct profile_thread *thread = &profile->threads.items[draft->named_threads];
        const uint32_t name[] = {thread->rank, thread->pid, thread->tid, thread->is_numbered};
        uint32_t *first = TABLE_GET(&draft->threads, name, uint32_t);
        *first = *first ? *first : draft->named_threads + 1;
    }

    const uint32_t name[] = {profile_take_string(profile, memory_format("%u", given->rank)),
                             given->process, given->thread, true};
    const uint32_t known = *TABLE_GET(&draft->threads, name, uint32_t);
    return known ? known - 1
                 : profile_numbered_thread(profile, given->rank, given->process, given->thread);
}

static struct place given_place(struct tagprof_db_draft *draft,
                                const struct tagprof_db_place *given)
{
    struct profile *profile = &draft->profile;
    struct place place = {NO_INDEX,
                          thread_named(draft, given),
                          tags_of(draft, given->tags),
                          profile_string(profile, given->phase),
                          NO_INDEX,
                          EXTENT_STACK};

    for (const char *const *name = given->path; name && *name; name++)
        place.code = code_named(draft, profile_string(profile, *name), place.code);
    if (given->host)
        profile->threads.items[place.thread].host = profile_string(profile, given->host);
    if (profile->run.count == profile->run.timed_count) {
        profile_add_input(profile, "", "api");
        profile->run.count++;
    }
    return place;
}

static uint32_t metric_of(struct tagprof_db_draft *draft, const char *name, const char *unit)
{
    struct profile *profile = &draft->profile;
    uint32_t number = name && !unit ? profile_find_measure(profile, name) : NO_INDEX;

    if (number == NO_INDEX && name && *name)
        number = profile_measure(profile, name, unit ? unit : "");
    if (number == NO_INDEX)
        db_fail(draft->db, "a metric needs a name, and a trial has at most %d", MOST_METRICS);
    else if (profile->metrics.items[number].formula)
        db_fail(draft->db, "the metric '%s' has a formula, and takes no values", name);
    return number;
}

static void measure(struct tagprof_db_draft *draft, const struct tagprof_db_measurement *given)
{
    static const enum extent extents[] = {[TAGPROF_DB_STACK] = EXTENT_STACK,
                                          [TAGPROF_DB_FLAT] = EXTENT_FLAT,
                                          [TAGPROF_DB_PATH] = EXTENT_PATH};
    struct profile *profile = &draft->profile;
    const char *const *path = given->place.path;
    const uint32_t metric = metric_of(draft, given->metric, given->unit);

    if (given->extent >= COUNT_OF(extents) ||
        (given->extent == TAGPROF_DB_FLAT && path && path[0] && path[1]))
        db_fail(draft->db, "a measurement is a stack, a path, or flat with one timer");
    if (draft->db->has_failed)
        return;

    struct place place = given_place(draft, &given->place);
    place.extent = extents[given->extent];

    const uint32_t number = profile_place(profile, place);
    profile_drop_amount(profile, number, metric);
    profile_add_amount(
        profile, number, metric,
        (struct amount){given->exclusive, place.extent == EXTENT_STACK ? NAN : given->inclusive});
    if (given->calls) {
        profile_drop_amount(profile, number, profile_metric_in(profile, ROLE_CALLS));
        profile_drop_amount(profile, number, profile_metric_in(profile, ROLE_SUBROUTINES));
        profile_add_calls(profile, number, given->calls, given->subroutines);
    }
}

bool tagprof_db_draft_measure(tagprof_db_draft *draft,
                              const struct tagprof_db_measurement *measurement)
{
    if (draft_enter(draft, ACCESS_MEMORY))
        measure(draft, measurement);
    return draft_leave(draft);
}

bool tagprof_db_draft_count(tagprof_db_draft *draft, const struct tagprof_db_place *place,
                            const char *counter, double value)
{
    draft_enter(draft, ACCESS_MEMORY);

    const struct place where = given_place(draft, place ? place : &(struct tagprof_db_place){0});
    if (!counter || !*counter)
        db_fail(draft->db, "a counter needs a name");
    profile_add_counter(&draft->profile, (struct counter){profile_string(&draft->profile, counter),
                                                          where.code, where.thread, where.phase, 1,
                                                          value, value, value, value * value});
    return draft_leave(draft);
}
