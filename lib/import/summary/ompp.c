/* ompP's report, plain or as CSV.  Its call-graph profiles give each region's path; a report
   without those has the flat profile read instead.  */
#include "lib/import/common/importers.h"

#include <ctype.h>
#include <string.h>

enum section {
    SECTION_OTHER,
    SECTION_GENERAL,
    SECTION_REGIONS,
};

struct ompp {
    struct import *import;
    char separator; /* Or 0 in the plain report.  */
    bool has_paths;
    enum section section;
    uint32_t code;
    string_array columns; /* Empty outside a table.  */
};

static bool recognises(const struct contents *head)
{
    return strstr(head->text, "ompP General Information") || find_line(head->text, "##BEG header");
}

static char *take_field(const struct ompp *ompp, char **line)
{
    return !ompp->separator ? take_word(line)
           : *line          ? trimmed(strsep(line, (char[]){ompp->separator, 0}))
                            : (char *)"";
}

static void read_setting(struct ompp *ompp, char *line)
{
    const char *value = cut_at(line, ompp->separator ? (char[]){ompp->separator, 0} : ":");

    import_metadata(ompp->import, trimmed(line), value);
    if (value && strcmp(line, "Start Date") == 0)
        import_local_date(ompp->import, value, "%a %b %d %H:%M:%S %Y");
}

static bool is_region(const char *text)
{
    return *text == 'R' && strspn(text + 1, "0123456789") >= 5;
}

/* TEXT reads "R00002 main.c (34-37) (name) TYPE".  The number changes from run to run.  */
static uint32_t code_of_region(struct ompp *ompp, uint32_t caller, char *text)
{
    for (char *c = text; ompp->separator && (c = strchr(c, ompp->separator));)
        *c = ' ';
    text = trimmed(text);
    if (!is_region(text))
        return import_function(ompp->import, caller, text);
    take_word(&text);

    const char *lines = strchrnul(text = trimmed(text), '(');
    char *file = memory_format("%.*s", (int)(lines - text), text);
    const uint32_t code =
        import_frame(ompp->import, caller,
                     (struct frame){text, .file = trimmed(file),
                                    .line = *lines ? (uint32_t)strtoul(lines + 1, NULL, 10) : 0});
    free(file);
    return code;
}

static bool is_time(const char *column)
{
    const size_t length = strcspn(column, "/");

    return length && islower((unsigned char)*column) && column[length - 1] == 'T';
}

/* Counters have dots between their thousands.  */
static double value_in(struct ompp *ompp, const char *column, char *text)
{
    size_t length = 0;

    for (const char *c = text; *c; c++)
        if (*c != '.' || is_time(column))
            text[length++] = *c;
    if (length)
        text[length] = 0;
    return number_in(ompp->import, text);
}

/* NAN if the table has no column NAME followed by SUFFIX.  */
static double value_of(const struct ompp *ompp, const double *values, const char *name,
                       const char *suffix)
{
    for (size_t i = 0; i < ompp->columns.count; i++)
        if (after(ompp->columns.items[i], name) &&
            strcmp(after(ompp->columns.items[i], name), suffix) == 0)
            return values[i];
    return NAN;
}

/* A region's own time is all of it but what its body spent in the regions within.  */
static struct amount time_of(const struct ompp *ompp, const double *values)
{
    const double whole = value_of(ompp, values, "execT", "");
    const double within =
        value_of(ompp, values, "bodyT", "/I") - value_of(ompp, values, "bodyT", "/E");

    if (isnan(whole))
        return (struct amount){value_of(ompp, values, "execT", "/E"),
                               value_of(ompp, values, "execT", "/I")};
    return (struct amount){!ompp->has_paths ? NAN : isnan(within) ? whole : whole - within, whole};
}

