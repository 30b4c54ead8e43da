#include "lib/import/tau/tau-names.h"

#include "lib/profile/tags.h"

#include <ctype.h>
#include <string.h>

/* With each run of blanks as one.  To be freed.  */
static char *tidied(const char *name)
{
    char *text = MEMORY_NEW(char, strlen(name) + 1);
    size_t length = 0;

    for (; *name; name++)
        if (*name != ' ' || (length && name[1] != ' ' && name[1]))
            text[length++] = *name;
    return text;
}

static uint32_t string_between(struct import *import, const char *start, const char *end)
{
    char *text = memory_format("%.*s", (int)(end - start), start);
    const uint32_t string = profile_string(import->profile, trimmed(text));

    free(text);
    return string;
}

/* Takes up to COUNT numbers, which only punctuation may separate.  */
static void take_position(const char *text, uint32_t *const *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *end;

        text += strspn(text, "{}<, -");
        if (!isdigit((unsigned char)*text))
            return;
        *numbers[i] = (uint32_t)strtoul(text, &end, 10);
        text = end;
    }
}

/* Returns where the position starts in NAME, or its end.  */
static const char *find_position(struct import *import, const char *name, struct description *timer)
{
    static const char openmp[] = "[OpenMP location: file:";
    const char *start = strstr(name, "[{");
    const char *end = start ? strstr(start, "} {") : NULL;

    if (end) {
        timer->file = string_between(import, start + 2, end);
        take_position(
            end,
            (uint32_t *[]){&timer->line, &timer->column, &timer->last_line, &timer->last_column},
            4);
        return start;
    }
    start = strstr(name, openmp);
    end = start ? strstr(start + strlen(openmp), " <") : NULL;
    if (!end)
        return strchr(name, 0);
    timer->file = string_between(import, start + strlen(openmp), end);
    take_position(end, (uint32_t *[]){&timer->line, &timer->last_line}, 2);
    return start;
}

/* They read <key> = <value>.  Returns where the first starts in NAME, or its end.  */
static const char *find_parameters(struct import *import, const char *name, uint32_t *tags)
{
    const char *first = strchr(name, 0);

    for (const char *key = name, *end; (key = strchr(key, '<')) && (end = strpbrk(key + 1, "<>"));
         key = end) {
        const char *equals = end + 1 + (end[1] == ' ');
        const char *value = *equals == '=' ? equals + 1 + (equals[1] == ' ') : "";
        const char *value_end = *end == '>' && *value == '<' ? strchr(value, '>') : NULL;

        if (!value_end)
            continue;
        *tags = import_parameter(
            import, *tags, profile_text(import->profile, string_between(import, key + 1, end)),
            profile_text(import->profile, string_between(import, value + 1, value_end)));
        first = key < first ? key : first;
        end = value_end;
    }
    while (*first && first > name && (first[-1] == ' ' || first[-1] == '['))
        first--;
    return first;
}

static uint32_t code_of_timer(struct import *import, uint32_t caller, const char *name,
                              uint32_t *tags)
{
    struct code code = code_of_function(profile_string(import->profile, name), caller);
    struct description *timer = profile_describe(import->profile, code.function);
    const char *position = find_position(import, name, timer);
    const char *parameters = find_parameters(import, name, tags);

    timer->short_name = string_between(import, name, position < parameters ? position : parameters);
    code.home = timer->file;
    if (timer->line) {
        code.file = code.physical_file = timer->file;
        code.line = code.physical_line = timer->line;
    }
    return import_call(import, caller, code);
}

static struct place place_of_path(struct import *import, char *path)
{
    struct place place = place_of(NO_INDEX, NO_INDEX, EXTENT_FLAT);

    for (char *rest; path; path = rest) {
        rest = cut_at(path, " => ");
        place.tags = NO_INDEX;
        place.code = code_of_timer(import, place.code, path, &place.tags);
        place.extent = rest ? EXTENT_PATH : place.extent;
    }
    return place;
}

