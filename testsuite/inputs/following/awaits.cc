// Coroutines that are resumed in turns, on other threads and under other tags.
#include "shared.h"

#include <coroutine>
#include <cstring>
#include <tagprof.h>
#include <thread>
#include <vector>

namespace
{

struct task {
    struct promise_type {
        task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        static std::suspend_always initial_suspend()
        {
            return {};
        }
        static std::suspend_always final_suspend() noexcept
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

    std::coroutine_handle<> handle;
};

// It decides at the last moment not to suspend.
struct hesitation : std::suspend_always {
    static bool await_suspend(std::coroutine_handle<>)
    {
        return false;
    }
};

// The compiler can see that it never suspends.
struct readiness : std::suspend_never {
    static constexpr bool await_ready()
    {
        return true;
    }
};

struct transfer : std::suspend_always {
    std::coroutine_handle<> *to;

    std::coroutine_handle<> await_suspend(std::coroutine_handle<>) const
    {
        return *to;
    }
};

task guarded(const char *name)
{
    leaf();
    {
        const tagprof::scope request("query", name);

        for (int i = 0; i < 3; i++) {
            tagprof_enter(tagprof_intern("op", "a"));
            co_await std::suspend_always();
            work(2);
            tagprof_leave(tagprof_intern("op", "a"));
            co_await hesitation();
            co_await readiness();
            leaf();
        }
    }
    co_await std::suspend_always();
    leaf();
}

#pragma tagprof tag(query, "whole")
task with_regions()
{
#pragma tagprof begin(op, "a")
    for (int i = 0; i < 5; i++) {
        leaf();
        co_await std::suspend_always();
        co_await hesitation();
        co_await readiness();
    }
#pragma tagprof end(op)
    for (int i = 0; i < 4; i++) {
#pragma tagprof tag(op, "b")
        work(2);
        co_await std::suspend_always();
    }
}

task adopting(tagprof_context context)
{
    tagprof_adopt(context);
    co_await std::suspend_always();
    work(6);
}

task player(const char *name, std::coroutine_handle<> *other, int rounds)
{
    const tagprof::scope request("query", name);

    for (int i = 0; i < rounds; i++) {
        leaf();
        co_await transfer{{}, other};
    }
}

void take_turns(const std::vector<task> &tasks)
{
    for (bool is_done = false; !is_done;) {
        is_done = true;
        for (const task &each : tasks) {
            is_done &= each.handle.done();
            if (!each.handle.done())
                std::thread(each.handle).join();
        }
    }
    for (const task &each : tasks)
        each.handle.destroy();
}

void abandon()
{
    const task left = guarded("left");

    left.handle.resume();
#pragma tagprof begin(op, "b")
    left.handle.destroy();
    leaf();
#pragma tagprof end(op)
}

} // namespace

int main(int count, char **arguments)
{
    const char *way = arguments[1];

    if (strcmp(way, "guards") == 0) {
        take_turns({guarded("q"), guarded("r")});
        abandon();
    } else if (strcmp(way, "regions") == 0) {
        take_turns({with_regions(), with_regions()});
    } else if (strcmp(way, "adopted") == 0) {
        const tagprof::scope request("query", "q");

        take_turns({adopting(tagprof_current())});
    } else {
        std::coroutine_handle<> players[2];
        const int rounds = count > 2 ? 1000000 : 100;

        players[0] = player("q", &players[1], rounds).handle;
        players[1] = player("r", &players[0], rounds).handle;
        players[0].resume();
        leaf();
        players[0].destroy();
        players[1].destroy();
    }
}
