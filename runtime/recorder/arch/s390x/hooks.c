/* Finding and hooking system calls.

   A call's instruction is shorter than a jump.  So the jump replaces a long instruction that leads
   straight to the call, and the trampoline has a copy of the code from there on.  Where there is no
   such instruction, it replaces several around the call.  */
#include "runtime/recorder/arch/hooks.h"

#include "lib/base/table.h"
#include "runtime/recorder/arch/s390x/instruction.h"

#include <linux/sched.h>

enum {
    MOST_MOVED = 8, /* Of the instructions before a call.  */
    LONGEST_FUNCTION = 1 << 20,
    ANY_NUMBER = UINT16_MAX
};

/* A function that may make system calls, and the hooking of one of those.  */
struct trampolines {
    struct hooking *hooking;
    byte_array *code;
    const uint8_t *text;
    uint64_t start;       /* Of the function, in the file.  */
    index_array offsets;  /* Of its instructions, and of its end.  */
    struct table targets; /* The offsets that it branches to.  */
    size_t unpatched;     /* The first instruction after those that were moved last.  */

    size_t call; /* These three number instructions.  */
    size_t first;
    size_t end;
};

static const uint8_t *instruction(const struct trampolines *made, size_t number)
{
    return made->text + made->offsets.items[number];
}

static uint64_t address_of(const struct trampolines *made, size_t number)
{
    return made->hooking->bias + made->start + made->offsets.items[number];
}

static void put_jump(struct trampolines *made, size_t number)
{
    put(made->code,
        relative(JUMP, ALWAYS, made->hooking->page + made->code->count, address_of(made, number)));
}

static void put_copies(struct trampolines *made, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        put_moved(made->code, made->hooking->page, instruction(made, i), address_of(made, i));
}

static void put_return(struct trampolines *made)
{
    put_copies(made, made->call + 1, made->end);
    put_jump(made, made->end);
}

static void put_system_call(struct trampolines *made)
{
    put_copies(made, made->call, made->call + 1);
    note_call_end(made->hooking, address_of(made, made->call + 1));
}

static void put_hook(struct trampolines *made, uint32_t number)
{
    put_hook_frame(made->code);
    put_hook_saves(made->code);
    put_constant(made->code, 1, address_of(made, made->call));
    put_access(made->code, STORE, 1, HOOK_VALUE, MACHINE_SP);
    put_hook_call(made->code, hook_in(made->code, 0), number);
}

/* A branch for land, on how REG compares with zero.  It leaves the condition code alone, as a
   system call does.  */
static size_t put_sign_test(byte_array *code, unsigned reg, enum condition condition)
{
    put(code, 0xec000000007cULL | (uint64_t)(reg << 4 | condition) << 32); /* cgij */
    return code->count - 6;
}

static void put_birth(struct trampolines *made, uint32_t flags)
{
    put_system_call(made);

    const size_t parent = put_sign_test(made->code, MACHINE_RESULT, IF_UNEQUAL);
    put(made->code, wide(LOAD_LOW, MACHINE_FIRST_ARGUMENT, flags));
    put_hook(made, SYS_clone);
    put(made->code, wide(LOAD_LOW, MACHINE_RESULT, 0));
    land(made->code, parent);
    put_return(made);
}

/* Makes the birth that has FLAGS, if those of the call with that NUMBER have the bit TESTED, or if
   they lack it.  clone has them second.  */
static void put_birth_if(struct trampolines *made, uint32_t number, uint32_t tested, bool is_set,
                         uint32_t flags)
{
    byte_array *code = made->code;

    if (number == SYS_clone3)
        put_access(code, LOAD, 1, 0, MACHINE_FIRST_ARGUMENT);
    put_long(code, SHIFT_LEFT, 1, number == SYS_clone3 ? 1 : MACHINE_SECOND_ARGUMENT,
             __builtin_clzll(tested), 0);

    const size_t other = put_sign_test(code, 1, is_set ? IF_NOT_LESS : IF_LESS);
    put_access(code, LOAD, 1, SPILL_SLOT, MACHINE_SP);
    put_birth(made, flags);
    land(code, other);
}

/* The child has another stack, and its parent's arguments may be gone.  So each kind of child has a
   copy of the system call, and is known by where it starts.  */
static void put_clone(struct trampolines *made, uint32_t number)
{
    if (number == SYS_fork || number == SYS_vfork) {
        put_birth(made, number == SYS_fork ? 0 : CLONE_VM | CLONE_VFORK);
        return;
    }
    put_access(made->code, STORE, 1, SPILL_SLOT, MACHINE_SP);
    put_birth_if(made, number, CLONE_VM, false, 0);
    put_birth_if(made, number, CLONE_VFORK, true, CLONE_VM | CLONE_VFORK);
    put_birth_if(made, number, CLONE_SETTLS, true, CLONE_VM | CLONE_SETTLS);
    put_access(made->code, LOAD, 1, SPILL_SLOT, MACHINE_SP);
    put_birth(made, CLONE_VM);
}

static void put_call(struct trampolines *made, uint32_t number)
{
    const enum hook_style style = hook_style_of(number, made->hooking->sets);

    if (style == HOOK_IN_CHILD) {
        put_clone(made, number);
        return;
    }
    put_hook(made, number);
    if (style == HOOK_BEFORE)
        put_system_call(made);
    put_return(made);
}

/* For syscall(2).  The others go back to make their calls in the usual place, where they can be
   unwound.  */
