// As laziness.c, with what C++ adds.
#include "library.h"

#include <array>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <vector>

namespace
{

const long n = 1000;
using numbers = std::vector<double>;

void print(const double *values)
{
    printf("%a %a %a\n", values[0], values[500], values[n - 1]);
}

// Stages: 5
void containers()
{
    numbers x(n, 1.5);
    std::array<double, n> t;
    const std::unique_ptr<double[]> out(new double[n]);

#pragma tagprof pipeline begin
    scale(x.size(), x.data(), 2, t.data());
    add(t.size(), &t[0], &x[0], out.get());
    for (double k : {1, 2, 3})
        scale(n, out.get(), k, out.get());
#pragma tagprof pipeline end
    print(out.get());
}

// Stages: 3
void range_of_vectors(std::vector<numbers> &columns, numbers &total)
{
#pragma tagprof pipeline begin
    for (const numbers &column : columns)
        add(column.size(), column.data(), total.data(), total.data());
#pragma tagprof pipeline end
}

struct tally {
    long negatives = 0;

    long get() const
    {
        return negatives;
    }
};

// Stages: 1 1 1
void accessors_see_results()
{
    numbers x(n, -1);
    tally counted;

#pragma tagprof pipeline begin
    count_negative(n, x.data(), &counted.negatives);
    scale(n, x.data(), double(counted.get()), x.data());
    scale(n, x.data(), x.front(), x.data());
#pragma tagprof pipeline end
    print(x.data());
}

// Stages: 2 1
void vector_goes(numbers &total)
{
#pragma tagprof pipeline begin
    {
        numbers temporary(n, 2);
        scale(n, temporary.data(), 3, temporary.data());
        add(n, temporary.data(), total.data(), total.data());
    }
    scale(n, total.data(), 2, total.data());
    total.resize(100 * n);
#pragma tagprof pipeline end
}

// Stages: 2
void throws(numbers &total)
{
    double before = 0;

    try {
#pragma tagprof pipeline begin
        before = sum(n, total.data());
        scale(n, total.data(), 2, total.data());
        total.at(total.size()) = 1;
        scale(n, total.data(), 2, total.data());
#pragma tagprof pipeline end
    } catch (const std::out_of_range &) {
        printf("%a\n", before);
    }
}

// clang-format off
#pragma tagprof splittable(count: SizeSplit(count), k: _, mut a: ArraySplit(count))
// clang-format on
inline void shift(int count, const double &k, double *a)
{
    for (int i = 0; i < count; i++)
        a[i] += k;
}

// Stages: 1 1 1 1
template <typename Number> void in_template(numbers &total)
{
#pragma tagprof pipeline begin
    shift(n, Number(2.5), total.data());
    shift(n, Number(3.5), total.data());
#pragma tagprof pipeline end
}

struct model {
    numbers weights = numbers(n, 3);

    // Stages: 2
    double update(const numbers &change)
    {
#pragma tagprof pipeline begin
        add(n, change.data(), weights.data(), weights.data());
        return sum(n, weights.data());
#pragma tagprof pipeline end
    }
};

} // namespace

int main()
{
    std::vector<numbers> columns = {numbers(n, 1), numbers(n, 2), numbers(n, 4)};
    numbers total(n);

    containers();
    range_of_vectors(columns, total);
    accessors_see_results();
    vector_goes(total);
    throws(total);
    in_template<int>(total);
    in_template<float>(total);
    printf("%a\n", model().update(total));
    [&] {
#pragma tagprof pipeline begin
        scale(n, total.data(), 2, total.data());
#pragma tagprof pipeline end
    }();
    print(total.data());
}
