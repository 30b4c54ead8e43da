/* Links the stub or the agent as a flat image that runs at any address: the entry at the first
   byte, then code and constants, then zeroed variables on pages of their own.  */
SECTIONS
{
    . = 0;
    .text : { KEEP(*(.text.entry)) *(.text .text.* .rodata .rodata.* .toc .data.rel.ro*) }
    . = ALIGN(64K);
    .bss : { HIDDEN(image_variables = .); *(.bss .bss.* COMMON) HIDDEN(image_end = .); }
    .got : { *(.got .got.plt) } /* Its header; an entry would need a relocation.  */
    .unwanted : { *(.data .data.* .rela.*) }
    /DISCARD/ : { *(.eh_frame .note.* .comment .dynamic .dynstr .dynsym .gnu.hash .hash) }
}
ASSERT(image_end <= 832K, "the agent must fit below AGENT_ERRAND")
ASSERT(SIZEOF(.unwanted) == 0, "an image cannot have initialised variables or relocations")
