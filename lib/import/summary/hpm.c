/* The HPM Toolkit's report: a block of "name : number unit" lines for each section of a process. */
#include "lib/import/common/importers.h"

#include <string.h>

static const char section_mark[] = "Instrumented section:";

struct hpm_section {
    struct frame frame;
    uint32_t thread;
    uint64_t calls;
    struct amount time;
};

struct hpm {
    struct import *import;
    struct hpm_section section; /* Its function is null outside one.  */
    struct table repeats;       /* Of each label: a repeated one is the next thread's.  */
};

static bool recognises(const struct contents *head)
{
    return find_line(head->text, section_mark) && strstr(head->text, "Label:");
}

static uint32_t measurement_of(struct hpm *hpm)
{
    return import_place(hpm->import, import_frame(hpm->import, NO_INDEX, hpm->section.frame),
                        hpm->section.thread, EXTENT_FLAT);
}

static void finish_section(struct hpm *hpm)
{
    struct hpm_section *section = &hpm->section;

    if (!section->frame.function)
        return;
    if (isnan(section->time.total))
        import_fail(hpm->import, "the section %s has no wall clock time", section->frame.function);
    if (isnan(section->time.self))
        section->time.self = section->time.total;
    profile_add_calls(hpm->import->profile, measurement_of(hpm), section->calls, UNKNOWN_CALLS);
    profile_add_amount(hpm->import->profile, measurement_of(hpm),
                       import_metric(hpm->import, "Time", "s"), section->time);
}

static void start_section(struct hpm *hpm, char *line)
{
    char *label = cut_at(line, "Label:");
    char *process = label ? strcasestr(label, " - process:") : NULL;
    const uint32_t rank =
        process ? (uint32_t)strtoul(strchr(process, ':') + 1, NULL, 10) : hpm->import->rank;

    finish_section(hpm);
    if (!label) {
        import_fail(hpm->import, "the section has no label");
        return;
    }
    if (process)
        *process = 0;

    const uint32_t key[] = {rank, profile_string(hpm->import->profile, trimmed(label))};
    hpm->section =
        (struct hpm_section){{.function = trimmed(label)},
                             profile_numbered_thread(hpm->import->profile, rank, 0,
                                                     (*TABLE_GET(&hpm->repeats, key, uint32_t))++),
                             UNKNOWN_CALLS,
                             NO_AMOUNT};
}

/* Counts are of the section with all within it.  Those with a unit are rates that were derived.  */
static void add_metric(struct hpm *hpm, char *name, char *value)
{
    struct profile *profile = hpm->import->profile;
    const bool is_whole = !strchr(value, '.');
    double number;

    if (!try_number(&value, &number))
        return;
    if (after(name, "PM_") || after(name, "PAPI_"))
        *strchrnul(name, ' ') = 0;

    const char *unit = trimmed(value);
    const bool is_sum = *unit ? usual_unit(unit) || strcmp(unit, "M") == 0 : is_whole;
    const uint32_t metric = import_metric(hpm->import, name, *unit || is_sum ? unit : "ratio");
    if (metric != NO_INDEX && !is_sum) {
        profile->metrics.items[metric].is_derived = true;
        profile->metrics.items[metric].combination = COMBINE_NEVER;
    }
    profile_add_amount(profile, measurement_of(hpm), metric,
                       (struct amount){isnan(hpm->section.time.self) ? number : NAN, number});
}

static void read_entry(struct hpm *hpm, char *line)
{
    struct hpm_section *section = &hpm->section;
    char *lines = after(line, "file:") ? cut_at(line, ", lines:") : NULL;
    char *colon = strrchr(line, ':');

    if (!colon)
        return;
    *colon = 0;

    char *name = trimmed(line);
    char *value = trimmed(colon + 1);
    if (!section->frame.function) {
        import_metadata(hpm->import, name, value);
    } else if (strcmp(name, "file") == 0) {
        section->frame.file = value;
        section->frame.line = lines ? (uint32_t)strtoul(lines, NULL, 10) : 0;
    } else if (strcmp(name, "Count") == 0) {
        section->calls = take_count(hpm->import, &value);
    } else if (strcasecmp(name, "Wall Clock Time") == 0) {
        section->time.total = take_number(hpm->import, &value);
    } else if (strcmp(name, "Exclusive duration") == 0) {
        section->time.self = take_number(hpm->import, &value);
    } else if (strcmp(name, "Average duration") != 0 && strcmp(name, "Standard deviation") != 0) {
        add_metric(hpm, name, value);
    }
}

static void read_hpm(struct import *import)
{
    struct hpm hpm = {.import = import};

    import_metric(import, "Time", "s");
    for (char *line; (line = take_filled_line(import));)
        (after(trimmed(line), section_mark) ? start_section : read_entry)(&hpm, trimmed(line));
    finish_section(&hpm);
    table_free(&hpm.repeats);
}

const struct importer hpm_importer = {"hpm", .recognises = recognises, .read_text = read_hpm};
