/* Lines, words and numbers.  */
#include "lib/import/common/import.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

static const char blanks[] = " \t\r\n\f";

bool import_fail(struct import *import, const char *format, ...)
{
    char cause[sizeof import->failure->message];
    va_list arguments;

    if (import->has_failed)
        return false;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    import->has_failed = true;
    if (import->line)
        return FAIL(import->failure, "%s: %s %zu: %s", import->path,
                    import->item ? import->item : "line", import->line, cause);
    if (import->offset)
        return FAIL(import->failure, "%s: byte %zu: %s", import->path, import->offset, cause);
    return FAIL(import->failure, "%s: %s", import->path, cause);
}

static bool is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

char *take_line(struct import *import)
{
    char *line = import->rest;

    if (import->has_failed || line == import->contents.text + import->contents.length)
        return NULL;

    char *end = line + strcspn(line, "\r\n");
    import->line++;
    if (!*end && end != import->contents.text + import->contents.length) {
        import_fail(import, "there is a zero byte in the text");
        return NULL;
    }
    import->rest = (char *)next_line(end);
    while (end > line && is_blank(end[-1]))
        end--;
    *end = 0;
    return line;
}

char *take_filled_line(struct import *import)
{
    char *line;

    while ((line = take_line(import)) && !*line)
        continue;
    return line;
}

char *require_line(struct import *import, const char *what)
{
    char *line = take_filled_line(import);

    if (!line)
        import_fail(import, "the file is cut short: it lacks %s", what);
    return line;
}

static char *skip_blanks(const char *text)
{
    while (is_blank(*text))
        text++;
    return (char *)text;
}

char *take_word(char **text)
{
    char *word = skip_blanks(*text);
    char *end = word + strcspn(word, blanks);

    *text = end + (*end != 0);
    *end = 0;
    return word;
}

/* Programs that print numbers in their user's locale may have a comma for the point, but do not
   group digits.  */
static double read_with_comma(const char *start, char **end)
{
    char copy[64];
    const size_t length = strcspn(start, blanks);
    char *stop;

    if (length >= sizeof copy)
        return NAN;
    memcpy(copy, start, length);
    copy[length] = 0;
    copy[*end - start] = '.';

    const double number = strtod(copy, &stop);
    *end = (char *)start + (stop - copy);
    return number;
}

bool try_number(char **text, double *number)
{
    const size_t exact_digits = 15;
    char *start = skip_blanks(*text);
    char *end = start;
    uint64_t whole = 0;

    /* Most are whole, and strtod is slow.  */
    for (; *end >= '0' && *end <= '9' && (size_t)(end - start) < exact_digits; end++)
        whole = 10 * whole + (uint64_t)(*end - '0');
    *number = (double)whole;
    if (*end && !is_blank(*end))
        *number = strtod(start, &end);
    if (end > start && *end == ',' && isdigit((unsigned char)end[1]))
        *number = read_with_comma(start, &end);
    if (end == start || (*end && !is_blank(*end)) || !isfinite(*number))
        return false;
    *text = end;
    return true;
}

static double reject_number(struct import *import, const char *text)
{
    const char *word = skip_blanks(text);
    const size_t length = strcspn(word, blanks);

    if (length)
        import_fail(import, "'%.*s' is not a number", length < 40 ? (int)length : 40, word);
    else
        import_fail(import, "a number is missing");
    return 0;
}

double take_number(struct import *import, char **text)
{
    double number;

    return try_number(text, &number) ? number : reject_number(import, *text);
}

uint64_t as_count(struct import *import, double number)
{
    if (number >= 0 && number < 0x1p63)
        return (uint64_t)(number < 0x1p52 ? number + 0.5 : number);
    return import_fail(import, "%g cannot be a count", number);
}

uint64_t take_count(struct import *import, char **text)
{
    const char *start = *text;
    const double number = take_number(import, text);
    char *end;

    /* A double would round it.  */
    if (number >= 0x1p53 && number < 0x1p63) {
        const uint64_t count = strtoull(start, &end, 10);
        if (end == *text)
            return count;
    }
    return as_count(import, number);
}

bool is_number(const char *text, double *number)
{
    char *rest = (char *)text;

    return text && try_number(&rest, number) && !*skip_blanks(rest);
}

double number_in(struct import *import, const char *text)
{
    double number;

    return is_number(text, &number) ? number : reject_number(import, text ? text : "");
}

uint64_t count_in(struct import *import, const char *text)
{
    char *rest = (char *)text;

    return number_in(import, text) && text ? take_count(import, &rest) : 0;
}

uint32_t index_in(struct import *import, const char *text)
{
    const uint64_t index = count_in(import, text);

    return index < NO_INDEX - 1 ? (uint32_t)index : import_fail(import, "%s is too large", text);
}

char *trimmed(char *text)
{
    char *start = skip_blanks(text);
    char *end = strchr(start, 0);

    while (end > start && is_blank(end[-1]))
        *--end = 0;
    return start;
}

char *after(const char *text, const char *prefix)
{
    const size_t length = strlen(prefix);

    return strncmp(text, prefix, length) == 0 ? (char *)text + length : NULL;
}

bool ends_with(const char *text, const char *suffix)
{
    const size_t length = strlen(text);

    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

char *cut_at(char *text, const char *separator)
{
    char *found = strstr(text, separator);

    if (!found)
        return NULL;
    *found = 0;
    return trimmed(found + strlen(separator));
}

const char *find_line(const char *text, const char *prefix)
{
    for (text = skip_blanks(text); *text; text = skip_blanks(text + strcspn(text, "\r\n")))
        if (after(text, prefix))
            return text;
    return NULL;
}

bool line_has(const char *line, const char *text)
{
    return memmem(line, strcspn(line, "\r\n"), text, strlen(text));
}

const char *next_line(const char *line)
{
    const char *end = line + strcspn(line, "\r\n");

    return end + (*end != 0) + (end[0] == '\r' && end[1] == '\n');
}

char *copy_line(const char *line)
{
    size_t length = strcspn(line, "\r\n");

    while (length && is_blank(line[length - 1]))
        length--;
    return memcpy(MEMORY_NEW(char, length + 1), line, length);
}

uint32_t number_in_name(const char *path, uint32_t otherwise)
{
    const char *end = strchr(path, 0) - (ends_with(path, ".gz") ? strlen(".gz") : 0);
    const char *start = end;

    while (start > path && isdigit((unsigned char)start[-1]))
        start--;
    if (start == end || end - start > 9 || start == path || start[-1] != '.')
        return otherwise;
    return (uint32_t)strtoul(start, NULL, 10);
}
