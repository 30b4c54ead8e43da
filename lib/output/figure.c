#include "lib/output/figure.h"

#include "lib/base/memory.h"
#include "lib/base/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* UNITS are STEP apart, and end with a null.  */
static struct figure figure_in(double amount, double step, const char *const *units)
{
    struct figure figure;

    for (; amount >= step - 0.5 && units[1]; units++)
        amount /= step;
    snprintf(figure.text, sizeof figure.text, amount < 999.5 ? "%.3g%s" : "%.0f%s", amount, *units);
    return figure;
}

struct figure figure_of_size(double bytes)
{
    return figure_in(bytes, 1024, (const char *[]){" B", " KiB", " MiB", " GiB", " TiB", NULL});
}

struct figure figure_of_amount(double amount)
{
    return figure_in(amount, 1000, (const char *[]){"", "k", "M", "G", "T", NULL});
}

struct figure figure_of_count(uint64_t count)
{
    struct figure figure = {0};
    char digits[21];
    char *next = figure.text;

    for (int left = snprintf(digits, sizeof digits, "%" PRIu64, count), i = 0; left; left--) {
        *next++ = digits[i++];
        if (left > 1 && left % 3 == 1)
            *next++ = ',';
    }
    return figure;
}

struct figure figure_of_time(double nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    struct figure figure = {"0"};
    double amount = nanoseconds;
    size_t unit = 0;

    for (; amount >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1000;
    if (amount > 0)
        snprintf(figure.text, sizeof figure.text, "%.*f %s", amount < 9.995 ? 2 : amount < 99.95,
                 amount, units[unit]);
    return figure;
}

struct figure figure_in_unit(double amount, const char *unit)
{
    const double nanoseconds = unit_nanoseconds(unit);
    const double size = fabs(amount);
    struct figure figure = {"-"};

    if (nanoseconds ? size * nanoseconds < 1e20
                    : size < 0x1p63 && (size >= 1000 || size == floor(size)))
        snprintf(figure.text, sizeof figure.text, "%s%.30s", amount < 0 ? "-" : "",
                 (nanoseconds ? figure_of_time(size * nanoseconds)
                              : figure_of_count((uint64_t)round(size)))
                     .text);
    else if (!isnan(amount))
        snprintf(figure.text, sizeof figure.text, "%.4g", amount);
    return figure;
}
