/* `tagprof db show`.  */
#include "tools/db.h"

#include "lib/base/table.h"

enum {
    USUAL_LIMIT = 15,
    MOST_VALUES_SHOWN = 3 /* Of one key.  */
};

static const struct syntax syntax = {
    "db show",
    ":h",
    (const struct option[]){{"by", required_argument, NULL, 'b'},
                            {"metric", required_argument, NULL, 'm'},
                            {"inclusive", no_argument, NULL, 'i'},
                            {"limit", required_argument, NULL, 'l'},
                            FORMAT_OPTION,
                            DB_OPTIONS,
                            {0}},
    "Usage: tagprof db show [OPTION]... ID\n"
    "Show a trial's metadata, and its total, mean, deviation, minimum and maximum over threads.\n"
    "\n"
    "      --by KEY              a key of reports, such as path (default: levels and function)\n"
    "      --metric NAME         this metric (default: the main one; in JSON, all)\n"
    "      --inclusive           with the callees\n"
    "      --limit N             at most N rows in each table of text\n" FORMAT_HELP DB_HELP "\n"
    "'tagprof report db:ID' has all the other reports.\n",
};

struct request {
    const char *key;
    const char *metric;
    bool is_inclusive;
    size_t limit;
};

struct showing {
    int64_t id;
    struct tagprof_db_trial **trials;
    struct tagprof_db_metadata **metadata;
    struct tagprof_db_metric **metrics;
    const char **notices;
    const char **levels;
    struct tagprof_db_summary **whole;
    ARRAY(struct tagprof_db_summary **) tables;
};

static bool add_table(tagprof_db *db, struct showing *showing, const char *key, const char *metric)
{
    array_push(&showing->tables, tagprof_db_summaries(db, showing->id, key, metric));
    return *array_last(&showing->tables);
}

static bool fetch(const struct db_command *command, const struct request *request,
                  struct showing *showing)
{
    tagprof_db *db = command->db;
    const char *metric = request->metric;
    char id[24];
    const struct tagprof_db_condition condition = {"id", "is", id, NULL};

    snprintf(id, sizeof id, "%" PRId64, showing->id);
    if (!(showing->trials = tagprof_db_trials(
              db, &(struct tagprof_db_filter){.conditions = &condition, .condition_count = 1},
              NULL)) ||
        !(showing->metadata = tagprof_db_metadata_of(db, showing->id)) ||
        !(showing->metrics = tagprof_db_metrics(db, showing->id)) ||
        !(showing->notices = tagprof_db_notices(db, showing->id)) ||
        !(showing->levels = tagprof_db_levels(db, showing->id)) ||
        !(showing->whole = tagprof_db_summaries(db, showing->id, NULL, NULL)))
        return false;
    for (struct tagprof_db_metric **each = showing->metrics; *each && !metric; each++)
        if ((*each)->is_main && command->format == DB_TEXT)
            metric = (*each)->name;
    for (const char **level = showing->levels; *level && !request->key; level++) {
        char *key = memory_format("level:%s", *level);
        const bool is_added = add_table(db, showing, key, metric);
        free(key);
        if (!is_added)
            return false;
    }
    return add_table(db, showing, request->key ? request->key : "function", metric);
}

static const char *name_of(const struct showing *showing)
{
    return showing->trials[0] ? showing->trials[0]->name : "";
}

/* Null for the trial's own.  */
static const char *scope_of(const struct tagprof_db_owner *owner, const char **name)
{
    *name = owner->thread ? owner->thread : owner->timer ? owner->timer : owner->phase;
    return owner->thread ? "thread" : owner->timer ? "timer" : owner->phase ? "phase" : NULL;
}

static json_t *json_entry(const struct tagprof_db_metadata *entry)
{
    json_t *value = entry->kind == TAGPROF_DB_NUMBER || entry->kind == TAGPROF_DB_BOOLEAN
                        ? json_loads(entry->value ? entry->value : "", JSON_DECODE_ANY, NULL)
                        : NULL;

    return value                              ? value
           : entry->kind == TAGPROF_DB_OBJECT ? json_object()
           : entry->kind == TAGPROF_DB_ARRAY  ? json_array()
                                              : json_text(entry->value);
}

