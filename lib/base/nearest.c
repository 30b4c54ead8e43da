#include "lib/base/nearest.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static size_t least(size_t left, size_t right)
{
    return left < right ? left : right;
}

/* The fewest edits that make WANTED a part of NAME, whatever the case of their letters (Sellers'
   algorithm).  Matching a part lets "get" find "ns::T::get(int)".  */
static size_t edits_between(const char *wanted, const char *name)
{
    const size_t length = strnlen(wanted, NEAREST_NAME_SIZE);
    size_t edits[NEAREST_NAME_SIZE + 1]; /* For each prefix of WANTED, to end here in NAME.  */
    size_t fewest = length;

    for (size_t i = 0; i <= length; i++)
        edits[i] = i;
    for (; *name; name++) {
        for (size_t i = 1, diagonal = 0; i <= length; i++) {
            const size_t replacing =
                diagonal + (tolower((unsigned char)wanted[i - 1]) != tolower((unsigned char)*name));
            diagonal = edits[i];
            edits[i] = least(replacing, least(edits[i], edits[i - 1]) + 1);
        }
        fewest = least(fewest, edits[length]);
    }
    return fewest;
}

void nearest_offer(struct nearest *nearest, const char *name)
{
    /* Of names that take as many edits, the shorter is nearer.  */
    struct near_name offered = {.distance =
                                    edits_between(nearest->wanted, name) * NEAREST_NAME_SIZE +
                                    strnlen(name, NEAREST_NAME_SIZE - 1)};
    size_t place = nearest->count;

    snprintf(offered.text, sizeof offered.text, "%s", name);
    for (size_t i = 0; i < nearest->count; i++)
        if (strcmp(nearest->names[i].text, offered.text) == 0)
            return;
    for (; place && nearest->names[place - 1].distance > offered.distance; place--)
        nearest->names[place] = nearest->names[place - 1];
    nearest->names[place] = offered;
    nearest->count = least(nearest->count + 1, NEAREST_COUNT);
}

const char *nearest_hint(struct nearest *nearest)
{
    const char *start = nearest->count > 1 ? "; the nearest are" : "; the nearest is";
    char *end = nearest->hint;

    *end = '\0';
    for (size_t i = 0; i < nearest->count; i++)
        end += sprintf(end, "%s '%s'", i ? "," : start, nearest->names[i].text);
    return nearest->hint;
}
