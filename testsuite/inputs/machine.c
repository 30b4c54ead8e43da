/* An interpreter with no pragmas, for rules to tag.  Each place makes its own number of faults.  */
/* clang-format off */
#include "faults.h"

#define OP_PUSH 7
#define ARM(name) case name:

enum operation { ADD, SUBTRACT, NEGATE = 20, JUMP, CALL, RETURN, HALT };

static __attribute__((noinline)) void collect_young(void)
{
    distant_faults(1);
}

static inline void collect_old(void)
{
    inlined_faults(2);
}

static __attribute__((noipa)) void run(const int *code)
{
    for (;;) {
        const int op = *code++;
        switch (op & 0xff) {
        case OP_PUSH:
            distant_faults(4);
            collect_young();
            break;
        case ADD: /* Two labels, one arm.  */
        case SUBTRACT:
            inlined_faults(8);
            switch (*code) {
            case HALT:
                faults(16);
            }
            break;
        ARM(NEGATE)
            faults(32);
            collect_old();
            break;
        case JUMP:
        case CALL:
        case RETURN:
        case ':':
#pragma tagprof tag(opcode, "by pragma")
            faults(9);
            faults(13);
            break;
        default:
            faults(17);
            return;
        }
    }
}

#line 100 "grammar.y"
static __attribute__((noinline)) void helper(int count)
{
    faults(count);
}
#line 62 "machine.c"

static __attribute__((noipa)) void reduce(int rule)
{
    faults(20);
    if (rule == 1) {
#line 10 "grammar.y"
        helper(45);
#line 70 "machine.c"
    } else {
#line 20 "grammar.y"
        inlined_faults(50);
#line 74 "machine.c"
    }
}

#line 5 "one-each.idl"
static __attribute__((noinline)) void stub(void)
{
    faults(3);
}
#line 83 "machine.c"

int main(void)
{
    static const int code[] = {OP_PUSH, NEGATE, CALL, SUBTRACT, HALT};

    run(code);
    reduce(1);
    reduce(2);
    stub();
    return 0;
}
