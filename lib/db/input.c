#include "lib/db/input.h"

#include "lib/db/metadata/metadata.h"
#include "lib/db/store/restore.h"

#include <string.h>

static const char prefix[] = "db:";

bool db_names_trial(const char *input)
{
    return strncmp(input, prefix, strlen(prefix)) == 0;
}

int64_t db_trial_named(struct tagprof_db *db, const char *input)
{
    const char *digits = input + strlen(prefix);
    const size_t length = strspn(digits, "0123456789");

    if (!length || length > 18 || digits[length])
        db_fail(db, "a trial is db:ID, such as db:12; a file whose name starts so is ./db:NAME");
    return strtoll(digits, NULL, 10);
}

static void load(struct tagprof_db *db, const char *input, struct profile *profile)
{
    const struct loading *loading = &profile->loading;
    const bool wants_recordings = loading->keeps_moments || loading->keeps_code || loading->until;
    const int64_t trial = db_trial_named(db, input);
    const uint32_t timed_count = profile->run.timed_count;
    recording_array recordings = {0};
    struct metadata metadata = {0};

    db_require_trial(db, trial);
    metadata_read(db, trial, &metadata);
    metadata_give_to_profile(&metadata, profile);
    if (wants_recordings)
        recordings_read(db, trial, &recordings);
    db_restore(db, trial, profile, &recordings);
    if (wants_recordings && !recordings.count && profile->run.timed_count > timed_count)
        profile_add_notice(profile,
                           "%s was stored without its recordings, so it has no times of samples "
                           "and no machine code",
                           input);
    recordings_free(&recordings);
    metadata_free(&metadata);
}

bool db_load_profile(struct profile *profile, const char *input, struct failure *failure)
{
    tagprof_db *db = tagprof_db_open(NULL, 0);

    db_enter(db, ACCESS_READ);
    load(db, input, profile);

    const bool is_loaded = db_leave(db) || FAIL(failure, "%s", tagprof_db_error(db));
    tagprof_db_close(db);
    return is_loaded;
}
