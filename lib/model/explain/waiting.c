/* The tags whose time goes to waiting.  Nothing here is modelled: `record --waits` has measured it.
 */

#include "lib/model/explain/explain.h"
#include "lib/profile/waits.h"

#include <string.h>

static void add_place(struct waiting_tag *waiting, struct wait_place added)
{
    for (struct wait_place *place = waiting->places;
         place < waiting->places + COUNT_OF(waiting->places); place++) {
        if (added.ns > place->ns) {
            const struct wait_place shorter = *place;

            *place = added;
            added = shorter;
        }
    }
}

/* LEVEL is null for the whole.  */
static void find_at_level(struct explanation *explanation, const struct key *level)
{
    struct profile *profile = explanation->profile;
    struct key keys[] = {level ? *level : (struct key){0}, key_of_kind(KEY_USER_LINE)};
    const size_t depth = level != NULL;
    const size_t first = explanation->waiting.count;
    struct table numbers = {0}; /* Of those that are added here, by their names.  */
    struct time_splits tags;
    struct time_splits lines;

    profile_split_time(profile, &(key_array){keys, depth, depth}, explanation->conditions, true,
                       &tags);
    profile_split_time(profile, &(key_array){keys + !depth, depth + 1, 2}, explanation->conditions,
                       true, &lines);
    ARRAY_EACH (split, &tags.rows) {
        if (split->blocked <= split->states[STATE_RUNNING] || (level && !split->row->values[0]))
            continue;
        table_intern(&numbers, (const void *)split->row->values, depth * sizeof(char *));
        array_push(&explanation->waiting,
                   {{level ? level->level : NO_INDEX,
                     level ? profile_string(profile, split->row->values[0]) : NO_INDEX},
                    split->wall,
                    .blocked = split->blocked});
    }
    ARRAY_EACH (split, &lines.rows) {
        const uint32_t number =
            table_find(&numbers, (const void *)split->row->values, depth * sizeof(char *));

        for (enum thread_activity state = STATE_LOCK; number != NO_INDEX && state < STATE_COUNT;
             state++)
            if (state != STATE_IDLE)
                add_place(
                    &explanation->waiting.items[first + number],
                    (struct wait_place){state, split->row->values[depth], split->states[state]});
    }
    table_free(&numbers);
    time_splits_free(&tags);
    time_splits_free(&lines);
}

void find_waiting_tags(struct explanation *explanation)
{
    key_array levels =
        profile_has_waits(explanation->profile) ? key_levels(explanation->profile) : (key_array){0};

    ARRAY_EACH (level, &levels)
        find_at_level(explanation, level);
    if (profile_has_waits(explanation->profile) && !explanation->waiting.count)
        find_at_level(explanation, NULL);
    array_free(&levels);
}

const struct waiting_tag *waiting_tag_of(const struct explanation *explanation,
                                         struct profile_tag tag)
{
    ARRAY_EACH (waiting, &explanation->waiting)
        if (memcmp(&waiting->tag, &tag, sizeof tag) == 0)
            return waiting;
    return NULL;
}
