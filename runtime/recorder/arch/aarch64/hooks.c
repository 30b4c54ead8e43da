/* Finding and hooking system calls.  */
#include "runtime/recorder/arch/hooks.h"

#include "runtime/recorder/arch/aarch64/instruction.h"

#include <linux/sched.h>

/* How many instructions before a system call its number may be loaded.  */
enum {
    NUMBER_REACH = 24
};

struct trampolines {
    struct hooking *hooking;
    byte_array *code;
    uint64_t site; /* Of the system call being hooked.  */
};

static uint64_t here(const struct trampolines *made)
{
    return made->hooking->page + made->code->count;
}

static void put(struct trampolines *made, uint32_t instruction)
{
    put_fixed(made->code, instruction, INSTRUCTION_SIZE);
}

static void put_return(struct trampolines *made)
{
    put(made, branch(BRANCH, here(made), made->site + INSTRUCTION_SIZE));
}

static void put_system_call(struct trampolines *made)
{
    put(made, SYSTEM_CALL);
    note_call_end(made->hooking, made->site + INSTRUCTION_SIZE);
}

/* See machine_hook for what this leaves on the stack.  It changes no register.  */
static void put_hook_call(struct trampolines *made, uint32_t number)
{
    put(made, 0xa9be7bf0); /* stp x16, x30, [sp, -32]! */
    for (unsigned part = 0; part < 4; part++)
        put(made, move_part(IP0, made->site, part));
    put(made, move_part(30, number, 0));
    put(made, 0xa9017bf0); /* stp x16, x30, [sp, 16] */
    /* ldr x16, from the page's first word */
    put(made, 0x58000010 |
                  ((uint32_t)(made->hooking->page - here(made)) / INSTRUCTION_SIZE & 0x7ffff) << 5);
    put(made, 0xd63f0200); /* blr x16 */
    put(made, 0xa8c27bf0); /* ldp x16, x30, [sp], 32 */
}

static void put_birth(struct trampolines *made, uint32_t flags)
{
    put(made, 0xf84107f0); /* ldr x16, [sp], 16 */
    put_system_call(made);
    put(made, 0xb4000040); /* cbz x0, past the next: the parent goes straight on */
    put_return(made);
    put(made, move_part(0, flags, 0));
    put(made, move_part(0, flags, 1));
    put_hook_call(made, SYS_clone);
    put(made, move_part(0, 0, 0));
    put_return(made);
}

/* Makes the birth that has FLAGS, if x16 has the bit TESTED, or if it lacks it.  */
static void put_birth_if(struct trampolines *made, uint32_t tested, bool is_set, uint32_t flags)
{
    const size_t start = made->code->count;

    put(made, 0);
    put_birth(made, flags);

    /* tbz or tbnz */
    const uint32_t skip = (is_set ? 0x36000000 : 0x37000000) |
                          (uint32_t)__builtin_ctz(tested) << 19 |
                          (uint32_t)(made->code->count - start) / INSTRUCTION_SIZE << 5 | IP0;
    memcpy(made->code->items + start, &skip, sizeof skip);
}

/* The result replaces the flags, and the child has another stack.  So each kind of child has a
   copy of the system call, and is known by where it starts.  */
static void put_clone(struct trampolines *made, uint32_t number)
{
    put(made, 0xf81f0ff0);                                    /* str x16, [sp, -16]! */
    put(made, number == SYS_clone ? 0xaa0003f0 : 0xf9400010); /* x16 = x0, or what it points to */
    put_birth_if(made, CLONE_VM, false, 0);
    put_birth_if(made, CLONE_VFORK, true, CLONE_VM | CLONE_VFORK);
    put_birth_if(made, CLONE_SETTLS, true, CLONE_VM | CLONE_SETTLS);
    put_birth(made, CLONE_VM);
}

#define LAST_MOVE 0xaa0703e6 /* In syscall(2): mov x6, x7.  */

