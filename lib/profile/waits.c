#include "lib/profile/waits.h"

#include <string.h>

#define WAIT_OWNER "thread"
#define WAIT_KEY "wait"

const char *const activity_names[] = {"running",    "runnable", "lock",  "file",
                                      "network",    "pipe",     "sleep", "child",
                                      "page-fault", "other",    "idle",  "unseen"};

uint32_t profile_wait_tags(struct profile *profile, enum thread_activity state)
{
    return profile_parameter_set(profile, profile_string(profile, WAIT_OWNER), WAIT_KEY,
                                 activity_names[state]);
}

struct key wait_key(struct profile *profile)
{
    return (struct key){WAIT_KEY, KEY_LEVEL, profile_string(profile, WAIT_OWNER "." WAIT_KEY)};
}

static enum thread_activity wait_named(const char *name)
{
    for (enum thread_activity state = STATE_LOCK; name && state < STATE_COUNT; state++)
        if (strcmp(name, activity_names[state]) == 0)
            return state;
    return STATE_UNSEEN;
}

enum thread_activity activity_at(struct profile *profile, const struct place *place,
                                 uint32_t metric)
{
    switch (profile->metrics.items[metric].resource) {
    case RESOURCE_RUNNING:
        return STATE_RUNNING;
    case RESOURCE_RUNNABLE:
        return STATE_RUNNABLE;
    case RESOURCE_BLOCKED:
        return wait_named(
            profile_text(profile, profile_tag_at(profile, place->tags, wait_key(profile).level)));
    default:
        return STATE_COUNT;
    }
}

static void add_time(struct time_split *split, enum thread_activity state, quantity time)
{
    if (!(time > 0))
        return;
    split->states[state] += (double)time;
    split->wall += state == STATE_IDLE ? 0 : (double)time;
    split->blocked += state == STATE_IDLE || state < STATE_LOCK ? 0 : (double)time;
}

static void add_row(struct time_split *split, const struct answer *answer, const struct row *row)
{
    const struct profile *profile = answer->profile;

    split->row = split->row ? split->row : row;
    add_time(split, STATE_RUNNING,
             row_amount(row, profile_resource(profile, RESOURCE_RUNNING)).self);
    add_time(split, STATE_RUNNABLE,
             row_amount(row, profile_resource(profile, RESOURCE_RUNNABLE)).self);
    add_time(split, wait_named(row->values[answer->keys.count - 1]),
             row_amount(row, profile_resource(profile, RESOURCE_BLOCKED)).self);
}

static int longest_first(const void *left, const void *right)
{
    return COMPARE(((const struct time_split *)right)->wall,
                   ((const struct time_split *)left)->wall);
}

static int most_blocked_first(const void *left, const void *right)
{
    return COMPARE(((const struct time_split *)right)->blocked,
                   ((const struct time_split *)left)->blocked);
}

void profile_split_time(struct profile *profile, const key_array *keys,
                        const condition_array *conditions, bool by_blocked,
                        struct time_splits *splits)
{
    key_array all = {0};
    struct table numbers = {0};

    *splits = (struct time_splits){0};
    ARRAY_EACH (key, keys)
        array_push(&all, *key);
    array_push(&all, wait_key(profile));
    profile_query(profile, &all, conditions, &splits->answer);
    ARRAY_EACH (row, &splits->answer.rows) {
        const uint32_t number = table_intern(&numbers, (const void *)(*row)->values,
                                             keys->count * sizeof *(*row)->values);

        if (number == splits->rows.count)
            array_extend(&splits->rows, 1);
        add_row(&splits->rows.items[number], &splits->answer, *row);
        add_row(&splits->whole, &splits->answer, *row);
    }
    array_sort(&splits->rows, by_blocked ? most_blocked_first : longest_first);
    table_free(&numbers);
    array_free(&all);
}

void time_splits_free(struct time_splits *splits)
{
    answer_free(&splits->answer);
    array_free(&splits->rows);
}

enum thread_activity longest_wait(const struct time_split *split)
{
    enum thread_activity longest = STATE_UNSEEN;

    for (enum thread_activity state = STATE_LOCK; state < STATE_IDLE; state++)
        if (split->states[state] > split->states[longest])
            longest = state;
    return longest;
}
