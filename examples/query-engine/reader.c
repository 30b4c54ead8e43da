#include "reader.h"
#include "support.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const char blanks[] = " \t\r\n\f\v";

/* Fills LINE from RAW, which this overwrites. */
static void split(struct line *line, char *raw)
{
    size_t length = 0;

    raw[strcspn(raw, "#")] = '\0';
    line->indent = (int)strspn(raw, blanks);
    for (const char *word = strtok(raw, blanks); word; word = strtok(NULL, blanks))
        length += snprintf(line->text + length, MAX_LINE - length, length ? " %s" : "%s", word);
}

static void advance(struct reader *reader)
{
    struct line *line = &reader->line;
    char raw[MAX_LINE];

    line->text[0] = '\0';
    while (line->text[0] == '\0' && fgets(raw, sizeof raw, reader->file)) {
        line->number++;
        if (!strchr(raw, '\n') && !feof(reader->file))
            line_fail(line, "a line must be text of at most %d bytes", MAX_LINE - 2);
        split(line, raw);
    }
    if (ferror(reader->file))
        fail("cannot read %s: %s", line->path, strerror(errno));
    if (line->text[0] == '\0')
        line->indent = END_OF_FILE;
}

void reader_open(struct reader *reader, const char *path)
{
    *reader = (struct reader){.file = fopen(path, "r"), .line.path = path};
    if (!reader->file)
        fail("cannot open %s: %s", path, strerror(errno));
    advance(reader);
}

struct line reader_take(struct reader *reader)
{
    struct line line = reader->line;

    advance(reader);
    return line;
}

void reader_close(struct reader *reader)
{
    fclose(reader->file);
}

const char *line_word(struct line *line, const char *wanted)
{
    const char *rest = line->text + line->position;
    size_t length = strcspn(rest, " ");

    if (length == 0)
        line_fail(line, "expected %s at the end of the line", wanted);
    memcpy(line->word, rest, length);
    line->word[length] = '\0';
    line->position += length + (rest[length] == ' ');
    return line->word;
}

size_t line_choice(struct line *line, const char *const *choices, size_t count)
{
    char wanted[MAX_LINE] = "";

    for (size_t i = 0; i < count; i++) {
        const char *separator = i + 1 < count ? ", " : " or ";
        size_t length = strlen(wanted);

        snprintf(wanted + length, sizeof wanted - length, "%s'%s'", i ? separator : "", choices[i]);
    }

    const char *word = line_word(line, wanted);
    for (size_t i = 0; i < count; i++)
        if (strcmp(word, choices[i]) == 0)
            return i;
    line_fail(line, "expected %s, not '%s'", wanted, word);
}

void line_expect(struct line *line, const char *keyword)
{
    line_choice(line, &keyword, 1);
}

void line_expect_end(const struct line *line)
{
    if (line->text[line->position] != '\0')
        line_fail(line, "unexpected '%s' at the end of the line", line->text + line->position);
}

void line_fail(const struct line *line, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    fprintf(stderr, "%s:%d: ", line->path, line->number);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}
