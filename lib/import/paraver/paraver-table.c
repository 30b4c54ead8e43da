/* A histogram that Paraver exported: a row for each thread, and a column for each function.  */
#include "lib/import/common/importers.h"
#include "lib/import/common/local-number.h"

#include <ctype.h>
#include <string.h>

struct histogram {
    struct import *import;
    struct number_style style;
    const char *statistic;
    double duration; /* In nanoseconds.  */
    string_array columns;
};

/* The microseconds in one of UNIT, or 0 if it is none.  */
static double microseconds_in(const struct histogram *histogram, const char *unit)
{
    return strcmp(unit, "%") == 0   ? histogram->duration / 1e5
           : strcmp(unit, "h") == 0 ? 3.6e9
                                    : unit_nanoseconds(unit) / 1e3;
}

static void add_cell(struct histogram *histogram, uint32_t thread, const char *name,
                     const char *text, const char *unit)
{
    struct import *import = histogram->import;
    const bool is_calls = strcasecmp(histogram->statistic, "# Bursts") == 0;
    const bool is_time =
        strcasecmp(histogram->statistic + strspn(histogram->statistic, "% "), "Time") == 0;
    const double scale = microseconds_in(histogram, *unit                          ? unit
                                                    : *histogram->statistic == '%' ? "%"
                                                                                   : "us");
    const double value =
        local_number_in(import, &histogram->style, text, is_calls) * (is_time ? scale : 1);

    if (is_time && !scale)
        import_fail(import, "the times are in '%s', and the header does not say how long that is",
                    *unit ? unit : "%");
    if (import->has_failed || strcasecmp(name, "End") == 0)
        return;

    const uint32_t measurement =
        import_place(import, import_function(import, NO_INDEX, name), thread, EXTENT_FLAT);
    if (is_calls)
        profile_add_calls(import->profile, measurement, as_count(import, value), UNKNOWN_CALLS);
    else
        profile_add_amount(
            import->profile, measurement,
            import_metric(import, is_time ? "Time" : histogram->statistic, is_time ? "us" : unit),
            (struct amount){value, value});
}

static void read_row(struct histogram *histogram, char *line)
{
    char *end = take_word(&line);
    uint32_t numbers[3];

    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        numbers[i] = (uint32_t)strtoul(end + (*end == '.'), &end, 10) - 1;

    const uint32_t thread =
        profile_numbered_thread(histogram->import->profile, numbers[1], numbers[0], numbers[2]);
    ARRAY_EACH (name, &histogram->columns) {
        const char *text = take_word(&line);
        const char next = line[strspn(line, " \t")];
        const char *unit = isalpha((unsigned char)next) || next == '%' ? take_word(&line) : "";

        if (strcmp(text, "-") != 0)
            add_cell(histogram, thread, *name, text, unit);
    }
}

/* Names have blanks only if tabs separate them.  */
static void read_columns(struct histogram *histogram, char *line)
{
    const char *separators = strchr(line, '\t') ? "\t" : " ";

    histogram->columns.count = 0;
    for (char *name; (name = strsep(&line, separators));)
        if (*trimmed(name))
            array_push(&histogram->columns, trimmed(name));
}

static void read_setting(struct histogram *histogram, char *line)
{
    char *duration = strstr(line, "Duration");

    if (after(line, "Begin Time") && duration) {
        duration += strlen("Duration");
        duration += strspn(duration, ": \t");
        histogram->duration =
            local_number_in(histogram->import, &histogram->style, take_word(&duration), false);
        return;
    }

    char *value = cut_at(line, ":");
    if (!value)
        return;
    value += *value == '"';
    *strchrnul(value, '"') = 0;
    if (strcmp(line, "Selected Function") == 0)
        histogram->statistic = value;
    import_metadata(histogram->import, line, value);
}

static void read_histogram(struct import *import)
{
    struct histogram histogram = {import, .statistic = "Time"};
    char *copy = memory_format("%s", import->rest);

    for (char *rest = copy, *word; *(word = take_word(&rest));)
        number_style_note(&histogram.style, word);
    free(copy);
    for (char *line; (line = take_filled_line(import));) {
        line = trimmed(line);
        if (after(line, "Objects/Intervals"))
            read_columns(&histogram, after(line, "Objects/Intervals"));
        else if (after(line, "THREAD "))
            read_row(&histogram, after(line, "THREAD "));
        else if (!histogram.columns.count)
            read_setting(&histogram, line);
    }
    array_free(&histogram.columns);
}

const struct importer paraver_table_importer = {"paraver-histogram", .mark = "Objects/Intervals",
                                                .read_text = read_histogram};
