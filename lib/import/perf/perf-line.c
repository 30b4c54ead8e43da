#include "lib/import/perf/perf-line.h"

#include <ctype.h>
#include <string.h>

static const char digits[] = "0123456789";
static const char hex_digits[] = "0123456789abcdef";

/* The widths that perf pads to.  */
enum {
    NAME_WIDTH = 16, /* Only where no stack follows.  The kernel keeps a byte less of a name.  */
    TASK_WIDTH = 5,
    NEWER_TASK_WIDTH = 7,
    MODE_WIDTH = 5,
    TIME_WIDTH = 13,
    PERIOD_WIDTH = 10,
    NUMBER_WIDTH = 16,  /* Of data addresses, weights and the like.  */
    ADDRESS_WIDTH = 17, /* Of the code's address, which has a blank of its own.  */
};

enum {
    LONGEST_NAME = 256
};

struct word {
    const char *start;
    const char *end;
    size_t width; /* With the blanks before it, but for the one that ends the field before.  */
};

/* One way to read the start of a line.  */
struct reading {
    struct perf_sample sample; /* Without its strings.  */
    const char *name_end;
    struct word event;
    const char *end;  /* Of the last field, or of the name.  */
    struct word next; /* The word after that.  */
    unsigned misfits; /* The fields that are not as wide as perf prints them.  */
    bool has_padded_time;
    bool has_long_name; /* Longer than the kernel keeps.  */
};

static struct word word_at(const char *text)
{
    const char *start = text;

    while (*start == ' ' || *start == '\t')
        start++;

    const char *end = start;
    while ((unsigned char)*end > ' ' || (*end && !isspace((unsigned char)*end)))
        end++;
    return (struct word){start, end, (size_t)(end - text)};
}

static struct word word_after(const char *end)
{
    return word_at(end + (*end == ' '));
}

static size_t length_of(struct word word)
{
    return (size_t)(word.end - word.start);
}

static bool is_made_of(struct word word, const char *characters)
{
    return length_of(word) && strspn(word.start, characters) >= length_of(word);
}

/* Whether WORD is SHAPE, in which a 9 stands for one or more digits.  */
static bool has_shape(struct word word, const char *shape)
{
    const char *c = word.start;

    for (; *shape; shape++) {
        const size_t length = *shape == '9' ? strspn(c, digits) : *c == *shape;
        if (!length)
            return false;
        c += length;
    }
    return c == word.end;
}

static bool is_event(struct word word)
{
    return length_of(word) > 1 && word.end[-1] == ':' && isalpha((unsigned char)*word.start) &&
           !memchr(word.start, ';', length_of(word));
}

/* Takes the next word as FIELD.  FITS says whether it has that field's width.  */
static void take_field(struct reading *reading, enum perf_field field, bool fits)
{
    reading->sample.fields |= field;
    reading->misfits += !fits;
    reading->end = reading->next.end;
    reading->next = word_after(reading->end);
}

/* Passes over the blanks that pad the LENGTH characters before them to WIDTH.  Returns whether they
   were there, or the line ends.  */
static bool skip_padding(struct reading *reading, size_t length, size_t width)
{
    const size_t padding = length < width ? width - length : 0;

    if (strspn(reading->end, " ") <= padding)
        return !length_of(reading->next);
    reading->next = word_after(reading->end + padding);
    return true;
}

/* "TID" or "PID/TID", where -1 is a task that has gone.  */
static void read_task(struct reading *reading)
{
    const struct word word = reading->next;
    char *slash;

    if (word.width >= NUMBER_WIDTH || !is_made_of(word, "0123456789/-"))
        return;
    reading->sample.pid = reading->sample.tid = (uint32_t)strtol(word.start, &slash, 10);

    const size_t tail = (size_t)(word.end - slash);
    const size_t width = word.width - tail;
    reading->sample.has_unpadded_task = width < TASK_WIDTH && *slash != '/';
    take_field(reading, PERF_TASK, width <= NEWER_TASK_WIDTH);
    if (*slash == '/') {
        reading->sample.tid = (uint32_t)strtol(slash + 1, NULL, 10);
        skip_padding(reading, tail - 1, width == NEWER_TASK_WIDTH ? width : TASK_WIDTH);
    }
}

