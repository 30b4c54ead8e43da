/* DynaProf's probes: for each metric a row TOTAL, and then each function's row with its callees'.
 */
#include "lib/import/common/importers.h"

#include <ctype.h>
#include <string.h>

/* The numbers after a function's name, and after a callee's.  */
enum {
    CALLEES,
    EXCLUSIVE,
    CALLS,
    INCLUSIVE = 5,
    FUNCTION_NUMBERS = 9,
};

enum {
    CALLEE_INCLUSIVE,
    CALLEE_CALLS,
    CALLEE_NUMBERS = 4,
};

struct dynaprof {
    struct import *import;
    uint32_t thread;
    string_array names; /* Of the metrics.  */
    size_t totals;      /* So far.  */
};

static bool has_numbers(const char *line)
{
    size_t commas = 0;

    for (const char *c = line + strcspn(line, "\r\n");
         c-- > line && strchr(",.0123456789eE+- ", *c);)
        commas += *c == ',';
    return commas >= FUNCTION_NUMBERS;
}

static bool recognises(const struct contents *head)
{
    const char *line = find_line(head->text, "");

    while (line && *line == '#')
        line = find_line(line + strcspn(line, "\r\n"), "");
    return line && has_numbers(line) && find_line(line, "TOTAL,");
}

/* Names may have commas, so the numbers are cut off LINE from the right.  */
static void cut_numbers(struct import *import, char *line, double *numbers, size_t count)
{
    while (count--) {
        char *comma = strrchr(line, ',');

        numbers[count] = number_in(import, comma ? comma + 1 : "");
        if (comma)
            *comma = 0;
    }
}

static void add_row(struct dynaprof *dynaprof, uint32_t code, enum extent extent, double calls,
                    struct amount amount)
{
    struct import *import = dynaprof->import;
    const size_t number = dynaprof->totals - (dynaprof->totals > 0);

    if (number >= dynaprof->names.count && dynaprof->names.count)
        import_fail(import, "there are more metrics than the header names");
    if (import->has_failed || !calls)
        return;

    const uint32_t measurement = import_place(import, code, dynaprof->thread, extent);
    if (number == 0)
        profile_add_calls(import->profile, measurement, as_count(import, calls), UNKNOWN_CALLS);
    profile_add_amount(import->profile, measurement,
                       dynaprof->names.count
                           ? import_metric(import, dynaprof->names.items[number], NULL)
                           : import_metric(import, "Time", "us"),
                       amount);
}

static void read_function(struct dynaprof *dynaprof, char *line)
{
    struct import *import = dynaprof->import;
    double numbers[FUNCTION_NUMBERS];

    cut_numbers(import, line, numbers, FUNCTION_NUMBERS);

    const bool is_total = strcmp(trimmed(line), "TOTAL") == 0;
    const uint32_t code = import_function(import, NO_INDEX, trimmed(line));
    dynaprof->totals += is_total;
    if (!is_total)
        add_row(dynaprof, code, EXTENT_FLAT, numbers[CALLS],
                (struct amount){numbers[EXCLUSIVE], numbers[INCLUSIVE]});
    for (uint64_t left = as_count(import, numbers[CALLEES]);
         left && (line = require_line(import, "some callees")); left--) {
        /* The probes' own reports skip these.  */
        if (line[1] == ',' || is_total)
            continue;
        cut_numbers(import, line, numbers, CALLEE_NUMBERS);
        add_row(dynaprof, import_function(import, code, trimmed(line)), EXTENT_PATH,
                numbers[CALLEE_CALLS], (struct amount){NAN, numbers[CALLEE_INCLUSIVE]});
    }
}

/* The third line of the header counts the metrics, and the next ones name them.  */
static void read_dynaprof(struct import *import)
{
    const char *last_dot = strrchr(import->path, '.');
    char *stem = memory_format("%.*s", last_dot ? (int)(last_dot - import->path) : 0, import->path);
    const uint32_t thread =
        number_in_name(stem, NO_INDEX) == NO_INDEX ? 0 : number_in_name(import->path, 0);
    struct dynaprof dynaprof = {
        import, .thread = profile_numbered_thread(import->profile, import->rank, 0, thread)};
    size_t comments = 0;
    uint64_t metrics = 0;

    for (char *line; (line = take_filled_line(import));) {
        if (*line != '#') {
            read_function(&dynaprof, line);
            continue;
        }
        take_word(&line);
        if (++comments == 3)
            metrics = take_count(import, &line);
        else if (dynaprof.names.count < metrics)
            array_push(&dynaprof.names, strsep(&(char *){trimmed(line)}, " :\t"));
    }
    array_free(&dynaprof.names);
    free(stem);
}

const struct importer dynaprof_importer = {"dynaprof", .recognises = recognises,
                                           .read_text = read_dynaprof};
