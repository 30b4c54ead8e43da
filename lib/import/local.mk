# Other profilers' files.
lib_libprofile_a_SOURCES += \
	lib/import/build.c \
	lib/import/bytes.c \
	lib/import/bytes.h \
	lib/import/caliper-record.c \
	lib/import/caliper-record.h \
	lib/import/caliper-stream.c \
	lib/import/caliper.c \
	lib/import/callgrind.c \
	lib/import/cells.c \
	lib/import/cells.h \
	lib/import/contents.c \
	lib/import/contents.h \
	lib/import/cube.c \
	lib/import/cube.h \
	lib/import/cube3.c \
	lib/import/cube4.c \
	lib/import/cycles.c \
	lib/import/cycles.h \
	lib/import/dynaprof.c \
	lib/import/folded.c \
	lib/import/formats.c \
	lib/import/formats.h \
	lib/import/gperftools-heap.c \
	lib/import/gperftools-text.c \
	lib/import/gperftools.c \
	lib/import/gprof.c \
	lib/import/gptl.c \
	lib/import/hpctoolkit-db.c \
	lib/import/hpctoolkit-xml.c \
	lib/import/hpm.c \
	lib/import/import.h \
	lib/import/ipm.c \
	lib/import/load.c \
	lib/import/load.h \
	lib/import/local-number.c \
	lib/import/local-number.h \
	lib/import/mapped.c \
	lib/import/mapped.h \
	lib/import/mpip.c \
	lib/import/ompp.c \
	lib/import/paraver-table.c \
	lib/import/paraver.c \
	lib/import/perf-data.c \
	lib/import/perf-line.c \
	lib/import/perf-line.h \
	lib/import/perf-script.c \
	lib/import/perfsuite.c \
	lib/import/peri.c \
	lib/import/pprof.c \
	lib/import/scan.c \
	lib/import/table-heading.c \
	lib/import/table-heading.h \
	lib/import/table.c \
	lib/import/tau-names.c \
	lib/import/tau-names.h \
	lib/import/tau-packed.c \
	lib/import/tau-snapshot.c \
	lib/import/tau.c \
	lib/import/tree.c \
	lib/import/tree.h \
	lib/import/unknown.c \
	lib/import/xml.c \
	lib/import/xml.h

LIBRARY_LIBS += $(EXPAT_LIBS)
lib/import/libprofile_a-pprof.$(OBJEXT): lib/report/pprof.pb-c.c
BATS_TESTS += testsuite/import.bats testsuite/import-real.bats testsuite/ranks.bats
dist_man_MANS += doc/tagprof-import.7
dist_doc_DATA += doc/import.md
