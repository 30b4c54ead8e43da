/* TAU's text profiles: a file for each thread, in a folder for each metric if there are several. */
#include "lib/profile/statistics.h"
#include "lib/output/escape.h"
#include "lib/report/report.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* The keys of each query: these, and then the timer's.  */
static const enum key_kind place_keys[] = {KEY_RANK, KEY_PROCESS, KEY_THREAD};

struct tau_metric {
    const char *name;
    uint32_t number; /* The profile's.  */
    const char *unit;
    double scale;
};

struct tau_row {
    const struct answer *answer;
    const struct row *row;
};

struct tau_thread {
    uint32_t number; /* The profile's.  */
    uint32_t place[3];
    ARRAY(struct tau_row) rows;
    counter_array counters;
};

struct export
{
    const struct report *report;
    struct profile *profile;
    ARRAY(struct tau_metric) metrics;
    struct answer *answers;
    size_t answer_count;
    struct table threads; /* By the values of the keys of their place.  */
    struct table places;  /* The numbers that they have.  */
    struct table contexts;
    struct table counts; /* Of each node's contexts, and each context's threads.  */
};

static void add_metric(struct export *export, struct tau_metric metric)
{
    ARRAY_EACH (other, &export->metrics)
        if (strcmp(other->name, metric.name) == 0)
            return;
    array_push(&export->metrics, metric);
}

/* A measure keeps its name, so samples beside one called TIME have their event's.  */
static void list_metrics(struct export *export)
{
    const struct profile *profile = export->profile;

    ARRAY_EACH (number, &profile->roles[ROLE_SAMPLES]) {
        const struct metric *metric = &profile->metrics.items[*number];
        const double time = profile_nanoseconds(profile, *number);

        if (metric->twin != NO_INDEX)
            continue;
        if (time && !export->metrics.count)
            add_metric(export, (struct tau_metric){profile_find_measure(profile, "TIME") == NO_INDEX
                                                       ? "TIME"
                                                       : metric->event.name,
                                                   *number, "us", time / 1e3});
        else
            add_metric(export, (struct tau_metric){metric->event.name, *number, metric->event.unit,
                                                   (double)metric->event.period});
    }
    ARRAY_EACH (number, &profile->roles[ROLE_INSTRUCTIONS])
        add_metric(export, (struct tau_metric){profile->run.counts == QUALITY_EXACT
                                                   ? "INSTRUCTIONS"
                                                   : "APPROXIMATE_INSTRUCTIONS",
                                               *number, "count", 1});
    ARRAY_EACH (number, &profile->roles[ROLE_MEASURE]) {
        const struct metric *metric = &profile->metrics.items[*number];
        const double time = profile_nanoseconds(profile, *number);

        if (metric->combination != COMBINE_MINIMUM && metric->combination != COMBINE_MAXIMUM)
            add_metric(export,
                       (struct tau_metric){metric->name, *number, time ? "us" : metric->unit,
                                           time ? time / 1e3 : 1});
    }
}

/* A recording's processes and threads are numbered as they come.  */
static void number_thread(struct export *export, const struct profile_thread *task,
                          uint32_t place[3])
{
    const char *rank = profile_text(export->profile, task->rank);
    const uint32_t process[] = {place[0] = rank ? (uint32_t)strtoul(rank, NULL, 10) : 0, task->pid};
    uint32_t *context = TABLE_GET(&export->contexts, process, uint32_t);

    if (!*context)
        *context = ++*TABLE_GET(&export->counts, place[0], uint32_t);
    place[1] = task->is_numbered ? task->pid : *context - 1;
    place[2] = task->is_numbered ? task->tid : (*TABLE_GET(&export->counts, process, uint32_t))++;

    /* Another input may have that place already.  */
    for (const uint32_t taken = table_count(&export->places);
         table_intern(&export->places, place, 3 * sizeof *place) < taken;)
        place[1]++;
}

static struct tau_thread *thread_numbered(struct export *export, struct key_cache *cache,
                                          uint32_t number)
{
    const char *values[COUNT_OF(place_keys)];
    const uint32_t known = table_count(&export->threads);

    for (size_t i = 0; i < COUNT_OF(place_keys); i++) {
        const struct key key = key_of_kind(place_keys[i]);
        values[i] = profile_text(export->profile, key_value(export->profile, cache, &key,
                                                            &(struct place){.thread = number}));
    }

    struct tau_thread *thread = TABLE_GET(&export->threads, values, struct tau_thread);
    if (table_count(&export->threads) > known) {
        thread->number = number;
        number_thread(export, &export->profile->threads.items[number], thread->place);
    }
    return thread;
}

