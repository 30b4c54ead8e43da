# The cache and branch models.
tagprof_SOURCES += tools/calibrate.c tools/explain.c tools/model.c tools/modelling.c tools/modelling.h
LIBRARY_LIBS += $(HWLOC_LIBS)

# The plugin checks the text of `#pragma tagprof pattern`.
lib_libcore_a_SOURCES += $(PATTERN_FILES)
PATTERN_FILES = lib/model/parse.c lib/model/pattern.c lib/model/pattern.h
MODEL_FILES = \
	lib/model/basic.c \
	lib/model/basic.h \
	lib/model/branch.c \
	lib/model/ladder.c \
	lib/model/machine-file.c \
	lib/model/machine.c \
	lib/model/machine.h \
	lib/model/misses.c \
	lib/model/misses.h \
	lib/model/overlap.c \
	lib/model/predict.c \
	lib/model/predictor.h \
	lib/model/stride.c
lib_libprofile_a_SOURCES += $(MODEL_FILES) \
	lib/model/calibration.c \
	lib/model/calibration.h \
	lib/model/choice.c \
	lib/model/choice.h \
	lib/model/company.c \
	lib/model/company.h \
	lib/model/explain/advice.c \
	lib/model/explain/chains.c \
	lib/model/explain/describe.c \
	lib/model/explain/explain.c \
	lib/model/explain/explain.h \
	lib/model/explain/footprint.c \
	lib/model/explain/json.c \
	lib/model/explain/memory.c \
	lib/model/explain/pointers.c \
	lib/model/explain/routine.c \
	lib/model/explain/routine.h \
	lib/model/explain/split.c \
	lib/model/explain/stated.c \
	lib/model/explain/sums.c \
	lib/model/explain/text.c \
	lib/model/explain/trace.c \
	lib/model/fit.c \
	lib/model/machine-text.c \
	lib/model/machine-text.h \
	lib/model/plot.c \
	lib/model/plot.h \
	lib/model/probes.c \
	lib/model/probes.h \
	lib/model/survey.c \
	lib/model/survey.h \
	lib/model/sweep-output.c \
	lib/model/sweep.c \
	lib/model/sweep.h \
	lib/model/topology.c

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
