// Guards, and tags that are handed from thread to thread: one way for each argument.
#include "shared.h"

#include <cstring>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <tagprof.h>
#include <thread>
#include <vector>

namespace
{

// As a user of another profiler would write it.
class zone
{
public:
    explicit zone(const char *name) : m_tag(tagprof_intern("op", name))
    {
        tagprof_enter(m_tag);
    }

    ~zone()
    {
        tagprof_leave(m_tag);
    }

private:
    tagprof_tag m_tag;
};

struct request_zone {
    tagprof::scope request{"query", std::string("q")};
    zone step{"a"};
};

void begin_step(tagprof_tag tag)
{
    tagprof_enter(tag);
}

void end_step(tagprof_tag tag)
{
    tagprof_leave(tag);
}

void fail()
{
    const zone failing("b");

    work(3);
    throw 1;
}

void guards()
{
    {
        const request_zone both;

        work(5);
        try {
            fail();
        } catch (int) {
            work(7);
        }
    }
    leaf();
#pragma tagprof begin(op, "region")
    {
        const tagprof::scope inner("op", "a");

        work(11);
    }
    work(13);
#pragma tagprof end(op)
    begin_step(tagprof_intern("op", "b"));
    work(17);
    end_step(tagprof_intern("op", "b"));
    leaf();
}

void wrapped_guards()
{
    std::optional<tagprof::scope> maybe;

    for (const char *name : {"q", "r"}) {
        maybe.emplace("query", name);
        work(2);
    }
    maybe.reset();
    leaf();

    auto owned = std::make_unique<zone>("a");
    work(3);
    owned.reset();
    work(4);
}

struct job {
    tagprof_context context;
    int times;
};

__attribute__((noinline)) void serve(const std::vector<job> &jobs)
{
#pragma tagprof begin(op, "pool")
    for (const job &each : jobs) {
        const tagprof_context own = tagprof_adopt(each.context);

        work(each.times);
        tagprof_adopt(own);
        leaf();
    }
#pragma tagprof end(op)
    work(100);
}

void pool()
{
    std::vector<job> jobs = {{tagprof_context(), 2}};

#pragma tagprof begin(query, "q")
    jobs.push_back({tagprof_current(), 3});
#pragma tagprof tag(op, "a")
    jobs.push_back({tagprof_current(), 5});
    std::thread(work, 1000).join();
#pragma tagprof end(query)
    tagprof_set(tagprof_intern("query", "set"));
    jobs.push_back({tagprof_current(), 7});
    tagprof_set(0);
    std::thread(serve, jobs).join();
}

void carried()
{
    std::function<void(int)> later;
    int calls = 0;

    {
        const request_zone both;

        later = tagprof::carry(work);
        std::thread(tagprof::carry([] { work(2); })).join();
        work(std::async(std::launch::async,
                        tagprof::carry([calls]() mutable { return leaf(), ++calls; }))
                 .get());
    }
#pragma tagprof begin(op, "b")
    later(10);
    leaf();
#pragma tagprof end(op)
}

#pragma tagprof tag(op, "class")
template <int times> struct tagged {
    struct inner {
        static void run()
        {
            leaf();
        }
    };

    tagged()
    {
        work(times);
    }

#pragma tagprof tag(op, "member")
    void own()
    {
        work(2);
    }

    void elsewhere();
};

void untagged()
{
    work(3);
}

template <int times> void tagged<times>::elsewhere()
{
    [](auto count) {
        work(count);
#pragma tagprof tag(op, "lambda")
        [&] {
#pragma tagprof tag(query, "inner")
            work(count / 2);
            leaf();
        }();
    }(10);
}

void classes()
{
    tagged<100> one;

    one.own();
    one.elsewhere();
    tagged<1>::inner::run();
    untagged();
}

} // namespace

int main(int count, char **arguments)
{
    const std::pair<const char *, void (*)()> ways[] = {{"guards", guards},
                                                        {"wrapped", wrapped_guards},
                                                        {"pool", pool},
                                                        {"carried", carried},
                                                        {"classes", classes}};

    for (const auto &way : ways)
        if (strcmp(arguments[count - 1], way.first) == 0)
            foreign_each(1, way.second);
}
