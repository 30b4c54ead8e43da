/* Finding and hooking system calls.

   The C library loads a call's number and then chooses between two instructions, sc and scv.  So
   this follows the code from each such load, and a trampoline looks at the number again.  It may
   change what either instruction may: r0, r4 to r12, cr0 and the count register.  */
#include "runtime/recorder/arch/hooks.h"

#include "lib/base/table.h"
#include "runtime/recorder/arch/ppc64le/instruction.h"

#include <linux/sched.h>

enum {
    NUMBER_REACH = 48, /* How many instructions are followed from a load.  */
    ARGUMENT_MOVES = 6 /* In syscall(2), after that of the number.  */
};

#define PLAIN_CALL 0x44000002U /* sc, which flags an error in cr0.  */

struct trampolines {
    struct hooking *hooking;
    byte_array *code;
    const uint8_t *text;
    GElf_Shdr header; /* Of the text.  */
    uint64_t site;    /* Of the system call being hooked, in the process.  */
    uint32_t call;    /* Its instruction.  */
};

static uint64_t here(const struct trampolines *made)
{
    return made->hooking->page + made->code->count;
}

static void put_return(struct trampolines *made)
{
    put(made->code, branch(here(made), made->site + INSTRUCTION_SIZE));
}

static void put_system_call(struct trampolines *made)
{
    put(made->code, made->call);
    note_call_end(made->hooking, made->site + INSTRUCTION_SIZE);
}

static void put_hook(struct trampolines *made, uint32_t number)
{
    put_hook_frame(made->code);
    put_hook_saves(made->code);
    put_constant(made->code, R11, made->site);
    put_store(made->code, R11, HOOK_VALUE, MACHINE_SP);
    put_hook_call(made->code, hook_in(made->code, 0), number);
}

/* The test for the child leaves cr0 as the call set it.  */
static void put_birth(struct trampolines *made, uint32_t flags)
{
    put_system_call(made);
    put(made->code, with_immediate(ADD_IMMEDIATE, R12, MACHINE_RESULT, 1));
    put(made->code, TO_COUNT | R12 << 21);

    const size_t child = put_onward(made->code, IF_COUNTED_OUT);
    put_return(made);
    land(made->code, child);
    put_word(made->code, MACHINE_FIRST_ARGUMENT, flags);
    put_hook(made, SYS_clone);
    put(made->code, with_immediate(ADD_IMMEDIATE, MACHINE_RESULT, 0, 0));
    put_return(made);
}

/* Makes the birth that has FLAGS, if r11 has the bit TESTED, or if it lacks it.  */
static void put_birth_if(struct trampolines *made, uint32_t tested, bool is_set, uint32_t flags)
{
    put(made->code, tested >> 16 ? with_immediate(TEST_SHIFTED, R11, R12, tested >> 16)
                                 : with_immediate(TEST_IMMEDIATE, R11, R12, tested));

    const size_t other = put_onward(made->code, is_set ? IF_EQUAL : IF_UNEQUAL);
    put_birth(made, flags);
    land(made->code, other);
}

/* The result replaces the flags, and the child has another stack.  So each kind of child has a
   copy of the system call, and is known by where it starts.  */
static void put_clone(struct trampolines *made, uint32_t number)
{
    if (number == SYS_fork || number == SYS_vfork) {
        put_birth(made, number == SYS_fork ? 0 : CLONE_VM | CLONE_VFORK);
        return;
    }
    put(made->code, number == SYS_clone ? move(R11, MACHINE_FIRST_ARGUMENT)
                                        : with_immediate(LOAD, R11, MACHINE_FIRST_ARGUMENT, 0));
    put_birth_if(made, CLONE_VM, false, 0);
    put_birth_if(made, CLONE_VFORK, true, CLONE_VM | CLONE_VFORK);
    put_birth_if(made, CLONE_SETTLS, true, CLONE_VM | CLONE_SETTLS);
    put_birth(made, CLONE_VM);
}

/* Turns the agent's result into what sc would have left.  */
static void put_error_flag(byte_array *code)
{
    put(code, with_immediate(ADD_IMMEDIATE, R12, 0, (uint64_t)-4096));
    put(code, 0x7c236040); /* cmpld r3, r12 */
    put(code, 0x4c610b82); /* crmove so, gt */
    put(code, branch_if(IF_NOT_GREATER, 0, 2ULL * INSTRUCTION_SIZE));
    put(code, 0x7c6300d0); /* neg r3, r3 */
}

/* Goes on past this if r0 has another NUMBER.  */
static void put_call(struct trampolines *made, uint32_t number)
{
    const enum hook_style style = hook_style_of(number, made->hooking->sets);

    put(made->code, with_immediate(COMPARE_IMMEDIATE, 0, 0, number));

    const size_t other = put_onward(made->code, IF_UNEQUAL);
    if (style == HOOK_IN_CHILD) {
        put_clone(made, number);
    } else {
        put_hook(made, number);
        if (style == HOOK_BEFORE)
            put_system_call(made);
        else if (made->call == PLAIN_CALL)
            put_error_flag(made->code);
        put_return(made);
    }
    land(made->code, other);
}

