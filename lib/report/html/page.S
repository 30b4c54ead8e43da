/* The files of the HTML report, as html.c reads them.  */
	.section .rodata
	.globl page_files
page_files:
	.irp name, page.html, page.css, main.js, model.js, runs.js, dom.js, figures.js, head.js, icicle.js, \
		table.js, timeline.js, memory.js, code.js, graph.js, flow-graph.js, dataflow.js, \
		explain.js, values.js
	.asciz "\name"
	.incbin "\name"
	.byte 0
	.endr
	.byte 0

	.section .note.GNU-stack, "", %progbits
