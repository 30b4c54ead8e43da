/* pprof's gzipped protocol buffer, with tags, parameters, threads and phases as labels.  */
#include "lib/profile/tags.h"
#include "lib/output/escape.h"
#include "lib/format/pprof.pb-c.h"
#include "lib/report/report.h"

#include <string.h>
#include <zlib.h>

/* The tables number what they hold, and have its message as their values.  */
struct builder {
    struct profile *profile;
    struct selector selector;
    struct table strings;
    struct table mappings;
    struct table functions;
    struct table locations;
    struct table samples;
    ARRAY(Pprof__ValueType) types;
    double sample_time;
    struct arena arena;
};

#define NEW_IN(builder, type, count) ((type *)arena_new(&(builder)->arena, (count) * sizeof(type)))

static int64_t string_of(struct builder *builder, const char *text)
{
    char *valid = escape_to_unicode(text ? text : "");
    const uint32_t number = table_intern_string(&builder->strings, valid);

    free(valid);
    return number;
}

static uint64_t mapping_of(struct builder *builder, uint32_t module)
{
    Pprof__Mapping *mapping = TABLE_GET(&builder->mappings, module, Pprof__Mapping);

    if (!mapping->id) {
        pprof__mapping__init(mapping);
        mapping->id = table_count(&builder->mappings);
        mapping->file = string_of(builder, profile_text(builder->profile, module));
        mapping->has_functions = mapping->has_files = mapping->has_lines = true;
    }
    return mapping->id;
}

static uint64_t function_of(struct builder *builder, const struct code *code)
{
    const int64_t names[] = {string_of(builder, report_function_name(builder->profile, code)),
                             string_of(builder, profile_text(builder->profile, code->file))};
    Pprof__Function *function = TABLE_GET(&builder->functions, names, Pprof__Function);

    if (!function->id) {
        pprof__function__init(function);
        function->id = table_count(&builder->functions);
        function->name = names[0];
        function->file = names[1];
    }
    return function->id;
}

static uint64_t location_of(struct builder *builder, const struct code *code)
{
    const uint32_t place[] = {code->module, code->function, code->file, code->line};
    Pprof__Location *location = TABLE_GET(&builder->locations, place, Pprof__Location);

    if (!location->id) {
        Pprof__Line *line = NEW_IN(builder, Pprof__Line, 1);
        pprof__line__init(line);
        line->function = function_of(builder, code);
        line->line = code->line;
        pprof__location__init(location);
        location->id = table_count(&builder->locations);
        location->mapping = mapping_of(builder, code->module);
        location->lines = NEW_IN(builder, Pprof__Line *, 1);
        location->lines[location->n_lines++] = line;
    }
    return location->id;
}

static void add_label(struct builder *builder, Pprof__Sample *sample, const char *key,
                      uint32_t value)
{
    if (value == NO_INDEX)
        return;

    Pprof__Label *label = sample->labels[sample->n_labels++] = NEW_IN(builder, Pprof__Label, 1);
    pprof__label__init(label);
    label->key = string_of(builder, key);
    label->value = string_of(builder, profile_text(builder->profile, value));
}

static void start_sample(struct builder *builder, Pprof__Sample *sample, const struct fact *fact)
{
    struct profile *profile = builder->profile;
    const struct key places[] = {key_of_kind(KEY_THREAD), key_of_kind(KEY_PHASE)};
    const tag_array tags = profile_members(profile, fact->tags);
    size_t depth = 0;

    pprof__sample__init(sample);
    sample->n_values = builder->types.count;
    sample->values = NEW_IN(builder, int64_t, sample->n_values);

    for (uint32_t code = fact->code; code != NO_INDEX;
         code = profile_code_at(profile, code)->caller)
        depth++;
    sample->locations = NEW_IN(builder, uint64_t, depth);
    for (uint32_t code = fact->code; code != NO_INDEX;
         code = profile_code_at(profile, code)->caller)
        sample->locations[sample->n_locations++] =
            location_of(builder, profile_code_at(profile, code));

    sample->labels = NEW_IN(builder, Pprof__Label *, tags.count + COUNT_OF(places));
    ARRAY_EACH (tag, &tags)
        add_label(builder, sample, profile_text(profile, tag->level), tag->name);
    for (size_t i = 0; i < COUNT_OF(places); i++)
        add_label(builder, sample, places[i].name,
                  key_value(profile, &builder->selector.cache, &places[i], fact));
}

/* The values are each event's samples, then time if that is known, then instructions if they are.
 */
