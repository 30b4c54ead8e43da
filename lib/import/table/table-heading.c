#include "lib/import/table/table-heading.h"

#include "lib/format/codec.h"

#include <string.h>

static const char gaps[] = " _()[]";

/* WORDS has a bar before and after each.  */
static bool is_among(const char *word, const char *words)
{
    char *barred = memory_format("|%s|", word);
    const bool is_found = strcasestr(words, barred);

    free(barred);
    return is_found;
}

enum column_role role_of_heading(const char *heading)
{
    static const char names[] = "|name|timer|timername|function|functionname|region|routine|kernel|"
                                "procedure|method|operation|section|label|symbol|path|callpath|";
    static const char *const spellings[COLUMN_METRIC] = {
        [COLUMN_NAME] = names,
        [COLUMN_RANK] = "|rank|mpirank|node|task|",
        [COLUMN_PROCESS] = "|process|context|",
        [COLUMN_THREAD] = "|thread|threadid|tid|",
        [COLUMN_HOST] = "|host|hostname|",
        [COLUMN_PHASE] = "|phase|snapshot|",
        [COLUMN_GROUP] = "|group|groups|",
        [COLUMN_FILE] = "|file|",
        [COLUMN_LINE] = "|line|",
        [COLUMN_CALLS] = "|calls|ncalls|numcalls|callcount|count|called|visits|",
        [COLUMN_SUBROUTINES] = "|subroutines|subrs|",
    };
    byte_array word = {0};
    enum column_role role = 0;

    for (const char *c = heading; *c; c++)
        if (!strchr(" _-.#", *c))
            array_push(&word, (uint8_t)*c);
    put_string(&word, "");
    while (role < COLUMN_METRIC && !is_among((const char *)word.items, spellings[role]))
        role++;
    array_free(&word);
    return role;
}

static enum side side_of_word(const char *word)
{
    return is_among(word, "|exclusive|excl|self|")               ? SIDE_EXCLUSIVE
           : is_among(word, "|inclusive|incl|total|cumulative|") ? SIDE_INCLUSIVE
                                                                 : SIDE_UNSTATED;
}

/* East Asian keyboards type wide ones.  To be freed.  */
static char *with_plain_brackets(const char *text)
{
    char *plain = MEMORY_NEW(char, strlen(text) + 1);

    for (char *out = plain; *text; out++) {
        const char *opened = after(text, "\uff08");
        const char *closed = after(text, "\uff09");

        *out = opened ? '(' : closed ? ')' : *text;
        text = opened ? opened : closed ? closed : text + 1;
    }
    return plain;
}

uint32_t metric_of_heading(struct import *import, const char *heading, enum side *side)
{
    char *plain = with_plain_brackets(heading);
    char *copy = memory_format("%s", plain);
    byte_array name = {0};
    const char *unit = NULL;

    *side = SIDE_UNSTATED;
    for (char *rest = copy, *word; (word = strsep(&rest, gaps));) {
        const char before = word > copy ? plain[word - copy - 1] : ' ';

        if (side_of_word(word) != SIDE_UNSTATED && *side == SIDE_UNSTATED) {
            *side = side_of_word(word);
        } else if (usual_unit(word) || (*word && (before == '(' || before == '['))) {
            unit = word;
        } else if (*word) {
            if (name.count)
                *array_last(&name) = before == '_' ? '_' : ' ';
            put_string(&name, word);
        }
    }

    const char *text = name.count ? (const char *)name.items
                       : !unit || !usual_unit(unit) || unit_nanoseconds(usual_unit(unit)) ? "time"
                                                                                          : unit;
    /* Nothing says that a bare "time" is in seconds.  */
    const uint32_t metric = import_metric(import, text,
                                          unit                       ? unit
                                          : strcasestr(text, "time") ? "unknown"
                                                                     : NULL);
    array_free(&name);
    free(copy);
    free(plain);
    return metric;
}
