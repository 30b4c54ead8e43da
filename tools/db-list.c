/* `tagprof db list` and `tagprof db delete`.  */
#include "tools/db.h"

static const struct syntax list_syntax = {
    "db list",
    ":h",
    (const struct option[]){
        {"show", required_argument, NULL, 's'}, FILTER_OPTIONS, FORMAT_OPTION, DB_OPTIONS, {0}},
    "Usage: tagprof db list [OPTION]...\n"
    "List the trials, the first to be loaded first.\n"
    "\n" FILTER_HELP "      --show KEY[,KEY]...   the metadata to show (default: date, host, "
    "processes, threads)\n" FORMAT_HELP DB_HELP "\n" TESTS_HELP,
};

static const struct syntax delete_syntax = {
    "db delete",
    ":h",
    (const struct option[]){DB_OPTIONS, {0}},
    "Usage: tagprof db delete [OPTION]... ID...\n"
    "Delete trials with all that belongs to them; or none, if one of them is not there.\n"
    "\n" DB_HELP,
};

static void list_as_json(struct tagprof_db_trial **trials, const char *const *keys)
{
    size_t count = 0;

    for (; trials[count]; count++) {
        json_t *metadata = json_object();

        for (size_t i = 0; keys[i]; i++)
            json_set_member(metadata, keys[i], json_text(trials[count]->values[i]));
        print_json_item(count, json_pack("{sI so so}", "id", (json_int_t)trials[count]->id, "name",
                                         json_text(trials[count]->name), "metadata", metadata));
    }
    print_json_item(count, NULL);
    putchar('\n');
}

static void list_as_text(struct tagprof_db_trial **trials, const char *const *keys)
{
    struct grid grid = {0};

    add_heading(&grid, "id", true);
    add_heading(&grid, "name", false);
    for (size_t i = 0; keys[i]; i++)
        add_heading(&grid, keys[i], false);
    grid_end_row(&grid);
    for (; *trials; trials++) {
        grid_add_number(&grid, STYLE_PLAIN, "%" PRId64, (*trials)->id);
        add_text(&grid, (*trials)->name);
        for (size_t i = 0; keys[i]; i++)
            add_text(&grid, (*trials)->values[i]);
        grid_end_row(&grid);
    }
    grid_print(&grid, stdout, wants_colour(stdout));
}

static bool list(struct db_command *command, const char *const *keys)
{
    struct tagprof_db_trial **trials = tagprof_db_trials(command->db, &command->filter, keys);

    if (!db_succeeded(command, trials))
        return false;
    if (command->format == DB_JSON)
        list_as_json(trials, keys);
    else if (*trials)
        list_as_text(trials, keys);
    /* An empty list is an answer, so this only says why it may not be the one that was meant.  */
    db_succeeded(command, tagprof_db_require_trials(command->db, &command->filter));
    tagprof_db_free(trials);
    return true;
}

int db_list_main(struct db_command *command, int count, char **arguments)
{
    static const char *const usual_keys[] = {"date", "host", "processes", "threads", NULL};
    string_array keys = {0};

    command->syntax = &list_syntax;
    for (int option; (option = db_next_option(command, count, arguments)) != -1;)
        if (option == 's')
            db_take_keys(&keys);
    if (optind < count)
        usage_error(list_syntax.command,
                    "'%s' is no option; a condition goes in quotes after --where",
                    arguments[optind]);
    array_push(&keys, NULL);

    const bool is_done =
        db_open(command, 0) && list(command, keys.count > 1 ? keys.items : usual_keys);
    array_free(&keys);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}

int db_delete_main(struct db_command *command, int count, char **arguments)
{
    ARRAY(int64_t) trials = {0};

    command->syntax = &delete_syntax;
    while (db_next_option(command, count, arguments) != -1)
        continue;
    if (optind == count)
        usage_error(delete_syntax.command, "name the trials to delete");
    for (int i = optind; i < count; i++)
        array_push(&trials, db_trial_argument(command, arguments[i]));

    const bool is_done =
        db_open(command, 0) &&
        db_succeeded(command, tagprof_db_delete(command->db, trials.items, trials.count));
    array_free(&trials);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
