/* Makes the flat image IMAGE available to C as the bytes from NAME to NAME_end.  */
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)

	.section .rodata
	.globl	NAME, JOIN(NAME, _end)
	.hidden	NAME, JOIN(NAME, _end)
NAME:
	.incbin	IMAGE
JOIN(NAME, _end):

	.section .note.GNU-stack, "", %progbits
