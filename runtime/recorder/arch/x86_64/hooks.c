/* Finding and hooking the system calls that start and end threads and processes, and the one by
   which a program takes the gs base for itself.  */
#include "runtime/recorder/arch/arch.h"

#include "runtime/recorder/arch/x86_64/instruction.h"

#include <emmintrin.h>
#include <sys/syscall.h>

enum {
    MOVE_TO_EAX = 0xb8, /* And the next seven, to the other registers.  */
    MOVE_SIZE = JUMP_SIZE,
    /* How far _exit may load its system call's number from its start, and ahead of the call.  */
    EXIT_REACH = 48,
};

static const uint8_t system_call[] = {0x0f, 0x05};

/* The start of the function around ADDRESS, if an instruction of it starts there; or 0.  */
static uint64_t function_with_instruction(struct binary *binary, uint64_t address)
{
    uint64_t start = 0;

    ARRAY_EACH (function, binary_functions(binary))
        if ((uint64_t)function->start <= address)
            start = (uint64_t)function->start;

    const uint8_t *code = start ? binary_bytes(binary, start, address - start) : NULL;
    ZydisDecodedInstruction instruction;
    for (uint64_t at = start; code && at < address; at += instruction.length)
        if (!decode(code + (at - start), address - at, &instruction))
            return 0;
    return code ? start : 0;
}

static bool starts_task(uint32_t number)
{
    return number == SYS_clone || number == SYS_clone3 || number == SYS_fork || number == SYS_vfork;
}

static bool needs_warning(uint32_t number)
{
    return number == SYS_exit || number == SYS_exit_group || number == SYS_execve ||
           number == SYS_execveat || number == SYS_arch_prctl;
}

struct hooking {
    struct binary *binary;
    uint64_t bias;
    uint64_t page;
    byte_array *code;
    patch_array *patches;
};

/* An instruction that ends in the distance from its end to DESTINATION.  */
static void put_relative(struct hooking *hooking, const char *opcode, uint64_t destination)
{
    put_bytes(hooking->code, opcode, strlen(opcode));
    put_fixed(hooking->code, destination - (hooking->page + hooking->code->count + 4), 4);
}

/* See machine_hook for what this leaves on the stack.  It changes no register and no flag.  */
static void put_hook_call(struct hooking *hooking, uint64_t address, uint32_t number)
{
    byte_array *code = hooking->code;

    put_bytes(code, "\x48\x8d\x64\x24\x80", 5); /* lea -128(%rsp), %rsp */
    put_bytes(code, "\x68", 1);                 /* push $low */
    put_fixed(code, address, 4);
    put_bytes(code, "\xc7\x44\x24\x04", 4); /* movl $high, 4(%rsp) */
    put_fixed(code, address >> 32, 4);
    put_bytes(code, "\x68", 1); /* push $number */
    put_fixed(code, number, 4);
    put_relative(hooking, "\xff\x15", hooking->page);       /* call *hook(%rip) */
    put_bytes(code, "\x48\x8d\xa4\x24\x90\x00\x00\x00", 8); /* lea 144(%rsp), %rsp */
}

/* Replaces a move before a system call with a jump to a new trampoline.  That is one whole
   instruction, so no other jump can land inside the patch.  Returns its address in the process.  */
static uint64_t divert(struct hooking *hooking, uint64_t address)
{
    const uint64_t site = hooking->bias + address;
    struct code_patch patch = {address, {0, MOVE_SIZE, {JUMP}}};

    set_target(patch.content.bytes + MOVE_SIZE, site + MOVE_SIZE,
               hooking->page + hooking->code->count);
    array_push(hooking->patches, patch);
    return site;
}

/* In syscall(2), whose last move is that of its sixth argument.  */
static void hook_any_number(struct hooking *hooking, uint64_t address, const uint8_t *move)
{
    const uint64_t site = divert(hooking, address);

    put_bytes(hooking->code, move, MOVE_SIZE);
    put_bytes(hooking->code, "\x3d", 1); /* cmp $number, %eax */
    put_fixed(hooking->code, SYS_arch_prctl, 4);
    put_relative(hooking, "\x0f\x85", site + MOVE_SIZE);
    put_hook_call(hooking, site, SYS_arch_prctl);
    put_relative(hooking, "\xe9", site + MOVE_SIZE);
}

/* MOVE loads the system call's NUMBER, DISTANCE bytes before it.  */
static void hook(struct hooking *hooking, uint64_t address, const uint8_t *move, uint32_t number,
                 size_t distance)
{
    byte_array *code = hooking->code;
    const uint64_t site = divert(hooking, address);

    if (starts_task(number)) {
        const uint64_t after = site + distance + sizeof system_call;
        put_bytes(code, move, distance + sizeof system_call);
        put_bytes(code, "\x48\x85\xc0", 3);       /* test %rax, %rax */
        put_relative(hooking, "\x0f\x85", after); /* jnz: the parent goes straight on */
        put_hook_call(hooking, site, number);
        put_relative(hooking, "\xe9", after);
    } else {
        put_hook_call(hooking, site, number);
        put_bytes(code, move, MOVE_SIZE);
        put_relative(hooking, "\xe9", site + MOVE_SIZE);
    }
}

