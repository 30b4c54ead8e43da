/* Short ways for importers to add to the profile.  */
#include "lib/import/common/import.h"

#include "lib/format/secrets.h"

#include <string.h>
#include <strings.h>
#include <time.h>

uint32_t import_call(struct import *import, uint32_t caller, struct code code)
{
    const uint32_t depth = caller < import->depths.count ? import->depths.items[caller] + 1 : 1;

    if (depth > DEEPEST_PATH) {
        import_fail(import, "a call path has more than %d levels", DEEPEST_PATH);
        return caller;
    }
    code.caller = caller;

    const uint32_t number = profile_code(import->profile, code);
    if (number >= import->depths.count)
        array_extend(&import->depths, number + 1 - import->depths.count);
    import->depths.items[number] = depth;
    return number;
}

uint32_t import_frame(struct import *import, uint32_t caller, struct frame frame)
{
    struct profile *profile = import->profile;
    struct code code = code_of_function(frame.function && after(frame.function, "_Z")
                                            ? profile_demangled(profile, frame.function)
                                            : profile_string(profile, frame.function),
                                        caller);

    code.module = profile_string(profile, frame.module);
    code.home = profile_file(profile, NULL, frame.home);
    if (frame.file && *frame.file && frame.line) {
        code.file = code.physical_file = profile_file(profile, NULL, frame.file);
        code.line = code.physical_line = frame.line;
    } else if (frame.file && *frame.file && code.function != NO_INDEX) {
        profile_describe(profile, code.function)->file = profile_file(profile, NULL, frame.file);
    }
    code.block = frame.node - 1;
    return import_call(import, caller, code);
}

uint32_t import_function(struct import *import, uint32_t caller, const char *name)
{
    return import_frame(import, caller, (struct frame){.function = name});
}

const char *import_keep(struct import *import, char *text)
{
    const char *kept = table_pool(&import->profile->strings, text);

    free(text);
    return kept;
}

uint32_t import_only_thread(struct import *import)
{
    return profile_numbered_thread(import->profile, import->rank, 0, 0);
}

void import_host(struct import *import, uint32_t thread, const char *host)
{
    import->profile->threads.items[thread].host = profile_string(import->profile, host);
}

const char *usual_unit(const char *text)
{
    static const char *const spellings[][6] = {
        {"s", "sec", "secs", "second", "seconds"},
        {"ms", "msec", "msecs", "millisecond", "milliseconds"},
        {"us", "usec", "usecs", "microsecond", "microseconds", "µs"},
        {"ns", "nsec", "nsecs", "nanosecond", "nanoseconds"},
        {"bytes", "byte"},
        {"count", "occ", "#"},
    };

    for (size_t unit = 0; unit < COUNT_OF(spellings); unit++)
        for (size_t i = 0; i < COUNT_OF(*spellings) && spellings[unit][i]; i++)
            if (strcasecmp(text, spellings[unit][i]) == 0)
                return spellings[unit][0];
    return NULL;
}

uint32_t import_metric(struct import *import, const char *name, const char *unit)
{
    return profile_measure(import->profile, name && *name ? name : "value",
                           !unit || !*unit    ? "count"
                           : usual_unit(unit) ? usual_unit(unit)
                                              : unit);
}

const char *unit_in_name(struct import *import, const char *name)
{
    const char *start = strrchr(name, '(');

    return start && ends_with(start, ")")
               ? IMPORT_TEXT(import, "%.*s", (int)strlen(start) - 2, start + 1)
               : NULL;
}

uint32_t import_place(struct import *import, uint32_t code, uint32_t thread, enum extent extent)
{
    return profile_place(import->profile, place_of(code, thread, extent));
}

void import_exclusive(struct import *import, uint32_t measurement, uint32_t metric, double value)
{
    profile_add_amount(import->profile, measurement, metric, (struct amount){value, NAN});
}

void import_amount(struct import *import, struct place place, uint32_t metric, struct amount amount)
{
    profile_add_amount(import->profile, profile_place(import->profile, place), metric, amount);
}

void import_calls(struct import *import, struct place place, uint64_t calls)
{
    profile_add_calls(import->profile, profile_place(import->profile, place), calls, UNKNOWN_CALLS);
}

static uint32_t caller_of(const struct import *import, uint32_t code)
{
    return code == NO_INDEX ? NO_INDEX : profile_code_at(import->profile, code)->caller;
}

struct place import_flat_place(struct import *import, struct place place)
{
    place.code = import_call(import, NO_INDEX, *profile_code_at(import->profile, place.code));
    place.extent = EXTENT_FLAT;
    return place;
}

