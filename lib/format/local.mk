# Counts in source terms, values and feedback.
lib_libcore_a_SOURCES += \
	lib/format/dictionary-source.c \
	lib/format/dictionary-source.h \
	lib/format/source-graph.c \
	lib/format/source-graph.h
