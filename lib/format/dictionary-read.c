/* Every index is checked here, so users of a dictionary need not check them again.  */
#include "lib/format/dictionary-source.h"

#include "lib/base/table.h"
#include "lib/format/dictionary-turns.h"

enum {
    TABLE_LIMIT = DICTIONARY_TALLY_CONTEXTS + 1
};

struct record {
    uint64_t offset;
    uint64_t kind;
    bool is_big_endian;
    struct cursor body;
    struct cursor tables[TABLE_LIMIT]; /* Empty where the record has none.  */
};

/* Splits NUMBER into a quotient, which may be negative, and a remainder below BASE.  */
static uint32_t take_digit(int64_t *number, int64_t base)
{
    int64_t digit = (*number % base + base) % base;

    *number = *number / base - (*number % base < 0);
    return (uint32_t)digit;
}

/* BASE + DELTA, which must be less than LIMIT.  */
static uint32_t advance(struct cursor *in, uint32_t base, int64_t delta, uint64_t limit)
{
    uint64_t index = base + (uint64_t)delta;

    if (index < limit)
        return (uint32_t)index;
    cursor_reject(in);
    return 0;
}

static bool is_whole(const struct record *record)
{
    for (size_t i = 0; i < TABLE_LIMIT; i++)
        if (record->tables[i].damaged)
            return false;
    return true;
}

static bool read_unit(struct record *record, struct dictionary_unit *unit)
{
    unit->offset = record->offset;

    struct cursor *in = &record->tables[DICTIONARY_STRINGS];
    while (in->left)
        array_push(&unit->strings, get_string(in));
    size_t strings = unit->strings.count;

    in = &record->tables[DICTIONARY_ORIGIN];
    unit->source = get_index(in, strings);
    unit->compiler = get_index(in, strings);
    unit->directory = in->left ? get_index(in, strings) : 0;

    in = &record->tables[DICTIONARY_CONTEXTS];
    while (in->left) {
        dictionary_context *context = array_extend(&unit->contexts, 1);
        for (uint32_t count = get_index(in, in->left); count; count--) {
            struct dictionary_tag *tag = array_extend(context, 1);
            tag->level = get_index(in, strings);
            tag->name = get_index(in, strings);

            const uint64_t flags = get_number(in);
            tag->yields = flags & 1;
            tag->within = flags & 2 ? get_index(in, strings) : 0;
        }
    }

    in = &record->tables[DICTIONARY_LEVELS];
    while (in->left)
        array_push(&unit->levels, get_index(in, strings));

    in = &record->tables[DICTIONARY_NOTES];
    while (in->left) {
        struct dictionary_note *note = array_extend(&unit->notes, 1);
        note->kind = get_index(in, NO_INDEX);
        for (size_t i = 0; i < NOTE_STRINGS; i++)
            note->strings[i] = get_index(in, strings);
    }
    unit->source_graphs = record->tables[DICTIONARY_SOURCE_GRAPHS];
    unit->checksums = record->tables[DICTIONARY_CHECKSUMS];
    return is_whole(record) && unit->contexts.count;
}

static void read_graph(struct cursor *in, struct dictionary_function *function)
{
    uint32_t segments = get_index(in, 4 * (uint64_t)in->left);
    struct cursor roles = get_bytes(in, (segments + 3) / 4);

    if (in->damaged || segments == 0) {
        cursor_reject(in);
        return;
    }
    function->segment_count = segments;
    function->graph.node_count = segment_start_node(segments);
    for (uint32_t i = 0; i < segments; i++) {
        enum flow_role role = advance(in, 0, roles.next[i / 4] >> (i % 4 * 2) & 3, 3);
        array_push(&function->graph.edges, {segment_start_node(i), segment_end_node(i), role});
    }

    uint32_t segment = NO_INDEX;
    while (in->left) {
        int64_t head = get_signed(in);
        struct flow_edge link = {OUTSIDE_NODE, OUTSIDE_NODE, take_digit(&head, 3)};
        enum link_kind kind = take_digit(&head, LINK_KIND_COUNT);

        segment = advance(in, segment + 1, head - 1, segments);
        if (kind == LINK_ENTER)
            link.to = segment_start_node(segment);
        else
            link.from = segment_end_node(segment);
        if (kind == LINK_FALL || kind == LINK_BRANCH)
            link.to = segment_start_node(advance(in, segment, get_signed(in), segments));
        array_push(&function->graph.edges, link);
        array_push(&function->link_kinds, (uint8_t)kind);
    }
}

