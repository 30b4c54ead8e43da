/* TAU's text profiles: a file profile.NODE.CONTEXT.THREAD for each thread and metric.  */
#include "lib/import/common/importers.h"
#include "lib/import/tau/tau-names.h"

#include <ctype.h>
#include <string.h>

static const char mark[] = "templated_functions";

struct tau_file {
    struct import *import;
    uint32_t thread;
    uint32_t metric;
    bool has_squares;
    bool repeats_calls; /* Another metric's file gave them, and the counters.  */
    struct table counters;
};

static bool recognises(const struct contents *head)
{
    const char *found = strstr(head->text, mark);

    return found && found - head->text >= 2 && found[-1] == ' ' &&
           isdigit((unsigned char)found[-2]);
}

/* A run of several metrics has a folder for each, and those may be given one by one.  */
static const char *run_of(struct import *import)
{
    const char *metric = strstr(import->path, "MULTI__");

    return metric ? IMPORT_TEXT(import, "%.*s", (int)(metric - import->path), import->path) : NULL;
}

static uint32_t thread_in_name(struct import *import)
{
    const char *name = basename(import->path);
    unsigned numbers[3];

    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
        char *end = (char *)dot;
        size_t count = 0;

        /* A program that did not start MPI is node -1.  */
        while (count < COUNT_OF(numbers) && *end == '.' &&
               (isdigit((unsigned char)end[1]) || end[1] == '-')) {
            const long number = strtol(end + 1, &end, 10);
            numbers[count++] = number > 0 ? (unsigned)number : 0;
        }
        if (count == COUNT_OF(numbers))
            return profile_thread_of_run(import->profile, run_of(import), numbers[0], numbers[1],
                                         numbers[2]);
    }
    return import_only_thread(import);
}

/* Metadata that is not sound XML is no reason to lose the measurements.  */
static void read_legend(struct tau_file *file, const char *legend, const char *metric)
{
    struct import *import = file->import;
    const char *start = strstr(legend, "<metadata>");
    const char *unit = NULL;
    struct arena arena = {0};
    const struct element *metadata =
        start ? xml_parse(import, &arena, start, strlen(start), true)->children : NULL;

    if (import->has_failed)
        profile_add_notice(import->profile, "some metadata is left out: %s",
                           import->failure->message);
    import->has_failed = false;
    XML_EACH (attribute, metadata, "attribute") {
        const char *name = xml_text(attribute, "name");
        const char *value = xml_text(attribute, "value");

        if (name && value && *value && strcmp(name, "Metric Name") == 0)
            metric = value;
        if (name && strcmp(name, "Metric Unit") == 0)
            unit = value;
        else
            tau_metadata(import, file->thread, name, value);
    }
    file->has_squares = strstr(legend, "SumExclSqr");
    file->metric = tau_metric(import, metric, unit);
    arena_free(&arena);
}

/* Quotes in names are not escaped, so the last one ends it.  Returns what follows the name.  */
static char *cut_name(struct import *import, char *line, char **name)
{
    char *start = line + strspn(line, " \t");
    char *end = strrchr(start, '"');

    if (*start != '"' || end == start) {
        import_fail(import, "a name in quotes is expected");
        return NULL;
    }
    *name = start + 1;
    *end = 0;
    return end + 1;
}

static char *cut_groups(char *line)
{
    static const char key[] = "GROUP=\"";
    char *end = ends_with(line, "\"") ? strchr(line, 0) - 1 : NULL;
    char *start = end ? memrchr(line, '"', (size_t)(end - line)) : NULL;

    if (!start || (size_t)(start + 1 - line) < strlen(key) || !after(start + 1 - strlen(key), key))
        return NULL;
    *end = start[1 - (int)strlen(key)] = 0;
    return start + 1;
}

static bool has_earlier_metric(const struct tau_file *file, uint32_t measurement)
{
    const struct profile *profile = file->import->profile;

    ARRAY_EACH (metric, &profile->roles[ROLE_MEASURE])
        if (*metric < file->metric &&
            !amount_is_absent(profile_amount(profile, measurement, *metric)))
            return true;
    return false;
}

static void read_timer(struct tau_file *file, char *line)
{
    struct import *import = file->import;
    const char *groups = cut_groups(line);
    char *name;
    char *rest = cut_name(import, line, &name);

    if (!rest)
        return;

    const uint64_t calls = take_count(import, &rest);
    const uint64_t subroutines = take_count(import, &rest);
    const double exclusive = tau_take_amount(import, &rest);
    const double inclusive = tau_take_amount(import, &rest);
    if (file->has_squares)
        tau_take_amount(import, &rest);

    /* Old versions could list each call on a line of its own.  */
    for (uint64_t listed = take_count(import, &rest); listed && take_line(import);)
        listed--;
    if (import->has_failed)
        return;

    struct place place = tau_timer(import, name, groups);
    place.thread = file->thread;

    const uint32_t measurement = profile_place(import->profile, place);
    if (has_earlier_metric(file, measurement))
        file->repeats_calls = true;
    else if (calls) /* Converters write 0 for calls that they do not know.  */
        profile_add_calls(import->profile, measurement, calls, subroutines);
    profile_add_amount(import->profile, measurement, file->metric,
                       (struct amount){exclusive, inclusive});
}

static void read_counter(struct tau_file *file, char *line)
{
    struct import *import = file->import;
    char *name;
    char *rest = cut_name(import, line, &name);

    if (!rest || file->repeats_calls)
        return;

    struct counter counter = tau_counter(import, name);
    const uint32_t known = table_count(&file->counters);

    /* TAU's markers of a counter in a context, and its markers in that context, read the same.  */
    if (counter.code != NO_INDEX && table_intern_string(&file->counters, name) < known)
        counter = (struct counter){.name = profile_string(import->profile, trimmed(name)),
                                   .code = NO_INDEX,
                                   .phase = NO_INDEX};
    tau_add_counter(import, counter, file->thread, &rest);
}

static void read_rows(struct tau_file *file, uint64_t count, const char *what,
                      void (*read)(struct tau_file *file, char *line))
{
    for (char *line; count && (line = require_line(file->import, what));) {
        if (*line == '#')
            continue;
        if (read)
            read(file, line);
        count--;
    }
}

static void read_tau(struct import *import)
{
    struct tau_file file = {.import = import, .thread = thread_in_name(import)};
    char *line;

    while ((line = require_line(import, "its first line")) && !strstr(line, mark))
        continue;
    if (!line)
        return;

    const char *multi = strstr(line, "_MULTI_");
    const char *metric = multi                         ? multi + strlen("_MULTI_")
                         : strstr(line, "hw_counters") ? "Hardware Counter"
                                                       : "Time";
    const uint64_t count = take_count(import, &line);
    const char *legend = require_line(import, "the legend of its columns");
    if (!legend ||
        (*legend != '#' && !import_fail(import, "the legend of the columns is expected")))
        return;
    read_legend(&file, legend, metric);
    read_rows(&file, count, "some of its timers", read_timer);
    while ((line = take_filled_line(import))) {
        if (ends_with(line, " aggregates"))
            read_rows(&file, take_count(import, &line), "some of its aggregates", NULL);
        else if (ends_with(line, " userevents"))
            read_rows(&file, take_count(import, &line), "some of its user events", read_counter);
        else if (*line != '#')
            import_fail(import, "there are more rows than the file announced");
    }
    table_free(&file.counters);
}

const struct importer tau_importer = {"tau", .recognises = recognises, .read_text = read_tau};
