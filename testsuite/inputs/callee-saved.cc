// Built twice: with -DCALLER and without the plugin, and as the tagged code that it calls.  The
// caller keeps a value in the tag register across each way of coming back.
#include <cstdio>
#include <initializer_list>
#include <pthread.h>

void returns();
void throws();
void ends_thread();

#ifdef CALLER

#include "tag-register.h"

namespace
{

// The compiler cannot tell that the register is unchanged, so it has to be read again.
#define KEEP(value) __asm__ volatile("" : "+r"(value))

template <void (*callee)()> void *call_keeping(void *)
{
    register long kept __asm__(TAG_REGISTER) = 0x1234;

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
    for (auto test : {call_keeping<returns>, call_keeping<throws>, call_keeping<ends_thread>}) {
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