static void add_other_column(struct ompp *ompp, struct place place, const double *values,
                             size_t column)
{
    const char *heading = ompp->columns.items[column];
    const char *name = IMPORT_TEXT(ompp->import, "%.*s", (int)strcspn(heading, "/"), heading);
    const bool is_own = !strchr(heading, '/') && (ompp->has_paths || is_time(name));

    if (!ends_with(heading, "/E") && !after(name, "exec") && strcmp(name, "bodyT") != 0)
        import_path_amount(
            ompp->import, place, import_metric(ompp->import, name, is_time(name) ? "s" : NULL),
            (struct amount){is_own ? values[column] : value_of(ompp, values, name, "/E"),
                            values[column]});
}

static void read_row(struct ompp *ompp, char *line)
{
    struct import *import = ompp->import;
    const uint32_t thread = profile_numbered_thread(import->profile, import->rank, 0,
                                                    index_in(import, take_field(ompp, &line)));
    const struct place place = place_of(ompp->code, thread, EXTENT_PATH);
    double *values = MEMORY_NEW(double, ompp->columns.count);

    for (size_t i = 0; i < ompp->columns.count; i++)
        values[i] = value_in(ompp, ompp->columns.items[i], take_field(ompp, &line));
    if (!import->has_failed) {
        const double calls = value_of(ompp, values, "execC", "");

        import_path_calls(import, place, isnan(calls) ? UNKNOWN_CALLS : as_count(import, calls));
        import_path_amount(import, place, import_metric(import, "Time", "s"),
                           time_of(ompp, values));
        for (size_t i = 0; i < ompp->columns.count; i++)
            add_other_column(ompp, place, values, i);
    }
    free(values);
}

static void read_region_line(struct ompp *ompp, char *line)
{
    if (isdigit((unsigned char)*line) && ompp->columns.count && ompp->code != NO_INDEX) {
        read_row(ompp, line);
        return;
    }
    ompp->columns.count = 0;
    if (*line == '[' && strchr(line, ']')) {
        ompp->code =
            code_of_region(ompp, line[1] == '*' ? NO_INDEX : ompp->code, strchr(line, ']') + 1);
    } else if (is_region(line) && !ompp->has_paths) {
        ompp->code = code_of_region(ompp, NO_INDEX, line);
    } else if (after(line, "TID")) {
        take_field(ompp, &line);
        for (const char *name;
             *(name = take_field(ompp, &line)) && ompp->columns.count < MOST_METRICS;)
            array_push(&ompp->columns, name);
    }
}

static void start_section(struct ompp *ompp, const char *title)
{
    const char *separator = strstr(title, "separator=");

    if (after(title, "header"))
        ompp->separator =
            separator && separator[strlen("separator=")] ? separator[strlen("separator=")] : ',';
    ompp->section =
        after(title, "header") || after(title, "General") ? SECTION_GENERAL
        : strcasestr(title, ompp->has_paths ? "callgraph region profile" : "flat region profile")
            ? SECTION_REGIONS
            : SECTION_OTHER;
}

static void read_ompp(struct import *import)
{
    struct ompp ompp = {import, .has_paths = strcasestr(import->rest, "callgraph region profiles"),
                        .code = NO_INDEX};

    for (char *line, *title; (line = take_filled_line(import));) {
        line = trimmed(line);
        if (*line == '-' && (title = strstr(line, "ompP ")))
            start_section(&ompp, title + strlen("ompP "));
        else if ((title = after(line, "##BEG ")) && ompp.section != SECTION_REGIONS)
            start_section(&ompp, title);
        else if ((title = after(line, "##END ")) &&
                 (after(title, "header") || strstr(title, "region profiles")))
            ompp.section = SECTION_OTHER;
        else if (ompp.section == SECTION_GENERAL)
            read_setting(&ompp, line);
        else if (ompp.section == SECTION_REGIONS)
            read_region_line(&ompp, line);
    }
    array_free(&ompp.columns);
}

const struct importer ompp_importer = {"ompp", .recognises = recognises, .read_text = read_ompp};
