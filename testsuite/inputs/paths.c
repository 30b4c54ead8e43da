/* Known faults along known paths: 45 in leaf, by two callers, and 5 at the end of a recursion.  */
#include "faults.h"

#pragma tagprof levels(step)

static volatile int sink;

__attribute__((noipa)) static void leaf(int count)
{
    faults(count);
    sink = 0;
}

__attribute__((noipa)) static void descend(int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth)
        descend(depth - 1);
    else
        faults(5);
    sink = 0;
}

#pragma tagprof tag(step, "scan")
__attribute__((noipa)) static void left(void)
{
    for (int i = 0; i < 2; i++)
        leaf(10);
}

#pragma tagprof tag(step, "sort")
__attribute__((noipa)) static void right(void)
{
    for (int i = 0; i < 5; i++)
        leaf(5);
    descend(3);
    sink = 0;
}

int main(void)
{
    left();
    right();
    return 0;
}
