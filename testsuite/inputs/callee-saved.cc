// Built twice: with -DCALLER and without the plugin, and as the tagged code that it calls.  The
// caller keeps a value in r15 across each way of coming back.
#include <cstdio>
#include <initializer_list>
#include <pthread.h>

void returns();
void throws();
void ends_thread();

#ifdef CALLER

namespace
{

// The compiler cannot tell that the register is unchanged, so it has to be read again.
#define KEEP(value) __asm__ volatile("" : "+r"(value))

template <void (*callee)()> void *call_with_r15(void *)
{
    register long kept __asm__("r15") = 0x1234;

    KEEP(kept);
    try {
        callee();
    } catch (int) {
    } catch (...) {
        KEEP(kept);
        std::printf("%lx ", kept);
        throw;
    }
    KEEP(kept);
    std::printf("%lx ", kept);
    return nullptr;
}

} // namespace

int main()
{
    for (auto test : {call_with_r15<returns>, call_with_r15<throws>, call_with_r15<ends_thread>}) {
        pthread_t thread;
        pthread_create(&thread, nullptr, test, nullptr);
        pthread_join(thread, nullptr);
    }
}

#else

#pragma tagprof begin(operator, "Callee")
void returns()
{
    std::fflush(stdout);
}

void throws()
{
    throw 1;
}

void ends_thread()
{
    pthread_exit(nullptr);
}
#pragma tagprof end(operator)

#endif
