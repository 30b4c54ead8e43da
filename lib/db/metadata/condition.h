/* Conditions on metadata.  They are decided here and not in SQL, so that both engines agree on what
   is a number, a date or a prefix.  */
#ifndef TAGPROF_DB_METADATA_CONDITION_H
#define TAGPROF_DB_METADATA_CONDITION_H

#include "lib/db/metadata/quantity.h"
#include "lib/db/engine/session.h"

struct operand {
    const char *text;
    long double number;
    struct period date;
};

struct trial_condition {
    const struct condition_test *test;
    const char *name; /* The usual spelling of the test.  */
    bool is_negated;  /* A trial meets it if it has the key, and none of its values matches.  */
    struct operand value;
    struct operand upper;
};

/* Returns false, and fails DB, if SOURCE makes no sense.  CONDITION points into it.  */
bool condition_compile(struct tagprof_db *db, const struct tagprof_db_condition *source,
                       struct trial_condition *condition);

bool condition_matches(const struct trial_condition *condition, const char *value);

#endif
