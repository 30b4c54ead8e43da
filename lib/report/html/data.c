/* The HTML page's data as a whole.  */

#include "lib/report/html/html.h"
#include "lib/model/cache/default-machine.h"
#include "lib/report/explain/explanation.h"

enum {
    MOST_FINDINGS = 40
};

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
    fputs(before, page->out);
    json_dump_callback(value, write_guarded, page->out,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
    json_decref(value);
}

static json_t *head_of(const struct report *report)
{
    struct answer answer;

    report_query(report, &(key_array){0}, &answer);

    json_t *head = json_report_head(report->profile, &answer);
    answer_free(&answer);
    return head;
}

static void write_head(const struct page *page)
{
    const struct report *report = page->report;
    const struct profile *profile = report->profile;
    json_t *conditions =
        JSON_LIST(condition, &report->conditions,
                  json_pack("[o s o]", json_text(condition->key.name), condition_sign(condition),
                            json_text(condition->value)));

    page_write(page, "{\"head\":", head_of(report));
    if (page->reports[BEFORE])
        page_write(page, ",\"headBefore\":", head_of(page->reports[BEFORE]));
    page_write(page, ",\"where\":", conditions);
    page_write(page, ",\"foldsThreads\":", json_boolean(profile->has_folded_threads));
    page_write(page, ",\"followsTags\":", json_boolean(profile_follows_tags(profile)));
    page_write(page, ",\"isInstrumented\":", json_boolean(profile->has_instrumented_code));
    page_write(page, ",\"hasTimes\":", json_boolean(profile->run.timed_count));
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

        struct report ample = *report;

        /* The page shows those that are in its selection.  */
        ample.limit = MOST_FINDINGS;
        json_t *object = explanation_json(&explanation, &ample);
        if (!chosen)
            json_array_set_new(json_object_get(object, "hints"), 0, json_text(failure.message));
        page_write(page, ",\n\"explanation\":", object);
        explanation_free(&explanation);
    }
    tagprof_machine_free(machine);
}

static void free_page(struct page *page)
{
    ARRAY_EACH (dimension, &page->dimensions) {
        table_free(&dimension->values);
        array_free(&dimension->numbers);
    }
    ARRAY_EACH (metric, &page->metrics) {
        table_free(&metric->amounts[BEFORE]);
        table_free(&metric->amounts[AFTER]);
        table_free(&metric->times);
    }
    array_free(&page->metrics);
    array_free(&page->dimensions);
    array_free(&page->functions);
    table_free(&page->function_numbers);
    table_free(&page->cells);
    table_free(&page->stacks);
    table_free(&page->live_bytes);
    array_free(&page->accesses);
    selector_free(&page->selector);
}

void page_write_data(const struct report *before, const struct report *after, FILE *out)
{
    struct page page = {{before, after}, after, .out = out};

    page_add_dimensions(&page);
    page_turn_to(&page, AFTER);
    if (!before)
        page.functions = find_hot_functions(&page.selector);
    ARRAY_EACH (hot, &page.functions)
        table_intern(&page.function_numbers, &hot->function, sizeof hot->function);

    write_head(&page);
    page_write_costs(&page);
    page_write_code(&page);
    if (before) {
        page_write_compared_sources(&page);
    } else {
        page_write_calls(&page);
        page_write_timings(&page);
        write_explanation(&page);
        page_write(&page, ",\n\"values\":", json_values(after));
    }
    page_write_dimensions(&page);
    putc('}', out);
    free_page(&page);
}
