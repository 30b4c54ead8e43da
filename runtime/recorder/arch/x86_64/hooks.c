/* Finding and hooking system calls, and the instruction by which a program takes the gs base.

   A system call's instruction is too short for a jump.  So the jump replaces the move that loads
   its number, and the trampoline repeats the few instructions from there on.  */
#include "runtime/recorder/arch/hooks.h"

#include "runtime/recorder/arch/x86_64/instruction.h"

#include <emmintrin.h>

enum {
    MOVE_TO_EAX = 0xb8, /* And the next seven, to the other registers.  */
    MOVE_SIZE = JUMP_SIZE,
    SYSTEM_CALL_SIZE = 2,
    /* How far ahead of the call its number may be loaded, and in _exit how far from the start.  */
    NUMBER_REACH = 48,
};

/* The start of the function around ADDRESS, if an instruction of it starts there; or 0.  */
static uint64_t function_with_instruction(struct binary *binary, uint64_t address)
{
    const uint64_t start = binary_function_start(binary, address);
    const uint8_t *code = start ? binary_bytes(binary, start, address - start) : NULL;
    ZydisDecodedInstruction instruction;
    for (uint64_t at = start; code && at < address; at += instruction.length)
        if (!decode(code + (at - start), address - at, &instruction))
            return 0;
    return code ? start : 0;
}

/* An instruction that ends in the distance from its end to DESTINATION.  */
static void put_relative(struct hooking *hooking, const char *opcode, uint64_t destination)
{
    put_bytes(hooking->code, opcode, strlen(opcode));
    put_fixed(hooking->code, destination - (hooking->page + hooking->code->count + 4), 4);
}

/* See machine_hook for what this leaves on the stack.  It changes no flag.  */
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

/* Puts a jump to a new trampoline in the instruction at ADDRESS.  That has room for it, so no other
   jump can land inside the patch.  Returns its address in the process.  */
static uint64_t divert(struct hooking *hooking, uint64_t address)
{
    const uint64_t site = hooking->bias + address;
    struct code_patch patch = {address, {0, JUMP_SIZE, {JUMP}}};

    set_target(patch.content.bytes + JUMP_SIZE, site + JUMP_SIZE,
               hooking->page + hooking->code->count);
    array_push(&hooking->patches, patch);
    return site;
}

/* Hooks the instruction of that SIZE at ADDRESS, before it runs.  */
static void hook_instruction(struct hooking *hooking, uint64_t address, const uint8_t *code,
                             size_t size, uint32_t number)
{
    const uint64_t site = divert(hooking, address);

    put_hook_call(hooking, site, number);
    put_bytes(hooking->code, code, size);
    put_relative(hooking, "\xe9", site + size);
}

/* The rest of a trampoline, for the system call of that NUMBER at address CALL.  */
static void put_call(struct hooking *hooking, uint64_t call, uint32_t number)
{
    const enum hook_style style = hook_style_of(number, hooking->sets);

    if (style == HOOK_IN_CHILD) {
        put_bytes(hooking->code, "\x0f\x05", SYSTEM_CALL_SIZE);
        note_call_end(hooking, call + SYSTEM_CALL_SIZE);
        put_bytes(hooking->code, "\x48\x85\xc0", 3); /* test %rax, %rax */
        put_relative(hooking, "\x0f\x85",
                     call + SYSTEM_CALL_SIZE); /* jnz: the parent goes straight on */
    }
    put_hook_call(hooking, call, number);
    put_relative(hooking, "\xe9", style == HOOK_BEFORE ? call : call + SYSTEM_CALL_SIZE);
}

/* In syscall(2), whose last move is that of its sixth argument.  */
static void hook_any_number(struct hooking *hooking, uint64_t address, const uint8_t *move)
{
    const uint64_t call = divert(hooking, address) + MOVE_SIZE;
    byte_array *code = hooking->code;

    put_bytes(code, move, MOVE_SIZE);
    for (size_t i = 0; i < COUNT_OF(hooked_calls); i++) {
        if (!hooked_calls[i].is_made_by_number || !(hooked_calls[i].set & hooking->sets))
            continue;
        put_bytes(code, "\x3d", 1); /* cmp $number, %eax */
        put_fixed(code, hooked_calls[i].number, 4);
        put_bytes(code, "\x75", 2); /* jne, past this one */

        const size_t start = code->count;
        put_call(hooking, call, hooked_calls[i].number);
        code->items[start - 1] = (uint8_t)(code->count - start);
    }
    put_relative(hooking, "\xe9", call);
}

/* A move of a constant to a register.  */
struct number_move {
    size_t size; /* 0 if it is none.  */
    ZydisRegister holder;
    uint32_t number;
};

static struct number_move read_number_move(const uint8_t *at, size_t room)
{
    const bool is_high = at[0] == 0x41;
    struct number_move move = {0, ZYDIS_REGISTER_RAX, 0};

    if ((at[is_high] & ~7) == MOVE_TO_EAX)
        move = (struct number_move){MOVE_SIZE + is_high,
                                    ZYDIS_REGISTER_RAX + (at[is_high] & 7) + 8 * is_high, 0};
    else if (memcmp(at, "\x48\xc7\xc0", 3) == 0)
        move.size = 7;
    move.size = move.size <= room ? move.size : 0;
    if (move.size)
        memcpy(&move.number, at + move.size - sizeof move.number, sizeof move.number);
    return move;
}

static ZydisRegister whole_register(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER
               ? ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value)
               : ZYDIS_REGISTER_NONE;
}

/* Whether the code from AT to the system CALL can run anywhere, and leaves in rax what was in
 * HOLDER.  */
