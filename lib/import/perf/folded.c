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

static char *last_blank(const char *line, size_t length)
{
    while (length && line[length - 1] != ' ' && line[length - 1] != '\t')
        length--;
    return length ? (char *)line + length - 1 : NULL;
}

/* Some lines may be damaged, if the others are plainly stacks.  */
static bool recognises(const struct contents *head)
{
    size_t lines = 0;
    size_t weighed = 0;
    size_t deep = 0;

    for (const char *line = head->text; lines < LINES_TO_TELL && (line = find_line(line, ""));
         line += strcspn(line, "\r\n")) {
        char *copy = memory_format("%.*s", (int)strcspn(line, "\r\n"), line);
        const char *weight = last_blank(copy, strlen(trimmed(copy)));
        double number;

        if (*copy != '#') {
            const bool is_weighed =
                is_number(weight, &number) && !try_number(&(char *){copy}, &number);
            lines++;
            weighed += is_weighed;
            deep += is_weighed && strchr(copy, ';');
        }
        free(copy);
    }
    return weighed && (weighed == lines || (deep && 2 * weighed >= lines));
}

static bool is_title(const char *line)
{
    return !strchr(line, ';') && !is_number(last_blank(line, strlen(line)), &(double){0});
}

static struct weighed_stack read_stack(struct import *import, char *line)
{
    char *weight = last_blank(line, strlen(line));
    struct weighed_stack stack = {NO_INDEX, 0};

    if (!weight || !is_number(weight, &stack.weight)) {
        import_fail(import, "the stack is not followed by a blank and a number");
        return stack;
    }
    *weight = 0;
    for (char *name; (name = strsep(&line, ";"));)
        if (*trimmed(name) || stack.code == NO_INDEX)
            stack.code = import_function(import, stack.code, trimmed(name));
    return stack;
}

static void read_folded(struct import *import)
{
    const uint32_t thread = import_only_thread(import);
    ARRAY(struct weighed_stack) stacks = {0};
    bool are_samples = true;

    for (char *line; (line = take_filled_line(import));) {
        if (*line == '#' || (!stacks.count && is_title(line)))
            continue;

        const struct weighed_stack stack = read_stack(import, line);
        are_samples &=
            stack.weight >= 0 && stack.weight < 0x1p53 && stack.weight == floor(stack.weight);
        if (!import->has_failed)
            array_push(&stacks, stack);
    }
    ARRAY_EACH (stack, &stacks) {
        if (are_samples)
            import_samples(import, (struct profile_event){"samples", "events", 1, true, 0},
                           (struct fact){stack->code, thread, NO_INDEX, NO_INDEX, NO_INDEX, 0,
                                         (uint64_t)stack->weight});
        else
            import_exclusive(import, import_place(import, stack->code, thread, EXTENT_STACK),
                             import_metric(import, "weight", NULL), stack->weight);
    }
    array_free(&stacks);
}

const struct importer folded_importer = {"folded", recognises, read_folded, IMPORTER_OF_TEXT};