/* The offsets of the system calls that the instruction after START leads to, with r0 as it is.  */
static index_array calls_after(const struct trampolines *made, uint32_t start)
{
    index_array calls = {0};
    struct table seen = {0};

    table_intern(&seen, &(uint32_t){start + INSTRUCTION_SIZE}, sizeof start);
    for (uint32_t i = 0; i < table_count(&seen) && i < NUMBER_REACH; i++) {
        const uint32_t at = *(const uint32_t *)table_key(&seen, i);
        const uint32_t word = at < made->header.sh_size ? instruction_at(made->text + at) : RETURN;
        const bool jumps = opcode_of(word) == BRANCH || opcode_of(word) == BRANCH_IF;

        if (machine_is_system_call(word))
            array_push(&calls, at);
        if (machine_is_system_call(word) || word == RETURN || (jumps && (word & LINKS)) ||
            word == with_immediate(ADD_IMMEDIATE, 0, 0, word))
            continue;
        if (jumps)
            table_intern(&seen, &(uint32_t){at + (uint32_t)distance_of(word)}, sizeof at);
        if (opcode_of(word) != BRANCH)
            table_intern(&seen, &(uint32_t){at + INSTRUCTION_SIZE}, sizeof at);
    }
    table_free(&seen);
    return calls;
}

/* Starts a trampoline for the system call at offset CALL, with a patch at offset PATCHED.  */
static bool begin_trampoline(struct trampolines *made, uint32_t call, uint32_t patched)
{
    struct hooking *hooking = made->hooking;
    const uint64_t address = made->header.sh_addr + patched;

    made->site = hooking->bias + made->header.sh_addr + call;
    made->call = instruction_at(made->text + call);
    if (!is_in_reach(made->site, hooking->page) ||
        !is_in_reach(made->site, hooking->page + MACHINE_HOOK_ROOM))
        return false;
    array_push(&hooking->patches, patch_of(address, branch(hooking->bias + address, here(made))));
    return true;
}

/* For syscall(2), whose last move of an argument is at offset LAST.  The other calls go back to be
   made in the usual place, where they can be unwound.  */
static void hook_any_call(struct trampolines *made, uint32_t last)
{
    index_array calls = calls_after(made, last);

    ARRAY_EACH (call, &calls) {
        if (instruction_at(made->text + *call) != PLAIN_CALL ||
            !begin_trampoline(made, *call, last))
            continue;
        put(made->code, instruction_at(made->text + last));
        for (size_t i = 0; i < COUNT_OF(hooked_calls); i++)
            if (hooked_calls[i].is_made_by_number && (hooked_calls[i].set & made->hooking->sets))
                put_call(made, hooked_calls[i].number);
        put(made->code, branch(here(made), made->site - *call + last + INSTRUCTION_SIZE));
    }
    array_free(&calls);
}

static bool starts_any_call(const struct trampolines *made, uint32_t at)
{
    if (at + (ARGUMENT_MOVES + 1) * INSTRUCTION_SIZE > made->header.sh_size)
        return false;
    for (unsigned i = 0; i <= ARGUMENT_MOVES; i++)
        if (instruction_at(made->text + at + (size_t)i * INSTRUCTION_SIZE) !=
            move(i ? MACHINE_FIRST_ARGUMENT + i - 1 : 0, MACHINE_FIRST_ARGUMENT + i))
            return false;
    return true;
}

/* Adds to NUMBERS, for each system call's offset, a bit for the one of hooked_calls that the
   instruction at offset AT loads.  */
static void follow_number(const struct trampolines *made, uint32_t at, struct table *numbers)
{
    const uint32_t word = instruction_at(made->text + at);

    for (size_t i = 0; word >> 16 == ADD_IMMEDIATE << 10 && i < COUNT_OF(hooked_calls); i++) {
        if (hooked_calls[i].number != (uint16_t)word ||
            !hook_style_of(hooked_calls[i].number, made->hooking->sets))
            continue;

        index_array calls = calls_after(made, at);
        ARRAY_EACH (call, &calls)
            *TABLE_GET(numbers, *call, uint32_t) |= 1U << i;
        array_free(&calls);
    }
}

void arch_hook_system_calls(struct hooking *hooking)
{
    struct trampolines made = {.hooking = hooking, .code = hooking->code};
    struct table numbers = {0};

    /* The segment has constants too, which may look like anything.  */
    if (binary_section(hooking->binary, ".text", &made.header))
        made.text = binary_bytes(hooking->binary, made.header.sh_addr, made.header.sh_size);
    made.header.sh_size -= made.header.sh_size % INSTRUCTION_SIZE;
    for (uint32_t at = 0; made.text && at < made.header.sh_size; at += INSTRUCTION_SIZE) {
        follow_number(&made, at, &numbers);
        if (starts_any_call(&made, at))
            hook_any_call(&made, at + ARGUMENT_MOVES * INSTRUCTION_SIZE);
    }
    for (uint32_t each = 0; each < table_count(&numbers); each++) {
        const uint32_t call = *(const uint32_t *)table_key(&numbers, each);

        if (!begin_trampoline(&made, call, call))
            continue;
        for (size_t i = 0; i < COUNT_OF(hooked_calls); i++)
            if (*(const uint32_t *)table_value(&numbers, each) >> i & 1)
                put_call(&made, hooked_calls[i].number);
        put(made.code, made.call);
        put_return(&made);
    }
    table_free(&numbers);
}
