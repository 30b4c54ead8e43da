#include "lib/db/metadata/quantity.h"

#include "lib/base/array.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

enum {
    HOUR = 3600,
    DAY = 24 * HOUR
};

static const struct period no_date = {NAN, 0};

static const char *after_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

long double number_in_text(const char *text)
{
    char *end;

    if (text[strspn(text, "0123456789+-.eE \t")])
        return NAN;

    const long double number = strtold(text, &end);
    return end == text || *after_blanks(end) || !isfinite((double)number) ? NAN : number;
}

/* Takes any fraction of a second, and any zone, and returns the seconds that they add.  */
static double take_fraction_and_zone(const char **rest)
{
    double seconds = 0;
    struct tm zone = {0};

    if (**rest == '.' || **rest == ',') {
        double scale = 1;
        while (isdigit((unsigned char)*++*rest))
            seconds += (**rest - '0') * (scale /= 10);
    }
    *rest = after_blanks(*rest);
    if (strncmp(*rest, "UTC", 3) == 0 || strncmp(*rest, "GMT", 3) == 0)
        *rest += 3;

    const char *after = strptime(*rest, "%z", &zone);
    *rest = after ? after : *rest;
    return seconds - (double)zone.tm_gmtoff;
}

struct period date_in_text(const char *text)
{
    static const struct {
        const char *format;
        bool ends_with_year;
        double length;
    } forms[] = {
        {"%Y-%m-%dT%T", false, 0}, {"%Y-%m-%d %T", false, 0},     {"%Y-%m-%dT%R", false, 0},
        {"%Y-%m-%d %R", false, 0}, {"%Y-%m-%d", false, DAY},      {"%Y/%m/%d %T", false, 0},
        {"%Y/%m/%d", false, DAY},  {"%a %b %d %T %Y", false, 0},  {"%a %b %d %T", true, 0},
        {"%a %b %d %r", true, 0},  {"%a, %d %b %Y %T", false, 0}, {"%d %b %Y %T", false, 0},
        {"%d %b %Y %R", false, 0}, {"%d %b %Y", false, DAY},      {"%b %d, %Y", false, DAY},
        {"%b %d %Y", false, DAY},
    };
    const int earliest_year = 1000 - 1900; /* 1-2-3 is more likely a version.  */

    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct tm parts = {0};
        const char *rest = strptime(after_blanks(text), forms[i].format, &parts);
        const double added = rest && !forms[i].length ? take_fraction_and_zone(&rest) : 0;

        if (rest && forms[i].ends_with_year)
            rest = strptime(rest, " %Y", &parts);
        if (!rest || *after_blanks(rest) || parts.tm_year < earliest_year)
            continue;

        const int month = parts.tm_mon;
        const double start = (double)timegm(&parts) + added;
        return parts.tm_mon == month ? (struct period){start, forms[i].length} : no_date;
    }
    return no_date;
}

static double age_in_text(const char *text)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"seconds", 1},     {"minutes", 60},      {"hours", HOUR},     {"days", DAY},
                 {"weeks", 7 * DAY}, {"months", 30 * DAY}, {"years", 365 * DAY}};
    char *end;
    const double amount = fabs(strtod(text, &end));
    const char *unit = after_blanks(end);
    const size_t length = strcspn(unit, " \t");
    const char *rest = after_blanks(unit + length);

    /* A lone m could be either.  */
    if (end == text || !isfinite(amount) || !length || (*unit == 'm' && length == 1) ||
        (*rest && strcmp(rest, "ago") != 0))
        return NAN;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strncmp(unit, units[i].name, length) == 0)
            return amount * units[i].seconds;
    return NAN;
}

struct period date_or_age_in_text(const char *text, double now)
{
    const double today = floor(now / DAY) * DAY;
    const struct period date = date_in_text(text);

    if (strcmp(text, "today") == 0)
        return (struct period){today, DAY};
    if (strcmp(text, "yesterday") == 0)
        return (struct period){today - DAY, DAY};
    if (strcmp(text, "now") == 0)
        return (struct period){now, 0};
    return isnan(date.start) ? (struct period){now - age_in_text(text), 0} : date;
}

/* NAN comes last.  */
static int compare_numbers(long double left, long double right)
{
    return isnan(left) || isnan(right) ? !!isnan(left) - !!isnan(right) : COMPARE(left, right);
}

int compare_quantities(const char *left, const char *right)
{
    if (!left || !right)
        return !left - !right;

    int order = compare_numbers(number_in_text(left), number_in_text(right));
    if (!order)
        order = compare_numbers(date_in_text(left).start, date_in_text(right).start);
    return order ? order : strverscmp(left, right);
}
