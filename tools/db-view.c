/* `tagprof db view`.  */
#include "tools/db.h"

#include "lib/output/buffer.h"

static const struct syntax syntax = {
    "db view",
    ":h",
    (const struct option[]){{"parent", required_argument, NULL, 'v'},
                            {"replace", no_argument, NULL, 'r'},
                            {"rename", required_argument, NULL, 'n'},
                            {"delete", no_argument, NULL, 'D'},
                            CONDITION_OPTIONS,
                            FORMAT_OPTION,
                            DB_OPTIONS,
                            {0}},
    "Usage: tagprof db view [NAME]\n"
    "       tagprof db view NAME [--parent VIEW] [--where 'KEY OP VALUE']... [--any] [--replace]\n"
    "       tagprof db view NAME --rename NEW | --delete\n"
    "Show, make or change views. A view is a filter with a name, for --view.\n"
    "\n"
    "      --parent VIEW         choose among the trials of this view\n" CONDITION_HELP
    "      --replace             define a view anew if it exists; those inside it stay there\n"
    "      --rename NEW          give the view another name\n"
    "      --delete              delete the view, but none of its trials\n" FORMAT_HELP DB_HELP
    "\n" TESTS_HELP,
};

static const struct tagprof_db_view *view_named(struct tagprof_db_view **views, const char *name)
{
    while (*views && strcmp((*views)->name, name) != 0)
        views++;
    return *views;
}

static json_t *json_view(const struct tagprof_db_view *view)
{
    json_t *conditions = json_array();

    for (size_t i = 0; i < view->filter.condition_count; i++) {
        const struct tagprof_db_condition *condition = &view->filter.conditions[i];
        json_array_append_new(
            conditions, json_pack("{so so so so}", "key", json_text(condition->key), "test",
                                  json_text(condition->test), "value", json_text(condition->value),
                                  "upper", json_text(condition->upper)));
    }
    return json_pack("{so so sb so}", "name", json_text(view->name), "parent",
                     json_text(view->filter.view), "any", view->filter.any, "conditions",
                     conditions);
}

static void add_conditions(struct grid *grid, const struct tagprof_db_filter *filter)
{
    text_buffer text = {0};

    for (size_t i = 0; i < filter->condition_count; i++) {
        const struct tagprof_db_condition *condition = &filter->conditions[i];
        buffer_add(&text, filter->any ? ", or " : ", and ", "%s %s %s", condition->key,
                   condition->test, condition->value);
        if (condition->upper)
            buffer_add(&text, "..", "%s", condition->upper);
    }
    grid_add_text(grid, STYLE_PLAIN, "%s", text.count ? text.items : "-");
    array_free(&text);
}

/* NAME is null for all.  */
static void show(const struct db_command *command, struct tagprof_db_view **views, const char *name)
{
    struct grid grid = {0};
    size_t count = 0;

    if (command->format == DB_TEXT) {
        add_heading(&grid, "view", false);
        add_heading(&grid, "inside", false);
        add_heading(&grid, "conditions", false);
        grid_end_row(&grid);
    }
    for (; *views; views++) {
        if (name && strcmp((*views)->name, name) != 0)
            continue;
        if (command->format == DB_JSON) {
            print_json_item(count++, json_view(*views));
            continue;
        }
        add_text(&grid, (*views)->name);
        add_text(&grid, (*views)->filter.view);
        add_conditions(&grid, &(*views)->filter);
        grid_end_row(&grid);
    }
    grid_print(&grid, stdout, wants_colour(stdout));
    if (command->format == DB_JSON) {
        print_json_item(count, NULL);
        putchar('\n');
    }
}

struct request {
    const char *name;
    const char *new_name;
    bool defines;
    bool replaces;
    bool deletes;
};

static struct request parse(struct db_command *command, int count, char **arguments)
{
    struct request request = {0};

    for (int option; (option = db_next_option(command, count, arguments)) != -1;) {
        request.new_name = option == 'n' ? optarg : request.new_name;
        request.defines |= strchr("vwaAr", option) != NULL;
        request.replaces |= option == 'r';
        request.deletes |= option == 'D';
    }

    const int actions = request.defines + request.deletes + (request.new_name != NULL);
    if (count - optind > 1 || (actions && optind == count))
        usage_error(syntax.command,
                    "name one view, as in: tagprof db view big --where 'ranks >= 64'");
    if (actions > 1)
        usage_error(syntax.command, "define, rename or delete a view, one at a time");
    request.name = optind < count ? arguments[optind] : NULL;
    return request;
}

static bool act(const struct db_command *command, const struct request *request,
                struct tagprof_db_view **views)
{
    const struct tagprof_db_view *old = request->name ? view_named(views, request->name) : NULL;
    const struct tagprof_db_view defined = {request->name, command->filter};
    tagprof_db *db = command->db;

    if (request->deletes)
        return db_succeeded(command, tagprof_db_delete_view(db, request->name));
    if (request->defines && !old)
        return db_succeeded(command, tagprof_db_insert_view(db, &defined));
    if (request->replaces)
        return db_succeeded(command, tagprof_db_update_view(db, request->name, &defined));
    if (request->defines || (request->name && !old)) {
        complain(old ? "there is a view '%s' already; --replace defines it anew"
                     : "there is no view '%s'; --where or --parent makes one",
                 request->name);
        return false;
    }
    if (old && request->new_name)
        return db_succeeded(
            command, tagprof_db_update_view(
                         db, old->name, &(struct tagprof_db_view){request->new_name, old->filter}));
    show(command, views, request->name);
    return true;
}

int db_view_main(struct db_command *command, int count, char **arguments)
{
    command->syntax = &syntax;

    const struct request request = parse(command, count, arguments);
    if (!db_open(command, request.defines ? TAGPROF_DB_CREATE : 0))
        return EXIT_FAILURE;

    struct tagprof_db_view **views = tagprof_db_views(command->db);
    const bool is_done = db_succeeded(command, views) && act(command, &request, views);
    tagprof_db_free(views);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