static json_t *object_in(json_t *object, const char *name)
{
    if (!json_is_object(json_object_get(object, name)))
        json_object_set_new(object, name, json_object());
    return json_object_get(object, name);
}

/* As --metadata reads it.  The values of a key that has several make an array.  */
static json_t *json_metadata(struct tagprof_db_metadata **entries)
{
    json_t *top = json_object();
    json_t *values = json_array();

    for (; *entries; entries++) {
        const struct tagprof_db_metadata *entry = *entries;
        json_t *value = json_entry(entry);
        json_t *parent = entry->parent < 0 ? top : json_array_get(values, (size_t)entry->parent);
        const char *owner;
        const char *scope = scope_of(&entry->owner, &owner);

        if (scope && parent == top) {
            char member[sizeof "@thread"];
            snprintf(member, sizeof member, "@%s", scope);
            parent = object_in(object_in(top, member), owner);
        }
        json_t *earlier = entry->name ? json_object_get(parent, entry->name) : parent;
        if (json_is_array(earlier))
            json_array_append(earlier, value);
        else
            json_object_set_new(parent, entry->name,
                                earlier ? json_pack("[O O]", earlier, value) : json_incref(value));
        json_array_append_new(values, value);
    }
    json_decref(values);
    return top;
}

static void show_as_json(const struct showing *showing)
{
    json_t *metrics = json_array();
    json_t *notices = json_array();
    json_t *whole = json_array();
    size_t count = 0;

    for (struct tagprof_db_metric **metric = showing->metrics; *metric; metric++)
        json_array_append_new(metrics, json_metric(*metric));
    for (const char **notice = showing->notices; *notice; notice++)
        json_array_append_new(notices, json_text(*notice));
    for (struct tagprof_db_summary **summary = showing->whole; *summary; summary++)
        json_array_append_new(whole, json_summary(*summary));
    json_write(stdout, "{",
               json_pack("{sI so so so so so}", "id", (json_int_t)showing->id, "name",
                         json_text(name_of(showing)), "metadata", json_metadata(showing->metadata),
                         "metrics", metrics, "notices", notices, "whole", whole),
               JSON_EMBED);
    fputs(",\n \"rows\": ", stdout);
    ARRAY_EACH (table, &showing->tables)
        for (struct tagprof_db_summary **summary = *table; *summary; summary++)
            print_json_item(count++, json_summary(*summary));
    print_json_item(count, NULL);
    puts("}");
}

/* An input may have hundreds of keys, or a value for each rank.  */
static void print_metadata(struct tagprof_db_metadata **entries, size_t limit)
{
    struct grid grid = {0};
    struct table seen = {0};
    size_t from_inputs = 0;
    size_t hidden = 0;

    for (; *entries; entries++) {
        const struct tagprof_db_metadata *entry = *entries;
        const char *owner;
        const char *scope = scope_of(&entry->owner, &owner);
        size_t *values = table_get(&seen, entry->key, strlen(entry->key), sizeof *values);

        if (!entry->value)
            continue;
        if (entry->is_from_input ? ++*values > MOST_VALUES_SHOWN || ++from_inputs > limit
                                 : ++*values > limit) {
            hidden++;
            continue;
        }
        if (scope)
            grid_add_text(&grid, STYLE_FAINT, "%s of %s %s", entry->key, scope, owner);
        else
            grid_add_text(&grid, STYLE_FAINT, "%s", entry->key);
        add_text(&grid, entry->value);
        grid_end_row(&grid);
    }
    grid_print(&grid, stdout, wants_colour(stdout));
    if (hidden)
        printf("  and %zu more, which --format json has\n", hidden);
    table_free(&seen);
}

