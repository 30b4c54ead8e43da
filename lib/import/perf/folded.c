/* Folded stacks: a line for each, with its frames joined by semicolons and then its weight.  Whole
   weights are samples; if any is not, they are a metric.  */
#include "lib/import/common/importers.h"

#include <string.h>

enum {
    LINES_TO_TELL = 16
};

struct weighed_stack {
    uint32_t code;
    double weight;
};

/* Cuts the number off the end of LINE.  Returns false if there is none after a blank.  */
static bool cut_weight(char *line, double *weight)
{
    char *blank = strchr(line, 0);

    while (blank > line && *blank != ' ' && *blank != '\t')
        blank--;
    if (blank == line || !is_number(blank, weight))
        return false;
    *blank = 0;
    return true;
}

/* Some lines may be damaged, if the others are plainly stacks.  Rows of numbers are none.  */
static bool recognises(const struct contents *head)
{
    size_t lines = 0;
    size_t weighed = 0;
    size_t named = 0;
    size_t deep = 0;

    for (const char *next = head->text; *next && lines < LINES_TO_TELL; next = next_line(next)) {
        char *line = copy_line(next);

        if (*line && *line != '#') {
            const bool is_weighed = cut_weight(line, &(double){0});

            lines++;
            weighed += is_weighed;
            named += is_weighed && !try_number(&(char *){line}, &(double){0});
            deep += is_weighed && strchr(line, ';');
        }
        free(line);
    }
    return weighed && (named == lines || (deep && 2 * weighed >= lines));
}

/* Whether every stack in TEXT seems to have two weights, as difffolded.pl writes them.  Names may
   end with a number too, as "worker 3" does; that shows when two stacks differ in nothing else.  */
static bool is_differential(const char *text)
{
    struct table stacks = {0};
    bool is_so = true;

    for (; *text && is_so; text = next_line(text)) {
        const uint32_t known = table_count(&stacks);
        char *line = copy_line(text);
        double weight;

        if (*line != '#' && cut_weight(line, &weight))
            is_so =
                cut_weight(trimmed(line), &weight) && table_intern_string(&stacks, line) == known;
        free(line);
    }
    is_so &= table_count(&stacks) > 0;
    table_free(&stacks);
    return is_so;
}

static uint32_t code_of_stack(struct import *import, char *frames)
{
    uint32_t code = NO_INDEX;

    for (char *name; (name = strsep(&frames, ";"));)
        if (*trimmed(name) || code == NO_INDEX)
            code = import_function(import, code, trimmed(name));
    return code;
}

static void read_folded(struct import *import)
{
    const uint32_t thread = import_only_thread(import);
    ARRAY(struct weighed_stack) stacks = {0};
    bool are_samples = true;

    if (is_differential(import->rest))
        import_fail(import,
                    "each stack has two weights, as in a differential flame graph; give the "
                    "two profiles to 'tagprof diff', or if the first number is part of a "
                    "name, put a semicolon after it");
    for (char *line; (line = take_filled_line(import));) {
        double weight;

        if (*line == '#')
            continue;
        if (cut_weight(line, &weight)) {
            array_push(&stacks, {code_of_stack(import, line), weight});
            are_samples &= weight >= 0 && weight < 0x1p53 && weight == floor(weight);
        } else if (stacks.count || strchr(line, ';')) { /* Otherwise it is a title.  */
            import_fail(import, "the stack is not followed by a blank and a number");
        }
    }
    ARRAY_EACH (stack, &stacks) {
        if (are_samples)
            profile_add_samples(
                import->profile, place_of(stack->code, thread, EXTENT_STACK),
                profile_event(import->profile,
                              (struct sampled_event){"samples", "events", 1, true, 0}),
                (uint64_t)stack->weight, 1);
        else
            import_exclusive(import, import_place(import, stack->code, thread, EXTENT_STACK),
                             import_metric(import, "weight", NULL), stack->weight);
    }
    array_free(&stacks);
}

const struct importer folded_importer = {"folded", .recognises = recognises,
                                         .read_text = read_folded};
