/* ParaProf's packed profiles, .ppk: what Java's DataOutputStream wrote.  */
#include "lib/import/common/bytes.h"
#include "lib/import/common/importers.h"
#include "lib/import/tau/tau-names.h"

#include "lib/format/codec.h"

#include <string.h>

static const char magic[] = {0, 'P', 0, 'P', 0, 'K'};

enum {
    NEWEST_VERSION = 2
};

struct packed {
    struct reader in;
    struct import *import;
    index_array metrics;
    string_array groups;
    ARRAY(struct place) timers;
    ARRAY(struct counter) counters;
};

static bool recognises(const struct contents *head)
{
    return contents_start_with(head, magic, sizeof magic);
}

static uint32_t read_int(struct packed *packed)
{
    return (uint32_t)read_integer(&packed->in, 4);
}

/* The length of a list whose items have at least SIZE bytes.  */
static size_t read_length(struct packed *packed, size_t size)
{
    return read_checked_count(&packed->in, read_int(packed), size);
}

/* NO_INDEX unless it is below COUNT.  */
static uint32_t read_index(struct packed *packed, size_t count)
{
    const uint32_t index = read_int(packed);

    if (index >= count)
        import_fail(packed->import, "it refers to number %u of a list of %zu", index, count);
    return packed->import->has_failed ? NO_INDEX : index;
}

static const char *read_text(struct packed *packed)
{
    const size_t length = read_integer(&packed->in, 2);
    const uint8_t *bytes = read_bytes(&packed->in, length);

    return bytes ? IMPORT_TEXT(packed->import, "%.*s", (int)length, (const char *)bytes) : "";
}

static uint32_t read_thread(struct packed *packed)
{
    uint32_t numbers[3];

    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        numbers[i] = read_int(packed);
        numbers[i] = numbers[i] > INT32_MAX ? 0 : numbers[i];
    }
    return profile_numbered_thread(packed->import->profile, numbers[0], numbers[1], numbers[2]);
}

static void read_metadata(struct packed *packed, uint32_t thread)
{
    for (size_t left = read_length(packed, 4); left--;) {
        const char *key = read_text(packed);
        tau_metadata(packed->import, thread, key, read_text(packed));
    }
}

static void read_head(struct packed *packed)
{
    read_bytes(&packed->in, sizeof magic);

    const uint32_t version = read_int(packed);
    if (read_int(packed) > NEWEST_VERSION)
        import_fail(packed->import,
                    "it is a packed profile of version %u, and tagprof reads up to %d", version,
                    NEWEST_VERSION);
    if (version >= 2)
        read_int(packed);
    read_bytes(&packed->in, read_int(packed));
    if (version < 2)
        return;
    read_metadata(packed, NO_INDEX);
    for (size_t left = read_length(packed, 16); left--;)
        read_metadata(packed, read_thread(packed));
}

static void read_timer(struct packed *packed)
{
    const char *name = read_text(packed);
    byte_array groups = {0};

    for (size_t left = read_length(packed, 4); left--;) {
        const uint32_t group = read_index(packed, packed->groups.count);
        if (groups.count)
            *array_last(&groups) = '|';
        put_string(&groups, group == NO_INDEX ? "" : packed->groups.items[group]);
    }
    array_push(&packed->timers, tau_timer(packed->import, name, (const char *)groups.items));
    array_free(&groups);
}

static void read_names(struct packed *packed)
{
    for (size_t left = read_length(packed, 2); left--;)
        array_push(&packed->metrics, tau_metric(packed->import, read_text(packed), NULL));
    for (size_t left = read_length(packed, 2); left--;)
        array_push(&packed->groups, read_text(packed));
    for (size_t left = read_length(packed, 6); left--;)
        read_timer(packed);
    for (size_t left = read_length(packed, 2); left--;)
        array_push(&packed->counters, tau_counter(packed->import, read_text(packed)));
}

static uint64_t read_calls(struct packed *packed)
{
    const double calls = read_double(&packed->in);

    return calls >= 0 ? as_count(packed->import, calls) : UNKNOWN_CALLS;
}

static void read_timer_row(struct packed *packed, uint32_t thread)
{
    struct profile *profile = packed->import->profile;
    const uint32_t timer = read_index(packed, packed->timers.count);

    if (timer == NO_INDEX)
        return;

    struct place place = packed->timers.items[timer];
    place.thread = thread;

    const uint32_t measurement = profile_place(profile, place);
    const uint64_t calls = read_calls(packed);
    profile_add_calls(profile, measurement, calls, read_calls(packed));
    ARRAY_EACH (metric, &packed->metrics) {
        const double exclusive = read_double(&packed->in);
        profile_add_amount(profile, measurement, *metric,
                           (struct amount){exclusive, read_double(&packed->in)});
    }
}

static void read_counter_row(struct packed *packed, uint32_t thread)
{
    const uint32_t number = read_index(packed, packed->counters.count);

    if (number == NO_INDEX)
        return;

    struct counter counter = packed->counters.items[number];
    counter.thread = thread;
    counter.count = read_int(packed);
    counter.minimum = read_double(&packed->in);
    counter.maximum = read_double(&packed->in);
    counter.mean = read_double(&packed->in);
    counter.sum_of_squares = read_double(&packed->in);
    if (counter.count)
        profile_add_counter(packed->import->profile, counter);
}

static void read_packed(struct import *import)
{
    struct packed packed = {.in = reader_of(import, true), .import = import};

    read_head(&packed);
    read_names(&packed);
    for (size_t threads = read_length(&packed, 20); threads--;) {
        const uint32_t thread = read_thread(&packed);

        for (size_t left = read_length(&packed, 20 + 16 * packed.metrics.count); left--;)
            read_timer_row(&packed, thread);
        for (size_t left = read_length(&packed, 40); left--;)
            read_counter_row(&packed, thread);
    }
    array_free(&packed.metrics);
    array_free(&packed.groups);
    array_free(&packed.timers);
    array_free(&packed.counters);
}

const struct importer tau_packed_importer = {"tau-packed", .recognises = recognises,
                                             .read_bytes = read_packed};
