/* pprof's gzipped protocol buffer, with tags, parameters, threads and phases as labels.  */
#include "lib/base/units.h"
#include "lib/output/escape.h"
#include "lib/format/pprof.pb-c.h"
#include "lib/profile/fold.h"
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
    uint32_t *columns;  /* For each metric, its place among the types.  */
    double sample_time; /* If the first event is time, the next type has that.  */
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
    const int64_t names[] = {string_of(builder, profile_function_text(builder->profile, code)),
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

static void start_sample(struct builder *builder, Pprof__Sample *sample, const struct place *place)
{
    struct profile *profile = builder->profile;
    const struct key places[] = {key_of_kind(KEY_THREAD), key_of_kind(KEY_PHASE)};
    const tag_array tags = profile_members(profile, place->tags);
    size_t depth = 0;

    pprof__sample__init(sample);
    sample->n_values = builder->types.count;
    sample->values = NEW_IN(builder, int64_t, sample->n_values);

    for (uint32_t code = place->code; code != NO_INDEX;
         code = profile_code_at(profile, code)->caller)
        depth++;
    sample->locations = NEW_IN(builder, uint64_t, depth);
    for (uint32_t code = place->code; code != NO_INDEX;
         code = profile_code_at(profile, code)->caller)
        sample->locations[sample->n_locations++] =
            location_of(builder, profile_code_at(profile, code));

    sample->labels = NEW_IN(builder, Pprof__Label *, tags.count + COUNT_OF(places));
    ARRAY_EACH (tag, &tags)
        add_label(builder, sample, profile_text(profile, tag->level), tag->name);
    for (size_t i = 0; i < COUNT_OF(places); i++)
        add_label(builder, sample, places[i].name,
                  key_value(profile, &builder->selector.cache, &places[i], place));
}

/* What pprof's options for heap profiles call METRIC, or null.  It has a column under both names.
 */
static const char *heap_name_of(const struct metric *metric)
{
    static const char *const names[RESOURCE_COUNT] = {[RESOURCE_ALLOCATIONS] = "alloc_objects",
                                                      [RESOURCE_ALLOCATED] = "alloc_space",
                                                      [RESOURCE_LEAKED] = "inuse_space"};

    return names[metric->resource];
}

static void add_cost(void *state, const struct fact *fact)
{
    struct builder *builder = state;
    struct place at = fact->place;

    if (profile_folds_threads_of(builder->profile, fact->metric)) {
        at.thread = NO_INDEX;
        profile_add_notice(builder->profile,
                           "there are too many threads for instructions to have their labels; "
                           "--where thread=N selects one");
    }

    const uint32_t place[] = {at.code, at.tags, at.thread, at.phase};
    Pprof__Sample *sample = TABLE_GET(&builder->samples, place, Pprof__Sample);
    const uint64_t weight = report_weigh(builder->profile, fact->metric, fact->amount.self);
    const double time = (double)weight * builder->sample_time;

    if (!sample->values)
        start_sample(builder, sample, &at);

    uint64_t *value = (uint64_t *)sample->values + builder->columns[fact->metric];
    *value += weight;
    if (fact->metric == profile_metric_in(builder->profile, ROLE_SAMPLES) && time > 0 &&
        time < 0x1p63)
        value[1] += (uint64_t)time;
    if (heap_name_of(&builder->profile->metrics.items[fact->metric]))
        value[1] += weight;
}

static void add_type(struct builder *builder, const char *name, const char *unit)
{
    Pprof__ValueType *type = array_extend(&builder->types, 1);

    pprof__value_type__init(type);
    type->type = string_of(builder, name);
    type->unit = string_of(builder, unit);
}

static void add_metric(struct builder *builder, uint32_t number)
{
    const struct profile *profile = builder->profile;
    const struct metric *metric = &profile->metrics.items[number];

    builder->columns[number] = (uint32_t)builder->types.count;
    if (number == profile_metric_in(profile, ROLE_SAMPLES)) {
        builder->sample_time = metric->twin == NO_INDEX ? profile_sample_time(profile) : 0;
        add_type(builder, "samples", "count");
        if (builder->sample_time)
            add_type(builder, "cpu", "nanoseconds");
    } else if (metric->role == ROLE_INSTRUCTIONS) {
        add_type(builder,
                 profile->run.counts == QUALITY_EXACT ? "counted_instructions"
                                                      : "approximate_instructions",
                 "count");
    } else {
        add_type(builder,
                 metric->role == ROLE_SAMPLES && metric->twin == NO_INDEX ? metric->event.name
                                                                          : metric->name,
                 unit_nanoseconds(metric->unit) ? "nanoseconds" : metric->unit);
        if (heap_name_of(metric))
            add_type(builder, heap_name_of(metric), metric->unit);
    }
}

static void describe_values(struct builder *builder, Pprof__Profile *message)
{
    const struct profile *profile = builder->profile;
    index_array weights = report_weights(profile);

    builder->columns = NEW_IN(builder, uint32_t, profile->metrics.count);
    ARRAY_EACH (metric, &weights) {
        add_metric(builder, *metric);
        if (metric == weights.items)
            message->default_sample_type =
                (array_last(&builder->types) -
                 (heap_name_of(&profile->metrics.items[*metric]) != NULL))
                    ->type;
    }
    if (!weights.count)
        add_type(builder, "counted_instructions", "count");
    array_free(&weights);
    message->sample_types = NEW_IN(builder, Pprof__ValueType *, builder->types.count);
    ARRAY_EACH (type, &builder->types)
        message->sample_types[message->n_sample_types++] = type;

    message->comments = NEW_IN(builder, int64_t, profile->run.notices.count);
    ARRAY_EACH (notice, &profile->run.notices)
        message->comments[message->n_comments++] = string_of(builder, *notice);
    message->duration_nanoseconds = (int64_t)profile->run.times.wall;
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
    struct builder builder = {report->profile, .selector = {report->profile, &report->conditions}};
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
