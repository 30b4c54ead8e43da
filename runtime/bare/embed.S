/* Makes each NAME.image in IMAGES available to C, as the bytes from NAME_image to NAME_image_end.  */
	.section .rodata
	.irp	name, IMAGES
	.globl	\name\()_image, \name\()_image_end
	.hidden	\name\()_image, \name\()_image_end
\name\()_image:
	.incbin	"\name\().image"
\name\()_image_end:
	.endr

	.section .note.GNU-stack, "", %progbits
