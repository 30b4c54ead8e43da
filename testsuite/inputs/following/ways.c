/* Ways of coming under a tag and of leaving it, one for each argument.  */
#include "shared.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tagprof.h>
#include <ucontext.h>
#include <unistd.h>

static void twice(void)
{
    work(2);
}

#pragma tagprof tag(op, "whole")
static __attribute__((noinline)) void whole(int depth)
{
    work(3);
    if (depth)
        whole(depth - 1);
    leaf();
}

static void regions(void)
{
    work(1);
#pragma tagprof begin(query, "q")
    work(10);
    for (int i = 0; i < 100; i++) {
#pragma tagprof tag(op, "a")
        work(2);
        leaf();
#pragma tagprof tag(op, "b")
        if (i % 2)
            leaf();
    }
    whole(4);
#pragma tagprof end(query)
#pragma tagprof tag(op, "a")
    for (int i = 0; i < 7; i++)
        leaf();
    whole(0);
}

static __attribute__((noinline)) void set_to(const char *name)
{
    tagprof_set(name ? tagprof_intern("query", name) : 0);
    leaf();
}

static void run_time(void)
{
    static const char *const names[] = {"a", "b"};

    for (int i = 0; i < 10; i++) {
        const tagprof_tag tag = tagprof_intern("op", names[i % 2]);

        tagprof_enter(tag);
        work(1 + i % 2);
        tagprof_leave(tag);
        leaf();
    }
    set_to("q");
    work(3);
#pragma tagprof begin(op, "a")
    set_to("r");
    work(5);
#pragma tagprof end(op)
    work(7);
#pragma tagprof tag(query, "region")
    work(8);
    set_to(NULL);
}

static int compare(const void *left, const void *right)
{
    static int calls;

    if (++calls <= 30)
        leaf();
    return *(const int *)left - *(const int *)right;
}

static void tagged_callback(void)
{
    leaf();
#pragma tagprof tag(op, "a")
    work(2);
    leaf();
}

static void callbacks(void)
{
    int numbers[100] = {0};

    foreign_each(3, twice);
#pragma tagprof begin(query, "q")
    qsort(numbers, 100, sizeof *numbers, compare);
    foreign_each(5, tagged_callback);
#pragma tagprof end(query)
#pragma tagprof tag(query, "r")
    foreign_each(4, twice);
    foreign_each(1, tagged_callback);
}

static jmp_buf landing;

static void jump(void)
{
    longjmp(landing, 1);
}

static __attribute__((noinline)) void tagged_jump(void)
{
#pragma tagprof tag(op, "a")
    work_then(2, jump);
}

static void catch_jump(void)
{
    if (!setjmp(landing))
        tagged_jump();
    leaf();
    work(2);
}

static void jumps(void)
{
    catch_jump();
    foreign_each(2, catch_jump);
#pragma tagprof tag(query, "q")
    foreign_each(4, catch_jump);
#pragma tagprof tag(query, "r")
    catch_jump();
}

static void tagged_failure(void)
{
#pragma tagprof tag(op, "a")
    work_then(5, foreign_fail);
}

/* Nothing that is counted runs between a failure and the next callback, which is ever deeper.  */
static void protected_calls(void)
{
    for (int depth = 0; depth < 3; depth++) {
        foreign_protect(1, tagged_failure);
        foreign_protect(depth, twice);
    }
}

static void foreign_jumps(void)
{
    foreign_each(1, protected_calls);
#pragma tagprof tag(query, "q")
    foreign_each(2, protected_calls);
}

static ucontext_t contexts[3];
static int running;

static void yield(void)
{
    const int from = running;

    running = (running + 1) % 3;
    swapcontext(&contexts[from], &contexts[running]);
}

static void tagged_fibre(void)
{
#pragma tagprof tag(op, "a")
    for (;;)
        work_then(2, yield);
}

static void plain_fibre(void)
{
    for (;;)
        work_then(3, yield);
}

static void fibres(void)
{
    static char stacks[2][1 << 17];

    for (int i = 1; i < 3; i++) {
        getcontext(&contexts[i]);
        contexts[i].uc_stack = (stack_t){.ss_sp = stacks[2 - i], .ss_size = sizeof *stacks};
        makecontext(&contexts[i], i == 1 ? tagged_fibre : plain_fibre, 0);
    }
#pragma tagprof tag(query, "q")
    for (int i = 0; i < 10; i++)
        work_then(1, yield);
}

static struct foreign_stack *foreign_stacks[3];

static void change(void)
{
    const int from = running;

    running = (running + 1) % 3;
    foreign_change(foreign_stacks[from], foreign_stacks[running]);
}

static void tagged_stack(void)
{
#pragma tagprof tag(op, "a")
    for (;;)
        work_then(2, change);
}

static void plain_stack(void)
{
    for (;;)
        work_then(3, change);
}

static void stacks(void)
{
    foreign_stacks[0] = foreign_new_stack(NULL);
    foreign_stacks[1] = foreign_new_stack(tagged_stack);
    foreign_stacks[2] = foreign_new_stack(plain_stack);
#pragma tagprof tag(query, "q")
    for (int i = 0; i < 10; i++)
        work_then(1, change);
}

static void *thread(void *unused)
{
    work(1);
#pragma tagprof tag(op, "a")
    work(10);
    return unused;
}

static void tasks(void)
{
    pthread_t threads[4];

#pragma tagprof begin(query, "q")
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 4; i++)
            pthread_create(&threads[i], NULL, thread, NULL);
        for (int i = 0; i < 4; i++)
            pthread_join(threads[i], NULL);
    }
    work(5);
    if (!fork()) {
        thread(NULL);
        _exit(0);
    }
    wait(NULL);
    work(2);
#pragma tagprof end(query)
}

static void handle(int signal)
{
    (void)signal;
    tagged_callback();
}

static void signals(void)
{
    static char memory[1 << 17];

    sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
#pragma tagprof begin(query, "q")
    raise(SIGUSR1);
    raise(SIGUSR2);
    work(1);
#pragma tagprof end(query)
    raise(SIGUSR1);
}

/* Often enough for the recorder to change the sites' form on the way.  */
static void hasty(void)
{
    for (int i = 0; i < 200000; i++) {
#pragma tagprof tag(op, "a")
        leaf();
#pragma tagprof tag(op, "b")
        work(2);
    }
    regions();
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"regions", regions},
                {"run-time", run_time},
                {"callbacks", callbacks},
                {"jumps", jumps},
                {"foreign-jumps", foreign_jumps},
                {"fibres", fibres},
                {"stacks", stacks},
                {"tasks", tasks},
                {"signals", signals},
                {"hasty", hasty}};

    for (size_t i = 0; count > 1 && i < sizeof ways / sizeof *ways; i++)
        if (strcmp(arguments[1], ways[i].name) == 0)
            foreign_each(1, ways[i].run);
    return 0;
}
