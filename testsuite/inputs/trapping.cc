// Built with -fnon-call-exceptions: every third read faults, and the fault becomes an exception.
#include <csignal>
#include <cstdio>
#include <sys/mman.h>

static int read_at(const volatile int *place)
{
    return *place;
}

int main()
{
    struct sigaction action = {};
    const int one = 1;
    const auto *nowhere = static_cast<const int *>(
        mmap(nullptr, sizeof one, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    int sum = 0;
    int caught = 0;

    action.sa_handler = [](int) { throw 0; };
    action.sa_flags = SA_NODEFER;
    sigaction(SIGSEGV, &action, nullptr);
    for (int i = 0; i < 30; i++) {
        try {
            sum += read_at(i % 3 ? &one : nowhere);
        } catch (int) {
            caught++;
        }
    }
    printf("%d %d\n", sum, caught);
}
