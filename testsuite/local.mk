BATS_TESTS = \
	testsuite/programs.bats \
	testsuite/counts.bats \
	testsuite/tags.bats \
	testsuite/record.bats \
	testsuite/events.bats \
	testsuite/switching.bats \
	testsuite/attach.bats \
	testsuite/report.bats \
	testsuite/released.bats \
	testsuite/examples.bats

if HAVE_CMOCKA
check_PROGRAMS = \
	testsuite/unit/dictionary-test \
	testsuite/unit/flow-test \
	testsuite/unit/limits-test \
	testsuite/unit/recording-test \
	testsuite/unit/sampler-test
endif
LDADD = $(LIBRARY_LIBS) -lcmocka

TESTS = $(BATS_TESTS) $(check_PROGRAMS)
TEST_EXTENSIONS = .bats
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
BATS_LOG_DRIVER = $(LOG_DRIVER)
BATS_LOG_COMPILER = $(srcdir)/testsuite/support/run-bats
TOOL_ENVIRONMENT = TAGPROF='$(abs_builddir)/tagprof' SOURCE='$(abs_srcdir)' \
	CC='$(PLUGIN_CC)' CXX='$(PLUGIN_CXX)'
AM_TESTS_ENVIRONMENT = export $(TOOL_ENVIRONMENT) CMOCKA_MESSAGE_OUTPUT=TAP;

.PHONY: bench check-long
BENCH_PARTS = run scale
bench: all $(EXTRA_PROGRAMS)
	for part in $(BENCH_PARTS); do \
	    $(TOOL_ENVIRONMENT) $(srcdir)/testsuite/bench/$$part bench || exit; \
	done

check-long: all
	CSMITH_SEEDS=500 $(MAKE) $(AM_MAKEFLAGS) check

clean-local:
	rm -rf bench fuzz

EXTRA_DIST += $(BATS_TESTS) testsuite/inputs testsuite/released testsuite/support \
	testsuite/unit/unit.h

include testsuite/fuzz/local.mk
