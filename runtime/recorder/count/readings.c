#include "runtime/recorder/count/readings.h"

#include "lib/abi/value-table.h"

#include <string.h>
#include <malloc.h>

struct slot_owner owner_of_slot(const struct program *program, uint32_t slot)
{
    const struct counted_module *counted = array_floor(&program->counted, slot);

    if (!counted)
        return (struct slot_owner){.size = ENTRY_COUNTERS};

    const number_array *firsts = &counted->module->first_counters;
    const uint64_t *first = array_floor(firsts, slot - counted->first_slot);
    if (first < array_last(firsts))
        return (struct slot_owner){counted->module, false, (size_t)(first - firsts->items),
                                   (uint32_t)(counted->first_slot + *first),
                                   (uint32_t)(first[1] - *first)};

    const size_t beyond = slot - counted->first_slot - *first;
    return (struct slot_owner){counted->module, true, beyond / VALUE_TABLE_WORDS,
                               slot - (uint32_t)(beyond % VALUE_TABLE_WORDS), VALUE_TABLE_WORDS};
}

struct reading_key key_of_function(const struct program *program, const struct module *module,
                                   const struct dictionary_function *function, uint64_t tags,
                                   uint32_t set_tag)
{
    const size_t index = (size_t)(function - module->binary.dictionary.functions.items);

    ARRAY_EACH (counted, &program->counted)
        if (counted->module == module)
            return (struct reading_key){
                tags, set_tag,
                (uint32_t)(counted->first_slot + module->first_counters.items[index]),
                function->counter_count, 0};
    return (struct reading_key){0};
}

struct reading {
    struct slab_reader *reader;
    const struct program *program;
    struct table *readings;
    uint64_t checksum;
    size_t extent; /* The first that the next sheet may have a part of.  */
};

/* Adds the counters around SLOT, which is not zero, and returns the first slot after them.  */
static uint32_t add_counters(struct reading *reading, const struct sheet_head *head,
                             const uint64_t *counters, uint32_t slot)
{
    const struct slot_owner owner = owner_of_slot(reading->program, slot);
    const struct reading_key key = {head->tags, head->set_tag, owner.first, owner.size,
                                    owner.is_probe ? head->capacity : 0};
    uint64_t *sums = reading->readings ? reading_in(reading->readings, &key) : NULL;

    for (uint32_t i = 0; i < owner.size && owner.first + i < head->capacity; i++) {
        reading->checksum =
            (reading->checksum ^ counters[owner.first + i]) * 0x9e3779b97f4a7c15ULL + i + 1;
        if (sums)
            sums[i] += counters[owner.first + i];
    }
    return owner.first + owner.size;
}

/* Adds the sheet whose counters are at START in the copy.  */
static void add_sheet(struct reading *reading, const struct sheet_head *head, size_t start)
{
    const struct slab_reader *reader = reading->reader;
    const uint64_t *counters = (const uint64_t *)(reader->copy + start);
    const uint64_t used = reading->program->slots_used;
    const size_t end = start + (head->capacity < used ? head->capacity : used) * sizeof *counters;
    uint32_t slot = 0;

    while (reading->extent < reader->extents.count &&
           reader->extents.items[reading->extent].end <= start)
        reading->extent++;
    for (size_t i = reading->extent;
         i < reader->extents.count && reader->extents.items[i].start < end; i++) {
        const struct extent_of_slab extent = reader->extents.items[i];
        const size_t last = ((extent.end < end ? extent.end : end) - start) / sizeof *counters;

        if (extent.start > start + slot * sizeof *counters)
            slot = (uint32_t)((extent.start - start) / sizeof *counters);
        while (slot < last)
            slot = counters[slot] ? add_counters(reading, head, counters, slot) : slot + 1;
    }
}

static void copy_slab(struct reading *reading, const struct session *session, uint32_t slab,
                      size_t limit)
{
    struct slab_reader *reader = reading->reader;

    /* Few of its pages are ever used, but from the heap it would have them all cleared.  */
    if (!reader->copy) {
        mallopt(M_MMAP_THRESHOLD, SLAB_ROOM / 2);
        reader->copy = MEMORY_NEW(uint8_t, SLAB_ROOM);
    }
    reading->extent = 0;
    for (struct extent_of_slab extent = {0};
         session_read_extent(session, slab, limit, &extent, reader->copy);)
        array_push(&reader->extents, extent);
}

static void clear_copy(struct slab_reader *reader)
{
    ARRAY_EACH (extent, &reader->extents)
        memset(reader->copy + extent->start, 0, extent->end - extent->start);
    reader->extents.count = 0;
}

/* The program can write to its slabs, so nothing in them is taken on trust.  */
static void add_sheets(struct reading *reading, uint32_t capacity)
{
    for (size_t start = 0; capacity && start + sheet_size(capacity) <= SLAB_ROOM;
         start += sheet_size(capacity)) {
        struct sheet_head head;

        memcpy(&head, reading->reader->copy + start + sheet_lead(capacity) - sizeof head,
               sizeof head);
        if (!head.tags)
            return;
        head.capacity = capacity;
        add_sheet(reading, &head, start + sheet_lead(capacity));
    }
}

uint64_t read_slab(struct slab_reader *reader, const struct session *session,
                   const struct program *program, uint32_t slab, enum slab_part part,
                   struct table *readings)
{
    struct reading reading = {reader, program, readings, 0, 0};

    if (part == PART_OWN) {
        copy_slab(&reading, session, slab, program->slots_used * sizeof(uint64_t));
        add_sheet(&reading, &(struct sheet_head){.tags = NO_TAGS, .capacity = SLAB_COUNTERS}, 0);
        clear_copy(reader);
        return reading.checksum;
    }

    index_array slabs = session_sheet_slabs(session, slab);
    ARRAY_EACH (each, &slabs) {
        copy_slab(&reading, session, *each, SLAB_ROOM);
        add_sheets(&reading, session->control->slabs[*each].capacity);
        clear_copy(reader);
    }
    array_free(&slabs);
    return reading.checksum;
}

void slab_reader_free(struct slab_reader *reader)
{
    free(reader->copy);
    array_free(&reader->extents);
}
