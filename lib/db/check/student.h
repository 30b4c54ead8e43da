/* Student's t distribution.  */
#ifndef TAGPROF_DB_CHECK_STUDENT_H
#define TAGPROF_DB_CHECK_STUDENT_H

#include <stddef.h>

/* The t that is exceeded with PROBABILITY, which is below a half, for so many DEGREES of freedom.
   SIZE_MAX of them gives about the normal distribution's.  */
double student_quantile(double probability, size_t degrees);

#endif