static bool passes_number(const uint8_t *at, const uint8_t *call, ZydisRegister holder)
{
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecodedInstruction instruction;
    ZydisDecoder decoder;

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    for (; at < call; at += instruction.length) {
        if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, at, (size_t)(call - at), &instruction,
                                                 operands)) ||
            (instruction.attributes & ZYDIS_ATTRIB_IS_RELATIVE))
            return false;
        for (const ZydisDecodedOperand *each = operands;
             each < operands + instruction.operand_count; each++)
            if ((each->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
                (whole_register(each) == holder || whole_register(each) == ZYDIS_REGISTER_RSP ||
                 (each->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                  each->reg.value == ZYDIS_REGISTER_RIP)))
                return false;
        if (instruction.mnemonic == ZYDIS_MNEMONIC_MOV &&
            whole_register(&operands[0]) == ZYDIS_REGISTER_RAX &&
            whole_register(&operands[1]) == holder)
            holder = ZYDIS_REGISTER_RAX;
    }
    return holder == ZYDIS_REGISTER_RAX;
}

/* Whether the instruction before CALL copies HOLDER to eax.  */
static bool copies_to_eax(ZydisRegister holder, const uint8_t *call)
{
    return call[-2] == 0x89 && call[-1] == (0xc0 | (holder - ZYDIS_REGISTER_RAX) % 8 << 3);
}

static bool is_patched_from(const struct hooking *hooking, uint64_t address)
{
    return hooking->patches.count && array_last(&hooking->patches)->address >= address;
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
    for (size_t back = MOVE_SIZE; back <= NUMBER_REACH && back <= call; back++) {
        const uint8_t *at = code + call - back;
        const uint64_t address = start + call - back;
        const struct number_move move = read_number_move(at, back);

        if (!move.size || !hook_style_of(move.number, hooking->sets))
            continue;

        /* The functions that end a process or a thread load the number once, and then try for ever.
         */
        const bool is_straight = passes_number(at + move.size, code + call, move.holder);
        const bool ends_thread = move.number == SYS_exit && copies_to_eax(move.holder, code + call);
        if (!is_straight && !ends_thread && move.number != SYS_exit_group)
            continue;
        if (is_patched_from(hooking, address))
            return;

        /* The unwind information for the way back from a signal starts a byte early.  */
        const uint64_t function =
            function_with_instruction(hooking->binary, address - (move.number == SYS_rt_sigreturn));
        /* _exit ends its thread too, should ending the process fail.  */
        if (function && is_straight) {
            const uint64_t site = divert(hooking, address);

            put_bytes(hooking->code, at, back);
            put_call(hooking, site + back, move.number);
            return;
        }
        if (function && ends_thread != (address - function < NUMBER_REACH)) {
            hook_instruction(hooking, address, at, move.size, move.number);
            return;
        }
    }
}

/* At offset AT of a segment's CODE, which has SIZE bytes, is the opcode that wrgsbase shares with
 * others.  */
static void examine_base_write(struct hooking *hooking, const uint8_t *code, size_t size,
                               uint64_t start, size_t at)
{
    const bool has_rex = at >= 2 && (code[at - 1] & 0xf0) == 0x40;
    const size_t first = at - 1 - has_rex;

    if (!at || at + 2 >= size || (code[at + 2] & 0xf8) != 0xd8 || code[first] != 0xf3)
        return;

    /* The short form is not rare among other bytes.  */
    const bool is_instruction = function_with_instruction(hooking->binary, start + first);
    if (has_rex && is_instruction)
        hook_instruction(hooking, start + first, code + first, JUMP_SIZE, HOOK_TAKING_BASE);
    else
        hooking->takes_base |= has_rex || is_instruction;
}

static bool is_sought(const uint8_t *at)
{
    return at[0] == 0x0f && (at[1] == 0x05 || at[1] == 0xae);
}

/* The opcode of either, or null.  Ten times as fast as a plain search, and programs wait for it. */
static const uint8_t *find_opcode(const uint8_t *at, const uint8_t *end)
{
    for (; end - at > (ptrdiff_t)sizeof(__m128i); at += sizeof(__m128i)) {
        const __m128i first = _mm_loadu_si128((const void *)at);
        const __m128i second = _mm_loadu_si128((const void *)(at + 1));
        const unsigned found = (unsigned)_mm_movemask_epi8(
            _mm_and_si128(_mm_cmpeq_epi8(first, _mm_set1_epi8(0x0f)),
                          _mm_or_si128(_mm_cmpeq_epi8(second, _mm_set1_epi8(0x05)),
                                       _mm_cmpeq_epi8(second, _mm_set1_epi8((char)0xae)))));
        if (found)
            return at + __builtin_ctz(found);
    }
    while (at + 1 < end && !is_sought(at))
        at++;
    return at + 1 < end ? at : NULL;
}

void arch_hook_system_calls(struct hooking *hooking)
{
    ARRAY_EACH (segment, &hooking->binary->segments) {
        const GElf_Phdr *header = &segment->header;
        const uint8_t *text = header->p_flags & PF_X
                                  ? binary_bytes(hooking->binary, header->p_vaddr, header->p_filesz)
                                  : NULL;

        for (const uint8_t *at = text; at && (at = find_opcode(at, text + header->p_filesz));
             at++) {
            if (at[1] == 0x05)
                examine_system_call(hooking, text, header->p_vaddr, (size_t)(at - text));
            else if (hooking->sets & HOOKS_OF_BASE)
                examine_base_write(hooking, text, header->p_filesz, header->p_vaddr,
                                   (size_t)(at - text));
        }
    }
}
