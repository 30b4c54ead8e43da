EXTRA_PROGRAMS = testsuite/bench/many-samples
testsuite_bench_many_samples_LDADD = $(LIBRARY_LIBS)
CLEANFILES += $(EXTRA_PROGRAMS)

EXTRA_DIST += \
	testsuite/bench/build.sh \
	testsuite/bench/measure.sh \
	testsuite/bench/report.awk \
	testsuite/bench/run \
	testsuite/bench/scale \
	testsuite/bench/select.sh \
	testsuite/bench/variants.sh \
	testsuite/bench/workloads.sh \
	testsuite/programs/arena.c \
	testsuite/programs/arena.h \
	testsuite/programs/duktape-config.h \
	testsuite/programs/duktape-driver.c \
	testsuite/programs/duktape-workload.js \
	testsuite/programs/json-driver.cc \
	testsuite/programs/kernels-driver.c \
	testsuite/programs/programs.sh \
	testsuite/programs/stb-image-driver.c \
	testsuite/programs/stb-read.c \
	testsuite/programs/stb-write.c \
	testsuite/programs/threads-driver.c \
	testsuite/programs/workload.h
