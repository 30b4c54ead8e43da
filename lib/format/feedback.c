#include "lib/format/feedback.h"

#include "lib/format/text.h"
#include "lib/format/codec.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#define MAGIC "tagprof feedback "

/* The last line has a hash of those before it, whichever way they end.  */
static uint64_t add_to_hash(uint64_t hash, const char *line)
{
    return XXH3_64bits_withSeed(line, strlen(line), hash);
}

struct writer {
    FILE *out;
    uint64_t hash;
};

/* Frees LINE.  */
static void put_line(struct writer *writer, char *line)
{
    writer->hash = add_to_hash(writer->hash, line);
    fprintf(writer->out, "%s\n", line);
    free(line);
}

/* A copy of TEXT that is one word, to be freed.  */
static char *escaped(const char *text)
{
    char *word = MEMORY_NEW(char, 3 * strlen(text) + 2);
    char *end = word;

    *word = '%';
    for (const unsigned char *next = (const unsigned char *)text; *next; next++)
        end +=
            snprintf(end, 4, *next <= ' ' || *next == '%' || *next == 127 ? "%%%02x" : "%c", *next);
    return word;
}

static void write_function(struct writer *writer, const struct feedback_function *function)
{
    char *name = escaped(function->name);
    char *path = escaped(function->file);
    const char *slash = strrchr(path, '/');

    put_line(writer, memory_format("function %s %s", name, slash ? slash + 1 : path));
    if (slash)
        put_line(writer, memory_format("path %s", path));
    ARRAY_EACH (sum, &function->checksums)
        put_line(writer, memory_format("checksum %u", *sum));
    free(name);
    free(path);
}

static void write_context(struct writer *writer, const struct feedback_context *context)
{
    put_line(writer, memory_format("context %u %u %u", context->function + 1, context->caller + 1,
                                   context->call_point));
    ARRAY_EACH (count, &context->counts)
        put_line(writer, memory_format("%s %u %" PRIu64, count->is_firm ? "firm" : "loose",
                                       count->point, count->count));
    ARRAY_EACH (target, &context->targets) {
        char *symbol = escaped(target->symbol);
        put_line(writer, memory_format("target %u %s %" PRIu64 " %" PRIu64, target->point, symbol,
                                       target->count, target->executions));
        free(symbol);
    }
}

static void write_graph(struct writer *writer, const struct feedback_graph *graph)
{
    char *symbol = escaped(graph->symbol);
    byte_array line = {0};
    char number[24];

    put_bytes(&line, "graph ", strlen("graph "));
    put_bytes(&line, symbol, strlen(symbol));
    for (size_t i = 0; i <= graph->counts.count; i++)
        put_bytes(&line, number,
                  (size_t)snprintf(number, sizeof number, " %" PRIu64,
                                   i ? graph->counts.items[i - 1] : graph->shape));
    put_string(&line, "");
    put_line(writer, (char *)line.items);
    free(symbol);
}

uint64_t feedback_shape(const struct flow_graph *graph)
{
    uint64_t hash = graph->node_count;

    ARRAY_EACH (edge, &graph->edges)
        hash = ((hash ^ edge->from) * 0x9e3779b97f4a7c15U ^ edge->to) * 0x9e3779b97f4a7c15U;
    return hash;
}

void feedback_write(const struct feedback *feedback, FILE *out)
{
    struct writer writer = {out, 0};

    put_line(&writer, memory_format(MAGIC "%d", FEEDBACK_VERSION));
    if (feedback->is_as_written)
        put_line(&writer, memory_format("written"));
    ARRAY_EACH (function, &feedback->functions)
        write_function(&writer, function);
    ARRAY_EACH (context, &feedback->contexts)
        write_context(&writer, context);
    ARRAY_EACH (graph, &feedback->graphs)
        write_graph(&writer, graph);
    fprintf(out, "end %" PRIu64 "\n", writer.hash);
}

struct reader {
    struct feedback *feedback;
    char *rest; /* Of the line; null after its last word.  */
    bool is_damaged;
    bool has_ended;
    uint64_t hash; /* Of the lines before this one.  */
};

static char *take_word(struct reader *reader)
{
    static char none[] = "";

    reader->is_damaged |= !reader->rest;
    return reader->rest ? strsep(&reader->rest, " ") : none;
}

/* A number from LEAST to MOST.  */
static uint64_t take_number(struct reader *reader, uint64_t least, uint64_t most)
{
    const char *word = take_word(reader);
    char *end;
    const uint64_t number = strtoull(word, &end, 10);

    reader->is_damaged |= !isdigit((unsigned char)*word) || *end || number < least || number > most;
    return number;
}

static const char *take_text(struct reader *reader)
{
    char *word = take_word(reader);
    char *end = word;

    for (const char *next = word; *next; next++) {
        if (*next != '%') {
            *end++ = *next;
        } else if (isxdigit((unsigned char)next[1]) && isxdigit((unsigned char)next[2])) {
            *end++ = (char)strtoul((const char[]){next[1], next[2], '\0'}, NULL, 16);
            next += 2;
        }
    }
    *end = '\0';
    return table_pool(&reader->feedback->strings, word);
}