static bool is_recursive(const struct import *import, uint32_t code)
{
    const uint32_t function = profile_code_at(import->profile, code)->function;

    while ((code = caller_of(import, code)) != NO_INDEX)
        if (profile_code_at(import->profile, code)->function == function)
            return true;
    return false;
}

void import_path_amount(struct import *import, struct place place, uint32_t metric,
                        struct amount amount)
{
    place.extent = EXTENT_PATH;
    import_amount(import, place, metric, amount);
    if (is_recursive(import, place.code) && !isnan(amount.total))
        amount.total = 0;
    import_amount(import, import_flat_place(import, place), metric, amount);
}

void import_path_calls(struct import *import, struct place place, uint64_t calls)
{
    place.extent = EXTENT_PATH;
    import_calls(import, place, calls);
    import_calls(import, import_flat_place(import, place), calls);
}

void import_inclusive(struct import *import, struct place place, uint32_t metric, double value)
{
    import_exclusive(import, profile_place(import->profile, place), metric, value);
    place.code = caller_of(import, place.code);
    if (place.code != NO_INDEX)
        import_exclusive(import, profile_place(import->profile, place), metric, -value);
}

uint32_t import_parameter(struct import *import, uint32_t tags, const char *key, const char *value)
{
    struct profile *profile = import->profile;

    return profile_join_tags(
        profile, tags,
        profile_parameter_set(profile, profile_string(profile, "timer"), key, value));
}

void import_group(struct import *import, uint32_t code, const char *groups)
{
    const uint32_t string = profile_string(import->profile, groups);

    if (string != NO_INDEX)
        profile_describe(import->profile, profile_code_at(import->profile, code)->function)
            ->groups = string;
}

void import_metadata(struct import *import, const char *key, const char *value)
{
    if (key && *key && value && *value)
        profile_add_metadata(import->profile, key, value);
}

void import_thread_metadata(struct import *import, uint32_t thread, const char *key,
                            const char *value)
{
    struct profile *profile = import->profile;
    const uint32_t subject[] = {thread, profile_string(profile, key)};
    const uint32_t known = table_count(&import->remarked);

    if (value && subject[1] != NO_INDEX &&
        table_intern(&import->remarked, subject, sizeof subject) == known)
        array_push(&import->remarks, {thread,
                                      {profile_text(profile, subject[1]),
                                       secrets_mask_in(&profile->strings, key, value)}});
}

static void add_date(struct import *import, const struct tm *time, const char *zone)
{
    char text[64];
    const size_t length = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", time);

    if (!profile_metadata_value(import->profile, "date"))
        import_metadata(import, "date", IMPORT_TEXT(import, "%.*s%s", (int)length, text, zone));
}

void import_date(struct import *import, double seconds_since_1970)
{
    struct tm time;

    if (seconds_since_1970 > 0 && seconds_since_1970 < 1e11 &&
        gmtime_r(&(time_t){(time_t)seconds_since_1970}, &time))
        add_date(import, &time, "Z");
}

void import_local_date(struct import *import, const char *text, const char *strptime_format)
{
    struct tm time = {0};

    if (strptime(text, strptime_format, &time))
        add_date(import, &time, "");
}

struct agreement {
    const char *value;
    bool is_shared;
};

/* TAU's merged files give what is common to the first thread alone.  */
static void settle_remarks(struct import *import)
{
    struct profile *profile = import->profile;
    struct table keys = {0};

    ARRAY_EACH (remark, &import->remarks) {
        struct agreement *agreement = TABLE_GET(&keys, remark->entry.key, struct agreement);
        const struct profile_thread *thread = &profile->threads.items[remark->thread];
        const char *rank = profile_text(profile, thread->rank);

        if (agreement->value && agreement->value != remark->entry.value)
            *agreement = (struct agreement){"", false};
        else
            *agreement = (struct agreement){
                remark->entry.value,
                agreement->is_shared || remark->thread == import->remarks.items->thread ||
                    (rank && strcmp(rank, "0") == 0 && !thread->pid && !thread->tid)};
    }
    ARRAY_EACH (remark, &import->remarks) {
        if (TABLE_GET(&keys, remark->entry.key, struct agreement)->is_shared)
            profile_add_metadata(profile, remark->entry.key, remark->entry.value);
        else
            array_push(&profile->run.scoped_metadata,
                       {"thread",
                        profile_text(profile, profile_thread_label(profile, remark->thread)),
                        remark->entry});
    }
    table_free(&keys);
}

void import_finish(struct import *import)
{
    settle_remarks(import);
    array_free(&import->depths);
    array_free(&import->remarks);
    table_free(&import->timer_names);
    table_free(&import->remarked);
}
