/* `tagprof db COMMAND`.  */
#include "tools/db.h"

static const struct {
    const char *name;
    int (*run)(struct db_command *command, int count, char **arguments);
} subcommands[] = {
    {"load", db_load_main},       {"list", db_list_main},   {"view", db_view_main},
    {"show", db_show_main},       {"edit", db_edit_main},   {"delete", db_delete_main},
    {"history", db_history_main}, {"check", db_check_main}, {"accept", db_accept_main},
};

static const struct syntax syntax = {
    "db",
    "+:h",
    (const struct option[]){DB_OPTIONS, {0}},
    "Usage: tagprof db [--db FILE|postgresql://...] COMMAND [ARGUMENT]...\n"
    "Keep profiles in a database, and follow them across runs.\n"
    "\n"
    "  tagprof db load --meta commit=1f3a9c tagprof.data\n"
    "  tagprof db history operator=HashJoin --against commit --plot\n"
    "  tagprof diff db:1 db:2\n"
    "\n"
    "Commands, each with its own --help:\n"
    "  load      store a run as a trial, and print its id\n"
    "  list      list the trials, or those with certain metadata\n"
    "  view      list, make and delete views, which are filters with names\n"
    "  show      show a trial's metadata, and its statistics over threads\n"
    "  history   show a function or a tag across trials, as a table or a plot\n"
    "  check     compare a trial with earlier ones, and fail if it is worse beyond noise\n"
    "  accept    let a worse trial pass, and judge later ones by it\n"
    "  edit      change a trial's name or metadata, or derive a metric\n"
    "  delete    delete trials\n"
    "\n"
    "Options:\n" DB_HELP,
};

/* ARGUMENT is wiped if it may have a password, so that ps does not show it.  */
static void take_location(struct db_command *command, char *argument)
{
    free(command->location);
    command->location = memory_format("%s", argument);
    if (strstr(argument, "://"))
        memset(argument, '*', strlen(argument));
}

static void take_format(struct db_command *command)
{
    static const char *const names[] = {[DB_TEXT] = "text", [DB_JSON] = "json", [DB_SVG] = "svg"};
    const enum db_format last = command->takes_svg ? DB_SVG : DB_JSON;

    for (command->format = 0; command->format <= last; command->format++)
        if (strcmp(optarg, names[command->format]) == 0)
            return;
    usage_error(command->syntax->command, "unknown format '%s'; there are: text, json%s", optarg,
                command->takes_svg ? ", svg" : "");
}

int db_next_option(struct db_command *command, int count, char **arguments)
{
    const int option = next_option(count, arguments, command->syntax);

    if (option == 'd' && !*optarg)
        usage_error(command->syntax->command, "--db takes a file or a URL, and is empty");
    if (option == 'd')
        take_location(command, optarg);
    if (option == 'f')
        take_format(command);
    if (option == 'v' && command->filter.view)
        usage_error(command->syntax->command, "name one view; a view can be inside another");
    if (option == 'v')
        command->filter.view = optarg;
    if (option == 'w')
        array_push(&command->wheres, optarg);
    if (option == 'a' || option == 'A')
        command->filter.any = option == 'a';
    if (option == 'L')
        command->filter.last = positive_argument(command->syntax, "--last", UINT32_MAX);
    return option;
}

bool db_succeeded(const struct db_command *command, bool result)
{
    if (!result)
        complain("%s", tagprof_db_error(command->db));
    return result;
}

bool db_open(struct db_command *command, unsigned flags)
{
    struct tagprof_db_condition *conditions =
        MEMORY_NEW(struct tagprof_db_condition, command->wheres.count);

    command->filter.conditions = conditions;
    command->filter.condition_count = command->wheres.count;
    command->db = tagprof_db_open(command->location, flags);
    if (!db_succeeded(command, !tagprof_db_error(command->db)))
        return false;
    ARRAY_EACH (text, &command->wheres)
        if (!tagprof_db_parse_condition(command->db, *text, conditions++))
            usage_error(command->syntax->command, "%s", tagprof_db_error(command->db));
    return true;
}

void db_take_keys(string_array *keys)
{
    for (char *rest = optarg; rest;)
        array_push(keys, strsep(&rest, ","));
}

int64_t db_trial_argument(const struct db_command *command, const char *argument)
{
    const char *digits = argument + (strncmp(argument, "db:", 3) == 0 ? 3 : 0);
    char *end;
    const int64_t trial = strtoll(digits, &end, 10);

    if (*digits < '0' || *digits > '9' || *end)
        usage_error(command->syntax->command,
                    "a trial is known by its id, such as 12, not '%s'; 'tagprof db list' has them",
                    argument);
    return trial;
}

/* A message about a misplaced argument would quote it, password and all.  */
static void refuse_stray_urls(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        const char *text = arguments[i];
        const char *value = *text == '-' && strchr(text, '=') ? strchr(text, '=') + 1 : text;

        if (strncmp(value, "postgres", strlen("postgres")) == 0 && strstr(value, "://") &&
            strcmp(arguments[i - 1], "--db") != 0 && strncmp(text, "--db=", strlen("--db=")) != 0)
            usage_error(syntax.command, "a database's URL goes after --db, or in TAGPROF_DB");
    }
}

static int run(struct db_command *command, int count, char **arguments)
{
    optind = 0;
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        if (strcmp(subcommands[i].name, arguments[0]) == 0)
            return subcommands[i].run(command, count, arguments);
    usage_error(syntax.command, "unknown command '%s'", arguments[0]);
}

int db_main(int count, char **arguments)
{
    struct db_command command = {.syntax = &syntax};
    int status = EXIT_USAGE;

    refuse_stray_urls(count, arguments);
    while (db_next_option(&command, count, arguments) != -1)
        continue;
    if (optind < count)
        status = run(&command, count - optind, arguments + optind);
    else
        fputs(syntax.help, stderr);
    tagprof_db_close(command.db);
    free(command.location);
    free((void *)command.filter.conditions);
    array_free(&command.wheres);
    return finish_output(stdout, "standard output") || status ? status : EXIT_FAILURE;
}
