/* A trial that is being gathered in memory.  */
#ifndef TAGPROF_DB_DRAFT_H
#define TAGPROF_DB_DRAFT_H

#include "lib/db/metadata/metadata.h"
#include "lib/db/store/recordings.h"

struct tagprof_db_draft {
    struct tagprof_db *db;
    struct failure failure;
    bool has_failed;
    const char *name; /* These two and the definitions are among the profile's strings.  */
    const char *usual_name;
    string_array definitions; /* Of the metrics that are yet to be derived.  */
    struct profile profile;
    struct table codes;   /* The first with each function and caller, plus one.  */
    uint32_t named_codes; /* How many of the profile's that covers.  */
    struct table threads; /* Likewise, with each rank, process and number.  */
    uint32_t named_threads;
    recording_array recordings;
    bool omits_recordings;
    struct metadata inherited; /* From the trials that were read.  */
    struct metadata edits;
};

/* db_enter and db_leave, but a failure sticks to the draft.  The first returns whether there has
   been none.  */
bool draft_enter(struct tagprof_db_draft *draft, enum access access);
bool draft_leave(struct tagprof_db_draft *draft);

#endif
