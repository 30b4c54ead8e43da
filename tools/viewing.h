/* What the commands that show recordings share: their options, inputs and output.  */
#ifndef TAGPROF_TOOLS_VIEWING_H
#define TAGPROF_TOOLS_VIEWING_H

#include "lib/format/rules.h"
#include "lib/report/report.h"
#include "tools/tools.h"

/* clang-format off */
#define VIEWING_OPTIONS \
    {"where", required_argument, NULL, 'w'}, \
    {"time", required_argument, NULL, 'T'}, \
    {"tags", required_argument, NULL, 't'}, \
    {"source-map", required_argument, NULL, 'm'}, \
    {"sort", required_argument, NULL, 's'}, \
    {"full-names", no_argument, NULL, 'N'}, \
    {"metric", required_argument, NULL, 'M'}, \
    {"derive", required_argument, NULL, 'd'}, \
    {"db", required_argument, NULL, 'D'}, \
    {"limit", required_argument, NULL, 'l'}, \
    {"output", required_argument, NULL, 'o'}, \
    {"help", no_argument, NULL, 'h'}

#define VIEWING_HELP \
    "      --where KEY=VALUE     only what has this value, or with KEY= none; may be repeated.\n" \
    "                            KEY~PATTERN takes a shell pattern; != and !~ take the rest\n" \
    "      --time FROM..TO       only the samples between these seconds; either may be left out\n" \
    "      --tags FILE           also tag by the function and file rules in FILE\n" \
    "      --source-map OLD=NEW  look for the sources that were in OLD in NEW\n" \
    "      --metric NAME         rank rows and weigh exports by this, such as instructions\n" \
    "      --sort ORDER          order rows by self (default), total or count\n" \
    "      --full-names          do not shorten long C++ names in text\n" \
    "      --derive NAME=FORMULA add a metric, such as 'ipc=PAPI_TOT_INS/PAPI_TOT_CYC'\n" \
    "      --db LOCATION         the database that inputs such as db:7 are in\n" \
    "      --limit N             at most N rows, or parts, in each table of text\n" \
    "  -o, --output FILE         write FILE instead of standard output\n" \
    "  -h, --help                print this\n"
/* clang-format on */

struct view_options {
    string_array keys;
    condition_array conditions; /* Their keys are yet to be found in a profile.  */
    condition_array thread_conditions;
    condition_array level_conditions;
    string_array source_maps;
    string_array formulas;
    const char *metric;
    const char *rules;
    const char *output;
    size_t limit;
    enum order order;
    bool with_full_names;
    bool opens_page;
    struct loading loading;
};

/* Deals with one of those options, or with --by as 'b'.  */
void take_view_option(struct view_options *options, const struct syntax *syntax, int option);

/* Says that the view uses the key_range KINDS, beside its options' keys, and no other keys.  */
void view_options_need(struct view_options *options, unsigned kinds);

/* Says that the view has no counts but those of its keys and, if it SHOWS_TAGS, those of tags and
   of code in tables of their own.  */
void view_options_part_tags(struct view_options *options, bool shows_tags);
/* The FORMAT that was given, or if that is null the usual one, which --open makes html.  */
const char *choose_format(const struct syntax *syntax, const struct view_options *options,
                          const char *format);

void view_options_free(struct view_options *options);

/* It must stay where it is.  */
struct view {
    struct profile profile;
    struct source_shelf sources;
    struct report report;
    const char *output; /* These two may be null.  */
    FILE *pager;
    bool lacks_selection; /* A condition, or all of them together, selected nothing.  */
};

/* These complain themselves.  The first loads what it can of PATHS, or with none of the usual
   recording, and returns whether that was everything.  */
bool view_load(struct view *view, const struct view_options *options, int count, char **paths);
bool view_resolve_keys(struct view *view, const struct view_options *options);
bool view_open_output(struct view *view, const struct view_options *options);
bool view_close_output(struct view *view, const struct view_options *options);
void view_free(struct view *view);

typedef bool join_test(const struct profile *profile, const void *state);

/* As view_load, where only the profile tells whether the view JOINS tags and code.  Many tags are
   parted from the code at first, and if that will not do, the recording is read again.  */
bool view_load_sparingly(struct view *view, struct view_options *options, int count, char **paths,
                         join_test *joins, const void *state);

#endif
