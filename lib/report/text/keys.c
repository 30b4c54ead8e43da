#include "lib/report/text/text.h"

#include <string.h>

enum {
    LONGEST_SOURCE = 60,
    LONGEST_NAME = 32 /* Of a C++ function, beyond which it is shortened.  */
};

void add_count(struct grid *grid, const struct profile *profile, bool is_known, quantity count)
{
    const char *doubt = profile_count_quality(profile) == QUALITY_ESTIMATED ? "~" : "";

    if (is_known)
        grid_add_number(grid, STYLE_PLAIN, "%s%s", doubt, figure_of_count((uint64_t)count).text);
    else
        grid_add_number(grid, STYLE_FAINT, "-");
}

void add_amount(struct grid *grid, const struct profile *profile, uint32_t metric, quantity amount)
{
    grid_add_amount(grid, (double)amount, profile->metrics.items[metric].unit);
}

void add_key_headings(struct grid *grid, const struct answer *answer)
{
    ARRAY_EACH (key, &answer->keys)
        grid_add_text(grid, STYLE_HEADING, "%s", key->name);
    grid_end_row(grid);
}

char *name_for_people(const struct report *report, const char *name)
{
    char *shortened =
        !report->with_full_names && strlen(name) > LONGEST_NAME ? short_name(name) : NULL;

    return shortened ? shortened : memory_format("%s", name);
}

/* The same for the functions in a VALUE of the KIND path or block.  */
static char *names_for_people(const struct report *report, const char *value, enum key_kind kind)
{
    const char *separator = kind == KEY_PATH ? " => " : "#";
    text_buffer text = {0};

    for (const char *end; value; value = end ? end + strlen(separator) : NULL) {
        end = kind == KEY_PATH ? strstr(value, separator) : strrchr(value, *separator);

        char *name =
            memory_format("%.*s", (int)(end ? (size_t)(end - value) : strlen(value)), value);
        char *shortened = name_for_people(report, name);

        buffer_add(&text, separator, "%s", shortened);
        free(shortened);
        free(name);
    }
    return text.items;
}

void add_value(struct grid *grid, const struct report *report, const struct answer *answer,
               const struct row *row, size_t key, int indent)
{
    const enum key_kind kind = answer->keys.items[key].kind;
    const char *value = row->values[key];

    if (!value) {
        grid_add_text(grid, STYLE_FAINT, "%*s(no %s)", indent, "", answer->keys.items[key].name);
        return;
    }

    const bool is_name = kind == KEY_SYMBOL || kind == KEY_FUNCTION || kind == KEY_CALLER;
    const char *task = row_task_name(answer, row, key);
    const char *const *details = row->details[key];
    char *shortened = is_name ? name_for_people(report, value)
                      : kind == KEY_PATH || kind == KEY_BLOCK
                          ? names_for_people(report, value, kind)
                          : NULL;
    text_buffer text = {0};

    buffer_add(&text, "", "%*s%s", indent, "", shortened ? shortened : value);
    if (task)
        buffer_add(&text, " ", "%s", task);
    if (details[DETAIL_ID])
        buffer_add(&text, " ", "#%s", details[DETAIL_ID]);
    if (details[DETAIL_AT])
        buffer_add(&text, " ", "at %s", details[DETAIL_AT]);
    grid_add_text(grid, STYLE_PLAIN, "%s", text.items);
    array_free(&text);
    free(shortened);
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
    if (size) {
        grid_add_source(grid, STYLE_FAINT,
                        phrase(report->profile, "%.*s%s", (int)size, text, is_cut ? "..." : ""));
        grid_mark_optional(grid, 1);
    }
    grid_end_row(grid);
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
