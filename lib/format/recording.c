#include "lib/format/recording.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

static const char magic[8] = {'T', 'A', 'G', 'P', 'R', 'O', 'F', '\n'};

enum {
    FILE_HEADER_SIZE = sizeof magic + 4,
    CHUNK_HEADER_SIZE = 4 + 8,
    CHUNK_TARGET = 256 << 10,
    CHUNK_LIMIT = 1 << 30,
    /* A chunk that is larger than this, and packs better than that, is padded.  */
    SMALL_CHUNK = 8 << 20,
    PACKING_LIMIT = 256,
    FIELD_LIMIT = 13,
};

enum field_type {
    END,
    MAY_END, /* The fields after it are zeros in a record that does.  */
    NUMBER,
    SIGNED,
    STRING,
    BYTES,
    NUMBERS
};

struct field {
    enum field_type type;
    size_t offset;
};

#define FIELD(member)                                                               \
    {                                                                               \
        _Generic(((struct record *)0)->member, uint64_t: NUMBER, int64_t: SIGNED, \
                 const char *: STRING, struct record_bytes: BYTES, \
                 struct record_numbers: NUMBERS), \
            offsetof(struct record, member) \
    }

/* The fields of each record, in their order in the file.  New ones go at the end of a record,
   where older readers skip them.  A record has at most one list of numbers.  */
static const struct field layouts[RECORD_KIND_COUNT][FIELD_LIMIT] = {
    [RECORD_METADATA] = {FIELD(metadata.key), FIELD(metadata.value)},
    [RECORD_EVENT] = {FIELD(event.name),
                      FIELD(event.unit),
                      FIELD(event.period),
                      FIELD(event.with_stacks),
                      FIELD(event.with_kernel),
                      {MAY_END, 0},
                      FIELD(event.marks_cuts)},
    [RECORD_MODULE] = {FIELD(module.path), FIELD(module.build_id), FIELD(module.dictionary)},
    [RECORD_THREAD] = {FIELD(thread.pid), FIELD(thread.tid)},
    [RECORD_THREAD_NAME] = {FIELD(thread_name.thread), FIELD(thread_name.name)},
    [RECORD_TAG] = {FIELD(tag.level), FIELD(tag.name)},
    [RECORD_TAG_SET] = {FIELD(tag_set.tags)},
    [RECORD_FRAME] = {FIELD(frame.caller), FIELD(frame.module), FIELD(frame.address)},
    [RECORD_SAMPLE] = {FIELD(sample.event),
                       FIELD(sample.thread),
                       FIELD(sample.cpu),
                       FIELD(sample.frame),
                       FIELD(sample.tag_set),
                       FIELD(sample.flags),
                       FIELD(sample.elapsed),
                       {MAY_END, 0},
                       FIELD(sample.access),
                       FIELD(sample.address)},
    [RECORD_COUNTING] = {FIELD(counting.module), FIELD(counting.left_out)},
    [RECORD_PHASE] = {FIELD(phase.pid), FIELD(phase.name), {MAY_END, 0}, FIELD(phase.time)},
    [RECORD_COUNTERS] = {FIELD(counters.thread),
                         FIELD(counters.module),
                         FIELD(counters.function),
                         FIELD(counters.values),
                         {MAY_END, 0},
                         FIELD(counters.tag_set)},
    [RECORD_ENTRIES] = {FIELD(entries.thread), FIELD(entries.tag_set), FIELD(entries.tag),
                        FIELD(entries.count)},
    [RECORD_UNCOUNTED] = {FIELD(uncounted.tag)},
    [RECORD_WAIT] = {FIELD(wait.thread), FIELD(wait.frame), FIELD(wait.tag_set), FIELD(wait.state),
                     FIELD(wait.start), FIELD(wait.length), FIELD(wait.amount)},
    [RECORD_HEAP] = {FIELD(heap.thread), FIELD(heap.frame), FIELD(heap.tag_set), FIELD(heap.flags),
                     FIELD(heap.allocations), FIELD(heap.bytes), FIELD(heap.peak),
                     FIELD(heap.leaked)},
    [RECORD_HEAP_CHANGE] = {FIELD(heap_change.thread), FIELD(heap_change.tag_set),
                            FIELD(heap_change.time), FIELD(heap_change.bytes)},
    [RECORD_EVENT_TIME] = {FIELD(event_time.event), FIELD(event_time.count),
                           FIELD(event_time.nanoseconds)},
    [RECORD_INSTRUCTIONS] = {FIELD(instructions.module), FIELD(instructions.function),
                             FIELD(instructions.counts)},
    [RECORD_SYMBOL] = {FIELD(symbol.module),
                       FIELD(symbol.address),
                       FIELD(symbol.symbol),
                       FIELD(symbol.file),
                       FIELD(symbol.line),
                       {MAY_END, 0},
                       FIELD(symbol.home)},
    [RECORD_NOTICE] = {FIELD(notice.text), FIELD(notice.flags)},
    [RECORD_SUMMARY] = {FIELD(summary.status),
                        FIELD(summary.wall),
                        FIELD(summary.user),
                        FIELD(summary.system),
                        FIELD(summary.blocked),
                        FIELD(summary.lost_samples),
                        FIELD(summary.throttled),
                        {MAY_END, 0},
                        FIELD(summary.runnable),
                        {MAY_END, 0},
                        FIELD(summary.due_samples),
                        FIELD(summary.cut_short)},
    [RECORD_LATENCY] = {FIELD(latency.thread), FIELD(latency.tag), FIELD(latency.entries),
                        FIELD(latency.wall), FIELD(latency.cpu), FIELD(latency.total_wall),
                        FIELD(latency.durations)},
    [RECORD_CODE] = {FIELD(code.module), FIELD(code.address), FIELD(code.bytes)},
    [RECORD_VALUES] = {FIELD(values.thread),
                       FIELD(values.module),
                       FIELD(values.function),
                       FIELD(values.index),
                       FIELD(values.executions),
                       FIELD(values.error),
                       FIELD(values.counts),
                       {MAY_END, 0},
                       FIELD(values.tag_set)},
    [RECORD_SOURCE] = {FIELD(source.path), FIELD(source.text)},
    [RECORD_SCOPED_METADATA] = {FIELD(scoped.scope), FIELD(scoped.thread), FIELD(scoped.key),
                                FIELD(scoped.value)},
};