/* Whether it sets a register other than eax, from a constant or a register.  */
static bool sets_argument(const ZydisDecodedInstruction *instruction)
{
    const uint8_t opcode = instruction->opcode;

    if (instruction->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT)
        return false;
    if ((opcode & ~7) == MOVE_TO_EAX)
        return opcode != MOVE_TO_EAX || instruction->raw.rex.B;
    return (opcode == 0x89 || opcode == 0x31) && instruction->raw.modrm.mod == 3 && /* mov, xor */
           (instruction->raw.modrm.rm != 0 || instruction->raw.rex.B);
}

static bool only_moves_arguments(const uint8_t *at, const uint8_t *end)
{
    ZydisDecodedInstruction instruction;

    for (; at < end; at += instruction.length)
        if (!decode(at, (size_t)(end - at), &instruction) || !sets_argument(&instruction))
            return false;
    return true;
}

/* Whether the instruction before CALL copies to eax the register that MOVE loads.  */
static bool passes_to_eax(const uint8_t *move, const uint8_t *call)
{
    return call[-2] == 0x89 && call[-1] == (0xc0 | (move[0] & 7) << 3);
}

/* Hooks the system call at offset CALL of a segment's CODE, if it is one of those wanted.  */
static void examine_system_call(struct hooking *hooking, const uint8_t *code, uint64_t start,
                                size_t call)
{
    static const char any_number[] = "\x4d\x89\xc2\x4d\x89\xc8\x4c\x8b\x4c\x24\x08";
    const size_t length = sizeof any_number - 1;

    if (call >= length && memcmp(code + call - length, any_number, length) == 0 &&
        function_with_instruction(hooking->binary, start + call - MOVE_SIZE)) {
        hook_any_number(hooking, start + call - MOVE_SIZE, code + call - MOVE_SIZE);
        return;
    }
    for (size_t back = MOVE_SIZE; back <= EXIT_REACH && back <= call; back++) {
        const uint8_t *move = code + call - back;
        const uint64_t address = start + call - back;
        bool is_adjacent =
            move[0] == MOVE_TO_EAX && only_moves_arguments(move + MOVE_SIZE, code + call);
        uint32_t number;

        memcpy(&number, move + 1, sizeof number);

        const bool ends_thread = number == SYS_exit && passes_to_eax(move, code + call);
        if (is_adjacent
                ? !starts_task(number) && !needs_warning(number)
                : (move[0] & ~7) != MOVE_TO_EAX || (number != SYS_exit_group && !ends_thread))
            continue;
        if (hooking->patches->count && array_last(hooking->patches)->address >= address)
            return;

        uint64_t function = function_with_instruction(hooking->binary, address);
        /* _exit ends its thread too, should ending the process fail.  */
        if (function && (is_adjacent || ends_thread != (address - function < EXIT_REACH))) {
            hook(hooking, address, move, number, back);
            return;
        }
    }
}

/* Ten times as fast as memmem, and programs wait for it.  */
static const uint8_t *find_system_call(const uint8_t *at, const uint8_t *end)
{
    for (; end - at > (ptrdiff_t)sizeof(__m128i); at += sizeof(__m128i)) {
        const __m128i first =
            _mm_cmpeq_epi8(_mm_loadu_si128((const void *)at), _mm_set1_epi8((char)system_call[0]));
        const __m128i second = _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(at + 1)),
                                              _mm_set1_epi8((char)system_call[1]));
        const unsigned found = (unsigned)_mm_movemask_epi8(_mm_and_si128(first, second));
        if (found)
            return at + __builtin_ctz(found);
    }
    return memmem(at, (size_t)(end - at), system_call, sizeof system_call);
}

void arch_hook_system_calls(struct binary *binary, uint64_t bias, uint64_t page, uint64_t hook,
                            byte_array *code, patch_array *patches)
{
    struct hooking hooking = {binary, bias, page, code, patches};

    put_fixed(code, hook, 8);
    ARRAY_EACH (segment, &binary->segments) {
        const GElf_Phdr *header = &segment->header;
        const uint8_t *text =
            header->p_flags & PF_X ? binary_bytes(binary, header->p_vaddr, header->p_filesz) : NULL;

        for (const uint8_t *at = text; at && (at = find_system_call(at, text + header->p_filesz));
             at++)
            examine_system_call(&hooking, text, header->p_vaddr, (size_t)(at - text));
    }
}
