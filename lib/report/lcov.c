/* lcov's tracefile: how often each function was called, and each line run.  */
#include "lib/format/source.h"
#include "lib/report/escape.h"
#include "lib/report/report.h"

#include <inttypes.h>
#include <string.h>

struct entry {
    uint64_t line;
    const char *function; /* Null for a line.  */
    uint64_t count;
};

typedef ARRAY(struct entry) entry_array;

static void add_entry(struct table *files, const char *position, const char *function,
                      uint64_t count)
{
    size_t line = 0;
    char *file = split_position(position, &line);

    if (file)
        array_push((entry_array *)table_get(files, file, strlen(file) + 1, sizeof(entry_array)),
                   {line, function, count});
    free(file);
}

static void add_lines(const struct report *report, struct table *files)
{
    struct key line = key_of_kind(KEY_LINE);
    struct answer answer;

    query(report->profile, &(key_array){&line, 1, 1}, &report->conditions, &answer);
    ARRAY_EACH (row, &answer.rows)
        if ((*row)->values[0] && (*row)->has_count)
            add_entry(files, (*row)->values[0], NULL, (*row)->count);
    answer_free(&answer);
}

static void add_functions(const struct report *report, struct table *files)
{
    struct profile *profile = report->profile;
    struct selector selector = {.profile = profile, .conditions = &report->conditions};
    const struct key line = key_of_kind(KEY_LINE);
    struct table calls = {0};

    ARRAY_EACH (fact, &profile->facts) {
        if (fact->metric != METRIC_SYMBOL_CALLS || !selector_accepts(&selector, fact))
            continue;

        const uint32_t function[] = {key_value(profile, &selector.cache, &line, fact),
                                     profile_code_at(profile, fact->code)->symbol};
        if (function[0] != NO_INDEX && function[1] != NO_INDEX)
            *TABLE_GET(&calls, function, uint64_t) += fact->value;
    }
    for (uint32_t i = 0; i < table_count(&calls); i++) {
        const uint32_t *function = table_key(&calls, i);
        add_entry(files, profile_text(profile, function[0]),
                  profile_linkage_name(profile, function[1]),
                  *(const uint64_t *)table_value(&calls, i));
    }
    table_free(&calls);
    selector_free(&selector);
}

static void write_entries(FILE *out, const entry_array *entries, bool of_functions)
{
    size_t found = 0;
    size_t hit = 0;

    ARRAY_EACH (entry, entries) {
        if (!entry->function != !of_functions)
            continue;
        found++;
        hit += entry->count > 0;
        if (entry->function) {
            char *name = escape_for_line(entry->function, ",");
            fprintf(out, "FN:%" PRIu64 ",%s\nFNDA:%" PRIu64 ",%s\n", entry->line, name,
                    entry->count, name);
            free(name);
        } else {
            fprintf(out, "DA:%" PRIu64 ",%" PRIu64 "\n", entry->line, entry->count);
        }
    }
    fprintf(out, of_functions ? "FNF:%zu\nFNH:%zu\n" : "LF:%zu\nLH:%zu\n", found, hit);
}

void report_as_lcov(const struct report *report)
{
    struct table files = {0};

    add_lines(report, &files);
    add_functions(report, &files);
    for (uint32_t i = 0; i < table_count(&files); i++) {
        entry_array *entries = table_value(&files, i);
        char *place = source_place(table_key(&files, i), &report->sources->maps,
                                   profile_metadata_value(report->profile, "directory"));
        char *safe = escape_for_terminal(place);

        array_sort(entries, array_compare_keys);
        fprintf(report->out, "TN:\nSF:%s\n", safe);
        write_entries(report->out, entries, true);
        write_entries(report->out, entries, false);
        fputs("end_of_record\n", report->out);
        array_free(entries);
        free(place);
        free(safe);
    }
    table_free(&files);
}
