/* pprof's protocol buffer.  Labels with text become levels, and those with numbers parameters.  */
#include "lib/format/codec.h"
#include "lib/import/common/importers.h"
#include "lib/profile/tags.h"
#include "lib/format/pprof.pb-c.h"

enum wire_type {
    WIRE_NUMBER = 0,
    WIRE_BYTES = 2,
};

enum {
    LAST_FIELD = 15,
    MOST_LABELS = 64,
};

struct pprof {
    struct import *import;
    const Pprof__Profile *message;
    struct table mappings; /* These three are by id.  */
    struct table locations;
    struct table functions;
    index_array metrics;
};

/* Returns how many bytes at the start are whole fields that a profile has.  */
static size_t sound_length(const struct contents *contents, bool *meets_stranger)
{
    static const uint32_t number_fields =
        1 << 7 | 1 << 8 | 1 << 9 | 1 << 10 | 1 << 12 | 1 << 13 | 1 << 14 | 1 << 15;
    struct cursor in = {contents->bytes.items, contents->bytes.count, false};
    size_t length = 0;

    for (*meets_stranger = false; in.left;
         length = in.damaged ? length : contents->bytes.count - in.left) {
        const uint64_t key = get_number(&in);
        const uint64_t field = key >> 3;

        *meets_stranger =
            !in.damaged && (!field || field > LAST_FIELD ||
                            ((key & 7) != WIRE_BYTES &&
                             ((key & 7) != WIRE_NUMBER || !(number_fields >> field & 1))));
        if (*meets_stranger)
            break;

        const uint64_t number = get_number(&in);
        if ((key & 7) == WIRE_BYTES)
            get_bytes(&in, number);
    }
    return length;
}

/* It has no mark, but text does not have the small bytes that its first fields do.  */
static bool recognises(const struct contents *head)
{
    const size_t first_fields = 32;
    bool meets_stranger;
    const size_t length = sound_length(head, &meets_stranger);

    for (size_t i = 0; i < length && i < first_fields; i++)
        if (head->bytes.items[i] <= '\b')
            return !meets_stranger || length > first_fields;
    return false;
}

static const char *text_of(const struct pprof *pprof, int64_t index)
{
    if ((uint64_t)index < pprof->message->n_strings)
        return pprof->message->strings[index];
    import_fail(pprof->import, "it is damaged or cut short: string %lld is not in its table",
                (long long)index);
    return "";
}

static const void *find(const struct table *table, uint64_t id)
{
    const void **found = table_look_up(table, &id, sizeof id);

    return found ? *found : NULL;
}

static void index_parts(struct pprof *pprof)
{
    const Pprof__Profile *message = pprof->message;

    for (size_t i = 0; i < message->n_mappings; i++)
        *TABLE_GET(&pprof->mappings, message->mappings[i]->id, const void *) = message->mappings[i];
    for (size_t i = 0; i < message->n_locations; i++)
        *TABLE_GET(&pprof->locations, message->locations[i]->id, const void *) =
            message->locations[i];
    for (size_t i = 0; i < message->n_functions; i++)
        *TABLE_GET(&pprof->functions, message->functions[i]->id, const void *) =
            message->functions[i];
}

static uint32_t code_of_location(struct pprof *pprof, uint32_t code,
                                 const Pprof__Location *location)
{
    const Pprof__Mapping *mapping = find(&pprof->mappings, location->mapping);
    const struct frame unnamed = {
        IMPORT_TEXT(pprof->import, "0x%llx", (unsigned long long)location->address),
        .module = mapping ? text_of(pprof, mapping->file) : NULL};

    if (!location->n_lines)
        return import_frame(pprof->import, code, unnamed);
    for (size_t i = location->n_lines; i--;) {
        const Pprof__Function *function = find(&pprof->functions, location->lines[i]->function);
        struct frame frame = unnamed;

        if (function && (function->name || function->linkage_name))
            frame.function =
                text_of(pprof, function->name ? function->name : function->linkage_name);
        frame.file = function ? text_of(pprof, function->file) : NULL;
        frame.line = (uint32_t)location->lines[i]->line;
        code = import_frame(pprof->import, code, frame);
    }
    return code;
}