static void read_cpu_and_mode(struct reading *reading)
{
    if (has_shape(reading->next, "[9]") || has_shape(reading->next, "[-9]")) {
        reading->sample.cpu = (uint32_t)strtol(reading->next.start + 1, NULL, 10);
        take_field(reading, PERF_CPU, reading->next.width >= strlen("[000]"));
    }
    if (is_made_of(reading->next, "KUHGg")) {
        const size_t length = length_of(reading->next);

        take_field(reading, PERF_MODE, true);
        reading->misfits += !skip_padding(reading, length, MODE_WIDTH);
    }
}

static void read_times(struct reading *reading)
{
    if (has_shape(reading->next, "9-9-9") && has_shape(word_at(reading->next.end), "9:9:9.9")) {
        reading->next = word_at(reading->next.end);
        take_field(reading, PERF_DATE, true);
    }
    if (!has_shape(reading->next, "9.9:"))
        return;

    char *fraction;
    uint64_t time = strtoull(reading->next.start, &fraction, 10);
    const bool fits = strspn(++fraction, digits) >= 6;
    for (int place = 0; place < 9; place++)
        time = 10 * time + (*fraction == ':' ? 0 : (uint64_t)(*fraction++ - '0'));
    reading->sample.time = time;
    reading->has_padded_time =
        reading->next.width == TIME_WIDTH && length_of(reading->next) < TIME_WIDTH;
    take_field(reading, PERF_TIME, fits);
}

/* Without an event after it, only its width tells a period from an address.  */
static void read_period_and_event(struct reading *reading)
{
    const struct word word = reading->next;
    const struct word second = word_at(word.end);
    const bool fits =
        word.width == PERIOD_WIDTH || (word.width > PERIOD_WIDTH && word.width == length_of(word));

    if (has_shape(word, "9") &&
        (fits || is_event(second) || (word.width < PERIOD_WIDTH && !length_of(second)))) {
        reading->sample.period = strtoull(word.start, NULL, 10);
        take_field(reading, PERF_PERIOD, fits);
    }

    /* An event that has only a number has a blank in its name.  */
    if (after(reading->next.start, "raw 0x"))
        reading->next.end = word_at(reading->next.end).end;
    if (is_event(reading->next)) {
        reading->event = reading->next;
        take_field(reading, PERF_EVENT, true);
    }
}

/* Whether the first WIDTH characters of LINE are padded as a name is, and hold no other padding. */
static bool fits_name(const char *line, size_t width)
{
    const size_t indent = strspn(line, " ");

    if (indent && width && width != NAME_WIDTH)
        return false;
    return indent >= width ||
           (line[width - 1] != ' ' && !memmem(line + indent, width - indent, "  ", 2));
}

/* Reads LINE as if the thread's name ended at NAME_END, and with a task only if MAY_HAVE_TASK.  */
static struct reading read_fields(const char *line, const char *name_end, bool may_have_task)
{
    struct reading reading = {.sample.cpu = NO_INDEX,
                              .name_end = name_end,
                              .end = name_end,
                              .next = name_end > line ? word_after(name_end) : word_at(line),
                              .misfits = !fits_name(line, (size_t)(name_end - line)),
                              .has_long_name =
                                  name_end - line - (int)strspn(line, " ") >= NAME_WIDTH};

    while (reading.end > line && reading.end[-1] == ' ')
        reading.end--;
    if (may_have_task)
        read_task(&reading);
    read_cpu_and_mode(&reading);
    read_times(&reading);
    read_period_and_event(&reading);

    /* Text that was pasted or edited may have lost all its padding.  */
    if (reading.sample.has_unpadded_task &&
        (name_end == line || reading.sample.fields == PERF_TASK || reading.has_padded_time))
        reading.misfits++;
    return reading;
}

/* Where the fields start that perf prints after the code's address, symbol and module: registers,
   branches, the instruction, the physical address and the sizes of pages.  */
static const char *find_trailer(const char *text)
{
    struct word word = word_at(text);

    for (; length_of(word); text = word.end, word = word_at(text))
        if (*text == '\t' || after(text, " \t") || after(word.start, "ABI:") ||
            has_shape(word, "ilen:") || has_shape(word, "insn:") ||
            memmem(word.start, length_of(word), "/-/", strlen("/-/")))
            break;
    return text;
}

/* The code's address, or null.  It is the last number of its width: a data address with a symbol
   of its own may come before it.  */
static const char *find_address(const struct reading *reading)
{
    const char *trailer = find_trailer(reading->end);
    const char *address = NULL;

    for (struct word word = reading->next; word.start < trailer; word = word_at(word.end))
        if (is_made_of(word, hex_digits) && word.width >= ADDRESS_WIDTH)
            address = word.start;
    return address;
}

