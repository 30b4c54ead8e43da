// Tags in what only C++ has.  The numbers of faults tell the tags apart.
#include "faults.h"

#include <initializer_list>
#include <tagprof.h>

namespace
{

struct scan {
    TAGPROF_PRAGMA(tag(operator, "constructor"))
    scan()
    {
        faults(1);
    }

    void untagged()
    {
        faults(2);
    }

#pragma tagprof begin(operator, "member")
    virtual void next()
    {
        distant_faults(4);
    }
#pragma tagprof end(operator)

    virtual ~scan() = default;
};

#pragma tagprof tag(operator, "template")
template <int count> void repeat()
{
    faults(count);
#pragma tagprof tag(operator, "loop in template")
    for (int each : {count, count})
        faults(each * 10);
    faults(count);
}

struct guard {
    explicit guard(int count)
    {
        faults(count);
    }

    ~guard()
    {
        faults(0);
    }
};

__attribute__((noinline)) void fail()
{
#pragma tagprof tag(operator, "thrower")
    throw(faults(32), 1);
}

} // namespace

int main() // NOLINT(bugprone-exception-escape): it is caught
{
    scan rows;
    rows.untagged();
    rows.next();
    repeat<1>();
    repeat<3>();

#pragma tagprof tag(operator, "object")
    guard held(16);
    faults(20);

    try {
#pragma tagprof tag(query, "failing")
        fail();
    } catch (int) {
        distant_faults(40);
    }

    auto call = [](int count) {
#pragma tagprof tag(operator, "lambda")
        faults(count);
    };
    call(64);
}
