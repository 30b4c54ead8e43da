EXTRA_DIST += \
	examples/README.md \
	examples/hello.c \
	examples/query-engine/codegen.c \
	examples/query-engine/codegen.h \
	examples/query-engine/data.c \
	examples/query-engine/data.h \
	examples/query-engine/hash.c \
	examples/query-engine/hash.h \
	examples/query-engine/main.c \
	examples/query-engine/module.c \
	examples/query-engine/module.h \
	examples/query-engine/options.c \
	examples/query-engine/options.h \
	examples/query-engine/plan.c \
	examples/query-engine/plan.h \
	examples/query-engine/reader.c \
	examples/query-engine/reader.h \
	examples/query-engine/rows.c \
	examples/query-engine/rows.h \
	examples/query-engine/sales.plan \
	examples/query-engine/support.c \
	examples/query-engine/support.h \
	examples/query-engine/verify.c \
	examples/query-engine/verify.h \
	examples/query-engine/writer.c \
	examples/query-engine/writer.h
