#include "runtime/split/reduce.h"

#include <float.h>
#include <math.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): TYPE is a type.  */
#define COMBINE(expression)              \
    for (size_t i = 0; i < count; i++) { \
        const number a = total[i];       \
        const number b = partial[i];     \
        total[i] = (number)(expression); \
    }                                    \
    break

/* WIDE is a type in which the arithmetic cannot overflow, or wraps.  */
#define DEFINE_NUMBER(name, type, wide, lowest, highest, other_cases)                        \
    static void start_##name(enum split_operation operation, void *partial, size_t count)    \
    {                                                                                        \
        const type identities[] = {[SPLIT_PRODUCT] = 1,                                      \
                                   [SPLIT_MIN] = highest,                                    \
                                   [SPLIT_MAX] = lowest,                                     \
                                   [SPLIT_AND] = (type)-1,                                   \
                                   [SPLIT_OR] = 0};                                          \
        const type identity = identities[operation];                                         \
        for (size_t i = 0; i < count; i++)                                                   \
            ((type *)partial)[i] = identity;                                                 \
    }                                                                                        \
    static void combine_##name(enum split_operation operation, void *into, const void *from, \
                               size_t count)                                                 \
    {                                                                                        \
        typedef type number;                                                                 \
        number *restrict total = into;                                                       \
        const number *restrict partial = from;                                               \
        switch (operation) {                                                                 \
        case SPLIT_SUM:                                                                      \
            COMBINE((wide)a + (wide)b);                                                      \
        case SPLIT_PRODUCT:                                                                  \
            COMBINE((wide)a *(wide)b);                                                       \
        case SPLIT_MIN:                                                                      \
            COMBINE(b < a ? b : a);                                                          \
        case SPLIT_MAX:                                                                      \
            COMBINE(b > a ? b : a);                                                          \
        default:                                                                             \
            COMBINE(other_cases);                                                            \
        }                                                                                    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define BITWISE (operation == SPLIT_AND ? a & b : a | b)
#define DEFINE_INTEGERS(bits)                                                                    \
    DEFINE_NUMBER(int##bits, int##bits##_t, uint64_t, INT##bits##_MIN, INT##bits##_MAX, BITWISE) \
    DEFINE_NUMBER(uint##bits, uint##bits##_t, uint64_t, 0, UINT##bits##_MAX, BITWISE)

/* Unlike hypot, this keeps a NaN beside an infinity.  No double's square overflows here.  */
static long double norm(long double a, long double b)
{
    return __builtin_sqrtl(a * a + b * b);
}

DEFINE_INTEGERS(8)
DEFINE_INTEGERS(16)
DEFINE_INTEGERS(32)
DEFINE_INTEGERS(64)
DEFINE_NUMBER(float, float, float, -INFINITY, INFINITY, norm(a, b))
DEFINE_NUMBER(double, double, double, -INFINITY, INFINITY, norm(a, b))
DEFINE_NUMBER(extended, long double, long double, -INFINITY, INFINITY, norm(a, b))

#define NUMBER(name)                 \
    {                                \
        start_##name, combine_##name \
    }

/* By kind, and by the logarithm of the size.  */
static const struct number_type {
    void (*start)(enum split_operation operation, void *partial, size_t count);
    void (*combine)(enum split_operation operation, void *into, const void *from, size_t count);
} number_types[][5] = {
    [SPLIT_SIGNED] = {NUMBER(int8), NUMBER(int16), NUMBER(int32), NUMBER(int64)},
    [SPLIT_UNSIGNED] = {NUMBER(uint8), NUMBER(uint16), NUMBER(uint32), NUMBER(uint64)},
    [SPLIT_FLOATING] = {[2] = NUMBER(float), NUMBER(double), NUMBER(extended)},
};

static const struct number_type *type_of(const struct operand *operand)
{
    return &number_types[operand->declared->number][__builtin_ctzl(operand->declared->unit)];
}

void reduce_start(const struct operand *operand, void *partial)
{
    type_of(operand)->start(operand->declared->operation, partial, operand->parameters[0]);
}

void reduce_merge(const struct operand *operand, size_t batches)
{
    for (size_t batch = 1; batch < batches; batch++)
        type_of(operand)->combine(operand->declared->operation, operand->pieces,
                                  operand->pieces + batch * reduce_stride(operand),
                                  operand->parameters[0]);
}

static long double floating_at(const struct operand *operand, const void *numbers, size_t i)
{
    switch (operand->declared->unit) {
    case sizeof(float):
        return ((const float *)numbers)[i];
    case sizeof(double):
        return ((const double *)numbers)[i];
    default:
        return ((const long double *)numbers)[i];
    }
}

long double reduce_magnitude(const struct operand *operand, size_t batches)
{
    long double largest = 0;

    for (size_t batch = 0; batch < batches && operand->declared->number == SPLIT_FLOATING; batch++)
        for (int64_t i = 0; i < operand->parameters[0]; i++) {
            const long double number =
                floating_at(operand, operand->pieces + batch * reduce_stride(operand), i);
            largest = isfinite(number) ? fmaxl(largest, fabsl(number)) : largest;
        }
    return largest;
}

bool reduce_agrees(const struct operand *operand, const void *one, const void *other,
                   size_t elements, long double magnitude)
{
    const enum split_operation operation = operand->declared->operation;
    const long double epsilon =
        operand->declared->unit == sizeof(float) ? FLT_EPSILON : DBL_EPSILON;
    const long double widest = 0.25;
    const long double tolerance = operation == SPLIT_MIN || operation == SPLIT_MAX
                                      ? 0
                                      : fminl(epsilon * elements, widest) * magnitude;

    if (operand->declared->number != SPLIT_FLOATING)
        return memcmp(one, other, reduce_size(operand)) == 0;
    for (int64_t i = 0; i < operand->parameters[0]; i++) {
        const long double a = floating_at(operand, one, i);
        const long double b = floating_at(operand, other, i);
        if (a != b && !(isnan(a) && isnan(b)) && !(fabsl(a - b) <= tolerance))
            return false;
    }
    return true;
}
