# The cache and branch models.
tagprof_SOURCES += tools/calibrate.c tools/explain.c tools/model.c tools/modelling.c tools/modelling.h
LIBRARY_LIBS += $(HWLOC_LIBS)

# The plugin checks the text of `#pragma tagprof pattern`.
lib_libcore_a_SOURCES += $(PATTERN_FILES)
PATTERN_FILES = lib/format/pattern-parse.c lib/format/pattern.c lib/format/pattern.h
MODEL_FILES = \
	lib/model/cache/basic.c \
	lib/model/cache/basic.h \
	lib/model/cache/branch.c \
	lib/model/cache/cost-by-size.c \
	lib/model/cache/machine-file.c \
	lib/model/cache/machine.c \
	lib/model/cache/machine.h \
	lib/model/cache/misses.c \
	lib/model/cache/misses.h \
	lib/model/cache/overlap.c \
	lib/model/cache/predict.c \
	lib/model/cache/predictor.h \
	lib/model/cache/stride.c
lib_libprofile_a_SOURCES += $(MODEL_FILES) \
	lib/model/cache/default-machine.c \
	lib/model/cache/default-machine.h \
	lib/model/cache/sweep.c \
	lib/model/cache/sweep.h \
	lib/model/calibrate/calibration.c \
	lib/model/calibrate/calibration.h \
	lib/model/calibrate/fit.c \
	lib/model/calibrate/microbenchmarks.c \
	lib/model/calibrate/microbenchmarks.h \
	lib/model/calibrate/sibling-thread.c \
	lib/model/calibrate/sibling-thread.h \
	lib/model/calibrate/survey.c \
	lib/model/calibrate/survey.h \
	lib/model/calibrate/topology.c \
	lib/model/explain/causes.c \
	lib/model/explain/chains.c \
	lib/model/explain/explain.c \
	lib/model/explain/explain.h \
	lib/model/explain/footprint.c \
	lib/model/explain/loop-line.c \
	lib/model/explain/memory.c \
	lib/model/explain/pointers.c \
	lib/model/explain/routine.c \
	lib/model/explain/routine.h \
	lib/model/explain/stated.c \
	lib/model/explain/sums.c \
	lib/model/explain/trace.c \
	lib/model/explain/waiting.c

# What -ltagprof-model finds is a linker script, which names the library.
modelexecdir = $(libdir)
modelexec_PROGRAMS = libtagprof-model.so.0
modelexec_DATA = libtagprof-model.so
libtagprof_model_so_0_SOURCES = $(PATTERN_FILES) $(MODEL_FILES)
libtagprof_model_so_0_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden
libtagprof_model_so_0_LDFLAGS = -shared -Wl,-soname,libtagprof-model.so.0
libtagprof_model_so_0_LDADD = $(JANSSON_LIBS) -lm
libtagprof-model.so:
	$(AM_V_GEN)echo 'INPUT(libtagprof-model.so.0)' >$@

include_HEADERS += include/tagprof-model.h
pkgconfig_DATA += tagprof-model.pc
tagprof-model.pc: lib/model/tagprof-model.pc.in Makefile
	$(AM_V_GEN)sed -e 's|@includedir[@]|$(includedir)|' -e 's|@libdir[@]|$(libdir)|' \
	    -e 's|@VERSION[@]|$(VERSION)|' $< >$@
CLEANFILES += libtagprof-model.so tagprof-model.pc
EXTRA_DIST += lib/model/tagprof-model.pc.in

BENCH_PARTS += models
EXTRA_PROGRAMS += testsuite/bench/plot-errors
testsuite_bench_plot_errors_LDADD = $(LIBRARY_LIBS)
EXTRA_DIST += testsuite/bench/kernels.c testsuite/bench/models testsuite/bench/models.awk

BATS_TESTS += testsuite/explain.bats testsuite/model.bats
if HAVE_CMOCKA
check_PROGRAMS += testsuite/unit/causes-test testsuite/unit/machine-test testsuite/unit/model-test
endif

dist_man_MANS += doc/tagprof-calibrate.1 doc/tagprof-explain.1 doc/tagprof-model.1 doc/tagprof-model.3
dist_doc_DATA += doc/models.md doc/calibration.svg doc/kernels.svg