static void read_steps(struct cursor *in, struct dictionary_function *function)
{
    ARRAY_EACH (edge, &function->graph.edges)
        if (edge->role == FLOW_COUNTED)
            array_push(&function->steps, 1);
    while (in->left) {
        uint32_t counter = get_index(in, function->steps.count);
        int64_t step = get_signed(in);
        if (counter >= function->steps.count || step == 0)
            cursor_reject(in);
        else
            function->steps.items[counter] = step;
    }
}

/* Moves RANGE on to the next.  *SEGMENT is the last edge that was one of FUNCTION's segments.  */
static inline void read_range(struct cursor *in, const struct dictionary_function *function,
                              struct dictionary_range *range, uint32_t *segment)
{
    int64_t head = get_signed(in);
    uint32_t bits = take_digit(&head, 16);

    range->kind = bits & 3;
    range->edge = *segment + (uint32_t)head;
    range->start = bits & 8 ? get_word(in, 8, function->is_big_endian) : range->end;
    if (bits & 4)
        range->context = get_index(in, NO_INDEX);
    range->end = range->start + get_index(in, NO_INDEX);
    if (range->edge < function->segment_count)
        *segment = range->edge;
}

static void read_ranges(struct cursor *in, const struct dictionary_unit *unit,
                        struct dictionary_function *function)
{
    struct dictionary_range range = {0};
    uint32_t segment = 0;

    while (in->left) {
        read_range(in, function, &range, &segment);
        if (range.edge >= function->graph.edges.count || range.context >= unit->contexts.count)
            cursor_reject(in);
        array_push(&function->ranges, range);
    }
}

/* Adds the places of the next function to DICTIONARY, and notes where each of its ranges STARTS. */
static void skim_ranges(struct cursor *in, const struct dictionary_function *function,
                        struct dictionary *dictionary, number_array *starts)
{
    struct dictionary_place *place = NULL;
    struct dictionary_range range = {0};
    uint32_t segment = 0;

    starts->count = 0;
    while (in->left) {
        read_range(in, function, &range, &segment);
        array_push(starts, range.start);
        if (range.start >= range.end)
            continue;
        if (!place || place->end != range.start) {
            place = array_extend(&dictionary->places, 1);
            place->start = range.start;
            place->function = (uint32_t)dictionary->functions.count;
        }
        place->end = range.end;
    }
}

/* Every counter has a site.  */
static void read_sites(struct cursor *in, const number_array *starts,
                       struct dictionary_function *function)
{
    const size_t most = in->left / 2;
    uint32_t range = 0;

    if (most)
        array_reserve(&function->sites, most);
    while (in->left) {
        uint64_t head = get_number(in);
        struct dictionary_site site = {.kind =
                                           advance(in, 0, (int64_t)(head & 7), SITE_KIND_COUNT)};

        range = advance(in, range, (int64_t)(head >> 3), starts->count);
        site.counter = get_index(in, most);
        if (site.kind == SITE_ADD_REGISTER)
            site.reg = get_index(in, 32);
        if (in->damaged)
            return;
        site.address = starts->items[range];
        array_push(&function->sites, site);
        if (site.counter >= function->counter_count)
            function->counter_count = site.counter + 1;
    }
}

static void read_stays(struct cursor *in, struct dictionary_function *function)
{
    struct dictionary_stay stay = {0};

    while (in->left) {
        uint32_t head = get_index(in, 2ULL * STAY_FORM_COUNT);

        stay.form = head >> 1;
        stay.start = head & 1 ? get_word(in, 8, function->is_big_endian) : stay.end;
        stay.end = stay.start + get_index(in, NO_INDEX);
        if (head & 1) {
            stay.counter = get_index(in, function->steps.count);
            stay.slot = get_index(in, NO_INDEX);
        }
        stay.reg = get_index(in, NO_INDEX);
        stay.offset = get_signed(in);
        if (stay.counter >= function->steps.count)
            cursor_reject(in);
        array_push(&function->stays, stay);
    }
}

