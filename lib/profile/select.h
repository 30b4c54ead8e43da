/* Choosing places by conditions on their keys.  */
#ifndef TAGPROF_PROFILE_SELECT_H
#define TAGPROF_PROFILE_SELECT_H

#include "lib/format/names.h"
#include "lib/profile/key.h"

/* KEY=VALUE, KEY~VALUE, KEY!=VALUE or KEY!~VALUE.  A null VALUE stands for having none.  A place
   must meet all negated conditions, and for each key that has others, one of those.

   Beside its label, a thread also goes by its name, a file by its path, and a function by any
   spelling that FITs so well.  */
struct condition {
    struct key key;
    const char *value;
    bool is_pattern;
    bool is_negated;
    bool stands_alone; /* It is no alternative to others, nor they to it.  */
    enum name_fit fit;
};

typedef struct condition_array {
    struct condition *items;
    size_t count;
    size_t capacity;
} condition_array;

/* Takes TEXT apart, in place, and gives the condition its key's name and its usual kind.  False if
   it has no operator.  */
bool condition_parse(char *text, struct condition *condition);

/* Its operator.  */
const char *condition_sign(const struct condition *condition);

/* Sets the fit of a CONDITION whose key is the profile's, and returns whether anything in the
   profile has its value.  */
bool condition_prepare(struct profile *profile, struct condition *condition);

/* Says that nothing has the value of CONDITION, and which values come nearest.  */
void condition_describe_miss(struct profile *profile, const struct condition *condition,
                             struct failure *failure);

/* Adds a notice that names the functions, if CONDITION is a plain name that fits several.  */
void condition_note_candidates(struct profile *profile, const struct condition *condition);

/* Those of CONDITIONS whose keys are in the key_range KINDS.  To be freed.  */
condition_array conditions_of_kinds(const condition_array *conditions, unsigned kinds);

/* Zeroed but for its first two members, it is ready.  */
struct selector {
    struct profile *profile;
    const condition_array *conditions;
    bool takes_any_amount; /* select_costs also visits those below zero, and those with only a
                              total.  */
    struct key_cache cache;
    ARRAY(byte_array) verdicts; /* For each condition on code, by value: 1 if it differs, or 2.  */
    struct table shared;    /* For each set and metric, the sum that has been divided so far.  */
    struct table uncounted; /* The tags of ROLE_UNCOUNTED, and each one's level with no name.  */
};

bool selector_accepts(struct selector *selector, const struct place *place);

/* Whether it accepts PLACE with one of its shares, or as it is if it has none.  */
bool selector_accepts_share(struct selector *selector, struct place place);

/* Whether counts are missing from a row by KEYS that has PLACE, or are wrongly in it, because they
   could not follow some tag.  The second says the same of all that is selected.  */
bool selector_lacks_counts(struct selector *selector, const key_array *keys,
                           const struct place *place);
bool selection_lacks_counts(struct selector *selector);
void selector_free(struct selector *selector);

#endif
