/* Prices European options with VOLK and BLAS: a long chain of cheap calls, and one of our own.  */
#include "timing.h"

#include <math.h>
#include <tagprof-split-cblas.h>
#include <tagprof-split-volk.h>

enum {
    ROUNDS = 5
};

static const float rate = 0.02F;

struct options {
    int count;
    float *spot, *strike, *years, *volatility;
    float *call, *put;
    float *d1, *d2, *spread, *present_strike;
};

/* The normal distribution's cumulative function.  */
/* clang-format off */
#pragma tagprof splittable(n: SizeSplit(n), mut x: ArraySplit(n))
/* clang-format on */
static void normal(int n, float *x)
{
    for (int i = 0; i < n; i++)
        x[i] = 0.5F * erfcf(-x[i] * (float)M_SQRT1_2);
}

static void price(const struct options *o)
{
    const int n = o->count;

#pragma tagprof pipeline begin
    /* spread = volatility sqrt(years), and present_strike = strike exp(-rate years).  */
    volk_32f_sqrt_32f(o->spread, o->years, n);
    volk_32f_x2_multiply_32f(o->spread, o->spread, o->volatility, n);
    volk_32f_s32f_multiply_32f(o->present_strike, o->years, -rate, n);
    volk_32f_exp_32f(o->present_strike, o->present_strike, n);
    volk_32f_x2_multiply_32f(o->present_strike, o->present_strike, o->strike, n);

    /* d1 = ln(spot / present_strike) / spread + spread / 2, and d2 = d1 - spread.  */
    volk_32f_x2_divide_32f(o->d1, o->spot, o->present_strike, n);
    volk_32f_log2_32f(o->d1, o->d1, n);
    cblas_sscal(n, (float)M_LN2, o->d1, 1);
    volk_32f_x2_divide_32f(o->d1, o->d1, o->spread, n);
    cblas_saxpy(n, 0.5F, o->spread, 1, o->d1, 1);
    volk_32f_x2_subtract_32f(o->d2, o->d1, o->spread, n);

    /* call = spot N(d1) - present_strike N(d2), and put = call - spot + present_strike.  */
    normal(n, o->d1);
    normal(n, o->d2);
    volk_32f_x2_multiply_32f(o->d1, o->d1, o->spot, n);
    volk_32f_x2_multiply_32f(o->d2, o->d2, o->present_strike, n);
    volk_32f_x2_subtract_32f(o->call, o->d1, o->d2, n);
    volk_32f_x2_subtract_32f(o->put, o->call, o->spot, n);
    volk_32f_x2_add_32f(o->put, o->put, o->present_strike, n);
#pragma tagprof pipeline end
}

int main(int argc, char **argv)
{
    const int n = size_argument(argc, argv, 8000000);
    static struct options o;
    float **outputs[] = {&o.call, &o.put, &o.d1, &o.d2, &o.spread, &o.present_strike};

    o.count = n;
    o.spot = random_floats(n, 20, 60);
    o.strike = random_floats(n, 20, 60);
    o.years = random_floats(n, 0.25F, 3);
    o.volatility = random_floats(n, 0.1F, 0.5F);
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++)
        *outputs[i] = allocate(n, sizeof(float));
    o.spot[0] = o.strike[0] = 100;
    o.years[0] = 1;
    o.volatility[0] = 0.2F;

    const double start = now();
    for (int round = 0; round < ROUNDS; round++)
        price(&o);
    print_time(start);

    double calls = 0;
    double puts = 0;
    for (int i = 0; i < n; i++) {
        calls += o.call[i];
        puts += o.put[i];
    }
    printf("at the money, for a year: call %.2f, put %.2f\n", o.call[0], o.put[0]);
    printf("all calls %.6f, all puts %.6f\n", calls, puts);
    return 0;
}