static void read_frames(struct cursor *in, const struct dictionary_unit *unit,
                        struct dictionary_function *function)
{
    do {
        struct dictionary_frame frame = {.parent = NO_INDEX};
        frame.function = get_index(in, unit->strings.count);
        frame.file = get_index(in, unit->strings.count);
        frame.line = get_index(in, NO_INDEX);
        if (function->frames.count) {
            frame.parent = get_index(in, function->frames.count);
            frame.call_file = get_index(in, unit->strings.count);
            frame.call_line = get_index(in, NO_INDEX);
        }
        array_push(&function->frames, frame);
    } while (in->left);
}

static void read_timers(struct cursor *in, const struct dictionary_unit *unit,
                        struct dictionary_function *function)
{
    struct dictionary_timer timer = {0};

    while (in->left) {
        const uint32_t head = get_index(in, 2ULL * TIMER_KIND_COUNT);

        timer.kind = head >> 1;
        if (head & 1)
            timer.address = get_word(in, 8, function->is_big_endian);
        timer.context = get_index(in, unit->contexts.count);
        array_push(&function->timers, timer);
    }
}

/* After the ranges.  */
static void read_calls(struct cursor *in, const struct dictionary_unit *unit,
                       struct dictionary_function *function)
{
    struct dictionary_call call = {.address = function->entry};

    while (in->left) {
        const uint32_t head = get_index(in, 2ULL * unit->strings.count);

        call.callee = head >> 1;
        call.address =
            head & 1 ? get_word(in, 8, function->is_big_endian) : call.address + get_number(in);
        if (function->ranges.count && dictionary_range_at(function, call.address))
            array_push(&function->calls, call);
        else
            cursor_reject(in);
    }
}

static void read_names(struct cursor *in, const struct dictionary_unit *unit, index_array *names)
{
    while (in->left)
        array_push(names, get_index(in, unit->strings.count));
}

/* A table of runs that cover the same bytes as the ranges.  */
struct run_table {
    /* Reads the next run into SOURCE, and returns its size.  */
    uint64_t (*read)(struct cursor *in, const struct dictionary_unit *unit,
                     const struct dictionary_function *function, struct dictionary_range *source);
    void (*apply)(struct dictionary_range *range, const struct dictionary_range *source);
};

static uint64_t read_line(struct cursor *in, const struct dictionary_unit *unit,
                          const struct dictionary_function *function,
                          struct dictionary_range *source)
{
    int64_t head = get_signed(in);
    uint32_t bits = take_digit(&head, 4);

    source->line = advance(in, source->line, head, NO_INDEX);
    if (bits & 2)
        source->frame = get_index(in, function->frames.count);
    if (bits & 1)
        source->file = get_index(in, unit->strings.count);
    return get_number(in);
}

static void apply_line(struct dictionary_range *range, const struct dictionary_range *source)
{
    range->frame = source->frame;
    range->file = source->file;
    range->line = source->line;
}

static struct dictionary_shift get_shift(struct cursor *in, const struct dictionary_unit *unit)
{
    const uint32_t file = get_index(in, unit->strings.count);

    return (struct dictionary_shift){file, (int32_t)get_signed(in)};
}

static uint64_t read_shift(struct cursor *in, const struct dictionary_unit *unit,
                           const struct dictionary_function *function,
                           struct dictionary_range *source)
{
    (void)function;
    source->shift = get_shift(in, unit);
    return get_number(in);
}

static void apply_shift(struct dictionary_range *range, const struct dictionary_range *source)
{
    range->shift = source->shift;
}

/* Cuts the ranges where a run ends, and drops the empty ones.  */
static void read_runs(struct cursor *in, const struct dictionary_unit *unit,
                      struct dictionary_function *function, struct run_table table)
{
    struct dictionary_function whole = {.ranges = function->ranges};
    struct dictionary_range source = {0};
    uint64_t left = 0;