/* These time again what the timer around them has.  */
static bool is_overlapping(const char *groups)
{
    return strstr(groups, "TAU_PARAM") || strstr(groups, "TAU_SAMPLE") ||
           strstr(groups, "TAU_UNWIND") || strstr(groups, "TAU_CALLSITE");
}

static void set_groups(struct import *import, struct place *place, const char *groups)
{
    char *joined = memory_format("%s", groups);
    size_t length = 0;

    for (const char *c = groups; *c; c++)
        if (*c != ' ' || (length && joined[length - 1] != '|' && c[1] && !strchr(" |", c[1])))
            joined[length++] = *c;
    joined[length] = 0;
    import_group(import, place->code, joined);
    if (is_overlapping(joined))
        place->extent = EXTENT_OVERLAP;
    free(joined);
}

struct place tau_timer(struct import *import, const char *name, const char *groups)
{
    const uint32_t known = table_count(&import->timer_names);
    struct place *place = table_get(&import->timer_names, name, strlen(name), sizeof *place);

    if (table_count(&import->timer_names) > known) {
        char *path = tidied(name);
        *place = place_of_path(import, path);
        if (place->extent == EXTENT_FLAT && groups)
            set_groups(import, place, groups);
        free(path);
    }
    return *place;
}

struct counter tau_counter(struct import *import, const char *name)
{
    char *text = tidied(name);
    const char *path = cut_at(text, " : ");
    const struct counter counter = {.name = profile_string(import->profile, text),
                                    .code =
                                        path ? place_of_path(import, (char *)path).code : NO_INDEX,
                                    .thread = NO_INDEX,
                                    .phase = NO_INDEX};

    free(text);
    return counter;
}

double tau_take_amount(struct import *import, char **text)
{
    double number;

    if (try_number(text, &number))
        return number;

    const char *word = take_word(text);
    return strcasestr(word, "nan") || strcasestr(word, "inf") ? NAN : number_in(import, word);
}

void tau_add_counter(struct import *import, struct counter counter, uint32_t thread, char **text)
{
    counter.thread = thread;
    counter.count = take_count(import, text);
    counter.maximum = tau_take_amount(import, text);
    counter.minimum = tau_take_amount(import, text);
    counter.mean = tau_take_amount(import, text);
    counter.sum_of_squares = tau_take_amount(import, text);
    if (counter.count && !import->has_failed)
        profile_add_counter(import->profile, counter);
}

uint32_t tau_metric(struct import *import, const char *name, const char *unit)
{
    const bool is_ratio = strchr(name, '/');
    const bool is_derived = is_ratio || strpbrk(name, "*+") || strstr(name, " - ");
    const bool is_time = !is_ratio && (strcasestr(name, "TIME") || strstr(name, "CLOCK"));

    if (!unit || !*unit || strcmp(unit, "unknown") == 0)
        unit = is_time ? "us" : is_ratio ? "ratio" : "count";

    const uint32_t number = import_metric(import, name, unit);
    if (number != NO_INDEX && is_derived) {
        import->profile->metrics.items[number].is_derived = true;
        import->profile->metrics.items[number].combination = is_ratio ? COMBINE_NEVER : COMBINE_SUM;
    }
    return number;
}

void tau_metadata(struct import *import, uint32_t thread, const char *key, const char *value)
{
    double microseconds;

    if (!key || !value || strcmp(key, "Metric Name") == 0)
        return;
    if (strcmp(key, "Starting Timestamp") == 0 && is_number(value, &microseconds))
        import_date(import, microseconds / 1e6);
    if (strcmp(key, "Command Line") == 0 && !profile_metadata_value(import->profile, "command"))
        import_metadata(import, "command", value);
    if (thread == NO_INDEX) {
        import_metadata(import, key, value);
        return;
    }
    if (strcmp(key, "Hostname") == 0) {
        import_host(import, thread, value);
        import_thread_metadata(import, thread, "host", value);
    }
    import_thread_metadata(import, thread, key, value);
}

void tau_metadata_element(struct import *import, uint32_t thread, const struct element *metadata)
{
    XML_EACH (attribute, metadata, "attribute")
        tau_metadata(import, thread, xml_text(attribute, "name"), xml_text(attribute, "value"));
}
