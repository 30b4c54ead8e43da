/* Units of measurement, as metrics name them.  */
#ifndef TAGPROF_BASE_UNITS_H
#define TAGPROF_BASE_UNITS_H

/* The nanoseconds in one UNIT ("s", "ms", "us" or "ns"), or 0 if it is not a unit of time.  */
double unit_nanoseconds(const char *unit);

/* AMOUNT, which is in the unit FROM, in the unit TO; NAN if they measure different things.  */
double unit_convert(double amount, const char *from, const char *to);

#endif