    function->ranges = (__typeof__(function->ranges)){0};
    ARRAY_EACH (range, &whole.ranges) {
        for (struct dictionary_range part = *range; part.start < range->end && !in->damaged;) {
            if (left == 0) {
                left = table.read(in, unit, function, &source);
                continue;
            }
            part.end = left < range->end - part.start ? part.start + left : range->end;
            table.apply(&part, &source);
            array_push(&function->ranges, part);
            left -= part.end - part.start;
            part.start = part.end;
        }
    }
    array_free(&whole.ranges);
}

static void read_physical(struct cursor *in, const struct dictionary_unit *unit,
                          struct dictionary_function *function)
{
    if (!in->left)
        return;
    ARRAY_EACH (frame, &function->frames)
        frame->shift = get_shift(in, unit);
    read_runs(in, unit, function, (struct run_table){read_shift, apply_shift});
}

static bool split_tables(struct cursor body, struct record *record)
{
    while (body.left) {
        uint64_t table = get_number(&body);
        struct cursor content = get_bytes(&body, get_number(&body));
        if (table < TABLE_LIMIT)
            record->tables[table] = content;
    }
    return !body.damaged;
}

bool dictionary_expand(const struct dictionary *dictionary, size_t index)
{
    struct dictionary_function *function = &dictionary->functions.items[index];
    const struct dictionary_unit *unit = dictionary_unit_of(dictionary, function);
    struct record record = {0};

    if (function->encoded.left) {
        split_tables(function->encoded, &record);
        read_graph(&record.tables[DICTIONARY_GRAPH], function);
        read_steps(&record.tables[DICTIONARY_STEPS], function);
        read_ranges(&record.tables[DICTIONARY_RANGES], unit, function);
        read_stays(&record.tables[DICTIONARY_STAYS], function);
        read_frames(&record.tables[DICTIONARY_FRAMES], unit, function);
        read_runs(&record.tables[DICTIONARY_LINES], unit, function,
                  (struct run_table){read_line, apply_line});
        read_physical(&record.tables[DICTIONARY_PHYSICAL], unit, function);
        read_timers(&record.tables[DICTIONARY_TIMERS], unit, function);
        read_calls(&record.tables[DICTIONARY_CALLS], unit, function);
        dictionary_read_points(&record.tables[DICTIONARY_POINTS], function);

        const uint32_t counters =
            dictionary_read_tallies(&record.tables[DICTIONARY_TALLIES], function);
        dictionary_read_tally_contexts(&record.tables[DICTIONARY_TALLY_CONTEXTS], unit, function);
        function->encoded.left = 0;
        function->encoded.damaged = !is_whole(&record) || !function->ranges.count ||
                                    counters != function->counter_count ||
                                    !dictionary_values_fit(function);
    }
    return !function->encoded.damaged;
}

struct skimming {
    struct dictionary *dictionary;
    struct table entries;
    number_array starts;
};

static bool skim_function(struct skimming *skimming, struct record *record,
                          struct dictionary_function *function)
{
    struct dictionary *dictionary = skimming->dictionary;
    struct cursor *head = &record->tables[DICTIONARY_HEAD];
    uint64_t offset = get_word(head, 4, function->is_big_endian);
    const struct dictionary_unit *unit = array_floor(&dictionary->units, offset);

    if (!unit || unit->offset != offset)
        return false;
    function->unit = (uint32_t)(unit - dictionary->units.items);
    function->symbol = get_index(head, unit->strings.count);
    function->flags = get_index(head, NO_INDEX);
    function->context = get_index(head, unit->contexts.count);
    function->tag_frame = head->left ? get_index(head, NO_INDEX) : 0;
    function->encoded = record->body;
    skim_ranges(&record->tables[DICTIONARY_RANGES], function, dictionary, &skimming->starts);
    read_sites(&record->tables[DICTIONARY_SITES], &skimming->starts, function);
    dictionary_read_site_needs(&record->tables[DICTIONARY_SITE_NEEDS], unit, function);
    dictionary_read_turns(&record->tables[DICTIONARY_TURNS], unit,
                          skimming->starts.count ? skimming->starts.items[0] : 0, function);
    read_names(&record->tables[DICTIONARY_ALIASES], unit, &function->aliases);
    read_names(&record->tables[DICTIONARY_TAIL_CALLS], unit, &function->tail_callees);
    dictionary_read_values(&record->tables[DICTIONARY_VALUES], unit, function);
    return is_whole(record);
}

