# Counts in source terms, values and feedback.
lib_libcore_a_SOURCES += \
	lib/flow/fit.c \
	lib/flow/fit.h \
	lib/format/dictionary-source.c \
	lib/format/dictionary-source.h \
	lib/format/feedback.c \
	lib/format/feedback.h \
	lib/format/source-graph.c \
	lib/format/source-graph.h
lib_libprofile_a_SOURCES += \
	lib/profile/entries.c \
	lib/profile/line-counts.c \
	lib/profile/line-counts.h \
	lib/profile/recorded-values.c \
	lib/profile/recorded-values.h \
	lib/profile/source-counts.c \
	lib/profile/source-counts.h \
	lib/profile/values.c \
	lib/profile/values.h \
	lib/report/feedback.c \
	lib/report/values.c \
	lib/report/values.h
