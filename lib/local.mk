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
	lib/flow/fit.c \
	lib/flow/fit.h \
	lib/flow/flow.h \
	lib/flow/solve.c \
	lib/flow/tree.c \
	lib/format/binary.c \
	lib/format/binary.h \
	lib/format/codec.c \
	lib/format/codec.h \
	lib/format/dictionary-read.c \
	lib/format/dictionary-source.c \
	lib/format/dictionary-source.h \
	lib/format/dictionary-write.c \
	lib/format/dictionary.c \
	lib/format/dictionary.h \
	lib/format/feedback.c \
	lib/format/feedback.h \
	lib/format/instruction.h \
	lib/format/names.c \
	lib/format/names.h \
	lib/format/recording.c \
	lib/format/recording.h \
	lib/format/registry.h \
	lib/format/rules.c \
	lib/format/rules.h \
	lib/format/source-graph.c \
	lib/format/source-graph.h \
	lib/format/source.c \
	lib/format/source.h \
	lib/format/stub.h
nodist_lib_libcore_a_SOURCES = lib/format/arch/instruction.c
EXTRA_DIST += $(wildcard $(srcdir)/lib/format/arch/*/*)

noinst_LIBRARIES += lib/libprofile.a
lib_libprofile_a_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden
lib_libprofile_a_SOURCES = \
	lib/profile/balance.c \
	lib/profile/balance.h \
	lib/profile/entries.c \
	lib/profile/formula.c \
	lib/profile/formula.h \
	lib/profile/key.c \
	lib/profile/key.h \
	lib/profile/line-counts.c \
	lib/profile/line-counts.h \
	lib/profile/listing.c \
	lib/profile/listing.h \
	lib/profile/loader.h \
	lib/profile/measured.c \
	lib/profile/measured.h \
	lib/profile/notes.c \
	lib/profile/notes.h \
	lib/profile/profile.c \
	lib/profile/profile.h \
	lib/profile/project.c \
	lib/profile/project.h \
	lib/profile/query-measured.c \
	lib/profile/query.c \
	lib/profile/query.h \
	lib/profile/recorded-module.c \
	lib/profile/recorded-module.h \
	lib/profile/recorded-values.c \
	lib/profile/recorded-values.h \
	lib/profile/recording.c \
	lib/profile/records.c \
	lib/profile/rules.c \
	lib/profile/rules.h \
	lib/profile/select.c \
	lib/profile/select.h \
	lib/profile/source-counts.c \
	lib/profile/source-counts.h \
	lib/profile/summing.h \
	lib/profile/tags.c \
	lib/profile/tags.h \
	lib/profile/values.c \
	lib/profile/values.h \
	lib/report/annotate.c \
	lib/report/annotate.h \
	lib/report/callgrind.c \
	lib/report/csv.c \
	lib/report/dictionary.c \
	lib/report/dictionary.h \
	lib/report/diff-json.c \
	lib/report/diff-pairs.c \
	lib/report/diff-pairs.h \
	lib/report/diff.c \
	lib/report/diff.h \
	lib/report/escape.c \
	lib/report/escape.h \
	lib/report/feedback.c \
	lib/report/folded.c \
	lib/report/grid.c \
	lib/report/grid.h \
	lib/report/html-code.c \
	lib/report/html-costs.c \
	lib/report/html-dimensions.c \
	lib/report/html-page.S \
	lib/report/html.c \
	lib/report/html.h \
	lib/report/json-measured.c \
	lib/report/json.c \
	lib/report/json.h \
	lib/report/lcov.c \
	lib/report/pprof.c \
	lib/report/rates.c \
	lib/report/report.c \
	lib/report/report.h \
	lib/report/source.c \
	lib/report/source.h \
	lib/report/tau.c \
	lib/report/text-head.c \
	lib/report/text-keys.c \
	lib/report/text-latency.c \
	lib/report/text-measured.c \
	lib/report/text.c \
	lib/report/text.h \
	lib/report/timeline.c \
	lib/report/trace.c \
	lib/report/values.c \
	lib/report/values.h
nodist_lib_libprofile_a_SOURCES = lib/report/pprof.pb-c.c
lib_libprofile_a_CCASFLAGS = -Wa,-I$(srcdir)/lib/report/page
EXTRA_DIST += lib/report/pprof.proto $(PAGE_FILES)
CLEANFILES += lib/report/pprof.pb-c.c lib/report/pprof.pb-c.h

PAGE_FILES = $(wildcard $(srcdir)/lib/report/page/*)
lib/report/libprofile_a-html-page.$(OBJEXT): $(PAGE_FILES)

lib/report/libprofile_a-pprof.$(OBJEXT): lib/report/pprof.pb-c.c
lib/report/pprof.pb-c.c: lib/report/pprof.proto
	$(AM_V_GEN)$(PROTOC_C) -I$(srcdir) --c_out=. lib/report/pprof.proto
