/* schema.sql, as open.c reads it.  */
	.section .rodata
	.globl db_schema_text
	.hidden db_schema_text
db_schema_text:
	.incbin "schema.sql"
	.byte 0

	.section .note.GNU-stack, "", %progbits