/* Linkers keep the records of code that they dropped, with the address 0 or -1, and of code
   that they merged, with the address of the copy that stays.  */
static bool is_linked(uint64_t entry, struct table *entries)
{
    uint32_t known = table_count(entries);

    return entry != 0 && entry < INT64_MAX && table_intern(entries, &entry, sizeof entry) == known;
}

static bool add_function(struct skimming *skimming, struct record *record)
{
    struct dictionary *dictionary = skimming->dictionary;
    struct dictionary_function function = {.is_big_endian = record->is_big_endian};
    const size_t places = dictionary->places.count;
    bool whole = skim_function(skimming, record, &function);

    if (dictionary->places.count > places)
        function.entry = dictionary->places.items[places].start;
    if (whole && is_linked(function.entry, &skimming->entries)) {
        array_push(&dictionary->functions, function);
    } else {
        dictionary->places.count = places;
        dictionary_function_free(&function);
    }
    return whole;
}

static bool split_record(struct cursor *in, enum dictionary_record wanted, struct record *record)
{
    const uint64_t kind = get_number(in);

    record->is_big_endian = kind == DICTIONARY_BIG_ENDIAN_FUNCTION;
    record->kind = record->is_big_endian ? DICTIONARY_FUNCTION : kind;
    record->body = get_bytes(in, get_number(in));
    return !in->damaged && (record->kind != wanted || split_tables(record->body, record));
}

static bool damaged_at(uint64_t offset, struct failure *failure)
{
    return FAIL(failure, "its dictionary is damaged at byte %llu; build it again",
                (unsigned long long)offset);
}

/* Reads the records of one KIND.  A function may come before its unit, hence two passes.  */
static bool read_records(struct dictionary *dictionary, struct cursor in,
                         enum dictionary_record kind, struct failure *failure)
{
    const size_t size = in.left;
    struct skimming skimming = {.dictionary = dictionary};
    bool whole = true;

    while (whole && in.left) {
        struct record record = {.offset = size - in.left};
        uint64_t version = get_number(&in);

        if (version == 0) /* A linker's padding.  */
            continue;
        if (version > DICTIONARY_VERSION) {
            whole = FAIL(failure,
                         "its dictionary has format version %llu, and this tagprof reads up to "
                         "%d; use a newer tagprof",
                         (unsigned long long)version, DICTIONARY_VERSION);
            break;
        }
        whole = split_record(&in, kind, &record);
        dictionary->source_size +=
            record.tables[DICTIONARY_LINES].left + record.tables[DICTIONARY_FRAMES].left +
            record.tables[DICTIONARY_PHYSICAL].left + record.tables[DICTIONARY_POINTS].left;
        if (whole && record.kind == kind)
            whole = kind == DICTIONARY_UNIT
                        ? read_unit(&record, array_extend(&dictionary->units, 1))
                        : add_function(&skimming, &record);
        if (!whole)
            damaged_at(record.offset, failure);
    }
    table_free(&skimming.entries);
    array_free(&skimming.starts);
    return whole;
}

bool dictionary_skim(struct dictionary *dictionary, const void *bytes, size_t size,
                     struct failure *failure)
{
    struct cursor in = {bytes, size, false};

    *dictionary = (struct dictionary){0};
    if (!read_records(dictionary, in, DICTIONARY_UNIT, failure) ||
        !read_records(dictionary, in, DICTIONARY_FUNCTION, failure))
        return false;
    array_sort(&dictionary->places, array_compare_keys);
    return true;
}

bool dictionary_read(struct dictionary *dictionary, const void *bytes, size_t size,
                     struct failure *failure)
{
    bool whole = dictionary_skim(dictionary, bytes, size, failure);

    for (size_t i = 0; whole && i < dictionary->functions.count; i++)
        whole = dictionary_expand(dictionary, i) ||
                damaged_at((uint64_t)(dictionary->functions.items[i].encoded.next -
                                      (const uint8_t *)bytes),
                           failure);
    if (!whole)
        dictionary_free(dictionary);
    return whole;
}
