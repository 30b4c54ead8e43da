#include "lib/db/draft.h"

#include "lib/db/input.h"
#include "lib/db/store/restore.h"
#include "lib/db/store/save.h"
#include "lib/format/recording.h"
#include "lib/format/secrets.h"
#include "lib/import/load.h"
#include "lib/import/recording/load.h"
#include "lib/profile/formula.h"

#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum {
    ALL_ORIGINS = 1 << ORIGIN_INPUT | 1 << ORIGIN_USER | 1 << ORIGIN_STORE
};

tagprof_db_draft *tagprof_db_draft_new(tagprof_db *db)
{
    struct tagprof_db_draft *draft = MEMORY_NEW(struct tagprof_db_draft, 1);

    draft->db = db;
    profile_init(&draft->profile, (struct loading){0});
    return draft;
}

void tagprof_db_draft_free(tagprof_db_draft *draft)
{
    if (!draft)
        return;
    array_free(&draft->definitions);
    profile_free(&draft->profile);
    table_free(&draft->codes);
    table_free(&draft->threads);
    recordings_free(&draft->recordings);
    metadata_free(&draft->inherited);
    metadata_free(&draft->edits);
    free(draft);
}

bool draft_enter(struct tagprof_db_draft *draft, enum access access)
{
    db_enter(draft->db, draft->has_failed ? ACCESS_MEMORY : access);
    if (draft->has_failed)
        db_fail(draft->db, "%s", draft->failure.message);
    return !draft->db->has_failed;
}

bool draft_leave(struct tagprof_db_draft *draft)
{
    draft->has_failed = !db_leave(draft->db);
    if (draft->has_failed)
        draft->failure = draft->db->failure;
    return !draft->has_failed;
}

bool tagprof_db_draft_name(tagprof_db_draft *draft, const char *name)
{
    if (draft_enter(draft, ACCESS_MEMORY))
        draft->name = table_pool(&draft->profile.strings, name);
    return draft_leave(draft);
}

void tagprof_db_draft_omit_recordings(tagprof_db_draft *draft)
{
    draft->omits_recordings = true;
    recordings_free(&draft->recordings);
}

static void suggest_name(struct tagprof_db_draft *draft, const char *name)
{
    if (!draft->usual_name)
        draft->usual_name = table_pool(&draft->profile.strings, name);
}

static void read_trial(struct tagprof_db_draft *draft, int64_t trial)
{
    const size_t known = draft->recordings.count;
    struct metadata metadata = {0};

    draft->profile.loading.keeps_moments = true;
    db_restore(draft->db, trial, &draft->profile, NULL);
    if (!draft->omits_recordings)
        recordings_read(draft->db, trial, &draft->recordings);
    for (size_t i = known; i < draft->recordings.count; i++)
        secrets_mask_recording(&draft->recordings.items[i]);
    DB_EACH (row, draft->db, "SELECT name FROM trial WHERE id = $1", db_integer(trial))
        suggest_name(draft, datum_text(*row));
    metadata_read(draft->db, trial, &metadata);
    metadata_append(&draft->inherited, &metadata, ALL_ORIGINS & ~(1u << ORIGIN_STORE));
    metadata_free(&metadata);
}

static void read_files(struct tagprof_db_draft *draft, const char *path)
{
    struct profile *profile = &draft->profile;
    const size_t known = profile->run.inputs.count;
    struct failure failure;
    struct stat status;
    const bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    char *whole_path = is_folder ? realpath(path, NULL) : NULL;

    suggest_name(draft, basename(whole_path ? whole_path : path));
    free(whole_path);
    profile->loading.keeps_moments = !is_folder && !recording_is_at(path);
    if (!profile_load(profile, path, &failure))
        db_fail(draft->db, "%s", failure.message);
    for (size_t i = known; i < profile->run.inputs.count && !draft->omits_recordings; i++)
        if (strcmp(profile->run.inputs.items[i].format, RECORDING_FORMAT) == 0 &&
            !recordings_add_file(&draft->recordings, profile->run.inputs.items[i].path))
            tagprof_db_draft_omit_recordings(draft);
}

bool tagprof_db_draft_read(tagprof_db_draft *draft, const char *input)
{
    const bool is_trial = db_names_trial(input);
    const bool may_go_on = draft_enter(draft, is_trial ? ACCESS_READ : ACCESS_MEMORY);

    if (may_go_on && is_trial)
        read_trial(draft, db_trial_named(draft->db, input));
    else if (may_go_on)
        read_files(draft, input);
    return draft_leave(draft);
}

static struct owner owner_of(struct tagprof_db *db, const struct tagprof_db_owner *given)
{
    struct owner owner = {OWNER_TRIAL, NULL};

    for (enum owner_kind kind = 0; given && kind < OWNER_TRIAL; kind++) {
        const char *name = (const char *[]){given->thread, given->timer, given->phase}[kind];
        if (name && owner.name)
            db_fail(db, "metadata belongs to one thread, one timer or one phase");
        if (name)
            owner = (struct owner){kind, name};
    }
    return owner;
}

bool tagprof_db_draft_metadata(tagprof_db_draft *draft, const struct tagprof_db_owner *owner,
                               const char *key, const char *value)
{
    draft_enter(draft, ACCESS_MEMORY);
    if (!key || !*key)
        db_fail(draft->db, "metadata needs a key");
    draft->edits.batch++;
    metadata_add(&draft->edits, (struct entry){NO_INDEX, key, value, TAGPROF_DB_TEXT, ORIGIN_USER,
                                               owner_of(draft->db, owner), .is_removal = !value});
    return draft_leave(draft);
}

