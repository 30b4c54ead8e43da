/* The HTML report: the files in page/, and the profile's data, as one file.  */
#include "lib/report/html/html.h"

#include "lib/model/cache/default-machine.h"
#include "lib/report/explain/explanation.h"

#include <ctype.h>
#include <string.h>

/* From page.S: each file's name and text, and then an empty name.  */
extern const char page_files[];

static const char *next_string(const char *string)
{
    return string + strlen(string) + 1;
}

static const char *page_file(const char *wanted)
{
    const char *name = page_files;

    while (*name && strcmp(name, wanted) != 0)
        name = next_string(next_string(name));
    return *name ? next_string(name) : name;
}

static int write_guarded(const char *text, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<')
            fputs("\\u003c", out);
        else
            putc(text[i], out);
    }
    return 0;
}

void page_write(const struct page *page, const char *before, json_t *value)
{
    fputs(before, page->report->out);
    json_dump_callback(value, write_guarded, page->report->out,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
    json_decref(value);
}

static void write_head(const struct page *page)
{
    const struct report *report = page->report;
    const struct profile *profile = report->profile;
    json_t *conditions =
        JSON_LIST(condition, &report->conditions,
                  json_pack("[o s o]", json_text(condition->key.name), condition_sign(condition),
                            json_text(condition->value)));
    const double time = profile_nanoseconds(profile, page->metric);
    struct answer answer;

    report_query(report, &(key_array){0}, &answer);
    page_write(page, "{\"head\":", json_report_head(report->profile, &answer));
    page_write(page, ",\"where\":", conditions);
    page_write(page, ",\"hasInstructions\":", json_boolean(answer_has_instructions(&answer)));
    page_write(page, ",\"startsWithInstructions\":",
               json_boolean(profile->chosen_metric != NO_INDEX &&
                            profile->chosen_metric != page->metric &&
                            answer_has_instructions(&answer)));
    page_write(page, ",\"foldsThreads\":", json_boolean(profile->has_folded_threads));
    page_write(page, ",\"isInstrumented\":", json_boolean(profile->has_instrumented_code));
    page_write(page, ",\"hasTimes\":", json_boolean(profile->run.timed_count));
    page_write(page, ",\"measure\":",
               json_text(page->metric == NO_INDEX ||
                                 page->metric == profile_metric_in(profile, ROLE_SAMPLES)
                             ? NULL
                             : profile->metrics.items[page->metric].name));
    page_write(page, ",\"sampleTime\":",
               json_real(time ? time / (double)report_weigh(profile, page->metric, 1) : 0));
    answer_free(&answer);
}

/* A machine file that cannot be read must not cost the whole report.  */
static void write_explanation(const struct page *page)
{
    const struct report *report = page->report;
    struct failure failure = {""};
    struct explanation explanation;

    if (explanation_lack(report->profile)) {
        page_write(page, ",\n\"explanation\":", json_null());
        return;
    }

    tagprof_machine *chosen = machine_choose(NULL, &failure);
    tagprof_machine *machine = chosen ? chosen : tagprof_machine_typical();
    if (machine) {
        explain(&explanation, report->profile, &report->conditions, machine);

        json_t *object = explanation_json(&explanation, report);
        if (!chosen)
            json_array_set_new(json_object_get(object, "hints"), 0, json_text(failure.message));
        page_write(page, ",\n\"explanation\":", object);
        explanation_free(&explanation);
    }
    tagprof_machine_free(machine);
}

/* The page has instructions anyway, so they never stand in for samples.  */
static uint32_t page_metric(const struct profile *profile)
{
    index_array weights = report_weights(profile);
    const uint32_t metric = weights.count ? weights.items[0] : NO_INDEX;

    array_free(&weights);
    return metric == profile_metric_in(profile, ROLE_INSTRUCTIONS)
               ? profile_metric_in(profile, ROLE_SAMPLES)
               : metric;
}

static void write_data(const struct report *report)
{
    struct page page = {report, .selector = {report->profile, &report->conditions},
                        page_metric(report->profile)};

    if (profile_samples(report->profile) && page.metric != NO_INDEX &&
        !metric_is_sampled(&report->profile->metrics.items[page.metric]))
        profile_add_notice(report->profile,
                           "the page shows %s; --metric samples makes one of the samples",
                           report->profile->metrics.items[page.metric].name);
    page.functions = find_hot_functions(&page.selector);
    ARRAY_EACH (hot, &page.functions)
        table_intern(&page.function_numbers, &hot->function, sizeof hot->function);
    page_add_dimensions(&page);

    write_head(&page);
    page_write_costs(&page);
    page_write_code(&page);
    page_write_dimensions(&page);
    write_explanation(&page);
    page_write(&page, ",\n\"values\":", json_values(report));
    putc('}', report->out);

    ARRAY_EACH (dimension, &page.dimensions)
        table_free(&dimension->values);
    array_free(&page.dimensions);
    array_free(&page.functions);
    table_free(&page.function_numbers);
    table_free(&page.cells);
    selector_free(&page.selector);
}

static void write_styles(const struct report *report)
{
    fputs(page_file("page.css"), report->out);
}

/* An import map lets the scripts stay the modules that they were written as.  */
static void write_import_map(const struct report *report)
{
    const char *separator = "";

    fputs("{\"imports\": {", report->out);
    for (const char *name = page_files; *name; name = next_string(next_string(name))) {
        if (strcmp(strrchr(name, '.'), ".js") != 0)
            continue;
        fprintf(report->out, "%s\n\"page/%s\": \"data:text/javascript;charset=utf-8,", separator,
                name);
        for (const char *c = next_string(name); *c; c++)
            fprintf(report->out,
                    isprint((unsigned char)*c) && !strchr("\"\\%#<", *c) ? "%c" : "%%%02X",
                    (unsigned char)*c);
        putc('"', report->out);
        separator = ",";
    }
    fputs("}}", report->out);
}

void report_as_html(const struct report *report)
{
    /* In the order of their marks in page.html.  */
    static const struct {
        const char *mark;
        void (*write)(const struct report *report);
    } parts[] = {{"/* styles */", write_styles},
                 {"\"modules\"", write_import_map},
                 {"\"profile\"", write_data}};
    const char *rest = page_file("page.html");

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *mark = strstr(rest, parts[i].mark);

        fwrite(rest, 1, (size_t)(mark - rest), report->out);
        parts[i].write(report);
        rest = mark + strlen(parts[i].mark);
    }
    fputs(rest, report->out);
}
