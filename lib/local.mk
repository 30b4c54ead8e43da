# What the plugin shares with the tools.
noinst_LIBRARIES += lib/libcore.a
lib_libcore_a_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden
lib_libcore_a_SOURCES = \
	lib/base/arena.c \
	lib/base/arena.h \
	lib/base/array.c \
	lib/base/array.h \
	lib/base/failure.c \
	lib/base/failure.h \
	lib/base/memory.c \
	lib/base/memory.h \
	lib/base/table.c \
	lib/base/table.h \
	lib/flow/flow.h \
	lib/flow/solve.c \
	lib/flow/tree.c \
	lib/format/binary.c \
	lib/format/binary.h \
	lib/format/codec.c \
	lib/format/codec.h \
	lib/format/dictionary-read.c \
	lib/format/dictionary-write.c \
	lib/format/dictionary.c \
	lib/format/dictionary.h \
	lib/format/names.c \
	lib/format/names.h \
	lib/format/recording.c \
	lib/format/recording.h \
	lib/format/registry.h \
	lib/format/rules.c \
	lib/format/rules.h \
	lib/format/source.c \
	lib/format/source.h \
	lib/format/stub.h
EXTRA_DIST += lib/format/arch

noinst_LIBRARIES += lib/libprofile.a
lib_libprofile_a_SOURCES = \
	lib/profile/key.c \
	lib/profile/key.h \
	lib/profile/notes.c \
	lib/profile/notes.h \
	lib/profile/profile.c \
	lib/profile/profile.h \
	lib/profile/query.c \
	lib/profile/query.h \
	lib/profile/recorded-module.c \
	lib/profile/recorded-module.h \
	lib/profile/recording.c \
	lib/profile/rules.c \
	lib/profile/rules.h \
	lib/profile/tags.c \
	lib/profile/tags.h \
	lib/report/csv.c \
	lib/report/dictionary.c \
	lib/report/dictionary.h \
	lib/report/escape.c \
	lib/report/escape.h \
	lib/report/grid.c \
	lib/report/grid.h \
	lib/report/json.c \
	lib/report/rates.c \
	lib/report/report.c \
	lib/report/report.h \
	lib/report/source.c \
	lib/report/source.h \
	lib/report/text-head.c \
	lib/report/text-keys.c \
	lib/report/text-latency.c \
	lib/report/text.h \
	lib/report/text.c
