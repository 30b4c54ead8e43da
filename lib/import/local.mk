# Recordings, and other profilers' files.
lib_libprofile_a_SOURCES += \
	lib/import/caliper/caliper-record.c \
	lib/import/caliper/caliper-record.h \
	lib/import/caliper/caliper-stream.c \
	lib/import/caliper/caliper.c \
	lib/import/call-graph/callgrind.c \
	lib/import/call-graph/cycles.c \
	lib/import/call-graph/cycles.h \
	lib/import/call-graph/gprof.c \
	lib/import/common/build.c \
	lib/import/common/bytes.c \
	lib/import/common/bytes.h \
	lib/import/common/contents.c \
	lib/import/common/contents.h \
	lib/import/common/import.h \
	lib/import/common/importers.h \
	lib/import/common/local-number.c \
	lib/import/common/local-number.h \
	lib/import/common/scan.c \
	lib/import/common/tree.c \
	lib/import/common/tree.h \
	lib/import/common/xml.c \
	lib/import/common/xml.h \
	lib/import/cube/cube.c \
	lib/import/cube/cube.h \
	lib/import/cube/cube3.c \
	lib/import/cube/cube4.c \
	lib/import/formats.c \
	lib/import/hpctoolkit/hpctoolkit-db.c \
	lib/import/hpctoolkit/hpctoolkit-xml.c \
	lib/import/load.c \
	lib/import/load.h \
	lib/import/paraver/paraver-table.c \
	lib/import/paraver/paraver.c \
	lib/import/perf/folded.c \
	lib/import/perf/perf-data.c \
	lib/import/perf/perf-line.c \
	lib/import/perf/perf-line.h \
	lib/import/perf/perf-script.c \
	lib/import/pprof/gperftools-heap.c \
	lib/import/pprof/gperftools-text.c \
	lib/import/pprof/gperftools.c \
	lib/import/pprof/mapped.c \
	lib/import/pprof/mapped.h \
	lib/import/pprof/pprof.c \
	lib/import/recording/amounts.c \
	lib/import/recording/calls.c \
	lib/import/recording/calls.h \
	lib/import/recording/counters.c \
	lib/import/recording/entries.c \
	lib/import/recording/entries.h \
	lib/import/recording/line-counts.c \
	lib/import/recording/line-counts.h \
	lib/import/recording/load.c \
	lib/import/recording/load.h \
	lib/import/recording/loader.h \
	lib/import/recording/notes.c \
	lib/import/recording/notes.h \
	lib/import/recording/outline.c \
	lib/import/recording/source-counts.c \
	lib/import/recording/source-counts.h \
	lib/import/recording/unrun.c \
	lib/import/recording/unrun.h \
	lib/import/recording/values.c \
	lib/import/recording/values.h \
	lib/import/summary/dynaprof.c \
	lib/import/summary/gptl.c \
	lib/import/summary/hpm.c \
	lib/import/summary/ipm.c \
	lib/import/summary/mpip.c \
	lib/import/summary/ompp.c \
	lib/import/summary/perfsuite.c \
	lib/import/summary/peri.c \
	lib/import/table/cells.c \
	lib/import/table/cells.h \
	lib/import/table/report-csv.c \
	lib/import/table/table-heading.c \
	lib/import/table/table-heading.h \
	lib/import/table/table.c \
	lib/import/tau/tau-names.c \
	lib/import/tau/tau-names.h \
	lib/import/tau/tau-packed.c \
	lib/import/tau/tau-snapshot.c \
	lib/import/tau/tau.c \
	lib/import/unknown.c

LIBRARY_LIBS += $(EXPAT_LIBS)
lib/import/pprof/libprofile_a-pprof.$(OBJEXT): lib/format/pprof.pb-c.c
BATS_TESTS += testsuite/import.bats testsuite/import-perf.bats testsuite/import-real.bats \
	testsuite/ranks.bats
dist_man_MANS += doc/tagprof-import.7
dist_doc_DATA += doc/import.md
