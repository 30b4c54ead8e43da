/* PERI-XML: definitions of metrics and events, and each process's values of them.  */
#include "lib/import/common/importers.h"
#include "lib/import/common/xml.h"

#include <string.h>

struct peri {
    struct import *import;
    struct table metrics; /* These two are by id, and have numbers plus one.  */
    struct table codes;
};

static bool recognises(const struct contents *head)
{
    return head->text[strspn(head->text, " \t\r\n")] == '<' &&
           (strcasestr(head->text, "metricDef ") || strcasestr(head->text, "eventDef "));
}

/* The text of the first such element within ROOT, or null.  */
static const char *text_within(const struct element *root, const char *name)
{
    XML_WITHIN (element, root, name)
        if (*element->text)
            return element->text;
    return NULL;
}

static uint32_t *entry_for(struct peri *peri, struct table *table, const struct element *element)
{
    const uint32_t id = xml_index(peri->import, element, "id");

    return TABLE_GET(table, id, uint32_t);
}

static void define_metric(struct peri *peri, const struct element *element)
{
    const char *name = text_within(element, text_within(element, "name") ? "name" : "description");
    const char *unit = text_within(element, "units");

    *entry_for(peri, &peri->metrics, element) =
        1 + import_metric(peri->import, name,
                          unit                               ? unit
                          : name && strcasestr(name, "time") ? "s"
                                                             : NULL);
}

static void define_event(struct peri *peri, const struct element *element)
{
    const char *line = text_within(element, "startline");
    const struct frame frame = {
        text_within(element, "procedure"), .file = text_within(element, "module"),
        .line = line && *line != '-' ? (uint32_t)strtoul(line, NULL, 10) : 0};
    const uint32_t code = import_frame(peri->import, NO_INDEX, frame);

    import_group(peri->import, code, text_within(element, "type"));
    *entry_for(peri, &peri->codes, element) = code + 1;
}

static void read_instance(struct peri *peri, const struct element *instance)
{
    struct import *import = peri->import;
    const struct element *process = xml_around(instance, "process");
    const uint32_t code = *entry_for(peri, &peri->codes, instance);

    if (!code || !process) {
        import_fail(import, code ? "the event is outside any process" : "the event is not defined");
        return;
    }

    const uint32_t thread =
        profile_numbered_thread(import->profile, xml_index(import, process, "id"), 0, 0);
    XML_WITHIN (element, instance, "metric") {
        const uint32_t metric = *entry_for(peri, &peri->metrics, element);
        const double value = number_in(import, element->text);
        if (!metric)
            import_fail(import, "the metric is not defined");
        if (!import->has_failed)
            import_amount(import, place_of(code - 1, thread, EXTENT_FLAT), metric - 1,
                          (struct amount){value, value});
    }
}

static void read_root(struct import *import, struct element *root)
{
    struct peri peri = {.import = import};

    XML_WITHIN (element, root, "metricDef")
        define_metric(&peri, element);
    XML_WITHIN (element, root, "eventDef")
        define_event(&peri, element);
    XML_WITHIN (element, root, "eventInstance")
        read_instance(&peri, element);
    table_free(&peri.metrics);
    table_free(&peri.codes);
}

const struct importer peri_importer = {"peri-xml", .recognises = recognises, .read_xml = read_root};
