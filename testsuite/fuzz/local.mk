FUZZED_FILES = $(filter %.c,$(lib_libcore_a_SOURCES) $(lib_libprofile_a_SOURCES)) \
	tools/inspect.c tools/options.c tools/report.c

.PHONY: fuzz
fuzz: all
	$(TOOL_ENVIRONMENT) \
	    FUZZ_LIBS='$(DW_LIBS) $(IBERTY_LIBS) $(JANSSON_LIBS) $(XXHASH_LIBS) $(ZSTD_LIBS)' \
	    $(srcdir)/testsuite/fuzz/run $(FUZZED_FILES)

EXTRA_DIST += \
	testsuite/fuzz/chunks.c \
	testsuite/fuzz/dictionary.c \
	testsuite/fuzz/fuzz.h \
	testsuite/fuzz/records.c \
	testsuite/fuzz/run \
	testsuite/fuzz/show.c
