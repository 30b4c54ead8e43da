// `tag` before what the C++ front end rewrites most.  The numbers of faults tell the tags apart.
#include "faults.h"

#include <coroutine>

namespace
{

struct pair {
    int first;
    int second;
};

int made(int count)
{
    faults(count);
    return count;
}

struct task {
    struct promise_type {
        task get_return_object()
        {
            return {};
        }

        std::suspend_never initial_suspend()
        {
            return {};
        }

        std::suspend_never final_suspend() noexcept
        {
            return {};
        }

        void return_void()
        {
        }

        void unhandled_exception()
        {
        }
    };
};

task coroutine()
{
#pragma tagprof tag(t, "awaiting")
    {
        made(32);
        co_await std::suspend_never{};
        made(32);
    }
    made(70);
}

} // namespace

int main()
{
    struct local {
#pragma tagprof tag(t, "member")
        void tagged()
        {
            made(32);
        }

        void untagged()
        {
            made(70);
        }
    } object;

#pragma tagprof tag(t, "aggregate")
    pair both{made(1), made(1)};
#pragma tagprof tag(t, "array")
    int list[] = {made(2), // On two lines.
                  made(2)};
#pragma tagprof tag(t, "binding")
    auto [left, right] = pair{made(8), 0};
#pragma tagprof tag(t, "static")
    static int once = made(16);
    made(70);

    object.tagged();
    object.untagged();
    coroutine();
    return both.first + list[0] + left + right + once - 27;
}
