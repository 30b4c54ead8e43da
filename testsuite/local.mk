BATS_TESTS = \
	testsuite/programs.bats \
	testsuite/counts.bats \
	testsuite/calls.bats \
	testsuite/source.bats \
	testsuite/coverage.bats \
	testsuite/values.bats \
	testsuite/feedback.bats \
	testsuite/stacks.bats \
	testsuite/tags.bats \
	testsuite/terminal.bats \
	testsuite/following.bats \
	testsuite/handing.bats \
	testsuite/openmp.bats \
	testsuite/tag-views.bats \
	testsuite/rules.bats \
	testsuite/generated.bats \
	testsuite/latency.bats \
	testsuite/waits.bats \
	testsuite/heap.bats \
	testsuite/servers.bats \
	testsuite/brief-threads.bats \
	testsuite/record.bats \
	testsuite/signals.bats \
	testsuite/descendants.bats \
	testsuite/privacy.bats \
	testsuite/events.bats \
	testsuite/switching.bats \
	testsuite/attach.bats \
	testsuite/blocking.bats \
	testsuite/booted.bats \
	testsuite/booted-ppc64le.bats \
	testsuite/booted-s390x.bats \
	testsuite/trees.bats \
	testsuite/self.bats \
	testsuite/hazards.bats \
	testsuite/restraints.bats \
	testsuite/verdicts.bats \
	testsuite/survival.bats \
	testsuite/builds.bats \
	testsuite/identity.bats \
	testsuite/report.bats \
	testsuite/selecting.bats \
	testsuite/any-input.bats \
	testsuite/many-processes.bats \
	testsuite/views.bats \
	testsuite/exports.bats \
	testsuite/page.bats \
	testsuite/released.bats \
	testsuite/aarch64.bats \
	testsuite/ppc64le.bats \
	testsuite/s390x.bats \
	testsuite/includes.bats \
	testsuite/install.bats \
	testsuite/examples.bats

if HAVE_CMOCKA
check_PROGRAMS += \
	testsuite/unit/dictionary-test \
	testsuite/unit/fit-test \
	testsuite/unit/flow-test \
	testsuite/unit/limits-test \
	testsuite/unit/names-test \
	testsuite/unit/output-test \
	testsuite/unit/recording-test \
	testsuite/unit/sampler-test \
	testsuite/unit/secrets-test
endif
LDADD = $(LIBRARY_LIBS) -lcmocka

TESTS = $(BATS_TESTS) $(check_PROGRAMS)
TEST_EXTENSIONS = .bats
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
BATS_LOG_DRIVER = $(LOG_DRIVER)
BATS_LOG_COMPILER = $(srcdir)/testsuite/support/run-bats
TOOL_ENVIRONMENT = TAGPROF='$(abs_builddir)/tagprof' SOURCE='$(abs_srcdir)' \
	CC='$(PLUGIN_CC)' CXX='$(PLUGIN_CXX)' FC='$(PLUGIN_FC)'
AM_TESTS_ENVIRONMENT = export $(TOOL_ENVIRONMENT) CMOCKA_MESSAGE_OUTPUT=TAP;

.PHONY: bench check-long check-quick check-servers check-torture

# The unit tests, and the bats tests that are tagged quick and not slow.  A link to another file
# repeats its tests in another setting, and is left out.
QUICK_TESTS = $(shell cd $(srcdir) && find $(BATS_TESTS) -type f | xargs grep -lE '_tags=.*quick')
check-quick:
	$(MAKE) $(AM_MAKEFLAGS) check BATS_TESTS='$(QUICK_TESTS)' \
	    AM_BATS_LOG_FLAGS='--filter-tags quick,!slow'

BENCH_PARTS = run scale machines
bench: all $(EXTRA_PROGRAMS)
	for part in $(BENCH_PARTS); do \
	    $(TOOL_ENVIRONMENT) $(srcdir)/testsuite/bench/$$part bench || exit; \
	done

check-torture: all
	$(TOOL_ENVIRONMENT) $(srcdir)/testsuite/long/torture long
	$(TOOL_ENVIRONMENT) COUNTERS=source $(srcdir)/testsuite/long/torture long
	$(TOOL_ENVIRONMENT) FEEDBACK=1 $(srcdir)/testsuite/long/torture long
	$(TOOL_ENVIRONMENT) SUITE=parallel $(srcdir)/testsuite/long/torture long
	$(TOOL_ENVIRONMENT) $(srcdir)/testsuite/long/gcov long

check-servers: all
	$(TOOL_ENVIRONMENT) $(srcdir)/testsuite/long/servers long

check-long: all
	CSMITH_SEEDS=500 KILLS=2000 MIXTURE_SEEDS=2000 $(MAKE) $(AM_MAKEFLAGS) check check-torture
	$(MAKE) $(AM_MAKEFLAGS) check-servers
	$(TOOL_ENVIRONMENT) $(srcdir)/testsuite/long/compilers long $(COMPILERS)

clean-local:
	rm -rf bench fuzz long

EXTRA_DIST += $(BATS_TESTS) testsuite/inputs testsuite/long testsuite/page testsuite/programs \
	testsuite/released testsuite/support testsuite/unit/unit.h

include testsuite/fuzz/local.mk
