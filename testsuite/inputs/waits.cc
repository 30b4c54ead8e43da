// Entries that compute and wait.  It prints, as JSON, what its own clocks say of each tag.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <map>
#include <string>
#include <tagprof.h>
#include <thread>
#include <unistd.h>
#include <vector>

namespace
{

long read_clock(clockid_t clock)
{
    timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

struct truth {
    std::vector<long> durations;
    long wall;
    long cpu;
};

std::map<std::string, truth> truths;

void spend(const char *name, long computing, long sleeping)
{
    truth &kept = truths[name];
    const long start = read_clock(CLOCK_MONOTONIC);
    const long start_cpu = read_clock(CLOCK_THREAD_CPUTIME_ID);

    while (read_clock(CLOCK_THREAD_CPUTIME_ID) - start_cpu < computing * 1000)
        continue;
    usleep(sleeping);
    kept.cpu += read_clock(CLOCK_THREAD_CPUTIME_ID) - start_cpu;
    kept.durations.push_back(read_clock(CLOCK_MONOTONIC) - start);
    kept.wall += kept.durations.back();
}

struct moment {
    long wall;
    long cpu;
};

moment now()
{
    return {read_clock(CLOCK_MONOTONIC), read_clock(CLOCK_THREAD_CPUTIME_ID)};
}

moment thrown;

__attribute__((noinline)) void fail()
{
#pragma tagprof begin(r, "thrown from")
    spend("thrown from", 0, 20000);
    thrown = now();
    throw 1;
#pragma tagprof end(r)
}

void timed()
{
    for (int i = 0; i < 200; i++) {
#pragma tagprof tag(r, "varied")
        spend("varied", 200, i == 77 ? 90000 : i % 50 == 3 ? 40000 : 1000);
    }
#pragma tagprof begin(r, "outer")
    spend("outer", 30000, 10000);
    for (int i = 0; i < 3; i++) {
        try {
            fail();
        } catch (int) {
            // The throw itself is part of the region that it leaves.
            const moment caught = now();
            truths["thrown from"].wall += caught.wall - thrown.wall;
            truths["thrown from"].cpu += caught.cpu - thrown.cpu;
            spend("outer", 10000, 0);
        }
    }
#pragma tagprof end(r)
    usleep(30000);
    std::thread([] {
        tagprof_set(tagprof_intern("r", "set until the thread ends"));
        spend("set until the thread ends", 30000, 30000);
    }).join();
    usleep(30000);
}

void request(int times)
{
    while (times--) {
#pragma tagprof tag(r, "request")
        usleep(100);
    }
}

void windows()
{
    request(1);
    tagprof_start();
    request(2);
    tagprof_stop();
    request(4);
    tagprof_start();
    request(8);
    tagprof_snapshot("first");
    request(16);
    tagprof_snapshot("second");
}

} // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): they are caught.
int main(int count, char **arguments)
{
    if (count > 1 && strcmp(arguments[1], "serve") == 0)
        for (;;)
            request(1);
    (count > 1 ? windows : timed)();
    for (auto &each : truths) {
        std::vector<long> &durations = each.second.durations;
        std::sort(durations.begin(), durations.end());
        printf("{\"name\": \"%s\", \"wall_ns\": %ld, \"cpu_ns\": %ld, \"p50_ns\": %ld, \"p99_ns\": "
               "%ld, \"max_ns\": %ld}\n",
               each.first.c_str(), each.second.wall, each.second.cpu,
               durations[(durations.size() - 1) / 2],
               durations[durations.size() - 1 - durations.size() / 100], durations.back());
    }
}
