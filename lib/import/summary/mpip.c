/* mpiP's report.  Each call site is a timer, under one for the whole application.  */
#include "lib/import/common/importers.h"

#include <ctype.h>
#include <string.h>

enum {
    MOST_SITE_LEVELS = 64
};

struct site {
    struct frame frames[MOST_SITE_LEVELS]; /* The callers, innermost first.  */
    size_t depth;
};

struct mpip {
    struct import *import;
    uint32_t metric;
    uint32_t application;
    struct table sites;            /* By id.  */
    const struct section *section; /* The one being read, or null.  */
};

struct section {
    const char *title;
    void (*read)(struct mpip *mpip, char *line);
    const char *counter; /* What its sizes are of.  */
};

static void read_setting(struct mpip *mpip, char *line)
{
    struct import *import = mpip->import;
    char *value = cut_at(line, ":");
    const char *key = trimmed(line + 1);

    if (!value)
        return;
    if (strcmp(key, "Start time") == 0)
        import_local_date(import, value, "%Y %m %d %H:%M:%S");
    if (strcmp(key, "MPI Task Assignment") == 0) {
        const uint32_t thread =
            profile_numbered_thread(import->profile, index_in(import, take_word(&value)), 0, 0);
        import_host(import, thread, value);
    } else {
        import_metadata(import, strcmp(key, "Command") == 0 ? "command" : key, value);
    }
}

/* NO_INDEX for *, which stands for the sum.  */
static uint32_t take_thread(struct mpip *mpip, char **line)
{
    const char *rank = take_word(line);

    return strcmp(rank, "*") == 0
               ? NO_INDEX
               : profile_numbered_thread(mpip->import->profile, index_in(mpip->import, rank), 0, 0);
}

static void read_task(struct mpip *mpip, char *line)
{
    struct import *import = mpip->import;
    const uint32_t thread = take_thread(mpip, &line);
    const double whole = take_number(import, &line);
    const double in_mpi = take_number(import, &line);

    if (thread != NO_INDEX && !import->has_failed)
        import_amount(import, place_of(mpip->application, thread, EXTENT_FLAT), mpip->metric,
                      (struct amount){whole - in_mpi, whole});
}

/* A site that is not resolved has an address for its file, and no line.  */
static void read_site(struct mpip *mpip, char *line)
{
    const uint64_t id = take_count(mpip->import, &line);
    const uint64_t level = take_count(mpip->import, &line);
    struct site *site = TABLE_GET(&mpip->sites, id, struct site);
    struct frame frame = {.file = take_word(&line)};

    if (isdigit((unsigned char)*trimmed(line)))
        frame.line = index_in(mpip->import, take_word(&line));

    char *call = level == 0 ? strrchr(trimmed(line), ' ') : NULL;
    if (call)
        *call = 0;
    frame.function = trimmed(line);
    if (strcmp(frame.function, "[unknown]") == 0)
        frame = (struct frame){.function = frame.file};
    if (level == site->depth && level < MOST_SITE_LEVELS)
        site->frames[site->depth++] = frame;
}

/* Takes the columns Name, Site and Rank.  */
static struct place take_place(struct mpip *mpip, char **line)
{
    struct import *import = mpip->import;
    const char *call = IMPORT_TEXT(import, "MPI_%s", take_word(line));
    const uint64_t id = take_count(import, line);
    const struct site *site = TABLE_GET(&mpip->sites, id, struct site);
    const char *name = IMPORT_TEXT(import, "%s (site %llu)", call, (unsigned long long)id);
    struct place place = {mpip->application,
                          take_thread(mpip, line),
                          import_parameter(import, NO_INDEX, "call", call),
                          NO_INDEX,
                          NO_INDEX,
                          EXTENT_PATH};

    for (size_t i = site->depth; i--;)
        place.code = import_frame(import, place.code, site->frames[i]);
    place.code =
        import_frame(import, place.code,
                     (struct frame){name, .file = site->frames->file, .line = site->frames->line});
    import_group(import, place.code, "MPI");
    profile_describe(import->profile, profile_string(import->profile, name))->short_name =
        profile_string(import->profile, call);
    return place;
}

static void read_time(struct mpip *mpip, char *line)
{
    struct import *import = mpip->import;
    const struct place place = take_place(mpip, &line);
    const uint64_t calls = take_count(import, &line);

    take_number(import, &line);

    const double seconds = (double)calls * take_number(import, &line) / 1000;
    if (place.thread == NO_INDEX || import->has_failed)
        return;
    import_path_calls(import, place, calls);
    import_path_amount(import, place, mpip->metric, (struct amount){seconds, seconds});
}

static void read_sizes(struct mpip *mpip, char *line)
{
    struct import *import = mpip->import;
    const struct place place = take_place(mpip, &line);
    struct counter counter = {profile_string(import->profile, mpip->section->counter), place.code,
                              place.thread, NO_INDEX, .sum_of_squares = NAN};

    counter.count = take_count(import, &line);
    counter.maximum = take_number(import, &line);
    counter.mean = take_number(import, &line);
    counter.minimum = take_number(import, &line);
    if (place.thread != NO_INDEX && counter.count && !import->has_failed)
        profile_add_counter(import->profile, counter);
}

/* The others repeat these.  */
static const struct section *section_titled(const char *title)
{
    static const struct section sections[] = {
        {"MPI Time", read_task, NULL},
        {"Callsites", read_site, NULL},
        {"Callsite Time statistics (all", read_time, NULL},
        {"Callsite statistics (all, milli", read_time, NULL},
        {"Callsite Message Sent statistics (all", read_sizes, "Message size sent"},
        {"Callsite statistics (all, sent", read_sizes, "Message size sent"},
        {"Callsite I/O statistics (all", read_sizes, "I/O size"},
        {"Callsite RMA statistics (all", read_sizes, "RMA size"},
    };

    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (after(title, sections[i].title))
            return &sections[i];
    return NULL;
}

static void read_mpip(struct import *import)
{
    struct mpip mpip = {import, import_metric(import, "Time", "s"),
                        .application = import_function(import, NO_INDEX, "(application)")};
    bool has_heading = false;

    for (char *line; (line = require_line(import, "'End of Report'"));) {
        line = trimmed(line);
        if (after(line, "@--- End of Report"))
            break;
        if (after(line, "@--- Task Time Statistics"))
            import_fail(import,
                        "this is a concise report, which has no ranks; run mpiP without -c");
        if (after(line, "@--- ")) {
            mpip.section = section_titled(after(line, "@--- "));
            has_heading = false;
        } else if (*line == '@') {
            read_setting(&mpip, line);
        } else if (mpip.section && *line != '-') {
            if (has_heading)
                mpip.section->read(&mpip, line);
            has_heading = true;
        }
    }
    table_free(&mpip.sites);
}

const struct importer mpip_importer = {"mpip", .mark = "@ mpiP", .read_text = read_mpip};
