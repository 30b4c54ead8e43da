/* Paraver's traces, summed to a profile with the names in the .pcf file beside them.  The states
   cover each thread's time.  Events that enter and leave, such as MPI calls, time it again.  */
#include "lib/import/common/importers.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

/* Stands for an event's type in the names of states, and for its value in a type's own name.  */
#define NO_NUMBER UINT64_MAX

struct name_key {
    uint64_t type;
    uint64_t value;
};

struct interval {
    uint32_t code;
    uint64_t start;
    uint64_t within; /* The time of those nested in it.  */
};

typedef ARRAY(struct interval) interval_array;

/* A thread's last two states.  */
struct recent_states {
    uint64_t start;
    uint32_t measurements[2]; /* Plus one; the later first.  */
};

struct trace {
    struct import *import;
    uint32_t metric;
    struct table names;
    struct table open;   /* The intervals, by thread and type.  */
    struct table recent; /* By thread.  */
};

static const char *name_of(const struct trace *trace, uint64_t type, uint64_t value)
{
    const char **found =
        table_look_up(&trace->names, &(struct name_key){type, value}, sizeof(struct name_key));

    return found ? *found : NULL;
}

static void add_name(struct trace *trace, struct name_key key, char *name)
{
    *TABLE_GET(&trace->names, key, const char *) =
        table_pool(&trace->import->profile->strings, trimmed(name));
}

static void read_names(struct trace *trace)
{
    const size_t most_types = 256;
    const char *section = "";
    number_array types = {0}; /* Those that the next values belong to.  */

    for (char *line; (line = take_filled_line(trace->import));) {
        if (!isdigit((unsigned char)*(line = trimmed(line)))) {
            section = line;
            types.count = strcmp(line, "VALUES") == 0 ? types.count : 0;
            continue;
        }

        const uint64_t number = strtoull(line, &line, 10);
        if (strcmp(section, "STATES") == 0) {
            add_name(trace, (struct name_key){NO_NUMBER, number}, line);
        } else if (strcmp(section, "EVENT_TYPE") == 0) {
            array_push(&types, strtoull(line, &line, 10));
            add_name(trace, (struct name_key){*array_last(&types), NO_NUMBER}, line);
        } else if (strcmp(section, "VALUES") == 0 && types.count <= most_types) {
            ARRAY_EACH (type, &types)
                add_name(trace, (struct name_key){*type, number}, line);
        }
    }
    array_free(&types);
}

static void read_configuration(struct trace *trace)
{
    struct import *import = trace->import;
    const char *suffix = strstr(basename(import->path), ".prv");
    char *path = memory_format(
        "%.*s.pcf", (int)(suffix ? (size_t)(suffix - import->path) : strlen(import->path)),
        import->path);

    if (access(path, F_OK) == 0) {
        const struct import outer = import_enter(import, path, true);

        read_names(trace);
        import_leave(import, &outer);
    } else {
        profile_add_notice(import->profile,
                           "there is no %s, so states and events have numbers for names", path);
    }
    free(path);
}

static uint64_t take_field(struct import *import, char **line)
{
    char *end;
    const uint64_t number = strtoull(*line, &end, 10);

    if (end == *line || (*end && *end != ':'))
        return import_fail(import, "the record lacks a number, or has something else for it");
    *line = end + (*end == ':');
    return number;
}

/* Takes the CPU, the application, the task and the thread, which are numbered from 1.  */
static uint32_t take_thread(struct import *import, char **line)
{
    uint32_t numbers[4];

    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        numbers[i] = (uint32_t)take_field(import, line) - 1;
    return profile_numbered_thread(import->profile, numbers[2], numbers[1], numbers[3]);
}

static uint32_t add_time(struct trace *trace, uint32_t code, uint32_t thread, enum extent extent,
                         struct amount amount)
{
    const uint32_t measurement = import_place(trace->import, code, thread, extent);

    profile_add_calls(trace->import->profile, measurement, 1, UNKNOWN_CALLS);
    profile_add_amount(trace->import->profile, measurement, trace->metric, amount);
    return measurement;
}

static uint32_t code_named(struct trace *trace, const char *name, const char *group)
{
    const uint32_t code = import_function(trace->import, NO_INDEX, name);

    import_group(trace->import, code, group);
    return code;
}

static void read_state(struct trace *trace, char *line)
{
    struct import *import = trace->import;
    const uint32_t thread = take_thread(import, &line);
    const uint64_t start = take_field(import, &line);
    const uint64_t end = take_field(import, &line);
    const uint64_t state = take_field(import, &line);
    const char *name = name_of(trace, NO_NUMBER, state);

    if (end < start)
        import_fail(import, "the state ends before it starts");
    if (import->has_failed)
        return;

    struct recent_states *recent = TABLE_GET(&trace->recent, thread, struct recent_states);
    const uint32_t code = code_named(
        trace, name ? name : IMPORT_TEXT(import, "state %llu", (unsigned long long)state), "state");
    const uint32_t measurement =
        add_time(trace, code, thread, EXTENT_FLAT,
                 (struct amount){(double)(end - start), (double)(end - start)});
    *recent = (struct recent_states){
        start, {measurement + 1, recent->measurements[start == recent->start]}};
}

