/* Functions with no type, size or unwind information.  Each takes the tag register for itself.
   touch(PAGES, COUNT) writes to so many pages, and relay(FUNCTION) calls that.  */
    .text
    .global touch, relay
#ifdef __x86_64__
touch:
    push %r15
    push %rbp
    sub $40, %rsp
    mov %rsi, %r15
    mov %rdi, %rbp
1:  movb $1, (%rbp)
    add $65536, %rbp
    dec %r15
    jz 2f
    jmp 1b
2:  add $40, %rsp
    pop %rbp
    pop %r15
    ret
relay:
    push %rbp
    mov %rsp, %rbp
    push %r15
    and $-64, %rsp
    xor %r15d, %r15d
    call *%rdi
    mov -8(%rbp), %r15
    leave
    ret
#else
touch:
    stp x28, x29, [sp, -48]!
    mov x28, x1
    mov x29, x0
1:  strb w1, [x29]
    add x29, x29, 65536
    sub x28, x28, 1
    cbz x28, 2f
    b 1b
2:  ldp x28, x29, [sp], 48
    ret
relay:
    sub sp, sp, 64
    stp x29, x30, [sp, 32]
    str x28, [sp, 48]
    mov x28, 0
    blr x0
    ldr x28, [sp, 48]
    ldp x29, x30, [sp, 32]
    add sp, sp, 64
    ret
#endif
    .section .note.GNU-stack, "", %progbits
