#include "lib/import/cube/cube.h"

#include <string.h>

struct location {
    uint64_t id;
    uint32_t thread;
};

static void define_all(struct import *import, struct table *table, const struct element *root,
                       const char *name)
{
    XML_WITHIN (element, root, name) {
        const uint32_t id = xml_index(import, element, "id");
        *TABLE_GET(table, id, const struct element *) = element;
    }
}

static uint32_t code_of_region(struct import *import, uint32_t caller, const struct element *region,
                               uint32_t id)
{
    const struct frame frame = {xml_text(region, "name"), .file = xml_attribute(region, "mod"),
                                .line = xml_line_number(region, "begin"), .node = id + 1};
    const uint32_t code = import_frame(import, caller, frame);
    struct description *timer =
        profile_describe(import->profile, profile_code_at(import->profile, code)->function);

    timer->file = profile_string(import->profile, frame.file);
    timer->line = frame.line;
    timer->last_line = xml_line_number(region, "end");
    import_group(import, code, xml_text(region, "paradigm"));
    return code;
}

static void define_calls(struct cube *cube, struct table *regions, const struct element *element,
                         uint32_t parent)
{
    struct import *import = cube->import;

    XML_EACH (call, element, "cnode") {
        const uint32_t id = xml_index(import, call, "id");
        const uint32_t callee = xml_index(import, call, "calleeId");
        const struct element *region = *TABLE_GET(regions, callee, const struct element *);

        if (!region) {
            import_fail(import, "the call is of a region that is not defined");
            return;
        }

        const uint32_t caller = parent == NO_INDEX ? NO_INDEX : cube->tree.nodes.items[parent].code;
        const uint32_t node =
            tree_add_node(&cube->tree, id, parent, code_of_region(import, caller, region, id));
        uint32_t *tags = &cube->tree.nodes.items[node].tags;
        XML_EACH (parameter, call, "parameter")
            *tags = import_parameter(import, *tags, xml_attribute(parameter, "parkey"),
                                     xml_attribute(parameter, "parvalue"));
        define_calls(cube, regions, call, node);
    }
}

static uint32_t rank_of(struct import *import, const struct element *element)
{
    import->line = element->line;
    return xml_text(element, "rank") ? index_in(import, xml_text(element, "rank"))
                                     : xml_index(import, element, "id");
}

/* A rank's accelerators are groups of their own with its number, and become further processes.  */
static void define_threads(struct cube *cube, const struct element *system)
{
    struct import *import = cube->import;
    struct profile *profile = import->profile;
    ARRAY(struct location) locations = {0};
    struct table groups = {0};

    for (const struct element *group = system; group; group = xml_following(group, system)) {
        if (!xml_is(group, "process") && !xml_is(group, "locationgroup"))
            continue;

        const uint32_t rank = rank_of(import, group);
        const uint32_t process = (*TABLE_GET(&groups, rank, uint32_t))++;
        const char *host = xml_text(group->parent, "name");
        XML_EACH (location, group, xml_is(group, "process") ? "thread" : "location") {
            const uint32_t thread =
                profile_numbered_thread(profile, rank, process, rank_of(import, location));

            profile->threads.items[thread].name =
                profile_string(profile, xml_text(location, "name"));
            import_host(import, thread, host && after(host, "node ") ? after(host, "node ") : host);
            array_push(&locations, {xml_index(import, location, "id"), thread});
        }
    }
    array_sort(&locations, array_compare_keys);
    ARRAY_EACH (location, &locations)
        array_push(&cube->threads, location->thread);
    array_free(&locations);
    table_free(&groups);
}

void cube_define(struct cube *cube, struct import *import, struct element *root)
{
    struct table regions = {0};

    *cube = (struct cube){.import = import};
    XML_EACH (attribute, root, "attr")
        import_metadata(import, xml_attribute(attribute, "key"), xml_attribute(attribute, "value"));
    define_all(import, &cube->metrics, xml_child(root, "metrics"), "metric");
    define_all(import, &regions, xml_child(root, "program"), "region");
    define_calls(cube, &regions, xml_child(root, "program"), NO_INDEX);
    define_threads(cube, xml_child(root, "system"));
    ARRAY_EACH (thread, &cube->threads)
        tree_add_thread(import, &cube->tree, 0, *thread);
    table_free(&regions);
}

void cube_free(struct cube *cube)
{
    tree_free(&cube->tree);
    array_free(&cube->threads);
    table_free(&cube->metrics);
}

struct cube_metric cube_metric_of(struct cube *cube, const struct element *metric)
{
    const char *name = xml_text(metric, "uniq_name") ? xml_text(metric, "uniq_name") : "";
    const char *type = xml_text(metric, "dtype") ? xml_text(metric, "dtype") : "";

    /* Old converters put a number before the name.  */
    if (strcasecmp(name + strspn(name, "0123456789"), "visits") == 0)
        return (struct cube_metric){NO_INDEX, true};

    const uint32_t number = import_metric(cube->import, name, xml_text(metric, "uom"));
    if (number != NO_INDEX)
        cube->import->profile->metrics.items[number].combination =
            strcmp(type, "MINDOUBLE") == 0 || strcmp(name, "min_time") == 0   ? COMBINE_MINIMUM
            : strcmp(type, "MAXDOUBLE") == 0 || strcmp(name, "max_time") == 0 ? COMBINE_MAXIMUM
                                                                              : COMBINE_SUM;
    return (struct cube_metric){number, false};
}

void cube_add_value(struct cube *cube, struct cube_metric metric, uint32_t node, uint32_t thread,
                    double value)
{
    /* A least time that nothing has lowered is the greatest number there is.  */
    if (value == 0 || !(fabs(value) < 1e300))
        return;

    const uint32_t measurement = tree_measurement(cube->import, &cube->tree, node, thread);
    if (metric.is_visits)
        profile_add_calls(cube->import->profile, measurement,
                          value > 0 ? as_count(cube->import, value) : UNKNOWN_CALLS, UNKNOWN_CALLS);
    else
        import_exclusive(cube->import, measurement, metric.number, value);
}