static void add_rows(struct export *export, struct key timer)
{
    struct answer *answer = &export->answers[export->answer_count++];
    struct key keys[] = {key_of_kind(place_keys[0]), key_of_kind(place_keys[1]),
                         key_of_kind(place_keys[2]), timer};

    profile_query(export->profile, &(key_array){keys, COUNT_OF(keys), COUNT_OF(keys)},
                  &export->report->conditions, answer);
    ARRAY_EACH (row, &answer->rows) {
        const uint32_t thread =
            table_find(&export->threads, (*row)->values, COUNT_OF(place_keys) * sizeof(char *));
        const char *name = (*row)->values[COUNT_OF(place_keys)];

        if (thread != NO_INDEX && (timer.kind == KEY_FUNCTION ||
                                   (name && (timer.kind != KEY_PATH || strstr(name, " => ")))))
            array_push(&((struct tau_thread *)table_value(&export->threads, thread))->rows,
                       {answer, *row});
    }
}

static void gather(struct export *export)
{
    key_array levels = key_levels(export->profile);
    counter_array counters = select_counters(export->profile, &export->report->conditions, true);
    struct key_cache cache = {0};

    for (uint32_t i = 0; i < export->profile->threads.count; i++)
        thread_numbered(export, &cache, i);
    export->answers = MEMORY_NEW(struct answer, 2 + levels.count);
    add_rows(export, key_of_kind(KEY_FUNCTION));
    if (!export->profile->lacks_stacks)
        add_rows(export, key_of_kind(KEY_PATH));
    ARRAY_EACH (level, &levels)
        add_rows(export, *level);
    ARRAY_EACH (counter, &counters) {
        struct tau_thread *thread =
            counter->thread == NO_INDEX ? NULL : thread_numbered(export, &cache, counter->thread);
        if (thread)
            array_push(&thread->counters, *counter);
    }
    key_cache_free(&cache);
    array_free(&counters);
    array_free(&levels);
}

static void write_element(FILE *out, const char *name, const char *text)
{
    char *safe = escape_for_terminal(text);

    fprintf(out, "<%s>", name);
    for (const char *c = safe; *c; c++)
        fprintf(out, strchr("<>&", *c) ? "&#%d;" : "%c", *c);
    fprintf(out, "</%s>", name);
    free(safe);
}

static void write_attribute(FILE *out, const char *key, const char *value)
{
    fputs("<attribute>", out);
    write_element(out, "name", key);
    write_element(out, "value", value);
    fputs("</attribute>", out);
}

static void write_metadata(struct export *export, FILE *out, const struct tau_thread *thread,
                           const struct tau_metric *metric)
{
    struct profile *profile = export->profile;
    const char *label = profile_text(profile, profile_thread_label(profile, thread->number));
    const char *host = profile_text(profile, profile->threads.items[thread->number].host);

    fputs("<metadata>", out);
    write_attribute(out, "Metric Name", metric->name);
    write_attribute(out, "Metric Unit", metric->unit);
    if (host)
        write_attribute(out, "Hostname", host);
    ARRAY_EACH (scoped, &profile->run.scoped_metadata)
        if (scoped->owner == label && strcmp(scoped->scope, "thread") == 0)
            write_attribute(out, scoped->entry.key, scoped->entry.value);
    ARRAY_EACH (entry, &profile->run.metadata)
        if (strcmp(entry->key, "format") != 0 && strcmp(entry->key, "host") != 0 &&
            strcmp(entry->key, "rank") != 0)
            write_attribute(out, entry->key, entry->value);
    fputs("</metadata>\n", out);
}

/* Java reads what is not known so.  */
static void write_number(FILE *out, quantity number)
{
    if (isnan(number))
        fputs(" NaN", out);
    else
        fprintf(out, " %.16G", (double)number);
}

/* A tag is a timer beside the functions, as those with parameters are in TAU.  */
static void write_row(struct export *export, FILE *out, struct tau_row entry,
                      const struct tau_metric *metric)
{
    struct profile *profile = export->profile;
    const struct key *key = array_last(&entry.answer->keys);
    const char *name = entry.row->values[COUNT_OF(place_keys)];
    const struct description *timer = profile_description(profile, profile_string(profile, name));
    const struct amount amount = entry.row->amounts[metric->number];

    if (isnan(amount.total) && !isnan(amount.self))
        profile_add_notice(
            profile, "where an inclusive value is not known, TAU's files have the exclusive one");
    putc('"', out);
    if (key->kind == KEY_LEVEL) {
        fputs("tag [ <", out);
        print_escaped(out, key->name, "");
        fputs("> = <", out);
    }
    print_escaped(out, name ? name : "[unknown]", "");
    fprintf(out, "%s\" %" PRIu64 " %" PRIu64, key->kind == KEY_LEVEL ? "> ]" : "", entry.row->count,
            entry.row->subroutines);
    write_number(out, amount.self * metric->scale);
    write_number(out, (isnan(amount.total) ? amount.self : amount.total) * metric->scale);

    const char *groups = key->kind == KEY_LEVEL               ? "TAU_PARAM"
                         : key->kind == KEY_PATH              ? "TAU_CALLPATH"
                         : timer && timer->groups != NO_INDEX ? profile_text(profile, timer->groups)
                                                              : "TAU_DEFAULT";
    fputs(" 0 GROUP=\"", out);
    print_escaped(out, groups, "\"");
    fprintf(out, "%s\" \n", entry.row->overlaps && !strstr(groups, "TAU_") ? "|TAU_PARAM" : "");
}

