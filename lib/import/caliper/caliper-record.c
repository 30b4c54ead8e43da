#include "lib/import/caliper/caliper-record.h"

#include <string.h>

/* For a record without a path of regions, from the best.  */
static const char *const path_attributes[] = {"source.function#callpath.address", "function",
                                              "region", "annotation"};

enum {
    MOST_PARAMETERS = 64
};

static bool is_called(const struct caliper_entry *entry, const char *name)
{
    return strcmp(entry->attribute, name) == 0 || (entry->alias && strcmp(entry->alias, name) == 0);
}

static const struct caliper_entry *find_entry(const caliper_record *record, const char *name)
{
    ARRAY_EACH (entry, record)
        if (is_called(entry, name))
            return entry;
    return NULL;
}

static const char *text_of(const caliper_record *record, const char *name)
{
    return find_entry(record, name) ? find_entry(record, name)->text : NULL;
}

static uint32_t index_of(struct import *import, const caliper_record *record, const char *name,
                         uint32_t otherwise)
{
    const struct caliper_entry *entry = find_entry(record, name);

    return !entry        ? otherwise
           : entry->text ? index_in(import, entry->text)
                         : (uint32_t)as_count(import, entry->number);
}

/* A sampled run knows the module and the line of the innermost frame.  */
static uint32_t with_position(struct import *import, const caliper_record *record, uint32_t code)
{
    const char *position = text_of(record, "sourceloc#cali.sampler.pc");
    const char *colon = position && !after(position, "UNKNOWN") ? strrchr(position, ':') : NULL;
    char *file = memory_format("%.*s", colon ? (int)(colon - position) : 0, colon ? position : "");
    const struct code *plain = profile_code_at(import->profile, code);

    code = import_frame(import, plain->caller,
                        (struct frame){profile_text(import->profile, plain->function),
                                       text_of(record, "module#cali.sampler.pc"), file,
                                       .line = colon ? (uint32_t)strtoul(colon + 1, NULL, 10) : 0});
    free(file);
    return code;
}

static uint32_t code_of(struct import *import, const caliper_record *record)
{
    uint32_t code = NO_INDEX;

    ARRAY_EACH (entry, record)
        if (entry->is_region && entry->text)
            code = import_function(import, code, entry->text);
    if (code != NO_INDEX)
        return code;
    for (size_t i = 0; i < COUNT_OF(path_attributes) && code == NO_INDEX; i++)
        ARRAY_EACH (entry, record)
            if (is_called(entry, path_attributes[i]) && entry->text)
                code = import_function(import, code, entry->text);
    return code == NO_INDEX ? code : with_position(import, record, code);
}

/* These say where a record belongs, or are the workings of Caliper's own sums.  */
static bool is_bookkeeping(const struct caliper_entry *entry)
{
    static const char *const parts[] = {"aggregate.slot", "avg.sum#",         "avg.count#",
                                        "cali.",          "callpath.address", "spot.channel"};

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(entry->attribute, parts[i]))
            return true;
    return entry->is_region || is_called(entry, "Node order") || is_called(entry, "mpi.rank") ||
           is_called(entry, "omp.thread.id");
}

static void add_value(struct import *import, struct place place, const struct caliper_entry *entry)
{
    const char *name = entry->attribute;
    const bool is_inclusive = strstr(name, "inclusive") || ends_with(name, "(inc)");
    const char *unit = entry->unit                                         ? entry->unit
                       : ends_with(name, ".ns")                            ? "ns"
                       : strstr(name, "time.") && strstr(name, "duration") ? "us"
                                                                           : NULL;
    const uint32_t metric = import_metric(import, entry->alias ? entry->alias : name, unit);

    if (metric == NO_INDEX)
        return;
    if (after(name, "min#") || after(name, "max#")) {
        /* Those of a caller and its callees may be from different ranks, and have no difference. */
        import->profile->metrics.items[metric].combination = COMBINE_NEVER;
        if (place.code != NO_INDEX)
            import_path_amount(import, place, metric,
                               is_inclusive ? (struct amount){NAN, entry->number}
                                            : (struct amount){entry->number, NAN});
    } else if (is_inclusive) {
        import_inclusive(import, place, metric, entry->number);
    } else {
        import_exclusive(import, profile_place(import->profile, place), metric, entry->number);
    }
}

void caliper_add_record(struct import *import, const caliper_record *record)
{
    struct place place = {
        code_of(import, record),
        profile_numbered_thread(import->profile, index_of(import, record, "mpi.rank", import->rank),
                                0, index_of(import, record, "omp.thread.id", 0)),
        NO_INDEX,
        NO_INDEX,
        NO_INDEX,
        EXTENT_STACK};
    size_t parameters = 0;

    /* The innermost entry of an attribute comes last, and wins.  */
    for (size_t i = record->count; i-- && parameters < MOST_PARAMETERS;) {
        const struct caliper_entry *entry = &record->items[i];
        if (entry->text && !is_bookkeeping(entry) && ++parameters)
            place.tags = import_parameter(import, place.tags, entry->attribute, entry->text);
    }
    ARRAY_EACH (entry, record)
        if (!entry->text && !is_bookkeeping(entry) && !import->has_failed)
            add_value(import, place, entry);
}

void caliper_add_global(struct import *import, const char *key, const char *value)
{
    double seconds;

    if (strcmp(key, "launchdate") == 0 && is_number(value, &seconds))
        import_date(import, seconds);
    import_metadata(import, key, value);
}
