/* What the subcommands of `tagprof db` share.  They reach the database through tagprof-db.h alone.
 */
#ifndef TAGPROF_TOOLS_DB_H
#define TAGPROF_TOOLS_DB_H

#include "include/tagprof-db.h"
#include "lib/base/units.h"
#include "lib/output/grid.h"
#include "lib/output/json.h"
#include "tools/tools.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* clang-format off */
#define DB_OPTIONS \
    {"db", required_argument, NULL, 'd'}, \
    {"help", no_argument, NULL, 'h'}

#define DB_HELP \
    "      --db FILE|URL         the database (default: $TAGPROF_DB, or one in your data folder)\n" \
    "  -h, --help                print this\n"

#define FORMAT_OPTION {"format", required_argument, NULL, 'f'}
#define FORMAT_HELP "      --format FORMAT       text (default) or json\n"

#define CONDITION_OPTIONS \
    {"where", required_argument, NULL, 'w'}, \
    {"any", no_argument, NULL, 'a'}, \
    {"all", no_argument, NULL, 'A'}

#define CONDITION_HELP \
    "      --where 'KEY OP VALUE'  only the trials whose metadata is so; may be repeated\n" \
    "      --any, --all          one --where is enough, or all must hold (default)\n"

#define FILTER_OPTIONS \
    {"view", required_argument, NULL, 'v'}, \
    {"last", required_argument, NULL, 'L'}, \
    CONDITION_OPTIONS

#define FILTER_HELP \
    "      --view NAME           only the trials of this view\n" CONDITION_HELP \
    "      --last N              only the last N of those\n"

#define TESTS_HELP \
    "OP is = != < <= > >= between before after within is prefix suffix contains or lacks:\n" \
    "  'machine = X'  'processes between 64..4096'  'date within 30 days'  'build.cc prefix gcc'\n"
/* clang-format on */

enum db_format {
    DB_TEXT,
    DB_JSON,
    DB_SVG
};

/* One run of a subcommand.  */
struct db_command {
    const struct syntax *syntax;
    bool takes_svg;
    char *location;
    enum db_format format;
    ARRAY(char *) wheres;
    struct tagprof_db_filter filter; /* Its conditions are set when the database is opened.  */
    tagprof_db *db;
};

/* next_option, which deals with the options above itself.  */
int db_next_option(struct db_command *command, int count, char **arguments);

/* These two complain themselves.  The second returns RESULT, which is that of a call to the API. */
bool db_open(struct db_command *command, unsigned flags);
bool db_succeeded(const struct db_command *command, bool result);

/* Appends the keys in the option's argument.  */
void db_take_keys(string_array *keys);

/* ARGUMENT is ID or db:ID.  */
int64_t db_trial_argument(const struct db_command *command, const char *argument);

/* Each returns its exit status.  */
int db_load_main(struct db_command *command, int count, char **arguments);
int db_edit_main(struct db_command *command, int count, char **arguments);
int db_list_main(struct db_command *command, int count, char **arguments);
int db_delete_main(struct db_command *command, int count, char **arguments);
int db_view_main(struct db_command *command, int count, char **arguments);
int db_show_main(struct db_command *command, int count, char **arguments);
int db_history_main(struct db_command *command, int count, char **arguments);
int db_check_main(struct db_command *command, int count, char **arguments);
int db_accept_main(struct db_command *command, int count, char **arguments);

/* For a SUBJECT that none of the COUNT TRIALS has: the full name of the one function that its name
   abridges, to be freed.  Otherwise complains, with the nearest names, and returns null.  */
char *db_full_name(tagprof_db *db, struct tagprof_db_trial **trials, size_t count,
                   const struct tagprof_db_subject *subject);

/* db-output.c */

enum statistic {
    STATISTIC_TOTAL,
    STATISTIC_MEAN,
    STATISTIC_DEVIATION,
    STATISTIC_MINIMUM,
    STATISTIC_MAXIMUM,
    STATISTIC_COUNT
};

extern const char *const statistic_names[STATISTIC_COUNT];

/* In the unit of the summary's metric.  */
double statistic_of(const struct tagprof_db_summary *summary, bool is_inclusive,
                    enum statistic statistic);

/* A key or a metric without "level:" or "event:".  */
const char *plain_name(const char *name);

/* These add cells.  Null TEXT is a dash.  */
void add_figure(struct grid *grid, double amount, const char *unit);
void add_text(struct grid *grid, const char *text);
void add_heading(struct grid *grid, const char *text, bool is_number);
void add_statistics_headings(struct grid *grid);
void add_statistics(struct grid *grid, const struct tagprof_db_summary *summary, bool is_inclusive);
void add_change(struct grid *grid, enum style style, double value, double usual);

json_t *json_metric(const struct tagprof_db_metric *metric);
json_t *json_summary(const struct tagprof_db_summary *summary);

/* Prints ITEM, which it frees, as the next of an array.  Null ends the array.  */
void print_json_item(size_t position, json_t *item);

#endif
