/* Loops that -O3 vectorises, on data that stays in the cache. Their bodies are a few instructions
   long, which is the worst case for a counter inside a loop. */

#include "workload.h"

#define KERNEL __attribute__((noinline)) static

enum {
    LENGTH = 4096,
    SIDE = 64,
    PASSES_PER_UNIT = 50
};

/* Read at run time, so that the compiler knows no trip count. Neither is a multiple of a vector's
   length, so that the loops' epilogues run too. */
static volatile int used_length = LENGTH - 3;
static volatile int used_side = SIDE - 21;

/* One object, so that the loops' checks for overlap always come out the same way. */
static struct {
    float x[LENGTH], y[LENGTH];
    double left[LENGTH], right[LENGTH], product[LENGTH];
    float grid[LENGTH], smooth[LENGTH];
    int32_t numbers[LENGTH], clamped[LENGTH];
    int16_t signal[LENGTH], taps[LENGTH];
    uint8_t front[LENGTH], back[LENGTH], blended[LENGTH];
} data;

KERNEL void scale_and_add(int length, float factor, const float *x, float *y)
{
    for (int i = 0; i < length; i++)
        y[i] = factor * x[i] + 0.5F * y[i];
}

KERNEL int32_t dot_product(size_t length, const int16_t *a, const int16_t *b)
{
    int32_t sum = 0;

    for (size_t i = 0; i < length; i++)
        sum += a[i] * b[i];
    return sum;
}

KERNEL int absolute_difference(int length, const uint8_t *a, const uint8_t *b)
{
    int sum = 0;

    for (int i = 0; i < length; i++)
        sum += abs(a[i] - b[i]);
    return sum;
}

KERNEL void blend(unsigned length, uint8_t alpha, const uint8_t *restrict front,
                  const uint8_t *restrict back, uint8_t *restrict out)
{
    for (unsigned i = 0; i < length; i++)
        out[i] = (front[i] * alpha + back[i] * (255 - alpha)) >> 8;
}

KERNEL void clamp(int length, int32_t low, int32_t high, const int32_t *in, int32_t *out)
{
    for (int i = 0; i < length; i++) {
        int32_t at_least_low = in[i] < low ? low : in[i];
        out[i] = at_least_low > high ? high : at_least_low;
    }
}

KERNEL int32_t maximum(const int32_t *begin, const int32_t *end)
{
    int32_t largest = INT32_MIN;

    for (const int32_t *each = begin; each != end; each++)
        largest = *each > largest ? *each : largest;
    return largest;
}

KERNEL void stencil(int side, const float *restrict in, float *restrict out)
{
    for (int row = 1; row < side - 1; row++) {
        for (int column = 1; column < side - 1; column++) {
            int i = row * side + column;
            out[i] = 0.2F * (in[i] + in[i - 1] + in[i + 1] + in[i - side] + in[i + side]);
        }
    }
}

KERNEL void multiply_matrices(int side, const double *restrict a, const double *restrict b,
                              double *restrict product)
{
    for (int i = 0; i < side; i++) {
        for (int j = 0; j < side; j++)
            product[i * side + j] = 0;
        for (int k = 0; k < side; k++)
            for (int j = 0; j < side; j++)
                product[i * side + j] += a[i * side + k] * b[k * side + j];
    }
}

/* Small whole numbers keep the sums from overflowing. */
static void fill(void)
{
    uint64_t random = 1;

    for (int i = 0; i < LENGTH; i++) {
        data.x[i] = (float)(workload_random(&random) % 100);
        data.grid[i] = (float)(workload_random(&random) % 1000);
        data.left[i] = workload_random(&random) % 10;
        data.right[i] = workload_random(&random) % 10;
        data.numbers[i] = workload_random(&random) % 100000;
        data.signal[i] = workload_random(&random) % 512;
        data.taps[i] = workload_random(&random) % 512;
        data.front[i] = workload_random(&random);
        data.back[i] = workload_random(&random);
    }
}

static uint64_t run_pass(long pass, uint64_t checksum)
{
    int length = used_length;
    int side = used_side;
    int probe = pass % (side * side);

    scale_and_add(length, (float)(1 + pass % 7), data.x, data.y);
    blend(length, pass, data.front, data.back, data.blended);
    clamp(length, probe, 90000 - probe, data.numbers, data.clamped);
    stencil(side, data.grid, data.smooth);
    /* This one does some ten times the work of the others. */
    if (pass % 8 == 0)
        multiply_matrices(side, data.left, data.right, data.product);

    checksum = workload_mix(checksum, dot_product(length, data.signal, data.taps));
    checksum = workload_mix(checksum, absolute_difference(length, data.front, data.blended));
    checksum = workload_mix(checksum, maximum(data.clamped, data.clamped + length));
    return workload_mix(checksum,
                        (int64_t)(data.y[probe] + data.smooth[probe] + data.product[probe]));
}

int main(int argc, char **argv)
{
    long amount = workload_amount(argc, argv);

    fill();

    uint64_t checksum = 0;
    double start = workload_clock();
    for (long pass = 0; pass < amount * PASSES_PER_UNIT; pass++)
        checksum = run_pass(pass, checksum);
    workload_report(start, checksum);
    return 0;
}
