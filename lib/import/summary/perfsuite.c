/* PerfSuite's XML: the counts of a whole program, or the samples of each line.  */
#include "lib/import/common/importers.h"
#include "lib/import/common/xml.h"

#include <string.h>

struct perfsuite {
    struct import *import;
    struct table processes; /* They are numbered as they come.  */
};

static bool recognises(const struct contents *head)
{
    static const char *const roots[] = {"hwpcreport", "multihwpcreport", "hwpcprofile",
                                        "hwpcprofilereport", "multihwpcprofilereport"};

    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (xml_starts_with(head, roots[i]))
            return true;
    return false;
}

static const struct element *find_within(const struct element *root, const char *name)
{
    return xml_find(root, root, name);
}

static double number_within(struct import *import, const struct element *root, const char *name)
{
    const struct element *element = find_within(root, name);

    import->line = element ? element->line : root->line;
    return element ? number_in(import, element->text) : 0;
}

static uint32_t thread_of(struct perfsuite *perfsuite, const struct element *report)
{
    struct import *import = perfsuite->import;
    const double pid = number_within(import, report, "pid");
    const double thread = number_within(import, report, "thread");

    return profile_numbered_thread(
        import->profile, import->rank + table_intern(&perfsuite->processes, &pid, sizeof pid), 0,
        thread > 0 ? (uint32_t)as_count(import, thread) : 0);
}

static void read_metadata(struct import *import, uint32_t thread, const struct element *root)
{
    for (const struct element *element = root; element; element = xml_following(element, root))
        if (!element->children && *element->text)
            import_thread_metadata(
                import, thread, IMPORT_TEXT(import, "%s.%s", element->parent->name, element->name),
                element->text);
}

/* The timer's samples share out the wall clock, whose ticks come at the clock's speed in MHz.  */
static double microseconds_per_sample(struct import *import, const struct element *report,
                                      const char *event)
{
    const double divisor =
        number_within(import, report, "totalsamples") * number_within(import, report, "clockspeed");

    return event && strcmp(event, "ITIMER_PROF") == 0 && divisor > 0
               ? number_within(import, report, "wallclock") / divisor
               : 0;
}

static const char *name_around(const struct element *element, const char *kind)
{
    return xml_attribute(xml_around(element, kind), "name");
}

static void read_samples(struct import *import, uint32_t thread, const struct element *report)
{
    const char *event = xml_attribute(find_within(report, "hwpcevent"), "name");
    const double microseconds = microseconds_per_sample(import, report, event);

    XML_WITHIN (line, report, "line") {
        import->line = line->line;

        const double samples = number_in(import, line->text);
        const struct frame frame = {name_around(line, "function"), name_around(line, "module"),
                                    name_around(line, "file"),
                                    .line = xml_line_number(line, "lineno")};
        const uint32_t measurement =
            import_place(import, import_frame(import, NO_INDEX, frame), thread, EXTENT_FLAT);
        if (microseconds)
            import_exclusive(import, measurement, import_metric(import, "Time", "us"),
                             samples * microseconds);
        import_exclusive(import, measurement, import_metric(import, event, "samples"), samples);
    }
}

static void read_counts(struct import *import, uint32_t thread, const struct element *report)
{
    const uint32_t code = import_function(import, NO_INDEX, "Entire application");

    XML_WITHIN (event, report, "hwpcevent") {
        import->line = event->line;
        import_exclusive(import, import_place(import, code, thread, EXTENT_STACK),
                         import_metric(import, xml_attribute(event, "name"), NULL),
                         number_in(import, event->text));
    }
}

static void read_report(struct perfsuite *perfsuite, const struct element *report)
{
    struct import *import = perfsuite->import;
    const uint32_t thread = thread_of(perfsuite, report);

    read_metadata(import, thread, find_within(report, "executioninfo"));
    read_metadata(import, thread, find_within(report, "machineinfo"));
    if (find_within(report, "hwpcprofiledata"))
        import_fail(import, "its samples are raw; run 'psprocess -x' on it, and give the output");
    else if (find_within(report, "line"))
        read_samples(import, thread, report);
    else
        read_counts(import, thread, report);
}

static void read_root(struct import *import, struct element *root)
{
    struct perfsuite perfsuite = {.import = import};

    if (strncasecmp(root->name, "multi", strlen("multi")) != 0)
        read_report(&perfsuite, root);
    else
        XML_EACH (report, root, root->name + strlen("multi"))
            read_report(&perfsuite, report);
    table_free(&perfsuite.processes);
}

const struct importer perfsuite_importer = {"perfsuite", .recognises = recognises,
                                            .read_xml = read_root};