static void write_counters(struct export *export, FILE *out, const counter_array *counters)
{
    fprintf(out, "%zu userevents\n# eventname numevents max min mean sumsqr\n", counters->count);
    ARRAY_EACH (counter, counters) {
        char *name = counter_full_name(export->profile, counter);
        const double numbers[] = {counter->maximum, counter->minimum, counter->mean,
                                  counter->sum_of_squares};

        putc('"', out);
        print_escaped(out, name, "");
        fprintf(out, "\" %" PRIu64, counter->count);
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            write_number(out, numbers[i]);
        putc('\n', out);
        free(name);
    }
}

/* As a word, and as the name of a file.  To be freed.  */
static char *plain_name(const struct tau_metric *metric)
{
    char *name = memory_format("%.200s", metric->name);

    for (char *c = name; *c; c++)
        *c = *c == '/' || (unsigned char)*c <= ' ' ? '_' : *c;
    return name;
}

static bool write_thread(struct export *export, const char *folder, const struct tau_thread *thread,
                         const struct tau_metric *metric, struct failure *failure)
{
    char *path = memory_format("%s/profile.%u.%u.%u", folder, thread->place[0], thread->place[1],
                               thread->place[2]);
    char *name = plain_name(metric);
    FILE *out = fopen(path, "wxe");

    if (out) {
        fprintf(out,
                "%zu templated_functions_MULTI_%s\n# Name Calls Subrs Excl Incl ProfileCalls # ",
                thread->rows.count, name);
        write_metadata(export, out, thread, metric);
        ARRAY_EACH (row, &thread->rows)
            write_row(export, out, *row, metric);
        fputs("0 aggregates\n", out);
        if (thread->counters.count)
            write_counters(export, out, &thread->counters);
    }

    const bool is_written = (out && !(ferror(out) | fclose(out))) ||
                            FAIL(failure, "cannot write %s: %s", path, strerror(errno));
    free(name);
    free(path);
    return is_written;
}

static bool make_folder(const char *folder, struct failure *failure)
{
    return mkdir(folder, 0777) == 0 || errno == EEXIST ||
           FAIL(failure, "cannot create %s: %s", folder, strerror(errno));
}

static bool write_metric(struct export *export, const char *top, const struct tau_metric *metric,
                         struct failure *failure)
{
    char *name = plain_name(metric);
    char *folder = export->metrics.count > 1 ? memory_format("%s/MULTI__%s", top, name)
                                             : memory_format("%s", top);
    bool is_written = make_folder(folder, failure);

    for (uint32_t i = 0; i < table_count(&export->threads) && is_written; i++) {
        const struct tau_thread *thread = table_value(&export->threads, i);
        is_written = (!thread->rows.count && !thread->counters.count) ||
                     write_thread(export, folder, thread, metric, failure);
    }
    free(folder);
    free(name);
    return is_written;
}

/* An earlier profile's files would be read as part of this one.  */
static bool is_free(const char *path, struct failure *failure)
{
    DIR *folder = opendir(path);
    bool is_taken = false;

    if (!folder)
        return FAIL(failure, "cannot use %s as a folder: %s", path, strerror(errno));
    for (const struct dirent *entry; (entry = readdir(folder));)
        is_taken |= strncmp(entry->d_name, "profile.", strlen("profile.")) == 0 ||
                    strncmp(entry->d_name, "MULTI__", strlen("MULTI__")) == 0;
    closedir(folder);
    return !is_taken || FAIL(failure, "%s has a TAU profile already; name another folder", path);
}

bool report_as_tau(const struct report *report, const char *folder, struct failure *failure)
{
    struct export export = {report, .profile = report->profile};

    list_metrics(&export);
    gather(&export);

    bool is_written = (export.metrics.count ||
                       FAIL(failure, "the profile has neither samples, counts nor metrics")) &&
                      make_folder(folder, failure) && is_free(folder, failure);
    ARRAY_EACH (metric, &export.metrics)
        is_written = is_written && write_metric(&export, folder, metric, failure);

    for (uint32_t i = 0; i < table_count(&export.threads); i++) {
        struct tau_thread *thread = table_value(&export.threads, i);
        array_free(&thread->rows);
        array_free(&thread->counters);
    }
    for (size_t i = 0; i < export.answer_count; i++)
        answer_free(&export.answers[i]);
    free(export.answers);
    array_free(&export.metrics);
    table_free(&export.threads);
    table_free(&export.places);
    table_free(&export.contexts);
    table_free(&export.counts);
    return is_written;
}
