#include "lib/report/text/text.h"

#include <string.h>

enum {
    LONGEST_SOURCE = 60,
    LONGEST_NAME = 60 /* Of a C++ function, beyond which it is shortened.  */
};

void add_count(struct grid *grid, const struct profile *profile, bool is_known, quantity count)
{
    const char *doubt = profile_count_quality(profile) == QUALITY_ESTIMATED ? "~" : "";

    grid_add_number(grid, is_known ? STYLE_PLAIN : STYLE_FAINT,
                    is_known ? memory_format("%s%s", doubt, figure_of_count((uint64_t)count).text)
                             : memory_format("-"));
}

void add_amount(struct grid *grid, const struct profile *profile, uint32_t metric, quantity amount)
{
    const char *unit = metric == NO_INDEX ? "" : profile->metrics.items[metric].unit;

    grid_add_number(grid, isnan(amount) ? STYLE_FAINT : STYLE_PLAIN,
                    memory_format("%s", figure_in_unit((double)amount, unit).text));
}

void add_headings(struct grid *grid, const char *const *names)
{
    for (; *names; names++)
        grid_add_number(grid, STYLE_HEADING, memory_format("%s", *names));
}

void add_key_headings(struct grid *grid, const struct answer *answer)
{
    ARRAY_EACH (key, &answer->keys)
        grid_add_text(grid, STYLE_HEADING, memory_format("%s", key->name));
    grid_end_row(grid);
}

/* Takes TEXT over.  */
static char *extended(char *text, const char *before, const char *part)
{
    char *longer = memory_format("%s%s%s", text, part ? before : "", part ? part : "");

    free(text);
    return longer;
}

void add_value(struct grid *grid, const struct report *report, const struct answer *answer,
               const struct row *row, size_t key, int indent)
{
    const enum key_kind kind = answer->keys.items[key].kind;
    const char *value = row->values[key];

    if (!value) {
        grid_add_text(grid, STYLE_FAINT,
                      memory_format("%*s(no %s)", indent, "", answer->keys.items[key].name));
        return;
    }

    const bool is_long = (kind == KEY_SYMBOL || kind == KEY_FUNCTION || kind == KEY_CALLER) &&
                         !report->with_full_names && strlen(value) > LONGEST_NAME;
    char *text = is_long ? short_name(value) : memory_format("%*s%s", indent, "", value);
    text = extended(text, " ", row_task_name(answer, row, key));
    text = extended(text, " #", row->details[key][DETAIL_ID]);
    grid_add_text(grid, STYLE_PLAIN, extended(text, " at ", row->details[key][DETAIL_AT]));
}

void add_source(struct grid *grid, const struct report *report, const struct answer *answer,
                const struct row *row)
{
    char *text = report->sources ? source_of_row(report->sources, answer, row) : NULL;
    size_t size = 0;

    for (const char *c = text; c && *c; c++)
        if (*c != ' ' || c[1] != ' ')
            text[size++] = *c;

    const bool is_cut = size > LONGEST_SOURCE;
    while (size > LONGEST_SOURCE || (is_cut && size && (text[size] & 0xc0) == 0x80))
        size--;
    if (size)
        grid_add_text(grid, STYLE_FAINT,
                      memory_format("%.*s%s", (int)size, text, is_cut ? "..." : ""));
    grid_end_row(grid);
    free(text);
}

void add_values(struct grid *grid, const struct report *report, const struct answer *answer,
                const struct row *row)
{
    for (size_t i = 0; i < answer->keys.count; i++)
        add_value(grid, report, answer, row, i, 0);
    add_source(grid, report, answer, row);
}

void finish_table(struct grid *grid, const struct report *report, size_t left_out)
{
    putc('\n', report->out);
    grid_print(grid, report->out, report->with_colour);
    if (left_out)
        SAY(report, STYLE_FAINT, "  ... and %s more; --limit shows them",
            figure_of_count(left_out).text);
}