bool tagprof_db_draft_metadata_file(tagprof_db_draft *draft, const struct tagprof_db_owner *owner,
                                    const char *path)
{
    struct failure failure;

    draft->edits.batch++;
    if (draft_enter(draft, ACCESS_MEMORY) &&
        !metadata_add_file(&draft->edits, owner_of(draft->db, owner), path, &failure))
        db_fail(draft->db, "%s", failure.message);
    return draft_leave(draft);
}

bool tagprof_db_draft_derive(tagprof_db_draft *draft, const char *definition)
{
    if (draft_enter(draft, ACCESS_MEMORY))
        array_push(&draft->definitions, table_pool(&draft->profile.strings, definition));
    return draft_leave(draft);
}

static void add_usual(struct metadata *metadata, const char *key, const char *value)
{
    if (value && !metadata_value(metadata, key))
        metadata_add(metadata, (struct entry){NO_INDEX, key, value, .origin = ORIGIN_STORE,
                                              .owner = {OWNER_TRIAL, NULL}});
}

static void add_usual_count(struct metadata *metadata, const char *key, uint32_t count)
{
    char text[sizeof "4294967295"];

    snprintf(text, sizeof text, "%u", count);
    add_usual(metadata, key, count ? text : NULL);
}

/* STORED is that of the trial that is being replaced, and is empty for a new one.  */
static void write_metadata(struct tagprof_db_draft *draft, int64_t trial,
                           const struct metadata *stored, struct extent_of_run extent)
{
    const time_t seconds = time(NULL);
    struct metadata metadata = {0};
    char now[32];

    strftime(now, sizeof now, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&seconds, &(struct tm){0}));
    metadata_take_from_profile(&metadata, &draft->profile);
    metadata_append(&metadata, &draft->inherited, ALL_ORIGINS);
    metadata_append(&metadata, stored, 1 << ORIGIN_USER);
    metadata_append(&metadata, &draft->edits, ALL_ORIGINS);
    metadata_settle(&metadata);
    add_usual(&metadata, "loaded", metadata_value(stored, "loaded"));
    add_usual(&metadata, "loaded", now);
    add_usual(&metadata, "date", metadata_value(&metadata, "loaded"));
    add_usual(&metadata, "format", draft->profile.run.inputs.items[0].format);
    add_usual_count(&metadata, "nodes", extent.nodes);
    add_usual_count(&metadata, "ranks", extent.ranks);
    add_usual_count(&metadata, "processes", extent.processes);
    add_usual_count(&metadata, "threads", extent.threads);
    metadata_write(draft->db, trial, &metadata);
    metadata_free(&metadata);
}

static void write_trial(struct tagprof_db_draft *draft, int64_t trial,
                        const struct metadata *stored)
{
    struct profile *profile = &draft->profile;
    struct failure failure;

    ARRAY_EACH (definition, &draft->definitions)
        if (!profile_derive_metric(profile, *definition, &failure))
            db_fail(draft->db, "%s", failure.message);
    draft->definitions.count = 0;
    if (!profile->run.inputs.count)
        db_fail(draft->db, "a trial needs an input or a value");
    if (draft->db->has_failed)
        return;

    /* A timeline of some of the samples would mislead.  */
    if (profile->run.timed_count > draft->recordings.count)
        array_free(&profile->moments);
    write_metadata(draft, trial, stored, db_save(draft->db, trial, profile));
    recordings_write(draft->db, trial, &draft->recordings, profile);
}

int64_t tagprof_db_insert(tagprof_db_draft *draft)
{
    const char *name = draft->name ? draft->name : draft->usual_name ? draft->usual_name : "trial";

    draft_enter(draft, ACCESS_STORE);

    const struct datum *row =
        DB_SELECT(draft->db, "INSERT INTO trial (name) VALUES ($1) RETURNING id", db_text(name));
    const int64_t trial = row ? row->integer : 0;
    write_trial(draft, trial, &(struct metadata){0});
    return draft_leave(draft) ? trial : 0;
}

bool tagprof_db_update(tagprof_db_draft *draft, int64_t trial)
{
    struct tagprof_db *db = draft->db;
    const bool has_data = draft->profile.run.inputs.count || draft->definitions.count;
    struct metadata stored = {0};

    draft_enter(draft, has_data ? ACCESS_STORE : ACCESS_WRITE);
    db_lock_trial(db, trial);
    if (draft->name)
        DB_RUN(db, "UPDATE trial SET name = $2 WHERE id = $1", db_integer(trial),
               db_text(draft->name));
    metadata_read(db, trial, &stored);

    /* A new metric needs new summaries.  DRAFT stays free of this trial's data, to serve others. */
    struct tagprof_db_draft *source = draft;
    if (!draft->profile.run.inputs.count && draft->definitions.count) {
        source = tagprof_db_draft_new(db);
        ARRAY_EACH (definition, &draft->definitions)
            array_push(&source->definitions, *definition);
        metadata_append(&source->edits, &draft->edits, ALL_ORIGINS);
        read_trial(source, trial);
    }
    if (source->profile.run.inputs.count) {
        DB_RUN(db, "DELETE FROM run WHERE trial = $1", db_integer(trial));
        write_trial(source, trial, &stored);
    } else {
        metadata_append(&stored, &draft->edits, ALL_ORIGINS);
        metadata_settle(&stored);
        metadata_write(db, trial, &stored);
    }
    if (source != draft)
        tagprof_db_draft_free(source);
    metadata_free(&stored);
    return draft_leave(draft);
}
