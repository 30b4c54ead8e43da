/* Regions of every shape.  Each tag's name ends in the number of times that it is entered.  */
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <tagprof.h>

static volatile int sink;
static jmp_buf back;

static __attribute__((noipa)) int work(int value)
{
    sink = value;
    return value;
}

static void endless(void)
{
    for (;;) {
#pragma tagprof begin(r, "body of an endless loop 5")
        while (work(sink + 1) % 3)
            continue;
        if (sink == 15)
            return;
#pragma tagprof end(r)
    }
}

static int exits(int which)
{
#pragma tagprof begin(r, "left by return or break 4")
    if (work(which) == 0)
        return 1;
    if (which == 1)
        return work(2);
#pragma tagprof end(r)
    if (which == 2)
        return work(3);
    return 4;
}

static void arms(int which)
{
    switch (which) {
#pragma tagprof tag(r, "arm 1")
    case 0:
        work(0); /* Falls through.  */
#pragma tagprof tag(r, "arm fallen into 2")
    case 1:
        work(1);
        break;
    default:
        work(2);
    }
}

#pragma tagprof tag(r, "recursive 2")
static int recursive(int depth)
{
    return depth ? work(recursive(depth - 1)) : 0;
}

#pragma tagprof tag(r, "inlined 7")
static inline void inlined(void)
{
    sink++;
}

static void threaded(void)
{
    static const void *const code[] = {&&one, &&other, &&one, &&one, &&end};
    const void *const *next = code + work(0);

    goto **next++;
one:
#pragma tagprof tag(r, "computed jump 3")
    work(1);
    goto **next++;
other:
    work(2);
    goto **next++;
end:
    work(3);
}

static __attribute__((noinline)) void jumps(void)
{
#pragma tagprof tag(r, "left by a long jump 3")
    longjmp(back, 1);
}

static void entered(int leaves)
{
    const tagprof_tag tag = tagprof_intern("r", "run-time 6");
    const tagprof_tag other = tagprof_intern("other", "level");

    tagprof_enter(tag);
    tagprof_enter(other);
    work(0);
    tagprof_leave(other);
    if (leaves)
        tagprof_leave(tag);
}

static void *thread(void *unused)
{
    tagprof_set(tagprof_intern("r", "set in threads 8"));
    for (int i = 0; i < 1000; i++) {
#pragma tagprof tag(r, "in threads 4000")
        work(i);
    }
    tagprof_set(tagprof_intern("r", "set in threads 8"));
    return unused;
}

int main(void)
{
    pthread_t threads[4];

    endless();
#pragma tagprof tag(r, "one after another 2")
    work(0);
#pragma tagprof tag(r, "one after another 2")
    work(1);
#pragma tagprof begin(r, "outer 1")
    for (int i = 0; i < 4; i++)
        exits(i), arms(i);
    for (volatile int i = 0; i < 3; i++)
        if (!setjmp(back))
            jumps();
    work(recursive(3) + recursive(5000));
#pragma tagprof end(r)
    for (int i = 0; i < 7; i++)
        inlined();
    for (int i = 0; i < 6; i++)
        entered(i % 2);
    threaded();
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, thread, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
#pragma tagprof tag(r, "left by exit 1")
    exit(0);
}
