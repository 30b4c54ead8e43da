// Exceptions that leave tags, through frames with and without tags of their own.
#include "shared.h"

namespace
{

struct guard {
    ~guard()
    {
        leaf();
    }
};

void fail()
{
    throw 1;
}

__attribute__((noinline)) void inner()
{
#pragma tagprof tag(op, "inner")
    work_then(2, fail);
}

__attribute__((noinline)) void cleans_up()
{
    const guard untagged;

    inner();
}

__attribute__((noinline)) void outer()
{
#pragma tagprof tag(op, "outer")
    cleans_up();
}

void catches()
{
    try {
        outer();
    } catch (int) {
        work(4);
    }
    leaf();
}

} // namespace

int main()
{
    catches();
    foreign_each(2, catches);
#pragma tagprof tag(query, "q")
    foreign_each(10, catches);
}
