#include "lib/base/units.h"

#include "lib/base/memory.h"

#include <math.h>
#include <string.h>

double unit_nanoseconds(const char *unit)
{
    static const struct {
        const char *name;
        double nanoseconds;
    } units[] = {{"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"ns", 1}};

    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(unit, units[i].name) == 0)
            return units[i].nanoseconds;
    return 0;
}

double unit_convert(double amount, const char *from, const char *to)
{
    if (strcmp(from, to) == 0)
        return amount;
    return unit_nanoseconds(from) && unit_nanoseconds(to)
               ? amount * unit_nanoseconds(from) / unit_nanoseconds(to)
               : NAN;
}
