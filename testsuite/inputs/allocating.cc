// Uses each form of operator new, and catches what they throw.
#include <cstdint>
#include <cstdio>
#include <new>

struct alignas(128) Wide {
    char bytes[256];
};

static void *volatile kept;

template <typename T> T *keep(T *block)
{
    kept = block;
    return block;
}

int main()
{
    volatile std::size_t too_much = PTRDIFF_MAX;

#pragma tagprof begin(use, "new")
    delete keep(new long);
    delete[] keep(new char[100]);
    delete keep(new Wide);
    delete keep(new (std::nothrow) int);
    keep(new short[10]); // leaked
#pragma tagprof end(use)
    try {
        keep(operator new(too_much));
    } catch (const std::bad_alloc &) {
        std::puts("caught");
    }
}