static void write_field(byte_array *out, enum field_type type, const void *value)
{
    const char *const *string = value;
    const struct record_bytes *bytes = value;
    const struct record_numbers *numbers = value;

    switch (type) {
    case NUMBER:
        put_number(out, *(const uint64_t *)value);
        break;
    case SIGNED:
        put_signed(out, *(const int64_t *)value);
        break;
    case STRING:
        put_string(out, *string ? *string : "");
        break;
    case BYTES:
        put_number(out, bytes->count);
        put_bytes(out, bytes->items, bytes->count);
        break;
    case NUMBERS:
        put_number(out, numbers->count);
        for (size_t i = 0; i < numbers->count; i++)
            put_number(out, numbers->items[i]);
        break;
    case MAY_END:
    case END:
        break;
    }
}

static void read_field(struct cursor *in, enum field_type type, void *value, number_array *list)
{
    struct cursor bytes;

    switch (type) {
    case NUMBER:
        *(uint64_t *)value = get_number(in);
        break;
    case SIGNED:
        *(int64_t *)value = get_signed(in);
        break;
    case STRING:
        *(const char **)value = get_string(in);
        break;
    case BYTES:
        bytes = get_bytes(in, get_number(in));
        *(struct record_bytes *)value = (struct record_bytes){bytes.next, bytes.left};
        break;
    case NUMBERS:
        list->count = 0;
        for (uint32_t count = get_index(in, in->left); count; count--)
            array_push(list, get_number(in));
        *(struct record_numbers *)value = (struct record_numbers){list->items, list->count};
        break;
    case MAY_END:
    case END:
        break;
    }
}

static void write_out(struct recording_writer *writer, byte_array *bytes)
{
    if (!writer->error && (fwrite(bytes->items, 1, bytes->count, writer->file) != bytes->count ||
                           fflush(writer->file) != 0))
        writer->error = errno;
    array_free(bytes);
}

/* Whether SIZE packed bytes may stand for FULL.  A small file must not ask for much memory.  */
static bool is_valid_size(uint64_t size, uint64_t full)
{
    return full <= SMALL_CHUNK || (full <= CHUNK_LIMIT && full <= size * PACKING_LIMIT);
}

/* Appends a frame that zstd skips to the SIZE bytes at PACKED, so that they may stand for FULL.
   Returns their new size.  */