static void print_whole(const struct showing *showing)
{
    struct grid grid = {0};

    putchar('\n');
    add_statistics_headings(&grid);
    add_heading(&grid, "metric", false);
    grid_end_row(&grid);
    for (struct tagprof_db_metric **each = showing->metrics; *each; each++) {
        const struct tagprof_db_metric *metric = *each;
        struct tagprof_db_summary **summary = showing->whole;

        while (*summary && strcmp((*summary)->metric->name, metric->name) != 0)
            summary++;
        add_statistics(&grid, *summary, false);
        grid_add_text(&grid, STYLE_PLAIN, "%s%s%s%s", plain_name(metric->name),
                      metric->formula ? " = " : "", metric->formula ? metric->formula : "",
                      *summary ? "" : " (by function)");
        grid_end_row(&grid);
    }
    grid_print(&grid, stdout, wants_colour(stdout));
}

static int costliest_first(const void *left, const void *right, void *is_inclusive)
{
    const struct tagprof_db_summary *a = *(struct tagprof_db_summary *const *)left;
    const struct tagprof_db_summary *b = *(struct tagprof_db_summary *const *)right;

    return COMPARE(fmax(statistic_of(b, *(bool *)is_inclusive, STATISTIC_TOTAL), -INFINITY),
                   fmax(statistic_of(a, *(bool *)is_inclusive, STATISTIC_TOTAL), -INFINITY));
}

static void print_table(struct tagprof_db_summary **summaries, struct request request)
{
    struct grid grid = {0};
    size_t count = 0;

    while (summaries[count])
        count++;
    if (!count)
        return;
    qsort_r(summaries, count, sizeof *summaries, costliest_first, &request.is_inclusive);
    putchar('\n');
    print_line(stdout, wants_colour(stdout), STYLE_HEADING, "%s %s by %s",
               request.is_inclusive ? "Inclusive" : "Exclusive",
               plain_name((*summaries)->metric->name), plain_name((*summaries)->key));
    add_statistics_headings(&grid);
    add_heading(&grid, plain_name((*summaries)->key), false);
    grid_end_row(&grid);
    for (size_t i = 0; i < count && i < request.limit; i++) {
        add_statistics(&grid, summaries[i], request.is_inclusive);
        add_text(&grid, summaries[i]->name ? summaries[i]->name : "(none)");
        grid_end_row(&grid);
    }
    grid_print(&grid, stdout, wants_colour(stdout));
    if (count > request.limit)
        printf("  and %zu more\n", count - request.limit);
}

static void show_as_text(const struct showing *showing, const struct request *request)
{
    print_line(stdout, wants_colour(stdout), STYLE_HEADING, "Trial %" PRId64 ": %s", showing->id,
               name_of(showing));
    print_metadata(showing->metadata, request->limit);
    for (const char **notice = showing->notices; *notice; notice++)
        print_line(stdout, wants_colour(stdout), STYLE_WARM, "Note: %s", *notice);
    print_whole(showing);
    ARRAY_EACH (table, &showing->tables)
        print_table(*table, *request);
}

static void showing_free(struct showing *showing)
{
    ARRAY_EACH (table, &showing->tables)
        tagprof_db_free(*table);
    array_free(&showing->tables);
    tagprof_db_free(showing->trials);
    tagprof_db_free(showing->metadata);
    tagprof_db_free(showing->metrics);
    tagprof_db_free(showing->notices);
    tagprof_db_free(showing->levels);
    tagprof_db_free(showing->whole);
}

int db_show_main(struct db_command *command, int count, char **arguments)
{
    struct request request = {.limit = USUAL_LIMIT};

    command->syntax = &syntax;
    for (int option; (option = db_next_option(command, count, arguments)) != -1;) {
        request.key = option == 'b' ? optarg : request.key;
        request.metric = option == 'm' ? optarg : request.metric;
        request.is_inclusive |= option == 'i';
        if (option == 'l')
            request.limit = positive_argument(&syntax, "--limit", UINT32_MAX);
    }
    if (count - optind != 1)
        usage_error(syntax.command, "name one trial by its id");

    struct showing showing = {.id = db_trial_argument(command, arguments[optind])};
    const bool is_fetched =
        db_open(command, 0) && db_succeeded(command, fetch(command, &request, &showing));
    if (is_fetched && command->format == DB_JSON)
        show_as_json(&showing);
    else if (is_fetched)
        show_as_text(&showing, &request);
    showing_free(&showing);
    return is_fetched ? EXIT_SUCCESS : EXIT_FAILURE;
}
