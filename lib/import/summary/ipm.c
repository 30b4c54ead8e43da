/* IPM's XML: regions, and the MPI calls in each.  The hash table breaks those calls down further,
   and is left out.  */
#include "lib/import/common/importers.h"
#include "lib/import/common/xml.h"

#include <string.h>

static const char *const time_names[] = {"wtime", "utime", "stime", "mtime"};

enum {
    WALL_TIME,
    MPI_TIME = COUNT_OF(time_names) - 1,
};

struct ipm_task {
    struct import *import;
    uint32_t thread;
    const struct element *element;
};

static double time_of(struct import *import, const struct element *element, size_t kind)
{
    return xml_attribute(element, time_names[kind]) ? xml_number(import, element, time_names[kind])
                                                    : 0;
}

static bool is_remainder(const struct element *region)
{
    const char *label = xml_attribute(region, "label");

    return label && strcmp(label, "ipm_noregion") == 0;
}

/* Version 2.0.0 gives what lies outside all regions a time below zero.  */
static double region_time(const struct ipm_task *task, const struct element *region, size_t kind)
{
    if (!is_remainder(region) || time_of(task->import, region, WALL_TIME) >= 0)
        return time_of(task->import, region, kind);

    double rest = time_of(task->import, xml_child(task->element, "perf"), kind);
    XML_EACH (other, region->parent, "region")
        rest -= is_remainder(other) ? 0 : time_of(task->import, other, kind);
    return rest;
}

static void add_time(const struct ipm_task *task, uint32_t code, size_t kind, double seconds)
{
    import_inclusive(task->import, place_of(code, task->thread, EXTENT_STACK),
                     import_metric(task->import, time_names[kind], "s"), seconds);
}

static void read_call(const struct ipm_task *task, uint32_t region, const struct element *call)
{
    struct import *import = task->import;
    const uint64_t calls = as_count(import, xml_number(import, call, "count"));
    const char *name = xml_attribute(call, "name");
    const uint32_t code = import_function(import, region, name);
    const uint32_t measurement = import_place(import, code, task->thread, EXTENT_STACK);

    profile_add_calls(import->profile, measurement, calls, UNKNOWN_CALLS);
    add_time(task, code, WALL_TIME, number_in(import, call->text));
    if (name && after(name, "MPI_")) {
        import_group(import, code, "MPI");
        import_exclusive(import, measurement, import_metric(import, time_names[MPI_TIME], "s"),
                         number_in(import, call->text));
    }
    if (xml_attribute(call, "bytes"))
        import_exclusive(import, measurement, import_metric(import, "bytes", "bytes"),
                         xml_number(import, call, "bytes"));
}

static void read_regions(const struct ipm_task *task, const struct element *parent, uint32_t caller)
{
    struct import *import = task->import;

    XML_EACH (region, xml_child(parent, "regions"), "region") {
        const uint32_t code = import_function(import, caller, xml_attribute(region, "label"));
        const struct place place = place_of(code, task->thread, EXTENT_STACK);
        const uint64_t exits = xml_attribute(region, "nexits")
                                   ? as_count(import, xml_number(import, region, "nexits"))
                                   : 0;

        import_calls(import, place, exits ? exits : UNKNOWN_CALLS);
        for (size_t kind = WALL_TIME; kind < MPI_TIME; kind++)
            add_time(task, code, kind, region_time(task, region, kind));
        XML_EACH (call, region, "func")
            read_call(task, code, call);
        XML_EACH (counter, xml_child(region, "hpm"), "counter") {
            import->line = counter->line;
            import_inclusive(import, place,
                             import_metric(import, xml_attribute(counter, "name"), NULL),
                             number_in(import, counter->text));
        }
        read_regions(task, region, code);
    }
}

/* The environment, which old versions list, is left out: it may hold secrets.  */
static void read_metadata(const struct ipm_task *task)
{
    static const char *const attributes[][2] = {
        {NULL, "ipm_version"}, {NULL, "mpi_size"},      {NULL, "username"},
        {NULL, "pid"},         {"job", "nhosts"},       {"host", "mach_name"},
        {"host", "mach_info"}, {"cmdline", "realpath"}, {"perf", "wtime"},
        {"perf", "mtime"},     {"perf", "gflop"},       {"perf", "gbyte"}};
    struct import *import = task->import;
    const struct element *element = task->element;
    double start;

    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        import_thread_metadata(
            import, task->thread, attributes[i][1],
            xml_attribute(attributes[i][0] ? xml_child(element, attributes[i][0]) : element,
                          attributes[i][1]));
    import_thread_metadata(import, task->thread, "job", xml_text(element, "job"));
    import_thread_metadata(import, task->thread, "host", xml_text(element, "host"));
    import_thread_metadata(import, task->thread, "command", xml_text(element, "cmdline"));
    import_host(import, task->thread, xml_text(element, "host"));
    if (is_number(xml_attribute(xml_child(element, "job"), "start"), &start))
        import_date(import, start);
}

static void read_job(struct import *import, struct element *root)
{
    XML_EACH (element, root, "task") {
        const struct ipm_task task = {
            import,
            profile_numbered_thread(import->profile, xml_index(import, element, "mpi_rank"), 0, 0),
            element};

        read_metadata(&task);
        read_regions(&task, element, NO_INDEX);
    }
}

const struct importer ipm_importer = {"ipm", .root = "ipm_job_profile", .read_xml = read_job};