static size_t pad(uint8_t *packed, size_t size, size_t full)
{
    const uint32_t frame[] = {htole32(ZSTD_MAGIC_SKIPPABLE_START), htole32(full / PACKING_LIMIT)};

    memcpy(packed + size, frame, sizeof frame);
    memset(packed + size + sizeof frame, 0, full / PACKING_LIMIT);
    return size + sizeof frame + full / PACKING_LIMIT;
}

/* Moves RECORDS, as the chunk with this NUMBER, to those that are held.  */
static void pack(struct recording_writer *writer, byte_array *records, uint64_t number)
{
    size_t bound = ZSTD_compressBound(records->count);
    void *packed = memory_new(bound, 1);
    size_t size = ZSTD_compress(packed, bound, records->items, records->count, 1);

    if (ZSTD_isError(size) || records->count > CHUNK_LIMIT) {
        writer->error = EFBIG;
    } else {
        if (!is_valid_size(size, records->count))
            size = pad(packed, size, records->count);
        put_fixed(&writer->held, size, 4);
        /* The number is the seed, so that a missing or repeated chunk is noticed.  */
        put_fixed(&writer->held, XXH64(packed, size, number), 8);
        put_bytes(&writer->held, packed, size);
    }
    free(packed);
    records->count = 0;
}

static void end_chunk(struct recording_writer *writer)
{
    if (writer->chunk.count)
        pack(writer, &writer->chunk, writer->chunk_count++);
}

/* Writes the chunks that are held, as the last of the file.  */
static void write_held(struct recording_writer *writer)
{
    write_out(writer, &writer->held);
    if (writer->has_checkpoint && !writer->error &&
        ftruncate(fileno(writer->file), ftello(writer->file)) != 0)
        writer->error = errno;
}

void recording_begin(struct recording_writer *writer, FILE *file)
{
    byte_array header = {0};

    *writer = (struct recording_writer){.file = file};
    put_bytes(&header, magic, sizeof magic);
    put_fixed(&header, RECORDING_VERSION, 4);
    write_out(writer, &header);
}

static void encode(struct recording_writer *writer, const struct record *record, byte_array *out)
{
    writer->fields.count = 0;
    for (const struct field *field = layouts[record->kind]; field->type != END; field++)
        write_field(&writer->fields, field->type, (const char *)record + field->offset);

    put_number(out, record->kind);
    put_number(out, writer->fields.count);
    put_bytes(out, writer->fields.items, writer->fields.count);
}

void recording_write(struct recording_writer *writer, const struct record *record)
{
    encode(writer, record, &writer->chunk);
    if (writer->chunk.count < CHUNK_TARGET)
        return;
    end_chunk(writer);
    if (!writer->has_checkpoint)
        write_held(writer);
}

void recording_preview(struct recording_writer *writer, const struct record *record)
{
    encode(writer, record, &writer->preview);
}

void recording_checkpoint(struct recording_writer *writer)
{
    end_chunk(writer);

    const off_t lasting_end = ftello(writer->file) + (off_t)writer->held.count;
    pack(writer, &writer->preview, writer->chunk_count);
    array_free(&writer->preview);
    writer->has_checkpoint = true;
    write_held(writer);
    if (fseeko(writer->file, lasting_end, SEEK_SET) != 0 && !writer->error)
        writer->error = errno;
}

bool recording_end(struct recording_writer *writer, struct failure *failure)
{
    end_chunk(writer);
    if (writer->held.count)
        write_held(writer);
    array_free(&writer->chunk);
    array_free(&writer->fields);
    return !writer->error || FAIL(failure, "%s", strerror(writer->error));
}

struct reader {
    FILE *file;
    struct failure *failure;
    unsigned long long offset; /* Of the chunk being read.  */
    uint64_t chunk_count;
    byte_array packed;
    byte_array chunk;
    number_array list;
    unsigned skimmed;
    bool finished;
};

/* Reads SIZE bytes, in steps, so that a damaged size cannot ask for more than the file has.  */
static bool read_in(struct reader *reader, size_t size)
{
    reader->packed.count = 0;
    while (reader->packed.count < size) {
        size_t step = size - reader->packed.count;
        if (step > CHUNK_TARGET)
            step = CHUNK_TARGET;
        if (fread(array_extend(&reader->packed, step), 1, step, reader->file) == step)
            continue;
        if (ferror(reader->file))
            return FAIL(reader->failure, "%s", strerror(errno));
        return FAIL(reader->failure,
                    "the recording is truncated or damaged after byte %llu: it ends before its "
                    "last record",
                    reader->offset);
    }
    return true;
}