enum {
    ANY_NUMBER = UINT16_MAX
};

/* The number that the system call at offset CALL makes, if it is loaded shortly before; or
   ANY_NUMBER in syscall(2); or 0.  */
static uint32_t number_of_call(const uint8_t *code, size_t call)
{
    for (size_t back = 1; back <= NUMBER_REACH && back * INSTRUCTION_SIZE <= call; back++) {
        const uint32_t instruction = instruction_at(code + call - back * INSTRUCTION_SIZE);
        const bool is_store = (instruction & 0x0a400000) == 0x08000000;

        if (instruction == SYSTEM_CALL || (instruction & ~BRANCH_DISTANCE) == BRANCH)
            break;
        if (instruction == 0x2a0003e8) /* mov w8, w0 */
            return ANY_NUMBER;
        if ((instruction & 0x1f) == 8 && !is_store) /* It may write x8.  */
            return (instruction & 0x7fe00000) == 0x52800000 ? instruction >> 5 & 0xffff : 0;
    }
    return 0;
}

static void put_call(struct trampolines *made, uint32_t number)
{
    const enum hook_style style = hook_style_of(number, made->hooking->sets);

    if (style == HOOK_IN_CHILD) {
        put_clone(made, number);
        return;
    }
    if (style != HOOK_NONE)
        put_hook_call(made, number);
    if (style != HOOK_INSTEAD)
        put_system_call(made);
    put_return(made);
}

/* The others go back to make their calls in the usual place, where they can be unwound.  */
static void put_any_call(struct trampolines *made)
{
    for (size_t i = 0; i < COUNT_OF(hooked_calls); i++) {
        if (!hooked_calls[i].is_made_by_number || !(hooked_calls[i].set & made->hooking->sets))
            continue;
        put(made, 0x7100011f | hooked_calls[i].number << 10); /* cmp w8, number */

        const size_t start = made->code->count;
        put(made, 0);
        put(made, LAST_MOVE);
        put_call(made, hooked_calls[i].number);

        const uint32_t skip = 0x54000001 | (uint32_t)(made->code->count - start) / INSTRUCTION_SIZE
                                               << 5; /* b.ne */
        memcpy(made->code->items + start, &skip, sizeof skip);
    }
    put(made, LAST_MOVE);
    put(made, branch(BRANCH, here(made), made->site));
}

void arch_hook_system_calls(struct hooking *hooking)
{
    struct trampolines made = {hooking, hooking->code, 0};
    GElf_Shdr text;

    /* The segment has constants too, which may look like anything.  */
    const uint8_t *bytes = binary_section(hooking->binary, ".text", &text)
                               ? binary_bytes(hooking->binary, text.sh_addr, text.sh_size)
                               : NULL;
    for (size_t at = INSTRUCTION_SIZE; bytes && at + INSTRUCTION_SIZE <= text.sh_size;
         at += INSTRUCTION_SIZE) {
        const uint32_t number =
            instruction_at(bytes + at) == SYSTEM_CALL ? number_of_call(bytes, at) : 0;
        const bool is_any =
            number == ANY_NUMBER && instruction_at(bytes + at - INSTRUCTION_SIZE) == LAST_MOVE;
        const uint64_t patched = text.sh_addr + at - (is_any ? INSTRUCTION_SIZE : 0);

        made.site = hooking->bias + text.sh_addr + at;
        if ((!is_any && !hook_style_of(number, hooking->sets)) ||
            !is_in_reach(made.site, hooking->page) ||
            !is_in_reach(made.site, hooking->page + STUB_PAGE))
            continue;

        const uint32_t diversion = branch(BRANCH, hooking->bias + patched, here(&made));
        if (is_any)
            put_any_call(&made);
        else
            put_call(&made, number);
        array_push(&hooking->patches, {patched, {.size = INSTRUCTION_SIZE}});
        memcpy(array_last(&hooking->patches)->content.bytes, &diversion, INSTRUCTION_SIZE);
    }
}
