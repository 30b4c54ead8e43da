FUZZED_FILES = $(filter %.c %.S,$(lib_libcore_a_SOURCES) $(lib_libprofile_a_SOURCES)) \
	tools/annotate.c tools/diff.c tools/inspect.c tools/options.c tools/report.c \
	tools/terminal.c tools/viewing.c

.PHONY: fuzz
fuzz: all
	$(TOOL_ENVIRONMENT) \
	    FUZZ_LIBS='$(abs_builddir)/lib/format/libprofile_a-pprof.pb-c.o $(filter-out %.a,$(LIBRARY_LIBS))' \
	    $(srcdir)/testsuite/fuzz/run $(FUZZED_FILES)

EXTRA_DIST += \
	testsuite/fuzz/chunks.c \
	testsuite/fuzz/dictionary.c \
	testsuite/fuzz/feedback.c \
	testsuite/fuzz/fuzz.h \
	testsuite/fuzz/imports.c \
	testsuite/fuzz/records.c \
	testsuite/fuzz/run \
	testsuite/fuzz/show.c
