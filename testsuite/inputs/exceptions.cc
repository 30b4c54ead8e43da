// Exceptions, cancellation and coroutines in two threads.  It calls step() 20,000 + 1 + 7 times.
// With an argument, it prints that 1, which is for the cancelled thread.
#include <coroutine>
#include <cstdio>
#include <pthread.h>
#include <stdexcept>
#include <thread>
#include <unistd.h>

extern "C" __attribute__((noipa)) void step()
{
    __asm__ volatile("");
}

namespace
{

struct stepper {
    ~stepper()
    {
        step();
    }
};

__attribute__((noipa)) void fail()
{
    const stepper on_the_way_out;
    throw std::runtime_error("expected");
}

void fail_often()
{
    for (int i = 0; i < 10000; i++) {
        try {
            fail();
        } catch (const std::exception &) {
            continue;
        }
    }
}

int unwound;

struct witness {
    ~witness()
    {
        unwound++;
    }
};

void *wait_to_be_cancelled(void *)
{
    const witness of_the_way_out;
    const stepper on_the_way_out;

    for (;;)
        pause();
}

struct task {
    struct promise_type {
        task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend()
        {
            return {};
        }
        std::suspend_always final_suspend() noexcept
        {
            return {};
        }
        void unhandled_exception()
        {
        }
    };
    std::coroutine_handle<promise_type> handle;
};

task step_when_resumed()
{
    for (;; co_await std::suspend_always())
        step();
}

} // namespace

int main(int count, char **)
{
    std::thread other(fail_often);
    fail_often();
    other.join();

    pthread_t cancelled;
    pthread_create(&cancelled, nullptr, wait_to_be_cancelled, nullptr);
    pthread_cancel(cancelled);
    pthread_join(cancelled, nullptr);

    const task coroutine = step_when_resumed();
    for (int i = 0; i < 7; i++)
        coroutine.handle.resume();
    coroutine.handle.destroy();
    if (count > 1)
        std::printf("%d\n", unwound);
}
