/* Finding and hooking the system calls that start and end threads and processes.  */
#include "runtime/recorder/arch/arch.h"

#include "runtime/recorder/arch/aarch64/instruction.h"

#include <linux/sched.h>
#include <sys/syscall.h>

/* How many instructions before a system call its number may be loaded.  */
enum {
    NUMBER_REACH = 12
};

struct hooking {
    uint64_t page;
    byte_array *code;
    uint64_t site; /* Of the system call being hooked.  */
};

static uint64_t here(const struct hooking *hooking)
{
    return hooking->page + hooking->code->count;
}

static void put(struct hooking *hooking, uint32_t instruction)
{
    put_fixed(hooking->code, instruction, INSTRUCTION_SIZE);
}

static void put_return(struct hooking *hooking)
{
    put(hooking, branch(BRANCH, here(hooking), hooking->site + INSTRUCTION_SIZE));
}

/* See machine_hook for what this leaves on the stack.  It changes no register.  */
static void put_hook_call(struct hooking *hooking, uint32_t number)
{
    put(hooking, 0xa9be7bf0); /* stp x16, x30, [sp, -32]! */
    for (unsigned part = 0; part < 4; part++)
        put(hooking, move_part(IP0, hooking->site, part));
    put(hooking, move_part(30, number, 0));
    put(hooking, 0xa9017bf0); /* stp x16, x30, [sp, 16] */
    /* ldr x16, from the page's first word */
    put(hooking,
        0x58000010 | ((uint32_t)(hooking->page - here(hooking)) / INSTRUCTION_SIZE & 0x7ffff) << 5);
    put(hooking, 0xd63f0200); /* blr x16 */
    put(hooking, 0xa8c27bf0); /* ldp x16, x30, [sp], 32 */
}

static void put_birth(struct hooking *hooking, uint32_t flags)
{
    put(hooking, 0xf84107f0); /* ldr x16, [sp], 16 */
    put(hooking, SYSTEM_CALL);
    put(hooking, 0xb4000040); /* cbz x0, past the next: the parent goes straight on */
    put_return(hooking);
    put(hooking, move_part(0, flags, 0));
    put(hooking, move_part(0, flags, 1));
    put_hook_call(hooking, SYS_clone);
    put(hooking, move_part(0, 0, 0));
    put_return(hooking);
}

/* Makes the birth that has FLAGS, if x16 has the bit TESTED, or if it lacks it.  */
static void put_birth_if(struct hooking *hooking, uint32_t tested, bool is_set, uint32_t flags)
{
    const size_t start = hooking->code->count;

    put(hooking, 0);
    put_birth(hooking, flags);

    /* tbz or tbnz */
    const uint32_t skip = (is_set ? 0x36000000 : 0x37000000) |
                          (uint32_t)__builtin_ctz(tested) << 19 |
                          (uint32_t)(hooking->code->count - start) / INSTRUCTION_SIZE << 5 | IP0;
    memcpy(hooking->code->items + start, &skip, sizeof skip);
}

/* The result replaces the flags, and the child has another stack.  So each kind of child has a
   copy of the system call, and is known by where it starts.  */
static void put_clone(struct hooking *hooking, uint32_t number)
{
    put(hooking, 0xf81f0ff0); /* str x16, [sp, -16]! */
    put(hooking,
        number == SYS_clone ? 0xaa0003f0 : 0xf9400010); /* x16 = x0, or what it points to */
    put_birth_if(hooking, CLONE_VM, false, 0);
    put_birth_if(hooking, CLONE_VFORK, true, CLONE_VM | CLONE_VFORK);
    put_birth_if(hooking, CLONE_SETTLS, true, CLONE_VM | CLONE_SETTLS);
    put_birth(hooking, CLONE_VM);
}

/* The number that the system call at offset CALL makes, if it is loaded shortly before; or 0.  */
static uint32_t number_of_call(const uint8_t *code, size_t call)
{
    for (size_t back = 1; back <= NUMBER_REACH && back * INSTRUCTION_SIZE <= call; back++) {
        const uint32_t instruction = instruction_at(code + call - back * INSTRUCTION_SIZE);
        if (instruction == SYSTEM_CALL || (instruction & ~BRANCH_DISTANCE) == BRANCH)
            break;
        if ((instruction & 0x1f) == 8) /* It may write x8.  */
            return (instruction & 0x7fe00000) == 0x52800000 ? instruction >> 5 & 0xffff : 0;
    }
    return 0;
}

static bool put_trampoline(struct hooking *hooking, uint32_t number)
{
    if (number == SYS_clone || number == SYS_clone3) {
        put_clone(hooking, number);
    } else if (number == SYS_exit || number == SYS_exit_group || number == SYS_execve ||
               number == SYS_execveat) {
        put_hook_call(hooking, number);
        put(hooking, SYSTEM_CALL);
        put_return(hooking);
    } else {
        return false;
    }
    return true;
}

void arch_hook_system_calls(struct binary *binary, uint64_t bias, uint64_t page, uint64_t hook,
                            byte_array *code, patch_array *patches)
{
    struct hooking hooking = {page, code, 0};
    GElf_Shdr text;

    /* The segment has constants too, which may look like anything.  */
    const uint8_t *bytes = binary_section(binary, ".text", &text)
                               ? binary_bytes(binary, text.sh_addr, text.sh_size)
                               : NULL;
    put_fixed(code, hook, 8);
    for (size_t at = 0; bytes && at + INSTRUCTION_SIZE <= text.sh_size; at += INSTRUCTION_SIZE) {
        if (instruction_at(bytes + at) != SYSTEM_CALL)
            continue;
        hooking.site = bias + text.sh_addr + at;

        const uint32_t diversion = branch(BRANCH, hooking.site, here(&hooking));
        if (is_in_reach(hooking.site, page) && is_in_reach(hooking.site, page + STUB_PAGE) &&
            put_trampoline(&hooking, number_of_call(bytes, at))) {
            array_push(patches, {text.sh_addr + at, {.size = INSTRUCTION_SIZE}});
            memcpy(array_last(patches)->content.bytes, &diversion, INSTRUCTION_SIZE);
        }
    }
}