static void add_cost(void *state, const struct fact *fact)
{
    struct builder *builder = state;
    const uint32_t place[] = {fact->code, fact->tags, fact->thread, fact->phase};
    Pprof__Sample *sample = TABLE_GET(&builder->samples, place, Pprof__Sample);
    const double time = (double)fact->value * builder->sample_time;
    uint64_t *values;

    if (!sample->values)
        start_sample(builder, sample, fact);
    values = (uint64_t *)sample->values;
    values[fact->metric == METRIC_INSTRUCTIONS ? sample->n_values - 1
                                               : fact->metric - METRIC_FIRST_EVENT] += fact->value;
    if (fact->metric == METRIC_FIRST_EVENT && time > 0 && time < 0x1p63)
        values[builder->profile->events.count] += (uint64_t)time;
}

static int64_t add_type(struct builder *builder, const char *name, const char *unit)
{
    Pprof__ValueType *type = array_extend(&builder->types, 1);

    pprof__value_type__init(type);
    type->type = string_of(builder, name);
    type->unit = string_of(builder, unit);
    return type->type;
}

static void describe_values(struct builder *builder, Pprof__Profile *message)
{
    const struct profile *profile = builder->profile;
    const bool has_samples = report_main_metric(profile) == METRIC_FIRST_EVENT;

    ARRAY_EACH (event, &profile->events)
        if (profile->measured.is_projected)
            add_type(builder, event->name,
                     strcmp(event->unit, "ns") == 0 ? "nanoseconds" : event->unit);
        else
            add_type(builder, event == profile->events.items ? "samples" : event->name, "count");
    if (builder->sample_time)
        add_type(builder, "cpu", "nanoseconds");
    if (profile->counts != COUNTS_NONE || !builder->types.count)
        add_type(builder,
                 profile->counts == COUNTS_APPROXIMATE ? "approximate_instructions"
                                                       : "counted_instructions",
                 "count");
    message->default_sample_type =
        profile->measured.is_projected ? builder->types.items->type
        : !has_samples                 ? array_last(&builder->types)->type
                       : string_of(builder, builder->sample_time ? "cpu" : "samples");
    message->sample_types = NEW_IN(builder, Pprof__ValueType *, builder->types.count);
    ARRAY_EACH (type, &builder->types)
        message->sample_types[message->n_sample_types++] = type;

    message->comments = NEW_IN(builder, int64_t, profile->notices.count);
    ARRAY_EACH (notice, &profile->notices)
        message->comments[message->n_comments++] = string_of(builder, *notice);
    message->duration_nanoseconds = (int64_t)profile->times.wall;
}

static void *list_of(struct builder *builder, const struct table *table, bool of_keys,
                     size_t *count)
{
    const void **list = NEW_IN(builder, const void *, table_count(table));

    for (*count = 0; *count < table_count(table); ++*count)
        list[*count] =
            of_keys ? table_key(table, (uint32_t)*count) : table_value(table, (uint32_t)*count);
    return list;
}

static void write_gzipped(FILE *out, uint8_t *bytes, size_t size)
{
    const int gzip_window = 16 + MAX_WBITS;
    z_stream stream = {0};
    uint8_t buffer[1 << 16];
    int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window,
                              MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);

    for (stream.next_in = bytes; status == Z_OK;) {
        const size_t left = size - (size_t)(stream.next_in - bytes);
        stream.avail_in = left < sizeof buffer ? (uInt)left : sizeof buffer;
        stream.next_out = buffer;
        stream.avail_out = sizeof buffer;
        status = deflate(&stream, left > sizeof buffer ? Z_NO_FLUSH : Z_FINISH);
        fwrite(buffer, 1, sizeof buffer - stream.avail_out, out);
    }
    deflateEnd(&stream);
}

void report_as_pprof(const struct report *report)
{
    struct builder builder = {report->profile,
                              {.profile = report->profile, .conditions = &report->conditions},
                              .sample_time = report->profile->measured.is_projected
                                                 ? 0
                                                 : profile_sample_time(report->profile)};
    Pprof__Profile message = PPROF__PROFILE__INIT;

    string_of(&builder, "");
    describe_values(&builder, &message);
    select_costs(&builder.selector, add_cost, &builder);
    message.samples = list_of(&builder, &builder.samples, false, &message.n_samples);
    message.mappings = list_of(&builder, &builder.mappings, false, &message.n_mappings);
    message.locations = list_of(&builder, &builder.locations, false, &message.n_locations);
    message.functions = list_of(&builder, &builder.functions, false, &message.n_functions);
    message.strings = list_of(&builder, &builder.strings, true, &message.n_strings);

    uint8_t *packed = NEW_IN(&builder, uint8_t, pprof__profile__get_packed_size(&message));
    write_gzipped(report->out, packed, pprof__profile__pack(&message, packed));

    selector_free(&builder.selector);
    table_free(&builder.strings);
    table_free(&builder.mappings);
    table_free(&builder.functions);
    table_free(&builder.locations);
    table_free(&builder.samples);
    array_free(&builder.types);
    arena_free(&builder.arena);
}