static bool damaged(struct reader *reader, const char *how)
{
    return FAIL(reader->failure, "the recording is damaged: the chunk at byte %llu %s",
                reader->offset, how);
}

static bool read_chunk(struct reader *reader)
{
    if (!read_in(reader, CHUNK_HEADER_SIZE))
        return false;

    struct cursor header = {reader->packed.items, CHUNK_HEADER_SIZE, false};
    size_t size = get_fixed(&header, 4);
    uint64_t checksum = get_fixed(&header, 8);
    if (!read_in(reader, size))
        return false;
    if (XXH64(reader->packed.items, size, reader->chunk_count++) != checksum)
        return damaged(reader, "fails its checksum");

    unsigned long long full = ZSTD_getFrameContentSize(reader->packed.items, size);
    if (!is_valid_size(size, full))
        return damaged(reader, "has no valid size");
    reader->chunk.count = 0;
    if (ZSTD_decompress(array_extend(&reader->chunk, full), full, reader->packed.items, size) !=
        full)
        return damaged(reader, "cannot be decompressed");
    return true;
}

static bool visit_chunk(struct reader *reader, record_visitor *visit, void *state)
{
    struct cursor in = {reader->chunk.items, reader->chunk.count, false};

    while (in.left) {
        uint64_t kind = get_number(&in);
        struct cursor fields = get_bytes(&in, get_number(&in));
        struct record record = {.kind = kind < RECORD_KIND_COUNT ? kind : 0};

        memset((char *)&record + offsetof(struct record, sample), 0,
               sizeof record - offsetof(struct record, sample));
        for (const struct field *field =
                 layouts[reader->skimmed >> record.kind & 1 ? 0 : record.kind];
             field->type != END && (field->type != MAY_END || fields.left); field++)
            read_field(&fields, field->type, (char *)&record + field->offset, &reader->list);
        if (in.damaged || fields.damaged)
            return damaged(reader, "has a malformed record");
        if (record.kind && !visit(state, &record, reader->failure))
            return false;
        reader->finished |= record.kind == RECORD_SUMMARY;
    }
    reader->offset += CHUNK_HEADER_SIZE + reader->packed.count;
    return true;
}

static bool read_header(FILE *file, struct failure *failure)
{
    uint8_t bytes[FILE_HEADER_SIZE];
    size_t size = fread(bytes, 1, sizeof bytes, file);

    if (ferror(file))
        return FAIL(failure, "%s", strerror(errno));
    if (size == 0)
        return FAIL(failure, "the file is empty");
    if (memcmp(bytes, magic, size < sizeof magic ? size : sizeof magic) != 0)
        return FAIL(failure, "not a tagprof recording; make one with 'tagprof record'");
    if (size < sizeof bytes)
        return FAIL(failure, "the recording is truncated within its header");

    struct cursor in = {bytes + sizeof magic, 4, false};
    unsigned version = (unsigned)get_fixed(&in, 4);
    if (version == 0)
        return FAIL(failure, "the recording is damaged: its format version is 0");
    if (version > RECORDING_VERSION)
        return FAIL(failure,
                    "the recording has format version %u, and this tagprof reads up to %d; use a "
                    "newer tagprof",
                    version, RECORDING_VERSION);
    return true;
}

bool recording_read(FILE *file, record_visitor *visit, void *state, struct failure *failure)
{
    return recording_skim(file, 0, visit, state, failure);
}

bool recording_skim(FILE *file, unsigned skimmed, record_visitor *visit, void *state,
                    struct failure *failure)
{
    struct reader reader = {file, failure, FILE_HEADER_SIZE, .skimmed = skimmed};
    bool whole = read_header(file, failure);

    while (whole && !reader.finished)
        whole = read_chunk(&reader) && visit_chunk(&reader, visit, state);
    if (whole && getc(file) != EOF)
        whole = FAIL(failure, "the recording is damaged: other data follow its end at byte %llu",
                     reader.offset);
    array_free(&reader.packed);
    array_free(&reader.chunk);
    array_free(&reader.list);
    return whole;
}

bool recording_is_at(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    char start[sizeof magic];

    if (!file)
        return false;

    bool recognised =
        fread(start, sizeof start, 1, file) == 1 && memcmp(start, magic, sizeof magic) == 0;
    fclose(file);
    return recognised;
}
