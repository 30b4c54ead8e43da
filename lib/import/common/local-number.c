#include "lib/import/common/local-number.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_NUMBER = 64
};

/* Copies TEXT without the spaces and apostrophes that group digits, and with a plain minus.  */
static bool simplify(const char *text, char plain[LONGEST_NUMBER])
{
    static const char *const spacers[] = {" ", "'", "\u00a0", "\u202f", "\u2009", "\u2019"};
    size_t length = 0;

    if (after(text, "\u2212")) {
        plain[length++] = '-';
        text += strlen("\u2212");
    }
    while (*text && length + 1 < LONGEST_NUMBER) {
        const char *rest = NULL;

        for (size_t i = 0; i < COUNT_OF(spacers) && !rest; i++)
            rest = after(text, spacers[i]);
        if (rest && length && strspn(rest, "0123456789") == 3)
            text = rest;
        else
            plain[length++] = *text++;
    }
    plain[length] = 0;
    return !*text && !plain[strspn(plain, "+-0123456789.,eE")] && strpbrk(plain, "0123456789");
}

/* Whether each MARK in PLAIN could stand between thousands.  */
static bool could_group(const char *plain, char mark)
{
    const char *digits = plain + strspn(plain, "+-");
    const size_t leading = strspn(digits, "0123456789");
    const char *next = digits + leading;

    if (!strchr(plain, mark))
        return true;
    if (leading < 1 || leading > 3 || *digits == '0' || strpbrk(plain, "eE"))
        return false;
    while (*next == mark && strspn(next + 1, "0123456789") == 3)
        next += 4;
    return !strchr(next, mark);
}

static char other_mark(char mark)
{
    return mark == '.' ? ',' : '.';
}

static bool convert(const char *plain, char decimal, double *number)
{
    char copy[LONGEST_NUMBER];
    size_t length = 0;

    for (const char *c = plain; *c; c++)
        if (*c != other_mark(decimal))
            copy[length++] = *c == decimal ? '.' : *c;
    copy[length] = 0;
    return could_group(plain, other_mark(decimal)) && is_number(copy, number);
}

bool looks_like_number(const char *text)
{
    char plain[LONGEST_NUMBER];
    double number;

    return simplify(text, plain) && (convert(plain, '.', &number) || convert(plain, ',', &number));
}

void number_style_note(struct number_style *style, const char *text)
{
    char plain[LONGEST_NUMBER];
    double number;

    if (!simplify(text, plain))
        return;

    const bool fits_point = convert(plain, '.', &number);
    const bool fits_comma = convert(plain, ',', &number);
    style->has_decimal_point |= fits_point && !fits_comma;
    style->has_decimal_comma |= fits_comma && !fits_point;
}

double local_number_in(struct import *import, const struct number_style *style, const char *text,
                       bool is_whole)
{
    char plain[LONGEST_NUMBER];
    double by_point = 0;
    double by_comma = 0;
    const bool is_simple = simplify(text, plain);
    const bool fits_point = is_simple && convert(plain, '.', &by_point);
    const bool fits_comma = is_simple && convert(plain, ',', &by_comma);

    if (!fits_point && !fits_comma)
        return import_fail(import, "'%.40s' is not a number", text);
    if (!fits_point || !fits_comma || by_point == by_comma)
        return fits_point ? by_point : by_comma;
    if (style->has_decimal_point != style->has_decimal_comma && !is_whole)
        return style->has_decimal_point ? by_point : by_comma;
    if (is_whole && !(style->has_decimal_point && ends_with(plain, ".000")))
        return fmax(by_point, by_comma);
    if (!strchr(plain, ',') && (!style->doubts_point || is_whole))
        return by_point;
    return import_fail(import,
                       "'%s' could be %g or %g; write it with a decimal point, and more or fewer "
                       "than three digits after that",
                       text, fmin(by_point, by_comma), fmax(by_point, by_comma));
}
