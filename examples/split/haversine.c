/* Great-circle distances from Paris to many places, with VOLK.  The shared steps are a macro, since
   a pipeline captures only the calls that are written inside it.  */
#include "timing.h"

#include <math.h>
#include <tagprof-split-volk.h>

enum {
    ROUNDS = 5
};

static const float radians = (float)(M_PI / 180);
static const float earth_radius = 6371; /* In kilometres.  */
static const float paris_latitude = 48.8566F;
static const float paris_longitude = 2.3522F;

/* OUT = sin^2((DEGREES - FROM) / 2).  */
#define HAVERSINE(out, degrees, from, n)                      \
    do {                                                      \
        volk_32f_s32f_add_32f(out, degrees, -(from), n);      \
        volk_32f_s32f_multiply_32f(out, out, radians / 2, n); \
        volk_32f_sin_32f(out, out, n);                        \
        volk_32f_x2_multiply_32f(out, out, out, n);           \
    } while (0)

static void distances(int n, const float *latitude, const float *longitude, float *out, float *a,
                      float *b)
{
#pragma tagprof pipeline begin
    HAVERSINE(out, latitude, paris_latitude, n);
    HAVERSINE(a, longitude, paris_longitude, n);
    volk_32f_s32f_multiply_32f(b, latitude, radians, n);
    volk_32f_cos_32f(b, b, n);
    volk_32f_s32f_multiply_32f(b, b, cosf(paris_latitude * radians), n);
    volk_32f_x2_multiply_32f(a, a, b, n);
    volk_32f_x2_add_32f(out, out, a, n);
    volk_32f_sqrt_32f(out, out, n);
    volk_32f_asin_32f(out, out, n);
    volk_32f_s32f_multiply_32f(out, out, 2 * earth_radius, n);
#pragma tagprof pipeline end
}

int main(int argc, char **argv)
{
    const int n = size_argument(argc, argv, 16000000);
    float *latitude = random_floats(n, 0, 70);
    float *longitude = random_floats(n, -90, 90);
    float *out = allocate(n, sizeof *out);
    float *a = allocate(n, sizeof *a);
    float *b = allocate(n, sizeof *b);
    double total = 0;

    latitude[0] = 40.7128F;
    longitude[0] = -74.0060F;

    const double start = now();
    for (int round = 0; round < ROUNDS; round++)
        distances(n, latitude, longitude, out, a, b);
    print_time(start);

    for (int i = 0; i < n; i++)
        total += out[i];
    printf("to New York %.0f km\nto all %.3f km\n", out[0], total);
    free(latitude);
    free(longitude);
    free(out);
    free(a);
    free(b);
    return 0;
}
