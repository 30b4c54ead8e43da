#include "lib/db/check/student.h"

#include <math.h>

enum {
    MOST_DEGREES = 2000, /* More change the result by less than half a percent.  */
    BISECTIONS = 60,
    CACHE_SIZE = 256
};

/* The probability that |t| < sqrt(DEGREES) tan(ANGLE).  For whole degrees it is a finite series
   in the angle's cosine.  */
static double probability_within(double angle, size_t degrees)
{
    const double cosine = cos(angle);
    double term = degrees % 2 ? cosine : 1;
    double sum = 0;

    for (size_t power = degrees % 2; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return degrees % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

static double find_quantile(double probability, size_t degrees)
{
    double low = 0;
    double high = M_PI_2;

    for (int i = 0; i < BISECTIONS; i++) {
        const double middle = (low + high) / 2;
        *(probability_within(middle, degrees) < 1 - 2 * probability ? &low : &high) = middle;
    }
    return sqrt((double)degrees) * tan(low);
}

/* A check asks for the same few quantiles for every value of every history.  */
double student_quantile(double probability, size_t degrees)
{
    static _Thread_local struct quantile {
        double probability;
        size_t degrees;
        double t;
    } cache[CACHE_SIZE];

    degrees = degrees < MOST_DEGREES ? degrees : MOST_DEGREES;

    struct quantile *known = &cache[(degrees + 53 * (size_t)-ilogb(probability)) % CACHE_SIZE];
    if (known->probability != probability || known->degrees != degrees)
        *known = (struct quantile){probability, degrees, find_quantile(probability, degrees)};
    return known->t;
}
