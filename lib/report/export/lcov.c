/* lcov's tracefile: how often each function was called, each line run, and each branch taken.  */
#include "lib/report/export/tracefile.h"
#include "lib/report/report.h"

#include <string.h>

static void add_entry(struct table *files, const char *position, struct entry entry)
{
    size_t line = 0;
    char *file = split_position(position, &line);

    entry.line = (uint32_t)line;
    if (file)
        array_push((entry_array *)table_get(files, file, strlen(file) + 1, sizeof(entry_array)),
                   entry);
    free(file);
}

static void add_lines(const struct report *report, struct table *files)
{
    struct key line = key_of_kind(KEY_LINE);
    struct answer answer;

    profile_query(report->profile, &(key_array){&line, 1, 1}, &report->conditions, &answer);
    ARRAY_EACH (row, &answer.rows)
        if ((*row)->values[0] && (*row)->has_count)
            add_entry(files, (*row)->values[0],
                      (struct entry){.kind = ENTRY_LINE, .count = (*row)->count});
    answer_free(&answer);
}

/* The compiled functions that counters=source speaks for.  */
static struct table find_tallied(const struct profile *profile)
{
    struct table copies = {0};

    FACT_EACH (at, profile)
        if (at.fact.metric == profile_metric_in(profile, ROLE_COMPILED_EXECUTIONS))
            table_intern(&copies, &profile_code_at(profile, at.fact.place.code)->copy,
                         sizeof(uint32_t));
    return copies;
}

/* The name of the function whose calls FACT counts, or NO_INDEX.  */
static uint32_t called_name(const struct profile *profile, const struct table *tallied,
                            const struct fact *fact)
{
    const struct code *code =
        fact->place.code == NO_INDEX ? NULL : profile_code_at(profile, fact->place.code);

    if (code && fact->metric == profile_metric_in(profile, ROLE_FUNCTION_CALLS) &&
        code->symbol == NO_INDEX)
        return code->function;
    return code && fact->metric == profile_metric_in(profile, ROLE_SYMBOL_CALLS) &&
                   table_find(tallied, &code->copy, sizeof code->copy) == NO_INDEX
               ? code->symbol
               : NO_INDEX;
}

static void add_functions(struct selector *selector, struct table *files)
{
    struct profile *profile = selector->profile;
    const struct key line = key_of_kind(KEY_LINE);
    struct table tallied = find_tallied(profile);
    struct table calls = {0};

    FACT_EACH (at, profile) {
        const struct fact *fact = &at.fact;
        const uint32_t name = called_name(profile, &tallied, fact);
        if (name == NO_INDEX || !selector_accepts(selector, &fact->place))
            continue;

        const uint32_t function[] = {key_value(profile, &selector->cache, &line, &fact->place),
                                     name};
        if (function[0] != NO_INDEX)
            *TABLE_GET(&calls, function, uint64_t) += (uint64_t)fact->amount.self;
    }
    for (uint32_t i = 0; i < table_count(&calls); i++) {
        const uint32_t *function = table_key(&calls, i);
        add_entry(files, profile_text(profile, function[0]),
                  (struct entry){.kind = ENTRY_FUNCTION,
                                 .count = *(const uint64_t *)table_value(&calls, i),
                                 .function = profile_linkage_name(profile, function[1])});
    }
    table_free(&calls);
    table_free(&tallied);
}

/* What a branch has in common with the other ways of its choice comes first.  */
struct branch {
    uint32_t line;
    uint32_t function;
    uint32_t block;
    uint32_t way;
};

struct choice {
    uint32_t number; /* Among those of its line, plus one.  */
    bool is_reached;
};

static void add_branches(struct selector *selector, struct table *files)
{
    struct profile *profile = selector->profile;
    const struct key line = key_of_kind(KEY_LINE);
    struct table branches = {0};
    struct table choices = {0};
    struct table lines = {0};

    FACT_EACH (at, profile) {
        const struct fact *fact = &at.fact;

        if (fact->metric != profile_metric_in(profile, ROLE_BRANCHES) ||
            !selector_accepts(selector, &fact->place))
            continue;

        const struct code *code = profile_code_at(profile, fact->place.code);
        const struct branch branch = {key_value(profile, &selector->cache, &line, &fact->place),
                                      code->function, code->block, code->frame};
        struct choice *choice =
            table_get(&choices, &branch, offsetof(struct branch, way), sizeof *choice);

        if (!choice->number)
            choice->number = ++*TABLE_GET(&lines, branch.line, uint32_t);
        choice->is_reached |= (uint64_t)fact->amount.self > 0;
        *TABLE_GET(&branches, branch, uint64_t) += (uint64_t)fact->amount.self;
    }
    for (uint32_t i = 0; i < table_count(&branches); i++) {
        const struct branch *branch = table_key(&branches, i);
        const struct choice *choice =
            table_get(&choices, branch, offsetof(struct branch, way), sizeof *choice);

        if (branch->line != NO_INDEX)
            add_entry(files, profile_text(profile, branch->line),
                      (struct entry){0, ENTRY_BRANCH, *(const uint64_t *)table_value(&branches, i),
                                     NULL, choice->number - 1, branch->way, choice->is_reached});
    }
    table_free(&branches);
    table_free(&choices);
    table_free(&lines);
}

void report_as_lcov(const struct report *report)
{
    struct selector selector = {.profile = report->profile, .conditions = &report->conditions};
    struct table files = {0};

    add_lines(report, &files);
    add_functions(&selector, &files);
    add_branches(&selector, &files);
    selector_free(&selector);
    for (uint32_t i = 0; i < table_count(&files); i++) {
        char *place = source_whereabouts(
            report->sources,
            profile_labelled_file(report->profile,
                                  profile_string(report->profile, table_key(&files, i))));

        tracefile_write(report->out, place, table_value(&files, i), report->sources,
                        table_key(&files, i));
        free(place);
    }
    if (report->sources->changed)
        profile_add_notice(
            report->profile,
            "%s has changed since the recording, so its exclusion markers are not read",
            report->sources->changed);
    table_free(&files);
}