/* A hardware counter gives what it counted since the last reading.  */
static void add_reading(struct trace *trace, uint32_t thread, uint64_t time, struct name_key event)
{
    const struct recent_states *recent = TABLE_GET(&trace->recent, thread, struct recent_states);
    const uint32_t measurement = recent->measurements[time <= recent->start];
    const char *label = name_of(trace, event.type, NO_NUMBER);
    const char *name =
        label ? IMPORT_TEXT(trace->import, "%.*s", (int)strcspn(label, " "), label)
              : IMPORT_TEXT(trace->import, "event %llu", (unsigned long long)event.type);

    if (measurement)
        profile_add_amount(trace->import->profile, measurement - 1,
                           import_metric(trace->import, name, NULL),
                           (struct amount){(double)event.value, (double)event.value});
}

static bool is_mpi(uint64_t type)
{
    return type > 50000000 && type <= 50000005;
}

/* Extrae's functions, OpenMP's outlined ones, and its tasks.  */
static bool is_function(uint64_t type)
{
    return type == 60000019 || type == 60000018 || type == 60000023;
}

/* The callers of a call or of a sample are named too, but nothing leaves them.  */
static bool is_interval(const struct trace *trace, uint64_t type)
{
    const uint64_t whole_application = 40000001;
    const uint64_t family = type / 10000000;
    const char *label = name_of(trace, type, NO_NUMBER);

    return is_mpi(type) || is_function(type) ||
           (name_of(trace, type, 0) && type != whole_application && family != 3 && family != 7 &&
            family != 8 && !(label && strstr(label, " line")));
}

static uint32_t code_of_event(struct trace *trace, struct name_key event)
{
    const char *kind = name_of(trace, event.type, NO_NUMBER);
    const char *name = name_of(trace, event.type, event.value);

    if (!name || !kind)
        name = IMPORT_TEXT(trace->import, "event %llu value %llu", (unsigned long long)event.type,
                           (unsigned long long)event.value);
    else if (!is_mpi(event.type) && !is_function(event.type))
        name = IMPORT_TEXT(trace->import, "%s: %s", kind, name);
    return code_named(trace, name, kind);
}

static void leave(struct trace *trace, uint32_t thread, interval_array *open, uint64_t time)
{
    const struct interval left = open->items[--open->count];
    const uint64_t length = time > left.start ? time - left.start : 0;
    bool is_recursive = false;

    ARRAY_EACH (outer, open)
        is_recursive |= outer->code == left.code;
    if (open->count)
        array_last(open)->within += length;
    add_time(
        trace, left.code, thread, EXTENT_OVERLAP,
        (struct amount){(double)length - (double)left.within, is_recursive ? 0 : (double)length});
}

/* A value enters and 0 leaves.  Only functions nest.  */
static void add_event(struct trace *trace, uint32_t thread, uint64_t time, struct name_key event)
{
    const uint64_t key[] = {thread, event.type};
    interval_array *open = TABLE_GET(&trace->open, key, interval_array);

    if (open->count && (!event.value || !is_function(event.type) || open->count == DEEPEST_PATH))
        leave(trace, thread, open, time);
    if (event.value)
        array_push(open, {code_of_event(trace, event), time, 0});
}

static void read_events(struct trace *trace, char *line)
{
    struct import *import = trace->import;
    const uint32_t thread = take_thread(import, &line);
    const uint64_t time = take_field(import, &line);

    while (*line && !import->has_failed) {
        const uint64_t type = take_field(import, &line);
        const struct name_key event = {type, take_field(import, &line)};

        if (type / 1000000 == 42 && !import->has_failed)
            add_reading(trace, thread, time, event);
        else if (is_interval(trace, type) && !import->has_failed)
            add_event(trace, thread, time, event);
    }
}

static void read_message(struct import *import, char *line)
{
    const int fields_to_size = 9;
    const uint32_t sender = take_thread(import, &line);
    double size = 0;

    for (int i = 0; i < fields_to_size; i++)
        size = (double)take_field(import, &line);
    if (!import->has_failed)
        profile_add_counter(import->profile,
                            (struct counter){profile_string(import->profile, "Message size sent"),
                                             NO_INDEX, sender, NO_INDEX, 1, size, size, size,
                                             size * size});
}

static void read_trace(struct import *import)
{
    const char *header = find_line(import->rest, "#Paraver (");
    const char *duration = strchrnul(header, ')');
    struct trace trace = {
        import, .metric = import_metric(
                    import, "time",
                    after(duration + strspn(duration, "):0123456789"), "_ns") ? "ns" : "us")};

    import_local_date(import, header, "#Paraver (%d/%m/%Y at %H:%M");
    read_configuration(&trace);
    for (char *line; (line = take_filled_line(import));) {
        if (after(line, "1:"))
            read_state(&trace, line + 2);
        else if (after(line, "2:"))
            read_events(&trace, line + 2);
        else if (after(line, "3:"))
            read_message(import, line + 2);
        else if (line > header && *line != '#' && line[1] != ':')
            import_fail(import, "this is no record of a trace");
    }
    for (uint32_t i = 0; i < table_count(&trace.open); i++)
        array_free((interval_array *)table_value(&trace.open, i));
    table_free(&trace.names);
    table_free(&trace.open);
    table_free(&trace.recent);
}

const struct importer paraver_importer = {"paraver", .mark = "#Paraver (", .read_text = read_trace};
