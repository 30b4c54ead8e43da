/* `tagprof db load` and `tagprof db edit`.  */
#include "tools/db.h"

#include <fnmatch.h>

/* clang-format off */
#define DRAFT_OPTIONS \
    {"name", required_argument, NULL, 'n'}, \
    {"meta", required_argument, NULL, 'm'}, \
    {"metadata", required_argument, NULL, 'M'}, \
    {"unset", required_argument, NULL, 'u'}, \
    {"derive", required_argument, NULL, 'D'}, \
    DB_OPTIONS

#define DRAFT_HELP \
    "      --meta KEY=VALUE      set metadata; may be repeated, as may the next three\n" \
    "      --metadata FILE       set metadata, which may be nested, from JSON or XML\n" \
    "      --unset KEY           leave out the metadata KEY\n" \
    "      --derive NAME=FORMULA  add a metric, such as 'ipc=PAPI_TOT_INS / PAPI_TOT_CYC'\n"
/* clang-format on */

static const struct syntax load_syntax = {
    "db load",
    ":h",
    (const struct option[]){{"no-recordings", no_argument, NULL, 'R'}, DRAFT_OPTIONS, {0}},
    "Usage: tagprof db load [OPTION]... [INPUT]...\n"
    "Store the inputs (default: " DEFAULT_RECORDING ") as one trial, and print its id.\n"
    "An INPUT is a recording, another profiler's file, or a folder of either.\n"
    "\n"
    "      --name NAME           the trial's name (default: the first input's)\n" DRAFT_HELP
    "      --no-recordings       keep no copies, which only timelines and machine code "
    "need\n" DB_HELP,
};

static const struct syntax edit_syntax = {
    "db edit",
    ":h",
    (const struct option[]){{"thread", required_argument, NULL, 't'},
                            {"timer", required_argument, NULL, 'T'},
                            {"phase", required_argument, NULL, 'p'},
                            DRAFT_OPTIONS,
                            {0}},
    "Usage: tagprof db edit [OPTION]... ID\n"
    "Change a trial's name or metadata, or derive a metric.\n"
    "\n"
    "      --name NAME           its new name\n" DRAFT_HELP
    "      --thread THREAD, --timer TIMER, --phase PHASE\n"
    "                            the metadata belongs to this, and not to the whole "
    "trial\n" DB_HELP,
};

struct change {
    int option;
    char *argument;
};

struct request {
    const char *name;
    struct tagprof_db_owner owner;
    bool omits_recordings;
    ARRAY(struct change) changes;
};

static struct request parse(struct db_command *command, int count, char **arguments)
{
    struct request request = {0};

    for (int option; (option = db_next_option(command, count, arguments)) != -1;) {
        if (option == 'm')
            pair_argument(command->syntax, "--meta", "KEY=VALUE");
        if (strchr("mMuD", option))
            array_push(&request.changes, {option, optarg});
        request.name = option == 'n' ? optarg : request.name;
        request.owner.thread = option == 't' ? optarg : request.owner.thread;
        request.owner.timer = option == 'T' ? optarg : request.owner.timer;
        request.owner.phase = option == 'p' ? optarg : request.owner.phase;
        request.omits_recordings |= option == 'R';
    }
    return request;
}

/* Files come first, so that --meta overrides them wherever it stands.  A failure stays with the
   draft.  */
static tagprof_db_draft *draft_for(tagprof_db *db, const struct request *request)
{
    tagprof_db_draft *draft = tagprof_db_draft_new(db);

    tagprof_db_draft_name(draft, request->name);
    if (request->omits_recordings)
        tagprof_db_draft_omit_recordings(draft);
    ARRAY_EACH (change, &request->changes)
        if (change->option == 'M')
            tagprof_db_draft_metadata_file(draft, &request->owner, change->argument);
    ARRAY_EACH (change, &request->changes) {
        char *rest = change->argument;
        const char *key = change->option == 'm' ? strsep(&rest, "=") : rest;

        if (change->option == 'm' || change->option == 'u')
            tagprof_db_draft_metadata(draft, &request->owner, key,
                                      change->option == 'm' ? rest : NULL);
        if (change->option == 'D')
            tagprof_db_draft_derive(draft, change->argument);
    }
    return draft;
}

static bool is_meant_as_date(const struct tagprof_db_metadata *entry)
{
    return fnmatch("?(*[._ -])date", entry->key, FNM_EXTMATCH | FNM_CASEFOLD) == 0 ||
           fnmatch("[12][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]?([T ][0-9][0-9]:*)", entry->value,
                   FNM_EXTMATCH) == 0;
}

/* A view by date would leave such a trial out in silence.  */
static void warn_of_unread_dates(tagprof_db *db, int64_t trial)
{
    struct tagprof_db_metadata **entries = tagprof_db_metadata_of(db, trial);

    for (struct tagprof_db_metadata **entry = entries; entry && *entry; entry++)
        if ((*entry)->value && isnan((*entry)->date) && is_meant_as_date(*entry)) {
            complain(
                "warning: no condition on dates can match %s '%s'; give one like 2026-03-04 or "
                "2026-03-04T10:30:00+01:00 with 'tagprof db edit %" PRId64 " --meta'",
                (*entry)->key, (*entry)->value, trial);
            break;
        }
    tagprof_db_free(entries);
}

int db_load_main(struct db_command *command, int count, char **arguments)
{
    command->syntax = &load_syntax;

    struct request request = parse(command, count, arguments);
    int64_t trial = 0;
    if (db_open(command, TAGPROF_DB_CREATE)) {
        tagprof_db_draft *draft = draft_for(command->db, &request);

        for (int i = optind; i == optind || i < count; i++)
            tagprof_db_draft_read(draft, i < count ? arguments[i] : DEFAULT_RECORDING);
        trial = tagprof_db_insert(draft);
        if (db_succeeded(command, trial)) {
            printf("%" PRId64 "\n", trial);
            warn_of_unread_dates(command->db, trial);
        }
        tagprof_db_draft_free(draft);
    }
    array_free(&request.changes);
    return trial ? EXIT_SUCCESS : EXIT_FAILURE;
}

int db_edit_main(struct db_command *command, int count, char **arguments)
{
    command->syntax = &edit_syntax;

    struct request request = parse(command, count, arguments);
    if (count - optind != 1 || (!request.name && !request.changes.count))
        usage_error(edit_syntax.command, "name one trial, and what to change");

    const int64_t trial = db_trial_argument(command, arguments[optind]);
    bool is_done = db_open(command, 0);
    if (is_done) {
        tagprof_db_draft *draft = draft_for(command->db, &request);

        is_done = db_succeeded(command, tagprof_db_update(draft, trial));
        if (is_done)
            warn_of_unread_dates(command->db, trial);
        tagprof_db_draft_free(draft);
    }
    array_free(&request.changes);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