static void read_function(struct reader *reader)
{
    struct feedback_function *function = array_extend(&reader->feedback->functions, 1);

    function->name = take_text(reader);
    function->file = take_text(reader);
}

static void read_context(struct reader *reader)
{
    struct feedback *feedback = reader->feedback;
    struct feedback_context context = {0};

    context.function = (uint32_t)take_number(reader, 1, feedback->functions.count) - 1;
    context.caller = (uint32_t)take_number(reader, 0, feedback->contexts.count) - 1;
    context.call_point = (uint32_t)take_number(reader, 0, UINT32_MAX);
    if (reader->is_damaged)
        return;
    array_push(&feedback->functions.items[context.function].contexts,
               (uint32_t)feedback->contexts.count);
    array_push(&feedback->contexts, context);
}

static void read_count(struct reader *reader, struct feedback_context *context, bool is_firm)
{
    const uint32_t point = (uint32_t)take_number(reader, 0, UINT32_MAX);

    array_push(&context->counts, {point, is_firm, take_number(reader, 0, UINT64_MAX)});
}

static void read_target(struct reader *reader, struct feedback_context *context)
{
    struct feedback_target *target = array_extend(&context->targets, 1);

    target->point = (uint32_t)take_number(reader, 0, UINT32_MAX);
    target->symbol = take_text(reader);
    target->count = take_number(reader, 0, UINT64_MAX);
    target->executions = take_number(reader, target->count, UINT64_MAX);
}

static void read_graph(struct reader *reader)
{
    struct feedback_graph *graph = array_extend(&reader->feedback->graphs, 1);

    graph->symbol = take_text(reader);
    graph->shape = take_number(reader, 0, UINT64_MAX);
    while (reader->rest)
        array_push(&graph->counts, take_number(reader, 0, UINT64_MAX));
}

/* Lines of unknown kinds are for later readers.  */
static void read_line(struct reader *reader)
{
    struct feedback *feedback = reader->feedback;
    struct feedback_context *context =
        feedback->contexts.count ? array_last(&feedback->contexts) : NULL;
    const char *kind = take_word(reader);

    if (strcmp(kind, "written") == 0) {
        feedback->is_as_written = true;
    } else if (strcmp(kind, "function") == 0) {
        read_function(reader);
    } else if (strcmp(kind, "path") == 0 && feedback->functions.count) {
        array_last(&feedback->functions)->file = take_text(reader);
    } else if (strcmp(kind, "checksum") == 0 && feedback->functions.count) {
        const uint32_t sum = (uint32_t)take_number(reader, 0, UINT32_MAX);
        array_push(&array_last(&feedback->functions)->checksums, sum);
    } else if (strcmp(kind, "context") == 0) {
        read_context(reader);
    } else if (context && (strcmp(kind, "firm") == 0 || strcmp(kind, "loose") == 0)) {
        read_count(reader, context, *kind == 'f');
    } else if (context && strcmp(kind, "target") == 0) {
        read_target(reader, context);
    } else if (strcmp(kind, "graph") == 0) {
        read_graph(reader);
    } else if (strcmp(kind, "end") == 0) {
        reader->has_ended = true;
        take_number(reader, reader->hash, reader->hash);
    }
}

static bool check_head(const char *line, struct failure *failure)
{
    if (strncmp(line, MAGIC, strlen(MAGIC)) != 0)
        return FAIL(failure,
                    "it is not feedback; write that with tagprof-report --format feedback");

    const unsigned long version = strtoul(line + strlen(MAGIC), NULL, 10);
    return version <= FEEDBACK_VERSION ||
           FAIL(failure,
                "it has format version %lu, and this tagprof reads up to %d; use a newer tagprof",
                version, FEEDBACK_VERSION);
}

bool feedback_read(struct feedback *feedback, FILE *in, struct failure *failure)
{
    struct reader reader = {.feedback = feedback};
    byte_array text = {0};
    size_t lines = 0;
    bool is_whole = true;

    *feedback = (struct feedback){0};
    while (is_whole && text_read_line(in, &text)) {
        char *line = (char *)text.items;
        const uint64_t hash = add_to_hash(reader.hash, line);

        reader.rest = line;
        reader.is_damaged = reader.has_ended && *line;
        if (lines++ == 0)
            is_whole = check_head(line, failure);
        else
            read_line(&reader);
        if (reader.is_damaged)
            is_whole = FAIL(failure, "it is damaged at or before line %zu; write it again", lines);
        reader.hash = hash;
    }
    array_free(&text);
    if (is_whole && ferror(in))
        return FAIL(failure, "%s", strerror(errno));
    return is_whole && (reader.has_ended ||
                        FAIL(failure, "it is %s; write it again", lines ? "cut short" : "empty"));
}

void feedback_free(struct feedback *feedback)
{
    ARRAY_EACH (function, &feedback->functions) {
        array_free(&function->checksums);
        array_free(&function->contexts);
    }
    ARRAY_EACH (context, &feedback->contexts) {
        array_free(&context->counts);
        array_free(&context->targets);
    }
    ARRAY_EACH (graph, &feedback->graphs)
        array_free(&graph->counts);
    array_free(&feedback->graphs);
    array_free(&feedback->functions);
    array_free(&feedback->contexts);
    table_free(&feedback->strings);
}