static void put_any_call(struct trampolines *made)
{
    for (size_t i = 0; i < COUNT_OF(hooked_calls); i++) {
        if (!hooked_calls[i].is_made_by_number || !(hooked_calls[i].set & made->hooking->sets))
            continue;
        put(made->code, wide(COMPARE_UNSIGNED, 1, hooked_calls[i].number));

        const size_t other = put_onward(made->code, IF_UNEQUAL);
        put_call(made, hooked_calls[i].number);
        land(made->code, other);
    }
    put_jump(made, made->call);
}

static bool is_target(const struct trampolines *made, size_t number)
{
    return table_find(&made->targets, &made->offsets.items[number], sizeof(uint32_t)) != NO_INDEX;
}

/* Whether that instruction can be moved, and is the only way to the next.  */
static bool leads_on(const struct trampolines *made, size_t number)
{
    const uint8_t *code = instruction(made, number);

    return !is_target(made, number + 1) && !is_call(code) && branch_mask(code) != ALWAYS &&
           (code[0] != SYSTEM_CALL || number == made->call);
}

/* The number of the system call, which if it is large is loaded into r1 shortly before; or
   ANY_NUMBER in syscall(2); or 0.  */
static uint32_t number_of_call(const struct trampolines *made)
{
    static const uint8_t from_first_argument[] = {0xb9, 0x04, 0, 0x12}; /* lgr r1, r2 */
    const uint8_t small = instruction(made, made->call)[1];

    for (size_t i = made->call;
         !small && i && made->call - i < MOST_MOVED && leads_on(made, i - 1);) {
        const uint8_t *code = instruction(made, --i);

        if (size_of(code) == 4 && memcmp(code, from_first_argument, 4) == 0)
            return i == 1 ? ANY_NUMBER : 0;
        if (code[0] == 0xa7 && code[1] == 0x19) /* lghi r1 */
            return (uint32_t)code[2] << 8 | code[3];
        if ((code[0] == 0xb9 ? code[3] : code[1]) >> 4 == 1) /* It may write r1.  */
            return 0;
    }
    return small;
}

/* Chooses the instructions to move.  */
static bool choose_window(struct trampolines *made)
{
    size_t earliest = made->call;

    made->end = made->call + 1;
    while (earliest > made->unpatched && made->call - earliest < MOST_MOVED &&
           leads_on(made, earliest - 1)) {
        made->first = --earliest;
        if (size_of(instruction(made, earliest)) == JUMP_SIZE)
            return true;
    }

    const uint32_t *offsets = made->offsets.items;
    for (made->first = made->call; offsets[made->end] - offsets[made->first] < JUMP_SIZE;) {
        if (made->first > earliest)
            made->first--;
        else if (made->end + 1 < made->offsets.count && leads_on(made, made->end - 1) &&
                 !is_call(instruction(made, made->end)) &&
                 instruction(made, made->end)[0] != SYSTEM_CALL)
            made->end++;
        else
            return false;
    }
    return true;
}

static void hook_call(struct trampolines *made)
{
    struct hooking *hooking = made->hooking;
    const uint32_t number = number_of_call(made);

    if ((number != ANY_NUMBER && !hook_style_of(number, hooking->sets)) || !choose_window(made))
        return;

    const uint64_t patched = address_of(made, made->first);
    const bool spans = size_of(instruction(made, made->first)) < JUMP_SIZE;
    if (!is_in_reach(patched, hooking->page) || (spans && number == ANY_NUMBER))
        return;
    hooking->spans_instructions |= spans;
    array_push(&hooking->patches,
               patch_of(patched - hooking->bias,
                        relative(JUMP, ALWAYS, patched, hooking->page + made->code->count)));
    put_copies(made, made->first, made->call);
    if (number == ANY_NUMBER)
        put_any_call(made);
    else
        put_call(made, number);
    made->unpatched = made->end;
}

static void hook_function(struct hooking *hooking, uint64_t start, size_t size)
{
    struct trampolines made = {hooking, hooking->code, binary_bytes(hooking->binary, start, size),
                               .start = start};
    uint32_t at = 0;

    if (!made.text || !memchr(made.text, SYSTEM_CALL, size))
        return;
    for (; at < size && size_of(made.text + at) <= size - at; at += size_of(made.text + at)) {
        array_push(&made.offsets, at);
        if (branch_mask(made.text + at) && distance_size(made.text + at))
            table_intern(&made.targets, &(uint32_t){at + (uint32_t)distance_of(made.text + at)},
                         sizeof at);
    }
    array_push(&made.offsets, at);
    for (; made.call + 1 < made.offsets.count; made.call++)
        if (instruction(&made, made.call)[0] == SYSTEM_CALL)
            hook_call(&made);
    array_free(&made.offsets);
    table_free(&made.targets);
}

/* Only from a function's start can its instructions be told apart.  */
void arch_hook_system_calls(struct hooking *hooking)
{
    const number_array *starts = binary_functions(hooking->binary);
    GElf_Shdr text;

    if (!binary_section(hooking->binary, ".text", &text))
        return;
    ARRAY_EACH (start, starts) {
        const uint64_t text_end = text.sh_addr + text.sh_size;
        const uint64_t end =
            start < array_last(starts) && start[1] < text_end ? start[1] : text_end;

        if (*start >= text.sh_addr && end - *start < LONGEST_FUNCTION)
            hook_function(hooking, *start, end - *start);
    }
}
