#include "shared.h"

#include <setjmp.h>
#include <stdlib.h>
#include <ucontext.h>

#include "../tag-register.h"

#define BORROW(value)                                                 \
    do {                                                              \
        register long borrowed __asm__(TAG_REGISTER) = (long)(value); \
        __asm__ volatile("" : "+r"(borrowed));                        \
    } while (0)

static jmp_buf *protection;

void foreign_each(int times, void (*callback)(void))
{
    while (times--) {
        BORROW(times);
        callback();
    }
}

static __attribute__((noinline)) void descend(int depth, void (*callback)(void))
{
    volatile char frame[256] = {0};

    BORROW(0);
    if (depth)
        descend(depth - 1, callback);
    else
        callback();
    frame[0]++;
}

void foreign_protect(int depth, void (*callback)(void))
{
    jmp_buf *outer = protection;
    jmp_buf here;

    protection = &here;
    if (!setjmp(here))
        descend(depth, callback);
    protection = outer;
}

void foreign_fail(void)
{
    longjmp(*protection, 1);
}

struct foreign_stack {
    ucontext_t context;
    char memory[1 << 17];
};

struct foreign_stack *foreign_new_stack(void (*body)(void))
{
    struct foreign_stack *stack = calloc(1, sizeof *stack);

    BORROW(0);
    getcontext(&stack->context);
    stack->context.uc_stack = (stack_t){.ss_sp = stack->memory, .ss_size = sizeof stack->memory};
    if (body)
        makecontext(&stack->context, body, 0);
    return stack;
}

void foreign_change(struct foreign_stack *from, struct foreign_stack *to)
{
    swapcontext(&from->context, &to->context);
}
