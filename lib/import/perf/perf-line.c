#include "lib/import/perf/perf-line.h"

#include <ctype.h>
#include <string.h>

static const char digits[] = "0123456789";

enum {
    MOST_WORDS = 24
};

struct word {
    char *start;
    size_t length;
};

static bool is_made_of(struct word word, const char *characters)
{
    return strspn(word.start, characters) >= word.length;
}

static bool is_time(struct word word)
{
    return is_made_of(word, "0123456789.:") && word.start[strspn(word.start, digits)] == '.';
}

static bool is_task(struct word word)
{
    return is_made_of(word, "0123456789/-");
}

static uint64_t nanoseconds_in(const char *text)
{
    char *end;
    uint64_t time = strtoull(text, &end, 10);

    end++;
    for (int place = 0; place < 9; place++)
        time = 10 * time + (isdigit((unsigned char)*end) ? (uint64_t)(*end++ - '0') : 0);
    return time;
}

/* The first word that ends with a colon and follows a number, or is a time; or COUNT.  */
static size_t find_anchor(const struct word *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (words[i].start[words[i].length - 1] == ':' &&
            (is_time(words[i]) ||
             (i && (is_task(words[i - 1]) || is_made_of(words[i - 1], "[0123456789]")))))
            return i;
    return count;
}

/* WORDS are those before the time.  */
static void parse_task(const struct word *words, size_t count, struct perf_sample *sample)
{
    char *end;

    if (count && *words[count - 1].start == '[' && is_made_of(words[count - 1], "[0123456789]"))
        sample->cpu = (uint32_t)strtoul(words[--count].start + 1, NULL, 10);
    if (count && is_task(words[count - 1])) {
        sample->pid = sample->tid = (uint32_t)strtol(words[--count].start, &end, 10);
        if (*end == '/')
            sample->tid = (uint32_t)strtol(end + 1, NULL, 10);
    }
    if (count) {
        words[count - 1].start[words[count - 1].length] = 0;
        sample->command = words->start;
    }
}

/* Drops modifiers such as the :ppp of cycles:ppp.  */
static const char *event_in(struct word word)
{
    word.start[word.length - 1] = 0;

    char *modifiers = strrchr(word.start, ':');
    if (modifiers && !modifiers[1 + strspn(modifiers + 1, "ukhIGHpPSDWeb")])
        *modifiers = 0;
    return word.start;
}

bool perf_parse_sample(char *line, struct perf_sample *sample)
{
    struct word words[MOST_WORDS];
    size_t count = 0;

    for (char *next = line; count < MOST_WORDS && *(next += strspn(next, " \t"));
         next += words[count++].length)
        words[count] = (struct word){next, strcspn(next, " \t")};

    size_t next = find_anchor(words, count);
    size_t leading = next;
    if (next == count || *line == '\t')
        return false;
    *sample = (struct perf_sample){.command = "", .cpu = NO_INDEX, .event = ""};
    if (is_time(words[next])) {
        sample->time = nanoseconds_in(words[next++].start);
        if (next + 1 < count && is_made_of(words[next], digits) &&
            words[next + 1].start[words[next + 1].length - 1] == ':')
            sample->period = strtoull(words[next++].start, NULL, 10);
    } else if (leading > 2 && is_made_of(words[leading - 1], digits) &&
               is_made_of(words[leading - 2], "[0123456789/-]")) {
        sample->period = strtoull(words[--leading].start, NULL, 10);
    }

    const bool has_event = next < count && words[next].start[words[next].length - 1] == ':';
    sample->rest = next + has_event < count ? words[next + has_event].start : strchr(line, 0);
    if (has_event)
        sample->event = event_in(words[next]);
    parse_task(words, leading, sample);
    return true;
}

/* The bracket that the last character of TEXT closes, or null.  */
static char *opening_of(char *text)
{
    size_t depth = 0;

    for (char *c = strchr(text, 0); ends_with(text, ")") && c-- > text;) {
        depth += (size_t)(*c == ')') - (size_t)(*c == '(');
        if (!depth)
            return c;
    }
    return NULL;
}

bool perf_parse_frame(char *line, struct frame *frame)
{
    char *address = line + strspn(line, " \t");
    char *name = address + strspn(address, "0123456789abcdef");

    if (name == address || (*name && *name != ' '))
        return false;

    char *module = opening_of(name);
    *frame = (struct frame){0};
    if (module && module[-1] == ' ') {
        *module++ = 0;
        *strrchr(module, ')') = 0;
        frame->module =
            strcmp(module, "inlined") == 0 || strcmp(module, "[unknown]") == 0 ? NULL : module;
    }
    name = trimmed(name);

    char *offset = strrchr(name, '+');
    if (offset && after(offset, "+0x"))
        *offset = 0;
    frame->function = *name && strcmp(name, "[unknown]") != 0 ? name : NULL;
    return true;
}

bool perf_parse_source(char *line, struct frame *frame)
{
    cut_at(line, " (");

    char *colon = strrchr(line, ':');
    if (!colon || !isdigit((unsigned char)colon[1]))
        return false;
    *colon = 0;
    frame->file = trimmed(line);
    frame->line = (uint32_t)strtoul(colon + 1, NULL, 10);
    return true;
}