static unsigned first_field(const struct reading *reading)
{
    const unsigned fields = reading->sample.fields;

    return fields ? fields & -fields : PERF_NO_FIELD;
}

struct choice {
    struct reading best;   /* Its end is null until there is one.  */
    unsigned first_fields; /* Of those that are as good.  */
};

/* The less, the likelier.  In text that perf did not pad, a time is a time and no part of a name.
 */
static unsigned doubt_of(const struct reading *reading)
{
    const bool is_as_printed =
        !reading->misfits && !reading->sample.has_unpadded_task && !reading->has_long_name;
    const unsigned above_all_misfits = 16;

    return reading->misfits +
           (is_as_printed || (reading->sample.fields & PERF_TIME) ? 0 : above_all_misfits);
}

static void consider(struct choice *choice, struct reading reading, unsigned first_fields)
{
    const struct reading *best = &choice->best;
    const unsigned fields = reading.sample.fields;
    /* Such a reading counts only if it leaves nothing unexplained before the address.  */
    const bool is_weak = !fields || (reading.misfits && !(fields & ~(PERF_TASK | PERF_PERIOD)));

    if (!(first_field(&reading) & first_fields) ||
        (is_weak && length_of(reading.next) && !find_address(&reading)))
        return;
    if (!best->end || reading.end > best->end ||
        (reading.end == best->end && doubt_of(&reading) < doubt_of(best)))
        *choice = (struct choice){reading, first_field(&reading)};
    else if (reading.end == best->end && doubt_of(&reading) == doubt_of(best))
        choice->first_fields |= first_field(&reading);
}

/* Other tools that write this format have names of any length, and always a time.  */
static struct choice choose_reading(const char *line, unsigned first_fields)
{
    const char *name = line + strspn(line, " ");
    const char *limit = name < line + NAME_WIDTH ? name + NAME_WIDTH : line + NAME_WIDTH;
    struct choice choice = {0};

    /* Above a stack, a name that is empty leaves one blank.  */
    for (int may_have_task = 0; may_have_task < 2 && *line == ' '; may_have_task++) {
        struct reading nameless = read_fields(line + 1, line + 1, may_have_task);

        nameless.name_end = line;
        if (nameless.sample.fields)
            consider(&choice, nameless, first_fields);
    }
    for (const char *end = line;; end++) {
        const bool is_long = end > limit;

        if (is_long && ((choice.best.sample.fields & PERF_TIME) || end > name + LONGEST_NAME))
            break;
        if (end == line || !*end ||
            (isblank((unsigned char)*end) && (end[-1] != ' ' || end == line + NAME_WIDTH))) {
            const struct reading reading = read_fields(line, end, true);

            if (!is_long || (reading.sample.fields & PERF_TIME))
                consider(&choice, reading, first_fields);
            /* A number that nothing of a task follows may be a period.  */
            if (!is_long && (reading.sample.fields & ~(PERF_PERIOD | PERF_EVENT)) == PERF_TASK)
                consider(&choice, read_fields(line, end, false), first_fields);
        }
        if (!*end)
            break;
    }
    return choice;
}

/* Whether LINE, by its best READING, can be told from a title, a comment or a frame.  */
static bool is_sample(const char *line, const struct reading *reading, bool has_stack)
{
    const unsigned fields = reading->sample.fields;
    const bool has_several = fields & (fields - 1);
    const bool is_padded = *line == ' ' && reading->name_end == line + NAME_WIDTH;

    if (fields & PERF_TIME)
        return has_several || has_stack || !reading->misfits;
    if (reading->end > line && find_address(reading))
        return true;
    if (has_stack)
        return !perf_is_source(line);
    if (perf_is_frame(line) && length_of(reading->next))
        return false;
    return fields && !reading->misfits && !reading->sample.has_unpadded_task &&
           (is_padded || (has_several && (fields & (PERF_CPU | PERF_DATE | PERF_EVENT))));
}

unsigned perf_first_fields(const char *line, bool has_stack)
{
    const struct choice choice = choose_reading(line, PERF_ANY_FIELD);

    return choice.best.end && is_sample(line, &choice.best, has_stack) ? choice.first_fields : 0;
}

/* An address right after the fields counts even if its padding was lost, unless it has the width of
   a data address, which page faults print with a symbol.  */
