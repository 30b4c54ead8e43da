EXTRA_PROGRAMS = testsuite/bench/many-samples
testsuite_bench_many_samples_LDADD = $(LIBRARY_LIBS)
CLEANFILES += $(EXTRA_PROGRAMS)

EXTRA_DIST += \
	testsuite/bench/build.sh \
	testsuite/bench/entries.c \
	testsuite/bench/heaptrack \
	testsuite/bench/machines \
	testsuite/bench/measure.sh \
	testsuite/bench/report.awk \
	testsuite/bench/run \
	testsuite/bench/scale \
	testsuite/bench/select.sh \
	testsuite/bench/variants.sh \
	testsuite/bench/workloads.sh