static uint32_t tags_of(struct pprof *pprof, const Pprof__Sample *sample)
{
    struct profile *profile = pprof->import->profile;
    uint32_t tags = NO_INDEX;

    for (size_t i = 0; i < sample->n_labels && i < MOST_LABELS; i++) {
        const Pprof__Label *label = sample->labels[i];
        const struct profile_tag tag = {profile_string(profile, text_of(pprof, label->key)),
                                        profile_string(profile, text_of(pprof, label->value))};
        char *number = memory_format("%lld", (long long)label->number);

        tags = label->value
                   ? profile_join_tags(profile, tags, profile_tag_set(profile, &tag, 1))
                   : import_parameter(pprof->import, tags, text_of(pprof, label->key), number);
        free(number);
    }
    return tags;
}

static void read_sample(struct pprof *pprof, const Pprof__Sample *sample)
{
    struct import *import = pprof->import;
    struct place place = {
        NO_INDEX,    import_only_thread(import), tags_of(pprof, sample), NO_INDEX, NO_INDEX,
        EXTENT_STACK};

    if (sample->n_values != pprof->metrics.count)
        import_fail(import, "it has %zu values, for %zu types", sample->n_values,
                    pprof->metrics.count);
    for (size_t i = sample->n_locations; i--;) {
        const Pprof__Location *location = find(&pprof->locations, sample->locations[i]);
        if (location)
            place.code = code_of_location(pprof, place.code, location);
        else
            import_fail(import, "it is damaged or cut short: location %llu is not defined",
                        (unsigned long long)sample->locations[i]);
    }
    for (size_t i = 0; i < pprof->metrics.count && !import->has_failed; i++)
        import_exclusive(import, profile_place(import->profile, place), pprof->metrics.items[i],
                         (double)sample->values[i]);
}

/* pprof shows the last type, unless the profile names another.  */
static void read_types(struct pprof *pprof)
{
    const Pprof__Profile *message = pprof->message;
    struct profile *profile = pprof->import->profile;
    const bool is_first = !profile->roles[ROLE_MEASURE].count;

    for (size_t i = 0; i < message->n_sample_types; i++) {
        const Pprof__ValueType *type = message->sample_types[i];
        const uint32_t metric =
            import_metric(pprof->import, text_of(pprof, type->type), text_of(pprof, type->unit));

        array_push(&pprof->metrics, metric);
        if (is_first && metric != NO_INDEX &&
            (!message->default_sample_type || message->default_sample_type == type->type))
            profile->chosen_metric = metric;
    }
}

static void read_pprof(struct import *import)
{
    Pprof__Profile *message =
        pprof__profile__unpack(NULL, import->contents.bytes.count, import->contents.bytes.items);
    struct pprof pprof = {import, .message = message};

    if (!message) {
        import->offset = sound_length(&import->contents, &(bool){false});
        import_fail(import, "the protocol buffer is damaged or cut short, here or before");
        return;
    }
    import_date(import, (double)message->start_nanoseconds / 1e9);
    for (size_t i = 0; i < message->n_comments; i++)
        import_metadata(import, "comment", text_of(&pprof, message->comments[i]));
    index_parts(&pprof);
    read_types(&pprof);
    import->item = "sample";
    while (import->line < message->n_samples && !import->has_failed)
        read_sample(&pprof, message->samples[import->line++]);
    table_free(&pprof.mappings);
    table_free(&pprof.locations);
    table_free(&pprof.functions);
    array_free(&pprof.metrics);
    pprof__profile__free_unpacked(message, NULL);
}

const struct importer pprof_importer = {"pprof", .recognises = recognises,
                                        .read_bytes = read_pprof};