static const char *find_frame(const struct reading *reading)
{
    const struct word word = reading->next;
    const char *address = find_address(reading);
    const bool may_be_fault =
        !reading->event.start ||
        memmem(reading->event.start, length_of(reading->event), "faults", strlen("faults"));

    if (address || !is_made_of(word, hex_digits) || (word.width == NUMBER_WIDTH && may_be_fault))
        return address;
    return length_of(word) > 3 && *word_at(word.end).start != '|' ? word.start : NULL;
}

enum perf_verdict perf_parse_sample(char *line, bool has_stack, unsigned first,
                                    struct perf_sample *sample)
{
    struct reading reading = choose_reading(line, PERF_ANY_FIELD).best;

    if (!reading.end || !is_sample(line, &reading, has_stack))
        return PERF_NO_SAMPLE;
    if (first_field(&reading) != first)
        reading = choose_reading(line, first).best;
    if (!reading.end)
        return PERF_OTHER_FIELDS;
    *sample = reading.sample;
    sample->frame = (char *)find_frame(&reading);
    sample->event = sample->thread_name = "";
    if (reading.event.start) {
        line[reading.event.end - 1 - line] = 0;
        sample->event = reading.event.start;
    }
    if (reading.name_end > line) {
        line[reading.name_end - line] = 0;
        sample->thread_name = trimmed(line);
    }
    return PERF_SAMPLE;
}

bool perf_is_frame(const char *line)
{
    const struct word word = word_at(line);

    return word.start > line && is_made_of(word, hex_digits) && *word.end != '\t' &&
           (*line == '\t' || word.width > (length_of(word) > 3 ? NEWER_TASK_WIDTH : NUMBER_WIDTH));
}

/* The bracket that the last character of TEXT closes, or null.  */
static char *opening_of(char *text)
{
    size_t depth = 0;

    if (!ends_with(text, ")"))
        return NULL;
    for (char *c = strchr(text, 0); c-- > text;) {
        depth += (size_t)(*c == ')') - (size_t)(*c == '(');
        if (!depth)
            return c;
    }
    return NULL;
}

/* Cuts the physical address and the sizes of pages off the end of TEXT.  */
static void cut_pages(char *text)
{
    for (int left = 3; left-- && strchr(text, ' ');) {
        char *blank = strrchr(text, ' ');

        while (blank > text && blank[-1] == ' ')
            blank--;

        const struct word word = word_at(blank);
        if (!has_shape(word, "9K") && !has_shape(word, "9M") && !has_shape(word, "9G") &&
            !has_shape(word, "N/A") &&
            !(is_made_of(word, hex_digits) && word.width == NUMBER_WIDTH &&
              length_of(word) < NUMBER_WIDTH - 1))
            return;
        *blank = 0;
    }
}

/* NAME without an offset after it, or null if perf does not know it.  */
static const char *known_name(char *name)
{
    char *offset = strrchr(name, '+');

    if (offset && after(offset, "+0x"))
        *offset = 0;
    return *name && strcmp(name, "[unknown]") != 0 ? name : NULL;
}

struct perf_frame perf_parse_frame(char *text)
{
    const bool is_in_stack = *text == '\t';
    struct perf_frame parsed = {.address = strtoull(text, &text, 16)};

    if (!is_in_stack) {
        text[find_trailer(text) - text] = 0;
        cut_pages(text);
    }

    char *module = opening_of(text);
    if (module && module > text && module[-1] == ' ') {
        *module++ = 0;
        *strrchr(module, ')') = 0;
        parsed.frame.module = strcmp(module, "inlined") == 0 ? NULL : known_name(module);
    }
    parsed.frame.function = known_name(trimmed(text));
    return parsed;
}

bool perf_is_source(const char *line)
{
    const char *colon = memrchr(line, ':', (size_t)(find_trailer(line) - line));
    const char *bracket = strrchr(line, '[');

    return strspn(line, " ") == 2 && !perf_is_frame(line) &&
           ((colon && strspn(colon + 1, "0123456789?")) || (bracket && bracket[-1] != ' '));
}

/* It reads "FILE:LINE", or "MODULE[ADDRESS]" for code without lines.  */
void perf_parse_source(char *line, struct frame *frame)
{
    line[find_trailer(line) - line] = 0;
    cut_pages(line);
    cut_at(line, " (");

    char *colon = strrchr(line, ':');
    if (!colon || !has_shape(word_at(colon + 1), "9") || colon[1] == '0')
        return;
    *colon = 0;
    frame->file = trimmed(line);
    frame->line = (uint32_t)strtoul(colon + 1, NULL, 10);
}
